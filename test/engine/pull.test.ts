import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { bothStores, testApp, THREADED } from '../support/app.ts';

const TOKEN = 'a-token-for-the-workers';

const optionsWith = (store, destination = {}, flow = {}) => ({
  store,
  log: 'silent' as const,
  sources: { shop: { webhook: { provider: 'none' } } },
  destinations: {
    workers: { pull: { token: TOKEN }, idempotency: 'upsert' as const, deadline: '1m' as const, ...destination },
  },
  flows: { work: { from: 'shop', to: 'workers', key: 'body.id', ...flow } },
});

const posting = (body, token = TOKEN) => ({
  method: 'POST',
  headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

const keysOf = (jobs) => jobs.map(({ key }) => key);

describe.each(bothStores())('a pull destination on $kind', ({ location }) => {
  async function setUp(destination = {}, flow = {}) {
    const app = await testApp(optionsWith(location(), destination, flow));
    async function send(url, init) {
      const response = await app.hooks.fetch(new Request(url, init));
      await app.drain();
      return response;
    }
    const ask = (body, token?) => send('http://localhost/pull/workers', posting(body, token));
    return Object.assign(app, {
      ask,
      pull: async (max = 10) => (await (await ask({ max })).json()).jobs,
      report: async (job, body) => (await (await send(job.callback, posting(body))).json()).applied,
      fill: (count) =>
        app.addMany(
          'work',
          Array.from({ length: count }, (_, at) => ({ id: at + 1 })),
        ),
      codes: async () => (await app.doctor.verdict()).findings.map(({ code }) => code),
    });
  }

  test('a job waits untried for a worker, and is done only on its word', async () => {
    const app = await setUp({ idempotency: 'none' });
    await app.post('shop', '{"id": 1, "total": 19.90, "name": "Ñandú"}');
    await app.advance('2h');
    expect(await app.counts('work')).toMatchObject({ waiting: 1, running: 0, awaiting: 0, dead: 0 });

    const [job] = await app.pull();
    expect(job).toMatchObject({ key: '1', attempt: 1, body: '{"id": 1, "total": 19.90, "name": "Ñandú"}' });
    expect(await app.counts('work')).toMatchObject({ awaiting: 1, done: 0 });
    expect(await app.pull()).toEqual([]);
    expect(await app.report(job, { status: 'done' })).toBe(true);
    expect(await app.counts('work')).toMatchObject({ awaiting: 0, done: 1 });
  });

  test('a job keeps its slot until it ends', async () => {
    const app = await setUp({ concurrency: 3 }, { transform: '{ "order": body.id }' });
    await app.fill(6);
    const first = await app.pull(2);
    expect(first.map(({ body }) => body)).toEqual(['{"order":1}', '{"order":2}']);
    expect(keysOf(await app.pull())).toEqual(['3']);
    expect(await app.pull()).toEqual([]);
    await app.report(first[0], { status: 'failed', reason: 'No price' });
    expect(keysOf(await app.pull())).toEqual(['4']);
    expect((await app.job(first[0].id)).reason).toContain('No price');
  });

  test('the rate limit counts jobs, and a hold stops them', async () => {
    const app = await setUp({ rateLimit: '1/10s' });
    await app.fill(3);
    expect(keysOf(await app.pull())).toEqual(['1']);
    await app.advance('9s');
    expect(await app.pull()).toEqual([]);
    await app.advance('2s');
    expect(keysOf(await app.pull())).toEqual(['2']);
    await app.engine.store.hold({ flow: 'work', name: 'person', who: 'test', reason: null });
    await app.advance('11s');
    expect(await app.pull()).toEqual([]);
    await app.resume('work');
    expect(keysOf(await app.pull())).toEqual(['3']);
  });

  test('a job that is put off holds back its group and nothing else', async () => {
    const app = await setUp({ idempotency: 'none' }, { order: 'body.id % 2', retry: { attempts: 10 } });
    await app.fill(4);
    let [odd, even] = await app.pull();
    for (let time = 0; time < 4; time++) {
      await app.report(odd, { status: 'later', after: 0 });
      [odd] = await app.pull();
    }
    await app.report(odd, { status: 'later', after: 7200 });
    await app.report(even, { status: 'done' });
    [even] = await app.pull();
    expect(even.key).toBe('4');
    await app.report(even, { status: 'done' });
    await app.advance('119m');
    expect(await app.pull()).toEqual([]);
    await app.advance('1m');
    expect(await app.pull()).toMatchObject([{ key: '1', attempt: 6 }]);
  });

  test('`working` renews the deadline, and silence is doubt', async () => {
    const app = await setUp({ idempotency: 'none' });
    await app.fill(1);
    const [job] = await app.pull();
    for (let beat = 0; beat < 3; beat++) {
      await app.advance('50s');
      expect(await app.report(job, { status: 'working' })).toBe(true);
    }
    await app.advance('59s');
    expect(await app.counts('work')).toMatchObject({ awaiting: 1 });
    await app.advance('1s');
    expect(await app.job(job.id)).toMatchObject({ state: 'dead', cause: 'in-doubt', tries: [{ ms: 210_000 }] });
    expect(await app.report(job, { status: 'working' })).toBe(false);
    expect(await app.pull()).toEqual([]);
  });

  test('after silence it looks first, and hands out only what is not there', async () => {
    const app = await setUp({ idempotency: 'find', find: (key) => key === '1' });
    await app.fill(2);
    const [, stale] = await app.pull();
    await app.advance('5m');
    const [again, ...others] = await app.pull();
    expect([again.key, others]).toEqual(['2', []]);
    expect(await app.report(stale, { status: 'working' })).toBe(false);
    expect(await app.report(stale, { status: 'failed' })).toBe(false);
    expect(await app.counts('work')).toMatchObject({ done: 1, awaiting: 1 });
  });

  test('failures open the breaker, and only a probe that ends well closes it', async () => {
    const app = await setUp();
    await app.fill(20);
    for (let failure = 0; failure < 5; failure++) await app.report((await app.pull(1))[0], { status: 'retry' });
    expect((await app.counts('work')).holds).toMatchObject([{ name: 'breaker' }]);
    expect(await app.pull()).toEqual([]);

    for (const status of ['retry', 'done']) {
      await app.advance('5s');
      const probes = await app.pull();
      expect(probes).toHaveLength(1);
      await app.advance('5s');
      expect(await app.pull()).toEqual([]);
      expect((await app.counts('work')).holds).toHaveLength(1);
      await app.report(probes[0], { status });
    }
    expect(await app.counts('work')).toMatchObject({ holds: [], dead: 0 });
    expect(await app.pull()).toHaveLength(2);
  });

  test('the verdict is not green while jobs wait and nobody pulls', async () => {
    const app = await setUp({ concurrency: 1 });
    expect(await app.codes()).toEqual([]);
    await app.fill(3);
    expect(await app.codes()).toEqual(['not-pulled']);
    const [job] = await app.pull();
    await app.advance('50s');
    expect(await app.codes()).not.toContain('not-pulled');
    for (let beat = 0; beat < 18; beat++) {
      await app.report(job, { status: 'working' });
      await app.advance('50s');
    }
    expect(await app.codes()).toContain('workers-behind');
    await app.report(job, { status: 'done' });
    expect(await app.codes()).not.toContain('not-pulled');
    await app.advance('16s');
    expect(await app.codes()).toContain('not-pulled');
  });

  test('a packed body arrives as text, and one that is no text is a dead letter', async () => {
    const app = await setUp({}, { key: 'headers.`x-id`' });
    await app.post('shop', gzipSync('{"id":1}'), { 'x-id': '1', 'content-encoding': 'gzip' });
    await app.post('shop', Uint8Array.of(0x80, 0xff), { 'x-id': '2', 'content-type': 'application/octet-stream' });
    expect(await app.pull()).toMatchObject([{ key: '1', body: '{"id":1}' }]);
    expect(await app.counts('work')).toMatchObject({ dead: 1 });
  });

  test('a wrong request takes no job', async () => {
    const app = await setUp();
    await app.fill(1);
    expect((await app.ask({}, 'another-token')).status).toBe(401);
    for (const body of [{ max: 0 }, { wait: 'soon' }, { wait: -1 }, { limit: 5 }, []])
      expect((await app.ask(body)).status).toBe(400);
    expect(await app.pull()).toMatchObject([{ attempt: 1 }]);
  });
});

describe.each(bothStores(THREADED))('workers over HTTP on $kind', ({ location }) => {
  async function serve(store, role: 'all' | 'intake' = 'all') {
    const app = await createRefloat({ ...optionsWith(store, { concurrency: 3 }), listen: '127.0.0.1:0', admin: false });
    onTestFinished(() => app.stop());
    const { hooks } = await app.serve({ role, background: false });
    const pull = async (body, signal?) =>
      (await (await fetch(`${hooks}/pull/workers`, { ...posting(body), signal })).json()).jobs;
    const isAskedFor = (count) =>
      vi.waitFor(() => expect(app.engine.worker?.pullsAt('workers')?.wanted).toBe(count), 10_000);
    return Object.assign(app, { pull, isAskedFor });
  }

  test('a pull waits for a job, and one that hung up is given none', async () => {
    const app = await serve(location());
    expect(await app.pull({ wait: '50ms' })).toEqual([]);
    const leaving = new AbortController();
    const left = app.pull({ wait: 30 }, leaving.signal).catch(() => 'left');
    await app.isAskedFor(1);
    const stayed = app.pull({ wait: 30 });
    await app.isAskedFor(2);
    leaving.abort();
    await app.isAskedFor(1);
    await app.add('work', { id: 1 });
    expect([await left, await stayed]).toMatchObject(['left', [{ key: '1', attempt: 1 }]]);

    const last = app.pull({ wait: 30 });
    await app.isAskedFor(1);
    await app.stop();
    expect(await last).toEqual([]);
  });

  test('two servers share the slots, and hand out each job once', async () => {
    const store = location();
    const servers = [await serve(store), await serve(store, 'intake')];
    await servers[0].addMany(
      'work',
      Array.from({ length: 60 }, (_, id) => ({ id })),
    );
    const taken: string[] = [];
    let busy = 0;
    let mostBusy = 0;
    async function work(server) {
      while (taken.length < 60) {
        const jobs = await server.pull({ max: 2, wait: 0.1 });
        taken.push(...keysOf(jobs));
        busy += jobs.length;
        mostBusy = Math.max(mostBusy, busy);
        for (const { callback } of jobs) {
          expect(await (await fetch(callback, posting({ status: 'working' }))).json()).toEqual({ applied: true });
          busy--;
          await fetch(callback, posting({ status: 'done' }));
        }
      }
    }
    await Promise.all([...servers, ...servers, ...servers].map(work));
    expect([taken.length, new Set(taken).size, mostBusy]).toEqual([60, 60, 3]);
    await vi.waitFor(async () => expect((await servers[0].status()).flows.work.done).toBe(60), 10_000);
  });
});
