import { failureOfReply } from '../../core/http-outcome.ts';
import { isRecord } from '../../core/json.ts';
import { clip, toKey } from '../../core/key.ts';
import { OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { below, jsonRequest, wrongSetUp } from '../../io/service-api.ts';

/** Contimarket's words about each code that it refused. */
export type Refusals = Map<string, string>;

function refusalsIn(reply: HttpReply, codes: readonly string[]): Refusals {
  const refusals: Refusals = new Map();
  const listed = /^\s*\[/.test(reply.text()) ? (reply.json() as unknown[]) : [];
  const sent = new Set(codes);
  for (const { codigoproducto, mensaje } of listed.filter(isRecord)) {
    const code = toKey(codigoproducto);
    if (code && sent.has(code))
      refusals.set(code, [refusals.get(code), mensaje].filter(Boolean).join(' ') || 'refused');
  }
  return refusals;
}

export class ContimarketApi {
  readonly #url: string;
  readonly #authorization: string;
  readonly #context: ConnectorContext;

  constructor(url: string, authorization: string, context: ConnectorContext) {
    this.#url = url;
    this.#authorization = authorization;
    this.#context = context;
  }

  async importProducts(items: object[], codes: readonly string[], call: Call): Promise<Refusals> {
    const { reply, refusals } = await this.#post('/ImportProduct', items, codes, call);
    if (refusals.size > 0 || /^\s*"?ok"?\s*$/i.test(reply.text())) return refusals;
    // A sign-in or maintenance page also comes with a 200.
    throw new OutcomeError({ kind: 'doubt', reason: `Contimarket did not answer "Ok": ${clip(reply.text(), 200)}` });
  }

  /** A code that it does not know has no images to remove, and must not hold up the others. */
  async removeImages(codes: readonly string[], call: Call): Promise<void> {
    for (let left = codes; left.length > 0;) {
      const { refusals } = await this.#post('/ImageManager', left, left, call);
      left = refusals.size > 0 ? left.filter((code) => !refusals.has(code)) : [];
    }
  }

  async #post(path: string, body: unknown, codes: readonly string[], call: Call) {
    const { http, clock } = this.#context;
    const reply = await http.request(
      jsonRequest(below(this.#url, path), { authorization: this.#authorization }, body),
      call,
    );
    if (reply.status === 404) throw wrongSetUp(`There is no ${path} at ${this.#url}.`);
    const failure = failureOfReply(reply, clock.now());
    const refusals: Refusals = !failure || reply.status === 400 ? refusalsIn(reply, codes) : new Map<string, string>();
    if (failure && refusals.size === 0) throw new OutcomeError(failure);
    return { reply, refusals };
  }
}
