import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { review } from '../../src/doctor/alerts/review.ts';
import { PermanentError, createRefloat } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { fakeNtfy } from '../fakes/ntfy.ts';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { scratchDir } from '../support/scratch.ts';
import { codesOf, handled, hookFlow, ids, watchedApp } from './support.ts';

const failing = { sync: handled(() => Promise.reject(new PermanentError('No tax id')), { owner: 'Your Name' }) };
const titles = (ntfy) => ntfy.messages.map(({ title }) => title);

test('one alert names the owner, a reminder follows daily, and one says that it cleared', async () => {
  const ntfy = await fakeNtfy();
  const app = await watchedApp({ alerts: { ntfy: { url: `${ntfy.url}/ops` } }, flows: failing });
  const { id } = await app.add('sync', { id: 1 });
  await app.rounds(3);
  await app.rounds(1, '23h');
  expect(titles(ntfy)).toEqual(['dead-letters: sync']);
  expect(ntfy.messages[0].message).toMatch(/1 open dead letter[^]*refloat dead groups sync[^]*Owner: Your Name/);
  await app.rounds(3, '1h');
  await app.engine.store.closeLetters({ ids: [id], as: 'discarded', who: 'ops' });
  await app.rounds(3);
  expect(titles(ntfy)).toEqual(['dead-letters: sync', 'Reminder of dead-letters: sync', 'Cleared dead-letters: sync']);
});

test('`language: es` writes alerts in Spanish, and leaves what a handler said and the library as they are', async () => {
  const ntfy = await fakeNtfy();
  const app = await watchedApp({ language: 'es', alerts: { ntfy: { url: `${ntfy.url}/ops` } }, flows: failing });
  const { id } = await app.add('sync', { id: 1 });
  await app.rounds(3);
  expect(ntfy.messages[0].message).toMatch(/^sync tiene 1 fallido pendiente[^]*No tax id[^]*Responsable: Your Name\.$/);
  expect((await app.doctor.examine())[0].evidence).toMatch(/^sync has 1 open dead letter/);
  await app.engine.store.closeLetters({ ids: [id], as: 'discarded', who: 'ops' });
  await app.rounds(3);
  expect(titles(ntfy)).toEqual(['dead-letters: sync', 'Resuelto dead-letters: sync']);
});

test('an outage gives one alert on holding and one on release, for all the flows of the destination', async () => {
  const ntfy = await fakeNtfy();
  let status = 429;
  const erp = await serveHttp(() => ({ status }));
  const flow = { to: 'erp', key: 'body.id' };
  const app = await watchedApp({
    alerts: { ntfy: { url: `${ntfy.url}/ops` } },
    destinations: { erp: { http: { url: erp.url }, idempotency: 'key' } },
    flows: { invoices: flow, refunds: flow },
  });
  await app.addMany('invoices', ids(30));
  await app.rounds(12, '15s');
  status = 200;
  await app.rounds(12, '15s');
  expect((await app.counts('invoices')).done).toBe(30);
  expect(titles(ntfy)).toEqual(['held: invoices, refunds', 'Cleared held: invoices, refunds']);
});

test('a hold that comes to need a person is told again, once', async () => {
  const ntfy = await fakeNtfy();
  let status = 503;
  const erp = await serveHttp(() => ({ status }));
  const app = await watchedApp({
    alerts: { ntfy: { url: `${ntfy.url}/ops` } },
    destinations: { erp: { http: { url: erp.url }, idempotency: 'none' } },
    flows: { invoices: { to: 'erp', key: 'body.id' } },
  });
  await app.addMany('invoices', ids(30));
  await app.rounds(4, '15s');
  status = 500;
  await app.rounds(8, '1m');
  const held = ntfy.messages.filter(({ title }) => title.includes('held'));
  expect(held.map(({ title }) => title)).toEqual(['held: invoices', 'Needs you now, held: invoices']);
  expect(held[1].message).toContain('refloat resume invoices');
});

test('a check that fails after a restart clears nothing of its own, and holds up no other', async () => {
  const ntfy = await fakeNtfy();
  const clock = new ManualClock(Date.now());
  const options = {
    store: join(scratchDir(), 'refloat.db'),
    alerts: { ntfy: { url: `${ntfy.url}/ops` } },
    flows: failing,
  };
  const first = await watchedApp(options, { clock });
  await first.add('sync', { id: 1 });
  await first.rounds(2);
  await first.pause('sync');
  await first.rounds(2);
  await first.stop();

  const second = await createRefloat({ ...options, log: 'silent' }, { clock });
  onTestFinished(() => second.stop());
  second.engine.store.groupLetters = () => Promise.reject(new Error('The disk is slow'));
  await second.resume('sync');
  await second.doctor.chores[0].run(new AbortController().signal);
  expect(titles(ntfy)).toEqual(['dead-letters: sync', 'held: sync', 'Cleared held: sync']);
});

test('a finding that comes with a spike is told only if it lasts', async () => {
  const ntfy = await fakeNtfy();
  const retry = { attempts: 1000, backoff: ['5s'] };
  const handler = ({ id }) => (id <= 10 ? Promise.reject(new Error('deadlock')) : undefined);
  const flows = { sync: handled(handler, { hold: 0, retry }) };
  const app = await watchedApp({ alerts: { ntfy: { url: `${ntfy.url}/ops` } }, flows });
  await app.addMany('sync', ids(10));
  async function minuteOfSomeSuccess(first: number) {
    for (const order of ids(12, first)) {
      await app.add('sync', order, { delay: '2s' });
      await app.advance('3s');
      await app.rounds(1, '2s');
    }
  }
  await app.advance('1s');
  await minuteOfSomeSuccess(100);
  expect([(await codesOf(app))[0], titles(ntfy)]).toEqual(['retry-storm', []]);
  await minuteOfSomeSuccess(200);
  expect(titles(ntfy)).toEqual(['retry-storm: sync']);
});

test('a blocked flow is told once, although the causes that it names come and go', () => {
  let troubles = {};
  const told = [];
  for (let round = 0; round < 100; round++) {
    const subject = round % 4 === 0 ? 'http:prices' : 'http:prices sql:shop';
    const findings = [{ code: 'blocked-on-io', severity: 'warning', flow: 'sync', subject, evidence: '', advice: '' }];
    const result = review(troubles, {
      findings,
      checks: { of: new Map(), failed: [] },
      now: round * 5000,
      watchingSince: 0,
      acknowledgements: new Map(),
      ownerOf: () => 'Your Name',
    });
    troubles = result.troubles;
    told.push(...result.messages.map(({ title }) => title));
  }
  expect(told).toEqual(['blocked-on-io: sync']);
});

test.each(['down', 'lose reply'])('a channel (%s) gets it once, across a restart and two processes', async (fault) => {
  const ntfy = await fakeNtfy();
  const slack = await serveHttp(() => {});
  const clock = new ManualClock(Date.now());
  const alerts = { ntfy: { url: `${ntfy.url}/ops` }, slack: { url: slack.url } };
  const options = { store: join(scratchDir(), 'refloat.db'), alerts, flows: failing };
  ntfy.fault = fault;
  const first = await watchedApp(options, { clock });
  await first.add('sync', { id: 1 });
  await first.rounds(3);
  expect(slack.requests).toHaveLength(1);
  await first.stop();

  ntfy.fault = undefined;
  const others = [await watchedApp(options, { clock }), await watchedApp(options, { clock })];
  for (const app of [...others, ...others]) await app.rounds(2);
  expect(titles(ntfy)).toEqual(['dead-letters: sync']);
  expect(slack.requests).toHaveLength(1);
});

test.skipIf(!postgresAvailable)(
  'two processes that lose the store send one alert, and one when it is back',
  async () => {
    const ntfy = await fakeNtfy();
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    const clock = new ManualClock(Date.now());
    const options = { store: server.url, log: 'silent', alerts: { ntfy: { url: `${ntfy.url}/ops` } } };
    const apps = [await createRefloat(options, { clock }), await createRefloat(options, { clock })];
    async function rounds(count: number) {
      for (let round = 0; round < count; round++)
        for (const { doctor } of apps) await doctor.chores[0].run(new AbortController().signal);
    }
    await rounds(1);
    await server.halt();
    await rounds(3);
    expect(titles(ntfy)).toEqual(['store-down: Refloat']);
    expect(await apps[0].doctor.metrics()).toContain('refloat_store_up 0');
    await server.start();
    await rounds(3);
    expect(titles(ntfy)).toEqual(['store-down: Refloat', 'Cleared store-down: Refloat']);
    for (const app of apps) await app.stop();
  },
);

test('failures are told, told again when the breaker opens, and cleared only by a success', async () => {
  const ntfy = await fakeNtfy();
  let status = 500;
  const erp = await serveHttp(() => ({ status }));
  const app = await watchedApp({
    alerts: { ntfy: { url: `${ntfy.url}/ops` } },
    destinations: { erp: { http: { url: erp.url }, idempotency: 'key' } },
    flows: { invoices: { to: 'erp', key: 'body.id' } },
  });
  await app.addMany('invoices', ids(3));
  await app.rounds(4);
  expect(titles(ntfy)).toEqual(['failing: invoices']);
  await app.addMany('invoices', ids(5, 10));
  await app.rounds(2);
  status = 200;
  await app.rounds(8, '1m');
  expect(titles(ntfy)).toEqual(['failing: invoices', 'held: invoices', 'Cleared held: invoices']);
});

test('any webhook gets alerts with the `name`, and acknowledged trouble that returns is told again', async () => {
  const receiver = await serveHttp(() => {});
  const app = await watchedApp({
    name: 'Corner Shop',
    alerts: { webhook: { url: `${receiver.url}/alerts`, headers: { 'X-Team': 'ops' } } },
    ...hookFlow({}, { webhook: { provider: 'none', maxBody: '1KB' } }),
  });
  async function refuseOne() {
    await app.post('shop', { note: 'x'.repeat(2000) });
    await app.rounds(2);
  }
  const acknowledge = async () => app.doctor.acknowledge((await app.doctor.examine())[0].id, { who: 'Warehouse' });
  await refuseOne();
  await acknowledge();
  await app.rounds(2);
  await refuseOne();
  // This time it is back before a round has seen it gone.
  await app.advance('1s');
  await acknowledge();
  await refuseOne();

  const alerts = receiver.requests.map(({ body }) => JSON.parse(body));
  const raised = 'Corner Shop: events-refused: orders';
  expect(alerts.map(({ title }) => title)).toEqual([
    raised,
    'Corner Shop: Acknowledged events-refused: orders',
    raised,
    raised,
  ]);
  expect(alerts[0]).toMatchObject({
    name: 'Corner Shop',
    level: 'warning',
    message: expect.stringContaining('refloat acknowledge events-refused:shop@'),
  });
  expect(alerts[1].message).toContain('Warehouse has acknowledged it');
  expect(receiver.requests[0].headers).toMatchObject({ 'x-team': 'ops', 'idempotency-key': alerts[0].id });
  expect(app.recovery.runbook('orders')).toMatch(/^# Corner Shop: /);
});

test("a webhook's `transform` gives the shape that its receiver wants", async () => {
  const receiver = await serveHttp(() => {});
  const app = await watchedApp({
    alerts: { webhook: { url: receiver.url, transform: '{ "content": title }' } },
    flows: failing,
  });
  await app.add('sync', { id: 1 });
  await app.rounds(2);
  expect(receiver.requests.map(({ body }) => JSON.parse(body))).toEqual([{ content: 'dead-letters: sync' }]);
});

test('a restart clears neither a look-up that is down nor a silence, and a success does', async () => {
  const ntfy = await fakeNtfy();
  const clock = new ManualClock(Date.now());
  let isDown = true;
  const fetch = () => (isDown ? Promise.reject(new Error('No route')) : {});
  const options = {
    store: join(scratchDir(), 'refloat.db'),
    alerts: { ntfy: { url: `${ntfy.url}/ops` } },
    lookups: { prices: { fetch, fallback: { fetch: () => ({}) } } },
    ...hookFlow(
      { handler: ({ id }, job) => job.lookup('prices', id) },
      { webhook: { provider: 'none' }, silence: '1m' },
    ),
  };
  const first = await watchedApp(options, { clock });
  for (const order of ids(10)) {
    await first.add('orders', order);
    await first.rounds(1, '15s');
  }
  await first.rounds(2, '1m');
  const told = titles(ntfy);
  expect(told.toSorted()).toEqual(['lookup-down: prices', 'source-silent: shop']);
  await first.stop();

  const second = await watchedApp(options, { clock });
  await second.rounds(10, '30s');
  expect(titles(ntfy)).toEqual(told);
  isDown = false;
  await second.post('shop', { id: 99 });
  await second.rounds(5, '10s');
  expect(await codesOf(second)).toEqual([]);
});

test('an outage of the store is told although a process died during the last one', async () => {
  const ntfy = await fakeNtfy();
  const clock = new ManualClock(Date.now());
  const options = { store: join(scratchDir(), 'refloat.db'), alerts: { ntfy: { url: `${ntfy.url}/ops` } } };
  for (let outage = 0; outage < 2; outage++) {
    const app = await watchedApp(options, { clock });
    await app.rounds(2);
    app.engine.store.snapshot = () => Promise.reject(new Error('I/O error'));
    await app.rounds(3);
    await app.stop();
  }
  expect(titles(ntfy)).toEqual(['store-down: Refloat', 'store-down: Refloat']);
});

test('the heartbeat is pinged only while all is well', async () => {
  const monitor = await serveHttp(() => {});
  const app = await watchedApp({ alerts: { heartbeat: `${monitor.url}/ping/abc` }, flows: { sync: handled() } });
  await app.rounds(2, '1m');
  const pings = monitor.requests.length;
  expect(pings).toBeGreaterThan(0);
  await app.rounds(3);
  await app.pause('sync');
  await app.rounds(3, '1m');
  expect(monitor.requests).toHaveLength(pings);
  await app.resume('sync');
  await app.rounds();
  expect(monitor.requests).toHaveLength(pings + 1);
});

test('checkConnections tries notifiers and look-ups, and sends no alert', async () => {
  const ntfy = await fakeNtfy({ token: 'tk_right' });
  const prices = await serveHttp(() => ({ body: {} }));
  const app = await testApp({
    alerts: { ntfy: { url: `${ntfy.url}/ops`, token: 'tk_wrong' } },
    lookups: { prices: { http: { url: `${prices.url}?ids={keys}` }, fallback: { fetch: () => ({}) } } },
  });
  expect(await app.doctor.checkConnections()).toEqual([
    { name: 'alerts.ntfy', ok: false, problem: expect.stringContaining('401') },
    { name: 'lookups.prices', ok: true },
    { name: 'lookups.prices.fallback', ok: true, skipped: true },
  ]);
  expect(ntfy.messages).toEqual([]);
});
