import { searchClient } from '@algolia/client-search';
import { expect, test } from 'vitest';
import { fakeAlgolia } from '../../../test/fakes/algolia.ts';
import { findProduct, kindsOf, listProducts, sendProducts, skippingClock } from '../../../test/fakes/channel.ts';
import { createRole } from '../../../test/support/connector.ts';
import { freePort, serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';
import { memoryNotes } from '../../io/memory-notes.ts';
import { channelContract } from '../../testing/channel-contract.ts';
import role from './destination.ts';
import { defaultHosts } from './hosts.ts';

async function start(changes = {}, hostsBefore = []) {
  const fake = fakeAlgolia();
  const server = await serveHttp(fake.answer);
  const options = {
    appId: 'APP1',
    apiKey: fake.apiKey,
    index: 'products',
    hosts: [...hostsBefore, server.url],
    ...changes,
  };
  const clock = skippingClock();
  return { ...server, fake, options, clock, algolia: await createRole('algolia', 'destination', options, { clock }) };
}

const MUG = { sku: 'MUG', name: 'Mug', price: 10 };

test.each(Object.entries(channelContract))('%s', async (_, check) => {
  const { fake, options } = await start({ maxRecordSize: '100KB' });
  fake.slowness = 1;
  await check({
    role,
    options,
    stored: fake.records,
    spoil: (product) => ({ product: { ...product, description: 'x'.repeat(20_000) }, words: 'is too big size=' }),
    expireCredentials: () => (fake.apiKey = 'another-key'),
    changePrice: (sku, price) => (fake.indexes.get('products').get(sku).price = price),
  });
});

test("Algolia's own client sends the same requests, and reads the same records from the fake", async () => {
  const { algolia, requests, port, fake } = await start({ index: 'shop ñ/1' });
  const hosts = [{ url: '127.0.0.1', port, protocol: 'http', accept: 'readWrite' }];
  const client = searchClient('APP1', fake.apiKey, { hosts });
  const indexName = 'shop ñ/1';
  const seen = () =>
    requests
      .splice(0)
      .map(({ method, url, text }) => [method, url.pathname.replace(/\d+$/, ''), text && JSON.parse(text)]);
  const products = Array.from({ length: 1001 }, (_, at) => ({ ...MUG, sku: `S${at}`, salePrice: null }));
  const objects = products.map((product) => ({ ...product, objectID: product.sku }));

  await sendProducts(algolia, products);
  expect(await listProducts(algolia)).toEqual(products);
  expect(await findProduct(algolia, 'S7')).toEqual(products[7]);
  const ours = seen();

  const hits = [];
  await client.partialUpdateObjects({
    indexName,
    objects,
    createIfNotExists: true,
    waitForTasks: true,
    batchSize: 2000,
  });
  const attributesToRetrieve = ['*', 'name', 'price', 'salePrice', 'stock'];
  await client.browseObjects({
    indexName,
    browseParams: { attributesToRetrieve },
    aggregator: (page) => hits.push(...page.hits),
  });
  const { results } = await client.getObjects({ requests: [{ indexName, objectID: 'S7', attributesToRetrieve }] });
  expect([hits, results]).toEqual([objects, [objects[7]]]);
  expect(ours).toEqual(seen());
});

test('a record that is too big, or holds a counter, is refused before it is sent', async () => {
  const { algolia, requests } = await start();
  const counted = { sku: 'C', extras: { algolia: { views: { _operation: 'Increment', value: 1 } } } };
  const outcomes = await sendProducts(algolia, [{ sku: 'BIG', description: 'ñ'.repeat(5000) }, MUG, counted]);
  expect(kindsOf(outcomes)).toEqual(['invalid', 'done', 'invalid']);
  expect(outcomes[0].reason).toContain('the limit is 10,000 bytes');
  expect(JSON.parse(requests[0].text).requests).toHaveLength(1);
});

test('a slow task is accepted, and all its jobs share each question about it', async () => {
  const { algolia, requests, fake, clock } = await start();
  fake.slowness = 7;
  const outcomes = await sendProducts(algolia, [MUG, { ...MUG, sku: 'CUP' }]);
  expect([kindsOf(outcomes), fake.records()]).toEqual([['accepted', 'accepted'], []]);
  requests.length = 0;
  const poll = async () =>
    kindsOf(await Promise.all(outcomes.map(({ receipt }) => algolia.poll({}, receipt, new AbortableCall()))));
  expect(await poll()).toEqual(['accepted', 'accepted']);
  clock.advance(outcomes[0].pollAfterMs);
  expect(await poll()).toEqual(['done', 'done']);
  expect(requests).toHaveLength(2);
});

test('a host that fails is passed over for two minutes', async () => {
  const broken = await serveHttp(() => ({ status: 500 }));
  const { algolia, clock } = await start({}, [`http://127.0.0.1:${await freePort()}`, broken.url]);
  expect(kindsOf([await sendProducts(algolia, [MUG]), await sendProducts(algolia, [MUG])].flat())).toEqual([
    'done',
    'done',
  ]);
  expect(broken.requests).toHaveLength(1);
  clock.advance(121_000);
  await sendProducts(algolia, [MUG]);
  expect(broken.requests).toHaveLength(2);
});

test('a write that may still land goes to the next host only on the next attempt', async () => {
  const silent = await serveHttp((_, response) => (response.destroy(), 'hang'));
  const { algolia, requests } = await start({}, [silent.url]);
  expect(await sendProducts(algolia, [MUG])).toMatchObject({ kind: 'doubt', stillWorking: true });
  expect(requests).toEqual([]);
  expect(kindsOf(await sendProducts(algolia, [MUG]))).toEqual(['done']);
});

test('an index that was never written to is empty, but another 404 is not', async () => {
  const { algolia, options, url } = await start();
  await algolia.checkConnection(new AbortableCall());
  expect([await listProducts(algolia), await findProduct(algolia, 'MUG')]).toEqual([[], undefined]);
  const lost = await createRole('algolia', 'destination', { ...options, hosts: `${url}/wrong` });
  await expect(listProducts(lost)).rejects.toThrow('404');
  expect(await sendProducts(lost, [MUG])).toMatchObject({ kind: 'misconfigured' });
});

test('the write host comes first, then the three on the other domain', () => {
  const [first, ...rest] = defaultHosts('APP1');
  expect([first, rest.sort()]).toEqual([
    'https://APP1.algolia.net',
    [1, 2, 3].map((n) => `https://APP1-${n}.algolianet.com`),
  ]);
});

test("an index's choice of attributes for its searches hides none from reconciling", async () => {
  const { algolia, fake } = await start();
  Object.assign(fake.settings, { attributesToRetrieve: ['name'], customRanking: ['desc(stock)'] });
  await sendProducts(algolia, [{ ...MUG, stock: 3 }]);
  const whole = { ...MUG, stock: 3, salePrice: null };
  expect([await listProducts(algolia), await findProduct(algolia, 'MUG')]).toEqual([[whole], whole]);
});

test('an unretrievable attribute stops the listing, and each cure that it names works', async () => {
  const { fake, options } = await start();
  const notes = memoryNotes();
  const open = (changes = {}) => createRole('algolia', 'destination', { ...options, ...changes }, { notes });
  fake.settings.unretrievableAttributes = ['stock'];
  await sendProducts(await open(), [{ ...MUG, stock: 3 }]);
  for (const rights of [[], ['settings']]) {
    fake.rights = rights;
    await expect(listProducts(await open())).rejects.toThrow('set hidden: [stock]');
  }

  const without = await open({ hidden: ['stock'] });
  expect([without.comparedFields, await listProducts(without)]).toMatchObject([['name', 'price', 'salePrice'], [MUG]]);
  fake.rights = ['settings', 'seeUnretrievableAttributes'];
  expect(await listProducts(await open())).toMatchObject([{ stock: 3 }]);
});

test('an attribute that someone removed, and that is not hidden, is only a difference', async () => {
  const { algolia, fake } = await start();
  fake.rights = ['settings'];
  await sendProducts(algolia, [MUG]);
  delete fake.indexes.get('products').get('MUG').price;
  expect(await listProducts(algolia)).toEqual([{ sku: 'MUG', name: 'Mug', salePrice: null }]);
});
