// Each of these takes several things going wrong together. The simulation finds such cases; these keep them mended.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { books, lostReply } from '../support/ledger.ts';
import { WHO, range, running } from '../support/recovery.ts';
import { scratchDir } from '../support/scratch.ts';

const newStore = () => join(scratchDir(), 'refloat.db');
const UNREADABLE = { idempotency: 'key', find: undefined, list: undefined };

/** Books that lose their first reply, and keep their refusal of an order under its Idempotency-Key. */
function stubborn(t) {
  const refused = new Set();
  return async (order, key) => {
    if (order.total > 0 && !refused.has(key)) return void t.write(order);
    if (refused.size < refused.add(key).size) await lostReply();
    throw new PermanentError('HTTP 422');
  };
}

async function refusedInDoubt(t, destination) {
  const app = await t.start({ destination });
  await t.hook([t.order(1, { total: -1 })], '1m');
  await app.recovery.editLetter((await t.letters())[0].id, '{"id":1,"total":10}', WHO);
  expect(await t.replay()).toMatchObject({ failed: 1 });
}

test('a letter in doubt whose refusal is kept under its header is left to a person, where nothing can be read', async () => {
  const t = books(newStore());
  const post = stubborn(t);
  await refusedInDoubt(t, { ...UNREADABLE, handler: (order, job) => post(order, job.idempotencyKey) });
  expect(await t.replay()).toMatchObject({ inDoubt: 1 });
  await t.replay({ acceptDuplicates: true });
  expect(t.invoiced()).toEqual([1]);
});

test('a step that was cut off and is then refused under its old key says how to go on', async () => {
  const t = books(newStore());
  const post = stubborn(t);
  const handler = (order, job) => job.step('invoice', (step) => post(order, step.idempotencyKey));
  await refusedInDoubt(t, { idempotency: 'key', handler });
  await t.replay();
  expect(await t.letters()).toMatchObject([{ reason: expect.stringContaining('--step-again "invoice"') }]);
  await t.replay({ stepsAgain: ['invoice'] });
  expect(t.invoiced()).toEqual([1]);
});

test('an email is not sent again when its invoice is corrected, and then lost', async () => {
  const t = books(newStore());
  let emails = 0;
  async function handler(order, job) {
    await job.step('invoice', () => t.write(order));
    await job.step('email', () => ++emails, { idempotency: 'none' });
  }
  const update = ({ total }) => void (t.invoices[0].total = total);
  await t.start({ destination: { handler, update }, flow: { reconcile: { amount: 'total' } } });
  await t.hook([t.order(1)], '1m');
  for (const mishap of [() => (t.orders[0].total = 20), () => t.invoices.pop()]) {
    mishap();
    await t.reconcile();
    expect(await t.replay()).toMatchObject({ delivered: 1 });
    await t.app.advance('1m');
  }
  expect([t.invoices, emails]).toMatchObject([[{ total: 20 }], 1]);
});

test('after a restore, a repeat whose header has expired is not sent to a destination that cannot be read', async () => {
  const t = books(newStore());
  await t.start({ destination: UNREADABLE });
  const file = await t.backUp();
  await t.hook([t.order(1)], '2d');
  await t.restore(file, newStore(), { destination: UNREADABLE });
  await t.hook(t.orders);
  await t.recover({ from: 0 });
  expect([t.invoiced(), await t.letters()]).toMatchObject([[1], [{ cause: 'in-doubt' }]]);
});

test('a difference outlives a change of key, and closes once it is mended', async () => {
  const t = books(newStore());
  await t.start();
  await t.hook([t.order(1, { ref: 'A' })], '1m');
  t.write(t.order(2, { ref: 'B' }));
  for (const order of t.orders) t.write(order);
  await t.reconcile();
  await t.start({ flow: { key: 'body.ref' }, destination: { key: 'ref', find: undefined, idempotency: 'key' } });
  expect(await t.findings()).toContain('reconcile-differences');
  t.invoices.splice(2);
  await t.app.advance('1m');
  await t.reconcile({ from: undefined });
  expect(await t.findings()).not.toContain('reconcile-differences');
});

test('a change of key does not hand an order to its discarded double', async () => {
  const t = books(newStore());
  const handler = () => Promise.reject(new PermanentError('HTTP 422'));
  const app = await t.start({ destination: { handler } });
  await t.hook([{ id: '1O', ref: 'A' }], '1m');
  await app.recovery.discardLetters({ flow: 'invoices' }, { ...WHO, reason: 'A typing slip.' });
  t.order(10, { ref: 'A' });
  await t.reconcile();
  await t.start({ flow: { key: 'body.ref' }, destination: { key: 'ref' } });
  expect(await t.letters()).toMatchObject([{ key: 'A', cause: 'missing' }]);
});

test('a change of key keeps the job whose steps are unfinished', async () => {
  const t = books(newStore());
  async function handler(order, job) {
    if (order.id !== 10) throw new Error('The reply was lost');
    await job.step('invoice', () => (t.write(order), lostReply()));
  }
  await t.start({ destination: { handler }, flow: { retry: { attempts: 1 } } });
  await t.hook([{ id: '1O', ref: 'A' }, t.order(10, { ref: 'A' })], '1m');
  await t.start({ flow: { key: 'body.ref' }, destination: { handler, key: 'ref' } });
  await t.reconcile();
  expect(await t.letters()).toMatchObject([{ id: 2, key: 'A' }]);
});

test('a source does not seem silent because its events in the window have the old kind of key', async () => {
  const t = books(newStore());
  const settings = { flow: { reconcile: { amount: 'total' } }, destination: { update: () => {} } };
  await t.start(settings);
  const from = t.clock.now();
  await t.hook([t.order(1, { ref: 'A' })], '1h');
  Object.assign(t.orders[0], { total: 20, at: t.clock.now() });
  await t.reconcile();
  await t.start({ flow: { key: 'body.ref' }, destination: { key: 'ref' } });
  expect(await t.reconcile({ from, to: from + 1000 })).toMatchObject({ complete: true });
});

test('a source does not seem silent for lacking an event that a person has discarded', async () => {
  const t = books(newStore());
  const app = await t.start({ destination: { handler: () => Promise.reject(new PermanentError('HTTP 422')) } });
  await t.hook([{ id: '1O' }], '1m');
  expect(await t.reconcile()).toMatchObject({ complete: false });
  await app.recovery.discardLetters({ flow: 'invoices' }, { ...WHO, reason: 'A typing slip.' });
  expect(await t.reconcile()).toMatchObject({ complete: true });
});

test('when a change of key joins two states, the newer version stands, whichever came last', async () => {
  const t = books(newStore());
  const settings = (key) => ({
    destination: { idempotency: 'upsert' },
    flow: { mode: 'latest', version: 'body.version', key },
  });
  await (await t.start(settings('body.id'))).pause('invoices');
  await t.hook([{ id: 1, ref: 'A', version: 2 }]);
  await t.hook([{ id: 2, ref: 'A', version: 1 }]);
  await (await t.start(settings('body.ref'))).resume('invoices');
  await t.app.advance('1m');
  expect(t.invoices).toMatchObject([{ version: 2 }]);
});

test('resuming ends a hold of the breaker that has no job left to probe with', async () => {
  const t = books(newStore());
  const app = await t.start({ destination: { idempotency: 'key' } });
  t.afterWrite = lostReply;
  await app.addMany(
    'invoices',
    range(8).map((id) => t.order(id)),
  );
  await app.drain();
  await t.reconcile();
  const holds = async () => (await app.status()).flows.invoices.holds;
  expect(await holds()).toMatchObject([{ name: 'breaker' }]);
  await app.resume('invoices');
  expect(await holds()).toEqual([]);
});

describe('invoices and refunds in one list', () => {
  const flowOf = (kind, factor = 1) => ({
    transform: `{ "kind": "${kind}", "id": body.id, "total": body.total * ${factor} }`,
    reconcile: { amount: 'total' },
  });
  const both = (t, factor = 1) => ({
    destination: {
      update: ({ total }, { record }) => void (t.invoices.find(({ kind }) => kind === record.kind).total = total),
    },
    flow: flowOf('invoice', factor),
    flows: { refunds: { to: 'books', key: 'body.id', ...flowOf('refund', factor) } },
  });

  test("a refund that the store does not know is not taken for its order's invoice", async () => {
    const t = books(newStore());
    await t.start(both(t));
    t.write({ kind: 'refund', ...t.order(1) });
    expect(await t.reconcile()).toMatchObject({ counts: { matched: 0, missing: 1 } });
  });

  test("an update corrects the flow's own record, though both hold other values than expected", async () => {
    const t = books(newStore());
    await t.start(both(t, 100));
    await t.hook([t.order(1)], '1m');
    await t.app.add('refunds', { id: 1, total: 3 });
    await t.app.advance('1m');
    await t.start(both(t));
    await t.reconcile();
    await t.replay();
    expect(t.invoices).toMatchObject([{ total: 10 }, { total: 300 }]);
  });
});

describe('two flows that write one product', () => {
  const LATEST = { mode: 'latest', version: 'body.version', reconcile: { amount: 'version' } };
  function stock() {
    const t = books(newStore());
    const written = [];
    function handler(product) {
      if (t.isRefusing) throw new PermanentError('HTTP 422');
      written.push(product.version);
      t.invoices = t.invoices.filter(({ order }) => order !== product.id);
      t.write(product);
    }
    const warehouse = { to: 'books', key: 'body.id', ...LATEST, reconcile: false };
    const changes = { destination: { handler, idempotency: 'upsert' }, flow: LATEST, flows: { warehouse } };
    return Object.assign(t, { written, changes, isRefusing: false });
  }

  test("a newer version does not jump ahead of the other flow's older one", async () => {
    const t = stock();
    const app = await t.start(t.changes);
    await app.pause('warehouse');
    await app.add('warehouse', { id: 1, version: 1 });
    await app.add('invoices', { id: 1, version: 1 });
    await app.add('warehouse', { id: 1, version: 2 });
    await app.resume('warehouse');
    await app.advance('1m');
    expect(t.written).toEqual([1, 2]);
  });

  test('a letter that the other flow overtook does not pass for discarded', async () => {
    const t = stock();
    const app = await t.start(t.changes);
    t.isRefusing = true;
    await t.hook([{ id: 1, version: 1 }], '1m');
    await app.add('warehouse', t.order(1, { version: 2 }));
    await app.advance('1m');
    expect(await t.replay()).toMatchObject({ alreadyThere: 1 });
    await app.advance('1m');
    expect(await t.reconcile()).toMatchObject({ counts: { missing: 1, discarded: 0 }, filed: 1 });
  });

  test("a recovery does not wait for ever behind the other flow's incident", async () => {
    const t = stock();
    const app = await t.start(t.changes);
    await app.engine.store.hold({ flow: 'warehouse', name: 'incident', who: 'tester', reason: null });
    await app.add('warehouse', t.order(1, { version: 1 }));
    await t.hook(t.orders, '1m');
    expect(await t.recover()).toMatchObject({ closed: true });
  });

  test('after a restore, the repeat of an old version does not land on the one that was forgotten', async () => {
    const t = stock();
    await t.start(t.changes);
    const file = await t.backUp();
    await t.hook([t.order(1, { version: 2 })], '1m');
    await t.restore(file, newStore(), t.changes);
    await t.recover();
    await t.hook([{ id: 1, version: 1 }], '1m');
    expect(t.written).not.toContain(1);
  });
});

test("a slow request under an incident's hold does not keep the store busy", async () => {
  const t = await running({ destination: { idempotency: 'key', concurrency: 1, timeout: '30s' } });
  const { store } = t.app.engine;
  const { exchange } = store;
  let exchanges = 0;
  store.exchange = (request) => (exchanges++, exchange(request));
  let whileSlow;
  t.fault = async ({ id }) => {
    if (id !== 30) return;
    const before = exchanges;
    for (let asked = 0; asked < 200; asked++) await store.now();
    whileSlow = exchanges - before;
  };
  range(60).forEach((id) => t.order(id));
  expect(await t.recover()).toMatchObject({ closed: true });
  expect(whileSlow).toBeLessThan(20);
});
