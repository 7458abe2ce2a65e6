import { describe, expect, test } from 'vitest';
import { decide } from '../../src/core/ledger.ts';
import { PermanentError, RetryAfterError } from '../../src/index.ts';
import { THREADED, bothStores } from '../support/app.ts';
import { books, lostReply } from '../support/ledger.ts';
import { WHO, range } from '../support/recovery.ts';

describe.each(bothStores(THREADED))('recovering never duplicates, on $kind', ({ location }) => {
  async function restoredAfterTwentyMore() {
    const t = books(location());
    await t.start();
    await t.hook(range(10).map((id) => t.order(id)));
    const file = await t.backUp();
    const later = range(20, 11).map((id) => t.order(id));
    await t.hook(later, '1m');
    await t.restore(file, location());
    return { t, later };
  }

  test('keys that a reconciliation matched are known from then on', async () => {
    const { t, later } = await restoredAfterTwentyMore();
    expect(await t.recover()).toMatchObject({ closed: true, after: { counts: { matched: 30 } } });
    expect(await t.app.add('invoices', later[0])).toMatchObject({ status: 'duplicate' });
    await t.hook(later, '1m');
    expect(t.invoiced()).toEqual(range(30));
  });

  test('repeats that arrive while a restored store is held are closed, not sent', async () => {
    const { t, later } = await restoredAfterTwentyMore();
    await t.hook([...range(5, 31).map((id) => t.order(id)), ...later]);
    expect(await t.recover()).toMatchObject({ closed: true });
    await t.app.advance('1m');
    expect(t.invoiced()).toEqual(range(35));
  });

  test('after a restore, a key that the store forgot is looked for even if nobody reconciles', async () => {
    const { t, later } = await restoredAfterTwentyMore();
    await t.app.resume('invoices');
    await t.hook([...later, t.order(31)], '1m');
    expect(t.invoiced()).toEqual(range(31));
  });

  test('under `none` with only a list, repeats during the hold after a restore are not sent by a resume', async () => {
    const t = books(location());
    const changes = { destination: { idempotency: 'none', find: undefined } };
    await t.start(changes);
    await t.hook([t.order(1)]);
    const file = await t.backUp();
    await t.hook([t.order(2)], '1m');
    await t.restore(file, location(), changes);
    await t.hook([t.orders[1], t.order(3)]);
    await t.app.resume('invoices');
    await t.app.advance('1m');
    expect(await t.replay()).toMatchObject({ alreadyThere: 1, delivered: 1 });
    expect(t.invoiced()).toEqual(range(3));
  });

  test('orders that were booked by hand are not sent when their incident is abandoned', async () => {
    const t = books(location());
    let isDown = true;
    const handler = (order) => (isDown ? Promise.reject(new RetryAfterError('10m')) : t.write(order));
    await t.start({ destination: { handler } });
    await t.hook(range(6).map((id) => t.order(id)));
    expect((await t.recover()).closed).toBe(false);
    t.orders.slice(1).forEach(t.write);
    isDown = false;
    await t.app.recovery.abandon('invoices', { ...WHO, reason: 'Booked by hand' });
    await t.app.advance('1h');
    expect(t.invoiced()).toEqual(range(6));
  });

  test('a dry run records nothing', async () => {
    const t = books(location());
    await t.start();
    t.write(t.order(1));
    expect((await t.reconcile({ dryRun: true })).counts.matched).toBe(1);
    expect(await t.app.add('invoices', t.orders[0])).toMatchObject({ status: 'added' });
  });

  test.each(['find', 'key'])('a read that lags behind writes proves no absence, under %s', async (idempotency) => {
    const t = books(location(), { lagMs: 3000 });
    await t.start({ destination: { idempotency } });
    for (const id of range(18)) await t.hook([t.order(id)], '100ms');
    expect(await t.recover()).toMatchObject({ closed: true, after: { counts: { matched: 18 } } });
    expect(t.invoiced()).toEqual(range(18));
  });

  test('doubt is judged by the terms of the send, not by a later `idempotency`', async () => {
    const t = books(location());
    await t.start({ destination: { idempotency: 'none' } });
    t.afterWrite = lostReply;
    await t.hook(range(4).map((id) => t.order(id)));
    expect(await t.letters()).toHaveLength(4);
    t.afterWrite = () => {};
    await t.start({ destination: { idempotency: 'key' } });
    expect(await t.recover()).toMatchObject({ closed: true, after: { counts: { matched: 4 } } });
    expect(t.invoiced()).toEqual(range(4));
  });

  test('nor does a later `key` let such a letter go where nothing can be read', async () => {
    const t = books(location());
    const unreadable = { find: undefined, list: undefined };
    await t.start({ destination: { idempotency: 'none', ...unreadable } });
    t.afterWrite = lostReply;
    await t.hook([t.order(1)]);
    await t.start({ destination: { idempotency: 'key', ...unreadable } });
    expect(await t.replay()).toMatchObject({ inDoubt: 1, delivered: 0 });
    expect(t.invoiced()).toEqual([1]);
  });

  test('a doubt that format 1 stored without its terms is looked for, and keeps its header if absent', async () => {
    const t = books(location());
    await t.start({ destination: { idempotency: 'key' } });
    const { policy } = t.app.engine.flows.get('invoices');
    const now = t.clock.now();
    const progress = { doubt: 'sent', tries: 1, firstSentAt: now } as const;
    const after = (records) => decide({ progress, read: { beganAt: now, records } }, policy, now);
    expect(decide({ progress }, policy, now)).toEqual({ to: 'look' });
    expect([after(1), after(0)]).toEqual([{ to: 'close' }, { to: 'send', isAnew: false }]);
  });

  test("a corrected `key` is carried through to the flow's jobs", async () => {
    const t = books(location());
    await t.start({ flow: { key: 'body.number' } });
    await t.hook(range(5).map((id) => t.order(id, { number: `N${id}` })));
    await t.app.pause('invoices');
    await t.hook(range(20, 6).map((id) => t.order(id, { number: `N${id}` })));
    await t.start();
    await t.app.resume('invoices');
    expect(await t.recover()).toMatchObject({ closed: true, after: { counts: { matched: 25 } } });
    await t.hook(t.orders, '1m');
    expect(t.invoiced()).toEqual(range(25));
  });

  test('keys that a change of `key` cannot carry, for want of a payload, are looked for', async () => {
    const t = books(location());
    await t.start({
      destination: { key: 'number', find: undefined, idempotency: 'key' },
      flow: { key: 'body.number' },
    });
    range(3).forEach((id) => t.write(t.order(id, { number: `N${id}` })));
    expect((await t.reconcile()).counts.matched).toBe(3);
    await t.start();
    await t.hook([...t.orders, t.order(4)], '1m');
    expect(t.invoiced()).toEqual(range(4));
  });

  test('a key that is too long to store is looked up whole', async () => {
    const t = books(location());
    await t.start();
    t.afterWrite = lostReply;
    await t.hook([t.order('7'.repeat(401))], '5m');
    expect(t.invoices).toHaveLength(1);
    expect(await t.app.counts('invoices')).toMatchObject({ done: 1 });
  });

  test('an edit that changes the key moves the letter to that key', async () => {
    const t = books(location());
    const handler = (order) => {
      if (!/^\d+$/.test(order.id)) throw new PermanentError('The id is no number');
      t.write(order);
    };
    await t.start({ destination: { handler } });
    await t.hook([t.order('3O10')]);
    const [{ id }] = await t.letters();
    await t.app.recovery.editLetter(id, '{"id":"3010","total":10}', WHO);
    expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 1, canary: { isVerified: true } });
    expect(await t.recover()).toMatchObject({ closed: true });
    await t.hook([t.orders[0], { id: '3010', total: 10 }], '1m');
    expect(t.invoiced()).toEqual(['3010']);
  });

  test('but not to a key that another job has', async () => {
    const t = books(location());
    await t.start({
      destination: { handler: (order) => (order.id === 'x' ? Promise.reject(new PermanentError('No')) : 0) },
    });
    await t.hook([t.order('x'), t.order('7')]);
    const [{ id }] = await t.letters();
    await expect(t.app.recovery.editLetter(id, '{"id":"7"}', WHO)).rejects.toThrow(/7/);
  });

  test('a step under `none` is not run again when its lost invoice is replayed', async () => {
    const t = books(location());
    const mails = [];
    async function handler(order, job) {
      await job.step('invoice', () => t.write(order));
      await job.step('email', () => mails.push(order.id), { idempotency: 'none' });
    }
    await t.start({ destination: { handler } });
    await t.hook([t.order(1), t.order(2)], '1m');
    t.invoices.shift();
    expect((await t.reconcile()).counts).toMatchObject({ missing: 1 });
    expect(await t.replay()).toMatchObject({ delivered: 1 });
    expect([t.invoiced(), mails]).toEqual([
      [1, 2],
      [1, 2],
    ]);
  });

  test('a list that is broken from the start lets one job go, however often it is replayed', async () => {
    const t = books(location());
    await t.start({ destination: { idempotency: 'key', find: undefined, list: () => [] } });
    range(20).forEach((id) => t.write(t.order(id)));
    for (let tries = 0; tries < 4; tries++) expect((await t.recover()).closed).toBe(false);
    expect(t.invoices).toHaveLength(21);
  });

  test('a flow that is new to a destination looks before it sends what a list gave it', async () => {
    const t = books(location());
    await t.start({ source: { webhook: undefined, list: { read: () => t.orders, poll: '1m' } } });
    t.write(t.order(1));
    t.order(2);
    await t.app.advance('5m');
    expect(t.invoiced()).toEqual([1, 2]);
  });
});
