import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { once } from 'node:events';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RetryAfterError, createRefloat } from '../../src/index.ts';
import { testApp } from '../support/app.ts';
import { SOURCE, eventually, project } from '../support/cli.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';

describe.skipIf(!postgresAvailable)('several machines on PostgreSQL', () => {
  let server;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server?.stop());

  async function machines(count, definition) {
    const store = await server.createDatabase();
    const apps = await Promise.all(
      Array.from({ length: count }, (_, at) =>
        createRefloat({
          store,
          log: 'silent',
          flows: { q: { key: 'body.id', idempotency: 'upsert', ...definition(at) } },
        }),
      ),
    );
    onTestFinished(() => Promise.all(apps.map((app) => app.stop({ grace: '0s' }))));
    return {
      apps,
      store,
      isDone: (done) => eventually(async () => expect((await apps[0].status()).flows.q.done).toBe(done), 60_000),
    };
  }
  const jobs = (count) => Array.from({ length: count }, (_, id) => ({ id }));

  test(
    'machines that start together migrate once, and agree on keys, concurrency and order',
    { timeout: 90_000 },
    async () => {
      const running = new Set();
      const runs = [];
      const overloads = [];
      const busy = new Set();
      const handler =
        (machine) =>
        async ({ id }) => {
          if (running.size >= 4 || running.has(id % 10)) overloads.push(id);
          running.add(id % 10);
          busy.add(machine);
          runs.push(id);
          await new Promise((resolve) => setTimeout(resolve, 10));
          running.delete(id % 10);
        };
      const { apps, isDone } = await machines(3, (at) => ({
        concurrency: 4,
        order: ({ id }) => id % 10,
        handler: handler(at),
      }));
      await Promise.all(apps.map((app) => app.start()));
      const added = await Promise.all(apps.map((app) => app.addMany('q', jobs(300))));
      expect(added.flat().filter(({ isNew }) => isNew)).toHaveLength(300);
      await isDone(300);
      expect([overloads, busy.size > 1]).toEqual([[], true]);
      expect(runs.toSorted((a, b) => (a % 10) - (b % 10))).toEqual(
        jobs(300)
          .map(({ id }) => id)
          .sort((a, b) => (a % 10) - (b % 10)),
      );
    },
  );

  test('a rate limit, a breaker and a schedule hold across machines', async () => {
    const store = await server.createDatabase();
    const seen = { paced: [], down: 0, ticks: [] };

    const flows = {
      paced: {
        key: 'body.id',
        idempotency: 'upsert',
        rateLimit: '1/m',
        handler: () => void seen.paced.push(first.clock.elapsed()),
      },
      down: {
        key: 'body.id',
        idempotency: 'upsert',
        concurrency: 2,
        handler: () => Promise.reject((seen.down++, new RetryAfterError('0s'))),
      },
      ticks: {
        cron: '* * * * *',
        idempotency: 'none',
        handler: ({ scheduledAt }) => void seen.ticks.push(scheduledAt),
      },
    };
    const first = await testApp({ store, flows });
    const second = await testApp({ store, flows }, { clock: first.clock });
    for (const [app, name] of [
      [first, 'paced'],
      [second, 'down'],
    ])
      await app.addMany(name, jobs(20));
    for (let step = 0; step < 19; step++) await first.advance('10s').then(second.drain);
    expect(seen.paced.slice(1).map((at, index) => at - seen.paced[index] >= 60_000)).toEqual([true, true, true]);
    expect(seen.ticks.map((tick) => tick.slice(11, 16))).toEqual(['10:01', '10:02', '10:03']);
    expect([seen.down < 14, (await second.counts('down')).holds[0].name]).toEqual([true, 'breaker']);
  });

  test("a job added inside the caller's transaction exists only if that commits", async () => {
    const runs = [];
    const { apps, store, isDone } = await machines(1, () => ({ handler: ({ id }) => void runs.push(id) }));
    const client = new pg.Client(store);
    await client.connect();
    onTestFinished(() => client.end());
    await apps[0].start();
    await expect(apps[0].add('q', { id: 0 }, { client })).rejects.toMatchObject({ code: 'needs_transaction' });
    for (const [id, end] of [
      [1, 'rollback'],
      [2, 'commit'],
    ]) {
      await client.query('begin');
      await apps[0].add('q', { id }, { client });
      // An open transaction holds up nobody else.
      await apps[0].add('q', { id: id * 10 });
      await eventually(() => expect(runs.at(-1)).toBe(id * 10));
      await client.query(end);
    }
    await isDone(3);
    expect([runs, (await apps[0].status()).flows.q.accepted]).toEqual([[10, 20, 2], 3]);
  });

  test('an open transaction holds up only its own order group', async () => {
    const runs = [];
    let finishFirst;
    const handler = ({ id }) => (runs.push(id) === 1 ? new Promise((resolve) => (finishFirst = resolve)) : undefined);
    const {
      apps: [app],
      store,
      isDone,
    } = await machines(1, () => ({ order: ({ id }) => id[0], handler }));
    const client = new pg.Client(store);
    await client.connect();
    onTestFinished(() => client.end());
    await app.start();
    await app.add('q', { id: 'A1' });
    await eventually(() => expect(runs).toEqual(['A1']));
    await client.query('begin');
    await app.add('q', { id: 'A2' }, { client });
    finishFirst();
    const waiting = app.add('q', { id: 'A3' });
    await eventually(async () => expect(await server.query(`select from pg_locks where not granted`)).toHaveLength(1));
    await app.addMany('q', [{ id: 'B1' }, { id: 'B2' }]);
    await isDone(2);
    await client.query('commit').then(() => waiting);
    await isDone(5);
    expect(runs).toEqual(['A1', 'B1', 'B2', 'A2', 'A3']);
  });

  // These two wait out real leases and timeouts, so they wait side by side.

  test.concurrent('it survives connections that go silent', { timeout: 90_000 }, async ({ onTestFinished }) => {
    const own = await startPostgres();
    const links = new Set();
    const proxy = createServer((near) => {
      const far = connect(own.port, '127.0.0.1');
      for (const [from, to] of [
        [near, far],
        [far, near],
      ])
        links.add(from.on('error', () => {}).pipe(to));
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const runs = [];
    const handler = ({ id }) => {
      if (runs.push(id) === 50) for (const link of links) link.unpipe().pause();
    };
    const store = own.url.replace(String(own.port), proxy.address().port);
    const app = await createRefloat({
      store,
      log: 'silent',
      flows: { q: { key: 'body.id', idempotency: 'none', concurrency: 4, handler } },
    });
    onTestFinished(async () => {
      await app.stop();
      for (const link of links) link.destroy();
      proxy.close();
      await own.stop();
    });
    await app.addMany('q', jobs(200));
    await app.start();
    await eventually(() => expect(runs).toHaveLength(200), 80_000);
    await eventually(async () => expect((await app.status()).flows.q).toMatchObject({ done: 200, dead: 0 }), 30_000);
  });

  test.concurrent(
    'one worker is killed, one is frozen past its lease, and the database restarts',
    { timeout: 90_000 },
    async ({ onTestFinished }) => {
      const own = await startPostgres();
      onTestFinished(() => own.stop());
      const config = {
        store: own.url,
        admin: false,
        flows: { q: { key: 'body.id', idempotency: 'upsert', concurrency: 9, handler: './work.mjs' } },
      };
      const site = project(config, {}, onTestFinished);
      // A run that was frozen says that the data is bad, so accepting its result would leave a dead letter.
      site.write(
        'work.mjs',
        `import { appendFileSync, existsSync } from 'node:fs';
       import { setTimeout } from 'node:timers/promises';
       import { PermanentError } from '${SOURCE}/index.ts';
       export default async ({ id }, job) => {
         appendFileSync('started', process.pid + '\\n');
         if (job.inDoubt && id < 3) appendFileSync('rescued', id + '\\n');
         do await setTimeout(20);
         while (!existsSync('go') || (job.inDoubt && id < 3 && !existsSync('finish')));
         if (existsSync('frozen-' + process.pid) && id < 3 && job.attempt === 1) throw new PermanentError('late');
         appendFileSync('effects', id + '\\n');
       };`,
      );
      const lines = (name) => readFileSync(join(site.dir, name), 'utf8').trim().split('\n');
      const app = await createRefloat({
        ...config,
        log: 'silent',
        flows: { q: { key: 'body.id', idempotency: 'upsert', handler() {} } },
      });
      onTestFinished(() => app.stop());

      // Each takes some jobs, and holds them until told to go. The first has jobs 0 to 2.
      const workers = [];
      for (const first of [0, 3, 6]) {
        for (const { child } of workers) child.kill('SIGSTOP');
        const worker = await site.serve('--role', 'worker');
        await app.addMany('q', jobs(first + 3));
        await eventually(() =>
          expect(lines('started').filter((pid) => Number(pid) === worker.child.pid).length).toBeGreaterThan(0),
        );
        for (const { child } of workers) child.kill('SIGCONT');
        workers.push(worker);
      }
      const [frozen, killed] = workers;
      await app.addMany('q', jobs(300));
      await killed.stop('SIGKILL');
      frozen.child.kill('SIGSTOP');
      site.write(`frozen-${frozen.child.pid}`, '');
      site.write('go', '');
      await eventually(() => expect(lines('effects').length).toBeGreaterThan(50));
      await own.restart({ mode: 'immediate' });

      // It wakes while the last worker is still running the jobs that it had.
      await eventually(() => expect(new Set(lines('rescued')).size).toBe(3), 60_000);
      frozen.child.kill('SIGCONT');
      await eventually(() => expect(frozen.output.stderr).toContain('silent for too long'));
      await eventually(async () => expect((await app.status()).workers).toHaveLength(2));
      site.write('finish', '');
      await eventually(async () =>
        expect((await app.status()).flows.q).toMatchObject({ done: 300, dead: 0, waiting: 0, running: 0 }),
      );
      expect(new Set(lines('effects')).size).toBe(300);
    },
  );
});
