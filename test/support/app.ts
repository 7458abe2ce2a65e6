import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { createTestRefloat } from '../../src/testing/index.ts';
import { postgresAvailable, startPostgres } from './postgres.ts';

/** A started app under a manual clock, which stops with the test. `post` sends a webhook through its hooks. */
export async function testApp(options, test = {}) {
  const app = await createTestRefloat(options, { now: '2027-01-04T10:00:00Z', ...test });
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

/** For `describe.each(bothStores())`: each has a `kind`, and `location()` gives a new empty store. */
export function bothStores() {
  const sqlite = { kind: 'sqlite', location: () => ':memory:' };
  if (!postgresAvailable) return [sqlite];
  let server;
  let schemas = 0;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server?.stop());
  return [sqlite, { kind: 'postgres', location: () => `${server.url}?schema=test_${++schemas}` }];
}
