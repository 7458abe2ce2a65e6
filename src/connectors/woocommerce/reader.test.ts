import { describe, expect, test } from 'vitest';
import { fakeWooCommerce, gmt } from '../../../test/fakes/woocommerce.ts';
import { createRole } from '../../../test/support/connector.ts';
import { calling, readAll, skippingClock } from '../../../test/support/listing.ts';

const at = (time) => Date.parse(`2026-06-01T${time}Z`);
const WINDOW = { from: at('22:00:00'), to: at('23:00:00') };
const idsOf = (records) => records.map(({ id }) => id);
const isPage = ({ url }, page) =>
  url.searchParams.get('page') === String(page) && url.searchParams.get('per_page') === '100';

async function open(orders = 0, options = {}) {
  const shop = await fakeWooCommerce();
  for (let count = 0; count < orders; count++) shop.addOrder(at('22:30:00'));
  const context = { name: 'shop', clock: skippingClock() };
  return { shop, reader: await createRole('woocommerce', 'reader', { ...shop.options, ...options }, context) };
}

test('a shop at UTC+2 gives the orders of a UTC window whole, both ends included', async () => {
  const { shop, reader } = await open();
  const orders = ['21:59:59', '22:00:00', '22:30:00', '23:00:00', '23:00:01'].map((time) => shop.addOrder(at(time)));
  expect(await readAll(reader, WINDOW)).toEqual(orders.slice(1, 4));
  expect(await readAll(reader, { from: WINDOW.from + 500 })).toEqual(orders.slice(1));
  expect(await readAll(reader)).toEqual(orders);
});

test('an order belongs to the window in which it was placed, and to the one in which it last changed', async () => {
  const { shop, reader } = await open();
  const old = shop.addOrder(at('01:00:00'), { date_modified_gmt: gmt(at('22:10:00')) });
  const completedLater = shop.addOrder(at('22:20:00'), { date_modified_gmt: gmt(at('23:30:00')) });
  shop.addOrder(at('01:00:00'), { date_modified_gmt: gmt(at('23:30:00')) });
  expect(await readAll(reader, WINDOW)).toEqual([old, completedLater]);
});

test('baskets that were never placed are left out, and status narrows the rest', async () => {
  const { shop, reader } = await open();
  const orders = ['checkout-draft', 'pending', 'completed'].map((status) => shop.addOrder(at('22:30:00'), { status }));
  expect(await readAll(reader, WINDOW)).toEqual(orders.slice(1));
  const paid = await createRole('woocommerce', 'reader', { ...shop.options, status: ['processing', 'completed'] });
  expect(await readAll(paid, WINDOW)).toEqual(orders.slice(2));
});

test('products are listed as their webhook sends them', async () => {
  const { shop, reader } = await open(1, { resource: 'products' });
  const product = shop.addProduct({ sku: 'MUG', date_modified_gmt: gmt(at('22:30:00')) });
  expect(await readAll(reader, WINDOW)).toEqual([product]);
});

test('250 orders that share one second are each given once, through a passing 503', async () => {
  const { shop, reader } = await open(250);
  let failures = 2;
  shop.before = (seen) => isPage(seen, 2) && failures-- > 0 && { status: 503 };
  expect(idsOf(await readAll(reader, WINDOW))).toEqual(idsOf(shop.orders));
});

test('new orders during the read do not spoil it', async () => {
  const { shop, reader } = await open(250);
  shop.before = (seen) => void (isPage(seen, 2) && shop.addOrder(at('22:40:00')));
  expect(await readAll(reader)).toHaveLength(251);
});

describe('a read that cannot be whole says where it stopped', () => {
  const total = { 'x-wp-total': '250' };
  test.each([
    ['keeps failing', () => ({ status: 500 }), /page 2: .*after 5 tries/],
    ['is not JSON', () => ({ body: '<html>Back soon</html>' }), /page 2: .*not JSON/],
    ['is not a list', () => ({ headers: total, body: { orders: [] } }), /page 2: .*not a list/],
    ['repeats', (shop) => ({ headers: total, body: shop.orders.slice(0, 100) }), /page 2: Record 1 came twice/],
    ['is empty too soon', () => ({ headers: total, body: [] }), /page 2: .*100 of 250/],
    ['shifts', (shop) => void shop.orders.shift(), /page 2: The list shifted/],
    [
      'shifts under a steady total',
      (shop) => void (shop.orders.shift(), shop.addOrder(at('22:40:00'))),
      /page 2: The list shifted/,
    ],
  ])('a page that %s', async (_, spoil, message) => {
    const { shop, reader } = await open(250);
    shop.before = (seen) => isPage(seen, 2) && spoil(shop);
    await expect(readAll(reader, { from: WINDOW.from })).rejects.toThrow(message);
  });

  test('a shop that ignores the window', async () => {
    const { shop, reader } = await open();
    shop.addOrder(at('20:30:00'));
    shop.before = () => ({ headers: { 'x-wp-total': '1' }, body: shop.orders });
    await expect(readAll(reader, WINDOW)).rejects.toThrow(/record 1: .*outside the window/);
  });
});

describe('the webhook', () => {
  const hook = (id, status, delivery_url = 'https://hooks.example/hooks/shop', topic = 'order.created') => ({
    id,
    status,
    topic,
    delivery_url,
  });

  test('is noticed when disabled and turned on again, and no other is touched', async () => {
    const { shop, reader } = await open();
    shop.webhooks.push(hook(7, 'disabled'), hook(8, 'disabled', 'https://crm.example/hooks/shop2'));
    expect(await calling(reader.hook.inspect)).toEqual({
      state: 'disabled',
      detail: 'Webhook 7 (order.created) is disabled.',
    });
    await calling(reader.hook.enable);
    expect(shop.webhooks.map(({ status }) => status)).toEqual(['active', 'disabled']);
    expect((await calling(reader.hook.inspect)).state).toBe('active');
  });

  test('counts as deleted only once it has been seen', async () => {
    const { shop, reader } = await open();
    expect((await calling(reader.hook.inspect)).detail).toMatch(/No webhook is watched/);
    shop.webhooks.push(hook(7, 'active'));
    await calling(reader.hook.inspect);
    shop.webhooks.pop();
    expect((await calling(reader.hook.inspect)).state).toBe('deleted');
    await expect(calling(reader.hook.enable)).rejects.toThrow(/no webhook/);
  });

  test("of an old server is not turned on in this one's place", async () => {
    const { shop, reader } = await open();
    shop.webhooks.push(hook(6, 'paused', 'https://old.example/hooks/shop'), hook(7, 'disabled'));
    await expect(calling(reader.hook.enable)).rejects.toThrow(/more than one address/);
    const named = await createRole('woocommerce', 'reader', {
      ...shop.options,
      hook: 'https://hooks.example/hooks/shop',
    });
    await calling(named.hook.enable);
    expect(shop.webhooks.map(({ status }) => status)).toEqual(['paused', 'active']);
    expect((await calling(reader.hook.inspect)).state).toBe('active');
  });
});
