import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { serveConfig } from '../../src/config/serve.ts';
import { inWords } from '../../src/core/sentences/index.ts';
import { simulateGuard } from '../../src/guard/index.ts';
import { FLOW, apiClient, startApi } from '../support/api.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';
import { TOKENS } from '../support/shop.ts';

async function served(config: object) {
  const path = join(scratchDir(), 'refloat.yml');
  const base = { log: 'silent', listen: '127.0.0.1:0', admin: '127.0.0.1:0', owner: 'Your Name' };
  const access = { Accounts: { token: TOKENS.operator, role: 'operator' } };
  const write = (changes = {}) =>
    writeFileSync(path, JSON.stringify({ ...base, access, ...config, ...changes }, null, 1));
  write();
  const serving = await serveConfig(path, {});
  onTestFinished(() => serving.stop());
  return { ...apiClient(serving.urls.admin), serving, write };
}

const between = (url: string) => ({
  sources: { shop: { list: { http: { url: `${url}/orders` } } } },
  destinations: {
    erp: { http: { url }, idempotency: 'upsert', key: 'id', list: { http: { url: `${url}/invoices` } } },
  },
  flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id' } },
});

test('check reads the config file as it is now', async () => {
  const { post, write } = await served(between((await serveHttp(() => ({ body: [] }))).url));
  const report = await post('/api/check', { connect: true });
  expect(report).toMatchObject({ ok: true, flows: [{ name: 'invoices' }] });
  expect(report.warnings).toContainEqual(expect.objectContaining({ code: 'never-read', at: expect.any(String) }));
  write({ flowz: {} });
  expect((await post('/api/check')).error.message).toMatch(/refloat.yml:\d+.*Did you mean "flows"/s);
});

test('long work outlives a reload, and is stopped by a shutdown', async () => {
  let [open, gate] = [];
  const shut = () => void (gate = new Promise((resolve) => (open = resolve)));
  const invoices = [];
  const { url } = await serveHttp(async ({ method, url, text }) => {
    if (method === 'POST') return void invoices.push(JSON.parse(text));
    await gate;
    return { body: String(url).includes('orders') ? [{ id: 1 }, { id: 2 }] : invoices };
  });
  const { get, post, write, serving } = await served(between(url));
  shut();
  await post(`${FLOW}/recover`, { from: '1h' });
  write({ owner: 'Another Name' });
  await serving.reload();
  expect((await get('/api/flows')).items[0].owner).toBe('Another Name');
  expect((await get(`${FLOW}/work`)).recover.state).toBe('running');
  open();
  await eventually(async () => expect((await get(`${FLOW}/work`)).recover.result).toMatchObject({ closed: true }));
  expect(invoices).toHaveLength(2);

  shut();
  expect((await post(`${FLOW}/reconcile`, { all: true })).state).toBe('running');
  await serving.reload();
  const { work } = serving.app().context;
  await serving.stop();
  expect(inWords(work.reconciles.of('invoices').error.message)).toBe('Refloat is stopping.');
  open();
});

test('a request that waits for long work does not keep the old config delivering', async () => {
  const lists = [];
  const posts = [];
  const { url } = await serveHttp(({ method, url }) =>
    method === 'POST' ? void posts.push(String(url)) : new Promise((resolve) => lists.push(resolve)),
  );
  const { post, write, serving } = await served(between(url));
  const { worker } = serving.app().engine;
  const waiting = post(`${FLOW}/reconcile`, { all: true, wait: true });
  await eventually(() => expect(lists).toHaveLength(1));
  write({ destinations: { erp: { http: { url: `${url}/new` }, idempotency: 'upsert' } } });
  await serving.reload();
  await post(`${FLOW}/jobs`, { payload: { id: 1 } });
  await worker.lookForWork();
  await eventually(() => expect(posts).toEqual([expect.stringMatching(/new$/)]));
  lists[0]({ status: 404 });
  expect((await waiting).state).toBe('finished');
});

test("audits run the config's own SQL, and take none from a request", async () => {
  const dir = scratchDir();
  const database = new DatabaseSync(join(dir, 'shop.db'));
  database.exec('create table items (id integer, price); insert into items values (1, 5), (2, 7)');
  database.close();
  const rewrite = 'select id, min(price, 6) as price from items where id = {key}';
  const prices = { url: 'sqlite:shop.db', original: 'items', rewrite, by: 'id', keys: 'select id from items' };
  const { call, get, post } = await startApi({ audits: { prices } }, dir);
  expect(await get('/api/audits')).toEqual({ items: ['prices'] });
  expect(await post('/api/audits/prices/equivalence')).toMatchObject({ equivalent: false, examples: [{ row: ['2'] }] });
  expect(await post('/api/audits/prices/query', { side: 'rewrite' })).toMatchObject({ scans: [{ isFull: true }] });
  expect((await post('/api/audits/prices/query', { side: 'original' })).error.message).toMatch(/has no \{key\}/);
  expect((await call('POST', '/api/audits/prices/query', { side: 'rewrite', query: 'select 1' })).status).toBe(400);
  expect((await post('/api/audits/price/equivalence')).error.hint).toMatch(/Did you mean "prices"/);
});

test('the guard is checked, simulated and run for one round', async () => {
  const dir = scratchDir();
  const policy =
    'thresholds: { ram: 1 }\ntiming: { sustain: 0s }\ndegradation_order: [{ tier: 5, services: [invoices] }]';
  writeFileSync(join(dir, 'policy.yml'), policy);
  const { get, post } = await startApi({ guard: { policy: 'policy.yml', services: { flows: true } } }, dir);
  expect((await post('/api/guard/round')).stopped).toMatchObject([{ service: 'invoices' }]);
  expect((await post('/api/guard/round', { dryRun: true })).stopped).toHaveLength(1);
  expect((await get('/api/guard')).guard.history).toHaveLength(1);
  expect((await post('/api/guard/check')).chain).toMatchObject([{ service: 'invoices', state: 'stopped' }]);
  expect((await post('/api/guard/simulate', { readings: ['ram=94@3m'] })).stopped).toEqual(['invoices']);
  expect((await post('/api/guard/simulate', { readings: ['rum=94'] })).error.hint).toMatch(/"ram"/);
  expect((await (await startApi()).post('/api/guard/check')).error.code).toBe('no_guard');
});

test('a long simulation gives way to other work', async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, 'policy.yml'), 'degradation_order: [{ tier: 5, services: [invoices] }]');
  const [config, ports] = (await startApi({ guard: { policy: 'policy.yml', services: { flows: true } } }, dir)).app
    .context.guardSetup;
  let lastTurn = performance.now();
  let longestMs = 0;
  const turn = () => {
    longestMs = Math.max(longestMs, performance.now() - lastTurn);
    lastTurn = performance.now();
  };
  const startedAt = lastTurn;
  const turns = setInterval(turn, 1);
  await simulateGuard(config, ports, ['ram=94@3d']).finally(() => clearInterval(turns));
  turn();
  expect(longestMs).toBeLessThan((lastTurn - startedAt) / 2);
});

test('two uploaded files are compared, even under one name', async () => {
  const { call } = await startApi();
  const compare = (query, ends = ['source', 'destination']) => {
    const form = new FormData();
    const texts = ['id,total\n1,5.00\n2,7\n3,1\n', 'order;total\n1;5\n2;8\n'];
    for (const [at, end] of ends.entries()) form.set(end, new Blob([texts[at]]), 'export.csv');
    return call('PUT', `/api/comparison?${query}`, form);
  };
  expect((await compare('key=id%3Dorder&amount=total')).json).toMatchObject({
    counts: { matched: 1, mismatched: 1, missing: 1 },
    totals: { difference: '0.00' },
    differences: [{ key: '2' }, { key: '3', detail: 'Only in the source.' }],
  });
  expect((await compare('key=id%3Dorder&csv=true')).text).toContain('missing,3');
  expect(await compare('')).toMatchObject({ status: 400, json: { error: { code: 'no_key' } } });
  expect((await compare('', ['source'])).json.error.message).toContain('"destination"');
});

test('more payloads than senders can wait for are refused whole', async () => {
  const { get, post } = await startApi();
  const payloads = Array.from({ length: 10_001 }, (_, id) => ({ id }));
  expect((await post(`${FLOW}/jobs`, { payloads })).error.message).toContain('upload a file');
  expect((await get(`${FLOW}/jobs`)).items).toEqual([]);
});

test('the doctor asks a sender whether its webhook is on, once a minute at most', async () => {
  const { app, get } = await startApi();
  let asked = 0;
  const inspect = async () => (asked++, { state: 'disabled', detail: 'It failed five times.' });
  app.engine.sources.get('shop').reader.hook = { inspect };
  expect((await get('/api/doctor')).findings).toMatchObject([{ code: 'hook-disabled' }]);
  await get('/api/doctor');
  expect(asked).toBe(1);
});
