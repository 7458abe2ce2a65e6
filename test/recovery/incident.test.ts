import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/cli.ts';
import { DAY, HOUR, MINUTE, WHO, range, running } from '../support/recovery.ts';

const holdsOf = async (t) => (await t.counts()).holds.map(({ name }) => name);
const because = (reason) => ({ ...WHO, reason });

test('step 3 cannot be skipped, and the incident can be abandoned with a reason', async () => {
  const t = await running({ destination: { idempotency: 'none' } });
  t.order(1);
  const incident = await t.recover({ acceptDuplicates: true, checked: 'Trust me.' });
  expect(incident).toMatchObject({
    closed: false,
    stop: { code: 'not-idempotent', advice: expect.stringContaining('idempotency: find') },
  });
  expect(incident.steps.map(({ state }) => state).join()).toBe('done,done,stopped,todo,todo,todo');
  expect([t.sent, await holdsOf(t)]).toEqual([[], []]);
  expect((await t.recover()).id).toBe(incident.id);

  await expect(t.recovery.abandon('invoices', because(''))).rejects.toThrow(/needs a reason/);
  expect(await t.recovery.abandon('invoices', because('Done by hand.'))).toMatchObject({ state: 'abandoned' });
  expect(await holdsOf(t)).toEqual([]);
  expect(await t.recovery.report(incident.id, 'markdown')).toContain('Abandoned: Done by hand.');
});

test('it needs an owner and a window before it holds anything', async () => {
  const t = await running({}, { owner: undefined });
  await expect(t.recover()).rejects.toMatchObject({ code: 'owner_required' });
  await expect(t.recover({ owner: 'Your Name', from: undefined })).rejects.toMatchObject({ code: 'window_required' });
  expect(await holdsOf(t)).toEqual([]);
});

test('the proposed window starts before the first failure', async () => {
  const t = await running();
  const failedAt = Date.now();
  await t.deliver([t.order(1, { total: -1 })]);
  const { window, evidence } = await t.recovery.propose('invoices');
  expect(window.from).toBeLessThanOrEqual(failedAt - 4 * MINUTE);
  expect(window.from).toBeGreaterThan(failedAt - HOUR);
  expect(evidence.join()).toMatch(/1 attempt failed/);
});

test("its hold lets through the replay, then the window's backlog, and later work only once it has closed", async () => {
  const t = await running({ destination: { concurrency: 1 } });
  await t.app.engine.store.hold({ flow: 'invoices', name: 'restore', who: 'restore', reason: null });
  await t.app.addMany('invoices', [t.order(1), t.order(2)]);
  t.order(3);
  const to = Date.now();
  let sentAtCount;
  t.fault = async ({ id }) => id === 3 && (await t.app.add('invoices', { id: 4 }));
  const onProgress = ({ steps }) => steps[5].state === 'done' && (sentAtCount ??= [...t.sent]);
  expect(await t.recover({ to, onProgress })).toMatchObject({ closed: true, after: { counts: { matched: 3 } } });
  expect(sentAtCount).toEqual([3, 1, 2]);
  await eventually(() => expect(t.sent).toEqual([3, 1, 2, 4]));
});

test('it closes only when every difference is gone or explained, and reports them as text', async () => {
  const t = await running({ flow: { reconcile: { amount: 'total' } } });
  const hostile = '<script>|*x*';
  range(2).forEach(() => t.invoice(hostile));
  t.order(hostile);
  t.order(2, { total: -1 });
  t.order(3);
  const open = await t.recover();
  expect(open).toMatchObject({
    stop: { code: 'differences' },
    after: { counts: { matched: 1, missing: 1, duplicated: 1 } },
  });
  await t.recovery.discardLetters({ flow: 'invoices' }, because('A refund, booked by hand.'));
  expect(await t.recover()).toMatchObject({ closed: false });
  await t.recovery.explain(open.after.id, { keys: [hostile] }, because('Credited.'));
  const { id, closed } = await t.recover();
  expect([id, closed, await holdsOf(t)]).toEqual([open.id, true, []]);

  const markdown = await t.recovery.report(id, 'markdown');
  const html = await t.recovery.report(id, 'html');
  for (const words of ['Your Name', 'Credited. (tester)', 'A refund, booked by hand.', '19.00', '30.00']) {
    expect([markdown, html]).toEqual([expect.stringContaining(words), expect.stringContaining(words)]);
  }
  expect(markdown).toContain(String.raw`\<script\>\|\*x\*`);
  expect(html).not.toContain('<script>');
});

test("where the destination cannot be read, it closes only on a person's count", async () => {
  const t = await running({ destination: { idempotency: 'upsert', find: undefined, list: undefined } });
  t.order(1);
  expect(await t.recover()).toMatchObject({ stop: { code: 'unverified' } });
  const incident = await t.recover({ checked: 'One invoice.' });
  expect(incident.closed).toBe(true);
  expect(await t.recovery.report(incident.id, 'markdown')).toMatch(/Unverified[^]*One invoice\./);
});

test('a flow has one recovery running at a time, and an interrupted one carries on', async () => {
  const t = await running({ destination: { timeout: '30s' } });
  range(8).forEach((id) => t.order(id));
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  t.fault = () => gate;
  const controller = new AbortController();
  const first = t.recover({ signal: controller.signal });
  await eventually(() => expect(t.sent).toHaveLength(5));
  await expect(t.recover()).rejects.toMatchObject({ code: 'busy' });
  expect(await t.recovery.isBusy('invoices')).toBe(true);
  controller.abort(new Error('Interrupted.'));
  release();
  await expect(first).rejects.toThrow('Interrupted.');
  expect(await t.recover()).toMatchObject({ closed: true });
  expect([t.invoiced(), (await t.recovery.incidents()).items.length]).toEqual([range(8), 1]);
});

test('a window that ends in the future closes while new orders keep coming', async () => {
  let next = 2;
  const list = async () => {
    await delay(2);
    await t.app.add('invoices', t.order(next++));
    return t.orders;
  };
  const t = await running({ source: { list } });
  t.order(1);
  expect(await t.recover({ to: Date.now() + HOUR })).toMatchObject({
    closed: true,
    after: { counts: { matched: 2, inFlight: 1 } },
  });
});

test('a missing key that was explained after a dry run is not sent', async () => {
  const t = await running();
  range(2).forEach((id) => t.order(id));
  const { id } = await t.reconcile({ dryRun: true });
  await t.recovery.explain(id, { keys: ['1'] }, because('Booked by hand under another number.'));
  expect(await t.recover()).toMatchObject({ closed: true });
  expect(t.sent).toEqual([2]);
});

async function withBacklog(count: number, changes = {}) {
  const t = await running(changes);
  await t.app.engine.store.hold({ flow: 'invoices', name: 'restore', who: 'restore', reason: null });
  await t.app.addMany(
    'invoices',
    range(count).map((id) => t.order(id)),
  );
  return t;
}

test('a backlog goes out only after a canary of it is seen at the destination, once', async () => {
  const t = await withBacklog(20);
  t.fault = ({ id }) => void t.invoice(id);
  expect((await t.recover()).stop).toMatchObject({ code: 'canary-failed', reason: expect.stringMatching(/than once/) });
  expect([t.sent.toSorted(), (await t.counts()).waiting]).toEqual([range(5), 15]);
  t.fault = () => undefined;
  expect((await t.recover()).after.counts).toMatchObject({ matched: 15, duplicated: 5 });
});

test('a backlog that came after the window, with orders of the window, has a canary too', async () => {
  const t = await withBacklog(20);
  t.fault = ({ id }) => void t.invoice(id);
  expect((await t.recover({ to: Date.now() - MINUTE })).stop.code).toBe('canary-failed');
  expect(t.sent.toSorted()).toEqual(range(5));
});

test("a backlog's canary is taken from the jobs that are due, so a later one does not keep the rest back", async () => {
  const t = await withBacklog(0);
  await t.app.add('invoices', t.order(99), { delay: '1h' });
  await t.app.addMany(
    'invoices',
    range(12).map((id) => t.order(id)),
  );
  expect([(await t.recover()).stop.code, t.invoiced()]).toEqual(['not-due', range(12)]);
});

test("an order group whose first job is not due does not keep the other groups' backlog back", async () => {
  const t = await withBacklog(0, { flow: { order: 'body.group' } });
  await t.app.add('invoices', t.order(90, { group: 0 }), { delay: '1h' });
  const orders = [
    ...range(5, 91).map((id) => t.order(id, { group: 0 })),
    ...range(6).map((id) => t.order(id, { group: id })),
  ];
  await t.app.addMany('invoices', orders);
  expect([(await t.recover()).stop.code, t.invoiced()]).toEqual(['not-due', range(6)]);
});

test('where the destination cannot be read, a backlog waits for a look at its canary', async () => {
  const t = await withBacklog(12, { destination: { idempotency: 'upsert', find: undefined, list: undefined } });
  expect([(await t.recover()).stop.code, t.invoiced()]).toEqual(['needs-look', range(5)]);
  expect([(await t.recover({ checked: 'Twelve.' })).closed, t.invoiced()]).toEqual([true, range(12)]);
});

test.each(['list is broken', 'records are lost'])(
  "a destination that lists nothing gets nothing twice without a person's word (its %s)",
  async (fault) => {
    let isBroken = false;
    const t = await running({
      destination: { idempotency: 'key', find: undefined, list: () => (isBroken ? [] : t.invoices) },
    });
    await t.deliver(range(7).map((id) => t.order(id)));
    isBroken = fault === 'list is broken';
    if (!isBroken) t.invoices.length = 0;
    const { id, stop } = await t.recover();
    expect([stop.code, t.sent.length]).toEqual(['empty-destination', 7]);
    expect(await t.recovery.report(id, 'markdown')).toContain('showed no record at all');
    const acceptDuplicates = !isBroken;
    isBroken = false;
    expect([(await t.recover({ acceptDuplicates })).closed, t.invoiced()]).toEqual([true, range(7)]);
  },
);

test.each(['recover', 'replay'])(
  '%s does not take an empty list as proof that a job in doubt is absent',
  async (way) => {
    let isBroken = true;
    const list = () => (isBroken ? [] : t.invoices);
    const t = await running({
      destination: { idempotency: 'key', keyLifetime: '1ms', timeout: '50ms', find: undefined, list },
    });
    t.fault = ({ id }) => (id === 2 && t.invoice(id) ? Promise.reject(new Error('Reset')) : undefined);
    await t.deliver(range(2).map((id) => t.order(id)));
    t.fault = () => undefined;
    const { stop } = await t[way]();
    expect([stop.code, t.invoiced()]).toEqual(['empty-destination', [1, 2]]);
    isBroken = false;
    expect([(await t[way]()).stop, t.invoiced(), await t.letters()]).toEqual([null, [1, 2], []]);
  },
);

test('an empty list does not clear an old order that Refloat never sent, beside jobs that were delivered', async () => {
  let isBroken = true;
  const t = await running({
    destination: { idempotency: 'key', find: undefined, list: () => (isBroken ? [] : t.invoices) },
  });
  await t.deliver([t.order(1)]);
  t.invoice(t.order(2).id, { at: Date.now() - 300 * DAY });
  await t.reconcile();
  expect([(await t.replay()).stop.code, t.invoiced()]).toEqual(['empty-destination', [1, 2]]);
  isBroken = false;
  expect([(await t.replay()).stop, t.invoiced(), await t.letters()]).toEqual([null, [1, 2], []]);
});

test('a secret that holds markup is in neither form of the report', async () => {
  const t = await running({ destination: { idempotency: 'none' } });
  const secret = 'pa<ss>&w_rd*9921';
  t.app.engine.secrets.add(secret);
  const { id } = await t.recover();
  await t.recovery.abandon('invoices', because(`The password is now ${secret}`));
  for (const format of ['markdown', 'html']) {
    const report = await t.recovery.report(id, format);
    expect([report.includes('The password is now'), report.includes('9921')]).toEqual([true, false]);
  }
});

test('a report says which installation it is about', async () => {
  const t = await running({}, { name: 'Corner <Shop>' });
  const { id } = await t.recover();
  expect(await t.recovery.report(id, 'markdown')).toMatch(/^# Corner \\?<Shop\\?>: /);
  expect(await t.recovery.report(id, 'html')).toMatch(/<title>Corner &(lt|#60);Shop/);
});
