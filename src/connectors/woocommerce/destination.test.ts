import { describe, expect, test } from 'vitest';
import { fakeWooCommerce } from '../../../test/fakes/woocommerce.ts';
import { variableProduct, variationOf, wooCommerceCases } from '../../../test/real/woocommerce-cases.ts';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { calling } from '../../../test/support/listing.ts';

wooCommerceCases(async () => {
  const shop = await fakeWooCommerce();
  return {
    options: shop.options,
    stored: shop.stored,
    revokeKey: () => (shop.secret = 'revoked'),
    changePrice: (sku, price) => (shop.product(sku).regular_price = String(price)),
    refuseImage: (sku) => shop.refused.add(sku),
    addByHand: (sku) => shop.addProduct({ sku }),
    trash: (sku) => (shop.product(sku).status = 'trash'),
    emptyTrash: () => shop.products.forEach(({ id, status }) => status === 'trash' && shop.products.delete(id)),
    leaveInLookupTable: (sku) => shop.orphans.add(sku),
    manageStock: (isOn) => (shop.settings.manageStock = isOn),
    plainPermalinks: (isPlain) => (shop.settings.plainPermalinks = isPlain),
  };
});

async function open() {
  const shop = await fakeWooCommerce();
  const channel = await createRole('woocommerce', 'destination', shop.options);
  const send = (...products) =>
    calling((call) =>
      channel.deliverBatch(
        products.map((product) => delivery(product.sku, product)),
        call,
      ),
    );
  const kinds = async (...products) => (await send(...products)).map(({ kind }) => kind);
  return { shop, send, kinds, find: (sku) => calling((call) => channel.finder.find(sku, call)) };
}

const mug = (sku = 'MUG', fields = {}) => ({ sku, name: 'Mug', price: 10, ...fields });
const hundred = (series, fields = {}) => Array.from({ length: 100 }, (_, at) => mug(`${series}-${at}`, fields));
const ALL_DONE = Array(100).fill('done');

describe('requests', () => {
  test('a first load takes one per hundred, and updates two', async () => {
    const { shop, kinds } = await open();
    for (const series of 'ABC') expect(await kinds(...hundred(series))).toEqual(ALL_DONE);
    expect(shop.requests.splice(0)).toHaveLength(4);
    // The first of these is sent as new, refused, and then updated.
    for (const series of 'ABC') expect(await kinds(...hundred(series, { price: 12 }))).toEqual(ALL_DONE);
    expect(shop.requests).toHaveLength(7);
    expect(shop.stored().map(({ price }) => price)).toEqual(Array(300).fill(12));
  });

  test('a lower limit at the shop, and long SKUs, only take more of them', async () => {
    const { shop, kinds } = await open();
    shop.settings.batchLimit = 30;
    expect(await kinds(...hundred('ñ'.repeat(30)))).toEqual(ALL_DONE);
    expect(shop.products.size).toBe(100);
  });
});

describe('SKUs', () => {
  test('one that differs only in case, or that two products share, overwrites nothing', async () => {
    const { shop, send } = await open();
    for (const sku of ['MUG', 'TWIN', 'TWIN']) shop.addProduct({ sku, regular_price: '1' });
    expect(await send(mug('mug'), mug('TWIN'))).toMatchObject([
      { kind: 'invalid', reason: expect.stringMatching(/duplicated SKU/) },
      { kind: 'invalid', reason: expect.stringMatching(/2 products.*ids 2, 3/) },
    ]);
    expect(shop.stored().map(({ price }) => price)).toEqual([1, 1, 1]);
  });

  test('switched off, they stop both writes and look-ups', async () => {
    const { shop, kinds, find } = await open();
    shop.addProduct({ sku: 'OTHER' });
    shop.settings.skus = false;
    expect(await kinds(mug())).toEqual(['misconfigured']);
    await expect(find('MUG')).rejects.toThrow(/ignored the SKU filter/);
  });

  test('one that appears between the look-up and the create is updated', async () => {
    const { shop, kinds } = await open();
    shop.before = ({ method }) => void (method === 'POST' && !shop.product('MUG') && shop.addProduct({ sku: 'MUG' }));
    expect(await kinds(mug())).toEqual(['done']);
    expect(shop.stored()).toMatchObject([mug()]);
  });
});

describe('variations', () => {
  const parent = variableProduct('TEE');
  const size = (option) => variationOf('TEE', option);

  test('need their parent', async () => {
    const { shop, send } = await open();
    expect((await send(size('S')))[0].reason).toMatch(/needs a variable product with the SKU TEE/);
    expect(shop.products.size).toBe(0);
  });

  test('that fail do not undo the products that were saved', async () => {
    const { shop, kinds } = await open();
    shop.before = ({ url }) => url.pathname.includes('variations') && { status: 502 };
    expect(await kinds(parent, size('S'))).toEqual(['done', 'doubt']);
  });
});

test('images are downloaded again only when their addresses change, or the shop has lost them', async () => {
  const { shop, send } = await open();
  const withImage = (name, stock) => mug('MUG', { stock, images: [`https://cdn.example/${name}.jpg`] });
  for (const product of [withImage('a', 1), withImage('a', 2), withImage('b', 2)]) await send(product);
  expect(shop.downloads).toEqual(['https://cdn.example/a.jpg', 'https://cdn.example/b.jpg']);
  shop.product('MUG').images = [];
  await send(withImage('b', 2));
  expect(shop.downloads).toHaveLength(3);
});

test.each([
  ['sku', 'MUG-1', 'with the sku "MUG-1", not "MUG"'],
  ['regular_price', '9', 'with the price 9, not 10'],
  ['stock_quantity', 4, 'with the stock 4, not 3'],
])('a %s that a plugin alters is not reported as done', async (field, value, words) => {
  const { shop, send } = await open();
  const saved = { id: 1, sku: 'MUG', name: 'Mug', regular_price: '10', manage_stock: true, stock_quantity: 3 };
  shop.before = ({ method }) => method === 'POST' && { body: { create: [{ ...saved, [field]: value }] } };
  expect(await send(mug('MUG', { stock: 3 }))).toMatchObject([
    { kind: 'invalid', reason: expect.stringContaining(words) },
  ]);
});

test.each([
  ['an HTML page', { body: '<html>Briefly unavailable</html>' }, 'doubt'],
  ['a reply with a slot missing', { body: { create: [{ id: 1 }] } }, 'doubt'],
  ['a redirect', { status: 301, headers: { location: 'https://shop.example/' } }, 'misconfigured'],
  ['an unknown route', { status: 404, body: { code: 'rest_no_route' } }, 'misconfigured'],
])('%s in answer to a batch is no success', async (_, answer, kind) => {
  const { shop, kinds } = await open();
  shop.before = ({ method }) => method === 'POST' && answer;
  expect(await kinds(mug('A'), mug('B'))).toEqual([kind, kind]);
});

test('a read-only key is blamed on the set-up, and a failed look-up on nobody', async () => {
  const { shop, kinds } = await open();
  shop.settings.readOnly = true;
  expect(await kinds(mug())).toEqual(['misconfigured']);
  shop.before = () => ({ status: 500 });
  expect(await kinds(mug())).toEqual(['unavailable']);
});
