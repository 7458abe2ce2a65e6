import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { MINUTE } from '../../core/units.ts';
import { CHANNEL, COMPARED_FIELDS, deliverProducts } from '../channels/deliver.ts';
import { MedusaApi } from './api.ts';
import { type MedusaProduct, PRODUCT_FIELDS, type View, findListings, listingsOf, toProduct } from './catalog.ts';
import { SaleList } from './sales.ts';
import { type Shop, locationOf, readShop } from './shop.ts';
import { writeProducts } from './write.ts';

const options = z.strictObject({
  url: httpUrl,
  apiKey: secret.refine((key) => !key.startsWith('pk_'), 'This is a publishable key. Use a secret key (sk_…).'),
  currency: z
    .string()
    .regex(/^[a-z]{3}$/i, 'Write a currency code, such as eur or pyg.')
    .toLowerCase(),
  location: z.string().optional(),
  priceList: z.string().min(1).default('Refloat'),
});

const LEAST_FOR_A_LOAD = 50;
const PAGE_SIZE = 500;
const SHOP_LIFETIME_MS = 5 * MINUTE;

export default role({
  options,
  create({ url, apiKey, currency, location, priceList }, context): Destination {
    const server = { url, context, headers: { authorization: `Basic ${apiKey}` } };
    const saleList = new SaleList(priceList, currency);
    // After a large batch of new products the next is likely new too.
    let isFirstLoad = false;
    let known: { shop: Shop; until: number } | undefined;

    async function shopOf(api: MedusaApi, needsLocation = false): Promise<Shop> {
      if (!known || known.until < context.clock.now() || (needsLocation && !known.shop.locationId)) {
        known = { shop: await readShop(api, location), until: context.clock.now() + SHOP_LIFETIME_MS };
      }
      if (needsLocation) locationOf(known.shop);
      return known.shop;
    }

    async function viewOf(api: MedusaApi): Promise<View> {
      const { locationId } = await shopOf(api);
      return { currency, locationId, sales: await saleList.read(api) };
    }

    return {
      ...CHANNEL,
      comparedFields: COMPARED_FIELDS,
      // A batch is one workflow that keeps Medusa busy for seconds, so a second one beside it gains nothing.
      defaults: { concurrency: 1, timeoutMs: 5 * MINUTE },
      batchSize: 1000,
      deliverBatch: (jobs, call) =>
        deliverProducts(jobs, async (products) => {
          const api = new MedusaApi(server, call);
          const shop = await shopOf(
            api,
            products.some(({ stock }) => stock !== undefined),
          );
          const likelyNew = isFirstLoad;
          isFirstLoad = false;
          const { outcomes, wereNew } = await writeProducts({ api, shop, currency, saleList }, products, likelyNew);
          isFirstLoad = wereNew && products.length >= LEAST_FOR_A_LOAD;
          return outcomes;
        }),
      finder: {
        async find(sku, call) {
          const api = new MedusaApi(server, call);
          const listing = (await findListings(api, [sku])).get(sku);
          return listing ? [toProduct([sku, listing], await viewOf(api))] : [];
        },
      },
      reader: {
        windowed: false,
        async *read(_, call) {
          const api = new MedusaApi(server, call, 5);
          const view = await viewOf(api);
          for await (const parents of api.pages<MedusaProduct>(
            `/admin/products?${PRODUCT_FIELDS}`,
            'products',
            PAGE_SIZE,
          )) {
            yield { records: listingsOf(parents).map((entry) => toProduct(entry, view)) };
          }
        },
      },
      async checkConnection(call) {
        await readShop(new MedusaApi(server, call), location);
      },
    };
  },
});
