import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../test/support/port.ts';
import { startPostgres } from '../../test/support/postgres.ts';
import { scratch } from './scratch.mjs';

export { scratch };

export function startProcess(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'], ...options });
  const exited = once(child, 'exit');
  process.on('exit', () => child.kill('SIGKILL'));
  return Object.assign(child, { stop: (signal = 'SIGKILL') => (child.kill(signal), exited) });
}

/** Makes every fsync 2 ms slower in the processes that are started from now on. Returns a function that undoes it. */
export function slowDownDisk() {
  const { dir } = scratch();
  chmodSync(dir, 0o755);
  execFileSync('cc', ['-shared', '-fPIC', '-o', join(dir, 'slow.so'), join(import.meta.dirname, 'slow-fsync.c')]);
  process.env.LD_PRELOAD = join(dir, 'slow.so');
  return () => delete process.env.LD_PRELOAD;
}

let postgres;

/** Each gives an empty store that fsyncs every commit. */
export const STORES = {
  sqlite({ template } = {}) {
    const { dir, remove } = scratch();
    const location = join(dir, 'refloat.db');
    if (template) copyFileSync(template, location);
    if (template) execFileSync('sync', [location]);
    return { location, close: remove };
  },

  async redis() {
    const { dir, remove } = scratch();
    const port = await freePort();
    const settings = { bind: '127.0.0.1', port, dir, save: '', appendonly: 'yes', appendfsync: 'always' };
    const server = startProcess(
      'redis-server',
      Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
    );
    await new Promise((resolve) =>
      server.stdout.on('data', (line) => String(line).includes('Ready to accept') && resolve()),
    );
    return { location: `redis://127.0.0.1:${port}`, pid: server.pid, close: () => server.stop('SIGTERM').then(remove) };
  },

  async postgres() {
    postgres ??= await startPostgres({ fsync: true, settings: { max_connections: 200 } });
    const location = await postgres.createDatabase();
    return {
      location,
      close: () => postgres.query(`drop database ${new URL(location).pathname.slice(1)} with (force)`),
    };
  },
};
