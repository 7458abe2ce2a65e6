import { LRUCache } from 'lru-cache';
import { RefloatError } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import { MINUTE } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import type { Member } from './members.ts';
import { SignOuts } from './sign-outs.ts';
import { digest, isSame, readTicket, SESSION_MS, spend, writeTicket, type Purpose, type Ticket } from './tickets.ts';

export const GUESSING_WINDOW_MS = MINUTE;
const MOST_GUESSES = 10;
/** Nobody guesses a token this long, so guessing by others need not lock its owner out. */
const UNGUESSABLE_LENGTH = 32;

/** Tells who holds a token, a session or a sign-in link. */
export class Gatekeeper {
  readonly #engine: Engine;
  readonly #members: Member[];
  /** Counted for all addresses together: a proxy hides them, and a guesser can change them. */
  readonly #guesses = new Map<string, number>();
  readonly #signOuts: SignOuts;
  /** A session that is known is no guess, so it keeps working while guessing locks its token out. */
  readonly #sessions = new LRUCache<string, Ticket>({ max: 1000 });

  constructor(engine: Engine, members: Member[]) {
    this.#engine = engine;
    this.#members = members;
    this.#signOuts = new SignOuts(engine.store, engine.clock);
  }

  byToken(token: string): Member | undefined {
    return this.#check(token, (members) => members.find((member) => isSame(member.token, token)));
  }

  async bySession(session: string): Promise<Member | undefined> {
    const ticket = this.#sessions.get(session) ?? this.#ticket(session, 'session');
    if (!ticket || ticket.expiresAt <= this.#engine.clock.now()) return undefined;
    if (await this.#signOuts.has(ticket)) return undefined;
    this.#sessions.set(session, ticket);
    return ticket.member;
  }

  async byLink(link: string): Promise<Member | undefined> {
    const ticket = this.#ticket(link, 'link');
    const now = this.#engine.clock.now();
    const isFresh = ticket && ticket.expiresAt > now && (await spend(this.#engine.store, ticket, now));
    return isFresh ? ticket.member : undefined;
  }

  openSession(member: Member): string {
    const session = writeTicket(member, 'session', this.#engine.clock.now() + SESSION_MS);
    const ticket = readTicket(session, 'session', [member]) as Ticket;
    this.#sessions.set(session, ticket);
    this.#signOuts.vouchFor(ticket);
    return session;
  }

  async closeSession(session: string): Promise<void> {
    const ticket = this.#sessions.get(session);
    if (ticket) await this.#signOuts.add(ticket);
  }

  close(): void {
    this.#signOuts.close();
  }

  #ticket(text: string, purpose: Purpose): Ticket | undefined {
    return this.#check(text, (members) => readTicket(text, purpose, members));
  }

  /** One wrong credential counts once, however often a forgotten script repeats it. */
  #check<Found>(credential: string, find: (members: Member[]) => Found | undefined): Found | undefined {
    const now = this.#engine.clock.now();
    for (const [guess, at] of this.#guesses) if (at <= now - GUESSING_WINDOW_MS) this.#guesses.delete(guess);
    const isLocked = this.#guesses.size >= MOST_GUESSES;
    const found = find(this.#members.filter(({ token }) => !isLocked || token.length >= UNGUESSABLE_LENGTH));
    if (found) return found;
    if (isLocked)
      throw new RefloatError('too_many_guesses', say('error.tooManyGuesses'), {
        hint: say('error.tooManyGuesses.hint'),
      });
    this.#guesses.set(digest(credential).toString('hex'), now);
    if (this.#guesses.size === MOST_GUESSES)
      this.#engine.log.warn({}, 'Wrong tokens are being tried on the admin port');
    return undefined;
  }
}
