import type { Headers } from '../../core/body.ts';
import { failureOfReply } from '../../core/http-outcome.ts';
import { type Failure, OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply, HttpRequest } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { below, jsonRequest } from '../../io/service-api.ts';

const SHUNNED_FOR_MS = 2 * MINUTE;
const READ_TIMEOUT_MS = 10 * SECOND;
const WRITE_TIMEOUT_MS = MINUTE;

/** Reads use the write host too: the `-dsn` replicas can lag behind a write that was just published. */
export function defaultHosts(appId: string): string[] {
  const fallbacks = [1, 2, 3].map((number) => `https://${appId}-${number}.algolianet.com`);
  // Starting at a random one spreads the load of an outage.
  const first = Math.floor(Math.random() * fallbacks.length);
  return [`https://${appId}.algolia.net`, ...fallbacks.slice(first), ...fallbacks.slice(0, first)];
}

/** Sends each request to the first host that answers, and tries a host that failed last for a while. */
export class Hosts {
  readonly #addresses: readonly string[];
  readonly #headers: Headers;
  readonly #context: ConnectorContext;
  readonly #shunnedUntil = new Map<string, number>();

  constructor(addresses: readonly string[], headers: Headers, context: ConnectorContext) {
    this.#addresses = addresses;
    this.#headers = headers;
    this.#context = context;
  }

  async send(path: string, body: unknown, call: Call, kind: 'read' | 'write'): Promise<HttpReply> {
    const { clock } = this.#context;
    const now = clock.now();
    const shunned = (host: string) => Math.max(now, this.#shunnedUntil.get(host) ?? 0);
    const timeoutMs = kind === 'read' ? READ_TIMEOUT_MS : WRITE_TIMEOUT_MS;
    let worst: Failure | undefined;
    for (const host of this.#addresses.toSorted((a, b) => shunned(a) - shunned(b))) {
      const result = await this.#try({ ...jsonRequest(below(host, path), this.#headers, body), timeoutMs }, call);
      if (!('kind' in result)) return result;
      this.#shunnedUntil.set(host, clock.now() + SHUNNED_FOR_MS);
      if (worst?.kind !== 'doubt') worst = result;
      // A write that may still land must not be overtaken by a newer one, so the engine waits before the next host.
      if (call.signal.aborted || (kind === 'write' && result.kind === 'doubt' && result.stillWorking)) break;
    }
    throw new OutcomeError(worst as Failure);
  }

  async #try(request: HttpRequest, call: Call): Promise<HttpReply | Failure> {
    try {
      const reply = await this.#context.http.request(request, call);
      const isAnswer = reply.status < 300 || (reply.status >= 400 && reply.status < 500);
      return isAnswer ? reply : (failureOfReply(reply, this.#context.clock.now()) as Failure);
    } catch (error) {
      if (error instanceof OutcomeError) return error.outcome;
      throw error;
    }
  }
}
