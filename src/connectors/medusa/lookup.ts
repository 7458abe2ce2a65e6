import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { LookupSource } from '../../core/ports/reader.ts';
import { numberOf } from '../channels/product.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { MedusaApi } from './api.ts';

interface PricedProduct {
  variants: {
    sku: string | null;
    calculated_price?: { calculated_amount: unknown; original_amount: unknown; currency_code: string } | null;
  }[];
}

const options = z.strictObject({ url: httpUrl, publishableKey: secret, region: z.string().optional() });

/** What a shopper would pay, by SKU, as `{ price, salePrice, currency }`. */
export default role({
  options,
  create({ url, publishableKey, region }, context): LookupSource {
    const server = { url, context, headers: { 'x-publishable-api-key': publishableKey } };
    const inRegion = region ? `&region_id=${encodeURIComponent(region)}` : '';
    const path = `/store/products?fields=id,variants.sku,*variants.calculated_price${inRegion}`;
    return {
      batchSize: 250,
      async fetch(skus, call) {
        const products = await new MedusaApi(server, call).productsWith<PricedProduct>(path, skus);
        const wanted = new Set(skus);
        const prices = new Map<string, unknown>();
        for (const { sku, calculated_price: found } of products.flatMap(({ variants }) => variants)) {
          const charged = numberOf(found?.calculated_amount);
          if (!sku || !wanted.has(sku) || charged === undefined) continue;
          const price = numberOf(found?.original_amount) ?? charged;
          prices.set(sku, { price, salePrice: charged < price ? charged : null, currency: found?.currency_code });
        }
        return prices;
      },
      async checkConnection(call) {
        await new MedusaApi(server, call).page(`${path}&limit=1`, 'products');
      },
    };
  },
});
