import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import role from '../../src/connectors/medusa/destination.ts';
import { AbortableCall } from '../../src/io/call.ts';
import { channelContract } from '../../src/testing/channel-contract.ts';
import { findProduct, kindsOf, listProducts, sendProducts } from '../fakes/channel.ts';
import { createRole } from '../support/connector.ts';

const FIELDS = [
  'id,title,subtitle,description,status,handle,thumbnail,*images,*variants,*variants.prices',
  'variants.prices.price_rules.attribute,variants.prices.price_rules.value',
  '*variants.inventory_items.inventory.location_levels',
].join();

const newSku = () => `T${randomBytes(4).toString('hex').toUpperCase()}`;
const pricesOf = ({ prices }) =>
  prices
    .map((price) =>
      [price.currency_code, price.amount, price.min_quantity, ...Object.values(price.rules)].filter(Boolean).join(' '),
    )
    .sort();

/** What the connector must do on the real Medusa and on the fake alike. `start` gives a server's `url` and `admin`. */
export function medusaCases(start) {
  async function openShop() {
    const { url, admin } = await start();
    if ((await admin('/admin/stock-locations')).count === 0) await admin('/admin/stock-locations', { name: 'Depot' });
    const { api_key: key } = await admin('/admin/api-keys', { title: 'Refloat', type: 'secret' });
    const options = { url, apiKey: key.token, currency: 'PYG' };
    const read = async (sku) =>
      (await admin(`/admin/products?fields=${FIELDS}&variants[sku]=${encodeURIComponent(sku)}`)).products[0];
    async function create(variants, more = {}) {
      const handle = newSku().toLowerCase();
      const options = [{ title: 'Size', values: variants.map(({ sku }) => sku) }];
      const sized = variants.map((variant) => ({ title: 'Size', options: { Size: variant.sku }, ...variant }));
      await admin('/admin/products/batch', { create: [{ title: 'Shirt', handle, options, variants: sized, ...more }] });
    }
    return { admin, key, options, read, create, medusa: await createRole('medusa', 'destination', options) };
  }

  async function subject() {
    const { admin, key, options, read } = await openShop();
    return {
      role,
      options,
      async stored() {
        const { products } = await admin(`/admin/products?limit=10000&fields=${FIELDS}`);
        return products.flatMap(({ title, variants }) =>
          variants.map(({ sku, prices, inventory_items }) => {
            const stock = inventory_items[0]?.inventory.location_levels[0]?.stocked_quantity;
            return { sku, name: title, price: prices[0]?.amount, stock };
          }),
        );
      },
      spoil: (product) => ({
        product: { ...product, extras: { medusa: { colour: 'red' } } },
        words: 'Unrecognized fields',
      }),
      expireCredentials: () => admin(`/admin/api-keys/${key.id}/revoke`, {}),
      async changePrice(sku, amount) {
        const { id, variants } = await read(sku);
        await admin(`/admin/products/${id}/variants/batch`, {
          update: [{ id: variants[0].id, prices: [{ currency_code: 'pyg', amount }] }],
        });
      },
    };
  }

  for (const [name, check] of Object.entries(channelContract)) test(name, async () => check(await subject()));

  test('a whole product is published, read back and changed', async () => {
    const { medusa, read } = await openShop();
    const one = 'https://example.com/1.jpg';
    const two = 'https://example.com/2.jpg';
    const product = {
      sku: `${newSku()} /&#+,ñ`,
      name: 'Taza «Ñandutí» 🍵',
      price: 19.99,
      salePrice: 14.5,
      stock: 3,
      description: '<b>Grande</b>',
      images: [one, two],
    };
    const extras = { medusa: { subtitle: 'Cerámica', variants: [] } };
    expect(kindsOf(await sendProducts(medusa, [{ ...product, extras }]))).toEqual(['done']);
    expect(await read(product.sku)).toMatchObject({ status: 'published', subtitle: 'Cerámica' });
    expect(await findProduct(medusa, product.sku)).toEqual(product);

    const changed = { ...product, name: 'Taza', description: '', images: [two, one], salePrice: 12 };
    await sendProducts(medusa, [{ ...changed, extras }]);
    expect((await listProducts(medusa)).filter(({ sku }) => sku === product.sku)).toEqual([changed]);
    expect(await read(product.sku)).toMatchObject({ thumbnail: two });
    await sendProducts(medusa, [{ sku: product.sku, salePrice: null }]);
    expect(await findProduct(medusa, product.sku)).toEqual({ ...changed, salePrice: null });
  });

  test('other variants, currencies, regions and quantities keep their prices', async () => {
    const { medusa, read, create, admin } = await openShop();
    const { region } = await admin('/admin/regions', { name: newSku(), currency_code: 'pyg' });
    const small = newSku();
    const medium = newSku();
    const large = newSku();
    const lone = newSku();
    const prices = [
      { currency_code: 'pyg', amount: 90, min_quantity: 10 },
      { currency_code: 'pyg', amount: 95, rules: { region_id: region.id } },
      { currency_code: 'pyg', amount: 100 },
      { currency_code: 'usd', amount: 5 },
    ];
    await create([small, medium, large].map((sku) => ({ sku, prices })));
    await create([{ sku: lone, prices }]);

    const changes = [
      { sku: large, price: 300 },
      { sku: small, name: 'Small', price: 200, stock: 4 },
      { sku: lone, price: 400 },
    ];
    expect(kindsOf(await sendProducts(medusa, changes))).toEqual(['done', 'done', 'done']);
    const shirt = await read(small);
    const now = Object.fromEntries(
      [...shirt.variants, ...(await read(lone)).variants].map((variant) => [variant.sku, pricesOf(variant)]),
    );
    const at = (amount) => [`pyg ${amount}`, 'pyg 90 10', `pyg 95 ${region.id}`, 'usd 5'];
    expect(now).toEqual({ [small]: at(200), [medium]: at(100), [large]: at(300), [lone]: at(400) });
    expect(shirt.title).toBe('Shirt');
    expect(await findProduct(medusa, small)).toMatchObject(changes[1]);
  });

  test('stock is tracked from the first time that it is sent', async () => {
    const { medusa, read } = await openShop();
    const sku = newSku();
    await sendProducts(medusa, [{ sku, name: 'Mug', price: 5 }]);
    expect((await read(sku)).variants[0].manage_inventory).toBe(false);
    expect(kindsOf(await sendProducts(medusa, [{ sku, stock: 7 }]))).toEqual(['done']);
    expect(await findProduct(medusa, sku)).toMatchObject({ price: 5, stock: 7 });
  });

  test('products with one name and look-alike SKUs all get a handle, and a NUL fails alone', async () => {
    const { medusa } = await openShop();
    const sku = newSku();
    const products = [`${sku}-1`, `${sku}_1`, `${sku.toLowerCase()}-1`].map((sku) => ({ sku, name: '茶碗', price: 5 }));
    const outcomes = await sendProducts(medusa, [...products, { sku, name: 'Mug\0', price: 5 }]);
    expect(kindsOf(outcomes)).toEqual(['done', 'done', 'done', 'invalid']);
  });

  test('the price look-up gives what a shopper pays, and nothing where there is no price', async () => {
    const { medusa, create, admin, options } = await openShop();
    const { region } = await admin('/admin/regions', { name: newSku(), currency_code: 'pyg' });
    const plain = newSku();
    const reduced = newSku();
    const dollars = newSku();
    const draft = newSku();
    await sendProducts(medusa, [
      { sku: plain, name: 'Plain', price: 100 },
      { sku: reduced, name: 'Reduced', price: 100, salePrice: 80 },
      { sku: draft, name: 'Draft', price: 100, extras: { medusa: { status: 'draft' } } },
    ]);
    const sales_channels = [{ id: (await admin('/admin/stores')).stores[0].default_sales_channel_id }];
    await create([{ sku: dollars, prices: [{ currency_code: 'usd', amount: 5 }] }], {
      status: 'published',
      sales_channels,
    });
    const publishableKey = (await admin('/admin/api-keys?type=publishable')).api_keys[0].token;
    const lookup = await createRole('medusa', 'lookup', { url: options.url, publishableKey, region: region.id });

    await lookup.checkConnection(new AbortableCall());
    const absent = Array.from({ length: lookup.batchSize }, newSku);
    const found = await lookup.fetch([plain, dollars, draft, ...absent, reduced], new AbortableCall());
    expect(Object.fromEntries(found)).toEqual({
      [plain]: { price: 100, salePrice: null, currency: 'pyg' },
      [reduced]: { price: 100, salePrice: 80, currency: 'pyg' },
    });
    const refused = await createRole('medusa', 'lookup', {
      url: options.url,
      publishableKey: 'pk_wrong',
      region: region.id,
    });
    await expect(refused.fetch([plain], new AbortableCall())).rejects.toMatchObject({
      outcome: { kind: 'misconfigured' },
    });
  });

  test('checking the connection finds a wrong key and a wrong location', async () => {
    const { options } = await openShop();
    const check = async (changes) =>
      (await createRole('medusa', 'destination', { ...options, ...changes })).checkConnection(new AbortableCall());
    await check({ location: 'Depot' });
    await expect(check({ apiKey: 'sk_wrong' })).rejects.toThrow('401');
    await expect(check({ location: 'Shed' })).rejects.toThrow('stock locations: Depot');
  });

  test('a first load goes on past a SKU that is there already, and a price list that is deleted', async () => {
    const { medusa, admin, create } = await openShop();
    const series = newSku();
    const batch = (part) =>
      Array.from({ length: 50 }, (_, at) => ({
        sku: `${series}-${part}${at}`,
        name: 'Mug',
        price: 10,
        salePrice: 8,
        stock: at,
      }));
    const expectStored = async (part) => {
      expect(new Set(kindsOf(await sendProducts(medusa, batch(part))))).toEqual(new Set(['done']));
      const listed = (await listProducts(medusa)).filter(({ sku }) => sku.startsWith(`${series}-${part}`));
      expect(listed.sort((a, b) => a.stock - b.stock)).toMatchObject(batch(part));
    };
    await expectStored('A');
    await expectStored('B');
    const [list] = (await admin('/admin/price-lists?q=Refloat')).price_lists;
    await admin(`/admin/price-lists/${list.id}`, undefined, 'DELETE');
    await expectStored('C');
    await create([{ sku: `${series}-D7`, prices: [{ currency_code: 'pyg', amount: 1 }] }]);
    await expectStored('D');
  });

  test('a full batch, larger than one request can hold, is created and then repriced', async () => {
    const { medusa } = await openShop();
    const series = newSku();
    const description = 'x'.repeat(2000);
    const batchAt = (price) =>
      Array.from({ length: medusa.batchSize }, (_, at) => ({
        sku: `${series}-${at}`,
        name: `Mug ${at}`,
        price: price + at,
        salePrice: price / 2 + at,
        stock: price + at,
        description,
        images: [],
      }));
    for (const products of [batchAt(1000), batchAt(3000)]) {
      expect(new Set(kindsOf(await sendProducts(medusa, products)))).toEqual(new Set(['done']));
      const listed = (await listProducts(medusa)).filter(({ sku }) => sku.startsWith(series));
      expect(listed.sort((a, b) => a.price - b.price)).toEqual(products);
    }
  });
}
