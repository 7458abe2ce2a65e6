import { describe, expect, test } from 'vitest';
import { bothStores, testApp, THREADED } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { running, WHO } from '../support/recovery.ts';
import { codesOf, handled, hookFlow, ids, pass } from './support.ts';

const levels = ({ level, wrong, lost, next }) => [level, wrong.level, lost.level, next.level];
const GREEN = Array(4).fill('green');

describe('deliveries that only fail', () => {
  async function failingApp(destination = {}) {
    const erp = { status: 500 };
    const { url } = await serveHttp(({ body }) => ({ status: String(body).includes('refund') ? 200 : erp.status }));
    const flow = { to: 'erp', key: 'body.id', retry: { backoff: ['10m'] } };
    const app = await testApp({
      destinations: { erp: { http: { url }, idempotency: 'key', ...destination } },
      flows: { invoices: flow, refunds: flow },
    });
    return { app, erp };
  }

  test.each([{}, { hold: 0 }])('warn from the second in a row, until one succeeds (%o)', async (destination) => {
    const { app, erp } = await failingApp(destination);
    await app.add('invoices', { id: 1 });
    await app.drain();
    expect(levels(await app.doctor.verdict())).toEqual(GREEN);
    await app.add('invoices', { id: 2 });
    await app.advance('3m');
    const verdict = await app.doctor.verdict();
    expect(levels(verdict)).toEqual(['warning', 'warning', 'green', 'warning']);
    expect(verdict.findings).toMatchObject([
      {
        code: 'failing',
        flows: ['invoices'],
        evidence: expect.stringMatching(/last 2 attempts.*500.*2 jobs are waiting/),
      },
    ]);
    expect(verdict.lost.detail).toBe('2 unfinished jobs are safe on disk.');
    expect((await app.jobs({ flow: 'invoices' })).items[0].reason).toContain('500');
    erp.status = 200;
    await app.advance('15m');
    expect(levels(await app.doctor.verdict())).toEqual(GREEN);
  });

  test("one job's retries count, and another flow's success hides nothing", async () => {
    const { app } = await failingApp();
    await app.add('invoices', { id: 1 });
    await app.advance('15m');
    await app.add('refunds', { id: 'refund' });
    await app.drain();
    expect(await codesOf(app)).toEqual(['failing']);
    expect((await app.doctor.verdict({ flow: 'refunds' })).level).toBe('green');
  });
});

describe('later states of a record', () => {
  const ORDER = { id: 501, status: 'processing', total: '29.90', note: '' };

  async function afterUpdate(flow: object, update: object) {
    const app = await testApp(hookFlow(flow, { webhook: { provider: 'none' }, list: () => [] }));
    await app.post('shop', ORDER);
    await app.drain();
    await app.post('shop', { ...ORDER, status: 'completed', ...update });
    await app.advance('1s');
    return app;
  }

  test.each([
    ['it is passed on whole', {}, { note: 'Left at the door' }],
    ['the compared amount is only spelt otherwise', { reconcile: { amount: 'total' } }, { total: '29.9' }],
    ['the transform would send the same', { transform: '{ "order": body.id, "total": body.total }' }, {}],
    ['only a value of chance differs', { transform: '{ "order": body.id, "nonce": $random() }' }, {}],
  ])('are quiet when %s', async (_, flow, update) => {
    const app = await afterUpdate(flow, update);
    expect((await app.counts('orders')).conflicts).toBe(1);
    expect(levels(await app.doctor.verdict())).toEqual(GREEN);
  });

  test.each([
    ['a compared field', { reconcile: { amount: 'total' } }, 'total'],
    ['an expected field', { transform: '{ "order": body.id }', reconcile: { expect: { due: 'body.total' } } }, 'due'],
    ['what the transform would send', { transform: '{ "order": body.id, "due": body.total }' }, 'due'],
  ])('stand until acknowledged when they change %s', async (_, flow, field) => {
    const app = await afterUpdate({ ...flow, reconcile: { every: false, ...flow.reconcile } }, { total: '35.00' });
    await app.advance('6m');
    await app.advance('60d');
    const [finding, ...others] = await app.doctor.examine();
    expect([finding.code, finding.severity, others]).toEqual(['conflicts', 'warning', []]);
    expect(finding.evidence).toContain(`501 (${field})`);
    expect(finding.advice).not.toMatch(/widen|replay/);
    await app.doctor.acknowledge(finding.id);
    expect(await codesOf(app)).toEqual([]);
  });

  test('a further state does not bring back a change that was acknowledged, and another change does', async () => {
    const app = await afterUpdate({ reconcile: { amount: 'total' } }, { total: '35.00' });
    await app.doctor.acknowledge((await app.doctor.examine())[0].id);
    await app.post('shop', { ...ORDER, status: 'archived', total: '35.00' });
    expect(await codesOf(app)).toEqual([]);
    await app.post('shop', { ...ORDER, total: '0.00' });
    expect(await codesOf(app)).toEqual(['conflicts']);
  });

  test('a change that was made at the destination too ends once everything has been compared', async () => {
    const t = await running({ flow: { reconcile: { amount: 'total' } } });
    const order = t.order(1);
    await t.deliver([order]);
    await t.deliver([Object.assign(order, { total: 12 })]);
    expect(await codesOf(t.app)).toEqual(['conflicts']);
    await t.recovery.reconcile('invoices', WHO);
    expect(await codesOf(t.app)).toEqual(['reconcile-differences']);
    t.invoices[0].total = 12;
    await t.recovery.reconcile('invoices', WHO);
    expect(await codesOf(t.app)).toEqual([]);
  });

  test('a change that is taken back ends by that', async () => {
    const app = await afterUpdate({ reconcile: { amount: 'total' } }, { total: '35.00' });
    expect(await codesOf(app)).toEqual(['conflicts']);
    await app.post('shop', { ...ORDER, status: 'completed' });
    expect(await codesOf(app)).toEqual([]);
  });

  test("a program's own second payload under one key is no later state", async () => {
    const app = await testApp({ flows: { sync: handled() } });
    await app.addMany('sync', [
      { id: 1, total: 5 },
      { id: 1, total: 6 },
    ]);
    expect(await codesOf(app)).toEqual(['conflicts']);
  });
});

describe.each(bothStores(THREADED))('acknowledging on $kind', ({ location }) => {
  test('names what the person saw, says who was first, and goes into the history', async () => {
    const options = { store: location(), ...hookFlow({}, { webhook: { provider: 'none', maxBody: '1KB' } }) };
    const [first, second] = [await testApp(options), await testApp(options)];
    async function refuseOne() {
      await first.post('shop', { note: 'x'.repeat(2000) });
      await pass(first, 2);
      await pass(second, 2);
      await expect.poll(async () => (await first.status()).sources.shop.tooLarge).toBe(++refused);
      return (await second.doctor.verdict()).findings[0].id;
    }
    let refused = 0;
    const seen = await refuseOne();
    const current = await refuseOne();
    await expect(second.doctor.acknowledge(seen)).rejects.toMatchObject({ code: 'finding_changed' });
    for (const id of ['', 'events-refused', 'no-worker:workers@1'])
      await expect(second.doctor.acknowledge(id)).rejects.toMatchObject({ code: 'unknown_finding' });

    const tries = await Promise.allSettled([
      first.doctor.acknowledge(current, { who: 'Warehouse', reason: 'A test order' }),
      second.doctor.acknowledge(current, { who: 'Accounts', reason: 'A test order' }),
    ]);
    const { who } = tries.find(({ value }) => value).value;
    expect(tries.find(({ reason }) => reason).reason.message).toBe(`${who} has already acknowledged it.`);
    const verdict = await second.doctor.verdict();
    expect([levels(verdict), verdict.lost.text]).toEqual([GREEN, 'No new sign of a loss']);
    expect(verdict.acknowledged).toMatchObject([{ code: 'events-refused', who, flows: ['orders'] }]);
    expect(await first.engine.store.listActions('orders', 10)).toMatchObject([{ action: 'acknowledge', who }]);
    expect(await refuseOne()).toMatch(/^events-refused:shop@/);
  });
});

test('figures that cannot be read are never green', async () => {
  const app = await testApp(hookFlow());
  await app.addMany('orders', ids(1));
  app.engine.store.snapshot = () => Promise.reject(new Error('I/O error'));
  const verdict = await app.doctor.verdict();
  expect([levels(verdict), verdict.wrong.detail]).toEqual([
    ['critical', 'critical', 'unknown', 'critical'],
    'It touches orders.',
  ]);
});
