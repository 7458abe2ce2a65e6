import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Workroom } from '../../src/engine/intake/workroom.ts';
import { erase } from '../../src/engine/upkeep/index.ts';
import { bothStores, testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';

const MB = 1024 * 1024;
const sources = { shop: { webhook: { provider: 'none' } } };
/** Flows `f0`, `f1`, …, of which each takes only the events of its own number. */
const choosyFlows = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `f${at}`,
      { from: 'shop', to: 'erp', key: 'body.id', filter: `body.kind = ${at}` },
    ]),
  );

describe.each(bothStores())('a large event that several flows filter out, on $kind', ({ location }) => {
  async function filtered(body, headers = {}) {
    const erp = await serveHttp(() => {});
    const destinations = { erp: { http: { url: erp.url }, idempotency: 'upsert' } };
    const app = await testApp({ store: location(), sources, destinations, flows: choosyFlows(3) });
    await app.post('shop', body, headers);
    const jobOf = async (flow: string, more = {}) => (await app.jobs({ flow, ...more })).items[0];
    return { app, erp, jobOf };
  }
  const BODY = JSON.stringify({ id: 1, kind: 9, email: 'ana@example.com', padding: 'ñ'.repeat(50_000) });

  test('each can show it, find it and replay it, and a resend adds nothing', async () => {
    const { app, erp, jobOf } = await filtered(BODY);
    expect(await (await app.post('shop', BODY)).json()).toMatchObject({ duplicate: true });
    for (const flow of ['f0', 'f1', 'f2'])
      expect(await app.job((await jobOf(flow, { text: 'ANA@' })).id)).toMatchObject({ state: 'filtered', body: BODY });
    const replay = app.recovery.replay(
      { flow: 'f2', state: 'filtered', ids: [(await jobOf('f2')).id] },
      { who: 'ana' },
    );
    await app.advance('10s');
    await replay;
    expect(erp.requests.map(({ text }) => text)).toEqual([BODY]);
  });

  test('bytes that are not UTF-8 are kept as they came', async () => {
    const bytes = Buffer.from(BODY, 'latin1');
    const { app, jobOf } = await filtered(bytes, { 'content-type': 'application/json; charset=iso-8859-1' });
    expect(await app.job((await jobOf('f1')).id)).toMatchObject({ body: bytes.toString('base64') });
  });

  test('the others keep it when one erases it, and erasing its text finds it in each', async () => {
    const { app, jobOf } = await filtered(BODY);
    expect(await erase(app.engine, { flow: 'f0', keys: [1] }, { who: 'ana' })).toMatchObject({ jobs: 1 });
    expect(await app.job((await jobOf('f2')).id)).toMatchObject({ body: BODY });
    expect(await erase(app.engine, { text: 'ana@example.com' }, { who: 'ana' })).toMatchObject({ jobs: 2 });
  });
});

test('erasing a shared body takes its bytes out of the file', async () => {
  const store = join(scratchDir(), 'refloat.db');
  const destinations = { erp: { http: { url: 'http://127.0.0.1:1' }, idempotency: 'upsert' } };
  const app = await testApp({ store, sources, destinations, flows: choosyFlows(3) });
  await app.post('shop', { id: 1, email: 'ana@example.com', padding: 'x'.repeat(50_000) });
  const onDisk = () =>
    [store, `${store}-wal`].some((path) => existsSync(path) && readFileSync(path).includes('ana@example.com'));
  expect(onDisk()).toBe(true);
  await erase(app.engine, { text: 'ana@example.com' }, { who: 'ana' });
  expect(onDisk()).toBe(false);
});

test('heavy events take turns, and a light one does not wait for them', async () => {
  const room = new Workroom();
  expect(room.enter(100 * MB)).toBeUndefined();
  const admitted = [];
  for (const size of [40, 20, 10]) void room.enter(size * MB).then(() => admitted.push(size));
  expect(room.enter(1000)).toBeUndefined();
  room.leave(100 * MB);
  await Promise.resolve();
  expect(admitted).toEqual([40, 20]);
});

describe('a real server with a heap of 128 MB', { timeout: 120_000 }, () => {
  async function serving(flows) {
    const destinations = { erp: { http: { url: 'http://127.0.0.1:1' }, idempotency: 'upsert' } };
    const site = project({ admin: false, sources, destinations, flows }, { NODE_OPTIONS: '--max-old-space-size=128' });
    const { listen } = await site.serve('--role', 'intake');
    const post = async (body) =>
      (await fetch(`${listen}/hooks/shop`, { method: 'POST', body: JSON.stringify(body) })).status;
    return { site, post };
  }

  test('takes many large splits at once', async () => {
    const { site, post } = await serving({ lines: { from: 'shop', to: 'erp', split: 'body.all', key: 'body.id' } });
    const eventOf = (event: number) => ({
      all: Array.from({ length: 20_000 }, (_, at) => ({ id: event * 20_000 + at })),
    });
    expect(await Promise.all(Array.from({ length: 12 }, (_, event) => post(eventOf(event))))).toEqual(
      Array(12).fill(200),
    );
    expect((await site.json('status')).flows.lines.accepted).toBe(240_000);
  });

  test('stores a large body once for the 19 flows that filter it out', async () => {
    const { site, post } = await serving(choosyFlows(20));
    const padding = 'x'.repeat(8 * MB);
    expect(await Promise.all([1, 2].map((id) => post({ id, kind: 0, padding })))).toEqual([200, 200]);
    expect((await site.json('status')).flows).toMatchObject({ f0: { waiting: 2 }, f19: { filtered: 2 } });
    expect(statSync(join(site.dir, 'refloat.db')).size).toBeLessThan(5 * padding.length);
  });
});
