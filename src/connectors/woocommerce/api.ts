import { JSON_HEADERS } from '../../core/body.ts';
import { failureOfReply } from '../../core/http-outcome.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { because, OutcomeError, reasonOf, type Failure } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { type ReadOptions, httpRead } from '../../io/http-read.ts';
import { Listing } from '../../io/listing.ts';
import { type Query, type ShopOptions, authorizer } from './auth.ts';

export type Row = Record<string, unknown> & { id: number };

export interface ListOptions extends ReadOptions {
  /** Records can join and leave during the read, so a steady total does not prove that nothing moved. */
  isLive?: boolean;
}

const PAGE_SIZE = 100;
/** Hosts put page caches in front of WordPress. */
const READ_HEADERS = { accept: 'application/json', 'cache-control': 'no-cache' };

/** Messages are translated, so advice goes by the code. */
function adviceFor({ status = 0, reply = '' }: Failure): Text | undefined {
  if (status === 401 && reply.includes('woocommerce_rest_cannot_')) return say('woo.checkKey');
  const isRedirect = status >= 300 && status < 400;
  return isRedirect || (status === 404 && !reply.includes('woocommerce_rest_')) ? say('woo.checkAddress') : undefined;
}

function explained(failure: Failure): OutcomeError {
  const advice = adviceFor(failure);
  if (!advice) return new OutcomeError(failure);
  return new OutcomeError({ ...failure, kind: 'misconfigured', ...because(paragraph(reasonOf(failure), advice)) });
}

/** A shop's REST API, version 3. */
export class ShopApi {
  readonly #context: ConnectorContext;
  readonly #base: string;
  readonly #authorize: ReturnType<typeof authorizer>;

  constructor(options: ShopOptions, context: ConnectorContext) {
    this.#context = context;
    const { origin, pathname } = new URL(options.url);
    this.#base = `${origin}${pathname.replace(/\/wp-json(\/.*)?$|\/+$/, '')}/wp-json/wc/v3/`;
    this.#authorize = authorizer(options, context);
  }

  async get(path: string, query: Query, call: Call, options?: ReadOptions): Promise<HttpReply> {
    const request = () => {
      const { url, headers } = this.#authorize('GET', this.#base + path, query);
      return { url, headers: { ...READ_HEADERS, ...headers } };
    };
    const reply = await httpRead(this.#context, request, call, { ...options, allow: [301] }).catch((error: unknown) => {
      throw error instanceof OutcomeError ? explained(error.outcome) : error;
    });
    const failure = failureOfReply(reply, this.#context.clock.now());
    if (!failure) return reply;
    // Without its rewrite rules WordPress takes the address for a page's, which should end in a slash.
    if (reply.headers.location?.split('?')[0] !== `${this.#base}${path}/`) throw explained(failure);
    throw new OutcomeError({ ...failure, ...because(say('woo.plainPermalinks')) });
  }

  /** One try. Anything but a 2xx is thrown as an OutcomeError. */
  async write(method: 'POST' | 'PUT', path: string, content: unknown, call: Call): Promise<HttpReply> {
    const { url, headers } = this.#authorize(method, this.#base + path, {});
    const request = { url, method, headers: { ...JSON_HEADERS, ...headers }, body: stringifyJson(content) };
    const reply = await this.#context.http.request(request, call);
    const failure = failureOfReply(reply, this.#context.clock.now());
    if (failure) throw explained(failure);
    return reply;
  }

  /** Every record, a page at a time. Pages go by offset, so it proves that none slipped between two of them. */
  async *list(path: string, query: Query, call: Call, options: ListOptions = {}): AsyncGenerator<Row[]> {
    const listing = new Listing(`WooCommerce ${path}`);
    const fetch = async (paging: Query) => {
      const reply = await this.get(path, { ...query, orderby: 'id', order: 'asc', ...paging }, call, options);
      return { rows: reply.json(), total: Number(reply.headers['x-wp-total'] ?? NaN) };
    };
    let last: { id: unknown; total: number } | undefined;
    for (;;) {
      const { rows, total, anchor } = await listing.next(async () => {
        const page = await fetch({ per_page: PAGE_SIZE, page: listing.page });
        const mayHaveMoved = last && (options.isLive || page.total !== last.total);
        const anchor = mayHaveMoved ? await fetch({ per_page: 1, page: listing.count, _fields: 'id' }) : undefined;
        return { ...page, anchor };
      });
      if (!Array.isArray(rows) || !rows.every(isRecord)) return listing.fail('The reply is not a list of records.');
      if (anchor && (anchor.rows as Row[] | null)?.[0]?.id !== last?.id) {
        listing.fail('The list shifted while it was read, so a record may have been skipped.');
      }
      for (const row of rows) listing.add(row.id);
      if (rows.length > 0) yield rows as Row[];
      if (listing.count >= total || (rows.length === 0 && Number.isNaN(total))) return;
      if (rows.length === 0) listing.fail(`The list ended after ${listing.count} of ${total} records.`);
      last = { id: rows.at(-1)?.id, total };
    }
  }

  async listAll(path: string, query: Query, call: Call, options?: ListOptions): Promise<Row[]> {
    const all: Row[] = [];
    for await (const rows of this.list(path, query, call, options)) all.push(...rows);
    return all;
  }

  async checkConnection(path: string, call: Call): Promise<void> {
    const reply = await this.get(path, { per_page: 1, _fields: 'id' }, call, { attempts: 1 });
    if (Array.isArray(reply.json())) return;
    throw new OutcomeError({ kind: 'misconfigured', reason: `${this.#base}${path} did not answer with a list.` });
  }
}
