import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PermanentError, createRefloat } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { bothStores, testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';
import { codesOf, findingOf, handled, hookFlow, ids, pass, waitOn } from './support.ts';

const AUTHENTIC = { authorization: 'Bearer the-right-token' };
const reject = () => Promise.reject(new PermanentError('No tax id for order 7'));

/** An app whose handler may wait on its clock. */
function slowApp(flowOf, options = {}) {
  const clock = new ManualClock(Date.parse('2027-01-04T10:00:00Z'));
  return testApp({ flows: { sync: flowOf(clock) }, ...options }, { clock, patienceMs: 0 });
}

async function httpApp(answer, destination = {}, flow = {}) {
  const { url } = await serveHttp(answer);
  return testApp({
    destinations: { erp: { http: { url }, idempotency: 'upsert', ...destination } },
    flows: { sync: { to: 'erp', key: 'body.id', ...flow } },
  });
}

describe('healthy systems raise nothing', () => {
  test('idle', async () => {
    const app = await testApp(hookFlow());
    await app.post('shop', { id: 1 }, AUTHENTIC);
    await app.advance('3d');
    expect(await codesOf(app)).toEqual([]);
  });

  test.each([
    ['a long backlog of quick jobs', 3000, 50, 2],
    ['a burst of slow jobs that will soon be gone', 100, 1000, 8],
  ])('%s', async (_, jobs, ms, concurrency) => {
    const app = await slowApp((clock) => handled(() => waitOn(clock, ms), { concurrency }));
    await app.addMany('sync', ids(jobs));
    for (let second = 0; second < 10; second++) {
      await app.advance('1s');
      expect(await codesOf(app)).toEqual([]);
    }
    expect((await app.counts('sync')).waiting).toBeGreaterThan(0);
  });

  test('busy, with a stray failure, duplicates, junk requests and delayed jobs', async () => {
    const handler = ({ id }, { attempt }) =>
      id % 20 === 0 && attempt === 1 ? Promise.reject(new Error('reset')) : undefined;
    const app = await testApp(hookFlow({ handler }));
    await app.add('orders', { id: 'later' }, { delay: '1d' });
    for (let second = 0; second < 30; second++) {
      for (const order of [...ids(5, second * 5), { id: 1 }]) await app.post('shop', order, AUTHENTIC);
      if (second % 5 === 1) await app.post('shop', {});
      await app.advance('1s');
      expect(await codesOf(app)).toEqual([]);
    }
  });
});

describe.each(bothStores())('on $kind', ({ location }) => {
  test('no-worker, until one starts', async () => {
    const app = await createRefloat({ store: location(), log: 'silent', flows: { sync: handled() } });
    onTestFinished(() => app.stop());
    await app.addMany('sync', ids(3));
    expect(await app.doctor.examine()).toMatchObject([
      {
        code: 'no-worker',
        severity: 'critical',
        flow: 'sync',
        evidence: expect.stringContaining('3 jobs are waiting'),
      },
    ]);
    await app.start();
    expect(await codesOf(app)).toEqual([]);
  });

  test('dead-letters from the first one, and the group that it blocks', async () => {
    const app = await testApp({ store: location(), flows: { sync: handled(reject, { order: '"all"' }) } });
    await app.addMany('sync', ids(4));
    await eventually(async () => {
      await app.drain();
      expect(await codesOf(app)).toEqual(['blocked-group', 'dead-letters']);
    });
    expect((await findingOf(app, 'blocked-group')).evidence).toContain('3 jobs in 1 ordered group');
    expect((await findingOf(app, 'dead-letters')).evidence).toMatch(
      /1 open dead letter\. They are growing.*No tax id for order #/,
    );
    await app.advance('20m');
    expect((await findingOf(app, 'dead-letters')).evidence).toContain('not growing');
  });
});

test('held, by a person and by the breaker, worst first', async () => {
  let status = 503;
  const app = await httpApp(() => ({ status }));
  await app.addMany('sync', ids(5));
  await app.drain();
  await app.pause('sync', { who: 'ops', reason: 'ERP upgrade' });
  expect(await app.doctor.examine()).toMatchObject([
    { code: 'held', severity: 'critical', subject: 'erp', evidence: expect.stringMatching(/503.*5 jobs are waiting/) },
    { code: 'held', severity: 'warning', evidence: expect.stringContaining('by ops: ERP upgrade') },
  ]);
  status = 200;
  await app.resume('sync');
  await pass(app, 15, 5);
  expect(await codesOf(app)).toEqual([]);
});

test("an incident's hold is not said to yield to `resume`, and letters that were dealt with are no growth", async () => {
  const app = await httpApp(() => ({ status: 422 }));
  const [, ...others] = await app.addMany('sync', ids(3));
  await app.drain();
  await app.recovery.resolveLetters({ flow: 'sync', ids: others.map(({ id }) => id) }, { who: 'ops' });
  await app.engine.store.hold({ flow: 'sync', name: 'incident', who: 'ops', reason: null });
  await pass(app, 15, 5);
  expect((await app.resume('sync')).remaining).toEqual(['incident']);
  expect(await app.doctor.examine()).toMatchObject([
    { code: 'held', advice: expect.stringContaining('--abandon') },
    { code: 'dead-letters', evidence: expect.stringContaining('growing: 1 more') },
  ]);
});

test('blocked-on-io while attempts hang, before any has timed out', async () => {
  const app = await slowApp((clock) => handled((_, job) => waitOn(clock, 60_000, job.signal), { concurrency: 2 }));
  await app.addMany('sync', ids(3));
  await pass(app, 12);
  await app.addMany('sync', ids(3, 10));
  await pass(app, 2);
  expect(await app.doctor.examine()).toMatchObject([
    {
      code: 'blocked-on-io',
      evidence: expect.stringContaining('none of 2 attempts'),
      advice: expect.stringContaining('job.span'),
    },
  ]);
});

test('a host is not blamed while more of the time is not measured', async () => {
  const app = await slowApp((clock) =>
    handled(async (_, job) => {
      await waitOn(clock, 2000, job.signal);
      // Requests are timed by the real clock, so this stands for one that took just under half of the attempt.
      app.engine.count('sync', 'span:http:prices.example', 980);
    }),
  );
  await app.addMany('sync', ids(600));
  await pass(app, 18);
  const { evidence, advice } = await findingOf(app, 'blocked-on-io');
  expect(evidence).toMatch(/[34]\d% in prices.example \(HTTP\), [56]\d% in something that is not measured/);
  expect(advice).toContain('job.span');
  expect(advice).not.toContain('that host is slow');
});

test("a destination's Server-Timing shows in where the time goes", async () => {
  const app = await httpApp(() => ({ headers: { 'server-timing': 'db;dur=40' } }));
  await app.addMany('sync', ids(2));
  await app.drain();
  const { attempts, parts } = (await app.doctor.timeUse()).sync;
  expect(attempts).toBe(2);
  expect(parts.map(({ kind }) => kind).sort()).toEqual(['http', 'server']);
  expect(parts.find(({ kind }) => kind === 'server')).toMatchObject({ ms: 80, name: '"db" inside the destination' });
});

test('timeouts', async () => {
  const app = await slowApp((clock) => handled((_, job) => waitOn(clock, 9000, job.signal), { timeout: '2s' }));
  await app.addMany('sync', ids(3));
  await pass(app, 3);
  expect(await app.doctor.examine()).toMatchObject([
    {
      code: 'timeouts',
      evidence: expect.stringContaining('3 of 3 attempts in the last minute ran into the timeout of 2s'),
    },
    { code: 'failing' },
  ]);
});

test('handler-stuck, for as long as it runs on', async () => {
  const app = await slowApp((clock) => handled(() => waitOn(clock, 20_000), { timeout: '1s' }));
  await app.add('sync', { id: 1 });
  await pass(app, 6);
  expect(await codesOf(app)).toEqual(['handler-stuck', 'dead-letters']);
  await pass(app, 20, 2);
  expect(await codesOf(app)).toEqual(['dead-letters']);
});

test('timeout-budget, once look-ups add up past the timeout', async () => {
  const lookup = { fetch: () => ({}), timeout: '25s' };
  const handler = async ({ id }, job) => [await job.lookup('store', id), id > 1 && (await job.lookup('list', id))];
  const app = await testApp({ lookups: { store: lookup, list: lookup }, flows: { sync: handled(handler) } });
  await app.add('sync', { id: 1 });
  await app.drain();
  expect(await codesOf(app)).toEqual([]);
  await app.add('sync', { id: 2 });
  await app.drain();
  expect((await findingOf(app, 'timeout-budget')).evidence).toContain(
    '50s (store 25s, list 25s), and an attempt has 30s',
  );
});

test('retry-storm', async () => {
  const handler = () => Promise.reject(new Error('deadlock'));
  const app = await testApp({
    flows: { sync: handled(handler, { hold: 0, retry: { attempts: 20, backoff: ['1s'] } }) },
  });
  await app.addMany('sync', ids(10));
  await pass(app, 3);
  expect(await app.doctor.examine()).toMatchObject([
    { code: 'retry-storm', evidence: expect.stringContaining('75% of 40 attempts') },
    { code: 'failing' },
  ]);
});

test('rate-limited by the destination', async () => {
  const app = await httpApp(() => ({ status: 429, headers: { 'retry-after': '120' } }), { concurrency: 1 });
  await app.addMany('sync', ids(5));
  await app.advance('1s');
  expect((await findingOf(app, 'rate-limited')).evidence).toMatch(/erp answered 429.*1m 59s more/);
});

test('rate-limited by its own limit, only if the wait is long', async () => {
  const app = await testApp({ flows: { sync: handled(undefined, { rateLimit: '2/s' }) } });
  await app.addMany('sync', ids(60));
  await pass(app, 6);
  expect(await codesOf(app)).toEqual([]);
  await app.addMany('sync', ids(3000, 100));
  expect(await app.doctor.examine()).toMatchObject([
    { code: 'rate-limited', severity: 'warning', evidence: expect.stringMatching(/2 requests in 1s.*takes 27m/) },
  ]);
});

test('signatures-failing, until an authentic event comes', async () => {
  const app = await testApp(hookFlow());
  await app.post('shop', { id: 1 }, AUTHENTIC);
  await app.advance('5m');
  for (const order of ids(3)) await app.post('shop', order, { authorization: 'Bearer rotated' });
  await app.advance('5m');
  expect(await app.doctor.examine()).toMatchObject([
    { code: 'signatures-failing', subject: 'shop', evidence: expect.stringContaining('refused 3 requests') },
    { code: 'gap-open' },
  ]);
  await app.advance('3h');
  expect(await codesOf(app)).toEqual(['signatures-failing', 'gap-open']);
  await app.post('shop', { id: 2 }, AUTHENTIC);
  await app.advance('1s');
  expect(await codesOf(app)).toEqual(['gap-open']);
});

test('events-refused', async () => {
  const app = await testApp(hookFlow({}, { webhook: { provider: 'none', maxBody: '1KB' } }));
  await app.post('shop', { id: 1, note: 'x'.repeat(2000) });
  await app.advance('1s');
  expect((await findingOf(app, 'events-refused')).evidence).toContain('1 request over 1 KB');
  await pass(app, 60, 20);
  await app.advance('40d');
  await app.advance('5s');
  expect(await codesOf(app)).toEqual(['events-refused']);
});

test('source-silent past its `silence`, even if it never sent anything', async () => {
  const app = await testApp(hookFlow({}, { silence: '20s' }));
  await pass(app, 15, 5);
  expect(await codesOf(app)).toEqual([]);
  await pass(app, 10, 5);
  expect(await codesOf(app)).toEqual(['source-silent']);
  await app.post('shop', { id: 1 }, AUTHENTIC);
  await pass(app, 15, 5);
  expect(await codesOf(app)).toEqual([]);
  await pass(app, 15, 5);
  expect(await codesOf(app)).toEqual(['source-silent']);
});

test('source-silent by its own history, which allows for nights and weekends', async () => {
  const app = await testApp(hookFlow());
  for (let hour = 0; hour < 12 * 24; hour += 2) {
    if (hour % 24 < 10 && Math.floor(hour / 24) % 7 < 5) await app.post('shop', { id: hour }, AUTHENTIC);
    await app.advance('2h');
    if (hour % 24 === 22) expect(await codesOf(app)).toEqual([]);
  }
  await app.advance('5d');
  expect((await findingOf(app, 'source-silent')).evidence).toMatch(/nothing for 5d.*longest gap before was 2d 16h/);
});

test('unconfirmed-start, while n8n answers before it has done the work', async () => {
  let body = { message: 'Workflow was started' };
  const { url } = await serveHttp(() => ({ body }));
  const app = await testApp({
    destinations: { n8n: { n8n: { url: `${url}/webhook/a` }, idempotency: 'none' } },
    flows: { sync: { to: 'n8n', key: 'body.id' } },
  });
  await app.add('sync', { id: 1 });
  await app.drain();
  expect(await codesOf(app)).toEqual(['unconfirmed-start']);
  body = { invoice: 2 };
  await app.add('sync', { id: 2 });
  await app.drain();
  expect(await codesOf(app)).toEqual([]);
});

test('flow-removed', async () => {
  const store = join(scratchDir(), 'refloat.db');
  const old = await testApp({ store, flows: { old: handled() } });
  await old.add('old', { id: 1 }, { delay: '1d' });
  await old.stop();
  const app = await testApp({ store, flows: { renamed: handled() } });
  expect(await app.doctor.examine()).toMatchObject([{ code: 'flow-removed', flow: 'old' }]);
});

test('store-unwritable, and a failing check hides no other finding', async () => {
  const store = join(scratchDir(), 'refloat.db');
  const app = await testApp({ store, flows: { sync: handled(reject) } });
  await app.add('sync', { id: 1 });
  await app.drain();
  expect(await codesOf(app)).toEqual(['dead-letters']);
  const database = new DatabaseSync(store);
  onTestFinished(() => database.close());
  database.exec(`create trigger refuse before insert on leases begin select raise(abort, 'disk is full'); end;
                 alter table shelf rename column reason_group to broken`);
  expect([...new Set(await codesOf(app))]).toEqual(['store-unwritable', 'dead-letters', 'check-failed']);
  database.exec('drop trigger refuse; alter table shelf rename column broken to reason_group');
});

test('audit-drift on its schedule, until the rewrite is mended', async () => {
  const path = join(scratchDir(), 'shop.db');
  const database = new DatabaseSync(path);
  onTestFinished(() => database.close());
  database.exec(
    'create table items (id, price); insert into items values (1, 5); create view v as select id, price + 1 as price from items',
  );
  const audit = {
    url: `sqlite:${path}`,
    original: 'v',
    rewrite: 'select id, price from items where id = {key}',
    by: 'id',
    keys: 'select id from items',
  };
  const app = await testApp({ audits: { items: audit } });
  const finds = (codes) =>
    eventually(async () => {
      await app.drain();
      expect(await codesOf(app)).toEqual(codes);
    });
  await finds(['audit-drift']);
  database.exec('drop view v; create view v as select id, price from items');
  await app.drain();
  await app.advance('61m');
  await finds([]);
});
