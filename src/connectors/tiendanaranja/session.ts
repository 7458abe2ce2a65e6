import { OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { below, answerOf, blameSetUp, jsonRequest, wrongSetUp } from '../../io/service-api.ts';

export interface Account {
  url: string;
  user?: string | undefined;
  password?: string | undefined;
  token?: string | undefined;
}

/** For a step that writes nothing: however it failed, no product was touched. */
export function nothingWritten(error: unknown): never {
  if (!(error instanceof OutcomeError) || error.outcome.kind !== 'doubt') return blameSetUp(error);
  const { reason, retryAfterMs, status } = error.outcome;
  throw new OutcomeError({ kind: 'unavailable', reason, retryAfterMs, status });
}

/** Signs requests with the seller's token, and signs in again when that has expired. */
export class Session {
  readonly #account: Account;
  readonly #context: ConnectorContext;
  #token: Promise<string> | undefined;

  constructor(account: Account, context: ConnectorContext) {
    this.#account = account;
    this.#context = context;
  }

  addressOf(path: string): URL {
    return below(this.#account.url, `/rest/V1${path}`);
  }

  async request(path: string, body: unknown, call: Call, timeoutMs?: number): Promise<HttpReply> {
    for (let isFresh = !this.#token; ; isFresh = true) {
      const token = (this.#token ??= this.#signIn(call));
      const forget = () => void (this.#token === token && (this.#token = undefined));
      token.catch(forget);
      const request = jsonRequest(this.addressOf(path), { authorization: `Bearer ${await token}` }, body);
      const reply = await this.#context.http.request({ ...request, timeoutMs }, call);
      if (reply.status !== 401 || isFresh || this.#account.token) return reply;
      forget();
    }
  }

  async #signIn(call: Call): Promise<string> {
    const { user: username, password, token: fixed } = this.#account;
    if (fixed) return fixed;
    const { http, clock, timeoutMs } = this.#context;
    const request = jsonRequest(this.addressOf('/integration/customer/token'), {}, { username, password });
    const token = await http
      .request({ ...request, timeoutMs }, call)
      .then((reply) => answerOf(reply, clock))
      .catch(nothingWritten);
    if (typeof token !== 'string' || !token) throw wrongSetUp('TiendaNaranja answered the sign-in without a token.');
    this.#context.conceal(token);
    return token;
  }
}
