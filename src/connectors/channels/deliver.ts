import { RefloatError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/json.ts';
import { because, type Failure, type Outcome } from '../../core/outcome.ts';
import type { Delivery } from '../../core/ports/destination.ts';
import type { Text } from '../../core/sentences/index.ts';
import { type Product, readProduct } from './product.ts';

/** What every sales channel declares. Spread it into the destination. */
export const CHANNEL = {
  idempotency: 'upsert',
  skipsUnchanged: true,
  recordKey: 'sku',
  comparable: readProduct,
  withdrawal: { payload: (sku: string) => ({ sku, stock: 0 }) },
} as const;

/** Descriptions and images are left out: channels rewrite the HTML and host their own copies. */
export const COMPARED_FIELDS = ['name', 'price', 'salePrice', 'stock'] as const;

const SUMMARY_LENGTH = 180;

export const invalid = (reason: Text): Failure => ({ kind: 'invalid', ...because(reason) });

/**
 * Reads a batch of jobs as products, and hands the readable ones to `send`, each SKU once. `send` answers as
 * `deliverBatch` does: one outcome per product in order, or one for all. `payloads` still have their other fields.
 */
export async function deliverProducts(
  jobs: readonly Delivery[],
  send: (products: Product[], payloads: object[]) => Promise<Outcome[] | Outcome>,
): Promise<Outcome[] | Outcome> {
  const products: Product[] = [];
  const payloads: object[] = [];
  const places = new Map<string, number>();
  const slots = jobs.map((job): number | Outcome => {
    try {
      const payload = job.payload();
      const product = readProduct(payload);
      // Two flows, say prices and stock, can each bring a part of one product.
      const place = places.get(product.sku) ?? products.length;
      places.set(product.sku, place);
      products[place] = mergeProducts(products[place], product);
      payloads[place] = { ...payloads[place], ...(payload as object) };
      return place;
    } catch (error) {
      if (error instanceof RefloatError) return invalid(error.message);
      throw error;
    }
  });
  const sent = products.length > 0 ? await send(products, payloads) : [];
  const readable = slots.filter((slot) => typeof slot === 'number').length;
  if (!Array.isArray(sent) && sent.kind === 'invalid' && readable > 1) return sent;
  return slots.map((slot) => (typeof slot !== 'number' ? slot : Array.isArray(sent) ? (sent[slot] as Outcome) : sent));
}

/** The newer fields over the older ones. */
export function mergeProducts(older: Product | undefined, newer: Product): Product {
  if (!older) return newer;
  const extras = { ...older.extras };
  for (const [channel, fields] of Object.entries(newer.extras ?? {}))
    extras[channel] = { ...extras[channel], ...fields };
  return { ...older, ...newer, extras };
}

/** Splits `items` into runs whose sizes stay within `limit`. An item that is larger goes alone. */
export function packBySize<T>(items: readonly T[], limit: number, sizeOf: (item: T) => number): T[][] {
  const runs: T[][] = [];
  let room = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > room) {
      runs.push([]);
      room = limit;
    }
    runs.at(-1)?.push(item);
    room -= size;
  }
  return runs;
}

/** The bytes that a value takes in a JSON list, its comma included. */
export const jsonSize = (value: unknown): number => Buffer.byteLength(stringifyJson(value)) + 1;

/** The start of the description without its markup, for channels that insist on a short one. */
export function summaryOf({ name, description = '' }: Product): string | undefined {
  const words = description
    .replace(/<[^<>]*>/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  return words ? [...words.slice(0, 2 * SUMMARY_LENGTH)].slice(0, SUMMARY_LENGTH).join('').trim() : name;
}
