import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { bothStores, testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';

const refuse = () => {
  throw new PermanentError('No such customer');
};

async function withLetters(store, payloads) {
  const app = await testApp({ store, flows: { orders: { key: 'body.id', idempotency: 'upsert', handler: refuse } } });
  await app.addMany('orders', payloads);
  await app.drain();
  return app;
}

const CONFIG = {
  owner: 'Your Name',
  store: 'refloat.db',
  destinations: { erp: { http: { url: 'http://127.0.0.1:9/' }, idempotency: 'upsert' } },
  flows: { orders: { to: 'erp', key: 'body.id' } },
};

test('a list of several pages is one JSON document', async () => {
  const { dir, run } = project(CONFIG);
  await withLetters(
    join(dir, 'refloat.db'),
    Array.from({ length: 2100 }, (_, id) => ({ id })),
  );
  for (const [flags, total, count] of [
    [[], 2100, 2100],
    [['--limit', '1001'], 2100, 1001],
    [['--key', 'none'], 0, 0],
  ]) {
    const { stdout } = await run('dead', 'list', 'orders', '--json', ...flags);
    const document = JSON.parse(stdout);
    expect([document.total, new Set(document.items.map(({ id }) => id)).size]).toEqual([total, count]);
    expect(stdout).toBe(`${JSON.stringify(document, null, 2)}\n`);
  }
});

test('an export of large payloads needs less memory than they take together', async () => {
  const { dir, json } = project(CONFIG, { NODE_OPTIONS: '--max-old-space-size=96' });
  const note = 'x'.repeat(1_200_000);
  await withLetters(
    join(dir, 'refloat.db'),
    Array.from({ length: 80 }, (_, id) => ({ id, note })),
  );
  expect(await json('dead', 'export', 'orders', '-o', 'dead.jsonl')).toMatchObject({ exported: 80 });
  expect(readFileSync(join(dir, 'dead.jsonl'), 'latin1').split('\n')).toHaveLength(81);
});

describe.each(bothStores())('on $kind', ({ location }) => {
  test('an export gives each letter its own payload, and conceals a secret that its reason holds', async () => {
    const app = await withLetters(location(), [{ id: 1 }, { id: 2, note: 'such customer' }]);
    app.engine.secrets.add('such customer');
    const rows = (await Array.fromAsync(app.recovery.exportLetters({ flow: 'orders' }, 'jsonl'))).map((line) =>
      JSON.parse(line),
    );
    expect(rows.map(({ key, body, reason }) => [key, body, reason])).toEqual([
      ['1', '{"id":1}', 'No [secret]'],
      ['2', '{"id":2,"note":"such customer"}', 'No [secret]'],
    ]);
  });
});

test('a command that fails does not print the token that a service quotes', async () => {
  const { url } = await serveHttp(({ url, headers }) =>
    url.pathname === '/token'
      ? { body: { access_token: 'fresh/token+1' } }
      : { status: 403, body: JSON.stringify({ refused: headers.authorization }).replaceAll('/', '\\/') },
  );
  const auth = { oauth2: { tokenUrl: `${url}/token`, clientId: 'shop', clientSecret: 'client-secret' } };
  const erp = { ...CONFIG.destinations.erp, key: 'id', list: { http: { url, auth } } };
  const { run, write } = project({ ...CONFIG, destinations: { erp } });
  write('order.json', '{"id":1}');
  await run('add', 'orders', 'order.json');
  const { stdout, stderr } = await run('reconcile', 'orders', '--from', '1h');
  expect(stdout + stderr).toContain('Bearer [secret]');
  expect(stdout + stderr).not.toContain('fresh');
});
