import { expect, onTestFinished, test, vi } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { serveHttp } from '../support/http.ts';
import { DAY, WHO, range, running } from '../support/recovery.ts';

const LIST_ONLY = { idempotency: 'key', find: undefined };
const UNREADABLE = { idempotency: 'key', find: undefined, list: undefined, hold: '0' };
const fail = () => Promise.reject(new Error('Something broke'));

async function withMissing(count, changes = {}) {
  const t = await running(changes);
  range(count).forEach((id) => t.order(id));
  await t.reconcile();
  return t;
}

async function withFailed(count, destination) {
  const t = await running({ destination });
  t.fault = fail;
  await t.deliver(range(count).map((id) => t.order(id)));
  t.fault = () => {};
  t.sent.length = 0;
  return t;
}

const collect = async (pieces) => {
  let text = '';
  for await (const piece of pieces) text += piece;
  return text;
};

test('letters are grouped by cause, and can be edited, resolved, discarded and exported', async () => {
  const t = await withFailed(4, UNREADABLE);
  await t.deliver([5, 6, '=1+1'].map((id) => ({ id, total: -1 })));
  const { recovery } = t;
  const flow = 'invoices';
  const { total, groups } = await recovery.groupLetters({ flow });
  expect([total, ...groups.slice(0, 2).map(({ count, next }) => [count, next])]).toEqual([
    7,
    [4, 'replay'],
    [2, 'look'],
  ]);

  await expect(recovery.discardLetters({ flow }, { ...WHO, reason: ' ' })).rejects.toThrow(/needs a reason/);
  expect(await recovery.discardLetters({ flow, key: '6' }, { ...WHO, reason: 'A test order.' })).toBe(1);
  expect(await recovery.resolveLetters({ flow, group: groups[0].group }, WHO)).toBe(4);
  const [{ id }] = await t.letters({ key: '5' });
  await expect(recovery.editLetter(id, '{"id":', WHO)).rejects.toThrow(/not JSON/);
  await recovery.editLetter(id, '{"id":5,"total":7}', WHO);
  expect(await t.replay({ ids: [id] })).toMatchObject({ delivered: 1 });
  expect(t.invoices).toMatchObject([{ order: 5, total: 7 }]);
  expect(await t.app.job(id)).toMatchObject({
    body: '{"id":5,"total":-1}',
    actions: [{ action: 'edit', ...WHO }, { action: 'replay' }],
  });

  expect(await collect(recovery.exportLetters({ flow }, 'csv'))).toContain(",invoices,'=1+1,pending,invalid,");
  const lines = (await collect(recovery.exportLetters({ flow, state: 'any' }, 'jsonl'))).trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).state).join()).toBe(
    'resolved,resolved,resolved,resolved,replayed,discarded,pending',
  );
});

test.each(['all', 'a group'])('a list broken from the start gets one job, however often %s is tried', async (what) => {
  const t = await withMissing(20, { destination: { ...LIST_ONLY, list: () => [] } });
  const filter = what === 'all' ? {} : { group: (await t.letters())[0].group };
  const stops = [];
  while (stops.length < 4) stops.push((await t.replay(filter)).stop.code);
  expect(stops).toEqual(['canary-failed', 'empty-destination', 'empty-destination', 'empty-destination']);
  expect(t.invoiced()).toEqual([1]);
});

test('a failed canary still counts once the letters that are left are younger than it', async () => {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: now - 1000 });
  onTestFinished(() => void vi.useRealTimers());
  const t = await running({
    flow: { reconcile: { created: 'body.at', margin: '10ms' } },
    destination: { ...LIST_ONLY, list: () => [] },
  });
  for (const round of range(4, 0)) {
    vi.setSystemTime(now - 800 + round * 200);
    range(5, round * 5 + 1).forEach((id) => t.order(id, { at: Date.now() - 50 }));
    await t.reconcile();
  }
  vi.useRealTimers();
  const [{ group }] = await t.letters();
  const stops = [];
  while (stops.length < 4) stops.push((await t.replay({ group })).stop.code);
  expect(stops).toEqual(['canary-failed', 'empty-destination', 'empty-destination', 'empty-destination']);
  expect(t.invoiced()).toEqual([1]);
});

test('where a failure leaves doubt, batches stay small, and letters with bad data stop at one too', async () => {
  const t = await running({ destination: { idempotency: 'none', hold: '0' } });
  t.fault = () => Promise.reject(new PermanentError('No tax id'));
  await t.deliver(range(400).map((id) => t.order(id)));
  t.fault = ({ id }) => (id === 250 ? fail() : undefined);
  const sizes = [];
  const replay = await t.replay({}, { onProgress: ({ queued }) => queued > 0 && sizes.push(queued) });
  expect(sizes).toEqual([5, 100, 100, 100]);
  expect(replay).toMatchObject({ stop: { code: 'batch-failed' }, delivered: 304, failed: 1, remaining: 95 });
});

test('a canary goes first, then batches oldest first, and bad data last, once', async () => {
  const t = await running({ destination: { concurrency: 1 } });
  await t.deliver([t.order(99, { total: -1 })]);
  range(22).forEach((id) => t.order(id));
  await t.reconcile();
  expect(await t.recovery.planReplay({ flow: 'invoices' })).toMatchObject({ total: 23, canary: 5, last: 1 });
  const queued = [];
  const replay = await t.replay({}, { batchSize: 10, onProgress: (progress) => queued.push(progress.queued) });
  expect(t.sent).toEqual([99, ...range(22), 99]);
  expect(queued.filter(Boolean)).toEqual([5, 10, 7, 1]);
  expect(replay).toMatchObject({ state: 'finished', delivered: 22, failed: 1, canary: { isVerified: true } });
  expect(await t.recovery.lastReplay('invoices')).toEqual(replay);
});

test.each([{}, LIST_ONLY])(
  'a destination that answers well and writes nothing stops at the canary (%#)',
  async (destination) => {
    const t = await withMissing(31, { destination });
    t.invoice(31);
    t.fault = () => 'silent';
    expect(await t.recover()).toMatchObject({
      closed: false,
      stop: { code: 'canary-failed' },
      replay: { delivered: 0 },
    });
    expect(t.sent).toHaveLength(5);
    expect(await t.letters()).toHaveLength(30);
    t.fault = () => {};
    expect(await t.recover()).toMatchObject({ closed: true });
    expect(t.invoiced()).toEqual(range(31));
  },
);

test('batches double while they succeed, and start small again after one that did not', async () => {
  const t = await running({ destination: { idempotency: 'upsert' } });
  t.fault = () => Promise.reject(new PermanentError('No tax id'));
  await t.deliver(range(1000).map((id) => t.order(id)));
  t.fault = ({ id }) => id === 400 && Promise.reject(new PermanentError('No tax id'));
  const sizes = [];
  await t.replay({}, { onProgress: ({ queued }) => queued > 0 && sizes.push(queued) });
  expect(sizes).toEqual([5, 100, 200, 400, 100, 195]);
  expect(await t.counts()).toMatchObject({ done: 999, dead: 1 });
});

test('it stops at a batch that fails, and carries on when run again', async () => {
  const t = await withMissing(40, { destination: { hold: '0' } });
  t.fault = ({ id }) => id === 12 && fail();
  expect(await t.replay({}, { batchSize: 10 })).toMatchObject({
    stop: { code: 'batch-failed' },
    delivered: 14,
    remaining: 25,
  });
  t.fault = () => {};
  expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 26 });
  expect(t.invoiced()).toEqual(range(40));
});

test('one bad record does not fail the canary, but a canary that is all refused does', async () => {
  const t = await withMissing(12);
  t.fault = () => Promise.reject(new PermanentError('Unknown field'));
  expect(await t.replay()).toMatchObject({ stop: { code: 'canary-failed' }, remaining: 7 });
  t.fault = ({ id }) => id === 6 && Promise.reject(new PermanentError('Bad address'));
  expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 11, failed: 1 });
});

test('a destination that is still down gets no more than the canary', async () => {
  const api = await serveHttp(() => ({ status: 503 }));
  const t = await withMissing(30, {
    flow: { retry: {} },
    destination: { handler: undefined, http: { url: api.url }, timeout: '10s' },
  });
  expect(await t.replay()).toMatchObject({ stop: { code: 'destination-failing' }, queued: 5, remaining: 25 });
  expect(await t.letters()).toHaveLength(25);
});

test('where the destination cannot be read, it stops after the canary for a person to look', async () => {
  const t = await withFailed(12, UNREADABLE);
  expect(await t.replay()).toMatchObject({ stop: { code: 'needs-look' }, delivered: 5, remaining: 7 });
  expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 7 });
});

test('a March order, invoiced in March and edited today, gets no second invoice from a destination that only lists', async () => {
  const t = await running({ destination: LIST_ONLY });
  t.order(1);
  t.order(2);
  t.invoice(1, { at: Date.now() - 300 * DAY });
  expect(await t.recover()).toMatchObject({
    closed: true,
    replay: { alreadyThere: 1, delivered: 1 },
    after: { counts: { matched: 2 } },
  });
  expect(t.sent).toEqual([2]);
});

test('`created` bounds how far the destination is read back', async () => {
  const starts = [];
  const list = ({ from }) => (starts.push(from?.getTime()), t.invoices);
  const t = await running({
    flow: { reconcile: { created: 'body.created', margin: '1h' } },
    destination: { ...LIST_ONLY, list },
  });
  t.order(1, { created: '2026-03-10T12:00:00Z' });
  await t.deliver([t.order(2)]);
  await t.reconcile();
  starts.length = 0;
  await t.replay();
  expect(starts).toContain(Date.parse('2026-03-10T11:00:00Z'));
  expect(starts).not.toContain(undefined);
});

test("a filed key that cannot be checked is sent only on a person's word for that risk", async () => {
  const t = await withMissing(2, { destination: UNREADABLE });
  expect(await t.replay()).toMatchObject({ inDoubt: 2, delivered: 0 });
  expect(await t.replay({}, { acceptDuplicates: true })).toMatchObject({ inDoubt: 0, delivered: 2 });
  const [{ id }] = await t.letters({ state: 'replayed' });
  expect((await t.app.job(id)).actions[0].note).toMatch(/risk of a duplicate/);
});

test('under `none`, a letter in doubt is looked up before it is sent', async () => {
  const t = await withFailed(2, { idempotency: 'none', hold: '0' });
  t.invoice(1);
  expect(await t.replay()).toMatchObject({ alreadyThere: 1, delivered: 1 });
  expect(t.invoiced()).toEqual([1, 2]);
});

test('a conflict is replayed under a new key, and stays as it is without one', async () => {
  const t = await running({ destination: UNREADABLE });
  await t.deliver([
    { id: 1, total: 1 },
    { id: 1, total: 2 },
  ]);
  expect(await t.replay({ state: 'conflict' })).toMatchObject({
    failed: 1,
    failures: [{ reason: expect.stringMatching(/new key/) }],
  });
  expect(await t.replay({ state: 'conflict' }, { newKey: '1-b' })).toMatchObject({ delivered: 1 });
  expect(t.invoices.map(({ total }) => total)).toEqual([1, 2]);
});

test('an event without a key stays a dead letter until it is edited', async () => {
  const t = await running();
  const headers = { 'content-type': 'application/json' };
  await t.app.hooks.fetch(new Request('http://localhost/hooks/shop', { method: 'POST', headers, body: '{"total":3}' }));
  expect(await t.replay()).toMatchObject({ failed: 1 });
  await t.recovery.editLetter((await t.letters())[0].id, '{"id":8,"total":3}', WHO);
  expect(await t.replay()).toMatchObject({ delivered: 1 });
  expect(t.invoiced()).toEqual([8]);
});

test("a person's pause stops a replay before it takes any letter", async () => {
  const t = await withMissing(3);
  await t.app.pause('invoices');
  expect(await t.replay()).toMatchObject({ stop: { code: 'held' }, remaining: 3 });
});

test('letters that a look-up finds are no canary', async () => {
  const t = await withFailed(20, { hold: '0' });
  range(5).forEach((id) => t.invoice(id));
  const stages = [];
  const replay = await t.replay({}, { onProgress: ({ stage, queued }) => queued && stages.push(`${stage} ${queued}`) });
  expect(stages).toEqual(['canary 5', 'batches 10']);
  expect(replay).toMatchObject({ alreadyThere: 5, delivered: 15 });
});

test('a destination that asks it to slow down does not stop it', async () => {
  let openAt;
  const api = await serveHttp(({ text }) => {
    if (Date.now() < (openAt ??= Date.now() + 300)) return { status: 429, headers: { 'retry-after': '1' } };
    t.invoice(JSON.parse(text).id);
  });
  const t = await withMissing(8, {
    flow: { retry: {} },
    destination: { handler: undefined, http: { url: api.url }, timeout: '10s' },
  });
  expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 8 });
});

test('a letter in doubt is found where the destination lists it under the date of its order', async () => {
  const t = await withFailed(2, { idempotency: 'none', find: undefined, hold: '0' });
  t.invoice(1, { at: Date.now() - 2 * DAY });
  expect(await t.replay()).toMatchObject({ alreadyThere: 1, delivered: 1 });
  expect(t.invoiced()).toEqual([1, 2]);
});

test.each([
  [{}, { alreadyThere: 1, delivered: 1 }, [2]],
  [LIST_ONLY, { alreadyThere: 1, delivered: 1 }, [2]],
  [UNREADABLE, { inDoubt: 2, delivered: 0 }, []],
])('a listed record that the filter dropped is not sent unchecked (%#)', async (destination, outcome, sent) => {
  const t = await withMissing(2, { destination, flow: { filter: 'body.email' } });
  t.invoice(1, { at: Date.now() - 300 * DAY });
  const { toCheck, inDoubt } = await t.recovery.planReplay({ flow: 'invoices', state: 'filtered' });
  expect(toCheck + inDoubt).toBe(2);
  expect(await t.replay({ state: 'filtered' })).toMatchObject(outcome);
  expect(t.sent).toEqual(sent);
});

test('a canary of mismatched letters fails if the destination keeps its old values', async () => {
  const t = await running({
    flow: { mode: 'latest', reconcile: { compare: 'total' } },
    destination: { idempotency: 'upsert' },
  });
  range(7).forEach((id) => (t.order(id), t.invoice(id, { total: 99 })));
  await t.reconcile();
  t.fault = () => 'silent';
  expect(await t.replay()).toMatchObject({ stop: { code: 'canary-failed' }, remaining: 2 });
});
