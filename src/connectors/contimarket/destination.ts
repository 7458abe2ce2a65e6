import { z } from 'zod';
import { DONE, type Outcome, OutcomeError } from '../../core/outcome.ts';
import { role } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import type { Call, Notes } from '../../core/ports/runtime.ts';
import { type Product, lackOf } from '../channels/product.ts';
import { count, httpUrl, secret } from '../../core/schema.ts';
import { MINUTE } from '../../core/units.ts';
import { CHANNEL, deliverProducts, invalid, jsonSize, mergeProducts, packBySize } from '../channels/deliver.ts';
import { basicAuth } from '../../io/http-auth.ts';
import { ContimarketApi } from './api.ts';
import { imagesOf, itemOf } from './item.ts';

const options = z.strictObject({
  url: httpUrl.default('https://www.contimarket.com'),
  user: z.string().min(1),
  password: secret,
  batchSize: count(1, 10_000).default(10_000),
});

/**
 * What was last sent under a code. Contimarket cannot be read, and may take a missing price or stock for zero,
 * so a field that is left out is filled in from here.
 */
interface Sent {
  product: Product;
  /** The images there may be others than the product's. */
  imagesInDoubt?: boolean;
}

interface Entry {
  product: Product;
  sent: Sent | undefined;
  sendsImages: boolean;
  /** Images that are sent again may pile up, so those that could be there are removed first. */
  mayHaveImages: boolean;
}

const BODY_BYTES = 9_500_000;
/** Without a stock, the first import could sell out a product that Contimarket already has. */
const NEEDED = ['name', 'price', 'stock'] as const;

function entryOf(change: Product, sent: Sent | undefined, inDoubt: boolean): Entry {
  const product = mergeProducts(sent?.product, change);
  const isUnsure = sent?.imagesInDoubt ?? false;
  const sendsImages = isUnsure || imagesOf(product).join() !== imagesOf(sent?.product).join();
  return { product, sent, sendsImages, mayHaveImages: inDoubt || isUnsure || imagesOf(sent?.product).length > 0 };
}

const codesOf = (entries: Entry[]) => entries.map(({ product }) => product.sku);

/** Whether a refusal stores the rest of the list is not known, so the rest is sent again until it is accepted. */
async function send(api: ContimarketApi, notes: Notes, entries: Entry[], call: Call): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  const note = (sent: Sent) => notes.set(sent.product.sku, sent);
  for (let left = entries; left.length > 0;) {
    const replaced = left.filter((entry) => entry.sendsImages && (entry.mayHaveImages || refused.size > 0));
    await Promise.all(replaced.flatMap(({ sent }) => (sent ? [note({ ...sent, imagesInDoubt: true })] : [])));
    await api.removeImages(codesOf(replaced), call);
    const items = left.map(({ product, sendsImages }) => itemOf(product, sendsImages));
    const refusals = await api.importProducts(items, codesOf(left), call);
    if (refusals.size === 0) {
      await Promise.all(left.map(({ product }) => note({ product })));
      break;
    }
    for (const [code, words] of refusals) refused.set(code, `Contimarket: ${words}`);
    left = left.filter(({ product }) => !refusals.has(product.sku));
  }
  return refused;
}

export default role({
  options,
  create({ url, user, password, batchSize }, context): Destination {
    const authorization = basicAuth(user, password);
    context.conceal(authorization);
    const api = new ContimarketApi(url, authorization, context);

    async function deliver(changes: Product[], inDoubt: boolean, call: Call): Promise<Outcome[]> {
      const entries = await Promise.all(
        changes.map(async (change) => entryOf(change, await context.notes.get<Sent>(change.sku), inDoubt)),
      );
      const objections = new Map(entries.map(({ product }) => [product.sku, lackOf(product, NEEDED)]));
      const sound = entries.filter(({ product }) => !objections.get(product.sku));
      for (const run of packBySize(sound, BODY_BYTES, (entry) => jsonSize(itemOf(entry.product, entry.sendsImages)))) {
        for (const [code, words] of await send(api, context.notes, run, call)) objections.set(code, words);
      }
      return [...objections.values()].map((objection) => (objection ? invalid(objection) : DONE));
    }

    return {
      ...CHANNEL,
      defaults: { concurrency: 1, timeoutMs: 5 * MINUTE },
      batchSize,
      batchBytes: BODY_BYTES,
      deliverBatch(jobs, call) {
        const inDoubt = jobs.some((job) => job.inDoubt);
        return deliverProducts(jobs, (changes) => deliver(changes, inDoubt, call));
      },
      async checkConnection(call) {
        // There is nothing to read, so it imports an empty list. To be told that it is empty is to be signed in.
        await api.importProducts([], [], call).catch((error: unknown) => {
          if (!(error instanceof OutcomeError && error.outcome.status === 400)) throw error;
        });
      },
    };
  },
});
