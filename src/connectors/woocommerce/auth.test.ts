import WooCommerce from '@woocommerce/woocommerce-rest-api';
import { expect, test } from 'vitest';
import { fakeWooCommerce } from '../../../test/fakes/woocommerce.ts';
import { connectorContext, createRole } from '../../../test/support/connector.ts';
import { calling } from '../../../test/support/listing.ts';

/** Reaches the shop as through a proxy that ends TLS, which may or may not tell WordPress so. */
async function checkThroughTls(shop, options, { passesScheme = true } = {}) {
  const inner = connectorContext().http;
  const request = (wanted, call) => {
    const headers = { ...wanted.headers, ...(passesScheme && { 'x-forwarded-proto': 'https' }) };
    return inner.request({ ...wanted, url: wanted.url.replace('https:', 'http:'), headers }, call);
  };
  const url = shop.url.replace('http:', 'https:');
  const reader = await createRole('woocommerce', 'reader', { ...shop.options, url, ...options }, { http: { request } });
  return calling(reader.checkConnection);
}

test("the fake takes the maker's own client, and refuses its wrong secret", async () => {
  const shop = await fakeWooCommerce();
  const client = (consumerSecret) =>
    new (WooCommerce.default ?? WooCommerce)({
      url: shop.url,
      consumerKey: shop.key,
      consumerSecret,
      axiosConfig: { proxy: false },
    });
  const sku = "Ñ (1)*'& +";
  expect((await client(shop.secret).post('products/batch', { create: [{ sku }] })).data.create[0].sku).toBe(sku);
  expect((await client(shop.secret).get('products', { sku: `${sku},B`, per_page: 100 })).data).toHaveLength(1);
  await expect(client('wrong').get('products')).rejects.toThrow(/401/);
});

test('over HTTP the secret never travels, and a pasted API address is understood', async () => {
  const shop = await fakeWooCommerce();
  for (const url of [shop.url, `${shop.url}/`, `${shop.url}/wp-json/wc/v3/`]) {
    await calling((await createRole('woocommerce', 'reader', { ...shop.options, url })).checkConnection);
  }
  expect(shop.requests.map(({ headers, url }) => headers.authorization ?? url.href.includes(shop.secret))).toEqual([
    false,
    false,
    false,
  ]);
  await expect(createRole('woocommerce', 'reader', { ...shop.options, auth: 'basic' })).rejects.toThrow(/in the clear/);
});

test('over HTTPS it uses Basic, and says what to try when the shop sees no key', async () => {
  const shop = await fakeWooCommerce();
  await checkThroughTls(shop, {});
  expect(shop.requests[0].headers.authorization).toMatch(/^Basic /);
  await expect(checkThroughTls(shop, { secret: 'wrong' })).rejects.toThrow(/secret is invalid/);

  await expect(checkThroughTls(shop, {}, { passesScheme: false })).rejects.toThrow(/auth: oauth/);
  await checkThroughTls(shop, { auth: 'oauth' }, { passesScheme: false });

  shop.settings.dropsAuthHeader = true;
  await expect(checkThroughTls(shop, {})).rejects.toThrow(/auth: query/);
  await checkThroughTls(shop, { auth: 'query' });
});
