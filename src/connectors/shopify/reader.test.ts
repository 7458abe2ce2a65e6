import { describe, expect, test } from 'vitest';
import { fakeShopify, graphqlError } from '../../../test/fakes/shopify.ts';
import { createRole } from '../../../test/support/connector.ts';
import { calling, readAll, skippingClock } from '../../../test/support/listing.ts';
import { DAY } from '../../core/units.ts';
import { apiOptions } from './api.ts';

const START = Math.floor(Date.now() / DAY - 5) * DAY;
const at = (second) => START + second * 1000;
const iso = (second) => new Date(at(second)).toISOString().replace('.000', '');
const namesOf = (orders) => orders.map(({ name }) => name);

async function open(orders = 0, options = {}) {
  const shopify = await fakeShopify();
  const clock = skippingClock();
  for (let second = 0; second < orders; second++) shopify.addOrder(at(second));
  const reader = await createRole('shopify', 'reader', { ...shopify.options, ...options }, { clock, name: 'shop' });
  return { shopify, clock, reader };
}

test('a window holds the orders that changed or were placed in it, with exact ids', async () => {
  const { shopify, reader } = await open(5);
  shopify.addOrder(at(2), { updatedAt: iso(900) });
  shopify.addOrder(at(-900), { updatedAt: iso(900) });
  const orders = await readAll(reader, { from: at(1) + 500, to: at(3) });
  expect(namesOf(orders)).toEqual(['#1002', '#1003', '#1004', '#1006']);
  expect(orders[0]).toMatchObject({ id: 9007199254740993n, created_at: iso(7201).replace('Z', '+02:00') });
});

test('an order has all of its lines, however many', async () => {
  const { shopify, reader } = await open();
  const ids = Array.from({ length: 95 }, (_, index) => index + 1);
  shopify.addOrder(START, { lineItems: ids.map((id) => ({ id: `gid://shopify/LineItem/${id}` })) });
  expect((await readAll(reader))[0].line_items.map(({ id }) => id)).toEqual(ids);
});

test('it asks for less when a page costs too much, and waits as long as the throttle says', async () => {
  const { shopify, reader, clock } = await open(60);
  shopify.largestPage = 30;
  const cost = { requestedQueryCost: 900, throttleStatus: { currentlyAvailable: 100, restoreRate: 100 } };
  const setbacks = [
    graphqlError('THROTTLED', 'Throttled', { extensions: { cost } }),
    graphqlError('INTERNAL_SERVER_ERROR'),
    { status: 503 },
  ];
  shopify.before = ({ after }) => after && setbacks.shift();
  expect(namesOf(await readAll(reader))).toEqual(namesOf(shopify.orders));
  expect(clock.waits).toEqual([8000, expect.any(Number), expect.any(Number)]);
});

test('more than 25,000 orders are each given once', async () => {
  const { shopify, reader } = await open();
  for (let count = 0; count < 25_200; count++) shopify.addOrder(at(Math.floor(count / 7)));
  expect(namesOf(await readAll(reader)).join()).toBe(namesOf(shopify.orders).join());
});

test.each([
  ['has no data', () => ({ body: {} }), /page 2: Shopify answered/],
  ['has no orders', () => ({ body: { data: { orders: null } } }), /page 2: .*not a list/],
  ['is refused', () => graphqlError('SHOP_INACTIVE', 'The shop is frozen'), /page 2: .*frozen/],
  ['stays throttled', () => graphqlError('THROTTLED'), /page 2: .*after 8 tries/],
  ['repeats', (variables) => void delete variables.after, /page 2: .*came twice/],
])('a page that %s stops the read', async (_, answer, message) => {
  const { shopify, reader } = await open(150);
  shopify.before = (variables) => variables.after && answer(variables);
  await expect(readAll(reader)).rejects.toThrow(message);
});

test.each([{ from: at(1) }, { to: at(1) }])('a filter that is ignored stops the read (%#)', async (window) => {
  const { shopify, reader } = await open(3);
  shopify.ignoresFilter = true;
  await expect(readAll(reader, window)).rejects.toThrow(/outside the window/);
});

describe('access', () => {
  test('a token is reused, and renewed when it is refused', async () => {
    const { shopify, reader } = await open(1);
    await readAll(reader);
    await readAll(reader);
    expect(shopify.token).toBe('token-1');
    shopify.token = 'revoked';
    expect(await readAll(reader)).toHaveLength(1);
  });

  test('a fixed token works alone, and half of a client does not', async () => {
    const none = { clientId: undefined, clientSecret: undefined };
    await calling((await open(0, { ...none, accessToken: 'fixed-token' })).reader.checkConnection);
    await expect(open(0, { clientId: undefined })).rejects.toThrow(/either clientId/);
  });

  test('orders without their customers are given only when that is asked for', async () => {
    const strict = await open(1);
    const lenient = await open(1, { omit: ['customer'] });
    strict.shopify.scopes = lenient.shopify.scopes = ['read_orders', 'read_products'];
    await expect(calling(strict.reader.checkConnection)).rejects.toThrow(/lacks read_customers\./);
    await expect(readAll(strict.reader)).rejects.toMatchObject({ hint: expect.stringMatching(/omit/) });
    await calling(lenient.reader.checkConnection);
    expect(await readAll(lenient.reader)).toHaveLength(1);
  });

  test('history goes past 60 days only with the scope for it', async () => {
    const { shopify, reader } = await open(0, { allOrders: true });
    shopify.addOrder(START - 90 * DAY);
    expect([reader.historyMs, (await open()).reader.historyMs]).toEqual([undefined, 60 * DAY]);
    await expect(readAll(reader)).rejects.toThrow(/lacks read_all_orders/);
    shopify.scopes.push('read_all_orders');
    expect(await readAll(reader)).toHaveLength(1);
  });

  test.each([
    'acme',
    'acme.myshopify.com',
    'https://acme.myshopify.com/admin',
    'https://admin.shopify.com/store/acme/orders',
  ])('the shop may be written as %s', (shop) =>
    expect(apiOptions.parse({ shop }).shop).toBe('https://acme.myshopify.com'),
  );
});

describe('a subscription', () => {
  const uri = 'https://hooks.example/hooks/shop';

  test('that was seen and then deleted is made again as it was', async () => {
    const { shopify, reader } = await open();
    expect((await calling(reader.hook.inspect)).detail).toMatch(/No webhook is watched/);
    const ours = {
      topic: 'ORDERS_PAID',
      uri,
      format: 'JSON',
      filter: 'test:false',
      name: 'invoices',
      includeFields: ['id', 'metafields'],
      metafieldNamespaces: ['tax'],
      metafields: [{ namespace: 'custom', key: 'ruc' }],
    };
    shopify.subscriptions = [ours, { topic: 'ORDERS_CREATE', uri: 'https://crm.example/in' }];
    expect((await calling(reader.hook.inspect)).state).toBe('active');
    shopify.subscriptions = [];
    expect(await calling(reader.hook.inspect)).toEqual({
      state: 'deleted',
      detail: 'Shopify has no subscription for ORDERS_PAID.',
    });
    await calling(reader.hook.enable);
    await calling(reader.hook.enable);
    expect(shopify.subscriptions).toEqual([ours]);
  });

  test('is watched also with a version of the API in which it has no name', async () => {
    const { shopify, reader } = await open(0, { apiVersion: '2026-01' });
    shopify.subscriptions = [{ topic: 'ORDERS_PAID', uri }];
    expect((await calling(reader.hook.inspect)).detail).toBe('Subscribed to ORDERS_PAID.');
  });

  test('that is declared needs no memory, and a refusal is passed on', async () => {
    const { shopify, reader } = await open(0, { hook: { url: uri, topics: ['orders/create', 'orders/paid'] } });
    shopify.subscriptions = [{ topic: 'ORDERS_CREATE', uri }];
    await calling(reader.hook.enable);
    expect(shopify.subscriptions.map(({ topic }) => topic)).toEqual(['ORDERS_CREATE', 'ORDERS_PAID']);
    const plain = await open(0, { hook: { url: 'http://hooks.example/', topics: 'orders/paid' } });
    await expect(calling(plain.reader.hook.enable)).rejects.toThrow(/not supported/);
  });
});
