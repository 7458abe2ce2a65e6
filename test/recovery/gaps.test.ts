import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { codesOf, findingOf, handled, pass } from '../doctor/support.ts';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { HOUR, MINUTE, WHO, ends, range } from '../support/recovery.ts';
import { scratchDir } from '../support/scratch.ts';

const START = Date.parse('2027-01-04T10:00:00Z');
const AUTHENTIC = { authorization: 'Bearer the-right-token' };
const UNLISTED = {
  sources: { shop: { webhook: { provider: 'token', secret: 'the-right-token' } } },
  flows: { invoices: handled(undefined, { from: 'shop' }), labels: handled(undefined, { from: 'shop' }) },
};

/** Gives a function that starts Refloat on one store, so long after `START`. */
function site(options: object) {
  const store = join(scratchDir(), 'refloat.db');
  return async (afterMs = 0, more = {}) => {
    const app = await testApp({ store, ...options, ...more }, { clock: new ManualClock(START + afterMs) });
    await app.advance('1s');
    return app;
  };
}

async function stopped(start: ReturnType<typeof site>, events = 0) {
  const app = await start();
  for (const id of range(events)) await app.post('shop', { id }, AUTHENTIC);
  await app.stop();
}

const lossOf = async (app) => (await app.recovery.losses()).sources[0];

test('a gap that can be listed is reconciled unasked, and what it missed stands until it is sent', async () => {
  const t = ends();
  t.order(99, { at: START - MINUTE });
  const start = site(t.options);
  await stopped(start);
  for (const id of range(10)) t.order(id, { at: START + id * MINUTE });
  const app = await start(HOUR);
  await expect.poll(() => codesOf(app)).toEqual(['dead-letters']);
  expect((await app.doctor.verdict()).lost).toMatchObject({
    level: 'warning',
    detail: expect.stringContaining('10 are records'),
  });
  expect((await app.recovery.runs('invoices')).items).toMatchObject([{ who: 'refloat', filed: 10 }]);
  expect([t.sent, (await lossOf(app)).verdict]).toEqual([[], 'reconciled']);

  // Once these are dealt with, another letter is no loss.
  let isReplayed = false;
  const replay = app.recovery.replay({ flow: 'invoices' }, WHO).finally(() => (isReplayed = true));
  await eventually(() => app.advance('1s').then(() => expect(isReplayed).toBe(true)));
  expect([(await replay).stop, t.invoiced()]).toEqual([null, range(10)]);
  await app.add('invoices', { id: 50, total: -1 });
  await app.advance('1s');
  expect(await app.doctor.verdict()).toMatchObject({ findings: [{ code: 'dead-letters' }], lost: { level: 'green' } });
});

test('a gap stays covered when its run is pruned, and is not that of a flow added since', async () => {
  const t = ends({ flow: { reconcile: { every: false } } });
  const start = site(t.options);
  await stopped(start);
  const app = await start(HOUR);
  await pass(app, 10, 5);
  await app.engine.store.deleteRecords('run', {});
  await app.stop();
  const later = await start(HOUR + 11_000, {
    flows: { ...t.options.flows, labels: handled(undefined, { from: 'shop' }) },
  });
  await pass(later, 10, 5);
  expect([await codesOf(later), (await later.recovery.runs('labels')).items]).toEqual([[], []]);
});

test('a gap whose list fails says why, and is tried again', async () => {
  let isDown = true;
  const t = ends({ source: { list: (_window) => (isDown ? Promise.reject(new Error('The shop is down')) : []) } });
  const start = site(t.options);
  await stopped(start);
  const app = await start(HOUR);
  await pass(app, 10, 5);
  expect(await findingOf(app, 'gap-open')).toMatchObject({
    evidence: expect.stringContaining('The shop is down'),
    advice: expect.stringContaining('refloat recover invoices --from 2027-01-04T10:00:01'),
  });
  isDown = false;
  await pass(app, 90, 15);
  expect(await codesOf(app)).toEqual([]);
});

test('losses and the doctor name only the flows that are not yet recovered', async () => {
  const flow = handled(undefined, { from: 'shop', reconcile: false });
  const start = site({
    sources: { shop: { ...UNLISTED.sources.shop, list: (_window) => [] } },
    flows: { invoices: flow, labels: flow },
  });
  await stopped(start);
  const app = await start(HOUR);
  expect((await findingOf(app, 'gap-open')).flows).toEqual(['invoices', 'labels']);
  // Two runs that join up cover it together.
  await app.recovery.reconcile('invoices', { ...WHO, from: START, to: START + 30 * MINUTE });
  expect((await lossOf(app)).toRecover).toEqual(['invoices', 'labels']);
  await app.recovery.reconcile('invoices', { ...WHO, from: START + 30 * MINUTE });
  expect(await lossOf(app)).toMatchObject({
    toRecover: ['labels'],
    summary: expect.stringMatching(/arrive: refloat recover labels$/),
  });
  expect(await findingOf(app, 'gap-open')).toMatchObject({
    flows: ['labels'],
    advice: expect.stringContaining('recover labels'),
  });
});

test('a gap that cannot be listed stands for months, until it is acknowledged, and the next one shows again', async () => {
  const start = site(UNLISTED);
  await stopped(start);
  const app = await start(HOUR);
  await app.advance('200d');
  await pass(app, 20, 5);
  const verdict = await app.doctor.verdict();
  expect(verdict).toMatchObject({ level: 'warning', lost: { text: 'Some data may be gone' }, next: { finding: 0 } });
  expect(verdict.findings).toMatchObject([{ code: 'gap-open', flows: ['invoices', 'labels'] }]);
  expect((await lossOf(app)).verdict).toBe('gone');
  await app.doctor.acknowledge(verdict.findings[0].id);
  expect([await codesOf(app), (await lossOf(app)).verdict]).toEqual([[], 'stored']);
  await app.stop();

  const again = await start(201 * 24 * HOUR);
  expect((await findingOf(again, 'gap-open')).evidence).not.toContain('earlier');
});

test.each([
  ['a quiet source', 1, []],
  ['a busy one', 30, ['gap-open']],
])('a quick restart of %s', async (_, events, codes) => {
  const start = site(UNLISTED);
  await stopped(start, events);
  const app = await start(3000);
  expect([await codesOf(app), (await lossOf(app)).verdict]).toEqual([codes, codes.length > 0 ? 'gone' : 'unlikely']);
});

test('one wrong signature is no loss, and a wrong secret is one however slowly its requests come', async () => {
  const app = await site(UNLISTED)();
  await app.post('shop', { id: 1 }, AUTHENTIC);
  await app.advance('10m');
  await app.post('shop', { id: 2 });
  await app.advance('10m');
  expect([await codesOf(app), (await lossOf(app)).verdict]).toEqual([[], 'unlikely']);
  for (const id of [3, 4]) {
    await app.advance('5h');
    await app.post('shop', { id });
    await pass(app, 60, 20);
  }
  await app.advance('11m');
  expect(await codesOf(app)).toEqual(['signatures-failing', 'gap-open']);
  await app.post('shop', { id: 5 }, AUTHENTIC);
  await app.advance('1s');
  await app.doctor.acknowledge((await findingOf(app, 'gap-open')).id);
  // By now its counts are known only by the five minutes, and that must not make it a new gap.
  await app.advance('3h');
  await pass(app, 10, 5);
  expect([await codesOf(app), (await lossOf(app)).verdict]).toEqual([[], 'acknowledged']);
});

test('not-receiving, while only a worker is left', async () => {
  const start = site(UNLISTED);
  const app = await start();
  await app.stop();
  const worker = await createRefloat({ ...UNLISTED, store: app.engine.store.location, log: 'silent' });
  await worker.start({ role: 'worker', background: false });
  const verdict = await worker.doctor.verdict().finally(() => worker.stop());
  expect(verdict).toMatchObject({
    findings: [{ code: 'not-receiving', flows: ['invoices', 'labels'] }],
    lost: { level: 'critical' },
  });
});
