import { describe, expect, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { bothStores, testApp, THREADED } from '../support/app.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const TRANSFORM = '{ "order": body.id, "total": body.total }';
const FLOW = { from: 'shop', to: 'erp', key: 'body.id', filter: 'body.status = "paid"', transform: TRANSFORM };
const order = (id, more = {}) => ({ id, number: id, status: 'paid', total: '20.00', ...more });

const configOf = (url, flow = {}, { http = {}, ...destination } = {}) => ({
  sources: { shop: { webhook: { provider: 'none' } } },
  destinations: { erp: { http: { url, ...http }, idempotency: 'key', ...destination } },
  flows: { invoices: { ...FLOW, ...flow } },
});

describe.each(bothStores(THREADED))('a changed config against history, on $kind', ({ location }) => {
  /** Delivers under one config. `tryWith` then opens the store under another, as a deploy script does. */
  async function history(orders, flow = {}, destination = {}) {
    const store = location();
    const erp = await serveHttp(() => {});
    const app = await testApp({ store, ...configOf(erp.url, flow, destination) });
    for (const each of orders) await app.post('shop', each);
    await app.drain();
    async function tryWith(change = {}, options = {}, moved = {}) {
      const config = configOf(erp.url, { ...flow, ...change }, { ...destination, ...moved });
      const next = await createRefloat({ store, log: 'silent', ...config });
      const sent = erp.requests.length;
      const trial = await next.tryHistory('invoices', { last: 200, ...options }).finally(() => next.stop());
      expect(erp.requests).toHaveLength(sent);
      return trial;
    }
    return { app, erp, tryWith };
  }

  test('sums up what would change, and finds nothing where nothing would', async () => {
    const { tryWith } = await history([
      order(1),
      order(2, { total: '476.00', cents: true }),
      order(3, { total: '0.10', cents: true }),
      order(4, { test: true }),
      order(5, { number: 'A5' }),
      order(6, { status: 'processing' }),
      order(7, { status: 'cancelled' }),
      order(8, { total: 'n/a', cents: true }),
      order(undefined, { number: 9 }),
      order(1, { note: 'an update, which no config would send' }),
    ]);
    const unchanged = await tryWith({ transform: '{\n  "total": body.total,\n  "order": body.id\n}' });
    expect(unchanged).toMatchObject({ tried: 9, changed: 0, same: 9, summary: '9 the same.' });

    const trial = await tryWith({
      key: 'body.number',
      filter: 'body.status in ["paid", "processing"] and $not($exists(body.test))',
      transform: '{ "order": body.id, "total": body.cents ? $number(body.total) * 100 : body.total }',
    });
    expect(trial.summary).toBe(
      '2 the same; 2 differ in `total`, whose sum goes from 476.10 to 47,610; 1 would now be filtered; ' +
        '1 would no longer be filtered; 1 key would change; 1 would now fail; 1 would no longer fail.',
    );
    expect(trial.changed).toBe(7);
    expect(trial.items.find(({ key }) => key === '2')).toMatchObject({
      changes: ['differs'],
      fields: [{ field: 'total', before: '"476.00"', after: '47600' }],
      request: { body: '{"order":2,"total":47600}' },
    });
    expect((await tryWith({}, { last: 2 })).items.map(({ storedKey }) => storedKey)).toEqual([null, '8']);
  });

  test('a transform that is added or taken away, and a field that may differ', async () => {
    const { tryWith } = await history([{ id: 1, status: 'paid', lines: [{ price: 1.5 }, { price: 2 }] }], {
      transform: undefined,
    });
    expect((await tryWith({ transform: 'body' })).changed).toBe(0);
    const doubled = { transform: '$merge([body, { "lines": [body.lines.{ "price": price * 2 }], "at": $now() }])' };
    expect((await tryWith(doubled, { ignore: ['at'] })).fields).toEqual([
      { field: 'lines.price', jobs: 1, sum: { before: '3.5', after: '7' } },
    ]);
    expect((await tryWith(doubled, { ignore: ['at', 'lines'] })).changed).toBe(0);
    expect((await (await history([order(1)])).tryWith({ transform: undefined })).counts.differs).toBe(1);
  });

  test('a change past the part of a long body that is kept', async () => {
    const { tryWith } = await history([order(1, { note: 'word '.repeat(3000) })], {
      transform: '[body.note, body.total]',
    });
    expect((await tryWith()).same).toBe(1);
    expect((await tryWith({ transform: '[body.note, body.id]' })).summary).toBe('0 the same; 1 differs in the body.');
  });

  test('another address, method or split counts, and a new password does not', async () => {
    const http = (token) => ({ auth: { bearer: token }, headers: { 'x-api-key': token } });
    const { erp, tryWith } = await history(
      [{ a: [order(1)], b: [] }],
      { split: 'body.a' },
      { http: http('first-token') },
    );
    expect((await tryWith({}, {}, { http: http('second-token') })).same).toBe(1);
    for (const change of [{ url: `${erp.url}/v2` }, { url: `${erp.url}?draft=1` }, { method: 'PUT' }])
      expect((await tryWith({}, {}, { http: { ...http('first-token'), ...change } })).counts.rerouted).toBe(1);
    expect((await tryWith({ split: 'body.b' })).counts.split).toBe(1);
    expect(
      (await (await history([order(1, { lines: [order(2)] })])).tryWith({ split: 'body.lines' })).counts.split,
    ).toBe(1);
  });

  test('what a person or a callback did is not taken for a change of config', async () => {
    const { app, erp, tryWith } = await history([order(1), order(2, { status: 'draft' })], {}, { callback: true });
    const callBack = ({ headers }) =>
      app.hooks.fetch(new Request(headers['refloat-callback'], { method: 'POST', body: '{"status":"done"}' }));
    await app.add('invoices', order(3), { key: 'own-key' });
    await callBack(erp.requests[0]);
    const [filtered] = (await app.jobs({ flow: 'invoices', state: 'filtered' })).items;
    const replaying = app.recovery.replay({ flow: 'invoices', state: 'filtered', ids: [filtered.id] }, { who: 'ana' });
    await eventually(async () => {
      await app.advance('1s');
      expect(erp.requests).toHaveLength(3);
    });
    for (const request of erp.requests.slice(1)) await callBack(request);
    await replaying;
    await app.pause('invoices');
    await app.add('invoices', order(4));
    expect((await tryWith()).summary).toBe('3 the same; 1 with no sent body to compare.');
  });

  test('a hash is the same for a webhook and for an added value', async () => {
    const { app, tryWith } = await history(['{ "id": 1, "status": "paid" }'], { key: 'hash' });
    await app.add('invoices', order(2, { total: 1.5 }));
    await app.drain();
    expect((await tryWith()).same).toBe(2);
  });
});

test('`try --last` exits with 1 only if something would change', async () => {
  const erp = await serveHttp(() => {});
  const { configure, write, run, json, serve } = project(configOf(erp.url));
  write('orders.json', JSON.stringify([order(1), order(2)]));
  await run('add', 'invoices', 'orders.json');
  const server = await serve();
  await eventually(() => expect(erp.requests).toHaveLength(2));
  await server.stop();
  expect(await run('try', 'invoices', '--last', '200')).toMatchObject({
    code: 0,
    stdout: '2 stored jobs: 2 the same.\n',
  });

  configure(configOf(erp.url, { transform: '{ "order": body.id, "total": body.id = 2 ? 0 : body.total }' }));
  const { code, stdout } = await run('try', 'invoices', '--last', '200');
  expect([code, stdout]).toEqual([1, expect.stringContaining('key 2: differs\n  total: "20.00" → 0')]);
  expect(await json('try', 'invoices', '--last', '200')).toMatchObject({
    changed: 1,
    items: [{ key: '2' }, { key: '1' }],
  });
});
