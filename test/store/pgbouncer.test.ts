import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { restore } from '../../src/engine/upkeep/index.ts';
import { createRefloat } from '../../src/index.ts';
import { isBehindPooler } from '../../src/store/postgres/pooler.ts';
import { eventually } from '../support/cli.ts';
import { pgbouncerAvailable, startPgbouncer } from '../support/pgbouncer.ts';
import { startPostgres } from '../support/postgres.ts';
import { scratchDir } from '../support/scratch.ts';

const SESSIONS = 4;

describe.runIf(pgbouncerAvailable)('behind PgBouncer in transaction mode', () => {
  let server;
  let pooler;
  beforeAll(async () => {
    server = await startPostgres();
    pooler = await startPgbouncer(server, { sessions: SESSIONS });
  });
  afterAll(() => Promise.all([pooler?.stop(), server?.stop()]));

  async function connect(url) {
    const client = new pg.Client(url);
    await client.connect();
    onTestFinished(() => client.end());
    return client;
  }

  async function open(store, handler) {
    const app = await createRefloat({
      store,
      log: 'silent',
      flows: { q: { key: 'body.id', idempotency: 'none', handler } },
    });
    onTestFinished(() => app.stop());
    return app;
  }

  test('only a connection through it is taken for a pooled one', async () => {
    expect(await isBehindPooler(await connect(server.url))).toBe(false);
    expect(await isBehindPooler(await connect(pooler.before(server.url)))).toBe(true);
  });

  test('machines set up, add, deliver, back up and restore, and leave nothing in the sessions that they borrow', async () => {
    const store = pooler.before(await server.createDatabase());
    const runs = [];
    const handler = ({ id }) => void runs.push(id);
    const [intake, ...workers] = await Promise.all([0, 1, 2].map(() => open(store, handler)));
    await Promise.all(workers.map((worker) => worker.start()));
    const ids = Array.from({ length: 60 }, (_, id) => id);
    for (const id of ids.slice(1)) await intake.add('q', { id });
    const client = await connect(store);
    await client.query('begin');
    await intake.add('q', { id: 0 }, { client });
    await client.query('commit');
    await eventually(async () => expect((await intake.status()).flows.q.done).toBe(ids.length));
    expect(runs.toSorted((a, b) => a - b)).toEqual(ids);
    await Promise.all(workers.map((worker) => worker.stop()));

    const file = join(scratchDir(), 'backup.db');
    await intake.backup(file);
    const restored = await open(`${store}?schema=restored`, handler);
    await restore(restored.engine, file, { who: 'ana' });
    expect((await restored.status()).flows.q.done).toBe(ids.length);

    const borrowers = await Promise.all(Array.from({ length: SESSIONS }, () => connect(store)));
    for (const borrower of borrowers) await borrower.query('begin');
    for (const borrower of borrowers) {
      const { rows } = await borrower.query(
        `select name from pg_settings where source = 'session' and name not in ('application_name', 'client_encoding')
         union all select name from pg_prepared_statements union all select pg_listening_channels()
         union all select locktype from pg_locks where locktype = 'advisory'`,
      );
      expect(rows).toEqual([]);
      await borrower.query('commit');
    }
  });
});
