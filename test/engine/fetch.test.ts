import { expect, test } from 'vitest';
import { SECRET, sendTo, signedBy } from '../fakes/senders.ts';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const PAYMENTS = { url: '/payments/{body.data.id}', filter: "body.type = 'payment'" };

async function fetching(answer, fetch, { provider = 'mercadopago', flow = {} } = {}) {
  const api = await serveHttp(answer);
  const handled = [];
  const handler = (record) => void handled.push(record);
  const app = await testApp({
    apis: { pay: { url: api.url, auth: { bearer: 'the-access-token' } } },
    sources: {
      shop: { webhook: { provider, ...(provider !== 'none' && { secret: SECRET }) }, fetch: { api: 'pay', ...fetch } },
    },
    flows: { paid: { from: 'shop', key: 'body.id', idempotency: 'upsert', handler, ...flow } },
  });
  const notify = (payload) => sendTo(app, signedBy(provider, payload, { now: 0 }));
  const paths = () => api.requests.map(({ url }) => url.pathname);
  return { app, api, handled, notify, paths };
}

const payment = (id) => ({ type: 'payment', data: { id } });

test.each(['once', 'latest'])('%s: the filter sees the record, and a repeat makes no second job', async (mode) => {
  let status = 'pending';
  const flow = { mode, filter: "body.status = 'approved'" };
  const { app, api, handled, notify } = await fetching(() => ({ body: { id: 7, status } }), PAYMENTS, { flow });
  await notify({ type: 'plan', data: { id: 1 } });
  for (status of ['pending', 'approved', 'approved']) {
    await notify(payment(7));
    await app.drain();
  }
  expect(handled).toEqual([{ id: 7, status: 'approved' }]);
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer the-access-token'));
});

test.each([503, 500, 401])('while the API answers %i nothing is lost, and the verdict says so', async (status) => {
  let isDown = true;
  const answer = ({ url }) => (isDown ? { status } : { body: { id: url.pathname.split('/').at(-1) } });
  const { app, handled, notify } = await fetching(answer, PAYMENTS);
  for (let id = 1; id <= 8; id++) expect((await notify(payment(id))).status).toBe(200);
  await app.advance('20m');
  const { findings } = await app.doctor.verdict();
  expect(findings.filter(({ flow }) => flow === 'fetch.shop')).not.toEqual([]);
  isDown = false;
  await app.advance('30m');
  const letters = (await app.jobs({ flow: 'fetch.shop' })).items.filter(({ state }) => state === 'dead');
  // As at any destination, the first refusals of a credential are letters, and then it is held.
  if (status !== 401) expect(letters).toEqual([]);
  expect(new Set(handled.map(({ id }) => id)).size).toBe(8 - letters.length);
});

test('each event of a Xero request is fetched, and a reply without the record is a dead letter', async () => {
  const answer = ({ url }) => ({ body: { Invoices: url.pathname.endsWith('c') ? [] : [{ id: url.pathname }] } });
  const fetch = { url: '/Invoices/{body.events[0].resourceId}', items: 'Invoices' };
  const { app, handled, notify } = await fetching(answer, fetch, { provider: 'xero' });
  await notify({ events: ['a', 'b', 'c'].map((resourceId) => ({ resourceId })) });
  await app.drain();
  expect(handled.map(({ id }) => id).sort()).toEqual(['/Invoices/a', '/Invoices/b']);
  expect(await app.counts('fetch.shop')).toMatchObject({ dead: 1 });
});

test('an address in a notification is followed only below the configured one', async () => {
  const elsewhere = await serveHttp(() => ({ body: { id: 2 } }));
  const fetch = { url: '/orders', address: 'body.resource' };
  const { app, handled, paths } = await fetching(() => ({ body: { id: 1 } }), fetch, { provider: 'none' });
  const outside = [`${elsewhere.url}/orders/1`, '/users/me', '/orders/../users', '/orders/..%2Fusers', '/orders2/1', 5];
  for (const resource of ['/orders/1', ...outside]) await app.post('shop', { resource });
  await app.drain();
  expect(handled).toEqual([{ id: 1 }]);
  expect(paths()).toEqual(['/orders/1']);
  expect(elsewhere.requests).toEqual([]);
  expect(await app.counts('fetch.shop')).toMatchObject({ dead: outside.length });
});

test('a fetch needs a configured API, and its flows a key from the record', async () => {
  await expect(fetching(() => {}, { ...PAYMENTS, api: undefined })).rejects.toThrow(/api/);
  await expect(fetching(() => {}, PAYMENTS, { flow: { key: undefined } })).rejects.toThrow(/two events the same/);
});
