import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { fakeShopify } from '../fakes/shopify.ts';
import { fakeWooCommerce } from '../fakes/woocommerce.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const SECRET = 'hooksecret';
const HOOK_URL = 'https://hooks.example.com/hooks/shop';
const WINDOW = ['--from', '2h', '--to', 'now'];
const anHourAgo = () => Date.now() - 3_600_000;

/** The real command line between a shop and an API that makes an invoice of every request. */
async function invoicing(provider, listOptions, flow = {}) {
  const invoices = [];
  const api = await serveHttp(({ method, url, text }) => {
    const order = url.searchParams.get('order');
    // As text, since Shopify's ids are past 2^53.
    if (method === 'POST') invoices.push({ order: /"id":(\d+)/.exec(text)[1], text });
    return { body: invoices.filter((invoice) => !order || invoice.order === order) };
  });
  const cli = project({
    owner: 'Your Name',
    sources: { shop: { webhook: { provider, secret: SECRET }, list: { [provider]: listOptions } } },
    destinations: {
      erp: {
        http: { url: api.url },
        idempotency: 'find',
        key: 'order',
        find: { http: { url: `${api.url}?order={key}` } },
        list: { http: { url: `${api.url}?from={from}&to={to}` } },
      },
    },
    flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', ...flow } },
  });
  const hookFindings = async () => (await cli.json('doctor')).findings.filter(({ code }) => code.startsWith('hook-'));
  return { cli, invoices, hookFindings, invoiced: () => invoices.map(({ order }) => order).sort() };
}

test('orders lost to a disabled WooCommerce webhook are invoiced once', { timeout: 90_000 }, async () => {
  const shop = await fakeWooCommerce();
  const hook = { id: 900, topic: 'order.updated', status: 'disabled', delivery_url: HOOK_URL };
  shop.webhooks.push(hook);
  const arrived = shop.addOrder(anHourAgo());
  const lost = shop.addOrder(anHourAgo());
  shop.addOrder(anHourAgo(), { status: 'pending' });
  const filter = 'body.status = "processing"';
  const { cli, invoices, invoiced, hookFindings } = await invoicing('woocommerce', shop.options, { filter });
  const { listen } = await cli.serve();
  async function announce(order) {
    const body = JSON.stringify(order);
    const signature = createHmac('sha256', SECRET).update(body).digest('base64');
    const headers = { 'content-type': 'application/json', 'x-wc-webhook-signature': signature };
    expect((await fetch(`${listen}/hooks/shop`, { method: 'POST', headers, body })).status).toBe(200);
  }
  await announce(arrived);
  await eventually(() => expect(invoiced()).toEqual(['1']));
  await eventually(async () =>
    expect(await hookFindings()).toMatchObject([
      { code: 'hook-disabled', evidence: expect.stringContaining('Webhook 900') },
    ]),
  );

  expect(await cli.json('reconcile', 'invoices', ...WINDOW)).toMatchObject({
    complete: true,
    counts: { matched: 1, missing: 1, filtered: 1 },
  });
  expect(shop.requests.filter(({ method }) => method !== 'GET')).toEqual([]);

  expect(await cli.json('recover', 'invoices', ...WINDOW, '--yes', '--enable-hook')).toMatchObject({ closed: true });
  expect([hook.status, invoiced(), JSON.parse(invoices[1].text)]).toEqual(['active', ['1', '2'], lost]);

  await announce(lost);
  const [findings, { flows }] = await Promise.all([hookFindings(), cli.json('status')]);
  expect([findings, flows.invoices]).toMatchObject([[], { done: 2, dead: 0, waiting: 0, duplicates: 1 }]);
});

test('a deleted Shopify subscription is made again only when asked', { timeout: 90_000 }, async () => {
  const shopify = await fakeShopify();
  const ids = [1, 2].map(() => shopify.addOrder(anHourAgo()).legacyResourceId);
  const hook = { url: HOOK_URL, topics: 'orders/paid' };
  const { cli, invoiced, hookFindings } = await invoicing('shopify', { ...shopify.options, hook });

  await cli.serve();
  await eventually(async () => expect(await hookFindings()).toMatchObject([{ code: 'hook-deleted' }]));
  await cli.run('recover', 'invoices', ...WINDOW, '--yes');
  expect([invoiced(), shopify.subscriptions]).toEqual([ids, []]);

  await cli.run('recover', 'invoices', ...WINDOW, '--yes', '--enable-hook');
  expect([invoiced(), shopify.subscriptions]).toEqual([ids, [{ topic: 'ORDERS_PAID', uri: HOOK_URL }]]);
  expect(await hookFindings()).toEqual([]);
});
