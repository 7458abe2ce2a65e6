import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';

describe.runIf(postgresAvailable)('while another transaction holds a lock', () => {
  let server;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server?.stop());

  async function pausedApp() {
    const store = await server.createDatabase();
    const app = await testApp({ store, flows: { q: { key: 'body.id', idempotency: 'upsert', handler() {} } } });
    await app.pause('q');
    const other = new pg.Client(store);
    await other.connect();
    onTestFinished(() => other.end());
    await other.query('set search_path = refloat; begin');
    return { app, other };
  }
  const someoneWaits = () =>
    eventually(async () => expect(await server.query('select from pg_locks where not granted')).not.toEqual([]));

  test('stalled long reads leave intake its connections', async () => {
    const { app, other } = await pausedApp();
    await other.query('lock table actions');
    const scans = Promise.allSettled(Array.from({ length: 12 }, () => app.engine.store.listActions('q', 10)));
    await someoneWaits();
    expect(await app.add('q', { id: 1 })).toMatchObject({ isNew: true });
    await other.query('commit');
    await scans;
  });

  test('erase waits for a worker that is saving a result, and holds nothing that the worker needs next', async () => {
    const { app, other } = await pausedApp();
    await app.addMany('q', [{ id: 1 }, { id: 2 }, { id: 3 }]);
    await other.query('select from queue where id = 2 for update');
    const erasing = app.erase({ keys: [1, 2, 3] });
    await someoneWaits();
    await other.query('select from gates for update nowait; select from queue for update nowait; commit');
    expect(await erasing).toMatchObject({ jobs: 3 });
    expect(await app.counts('q')).toMatchObject({ waiting: 0 });
  });
});
