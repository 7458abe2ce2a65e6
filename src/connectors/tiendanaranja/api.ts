import { isRecord, stringifyJson } from '../../core/json.ts';
import { clip, toKey } from '../../core/key.ts';
import { OutcomeError } from '../../core/outcome.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { answerOf, wrongSetUp } from '../../io/service-api.ts';
import { invalid } from '../channels/deliver.ts';
import { type ReadOptions, httpRead, plainAddress } from '../../io/http-read.ts';
import { type Row, entityIdOf } from './records.ts';
import { type Session, nothingWritten } from './session.ts';

/** Where a write stands in TiendaNaranja's queue. */
export type Progress =
  | { state: 'queued'; processId: string }
  | { state: 'completed'; entityId: string | undefined }
  | { state: 'refused'; words: string }
  /** The queue no longer knows it. */
  | { state: 'lost' };

const SELLER = '/mpapi/sellers/me';
const PAGE_SIZE = 300;
/** Apache answers 404 by itself for an escaped slash or backslash, and a path swallows `.` and `..`. */
const UNFIT_FOR_A_PATH = /[/\\]|^\.\.?$/;

/** The seller routes wrap their answer in a list. */
function rowOf(answer: unknown): Row {
  const row: unknown = Array.isArray(answer) ? answer[0] : answer;
  return isRecord(row) ? row : {};
}

const hasError = (row: Row) => Boolean(row.error) && row.error !== '0';
const wordsOf = (row: Row) =>
  `TiendaNaranja: ${clip(typeof row.message === 'string' ? row.message : stringifyJson(row), 500)}`;

/** Only Magento's own word proves an absence: not a web server's page, nor Magento's word that it has no such route. */
function saysAbsent(reply: HttpReply): boolean {
  const { message } = /^\s*[[{]/.test(reply.text()) ? rowOf(reply.json()) : {};
  return typeof message === 'string' && !/\b(route|ruta)\b/i.test(message);
}

/** Magento matches SKUs without regard to case. */
const hasSku = (row: Row, sku: string) => toKey(row.sku)?.toLowerCase() === sku.toLowerCase();

export class SellerApi {
  readonly #session: Session;
  readonly #context: ConnectorContext;

  constructor(session: Session, context: ConnectorContext) {
    this.#session = session;
    this.#context = context;
  }

  /** Throws `doubt` unless it is sure that nothing was queued. */
  async submit(body: Row, call: Call): Promise<Progress> {
    const reply = await this.#session.request(`${SELLER}/addproduct`, body, call);
    if (reply.status === 404)
      throw wrongSetUp(`There is nothing at ${this.#session.addressOf(`${SELLER}/addproduct`).href}.`);
    const row = rowOf(answerOf(reply, this.#context.clock));
    if (hasError(row)) throw new OutcomeError(invalid(wordsOf(row)));
    const processId = toKey(row.process_id);
    const entityId = toKey(row.product_id);
    if (processId) return { state: 'queued', processId };
    if (entityId) return { state: 'completed', entityId };
    throw new OutcomeError({ kind: 'doubt', reason: `The reply has no process_id. ${wordsOf(row)}` });
  }

  async progressOf(processId: string, call: Call): Promise<Progress> {
    const row = await this.#read(`${SELLER}/product-status/${encodeURIComponent(processId)}`, call, { allow: [404] });
    if (!row) return { state: 'lost' };
    const data = rowOf(row.data);
    if (row.status === 'error' || hasError(data))
      return { state: 'refused', words: wordsOf(data.message ? data : row) };
    if (hasError(row)) return { state: 'lost' };
    return row.status === 'completed'
      ? { state: 'completed', entityId: toKey(data.product_id) }
      : { state: 'queued', processId };
  }

  /** A product that is still queued is not found. */
  async find(sku: string, call: Call): Promise<Row | undefined> {
    const row = UNFIT_FOR_A_PATH.test(sku)
      ? await this.#findInList(sku, call)
      : await this.#read(`/products/${encodeURIComponent(sku)}`, call, { allow: [404] });
    if (!row || (entityIdOf(row) && hasSku(row, sku))) return row;
    throw wrongSetUp(`Asked for ${sku}, TiendaNaranja answered with something else.`);
  }

  async #findInList(sku: string, call: Call): Promise<Row | undefined> {
    for await (const rows of this.ownProducts(call)) {
      const row = rows.find((each) => hasSku(each, sku));
      if (row) return row;
    }
    return undefined;
  }

  async page(number: number, size: number, call: Call, attempts: number): Promise<{ rows: Row[]; total: number }> {
    const path = `${SELLER}/product?searchCriteria[pageSize]=${size}&searchCriteria[currentPage]=${number}`;
    const row = (await this.#read(path, call, { attempts })) ?? {};
    if (hasError(row) || !Array.isArray(row.items) || row.total_count === undefined) throw wrongSetUp(wordsOf(row));
    return { rows: row.items.filter(isRecord), total: Number(row.total_count) };
  }

  /** Past its end Magento repeats the last page, so this counts distinct products up to the total. */
  async *ownProducts(call: Call): AsyncIterable<Row[]> {
    const seen = new Set<unknown>();
    for (let number = 1; ; number++) {
      const { rows, total } = await this.page(number, PAGE_SIZE, call, 5);
      const before = seen.size;
      yield rows.filter((row) => seen.size < seen.add(entityIdOf(row) ?? row.sku).size);
      if (seen.size >= total) return;
      if (seen.size === before)
        throw new Error(`TiendaNaranja listed ${seen.size} of ${total} products, then no more.`);
    }
  }

  async #read(path: string, call: Call, options: ReadOptions): Promise<Row | undefined> {
    const session = this.#session;
    const context = this.#context;
    const http = { request: () => session.request(path, undefined, call, context.timeoutMs) };
    try {
      const reply = await httpRead({ ...context, http }, { url: session.addressOf(path) }, call, {
        attempts: 1,
        ...options,
      });
      if (reply.status !== 404) return rowOf(answerOf(reply, context.clock));
      if (saysAbsent(reply)) return undefined;
      throw wrongSetUp(say('tiendanaranja.foreign404', { address: plainAddress(session.addressOf(path)) }));
    } catch (error) {
      return nothingWritten(error);
    }
  }
}
