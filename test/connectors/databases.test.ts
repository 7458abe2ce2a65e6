import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, project } from '../support/cli.ts';

function shop(setUp, config = undefined) {
  const folder = project(config, { DATABASE_URL: 'sqlite:shop.db' });
  const database = new DatabaseSync(join(folder.dir, 'shop.db'), { timeout: 5000 });
  onTestFinished(() => database.close());
  database.exec(setUp);
  return { ...folder, database };
}

test('the audits flag a view and pass its rewrite, with no config file', async () => {
  const { run, write } =
    shop(`CREATE TABLE stock (id INTEGER PRIMARY KEY, units INT); INSERT INTO stock VALUES (1, 5), (2, 6);
    CREATE VIEW totals AS SELECT id, sum(units) AS units FROM stock GROUP BY id LIMIT 100`);
  write('scoped.sql', '\ufeff-- One product\r\nSELECT id, units FROM stock WHERE id = {key};\r\n');
  const audit = (...args) => run('audit', ...args, '--keys', 'SELECT id FROM stock');
  const says = (code, pattern) => ({ code, stdout: expect.stringMatching(pattern) });

  expect(await audit('query', 'SELECT * FROM totals WHERE id = {key}')).toMatchObject(
    says(1, /2 keys on shop.db: p50 [^]*does not reach inside the GROUP BY/),
  );
  expect(await audit('query', 'scoped.sql', '--slow', '1m', '--json')).toMatchObject(says(0, /"problems": \[\]/));
  expect(await audit('equivalence', 'totals', 'scoped.sql', '--by', 'id')).toMatchObject(says(0, /the same 2 rows/));
  expect(await audit('equivalence', 'totals', 'SELECT id, 5 AS units FROM stock', '--by', 'id')).toMatchObject(
    says(1, /units: 6 in the original, 5 in the rewrite/),
  );
  expect(await audit('query', 'scoped.sql', '--timeout', '5')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--timeout: '),
  });
});

test("a spreadsheet's rows reach a table, and the one that it refuses is a dead letter", async () => {
  const { write, json, serve, database } = shop(
    'CREATE TABLE prices (sku TEXT PRIMARY KEY, price REAL CHECK (price > 0))',
    {
      owner: 'Your Name',
      destinations: { catalogue: { sql: { url: 'sqlite:shop.db', table: 'prices', key: 'sku' } } },
      flows: { prices: { to: 'catalogue', key: 'body.sku' } },
    },
  );
  write('prices.csv', '\ufeffPrices\r\n\r\nsku;price\r\n007;1.234,50\r\n7;0\r\n12;2,5\r\n');
  expect(await json('add', 'prices', 'prices.csv')).toMatchObject({ added: 3 });
  const server = await serve();
  await eventually(async () => expect((await json('status')).flows.prices).toMatchObject({ done: 2, dead: 1 }));
  expect(database.prepare('SELECT sku, price FROM prices ORDER BY sku').all().map(Object.values)).toEqual([
    ['007', 1234.5],
    ['12', 2.5],
  ]);
  expect(await server.stop()).toBe(0);
});
