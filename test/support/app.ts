import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { createTestRefloat } from '../../src/testing/index.ts';
import { pgbouncerAvailable, startPgbouncer } from './pgbouncer.ts';
import { postgresAvailable, startPostgres } from './postgres.ts';
import { scratchDir } from './scratch.ts';

/** A started app under a manual clock, which stops with the test. `post` sends a webhook through its hooks. */
export async function testApp(options, test = {}) {
  const app = await createTestRefloat(options, { now: '2027-01-04T10:00:00Z', inlineStore: false, ...test });
  onTestFinished(() => app.stop());
  const post = (source, body, headers = {}) =>
    app.hooks.fetch(
      new Request(`http://localhost/hooks/${source}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      }),
    );
  const counts = async (flow) => (await app.status()).flows[flow];
  return Object.assign(app, { post, counts });
}

const IN_MEMORY = { kind: 'sqlite', location: () => ':memory:' };
/** SQLite as users run it: a file on its own thread. */
export const THREADED = { kind: 'sqlite', location: () => join(scratchDir(), 'refloat.db') };

/**
 * For `describe.each(bothStores())`: each has a `kind`, and `location()` gives a new empty store. `pooled` adds
 * PostgreSQL behind PgBouncer, as PGBOUNCER=1 does for every test.
 */
export function bothStores(sqlite = IN_MEMORY, { pooled = Boolean(process.env.PGBOUNCER) } = {}) {
  if (!postgresAvailable) return [sqlite];
  const hasPooler = pooled && pgbouncerAvailable;
  let server;
  let pooler;
  let schemas = 0;
  beforeAll(async () => {
    server = await startPostgres();
    if (hasPooler) pooler = await startPgbouncer(server);
  });
  afterAll(() => Promise.all([pooler?.stop(), server?.stop()]));
  const location = () => `${server.url}?schema=test_${++schemas}`;
  const behindPooler = { kind: 'postgres behind PgBouncer', location: () => pooler.before(location()) };
  return [sqlite, { kind: 'postgres', location }, ...(hasPooler ? [behindPooler] : [])];
}
