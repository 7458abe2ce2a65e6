import { AbortableCall } from '../../src/io/call.ts';
import { delivery } from '../support/connector.ts';

/** Hands products to a channel as one batch. */
export const sendProducts = (destination, products, overrides = {}) =>
  destination
    .deliverBatch(
      products.map((product) => delivery(String(product.sku), product, overrides)),
      new AbortableCall(),
    )
    .catch((error) => error.outcome ?? Promise.reject(error));

export const kindsOf = (outcomes) => [outcomes].flat().map(({ kind }) => kind);

export const findProduct = async (destination, sku: string) =>
  (await destination.finder.find(sku, new AbortableCall()))[0];

export async function listProducts(destination) {
  const products = [];
  for await (const { records } of destination.reader.read({}, new AbortableCall())) products.push(...records);
  return products;
}

/** A clock whose waits pass at once, and move it on. */
export function skippingClock() {
  let now = Date.now();
  const advance = (ms: number) => void (now += ms);
  function after(ms: number, task: () => void) {
    const timer = setImmediate(() => (advance(ms), task()));
    return () => clearImmediate(timer);
  }
  return { now: () => now, elapsed: () => now, after, advance };
}
