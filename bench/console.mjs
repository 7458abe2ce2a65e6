// Times each screen's requests on a large store, and intake with and without an open console.
// Usage: node bench/console.mjs [--jobs 1000000] [--dir KEPT_FOLDER] [--only fill|search|screens|intake]
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { figure, markdownTable, median, order, withSpread } from './support/figures.mjs';
import { CLI, DIST } from './support/product.mjs';
import { scratch, startProcess } from './support/stores.mjs';
import { SECRET, signedWebhooks } from './support/traffic.mjs';
import { send } from './support/wire.mjs';

const text = { type: 'string' };
const { values: flags } = parseArgs({ options: { jobs: { ...text, default: '1000000' }, dir: text, only: text } });
const dir = resolve(flags.dir ?? scratch().dir);
const runs = (part) => (flags.only ?? part) === part;

const TOKEN = 'bench-token-0123456789-0123456789';
const DEAD_ONE_IN = 10;
const FIELDS = ['address', 'total', 'currency', 'email', 'lines', 'status', 'tax'];
const FLOW = '/flows/invoices';
/** Every screen asks for these. Spanish is made in the browser, so it asks for nothing else, bar the report. */
const SHELL = ['/session', '/status'];
const DOCTOR = '/doctor?wait=false';
const ACTIVITY = '/activity?range=10m';
const WORK = `${FLOW}/work`;
const OVERVIEW = [...SHELL, DOCTOR, ACTIVITY, '/losses', '/reconciliations', '/incidents?open=true'];

/** Every tenth job is refused by its handler. The reconciliation finds those missing. */
async function fill(total) {
  const { createRefloat, PermanentError } = await import(pathToFileURL(join(DIST, 'index.js')));
  function handler({ id }) {
    if (id % DEAD_ONE_IN === 0) throw new PermanentError(`Order ${id} has a bad ${FIELDS[id % FIELDS.length]}`);
  }
  const invoices = {
    key: 'body.id',
    idempotency: 'upsert',
    concurrency: 256,
    handler,
    list: () => [],
    recordKey: 'id',
  };
  const app = await createRefloat({ log: 'silent', flows: { invoices } }, { baseDir: dir });
  const counts = async () => (await app.status()).flows.invoices;
  await app.start();
  for (let added = (await counts()).accepted; added < total; added += 5000) {
    await app.addMany(
      'invoices',
      Array.from({ length: 5000 }, (_, at) => order(added + at + 1)),
    );
    while ((await counts()).waiting > 10_000) await delay(50);
  }
  for (let left; (left = await counts()).waiting + left.running > 0;) await delay(100);
  await app.stop();
}

async function serve() {
  const csv = (name, keeps) => {
    const ids = Array.from({ length: 100_000 }, (_, at) => at + 1).filter(keeps);
    writeFileSync(join(dir, name), `id\n${ids.join('\n')}\n`);
    return { file: name };
  };
  const destination = { http: { url: 'http://127.0.0.1:9/unused' }, idempotency: 'upsert', key: 'id' };
  const config = {
    owner: 'Your Name',
    listen: '127.0.0.1:0',
    admin: '127.0.0.1:0',
    log: 'warn',
    sources: { shop: { webhook: { provider: 'woocommerce', secret: SECRET }, list: csv('shop.csv', () => true) } },
    destinations: { erp: { ...destination, list: csv('erp.csv', (id) => id % DEAD_ONE_IN > 0) } },
    flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', reconcile: false } },
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
  const env = { ...process.env, REFLOAT_ADMIN_TOKEN: TOKEN };
  const server = startProcess(process.execPath, [CLI, 'serve', '--json', '--role', 'intake'], { cwd: dir, env });
  const { admin, listen } = JSON.parse((await once(server.stdout, 'data'))[0]);

  async function call(path, body) {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
    const response = await fetch(`${admin}/api${path}`, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return path.includes('/report') ? response.text() : response.json();
  }
  return { server, listen, call };
}

async function timeOf(work) {
  const times = [];
  for (let round = 0; round < 3; round++) {
    const startedAt = performance.now();
    await work();
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

/** Nothing delivers here, so it stops at its replay, and the letters stay as they are. */
async function abandonedIncident(call) {
  await call(`${FLOW}/recover`, { from: '30d', wait: true });
  return call(`${FLOW}/abandon`, { reason: 'It is only to be looked at.' });
}

async function screens({ call }) {
  const { accepted, openLetters } = (await call('/status')).flows.invoices;
  const [{ group, exampleId }] = (await call(`${FLOW}/dead/groups`)).groups;
  const run =
    (await call('/reconciliations')).items[0] ??
    (await call(`${FLOW}/reconcile`, { all: true, dryRun: true, wait: true })).result;
  const incident = (await call('/incidents')).items[0] ?? (await abandonedIncident(call));
  const differences = ({ id }) => `/reconciliations/${id}/differences?kind=missing`;
  const jobs = (query) => [`${FLOW}/jobs?limit=20&${query}`];
  const all = {
    Overview: OVERVIEW,
    Flow: [...SHELL, '/flows', DOCTOR, ACTIVITY, ...jobs(''), `${FLOW}/history?limit=5`],
    'Flow, 7 days': ['/activity?range=7d'],
    'Search by key': jobs('key=777'),
    'Search by state': ['done', 'dead', 'waiting'].flatMap((state) => jobs(`state=${state}`)),
    'Search by time, no match': jobs('state=dead&to=30d'),
    'Search by time, all match': jobs('state=dead&from=30d'),
    'Search by text, no match': jobs('text=nowhere'),
    Job: [...SHELL, `/jobs/${exampleId}`],
    'Dead letters': [...SHELL, `${FLOW}/dead/groups`, `${FLOW}/dead?limit=20`, WORK],
    'One cause': [`${FLOW}/dead?limit=20&group=${group}`],
    'Letters by text, no match': [`${FLOW}/dead?limit=20&text=nowhere`],
    'Letters by text, all match': [`${FLOW}/dead?limit=20&text=customer`],
    'Count of a search that every reason matches': [`${FLOW}/dead/count?text=bad`],
    'Count of a search that every payload matches': [`${FLOW}/dead/count?text=customer`],
    'Count before a discard': [`${FLOW}/dead/count?group=${group}`],
    'Plan of a replay of all': [`${FLOW}/dead/plan`, WORK],
    Losses: [...SHELL, '/losses?from=30d'],
    Reconciliations: [...SHELL, '/flows', `${FLOW}/reconciliations?limit=20`, WORK],
    Differences: [...SHELL, `/reconciliations/${run.id}`, differences(run)],
    Recover: [...SHELL, '/incidents?flow=invoices&limit=10', `${FLOW}/proposal`, WORK],
    Incident: [...SHELL, `/incidents/${incident.id}`, WORK, differences(incident.after)],
    'Report, in Spanish': [`/incidents/${incident.id}/report?format=html&language=es`],
    Guard: [...SHELL, '/guard'],
    Relays: [...SHELL, '/relays', DOCTOR, ACTIVITY],
  };
  const rows = [];
  const alone = new Map();
  for (const [screen, paths] of Object.entries(all)) {
    for (const path of paths) if (!alone.has(path)) alone.set(path, await timeOf(() => call(path)));
    const [slowest] = paths.toSorted((a, b) => alone.get(b) - alone.get(a));
    const together = await timeOf(() => Promise.all(paths.map((path) => call(path))));
    rows.push([
      screen,
      figure(together),
      slowest.replace(/invoices~[\d-]+/, 'ID').split('?')[0],
      figure(alone.get(slowest)),
    ]);
  }
  console.log(`${figure(accepted)} jobs and ${figure(openLetters)} dead letters in SQLite; median of 3.\n`);
  console.log(markdownTable(['Screen', 'All at once, ms', 'Slowest request', 'Alone, ms'], rows));
}

/** Each key is asked for once, so that none is found in a cache. */
async function search({ call }) {
  const { accepted } = (await call('/status')).flows.invoices;
  const times = [];
  for (let round = 0; round < 100; round++) {
    const key = 1 + Math.floor((round * (accepted - 1)) / 99);
    const startedAt = performance.now();
    const { jobs } = await call(`/story?key=${key}`);
    times.push(performance.now() - startedAt);
    if (jobs[0]?.key !== String(key)) throw new Error(`${key} was not found`);
  }
  const paths = {
    'A page of every flow, no match': '/jobs?text=nowhere',
    'A page of letters, all match': `${FLOW}/dead?limit=20&text=customer`,
    'Count of letters, every reason matches': `${FLOW}/dead/count?text=bad`,
    'Count of letters, every payload matches': `${FLOW}/dead/count?text=customer`,
  };
  const rows = [
    ["An exact key's story, median of 100", figure(median(times))],
    ['The slowest of those', figure(Math.max(...times))],
  ];
  for (const [name, path] of Object.entries(paths)) rows.push([name, figure(await timeOf(() => call(path)))]);
  console.log(`${markdownTable([`Search among ${figure(accepted)} jobs`, 'ms'], rows)}\n`);
}

/** The open console asks for the whole overview every 3 s, which is more often than the real one does. */
async function intake({ call, listen }) {
  const overview = () => Promise.all(OVERVIEW.map((path) => call(path)));
  const rates = { closed: [], open: [] };
  await Promise.all([overview(), send(listen, signedWebhooks(10_000))]);
  for (const state of ['closed', 'open', 'open', 'closed', 'closed', 'open', 'open', 'closed']) {
    const requests = signedWebhooks(30_000);
    const polls = state === 'open' ? [overview()] : [];
    const polling = setInterval(() => state === 'open' && polls.push(overview()), 3000);
    const startedAt = performance.now();
    await send(listen, requests);
    rates[state].push(requests.length / ((performance.now() - startedAt) / 1000));
    clearInterval(polling);
    await Promise.all(polls);
  }
  const rows = Object.entries(rates).map(([state, values]) => [state, withSpread(values)]);
  console.log(`\n${markdownTable(['Console', 'Webhooks a second'], rows)}`);
}

if (runs('fill')) await fill(Number(flags.jobs));
if (flags.only !== 'fill') {
  const served = await serve();
  if (runs('search')) await search(served);
  if (runs('screens')) await screens(served);
  if (runs('intake')) await intake(served);
  await served.server.stop('SIGTERM');
}
