import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { role } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { DAY, HOUR, MINUTE, WHO, ends, inWindow, range, running } from '../support/recovery.ts';
import { scratchDir } from '../support/scratch.ts';

const START = Date.parse('2027-01-04T10:00:00Z');
const codesOf = async (app) => (await app.recovery.findings()).map(({ code }) => code);

test('polling goes on from its cursor with overlap, and a failed poll skips nothing', async () => {
  let isDown = false;
  const read = (window) => (isDown ? Promise.reject(new Error('Down')) : t.orders.filter(inWindow(window)));
  const t = ends({ source: { webhook: undefined, list: { read, poll: '1m' } } });
  t.order(1, { at: START - DAY });
  const app = await testApp(t.options);
  const after = async (time, sent) => {
    await app.advance(time);
    await eventually(async () => (await app.drain(), expect(t.sent).toEqual(sent)));
  };
  await app.drain();
  t.order(2, { at: START + 1 });
  await after('1m', [2]);
  t.order(3, { at: START + 2 });
  await after('1m', [2, 3]);

  isDown = true;
  t.order(4, { at: app.clock.now() });
  for (const time of ['1h', '1h', '1h']) await after(time, [2, 3]);
  expect(await codesOf(app)).toEqual(['poll-failing']);
  isDown = false;
  await after('1m', [2, 3, 4]);
  expect(await codesOf(app)).toEqual([]);
  expect(await app.counts('invoices')).toMatchObject({ accepted: 3, duplicates: 0 });
});

test('a poll that comes after the source has forgotten says what it could not read', async () => {
  let isDown = false;
  const read = (window) => (isDown ? Promise.reject(new Error('Down')) : [].filter(inWindow(window)));
  const app = await testApp(ends({ source: { webhook: undefined, list: { read, poll: '1m' } } }).options);
  app.engine.sources.get('shop').reader.historyMs = 120_000;
  const pollAfter = async (time) => {
    await app.advance(time);
    await app.drain();
  };
  await pollAfter('1m');
  expect(await codesOf(app)).toEqual([]);
  isDown = true;
  await pollAfter('5m');
  isDown = false;
  for (const time of ['1m', '1m']) await pollAfter(time);
  expect(await codesOf(app)).toEqual(['poll-gap']);
  expect((await app.recovery.losses()).sources).toMatchObject([{ verdict: 'gone', gaps: [{ cause: 'unpolled' }] }]);
  // What a source has forgotten is as old as its history is long, which is usually before the window.
  const from = app.clock.now() - 90_000;
  const [{ verdict, gaps }] = (await app.recovery.losses({ from })).sources;
  expect([verdict, gaps[0]?.to < from]).toEqual(['gone', true]);
});

test('a list without times is polled as a snapshot, and only changes are sent', async () => {
  const t = ends({
    source: { webhook: undefined, list: { read: () => t.orders, poll: '1m' } },
    flow: { mode: 'latest' },
    destination: { idempotency: 'upsert' },
  });
  range(2).forEach((id) => t.order(id));
  const app = await testApp(t.options);
  for (const total of [10, 10, 11, 10]) {
    t.orders[1].total = total;
    await app.advance('1m');
  }
  expect(t.invoices.map(({ order, total }) => `${order}:${total}`)).toEqual(['1:10', '2:10', '2:11', '2:10']);
});

test('a polled record whose webhook came is no conflict', async () => {
  const t = ends({ source: { list: { read: () => t.orders, poll: '1m' } } });
  const app = await testApp(t.options);
  await app.post('shop', ' { "id": 1 } ');
  range(2).forEach((id) => t.order(id));
  await app.advance('2m');
  expect(await app.counts('invoices')).toMatchObject({ done: 2, conflicts: 0 });
});

test('losses tells, for each source, what became of the events of a downtime', async () => {
  const webhook = (retriesFor?) => ({ webhook: { provider: 'token', secret: 'a-long-enough-token', retriesFor } });
  const sources = {
    never: webhook(),
    briefly: webhook('4h'),
    days: webhook('3d'),
    listed: { ...webhook(), list: () => [] },
  };
  const flows = Object.fromEntries(
    Object.keys(sources).map((from) => [
      from,
      { from, key: 'body.id', handler() {}, idempotency: 'upsert', reconcile: false },
    ]),
  );
  const options = { store: join(scratchDir(), 'refloat.db'), sources, flows };
  const first = await testApp(options, { clock: new ManualClock(START) });
  expect((await first.recovery.losses()).sources.map(({ verdict }) => verdict)).toEqual(Array(4).fill('stored'));
  await first.stop();

  const back = START + 10 * HOUR;
  const app = await testApp(options, { clock: new ManualClock(back) });
  await app.advance('5s');
  const gaps = async (window?) =>
    Object.fromEntries((await app.recovery.losses(window)).sources.map(({ source, gaps }) => [source, gaps]));
  expect(await gaps()).toMatchObject({
    never: [{ verdict: 'gone', to: back }],
    briefly: [
      { verdict: 'gone', to: back - 4 * HOUR },
      { verdict: 'retrying', retriesUntil: back + 4 * HOUR },
    ],
    days: [{ verdict: 'retrying' }],
    listed: [{ verdict: 'listable' }],
  });
  expect((await app.post('never', { id: 1 })).status).toBe(401);
  await app.advance('5s');
  expect(await gaps({ from: back + 1 })).toMatchObject({ never: [{ cause: 'forged', requests: 1 }], days: [] });
  expect((await app.recovery.propose('days')).window.from).toBeLessThan(START - 4 * MINUTE);
  await app.recovery.reconcile('listed', WHO);
  expect(await gaps()).toMatchObject({ listed: [{ verdict: 'reconciled' }] });
  expect(app.recovery.advice().filter(({ code }) => code === 'can-lose-events')).toHaveLength(3);
});

test('a disabled webhook is a finding, and recovering turns it on when asked; a short history is no match', async () => {
  let state = 'disabled';
  const reader = {
    windowed: true,
    historyMs: 2 * DAY,
    read: async function* () {},
    hook: {
      inspect: async () => ({ state, detail: 'It failed 5 times.' }),
      enable: async () => void (state = 'active'),
    },
  };
  const connectors = { own: { reader: async () => role({ options: z.object({}), create: () => reader }) } };
  const t = await running({ source: { list: { own: {} } } }, { connectors });
  expect((await t.recovery.propose('invoices')).hook).toMatchObject({ state: 'disabled' });
  expect(await codesOf(t.app)).toEqual(['hook-disabled']);
  await t.recover();
  expect(state).toBe('disabled');
  await t.recover({ enableHook: true });
  expect([state, await codesOf(t.app)]).toEqual(['active', []]);

  const run = await t.recovery.reconcile('invoices', { ...WHO, from: Date.now() - 3 * DAY });
  expect(run).toMatchObject({ complete: false, problem: { message: 'The source lists only the last 2d.' } });
});

test('what a restore took away is not expected back from a sender that retries', async () => {
  const options = {
    ...ends({ source: { list: undefined, webhook: { provider: 'none', retriesFor: '3d' } } }).options,
    store: join(scratchDir(), 'refloat.db'),
  };
  await (await testApp(options, { clock: new ManualClock(START) })).stop();
  const app = await testApp(options, { clock: new ManualClock(START + HOUR) });
  await app.engine.store.putRecords('restore', [{ id: 'last', data: { takenAt: START, at: START + MINUTE } }]);
  expect((await app.recovery.losses()).sources).toMatchObject([{ gaps: [{ cause: 'restored', verdict: 'gone' }] }]);
});

test('the first poll after a restore sends nothing unchecked', async () => {
  const t = ends({ source: { webhook: undefined, list: { read: () => t.orders, poll: '1m' } } });
  t.order(1);
  const app = await testApp(t.options);
  await app.advance('30s');
  await app.engine.store.putRecords('restore', [{ id: 'last', data: { takenAt: START, at: app.clock.now() } }]);
  for (const id of [2, 3]) {
    t.order(id);
    await app.advance('1m');
  }
  expect(t.sent).toEqual([1, 3]);
  expect((await app.recovery.letters({ flow: 'invoices' })).items).toMatchObject([{ key: '2', doubt: 'filed' }]);
});

test('a webhook that cannot be turned on does not keep recovery from fetching what was missed', async () => {
  const reader = {
    windowed: true,
    read: async function* () {
      yield { records: [{ id: 1 }] };
    },
    hook: {
      inspect: async () => ({ state: 'deleted', detail: 'It is gone.' }),
      enable: () => Promise.reject(new Error('Make a new one.')),
    },
  };
  const connectors = { own: { reader: async () => role({ options: z.object({}), create: () => reader }) } };
  const t = await running({ source: { list: { own: {} } } }, { connectors });
  const { closed, steps } = await t.recover({ enableHook: true });
  expect([closed, steps[0].summary, t.sent]).toEqual([true, expect.stringContaining('Make a new one.'), [1]]);
});

test('a webhook that cannot be inspected becomes a finding, until it can', async () => {
  let inspect = () => Promise.reject(new Error('Not allowed.'));
  const reader = { windowed: true, read: async function* () {}, hook: { inspect: () => inspect() } };
  const connectors = { own: { reader: async () => role({ options: z.object({}), create: () => reader }) } };
  const t = await running({ source: { list: { own: {} } } }, { connectors });
  const run = () => t.recovery.chores.find(({ name }) => name === 'hook:shop').run(new AbortController().signal);
  for (let times = 0; times < 3; times++) await expect(run()).rejects.toThrow('Not allowed.');
  expect(await codesOf(t.app)).toEqual(['hook-unchecked']);
  inspect = async () => ({ state: 'active', detail: '' });
  await run();
  expect(await codesOf(t.app)).toEqual([]);
});
