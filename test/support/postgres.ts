import { execFile, execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './port.ts';
import { findProgram } from './programs.ts';

const DEBIAN_HOME = '/usr/lib/postgresql';
const versions = existsSync(DEBIAN_HOME) ? readdirSync(DEBIAN_HOME).sort((a, b) => Number(b) - Number(a)) : [];
const initdb = findProgram(
  'initdb',
  versions.map((version) => join(DEBIAN_HOME, version, 'bin')),
);

export const postgresAvailable = initdb !== undefined;

/** PostgreSQL and PgBouncer refuse to run as root. */
export function serverAccount() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A throwaway cluster on loopback. `settings` are as in postgresql.conf. */
export async function startPostgres({ fsync = false, settings = {} } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-pg-'));
  const account = serverAccount();
  if (account) chownSync(dir, account.uid, account.gid);
  const port = await freePort();
  const asServer = { cwd: dir, env: { ...process.env, PGDATA: join(dir, 'data') }, ...account };
  const pgCtl = join(dirname(initdb), 'pg_ctl');
  const control = (...args: string[]) => promisify(execFile)(pgCtl, args, asServer);
  const flags = Object.entries({ fsync: fsync ? 'on' : 'off', ...settings }).map(
    ([name, value]) => `-c ${name}=${value}`,
  );
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let databases = 0;

  async function query(sql: string, url = urlOf('postgres')) {
    const client = new pg.Client(url);
    await client.connect();
    const result = await client.query(sql).finally(() => client.end());
    return [result].flat().at(-1).rows;
  }

  async function start() {
    await control('start', '-w', '-l', 'log', '-o', `-h 127.0.0.1 -p ${port} -k ${dir} ${flags.join(' ')}`);
  }

  /** Takes the server down and keeps its data. `immediate` is a crash. */
  async function halt({ mode = 'fast' } = {}) {
    await control('stop', '-w', '-m', mode);
  }

  function stop() {
    process.off('exit', stop);
    if (existsSync(join(dir, 'data/postmaster.pid')))
      execFileSync(pgCtl, ['stop', '-s', '-w', '-m', 'immediate'], asServer);
    rmSync(dir, { recursive: true, force: true });
  }

  process.on('exit', stop);
  await promisify(execFile)(initdb, ['-A', 'trust', '-U', 'postgres', '-N', '-E', 'UTF8', '--no-locale'], asServer);
  await start();

  return {
    url: urlOf('postgres'),
    port,
    /** Runs statements on a connection of their own, and gives the rows of the last. */
    query,
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    start,
    halt,
    async restart({ mode = 'fast' } = {}) {
      await halt({ mode });
      await start();
    },
    /** Ends the server and deletes its data. */
    stop: async () => stop(),
  };
}
