import { expect, test } from 'vitest';
import { kindsOf, sendProducts } from '../../../test/fakes/channel.ts';
import { fakeContimarket } from '../../../test/fakes/contimarket.ts';
import { createRole } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';
import { channelContract } from '../../testing/channel-contract.ts';
import role from './destination.ts';

async function start(answer?) {
  const fake = fakeContimarket();
  const { url, requests } = await serveHttp(answer ?? fake.answer);
  const options = { url, user: 'shop@example.com', password: fake.password };
  const imagesOf = (sku) => fake.items.get(sku).Imagen.map((image) => image.url);
  return { fake, requests, options, imagesOf, channel: await createRole('contimarket', 'destination', options) };
}

const IMAGES = [1, 2, 3, 4].map((number) => `https://example.com/${number}.jpg`);
const MUG = { sku: 'MUG', name: 'Taza', price: 1000, stock: 2, images: IMAGES };

test.each(Object.entries(channelContract).filter(([name]) => !name.includes('list and find')))(
  '%s',
  async (_, check) => {
    const { fake, options } = await start();
    await check({
      role,
      options,
      stored: () =>
        [...fake.items.values()].map((item) => ({
          sku: item.CodigoProducto,
          name: item.Nombre,
          price: item.PrecioCatalogo,
          stock: item.Stock,
        })),
      spoil: (product) => (fake.refused.set(product.sku, 'Marca no válida'), { product, words: 'Marca no válida' }),
      expireCredentials: () => (fake.password = 'another-password'),
    });
  },
);

test('it claims no way to read back', async () => {
  const { channel } = await start();
  expect([channel.reader, channel.finder]).toEqual([undefined, undefined]);
});

test('the special price follows the sale, and is never zero', async () => {
  const { channel, fake } = await start();
  const after = async (change) => (await sendProducts(channel, [{ sku: 'MUG', ...change }]), fake.items.get('MUG'));
  const first = { ...MUG, description: '<p>De <b>barro</b></p>', extras: { contimarket: { Peso: 0.4 } } };
  expect(await after(first)).toMatchObject({ PrecioContinental: 1000, DescripcionBreve: 'De barro' });
  expect(await after({ salePrice: 800 })).toMatchObject({ PrecioCatalogo: 1000, PrecioContinental: 800, Peso: 0.4 });
  expect(await after({ price: 1200, salePrice: '0.00' })).toMatchObject({ PrecioContinental: 1200, Stock: 2 });
});

test('a sale price that is not below the price is not charged', async () => {
  const { channel, fake } = await start();
  await sendProducts(channel, [{ ...MUG, salePrice: 800 }]);
  await sendProducts(channel, [{ sku: 'MUG', price: 700 }]);
  expect(fake.items.get('MUG')).toMatchObject({ PrecioCatalogo: 700, PrecioContinental: 700 });
});

test('a first job without a stock does not sell out what Contimarket already has', async () => {
  const { channel, fake } = await start();
  fake.items.set('MUG', { Stock: 9 });
  expect(await sendProducts(channel, [{ ...MUG, stock: undefined }])).toMatchObject([
    { kind: 'invalid', reason: expect.stringContaining('no stock') },
  ]);
  expect(fake.items.get('MUG').Stock).toBe(9);
});

test.each([false, true])('images never pile up (a 400 stores the rest: %s)', async (storesTheRest) => {
  const { channel, fake, imagesOf, requests } = await start();
  fake.storesTheRest = storesTheRest;
  fake.refused.set('BAD', 'No');
  expect(kindsOf(await sendProducts(channel, [MUG, { ...MUG, sku: 'BAD' }]))).toEqual(['done', 'invalid']);
  expect(imagesOf('MUG')).toEqual(IMAGES.slice(0, 3));

  requests.length = 0;
  await sendProducts(channel, [{ ...MUG, stock: 1 }]);
  expect([requests.length, imagesOf('MUG')]).toEqual([1, IMAGES.slice(0, 3)]);

  await sendProducts(
    channel,
    [
      { ...MUG, images: [IMAGES[3]] },
      { ...MUG, sku: 'NEW' },
    ],
    { inDoubt: true },
  );
  expect([imagesOf('MUG'), imagesOf('NEW')]).toEqual([[IMAGES[3]], IMAGES.slice(0, 3)]);
});

test('images that were removed for a refused change come back with the next one', async () => {
  const { channel, fake, imagesOf } = await start();
  await sendProducts(channel, [MUG]);
  fake.refused.set('MUG', 'No');
  await sendProducts(channel, [{ ...MUG, images: [IMAGES[3]] }]);
  fake.refused.clear();
  await sendProducts(channel, [{ sku: 'MUG', stock: 1 }]);
  expect(imagesOf('MUG')).toEqual(IMAGES.slice(0, 3));
});

test('small changes to large products are split at 10 MB', async () => {
  const { channel, requests } = await start();
  const skus = ['A', 'B', 'C'];
  for (const sku of skus) await sendProducts(channel, [{ ...MUG, sku, description: 'x'.repeat(4e6) }]);
  requests.length = 0;
  expect(
    kindsOf(
      await sendProducts(
        channel,
        skus.map((sku) => ({ sku, stock: 1 })),
      ),
    ),
  ).toEqual(['done', 'done', 'done']);
  expect(requests).toHaveLength(2);
});

test.each([
  [{ body: '<html>Iniciar sesión</html>' }, 'doubt'],
  [{ status: 404 }, 'misconfigured'],
  [{ status: 400, body: [{ codigoproducto: 'OTHER', mensaje: 'No' }] }, 'invalid'],
  [{ body: [{ codigoproducto: 'MUG', mensaje: 'No' }] }, 'invalid'],
])('%j is not success', async (reply, kind) => {
  expect(kindsOf(await sendProducts((await start(() => reply)).channel, [MUG]))).toEqual([kind]);
});

test('checking the connection stores nothing, and finds a wrong password', async () => {
  const { channel, fake } = await start();
  await channel.checkConnection(new AbortableCall());
  expect(fake.items.size).toBe(0);
  fake.password = 'another-password';
  await expect(channel.checkConnection(new AbortableCall())).rejects.toThrow('401');
});
