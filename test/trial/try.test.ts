import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tryFlow } from '../../src/testing/index.ts';
import { testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const NOWHERE = 'http://127.0.0.1:9';
const TRANSFORM = '{ "order": body.id, "total": $number(body.total) }';

const setUp = (destination, flow = {}) => ({
  sources: { shop: { webhook: { provider: 'none' } } },
  destinations: { erp: { idempotency: 'upsert', ...destination } },
  flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', ...flow } },
});
const appWith = (destination, flow = {}) => testApp(setUp(destination, flow));
const tryOne = async (app, payload) => (await app.try('invoices', { payloads: [payload] })).items[0];

describe('a preview is the request that a delivery makes', () => {
  test.each([
    ['as it came', (url) => ({ http: { url } }), {}],
    [
      'with placeholders',
      (url) => ({ http: { url: `${url}/o/{key}?t={body.total}`, method: 'PUT', headers: { 'x-n': '{body.order}' } } }),
      { transform: TRANSFORM },
    ],
    ['in a batch', (url) => ({ http: { url, batch: { size: 5, field: 'rows' } } }), { transform: TRANSFORM }],
    ['to n8n', (url) => ({ n8n: { url: `${url}/webhook/x` } }), {}],
  ])('%s', async (_, destination, flow) => {
    const erp = await serveHttp(() => ({ body: {} }));
    const app = await appWith(destination(erp.url), flow);
    const order = { id: 'a/1', total: '19.90', name: 'Muñoz' };
    const { request } = await tryOne(app, order);
    await app.drain();
    expect([erp.requests, (await app.jobs({ flow: 'invoices' })).items]).toEqual([[], []]);

    await app.add('invoices', order);
    await app.drain();
    const [{ method, url, headers, text }] = erp.requests;
    const { host, connection, 'content-length': length, ...chosen } = headers;
    expect(request).toEqual({ method, url: url.href, headers: chosen, body: text });
  });
});

test('credentials, signatures and callback addresses are concealed, and no token is fetched', async () => {
  const erp = await serveHttp(() => {});
  const sign = `whsec_${Buffer.from('a-signing-key-of-some-length').toString('base64')}`;
  const http = { url: `${erp.url.replace('//', '//ana:pw@')}/x?token=abc&page=1`, sign, headers: { 'x-auth': 'tiny' } };
  const app = await appWith({ http, callback: true }, { transform: `{ "copy": "${sign}" }` });
  const { request } = await tryOne(app, { id: 1 });
  expect(request).toMatchObject({ url: `${erp.url}/x?token=[secret]&page=1`, body: '{"copy":"[secret]"}' });
  expect(request.headers).toMatchObject({
    authorization: 'Basic [secret]',
    'x-auth': '[secret]',
    'webhook-signature': '[secret]',
  });
  expect(request.headers['refloat-callback']).toMatch(/\/callbacks\/\[secret]$/);

  const oauth2 = { tokenUrl: `${erp.url}/token`, clientId: 'client', clientSecret: 'client-secret' };
  const other = await appWith({ http: { url: erp.url, auth: { oauth2 } } });
  expect((await tryOne(other, { id: 1 })).request.headers.authorization).toBe('Bearer [secret]');
  expect(erp.requests).toEqual([]);
});

test('it shows the split, the filter, repeated keys and where an expression fails', async () => {
  const app = await appWith(
    { http: { url: NOWHERE } },
    { split: 'body.lines', filter: '$number(body.qty) > 0', transform: TRANSFORM },
  );
  await app.pause('invoices');
  const { id } = await app.add('invoices', { lines: [{ id: 9, qty: 1, total: 1 }] });
  const lines = [
    { id: 1, qty: 1, total: '2.50' },
    { id: 2, qty: 0 },
    { id: 3, qty: 1, total: 'n/a' },
    { id: 4, qty: 'two' },
    { qty: 1 },
    { id: 1, qty: 1, total: 3 },
    { id: 9, qty: 1, total: 3 },
  ];
  const trial = await app.try('invoices', { payloads: [{ lines }, {}] });
  expect(trial).toMatchObject({ records: 2, ready: 3, filtered: 2, failed: 3, omitted: 0 });
  expect(trial.items).toMatchObject([
    { place: 'Sample 1', item: 1, key: '1', filtered: false, reason: null, error: null },
    { item: 2, key: '2', filtered: true, request: null, reason: expect.stringContaining('does not pass') },
    { request: null, errorAt: { setting: 'transform', expression: TRANSFORM, position: TRANSFORM.indexOf('(') + 1 } },
    { error: expect.stringContaining('"two"'), errorAt: { setting: 'filter' } },
    { key: null, error: 'No key: body.id is missing.' },
    { reason: expect.stringContaining('same key as Sample 1') },
    { reason: expect.stringContaining(`as job ${id}`) },
    { place: 'Sample 2', item: null, filtered: true },
  ]);
  const few = await app.try('invoices', { payloads: [{ lines }] }, { limit: 2 });
  expect([few.items.map(({ item }) => item), few.omitted]).toEqual([[1, 2, 3, 4], 3]);
});

test('what the destination would refuse before sending is a failure', async () => {
  const app = await appWith({ http: { url: `${NOWHERE}/{body.customer}` } });
  expect((await tryOne(app, { id: 1 })).error).toMatch(/body\.customer/);
  const small = await appWith({ n8n: { url: `${NOWHERE}/webhook/x`, maxBody: '1KB' } });
  expect((await tryOne(small, { id: 1, note: 'x'.repeat(2000) })).error).toMatch(/n8n takes/);
});

test('a stored job is tried with its headers, and a compressed body is shown as text', async () => {
  const app = await appWith({ http: { url: NOWHERE } }, { key: 'headers.x-order' });
  await app.pause('invoices');
  await app.post('shop', gzipSync('{"id": 7}'), { 'content-encoding': 'gzip', 'x-order': 'A7' });
  const [{ id }] = (await app.jobs({ flow: 'invoices' })).items;
  expect((await app.try('invoices', { job: id })).items).toMatchObject([
    { key: 'A7', reason: null, request: { body: '{"id": 7}' } },
  ]);
  await expect(app.try('invoices', { job: id + 1 })).rejects.toMatchObject({ code: 'unknown_job' });
});

describe('a config file', () => {
  const config = setUp({ http: { url: NOWHERE, auth: { bearer: '${ERP_TOKEN}' } } }, { transform: TRANSFORM });
  const env = { ERP_TOKEN: 'a-real-token' };

  test('`try` points at the mistake, exits with 1 and makes no store; `add --dry-run` notices too', async () => {
    const { dir, write, run } = project(config, env);
    write('orders.jsonl', '{"id":1,"total":"2.50"}\n{"id":2,"total":"n/a"}\n');
    const { code, stdout } = await run('try', 'invoices', 'orders.jsonl');
    expect(code).toBe(1);
    expect(stdout).toContain('authorization: Bearer [secret]');
    expect(stdout).toContain(`    ${TRANSFORM}\n    ${'^'.padStart(TRANSFORM.indexOf('(') + 1)}\n`);
    expect(stdout).toContain('2 records: 1 ready, 1 failed.');
    expect(existsSync(join(dir, 'refloat.db'))).toBe(false);
    expect(await run('add', 'invoices', 'orders.jsonl', '--dry-run')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/line 2.*"n\/a"/),
    });
  });

  test('`tryFlow` takes variables, headers and stand-ins for look-ups', async () => {
    const flow = {
      key: 'headers.x-id',
      lookups: { prices: 'body.sku' },
      transform: '{ "price": lookups.prices, "at": query.shop }',
    };
    const lookups = { prices: { http: { url: `${NOWHERE}/{key}` } } };
    const { dir } = project({ ...setUp(config.destinations.erp, flow), lookups });
    const { items } = await tryFlow('invoices', [{ sku: 'A1' }], {
      config: join(dir, 'refloat.yml'),
      env,
      headers: { 'X-Id': '7' },
      query: 'shop=north',
      lookups: { prices: { A1: 5 } },
    });
    expect(items).toMatchObject([{ key: '7', request: { body: '{"price":5,"at":"north"}' } }]);
  });
});
