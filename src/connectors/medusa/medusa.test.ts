import { expect, test } from 'vitest';
import { kindsOf, listProducts, sendProducts } from '../../../test/fakes/channel.ts';
import { fakeMedusa } from '../../../test/fakes/medusa.ts';
import { medusaCases } from '../../../test/real/medusa-cases.ts';
import { createRole } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';

medusaCases(async () => {
  const { url } = await serveHttp(fakeMedusa().answer);
  const headers = { authorization: 'Basic sk_test' };
  const admin = async (path, body, method = body ? 'POST' : 'GET') =>
    (await fetch(url + path, { method, headers, body: JSON.stringify(body) })).json();
  return { url, admin };
});

async function start(intercept = () => undefined) {
  const fake = fakeMedusa();
  const { url, requests } = await serveHttp((seen) => intercept(seen) ?? fake.answer(seen));
  return {
    fake,
    requests,
    medusa: await createRole('medusa', 'destination', { url, apiKey: 'sk_test', currency: 'eur' }),
  };
}

const MUG = { sku: 'MUG', name: 'Mug', price: 10, salePrice: 8, stock: 3 };

test('stock with nowhere to go is a fault of the set-up, mended by adding a location', async () => {
  const { fake, medusa } = await start();
  expect(await sendProducts(medusa, [MUG])).toMatchObject({
    kind: 'misconfigured',
    reason: expect.stringContaining('no stock location'),
  });
  expect(fake.products.size).toBe(0);
  fake.addLocation('Depot');
  expect(kindsOf(await sendProducts(medusa, [MUG]))).toEqual(['done']);
});

test('of several locations none is guessed', async () => {
  const { fake, medusa } = await start();
  for (const name of ['North', 'South']) fake.addLocation(name);
  expect((await sendProducts(medusa, [MUG])).reason).toContain('North, South');
});

test('only what differs is written', async () => {
  const { fake, medusa, requests } = await start();
  fake.addLocation('Depot');
  await sendProducts(medusa, [MUG]);
  requests.length = 0;
  await sendProducts(medusa, [{ ...MUG, stock: 2 }]);
  const writes = requests.filter(({ method }) => method === 'POST').map(({ url }) => url.pathname);
  expect(writes).toEqual(['/admin/inventory-items/location-levels/batch']);
});

test('a Medusa that ignores the SKU filter is not taken to lack the product', async () => {
  const { fake, medusa } = await start();
  await sendProducts(medusa, [
    { sku: 'A', name: 'A', price: 1 },
    { sku: 'B', name: 'B', price: 1 },
  ]);
  fake.ignoresSkuFilter = true;
  expect(await sendProducts(medusa, [{ sku: 'B', price: 2 }])).toMatchObject({ kind: 'misconfigured' });
});

test.each([
  ['a 404 on a read', 'GET', { status: 404 }, 'misconfigured'],
  ['a page of HTML', 'GET', { body: '<html>' }, 'doubt'],
  ['a conflict', 'POST', { status: 409, body: { type: 'conflict' } }, 'unavailable'],
])('%s is not blamed on the product', async (_, method, reply, kind) => {
  const { medusa } = await start((seen) => (seen.method === method ? reply : undefined));
  expect(await sendProducts(medusa, [{ sku: 'A', name: 'A', price: 1 }])).toMatchObject({ kind });
});

test('a list that shrinks between pages fails instead of skipping a product', async () => {
  const { fake, medusa } = await start(({ url }) => {
    if (url.searchParams.get('offset') === '500') fake.products.delete(fake.products.keys().next().value);
  });
  await sendProducts(
    medusa,
    Array.from({ length: 501 }, (_, at) => ({ sku: `S${at}`, name: 'Mug', price: 1 })),
  );
  await expect(listProducts(medusa)).rejects.toThrow('changed after 500');
});

test('after its first batch, a first load takes one request each for products, sale prices and stock', async () => {
  const { fake, medusa, requests } = await start();
  fake.addLocation('Depot');
  const batch = (series) => Array.from({ length: 1000 }, (_, at) => ({ ...MUG, sku: `${series}-${at}` }));
  await sendProducts(medusa, batch('A'));
  requests.length = 0;
  expect(new Set(kindsOf(await sendProducts(medusa, batch('B'))))).toEqual(new Set(['done']));
  expect(requests).toHaveLength(3);
});

test('a price that Medusa saves otherwise is not reported as done', async () => {
  const { fake, medusa } = await start((seen) => {
    if (seen.method === 'POST')
      return fake.answer({ ...seen, text: seen.text.replace('"amount":9.99', '"amount":10') });
  });
  expect(await sendProducts(medusa, [{ sku: 'A', name: 'A', price: 9.99 }])).toMatchObject([
    { kind: 'invalid', reason: 'Medusa saved A with the price 10, not 9.99.' },
  ]);
});
