import { describe, expect, onTestFinished, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { DAY, range, running } from '../support/recovery.ts';
import { scratchDir } from '../support/scratch.ts';

const ANA = { who: 'Ana' };
const BEN = { who: 'Ben' };
const flow = 'invoices';
const holdsOf = async (t) => (await t.counts()).holds.map(({ name }) => name);

/** Two servers on one store, before one shop and one ledger. */
async function twoServers(store, changes = {}) {
  const first = await running(changes, { store });
  const second = await running({}, { store, ...first.options });
  return [first, second.recovery];
}

/** Calls `act` while the destination takes its `count`th write. */
function during(t, count, act) {
  const acted = Promise.withResolvers();
  t.fault = async () => {
    if (t.sent.length === count) acted.resolve(act());
    await new Promise((resolve) => setTimeout(resolve, 10));
  };
  return acted.promise;
}

async function inStore(kind, work) {
  if (kind === 'sqlite') return work(`${scratchDir()}/refloat.db`);
  const server = await startPostgres();
  onTestFinished(() => server.stop());
  return work(server.url);
}

describe.each(postgresAvailable ? ['sqlite', 'postgres'] : ['sqlite'])(
  'two operators on two servers, on %s',
  (kind) => {
    const SLOW = { destination: { concurrency: 1, timeout: '5s', readLag: '10ms' } };

    test.each(['replay', 'recover'])('once Stop has returned, a %s sends nothing more', (work) =>
      inStore(kind, async (store) => {
        const [t, other] = await twoServers(store, SLOW);
        range(130).forEach((id) => t.order(id));
        await t.reconcile();
        const stopping = during(t, 25, () => other.stop(flow, BEN));
        await expect(t[work]()).rejects.toThrow('Ben stopped it.');
        await stopping;
        const sent = t.sent.length;
        expect(sent).toBeLessThan(130);
        expect(await t.counts()).toMatchObject({ waiting: 0, running: 0, openLetters: 130 - sent });
        expect(await other.lastReplay(flow)).toMatchObject({ delivered: sent, queued: 0 });

        t.fault = () => {};
        const result = await t[work]();
        expect(t.invoiced()).toEqual(range(130));
        expect(result.replay ?? result).toMatchObject({ delivered: work === 'recover' ? 130 : 130 - sent });
      }),
    );

    test('Carry on after someone has abandoned does nothing, and neither does a second Start', () =>
      inStore(kind, async (store) => {
        const [t, other] = await twoServers(store);
        range(20).forEach((id) => t.order(id));
        t.fault = () => 'silent';
        const { id } = await t.recover({ ...ANA, incident: null });
        const start = { ...BEN, from: Date.now() - DAY, owner: 'Ben' };
        await expect(other.recover(flow, { ...start, incident: null })).rejects.toThrow(/^Ana has opened/);
        expect((await other.recover(flow, start)).log.map(({ text }) => text)).toContain(
          'Ben took over from Your Name.',
        );

        await t.recovery.abandon(flow, { ...ANA, reason: 'By hand.', incident: id });
        t.sent.length = 0;
        await expect(other.recover(flow, { ...BEN, incident: id })).rejects.toThrow(/^Ana has ended.*By hand/);
        expect([t.sent, (await other.incidents()).items.length]).toEqual([[], 1]);
      }));

    test('a second edit or explanation is refused with the name of the first', () =>
      inStore(kind, async (store) => {
        const [t, other] = await twoServers(store);
        await t.deliver([{ id: 1, total: -1 }, t.order(2)]);
        const [{ id }] = await t.letters();
        await t.recovery.editLetter(id, '{"id":1,"total":5}', { ...ANA, edits: 0 });
        await expect(other.editLetter(id, '{"id":1,"total":6}', { ...BEN, edits: 0 })).rejects.toThrow(
          /^Ana has edited/,
        );
        expect((await t.app.job(id)).editedBody).toBe('{"id":1,"total":5}');

        t.invoice(2);
        const { id: compared } = await t.reconcile();
        expect(await t.recovery.explain(compared, { keys: ['2'] }, { ...ANA, reason: 'Credited' })).toBe(1);
        await expect(other.explain(compared, { keys: ['2'] }, { ...BEN, reason: 'A test' })).rejects.toThrow(
          /^Ana has already explained 2.*Credited/,
        );
      }));
  },
);

test('an explained order that was queued is not sent', async () => {
  const t = await running();
  t.order(1);
  const { id } = await t.reconcile();
  await t.app.pause(flow);
  await t.app.add(flow, t.orders[0]);
  await t.recovery.explain(id, { keys: ['1'] }, { ...ANA, reason: 'A test order' });
  await t.app.resume(flow);
  await t.idle();
  expect(t.sent).toEqual([]);
});

test('letters that someone discards during a replay are counted as that', async () => {
  const t = await running({ destination: { concurrency: 1, readLag: '10ms' } });
  range(30).forEach((id) => t.order(id));
  await t.reconcile();
  const discarding = during(t, 2, () => t.recovery.discardLetters({ flow }, { ...BEN, reason: 'Tests' }));
  expect(await t.replay()).toMatchObject({ delivered: 5, alreadyThere: 0, discarded: await discarding });
});

test("a group that is still refused gets only its canary, whatever another group's did", async () => {
  const t = await running({ destination: { idempotency: 'upsert' } });
  t.fault = ({ id }) => Promise.reject(new PermanentError(id <= 10 ? 'No tax id' : 'Unknown country'));
  await t.deliver(range(40).map((id) => t.order(id)));
  t.fault = ({ id }) => id > 10 && Promise.reject(new PermanentError('Unknown country'));
  t.sent.length = 0;
  expect(await t.replay()).toMatchObject({ stop: { code: 'canary-failed' }, delivered: 10, failed: 5, remaining: 25 });
  t.sent.length = 0;
  await t.replay();
  expect(t.sent.toSorted()).toEqual(range(5, 16));
});

test.each([{ text: '' }, { text: ' ' }, { key: '' }, { group: '' }, { ids: [] }, { causes: [] }])(
  'the empty selector %o chooses nothing',
  async (selector) => {
    const t = await running();
    await t.deliver([{ id: 1, total: -1 }]);
    await expect(t.recovery.resolveLetters({ flow, ...selector }, ANA)).rejects.toThrow(/is empty/);
    await expect(t.replay(selector)).rejects.toThrow(/is empty/);
    expect(await t.letters()).toHaveLength(1);
  },
);

test('an incident that closes says which holds remain', async () => {
  const t = await running();
  await t.deliver([t.order(1)]);
  const onProgress = ({ steps }) => steps[5].state === 'running' && t.app.pause(flow);
  expect((await t.recover({ onProgress })).log.at(-1).text).toBe('Closed. Delivery is still held by: person.');
});

test('an incident can be ended after its flow has left the config', async () => {
  const store = `${scratchDir()}/refloat.db`;
  const t = await running({}, { store });
  t.order(1);
  t.fault = () => 'silent';
  await t.recover();
  await t.app.stop();
  const later = await running({}, { store, flows: { other: { from: 'shop', to: 'ledger', key: 'body.id' } } });
  const { findings } = await later.app.doctor.verdict();
  expect(findings.find(({ code }) => code === 'incident-open').advice).toContain('--abandon');
  expect(await later.recovery.abandon(flow, { ...ANA, reason: 'Retired' })).toMatchObject({ state: 'abandoned' });
  expect(await holdsOf(later)).toEqual([]);
});

test.each([
  [404, 0],
  [400, 5],
])('four seconds of %i after an outage cost at most %i of 500 held jobs', async (refusal, most) => {
  let status = 503;
  const erp = await serveHttp(() => ({ status }));
  const app = await testApp({
    flows: { invoices: { key: 'body.id', to: 'erp' } },
    destinations: { erp: { http: { url: erp.url }, idempotency: 'key' } },
  });
  await app.addMany(
    flow,
    range(500).map((id) => ({ id })),
  );
  await app.advance('2s');
  status = refusal;
  await app.advance('4s');
  status = 200;
  await eventually(async () => {
    await app.advance('30s');
    expect(await app.counts(flow)).toMatchObject({ waiting: 0, running: 0 });
  });
  expect((await app.counts(flow)).dead).toBeLessThanOrEqual(most);
});
