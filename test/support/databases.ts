import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterAll, beforeAll } from 'vitest';
import { mariadbAvailable, startMariadb } from './mariadb.ts';
import { postgresAvailable, startPostgres } from './postgres.ts';
import { scratchDir } from './scratch.ts';

export const DATABASES = [
  { name: 'PostgreSQL', available: postgresAvailable },
  { name: 'MariaDB', available: mariadbAvailable },
  { name: 'SQLite', available: true },
];

function runOnSqlite(sql: string, url: string) {
  const database = new DatabaseSync(url.replace('sqlite:', ''), { timeout: 5000 });
  const rows = /^\s*SELECT/i.test(sql) ? database.prepare(sql).all() : database.exec(sql);
  database.close();
  return rows?.map((row) => ({ ...row }));
}

/** Starts the servers for one test file. `create` gives a new database, on which `setUp` has been run. */
export function useDatabases() {
  const servers = {};
  beforeAll(async () => {
    [servers.PostgreSQL, servers.MariaDB] = await Promise.all([
      postgresAvailable ? startPostgres() : undefined,
      mariadbAvailable ? startMariadb() : undefined,
    ]);
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server?.stop())));

  return async function create(name: string, setUp: string) {
    const server = servers[name];
    const url = server ? await server.createDatabase() : `sqlite:${join(scratchDir(), 'shop.db')}`;
    const run = async (sql: string) => (server?.query ?? runOnSqlite)(sql, url);
    await run(setUp);
    return { url, run, server };
  };
}

/** A FROM item `numbers` with a column `n`, from 1 to `count`. */
export function numbers(name: string, count: number) {
  if (name === 'PostgreSQL') return `generate_series(1, ${count}) AS numbers(n)`;
  if (name === 'MariaDB') return `(SELECT seq AS n FROM seq_1_to_${count}) AS numbers`;
  return `(WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < ${count}) SELECT n FROM up) AS numbers`;
}
