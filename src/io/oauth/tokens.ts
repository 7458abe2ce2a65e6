import { textOf } from '../../core/errors.ts';
import { because } from '../../core/outcome.ts';
import type { AccessToken, TokenSource } from '../../core/ports/api.ts';
import type { HttpClient, HttpReply, HttpRequest } from '../../core/ports/http.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { MINUTE } from '../../core/units.ts';
import { notSent } from './issuer.ts';

/** A 403 that a new token did not mend is about permissions, and issuers ration their tokens. */
const BELIEVE_403_FOR_MS = MINUTE;

/** One access token at a time, fetched once however many requests wait for it. */
export class Tokens {
  readonly #source: TokenSource;
  readonly #tokenUrl: string;
  readonly #clock: Clock;
  #current: AccessToken | undefined;
  #refused: string | undefined;
  #flight: Promise<string> | undefined;
  #believes403Until = -Infinity;

  constructor(source: TokenSource, tokenUrl: string, clock: Clock) {
    this.#source = source;
    this.#tokenUrl = tokenUrl;
    this.#clock = clock;
  }

  /** A caller that gives up does not end the fetch, whose answer may hold the only refresh token that still works. */
  get(call: Call | undefined): string | Promise<string> {
    if (this.#current && this.#clock.now() < this.#current.staleAt) return this.#current.value;
    const flight = (this.#flight ??= this.#fetch().finally(() => (this.#flight = undefined)));
    const endSpan = call?.begin(`http:${new URL(this.#tokenUrl).host}`);
    return new Promise<string>((resolve, reject) => {
      const giveUp = (reason: Error) =>
        reject(notSent(this.#tokenUrl, { kind: 'unavailable', ...because(textOf(reason)) }));
      flight.finally(call?.onAbort(giveUp)).then(resolve, reject);
    }).finally(endSpan);
  }

  /**
   * Sends a request with the token, and once more with a new one if that has ended early. `takeTurn` is awaited
   * before each send.
   */
  async request(
    http: Pick<HttpClient, 'request'>,
    wanted: HttpRequest,
    call: Call | undefined,
    takeTurn?: () => Promise<void>,
  ): Promise<HttpReply> {
    const send = async () => {
      let token = await this.get(call);
      if (takeTurn) {
        await takeTurn();
        token = await this.get(call);
      }
      const headers = { ...wanted.headers, authorization: `Bearer ${token}` };
      return { token, reply: await http.request({ ...wanted, headers }, call) };
    };
    const { token, reply } = await send();
    if (!this.#mayHaveEnded(reply)) return reply;
    this.#drop(token);
    const again = (await send()).reply;
    if (again.status === 403) this.#believes403Until = this.#clock.now() + BELIEVE_403_FOR_MS;
    return again;
  }

  /** Throws unless the issuer gives a token now. A stored one would not show that its grant has been revoked. */
  async check(call: Call): Promise<void> {
    const startedAt = this.#clock.now();
    const token = await this.get(call);
    if (this.#current && this.#current.askedAt < startedAt) this.#drop(token);
    await this.get(call);
  }

  #drop(token: string): void {
    if (this.#current?.value !== token) return;
    this.#current = undefined;
    this.#refused = token;
  }

  #mayHaveEnded({ status, headers }: HttpReply): boolean {
    if (status !== 403) return status === 401;
    return !('retry-after' in headers) && this.#clock.now() >= this.#believes403Until;
  }

  async #fetch(): Promise<string> {
    this.#current = await this.#source(this.#refused);
    this.#refused = undefined;
    return this.#current.value;
  }
}
