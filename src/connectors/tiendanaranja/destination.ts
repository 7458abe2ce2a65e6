import { z } from 'zod';
import type { Outcome } from '../../core/outcome.ts';
import { role } from '../../core/ports/connector.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { Call } from '../../core/ports/runtime.ts';
import type { Product } from '../channels/product.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { HOUR, MINUTE } from '../../core/units.ts';
import { CHANNEL, COMPARED_FIELDS, deliverProducts } from '../channels/deliver.ts';
import { SellerApi } from './api.ts';
import { toProduct } from './records.ts';
import { Session } from './session.ts';
import { Writer } from './writer.ts';

const options = z
  .strictObject({
    url: httpUrl.default('https://tiendanaranja.com.py'),
    user: z.string().min(1).optional(),
    password: secret.optional(),
    token: secret.optional(),
    skuPrefix: z.string().default(''),
  })
  .refine(
    ({ user, password, token }) => (token ? !user && !password : user && password),
    'Set user and password, or token.',
  );

export default role({
  options,
  create({ skuPrefix, ...account }, context): Destination {
    const api = new SellerApi(new Session(account, context), context);
    const writer = new Writer(api, context);

    async function advance(job: Delivery, call: Call, receipt?: string): Promise<Outcome> {
      const outcomes = await deliverProducts([job], (products) => {
        const product = products[0] as Product;
        return writer.advance({ ...product, sku: skuPrefix + product.sku }, call, receipt);
      });
      return [outcomes].flat()[0] as Outcome;
    }

    return {
      ...CHANNEL,
      comparedFields: COMPARED_FIELDS,
      defaults: { concurrency: 4, timeoutMs: MINUTE, deadlineMs: 2 * HOUR },
      deliver: (job, call) => advance(job, call),
      poll: (job, receipt, call) => advance(job, call, receipt),
      finder: {
        async find(sku, call) {
          const row = await api.find(skuPrefix + sku, call);
          return row ? [toProduct(row, sku)] : [];
        },
      },
      reader: {
        windowed: false,
        async *read(_, call) {
          for await (const rows of api.ownProducts(call)) {
            const ours = rows.filter((row) => String(row.sku).startsWith(skuPrefix));
            yield { records: ours.map((row) => toProduct(row, String(row.sku).slice(skuPrefix.length))) };
          }
        },
      },
      async checkConnection(call) {
        await api.page(1, 1, call, 1);
        // The catalogue's routes have permissions of their own.
        await api.find(`${skuPrefix}REFLOAT-CHECK`, call);
      },
    };
  },
});
