import { describe, expect, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { erase } from '../../src/engine/upkeep/index.ts';
import { THREADED, bothStores } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { books, lostReply } from '../support/ledger.ts';
import { DAY, WHO, range } from '../support/recovery.ts';

const IN_CENTS = '{"id": body.id, "total": body.total * 100}';

describe.each(bothStores(THREADED))('there is always a way forward, on $kind', ({ location }) => {
  async function withWrongInvoices(count, destination = {}) {
    const t = books(location());
    await t.start({ flow: { transform: IN_CENTS } });
    await t.hook(
      range(count).map((id) => t.order(id)),
      '1m',
    );
    const updated = [];
    function update({ total }, { record }) {
      updated.push(record.order);
      t.invoices.find(({ order }) => order === record.order).total = total;
    }
    await t.start({ destination: { update, ...destination }, flow: { reconcile: { amount: 'total' } } });
    expect(await t.reconcile()).toMatchObject({ counts: { mismatched: count }, filed: count });
    return Object.assign(t, { updated });
  }

  test('mismatched records are corrected through `update`, behind a canary', async () => {
    const t = await withWrongInvoices(30);
    expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 30, canary: { isVerified: true } });
    expect(t.invoices.map(({ total }) => total)).toEqual(Array(30).fill(10));
    expect((await t.reconcile()).counts).toMatchObject({ matched: 30 });
    expect(await t.findings()).toEqual([]);
  });

  test('an `update` that changes nothing stops at the canary', async () => {
    let calls = 0;
    const t = await withWrongInvoices(12, { update: () => void calls++ });
    expect(await t.replay()).toMatchObject({ stop: { code: 'canary-failed' }, delivered: 0, failed: 5 });
    expect([calls, t.invoices.length, (await t.letters()).length]).toEqual([5, 12, 12]);
  });

  test('new orders go ahead of repairs', async () => {
    const turns = [];
    const t = await withWrongInvoices(20, {
      concurrency: 1,
      handler: (order) => (turns.push('new'), t.write(order)),
      async update({ total }, { record }) {
        if (turns.push('repair') === 6) await t.app.add('invoices', t.order(99));
        t.invoices.find(({ order }) => order === record.order).total = total;
      },
    });
    await t.replay();
    expect(turns.indexOf('new')).toBeGreaterThan(5);
    expect(turns.indexOf('new')).toBeLessThan(12);
  });

  test('an HTTP `update` is addressed by the record that was found', async () => {
    const api = await serveHttp(({ text }) => void (t.invoices[0].total = JSON.parse(text).total));
    const update = { http: { method: 'PUT', url: `${api.url}/invoices/{record.order}` } };
    const t = await withWrongInvoices(1, { update });
    expect(await t.replay()).toMatchObject({ delivered: 1 });
    expect(api.requests).toMatchObject([{ method: 'PUT', url: { pathname: '/invoices/1' } }]);
  });

  test('a mended transform gets a new Idempotency-Key, where the refusal is kept under the old one', async () => {
    const t = books(location());
    const refused = new Set();
    function handler(order, { idempotencyKey }) {
      if (order.total === undefined) refused.add(idempotencyKey);
      if (refused.has(idempotencyKey)) throw new PermanentError('total is required');
      t.write(order);
    }
    const destination = { handler, idempotency: 'key' };
    await t.start({ destination, flow: { transform: '{"id": body.id}' } });
    await t.hook(range(8).map((id) => t.order(id)));
    await t.start({ destination });
    expect(await t.replay()).toMatchObject({ state: 'finished', delivered: 8 });
    expect(t.invoiced()).toEqual(range(8));
  });

  test.each([
    [{ stepsDone: ['email'] }, ['email', 'archive']],
    [{ stepsAgain: ['email'] }, ['email', 'email', 'archive']],
    [{}, ['email']],
  ])('a step in doubt waits for a ruling: %o', async (ruling, expected) => {
    const t = books(location());
    const effects = [];
    async function handler(order, job) {
      await job.step('invoice', () => t.write(order));
      await job.step('email', () => (effects.push('email') === 1 ? lostReply() : 0), { idempotency: 'none' });
      await job.step('archive', () => effects.push('archive'));
    }
    await t.start({ destination: { handler, idempotency: 'upsert' } });
    await t.hook([t.order(1)], '5m');
    await t.reconcile();
    await t.replay(ruling);
    expect([t.invoiced(), effects]).toEqual([[1], expected]);
  });

  test('after one look at a destination that cannot be read, a recovery sends the rest', async () => {
    const t = books(location());
    await t.start({ destination: { idempotency: 'upsert', find: undefined, list: undefined } });
    range(30).forEach((id) => t.order(id));
    expect(await t.recover()).toMatchObject({ stop: { code: 'needs-look' } });
    expect(t.invoices).toHaveLength(5);
    await t.recover();
    expect(t.invoiced()).toEqual(range(30));
  });

  test("a quiet shop's next run is complete after old orders were recovered", async () => {
    const t = books(location());
    await t.start();
    range(12).forEach((id) => t.order(id, { at: t.clock.now() - 5 * DAY }));
    expect(await t.recover({ from: t.clock.now() - 6 * DAY })).toMatchObject({ closed: true });
    await t.app.advance('1h');
    expect(await t.reconcile()).toMatchObject({ complete: true, unexplained: 0 });
  });

  test('reconciling shares the rate limit with deliveries', async () => {
    const t = books(location());
    const calls = [];
    const destination = {
      rateLimit: '10/s',
      list: undefined,
      handler: (order) => (calls.push(t.clock.now()), t.write(order)),
      find: () => (calls.push(t.clock.now()), []),
    };
    await t.start({ destination });
    range(30).forEach((id) => t.order(id));
    for (const id of range(30, 100)) await t.app.add('invoices', { id });
    await t.reconcile();
    await t.app.advance('10s');
    expect(calls.length).toBeGreaterThanOrEqual(60);
    expect(Math.max(...calls.map((at) => calls.filter((other) => other >= at && other < at + 1000).length))).toBe(10);
  });

  test('`reconcile.cron` sets the hour', async () => {
    const t = books(location());
    await t.start({ flow: { reconcile: { cron: '30 2 * * *' } } });
    for (let halves = 0; halves < 96; halves++) await t.app.advance('30m');
    const { items } = await t.app.recovery.runs('invoices');
    expect(items.map(({ startedAt }) => new Date(startedAt).toISOString().slice(0, 16))).toEqual([
      '2027-01-06T02:30',
      '2027-01-05T02:30',
    ]);
  });

  test('an attempt keeps what it sent and its reply, capped and concealed, until it is erased', async () => {
    const token = 'tok_4f9a8b7c6d5e4f3a';
    const api = await serveHttp(() => ({ body: JSON.stringify({ number: 'INV-7', token, pad: 'x'.repeat(99_999) }) }));
    const t = books(location());
    const http = { url: api.url, auth: { bearer: token } };
    await t.start({ destination: { handler: undefined, http }, flow: { transform: IN_CENTS } });
    const { id } = await t.app.add('invoices', t.order(1));
    await expect.poll(async () => (await t.app.drain(), (await t.app.job(id)).state)).toBe('done');
    const [{ sent, reply }] = (await t.app.job(id)).tries;
    expect(sent).toBe('{"id":1,"total":1000}');
    expect(reply).toContain('INV-7');
    expect(reply).not.toContain(token);
    expect(reply.length).toBeLessThan(10_000);
    await erase(t.app.engine, { flow: 'invoices', keys: ['1'] }, WHO);
    expect(JSON.stringify(await t.app.job(id))).not.toMatch(/INV-7|1000}/);
  });
});
