import { role } from '../../core/ports/connector.ts';
import type { Destination, Withdrawal } from '../../core/ports/destination.ts';
import { count } from '../../core/schema.ts';
import { MINUTE } from '../../core/units.ts';
import { CHANNEL, COMPARED_FIELDS, deliverProducts, mergeProducts } from '../channels/deliver.ts';
import { readProduct } from '../channels/product.ts';
import { ShopApi } from './api.ts';
import { shopOptions } from './auth.ts';
import { FIELDS, listCatalogue, lookUp } from './catalogue.ts';
import { comparable, toProduct } from './product.ts';
import { upserter } from './upsert.ts';

const withStatus = (status: string) => ({ extras: { woocommerce: { status } } });

/** Not the trash, where a product blocks its SKU. */
const withdrawal: Withdrawal = {
  payload: (sku) => ({ sku, ...withStatus('draft') }),
  undo(payload) {
    const product = readProduct(payload);
    return mergeProducts({ sku: product.sku, ...withStatus('publish') }, product);
  },
};

const TRAITS = { ...CHANNEL, comparable, comparedFields: COMPARED_FIELDS, withdrawal };

export const destination = role({
  options: shopOptions.extend({ batchSize: count(1, 100).default(100) }),
  create(options, context): Destination {
    const api = new ShopApi(options, context);
    const upsert = upserter(api, options.batchSize);
    return {
      ...TRAITS,
      batchSize: options.batchSize,
      // The shop saves a batch one product at a time, images included. Side by side, a variation could pass its parent.
      defaults: { concurrency: 1, timeoutMs: 5 * MINUTE },
      deliverBatch(jobs, call) {
        const isFirstTry = jobs.every((job) => job.attempt === 1 && !job.inDoubt);
        return deliverProducts(jobs, (products) => upsert(products, isFirstTry, call));
      },
      finder: {
        async find(key, call) {
          const sku = key.trim();
          const rows = (await lookUp(api, [sku], { _fields: `${FIELDS},meta_data` }, call)).get(sku) ?? [];
          return rows.map((row) => toProduct(row));
        },
      },
      reader: { windowed: false, read: (_, call) => listCatalogue(api, call) },
      checkConnection: (call) => api.checkConnection('products', call),
    };
  },
});
