import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/index.ts';
import { STAGE } from '../../src/store/tables.ts';
import { eventually } from '../support/cli.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { range, running } from '../support/recovery.ts';

const destination = {
  name: 'erp',
  idempotency: 'upsert',
  canFind: false,
  keyLifetimeMs: 0,
  timeoutMs: 30_000,
  concurrency: 20,
  batchSize: 1,
  rate: null,
  holdMs: 0,
  deadlineMs: 0,
  pollEveryMs: null,
  skipsUnchanged: false,
};
const POLICY = { name: 'orders', mode: 'once', debounceMs: 0, retry: { attempts: 1, backoffMs: null }, destination };

const entries = (keys) => keys.map((key) => ({ flow: 'orders', key: String(key), body: '{}' }));

describe.runIf(postgresAvailable)('on PostgreSQL', () => {
  let server;
  // Without autovacuum, the statistics stay as a test leaves them.
  beforeAll(async () => void (server = await startPostgres({ settings: { autovacuum: 'off' } })));
  afterAll(() => server?.stop());

  /** Runs `work` on a store of its own, and gives how much of one table's indexes that read. */
  async function indexReads(schema, table, work) {
    await server.query('select pg_stat_reset()');
    const store = await openStore({ location: `${server.url}?schema=${schema}&application_name=${schema}` });
    onTestFinished(() => store.close());
    store.configure([POLICY]);
    await work(store);
    // A connection reports what it has read when it ends.
    await store.close();
    const connections = `select from pg_stat_activity where application_name = '${schema}'`;
    await eventually(async () => expect(await server.query(connections)).toEqual([]));
    const [reads] = await server.query(
      `select sum(idx_tup_read)::int as entries, sum(idx_blks_hit + idx_blks_read)::int as pages
       from pg_stat_user_indexes i join pg_statio_user_indexes using (indexrelid)
       where i.schemaname = '${schema}' and i.relname = '${table}'`,
    );
    expect(reads.pages).toBeGreaterThan(0);
    return reads;
  }

  test.each(['never', 'empty'])('a key is found without reading its flow (statistics: %s)', async (seen) => {
    const reads = await indexReads(seen, 'jobs', async (store) => {
      if (seen === 'empty') await server.query('analyze empty.jobs');
      // The look-ups are planned here, while there are hardly any jobs.
      for (const status of ['added', 'duplicate']) expect(await store.add(entries([0]))).toMatchObject([{ status }]);
      await store.add(entries(range(2000)));
      expect(await store.add(entries([7]))).toMatchObject([{ status: 'duplicate' }]);
    });
    expect(reads.entries).toBeLessThan(200);
  });

  test('of two adds of one key the earlier wins, though it is in a larger commit and another order group', async () => {
    await indexReads('turns', 'jobs', async (store) => {
      // So that neither has to wait for a connection.
      await Promise.all(range(3).map(() => store.now()));
      for (const round of range(5)) {
        const entry = (group) => ({ flow: 'orders', key: `key${round}`, group, body: `"${group}"` });
        const first = store.add([entry('guest'), ...entries(range(500, round * 500))]);
        store.flush();
        const [[earlier], [later]] = await Promise.all([first, store.add([entry('customer')])]);
        expect([earlier.status, later.status]).toEqual(['added', 'conflict']);
      }
    });
  });

  test('jobs are claimed and finished without reading the queue, though it was last seen empty', async () => {
    await indexReads('ids', 'queue', async (store) => {
      // Straight into the queue, which is quicker than adding. They rank behind the real jobs.
      const fill = (count) =>
        server.query(
          `insert into ids.queue (id, flow, stage, rank, priority, since, size, pass)
           select 1000 + n, 'orders', ${STAGE.fresh}, 0, 0, 0, 0, 0 from generate_series(1, ${count}) as n`,
        );
      await fill(2000);
      await server.query('delete from ids.queue');
      await server.query('vacuum analyze ids.queue');
      await store.add(entries(range(20)));
      await fill(25_000);
    });
    const reads = await indexReads('ids', 'queue', async (store) => {
      await store.join(1, { flows: ['orders'], sources: [] });
      const request = { worker: 1, destination: 'erp', results: [], released: [], busy: 0, held: 0, heldRetries: 0 };
      const { claims } = await store.exchange({ ...request, turn: 1, ahead: 0 });
      expect(claims.map(({ key }) => Number(key))).toEqual(range(20));
      const results = claims.map(({ id }) => ({ id, startedAt: 1, ms: 1, plainIn: 'orders' }));
      expect(await store.exchange({ ...request, turn: 2, ahead: null, results })).toMatchObject({ late: [] });
    });
    expect(reads.entries).toBeLessThan(200);
    expect(reads.pages).toBeLessThan(600);
  });

  test("a replay's batches double, start small again after a slow one, and end with one that fails", async () => {
    const t = await running(
      { destination: { idempotency: 'upsert', timeout: '10s', concurrency: 100 } },
      { store: `${server.url}?schema=replay` },
    );
    range(612).forEach((id) => t.order(id));
    await t.reconcile();
    // A batch takes only the time that the test gives it, however busy the machine is.
    let now = Date.now();
    t.app.engine.store.now = () => Promise.resolve(now);
    t.fault = ({ id }) => {
      if (id === 200) now += 2000;
      if (id === 500) throw new Error('Something broke');
    };
    const sizes = [];
    const replay = await t.replay({}, { onProgress: ({ queued }) => queued > 0 && sizes.push(queued) });
    expect(sizes).toEqual([5, 100, 200, 100, 200]);
    expect(replay).toMatchObject({ stop: { code: 'batch-failed' }, delivered: 604, failed: 1, remaining: 7 });
    expect(t.sent.toSorted((a, b) => a - b)).toEqual(range(605));
    expect(await t.counts()).toMatchObject({ waiting: 0, running: 0, done: 604, dead: 8 });
  });
});
