import { describe, expect, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { THREADED, bothStores } from '../support/app.ts';
import { books, lostReply } from '../support/ledger.ts';
import { DAY, WHO, range } from '../support/recovery.ts';

const IN_CENTS = '{"id": body.id, "total": $number(body.total) * 100}';

describe.each(bothStores(THREADED))('"matched" is true, on $kind', ({ location }) => {
  test('a transform that changes the amount is a difference, and `expect` is its cure', async () => {
    const t = books(location());
    await t.start({ flow: { transform: IN_CENTS, reconcile: { amount: 'total' } } });
    await t.hook(
      range(20).map((id) => t.order(id)),
      '1m',
    );
    const run = await t.reconcile();
    expect(run).toMatchObject({
      counts: { matched: 0, mismatched: 20 },
      totals: { source: '200.00', destination: '20000.00' },
    });
    const [difference] = await t.differences(run);
    expect(difference.fields).toEqual([{ field: 'total', source: '10', sent: '1000', destination: '1000' }]);
    expect(difference.detail).toContain('expect');
    expect((await t.recover()).closed).toBe(false);
  });

  test('with `expect`, that change is meant', async () => {
    const t = books(location());
    const reconcile = { amount: 'total', expect: { total: 'body.total * 100' } };
    await t.start({ flow: { transform: IN_CENTS, reconcile } });
    await t.hook([t.order(1)], '1m');
    expect(await t.reconcile()).toMatchObject({
      counts: { matched: 1 },
      totals: { source: '1000.00', difference: '0.00' },
    });
  });

  test('where the bug came part way, the wrong invoices are the mismatched ones', async () => {
    const t = books(location());
    await t.start({ flow: { reconcile: { amount: 'total' } } });
    await t.hook([t.order(1), t.order(2)]);
    await t.start({ flow: { transform: IN_CENTS, reconcile: { amount: 'total' } } });
    await t.hook([t.order(3)], '1m');
    expect(await t.differences(await t.reconcile())).toMatchObject([{ kind: 'mismatched', key: '3' }]);
  });

  test('an amount that the source does not have is labelled as checked against the mapping', async () => {
    const t = books(location());
    await t.start({
      flow: { transform: '{"id": body.id, "cents": body.total * 100}', reconcile: { amount: 'cents' } },
    });
    await t.hook([t.order(1)], '1m');
    expect(await t.reconcile()).toMatchObject({ counts: { matched: 1 }, totals: { checkedAgainst: 'mapping' } });
  });

  test('a doubled invoice stays a finding until a read shows it gone', async () => {
    const t = books(location());
    await t.start({ flow: { reconcile: { every: '1h' } } });
    await t.app.advance('10m');
    await t.hook([t.order(1, { at: t.clock.now() })]);
    t.write(t.orders[0]);
    await t.app.advance('5h');
    expect(await t.findings()).toContain('reconcile-differences');
    t.invoices.pop();
    await t.app.advance('2h');
    expect(await t.findings()).toEqual([]);
  });

  test('what was delivered stays expected when the filter no longer takes it', async () => {
    const t = books(location());
    await t.start({ flow: { filter: 'body.status = "processing"' } });
    await t.hook(
      range(6).map((id) => t.order(id, { status: 'processing' })),
      '1m',
    );
    for (const order of t.orders) order.status = 'completed';
    t.invoices.splice(0, 3);
    t.write(t.orders[3]);
    t.write(t.orders[4]);
    expect((await t.reconcile()).counts).toMatchObject({ filtered: 0, missing: 3, duplicated: 2, matched: 1 });
    expect((await t.recover()).closed).toBe(false);
    expect(t.invoiced()).toEqual([1, 2, 3, 4, 4, 5, 5, 6]);
  });

  test('a doubled invoice is a finding even if its letter was discarded', async () => {
    const t = books(location());
    await t.start({ destination: { handler: () => Promise.reject(new PermanentError('No')) } });
    await t.hook([t.order(1)]);
    await t.app.recovery.discardLetters({ flow: 'invoices' }, { ...WHO, reason: 'Entered by hand' });
    t.write(t.orders[0]);
    t.write(t.orders[0]);
    expect((await t.reconcile()).counts).toMatchObject({ duplicated: 1 });
    expect(await t.findings()).toContain('reconcile-differences');
  });

  test('a doubled invoice is seen after a restore, though the filter no longer takes its order', async () => {
    const t = books(location());
    const changes = { flow: { filter: 'body.status = "processing"' } };
    await t.start(changes);
    const file = await t.backUp();
    await t.hook([t.order(1, { status: 'processing' })], '1m');
    t.orders[0].status = 'completed';
    t.write(t.orders[0]);
    await t.restore(file, location(), changes);
    expect(await t.recover()).toMatchObject({ closed: false, after: { counts: { duplicated: 1 } } });
    t.invoices.pop();
    expect(await t.recover()).toMatchObject({ closed: true });
  });

  test('a `latest` flow is compared whole, so an edit at the channel is seen', async () => {
    const t = books(location());
    await t.start({
      destination: { idempotency: 'upsert' },
      flow: { mode: 'latest', reconcile: { compare: 'total' } },
    });
    await t.hook([t.order(1, { at: t.clock.now() - 30 * DAY })], '1m');
    t.invoices[0].total = 99;
    expect((await t.reconcile()).counts).toMatchObject({ mismatched: 1 });
  });

  test("another flow's record under the same key is no evidence", async () => {
    const t = books(location());
    let failures = 1;
    const handler = (payload) => (payload.kind === 'refund' && failures-- > 0 ? lostReply() : t.write(payload));
    const flowOf = (kind) => ({ from: 'shop', to: 'books', key: 'body.id', filter: `body.kind = "${kind}"` });
    await t.start({ destination: { handler }, flow: flowOf('invoice'), flows: { refunds: flowOf('refund') } });
    await t.hook([t.order(501, { kind: 'invoice' })], '1m');
    await t.hook([t.order(501, { kind: 'refund' })], '5m');
    expect(t.invoices.map(({ kind }) => kind)).toEqual(['invoice', 'refund']);
    expect((await t.reconcile()).counts).toMatchObject({ matched: 1, duplicated: 0 });
  });

  test('`latest` flows that write one SKU share its version', async () => {
    const t = books(location());
    const flow = { to: 'books', key: 'body.id', mode: 'latest', version: 'body.version' };
    await t.start({ destination: { idempotency: 'upsert' }, flow, flows: { sales: flow } });
    await t.app.add('sales', { id: 'A', version: 9, stock: 0 });
    await t.app.drain();
    await t.hook([{ id: 'A', version: 1, stock: 10 }], '1m');
    expect(t.invoices.map(({ stock }) => stock)).toEqual([0]);
  });

  test("an id that was edited into another order's hides no loss", async () => {
    const t = books(location());
    await t.start({
      destination: { handler: (order) => (order.id === 3 ? Promise.reject(new PermanentError('No')) : t.write(order)) },
    });
    await t.hook([t.order(3)]);
    await t.app.recovery.editLetter((await t.letters())[0].id, '{"id":4,"total":10}', WHO);
    await t.replay();
    await t.hook([t.order(4)], '1m');
    expect(await t.differences(await t.reconcile())).toMatchObject([
      { key: '4', detail: expect.stringContaining('edited 3 into 4') },
    ]);
  });

  test('an open difference from before the window is read again, and a cancelled letter is pointed out', async () => {
    const t = books(location());
    const handler = (order) => (order.id === 2 ? Promise.reject(new PermanentError('No')) : t.write(order));
    await t.start({ destination: { handler }, flow: { filter: 'body.total > 0', reconcile: false } });
    await t.hook([t.order(1)]);
    t.write(t.orders[0]);
    await t.reconcile();
    await t.app.advance('3d');
    await t.hook([t.order(2)], '1m');
    t.orders[1].total = 0;
    expect(await t.differences(await t.reconcile({ withOpen: true }))).toMatchObject([
      { kind: 'missing', detail: expect.stringContaining('if it was cancelled') },
      { kind: 'duplicated', key: '1' },
    ]);
  });

  test('letters that a replay finds are no longer said to be missing', async () => {
    const t = books(location());
    await t.start();
    t.order(1);
    await t.reconcile();
    t.write(t.orders[0]);
    expect(await t.replay()).toMatchObject({ alreadyThere: 1 });
    expect(await t.findings()).toEqual([]);
  });

  test('two explanations at once are both kept', async () => {
    const t = books(location());
    await t.start();
    await t.hook([t.order(1), t.order(2)], '1m');
    t.orders.forEach(t.write);
    const run = await t.reconcile();
    const explain = (key) => t.app.recovery.explain(run.id, { keys: [key] }, { ...WHO, reason: 'Credited' });
    await Promise.all([explain('1'), explain('2')]);
    expect((await t.app.recovery.run(run.id)).unexplained).toBe(0);
    expect(await t.findings()).toEqual([]);
  });
});
