import { describe, expect, test } from 'vitest';
import { fakeWooCommerce } from '../../../test/fakes/woocommerce.ts';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { calling, readAll } from '../../../test/support/listing.ts';
import { channelContract } from '../../testing/channel-contract.ts';
import { destination as role } from './destination.ts';

for (const [name, check] of Object.entries(channelContract)) {
  test(name, async () => {
    const shop = await fakeWooCommerce();
    await check({
      role,
      options: shop.options,
      stored: shop.stored,
      spoil: (product) => (shop.refused.add(product.sku), { product, words: 'Error getting remote image' }),
      expireCredentials: () => (shop.secret = 'revoked'),
      changePrice: (sku, price) => (shop.product(sku).regular_price = String(price)),
    });
  });
}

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
  return { shop, channel, send, kinds, find: (sku) => calling((call) => channel.finder.find(sku, call)) };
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
  test.each(['0', 'A,B', "Ñ (1)*'& +%20"])('%s is updated in place, beside its look-alikes', async (sku) => {
    const { shop, kinds, find } = await open();
    await kinds(mug('A'), mug('B'), mug(sku));
    expect(await kinds({ sku, price: 5 })).toEqual(['done']);
    expect(shop.stored().map(({ price }) => price)).toEqual([10, 10, 5]);
    expect(await find(sku)).toMatchObject([{ sku, price: 5 }]);
  });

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

  test('one that only the lookup table holds is retried, with the remedy', async () => {
    const { shop, send } = await open();
    shop.orphans.add('MUG');
    expect(await send(mug())).toMatchObject([{ kind: 'doubt', reason: expect.stringMatching(/regenerate/) }]);
  });
});

describe('variations', () => {
  const parent = { sku: 'TEE', name: 'Tee', extras: { woocommerce: { type: 'variable' } } };
  const size = (option) => ({
    sku: `TEE-${option}`,
    name: `Tee, size ${option}`,
    price: 20,
    stock: 3,
    extras: { woocommerce: { parent: 'TEE', attributes: [{ name: 'Size', option }] } },
  });

  test('are created under a parent from the same batch, updated by SKU alone, and read back', async () => {
    const { shop, channel, kinds, find } = await open();
    expect(await kinds(size('S'), parent, size('M'))).toEqual(['done', 'done', 'done']);
    shop.addProduct({ type: 'variation', parent_id: shop.product('TEE').id });
    expect(await kinds({ sku: 'TEE-M', stock: 0 }, mug())).toEqual(['done', 'done']);

    const medium = { sku: 'TEE-M', name: 'Tee, size M', price: 20, salePrice: null, stock: 0 };
    expect(await find('TEE-M')).toEqual([medium]);
    expect(await readAll(channel.reader)).toMatchObject([
      { sku: 'TEE' },
      { sku: 'MUG' },
      { sku: 'TEE-S', stock: 3 },
      medium,
    ]);
  });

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

test('a sale starts and ends, and what the shop rewrites does not count as a difference', async () => {
  const { channel, kinds, find } = await open();
  for (const salePrice of [8, null, 10]) {
    const product = mug('MUG', { name: 'Salt & pepper', salePrice });
    expect(await kinds(product)).toEqual(['done']);
    expect(await find('MUG')).toEqual([channel.comparable(product)]);
  }
});

test('a value that the shop drops inside a 200 is not reported as done', async () => {
  const { shop, send } = await open();
  shop.addProduct({ sku: 'TEE', type: 'variable' });
  shop.addProduct({ sku: 'CUP', regular_price: '5' });
  shop.settings.manageStock = false;
  const outcomes = await send({ sku: 'TEE', price: 9 }, { sku: 'CUP', salePrice: 6 }, mug('MUG', { stock: 1 }));
  expect(outcomes.map(({ kind, reason }) => [kind, /without its ([\w ]+)/.exec(reason)[1]])).toEqual([
    ['invalid', 'price'],
    ['invalid', 'sale price'],
    ['invalid', 'stock'],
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
