import type { Headers } from '../../core/body.ts';
import { isRecord } from '../../core/json.ts';
import { OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { below, answerOf, blameSetUp, jsonRequest, wrongSetUp } from '../../io/service-api.ts';
import { jsonSize, packBySize } from '../channels/deliver.ts';
import { httpRead } from '../../io/http-read.ts';

export interface Server {
  url: string;
  headers: Headers;
  context: ConnectorContext;
}

/** Proxies commonly refuse a request line over 8 KB, and the list of fields needs its share. */
const FILTER_BYTES = 7000;
/** Batch routes take 2 MB. */
const BODY_BYTES = 2_000_000;

/** Whether Medusa refused a write that was made on a guess. Any other failure is thrown. */
export function isRefused(write: Promise<unknown>): Promise<boolean> {
  return write.then(
    () => false,
    (error: unknown) => {
      if (error instanceof OutcomeError && error.outcome.kind === 'invalid') return true;
      throw error;
    },
  );
}

/** Medusa's HTTP API for the length of one call. */
export class MedusaApi {
  readonly #server: Server;
  readonly #call: Call;
  readonly #readAttempts: number;

  constructor(server: Server, call: Call, readAttempts = 1) {
    this.#server = server;
    this.#call = call;
    this.#readAttempts = readAttempts;
  }

  /** One page of the list that the reply holds under `name`. */
  async page<T>(path: string, name: string): Promise<{ items: T[]; count: number }> {
    const { url, headers, context } = this.#server;
    const request = jsonRequest(below(url, path), headers);
    const reply = await httpRead(context, request, this.#call, { attempts: this.#readAttempts }).catch(blameSetUp);
    const answer = answerOf(reply, context.clock);
    if (isRecord(answer) && Array.isArray(answer[name]))
      return { items: answer[name] as T[], count: Number(answer.count) };
    throw wrongSetUp(`The reply has no "${name}". Is ${url} a Medusa v2 server?`);
  }

  /** Every page of a list. `path` already has a query. */
  async *pages<T>(path: string, name: string, limit: number): AsyncIterable<T[]> {
    let counted = 0;
    for (let offset = 0; ; offset += limit) {
      const { items, count } = await this.page<T>(`${path}&order=id&limit=${limit}&offset=${offset}`, name);
      // Paging is by offset, so a deletion moves an unread record onto a page that was already read.
      if (count < counted) {
        throw new OutcomeError({ kind: 'unavailable', reason: `Medusa's ${name} changed after ${offset} were read.` });
      }
      counted = count;
      yield items;
      // `count` is an estimate when the index engine is on.
      if (items.length < limit) return;
    }
  }

  async all<T>(path: string, name: string, limit = 1000): Promise<T[]> {
    const pages: T[][] = [];
    for await (const items of this.pages<T>(path, name, limit)) pages.push(items);
    return pages.flat();
  }

  /** The products that hold any of these SKUs, each with all its variants. */
  async productsWith<T extends { variants: { sku: string | null }[] }>(
    path: string,
    skus: readonly string[],
  ): Promise<T[]> {
    const wanted = new Set<string | null>(skus);
    const filters = skus.map((sku) => `&variants[sku]=${encodeURIComponent(sku)}`);
    const products: T[] = [];
    for (const run of packBySize(filters, FILTER_BYTES, (filter) => filter.length)) {
      const { items } = await this.page<T>(`${path}&limit=${run.length}${run.join('')}`, 'products');
      if (!items.every(({ variants }) => variants.some(({ sku }) => wanted.has(sku)))) {
        throw wrongSetUp('This version of Medusa ignores the filter by SKU. Upgrade it.');
      }
      products.push(...items);
    }
    return products;
  }

  async post<T>(path: string, body: unknown): Promise<T> {
    const { url, headers, context } = this.#server;
    const reply = await context.http.request(jsonRequest(below(url, path), headers, body), this.#call);
    if (reply.status === 409)
      throw new OutcomeError({ kind: 'unavailable', reason: 'Medusa reports a conflict.', reply: reply.text() });
    return answerOf(reply, context.clock) as T;
  }

  /** Sends lists to a batch route in as few requests as fit, and gives what was created or updated. */
  async batch<T>(path: string, lists: Partial<Record<'create' | 'update' | 'delete', unknown[]>>): Promise<T[]> {
    const entries = Object.entries(lists).flatMap(([action, items]) => items.map((item) => ({ action, item })));
    const saved: T[] = [];
    for (const run of packBySize(entries, BODY_BYTES, ({ item }) => jsonSize(item))) {
      const body: Record<string, unknown[]> = {};
      for (const { action, item } of run) (body[action] ??= []).push(item);
      const { created = [], updated = [] } = await this.post<{ created?: T[]; updated?: T[] }>(path, body);
      saved.push(...created, ...updated);
    }
    return saved;
  }
}
