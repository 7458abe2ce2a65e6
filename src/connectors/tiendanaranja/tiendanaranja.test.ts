import { expect, test } from 'vitest';
import { findProduct, listProducts, skippingClock } from '../../../test/fakes/channel.ts';
import { fakeTiendaNaranja } from '../../../test/fakes/tiendanaranja.ts';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { HOUR } from '../../core/units.ts';
import { AbortableCall } from '../../io/call.ts';
import { memoryNotes } from '../../io/memory-notes.ts';
import { channelContract } from '../../testing/channel-contract.ts';
import role from './destination.ts';

const MUG = { sku: 'MUG', name: 'Taza', price: 1000, stock: 2 };

async function start(changes = {}) {
  const fake = fakeTiendaNaranja();
  const hooks = { onWrite: undefined, onList: undefined, onFind: undefined };
  const { url, requests } = await serveHttp((seen, response) => {
    const hook = { addproduct: hooks.onWrite, product: hooks.onList, MUG: hooks.onFind }[
      seen.url.pathname.split('/').at(-1)
    ];
    return hook ? hook(seen, response) : fake.answer(seen);
  });
  const options = { url, user: 'shop@example.com', password: 'tn-password', ...changes };
  const concealed = [];
  const context = { clock: skippingClock(), notes: memoryNotes(), conceal: (secret) => concealed.push(secret) };
  /** A new process on the same store. */
  const open = () => createRole('tiendanaranja', 'destination', options, context);

  /** One attempt by a new process, polled up to `polls` times. */
  async function send(product, polls = 20) {
    const channel = await open();
    const job = delivery(product.sku, product);
    let outcome = await channel.deliver(job, new AbortableCall()).catch((error) => error.outcome);
    for (; outcome.kind === 'accepted' && polls > 0; polls--) {
      outcome = await channel.poll(job, outcome.receipt, new AbortableCall()).catch((error) => error.outcome);
    }
    return outcome;
  }
  return { fake, hooks, options, requests, concealed, open, send, clock: context.clock };
}

test.each(Object.entries(channelContract))('%s', async (_, check) => {
  const { fake, options } = await start();
  await check({
    role,
    options,
    stored: () =>
      [...fake.products.values()].map(({ sku, name, price, qty }) => ({
        sku,
        name,
        price: Number(price),
        stock: Number(qty),
      })),
    spoil: (product) => (fake.refused.set(product.sku, 'Categoría inválida'), { product, words: 'Categoría inválida' }),
    expireCredentials: () => fake.tokens.clear(),
    changePrice: (sku, price) => (fake.bySku.get(sku).price = String(price)),
  });
});

test('a missed deadline and newer versions wait for the queued create', async () => {
  const { fake, send, clock } = await start();
  fake.isStalled = true;
  const first = await send(MUG);
  clock.advance(5 * HOUR);
  expect(await send(MUG)).toEqual(first);
  expect(await send({ ...MUG, price: 1100 })).toMatchObject({ kind: 'accepted' });
  fake.isStalled = false;
  expect(await send({ ...MUG, price: 1200 })).toEqual({ kind: 'done' });
  expect([fake.creates, [...fake.bySku.keys()], fake.bySku.get('MUG').price]).toEqual([1, ['MUG'], '1200']);
});

test.each([
  ['no answer', (response) => (response.destroy(), 'hang')],
  ['a 500', () => ({ status: 500 })],
  ["a cache's 503", () => ({ status: 503, body: 'Error 503 first byte timeout' })],
  ['a reply without a process id', () => ({ body: [{ error: 0 }] })],
])('a create that got %s is not sent again', async (_, reply) => {
  const { fake, hooks, send } = await start();
  fake.isStalled = true;
  hooks.onWrite = (seen, response) => (fake.answer(seen), reply(response));
  expect(await send(MUG)).toMatchObject({ kind: 'doubt' });
  hooks.onWrite = undefined;
  expect(await send({ ...MUG, stock: 1 })).toMatchObject({ kind: 'accepted' });
  fake.isStalled = false;
  expect(await send({ ...MUG, stock: 1 })).toEqual({ kind: 'done' });
  expect([fake.creates, fake.bySku.get('MUG').qty]).toEqual([1, '1']);
});

test('a create that vanished waits for a person, whose word allows one more', async () => {
  const { fake, hooks, send, clock } = await start();
  let creates = 0;
  hooks.onWrite = () => (creates++, { status: 502 });
  const again = (createAgain) => ({ ...MUG, extras: { tiendanaranja: { createAgain } } });
  await send(MUG);
  clock.advance(HOUR);
  expect(await send(MUG)).toMatchObject({ kind: 'invalid', reason: expect.stringContaining('createAgain') });
  await send(again(1));
  await send(again(1));
  expect(creates).toBe(2);
  hooks.onWrite = undefined;
  expect(await send(again(2))).toEqual({ kind: 'done' });
  expect(fake.bySku.get('MUG')).not.toHaveProperty('createAgain');
});

test('a create that the queue has forgotten is looked for, not repeated', async () => {
  const { fake, send } = await start();
  fake.isStalled = true;
  await send(MUG, 0);
  fake.processes.clear();
  expect([(await send(MUG)).kind, fake.creates]).toEqual(['accepted', 1]);
});

test('a create that was refused or turned away can be sent again', async () => {
  const { fake, hooks, send } = await start();
  hooks.onWrite = () => ({ status: 503 });
  expect(await send(MUG)).toMatchObject({ kind: 'unavailable' });
  hooks.onWrite = () => ({ body: [{ error: 1, message: 'Falta el peso' }] });
  expect(await send(MUG)).toMatchObject({ kind: 'invalid', reason: 'TiendaNaranja: Falta el peso' });
  hooks.onWrite = undefined;
  fake.refused.set('MUG', 'Categoría inválida');
  expect(await send(MUG)).toMatchObject({ kind: 'invalid' });
  fake.refused.clear();
  expect([await send(MUG), fake.products.size]).toEqual([{ kind: 'done' }, 1]);
});

test('two flows that bring one new SKU at once create it once', async () => {
  const { fake, open } = await start();
  const channel = await open();
  await Promise.all(
    [MUG, { ...MUG, stock: 9 }].map((product) => channel.deliver(delivery('MUG', product), new AbortableCall())),
  );
  expect(fake.creates).toBe(1);
});

test('a prefix, extras and a sale go out and come back, and unchanged images are not sent again', async () => {
  const { fake, send, open, concealed } = await start({ skuPrefix: 'SHOP-' });
  const product = { ...MUG, sku: 'A/1', salePrice: 800 };
  const more = { images: ['https://example.com/1.jpg'], extras: { tiendanaranja: { category_ids: ['3', '4', '5'] } } };
  await send({ ...product, ...more });
  const channel = await open();
  expect([await findProduct(channel, 'A/1'), await listProducts(channel)]).toEqual([product, [product]]);
  await send({ ...product, ...more, salePrice: null });
  expect(fake.bySku.get('SHOP-A/1')).toMatchObject({ special_price: '', downloads: 1, category_ids: ['3', '4', '5'] });
  await send({ sku: 'A/1', images: ['https://example.com/2.jpg'] });
  expect(fake.bySku.get('SHOP-A/1').gallery).toEqual(['https://example.com/2.jpg']);
  expect(concealed).toEqual([...fake.tokens]);
});

test('the list stops at its total, and fails if pages repeat before it', async () => {
  const { fake, hooks, open } = await start();
  for (let id = 1; id <= 600; id++) fake.products.set(`${id}`, { entity_id: `${id}`, sku: `S${id}` });
  expect(await listProducts(await open())).toHaveLength(600);
  hooks.onList = () => ({ body: [{ total_count: 600, items: [...fake.products.values()].slice(0, 20) }] });
  await expect(listProducts(await open())).rejects.toThrow('20 of 600');
});

test('checking the connection writes nothing, and a wrong password is tried once', async () => {
  const good = await start();
  await (await good.open()).checkConnection(new AbortableCall());
  expect(good.fake.processes.size).toBe(0);
  const bad = await start({ password: 'wrong-password' });
  expect(await bad.send(MUG)).toMatchObject({
    kind: 'misconfigured',
    reason: expect.stringContaining('sign-in was incorrect'),
  });
  expect(bad.requests).toHaveLength(1);
});

test('a fixed token is used as it is', async () => {
  const { fake, send } = await start({ user: undefined, password: undefined, token: 'integration-token' });
  expect(await send(MUG)).toMatchObject({ kind: 'misconfigured' });
  fake.tokens.add('integration-token');
  expect(await send(MUG)).toEqual({ kind: 'done' });
});

test.each([
  ['reads the list once', undefined, 49],
  ['asks by SKU if the list lacks ids', () => ({ body: [{ total_count: 1, items: [{ sku: 'MUG' }] }] }), 61],
])('a bulk load %s, and still knows a product that was there before', async (_, onList, lookUps) => {
  const { fake, hooks, open, requests } = await start();
  const old = { entity_id: '7', sku: 'MUG' };
  fake.products.set('7', old);
  fake.bySku.set('MUG', old);
  hooks.onList = onList;
  const channel = await open();
  for (const sku of [...Array.from({ length: 60 }, (_, at) => `S${at}`), 'MUG']) {
    await channel.deliver(delivery(sku, { ...MUG, sku }), new AbortableCall());
  }
  expect(fake.creates).toBe(60);
  expect(requests.filter(({ url }) => url.pathname.startsWith('/rest/V1/products/'))).toHaveLength(lookUps);
});

test('an update that the queue forgets while it is polled is sent again', async () => {
  const { fake, hooks, send } = await start();
  await send(MUG);
  hooks.onWrite = () => ((hooks.onWrite = undefined), { body: [{ error: 0, process_id: 'forgotten' }] });
  expect([await send({ ...MUG, stock: 9 }), fake.bySku.get('MUG').qty]).toEqual([{ kind: 'done' }, '9']);
});

test.each(['1/2-INCH', 'A\\B', '..'])(
  'the SKU %s, which no path can hold, is found and not made again',
  async (sku) => {
    const { fake, options, send } = await start();
    await send({ ...MUG, sku });
    const stranger = await createRole('tiendanaranja', 'destination', options);
    expect(await findProduct(stranger, sku)).toMatchObject({ sku, price: 1000 });
    expect(await findProduct(stranger, `${sku}/X`)).toBeUndefined();
    await stranger.deliver(delivery(sku, { ...MUG, sku }), new AbortableCall());
    expect(fake.creates).toBe(1);
  },
);

test.each([
  ["a web server's", '<h1>Not Found</h1>'],
  ["Magento's for a route", { message: 'Request does not match any route.' }],
])('a 404 that is %s is no proof of absence', async (_, body) => {
  const { fake, hooks, send } = await start();
  hooks.onFind = () => ({ status: 404, body });
  expect([(await send(MUG)).kind, fake.creates]).toEqual(['misconfigured', 0]);
});
