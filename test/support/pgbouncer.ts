import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from './port.ts';
import { postgresAvailable, serverAccount } from './postgres.ts';
import { findProgram } from './programs.ts';

const program = findProgram('pgbouncer');

export const pgbouncerAvailable = postgresAvailable && program !== undefined;

/** PgBouncer in transaction mode, in front of `server`. Each transaction gets the session that has rested longest. */
export async function startPgbouncer(server: { port: number }, { sessions = 10 } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'refloat-pgbouncer-'));
  chmodSync(dir, 0o755);
  const port = await freePort();
  const settings = [
    '[databases]',
    `* = host=127.0.0.1 port=${server.port} user=postgres`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'server_round_robin = 1',
    `default_pool_size = ${sessions}`,
  ];
  writeFileSync(join(dir, 'pgbouncer.ini'), settings.join('\n'), { mode: 0o644 });
  const child = spawn(program, ['pgbouncer.ini'], {
    cwd: dir,
    stdio: ['ignore', 'ignore', 'pipe'],
    ...serverAccount(),
  });
  const ended = once(child, 'exit');
  const kill = () => void child.kill('SIGKILL');
  process.on('exit', kill);
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => (log += text).includes('process up') && resolve(undefined));
    void ended.then(() => reject(new Error(`PgBouncer ended: ${log}`)));
  });

  return {
    /** The address of the same database through PgBouncer. */
    before: (url: string) => url.replace(`:${server.port}/`, `:${port}/`),
    async stop() {
      process.off('exit', kill);
      kill();
      await ended;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
