import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { freePort } from '../support/port.ts';
import { startPostgres } from '../support/postgres.ts';

const VERSION = '2.41.1';
const HOME = join(tmpdir(), 'refloat-real', `n8n-${VERSION}`);
const NODE_DIR = join(HOME, 'node24');
const N8N = join(HOME, 'node_modules/.bin/n8n');
const PATH = join(NODE_DIR, 'node_modules/.bin') + delimiter + process.env.PATH;

/** These keep n8n from calling anything beyond loopback. */
const OFFLINE = {
  N8N_DIAGNOSTICS_ENABLED: 'false',
  N8N_TEMPLATES_ENABLED: 'false',
  N8N_DYNAMIC_BANNERS_ENABLED: 'false',
  N8N_VERSION_NOTIFICATIONS_ENABLED: 'false',
  N8N_VERSION_NOTIFICATIONS_WHATS_NEW_ENABLED: 'false',
  N8N_LICENSE_AUTO_RENEW_ENABLED: 'false',
  N8N_AI_GATEWAY_ENABLED: 'false',
  N8N_COMMUNITY_PACKAGES_ENABLED: 'false',
  N8N_VERIFIED_PACKAGES_ENABLED: 'false',
  N8N_DISABLED_MODULES: 'mcp-registry,community-packages,instance-ai,agents,chat-hub,otel',
};

const run = promisify(execFile);

/** n8n needs Node 24, so it gets its own. Both are kept for the next run. */
async function install() {
  mkdirSync(HOME, { recursive: true });
  const options = { env: { ...process.env, PATH }, maxBuffer: 2 ** 26 };
  const add = (prefix, name) => run('npm', ['install', '--ignore-scripts', '-E', '--prefix', prefix, name], options);
  if (!existsSync(join(NODE_DIR, 'node_modules/.bin/node'))) {
    await add(NODE_DIR, `node-${process.platform}-${process.arch}@24`);
  }
  if (!existsSync(N8N)) await add(HOME, `n8n@${VERSION}`);
}

/** n8n on loopback with its own PostgreSQL, these credentials, and these workflows published. */
export async function startN8n({ workflows, credentials }) {
  await install();
  const postgres = await startPostgres();
  const dir = mkdtempSync(join(tmpdir(), 'refloat-n8n-'));
  const port = await freePort();
  const env = {
    PATH,
    ...OFFLINE,
    N8N_USER_FOLDER: dir,
    N8N_DISABLE_UI: 'true',
    N8N_LISTEN_ADDRESS: '127.0.0.1',
    N8N_PORT: String(port),
    N8N_RUNNERS_BROKER_PORT: String(await freePort()),
    DB_TYPE: 'postgresdb',
    DB_POSTGRESDB_HOST: '127.0.0.1',
    DB_POSTGRESDB_PORT: String(postgres.port),
    DB_POSTGRESDB_USER: 'postgres',
    DB_POSTGRESDB_DATABASE: 'postgres',
  };
  for (const [kind, content] of Object.entries({ credentials, workflow: workflows })) {
    writeFileSync(join(dir, `${kind}.json`), JSON.stringify(content));
    await run(N8N, [`import:${kind}`, `--input=${join(dir, `${kind}.json`)}`], { env });
  }
  for (const { id } of workflows) await run(N8N, ['publish:workflow', `--id=${id}`], { env });

  const url = `http://127.0.0.1:${port}`;
  let server;

  /** Returns at once: what n8n answers while it starts is part of the test. */
  function launch() {
    // In a group of its own, so that its task runner ends with it.
    server = spawn(N8N, ['start'], { env, stdio: 'ignore', detached: true });
  }

  async function kill() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    process.kill(-server.pid, 'SIGKILL');
    await once(server, 'exit');
  }

  async function stop() {
    await kill();
    await postgres.stop();
    rmSync(dir, { recursive: true, force: true });
  }

  launch();
  while (!(await fetch(`${url}/healthz/readiness`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`n8n ended with code ${server.exitCode} as it started.`);
    await sleep(200);
  }
  return { url, launch, kill, stop, query: postgres.query };
}
