import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import { freePort } from './port.ts';
import { findProgram } from './programs.ts';

const mariadbd = findProgram('mariadbd');

export const mariadbAvailable = mariadbd !== undefined;

/** A throwaway server on loopback. `settings` are as in my.cnf. */
export async function startMariadb({ fsync = false, settings = {} } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-maria-'));
  const port = await freePort();
  const flags = Object.entries({
    datadir: join(dir, 'data'),
    tmpdir: dir,
    'innodb-log-file-size': '8M',
    ...(!fsync && { 'innodb-flush-log-at-trx-commit': 2, 'debug-no-sync': 1 }),
    ...(process.getuid() === 0 && { user: 'root' }),
    ...settings,
  }).map(([name, value]) => `--${name}=${value}`);
  const urlOf = (database: string) => `mysql://root@127.0.0.1:${port}/${database}`;
  let server: ChildProcess;
  let databases = 0;
  const isRunning = () => server?.exitCode === null && server.signalCode === null;

  async function query(sql: string, url = urlOf('mysql')) {
    const connection = await mysql.createConnection({ uri: url, multipleStatements: true });
    const [rows, fields] = await connection.query(sql).finally(() => connection.end());
    const isSeveral = fields?.some((each) => each === undefined || Array.isArray(each));
    return isSeveral ? rows.at(-1) : rows;
  }

  async function start() {
    const listen = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${dir}/socket`];
    server = spawn(mariadbd, ['--no-defaults', ...flags, ...listen, `--log-error=${dir}/log.err`], { stdio: 'ignore' });
    while (!(await query('SELECT 1').catch(() => false))) {
      if (!isRunning()) throw new Error(`MariaDB did not start:\n${readFileSync(`${dir}/log.err`, 'utf8')}`);
      await sleep(20);
    }
  }

  /** Takes the server down and keeps its data. `immediate` is a crash. */
  async function halt({ mode = 'fast' } = {}) {
    if (!isRunning()) return;
    server.kill(mode === 'immediate' ? 'SIGKILL' : 'SIGTERM');
    await once(server, 'exit');
  }

  function discard() {
    process.off('exit', discard);
    server?.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  process.on('exit', discard);
  const install = ['--no-defaults', ...flags, '--auth-root-authentication-method=normal', '--skip-test-db'];
  await promisify(execFile)(findProgram('mariadb-install-db'), install);
  await start();

  return {
    url: urlOf('mysql'),
    port,
    /** Runs statements on a connection of their own, and gives the rows of the last. */
    query,
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name} CHARACTER SET utf8mb4`);
      return urlOf(name);
    },
    start,
    halt,
    async restart({ mode = 'fast' } = {}) {
      await halt({ mode });
      await start();
    },
    /** Ends the server and deletes its data. */
    async stop() {
      await halt({ mode: 'immediate' });
      discard();
    },
  };
}
