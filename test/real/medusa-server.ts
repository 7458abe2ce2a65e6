import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../support/port.ts';
import { startPostgres } from '../support/postgres.ts';

const VERSION = '2.23.1';
const HOME = join(tmpdir(), 'refloat-real', 'medusa');
const NODE_DIR = join(HOME, 'node22');
const MEDUSA = join(HOME, 'node_modules/.bin/medusa');
const ADMIN = { email: 'admin@example.com', password: 'secret123' };
const CONFIG = `const { defineConfig } = require('@medusajs/framework/utils');
module.exports = defineConfig({
  admin: { disable: true },
  plugins: [{ resolve: '@medusajs/cloud', options: { disabled: true } }],
  projectConfig: { databaseUrl: process.env.DATABASE_URL, http: { jwtSecret: 'test', cookieSecret: 'test' } },
});
`;

const run = promisify(execFile);

/** Medusa needs Node 22, so it gets its own. Both are kept for the next run. */
async function install(env) {
  mkdirSync(HOME, { recursive: true });
  const add = (prefix, ...names) => run('npm', ['install', '--ignore-scripts', '--prefix', prefix, ...names], { env });
  if (!existsSync(join(NODE_DIR, 'node_modules/.bin/node'))) {
    await add(NODE_DIR, `node-${process.platform}-${process.arch}@22`);
  }
  if (!existsSync(MEDUSA))
    await add(HOME, ...['medusa', 'framework', 'cli'].map((name) => `@medusajs/${name}@${VERSION}`));
  writeFileSync(join(HOME, 'medusa-config.js'), CONFIG);
}

/** An empty Medusa on loopback, with its own PostgreSQL. `admin` calls its API as a signed-in user. */
export async function startMedusa() {
  const PATH = join(NODE_DIR, 'node_modules/.bin') + delimiter + process.env.PATH;
  await install({ ...process.env, PATH });
  const postgres = await startPostgres();
  const settings = { NODE_ENV: 'production', MEDUSA_DISABLE_TELEMETRY: 'true', XDG_CONFIG_HOME: join(HOME, 'config') };
  const options = { cwd: HOME, env: { PATH, ...settings, DATABASE_URL: await postgres.createDatabase() } };
  await run(MEDUSA, ['db:migrate'], options);
  await run(MEDUSA, ['user', '-e', ADMIN.email, '-p', ADMIN.password], options);

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = spawn(MEDUSA, ['start', '-H', '127.0.0.1', '-p', String(port)], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Medusa ended with code ${server.exitCode} as it started.`);
    await sleep(200);
  }

  const headers: Record<string, string> = { 'content-type': 'application/json' };
  async function admin(path: string, body?: unknown, method = body ? 'POST' : 'GET') {
    const reply = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${path}: ${reply.status} ${await reply.text()}`);
    return reply.json();
  }
  headers.authorization = `Bearer ${(await admin('/auth/user/emailpass', ADMIN)).token}`;

  async function stop() {
    server.kill('SIGKILL');
    await exited;
    await postgres.stop();
  }
  return { url, admin, stop };
}
