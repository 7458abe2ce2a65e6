import { RefloatError } from '../core/errors.ts';
import { OutcomeError } from '../core/outcome.ts';
import type { HttpReply } from '../core/ports/http.ts';
import type { Window } from '../core/ports/reader.ts';
import { SECOND } from '../core/units.ts';
import type { ReadContext } from './http-read.ts';

/** Keeps the place in a paged listing, so that an error can say where it stopped and a repeat is noticed. */
export class Listing {
  readonly #what: string;
  page = 0;
  readonly #ids = new Set<string>();

  /** `what` is such as "WooCommerce orders". */
  constructor(what: string) {
    this.#what = what;
  }

  get count(): number {
    return this.#ids.size;
  }

  /** Gets the next page. Whatever goes wrong is given the page's number, and keeps its kind. */
  async next<T>(fetch: () => Promise<T>): Promise<T> {
    this.page++;
    try {
      return await fetch();
    } catch (error) {
      if (error instanceof OutcomeError) throw new OutcomeError({ ...error.outcome, reason: this.#at(error.message) });
      throw error instanceof RefloatError
        ? new RefloatError(error.code, this.#at(error.message), { hint: error.hint })
        : error;
    }
  }

  add(id: unknown): void {
    if (typeof id !== 'string' && typeof id !== 'number' && typeof id !== 'bigint') this.fail('A record has no id.');
    if (this.#ids.has(String(id))) this.fail(`Record ${id} came twice, so the pages repeat or have shifted.`);
    this.#ids.add(String(id));
  }

  fail(problem: string): never {
    throw new RefloatError('incomplete_read', this.#at(problem));
  }

  #at(problem: string): string {
    return `${this.#what}, page ${this.page}: ${problem}`;
  }
}

/** A window for a service that keeps whole seconds: it takes in the second that it starts in. */
export function wholeSeconds({ from = -Infinity, to = Infinity }: Window) {
  const bounds = { from: Math.floor(from / SECOND) * SECOND, to: Math.floor(to / SECOND) * SECOND };
  return { ...bounds, holds: (time: number) => time >= bounds.from && time < bounds.to + SECOND };
}

/** For a service that says "try again" without the usual status: `restate` gives what it meant, for `httpRead`. */
export function restating(
  context: ReadContext,
  restate: (reply: HttpReply) => { status: number; waitMs?: number } | undefined,
): ReadContext {
  const request: ReadContext['http']['request'] = async (wanted, call) => {
    const reply = await context.http.request(wanted, call);
    const meant = restate(reply);
    if (meant?.waitMs !== undefined)
      reply.headers['retry-after'] = String(Math.max(1, Math.ceil(meant.waitMs / SECOND)));
    return meant ? Object.assign(reply, { status: meant.status }) : reply;
  };
  return { http: { request }, clock: context.clock, timeoutMs: context.timeoutMs };
}

/** Whether a sender's subscription to `address` reaches the source with this name. */
export function leadsToSource(address: unknown, source: string): boolean {
  if (typeof address !== 'string' || !URL.canParse(address)) return false;
  return new URL(address).pathname.replace(/\/$/, '').endsWith(`/hooks/${encodeURIComponent(source)}`);
}
