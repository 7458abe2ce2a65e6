import { describe, expect, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { withCall } from '../../src/io/call.ts';
import { checkSetup } from '../../src/library/check.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { THREADED, bothStores, testApp } from '../support/app.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const orders = (count: number) => Array.from({ length: count }, (_, at) => ({ id: at + 1 }));
const to = (url: string, more = {}) => ({ http: { api: 'erp', url }, idempotency: 'upsert', ...more });

test('an API gives its address, query, headers and credential to all that name it', async () => {
  const erp = await serveHttp(({ url }) => ({ body: url.pathname.includes('prices') ? { 1: 9 } : [] }));
  const options = {
    apis: {
      erp: { url: `${erp.url}/v2/?org=7`, headers: { 'X-Tenant': 'a', 'X-Kind': 'api' }, auth: { bearer: 'hunter2' } },
    },
    lookups: { prices: { http: { api: 'erp', url: '/prices?ids={keys}' } } },
    destinations: {
      invoicing: { ...to(''), http: { api: 'erp', url: '/invoices/{key}', headers: { 'X-Kind': 'own' } } },
    },
    flows: {
      invoices: {
        to: 'invoicing',
        key: 'body.id',
        lookups: { prices: 'body.id' },
        transform: '{ "price": lookups.prices }',
      },
    },
  };
  const app = await testApp(options);
  await app.add('invoices', { id: 1 });
  await app.advance('1s');
  const headers = { authorization: 'Bearer hunter2', 'x-tenant': 'a' };
  expect(erp.requests.map((seen) => ({ ...seen, url: seen.url.pathname + seen.url.search }))).toMatchObject([
    { url: '/v2/prices?ids=1&org=7', headers: { ...headers, 'x-kind': 'api' } },
    { url: '/v2/invoices/1?org=7', headers: { ...headers, 'x-kind': 'own' }, text: '{"price":9}' },
  ]);
});

test.each([
  [{ api: 'epr', url: '/a' }, 'Did you mean "erp"'],
  [{ url: '/a' }, 'is only a path'],
  [{ api: 'erp', url: 'https://other.example/a' }, 'on another host'],
  [{ api: 'erp', url: '/a', auth: { bearer: 'b' } }, 'Both `api` and `auth`'],
  [{ api: 'erp', url: '/a', encode: 'form', batch: { size: 2 } }, 'cannot be used with a form'],
])('%j is a mistake', async (http, words) => {
  const options = {
    apis: { erp: { url: 'https://erp.example' } },
    destinations: { d: { http, idempotency: 'upsert' } },
  };
  await expect(checkSetup(options)).rejects.toThrow(words);
});

/** The most requests that any period of `ms` saw. */
const busiest = (times: number[], ms: number) =>
  Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + ms).length));

test('deliveries, finds, lists and look-ups share one limit, and waiting for it times nothing out', async () => {
  const clock = new ManualClock(Date.parse('2027-01-04T10:00:00Z'));
  const times: number[] = [];
  const erp = await serveHttp(({ url }) => {
    times.push(clock.now());
    return { body: url.pathname === '/price' ? { price: 1 } : [] };
  });
  const app = await testApp(
    {
      apis: { erp: { url: erp.url, rateLimit: '6/1m' } },
      lookups: { prices: { http: { api: 'erp', url: '/price?id={key}' } } },
      destinations: {
        contacts: to('/contacts', { timeout: '2s' }),
        invoicing: to('/invoices', {
          key: 'id',
          find: { http: { api: 'erp', url: '/invoices?id={key}' } },
          list: { http: { api: 'erp', url: '/invoices' } },
          timeout: '2s',
        }),
      },
      flows: {
        contacts: { to: 'contacts', key: 'body.id' },
        invoices: {
          to: 'invoicing',
          key: 'body.id',
          lookups: { prices: 'body.id' },
          transform: 'lookups.prices',
          reconcile: false,
        },
      },
    },
    { clock, patienceMs: 30 },
  );
  await app.addMany('contacts', orders(6));
  await app.addMany('invoices', orders(4));
  const { finder, reader } = app.engine.flows.get('invoices').destination;
  const reads = [finder, reader].map((part) =>
    withCall({ timeoutMs: 2000, clock }, (call) => part.checkConnection(call)),
  );
  await app.advance('170s');
  await Promise.all(reads);
  expect(await app.counts('contacts')).toMatchObject({ done: 6 });
  expect(await app.counts('invoices')).toMatchObject({ done: 4 });
  expect(times).toHaveLength(6 + 4 + 4 + 2);
  expect(busiest(times, 60_000)).toBe(6);
});

describe.each(bothStores(THREADED))('on $kind', ({ location }) => {
  test('two machines share the limit, and two destinations take turns', async () => {
    const erp = await serveHttp(() => {});
    const options = {
      store: location(),
      log: 'silent',
      apis: { erp: { url: erp.url, rateLimit: '50/s' } },
      destinations: { contacts: to('/contacts'), invoicing: to('/invoices') },
      flows: { contacts: { to: 'contacts', key: 'body.id' }, invoices: { to: 'invoicing', key: 'body.id' } },
    };
    const apps = [await createRefloat(options), await createRefloat(options)];
    await apps[0].addMany('contacts', orders(30));
    await apps[0].addMany('invoices', orders(30));
    const startedAt = Date.now();
    await Promise.all(apps.map((app) => app.start()));
    await eventually(() => expect(erp.requests).toHaveLength(60)).finally(() =>
      Promise.all(apps.map((app) => app.stop())),
    );
    expect(Date.now() - startedAt).toBeGreaterThan(59 * 20);
    expect(new Set(erp.requests.slice(0, 30).map(({ url }) => url.pathname)).size).toBe(2);
  });
});

describe('a daily limit', () => {
  async function setUp() {
    const state = { isSpent: true };
    const erp = await serveHttp(() =>
      state.isSpent ? { status: 429, headers: { 'retry-after': `${18 * 3600}` } } : {},
    );
    const app = await testApp({
      apis: { erp: { url: erp.url, rateLimit: '60/1m' } },
      destinations: { contacts: to('/contacts'), invoicing: to('/invoices') },
      flows: { contacts: { to: 'contacts', key: 'body.id' }, invoices: { to: 'invoicing', key: 'body.id' } },
    });
    await app.addMany('invoices', orders(3));
    await app.advance('1m');
    state.isSpent = false;
    return { app, erp };
  }

  test('is waited out by all that use the API, and is shown', async () => {
    const { app, erp } = await setUp();
    await app.add('contacts', { id: 1 });
    await app.advance('17h');
    expect(erp.requests).toHaveLength(1);
    for (const flow of ['invoices', 'contacts']) {
      expect((await app.counts(flow)).holds).toMatchObject([
        { name: 'retry-after', reason: expect.stringContaining('59m') },
      ]);
    }
    expect(await app.doctor.examine()).toContainEqual(
      expect.objectContaining({ code: 'rate-limited', flow: 'invoices' }),
    );
    await app.advance('1h');
    expect(await app.counts('invoices')).toMatchObject({ done: 3, holds: [] });
    expect(await app.counts('contacts')).toMatchObject({ done: 1, holds: [] });
  });

  test('is also waited out when it is a find that is told', async () => {
    const spent = { status: 429, headers: { 'retry-after': `${18 * 3600}` } };
    const answers = [{ status: 500 }, spent, { body: [{ id: 1 }] }];
    const erp = await serveHttp(() => answers.shift());
    const find = { http: { url: `${erp.url}?id={key}` } };
    const app = await testApp({
      destinations: { invoicing: { http: { url: erp.url }, idempotency: 'find', key: 'id', find } },
      flows: { invoices: { to: 'invoicing', key: 'body.id' } },
    });
    await app.add('invoices', { id: 1 });
    await app.advance('17h');
    expect(await app.counts('invoices')).toMatchObject({ waiting: 1, holds: [{ name: 'retry-after' }] });
    await app.advance('2h');
    expect(await app.counts('invoices')).toMatchObject({ done: 1, holds: [] });
    expect(erp.requests).toHaveLength(3);
  });

  test('can be cut short by a person', async () => {
    const { app } = await setUp();
    await app.advance('2h');
    expect(await app.resume('invoices')).toMatchObject({ isProbing: true });
    await app.advance('5s');
    expect(await app.counts('invoices')).toMatchObject({ done: 3 });
  });
});

describe('forms', () => {
  async function send(http, flow, body, headers?) {
    const sms = await serveHttp(() => {});
    const app = await testApp({
      sources: { shop: { webhook: { provider: 'none' } } },
      destinations: { sms: { http: { url: sms.url, ...http }, idempotency: 'none' } },
      flows: { notices: { from: 'shop', to: 'sms', key: 'hash', ...flow } },
    });
    await app.post('shop', body, headers);
    await app.drain();
    return { sent: sms.requests.map(({ headers, text }) => [headers['content-type'], text]), app };
  }
  const FORM = 'application/x-www-form-urlencoded';

  test.each([
    [
      { encode: 'form' },
      {},
      '{"To":"+34 6","Body":"a&b=ñ","n":19.90,"id":9007199254740993,"no":null}',
      'To=%2B34+6&Body=a%26b%3D%C3%B1&n=19.90&id=9007199254740993&no=',
    ],
    [{ encode: 'form' }, {}, '{"m":["a","b"],"l":[{"q":true}]}', 'm=a&m=b&l%5B0%5D%5Bq%5D=true'],
    [{ headers: { 'Content-Type': FORM } }, { transform: '{ "To": body.to }' }, '{"to":"1"}', 'To=1'],
    [{ headers: { 'Content-Type': FORM } }, { transform: '"To=" & body.to' }, '{"to":"1"}', 'To=1'],
  ])('%j %j sends %s as a form', async (http, flow, body, form) => {
    expect((await send(http, flow, body)).sent).toEqual([[FORM, form]]);
  });

  test('a form goes on byte for byte, and a list is refused', async () => {
    expect((await send({ encode: 'form' }, {}, 'b=%7e&a=1%202', { 'content-type': FORM })).sent).toEqual([
      [FORM, 'b=%7e&a=1%202'],
    ]);
    const { sent, app } = await send({ encode: 'form' }, {}, '[1]');
    expect(sent).toEqual([]);
    expect(await app.counts('notices')).toMatchObject({ dead: 1 });
  });
});

test('a handler can import refloat where it is not installed', { timeout: 60_000 }, async () => {
  const { write, run, serve, json } = project({
    flows: { invoices: { key: 'body.id', idempotency: 'upsert', handler: './handler.mjs' } },
  });
  write(
    'handler.mjs',
    "import { PermanentError } from 'refloat'; export default () => { throw new PermanentError('No VAT number'); };",
  );
  write('orders.json', '[{"id":1}]');
  await run('add', 'invoices', 'orders.json');
  await serve();
  await eventually(async () => expect((await json('status')).flows.invoices).toMatchObject({ dead: 1 }));
});
