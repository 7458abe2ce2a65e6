// A bad day's work through the command line and through the HTTP API, at a usual size and at ten times it.
// Usage: faces.mjs [usual size]
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import writeXlsx from 'write-excel-file/node';
import { figure, markdownTable, timed, times } from './support/figures.mjs';
import { CLI } from './support/product.mjs';
import { scratch, startProcess } from './support/stores.mjs';
import { answerAll } from './support/wire.mjs';

const USUAL = Number(process.argv[2] ?? 10_000);
const TOKEN = 'bench-token-0123456789-0123456789';
const FLOW = '/flows/stock';
const [REFUSAL, SUCCESS] = ['422 Unprocessable', '200 OK'].map(
  (line) => `HTTP/1.1 ${line}\r\ncontent-length: 2\r\n\r\n{}`,
);

const table = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)];
const WRITERS = {
  jsonl: (path, rows) => writeFileSync(path, rows.map((row) => JSON.stringify(row)).join('\n')),
  json: (path, rows) => writeFileSync(path, JSON.stringify(rows)),
  csv: (path, rows) => writeFileSync(path, table(rows).join('\n')),
  xlsx: (path, rows) => writeXlsx(table(rows)).toFile(path),
};
const products = (count, prefix) =>
  times(count, (at) => ({ id: `${prefix}-${at}`, name: `Taza ${at}`, price: 12.5, stock: at % 90 }));

/** A server whose flow `stock` has a destination that refuses until `mend`, and whose flow `files` is paused. */
async function startSite() {
  const { dir, remove } = scratch();
  let answer = REFUSAL;
  const destination = await answerAll(0, () => answer);
  const flow = { key: 'body.id', to: 'shop' };
  const config = {
    listen: '127.0.0.1:0',
    admin: '127.0.0.1:0',
    log: 'error',
    destinations: { shop: { http: { url: destination.url }, idempotency: 'upsert', concurrency: 64 } },
    flows: { stock: flow, files: flow },
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
  const options = { cwd: dir, env: { ...process.env, REFLOAT_ADMIN_TOKEN: TOKEN }, maxBuffer: 2 ** 30 };
  const server = startProcess(process.execPath, [CLI, 'serve', '--json'], options);
  const { admin } = JSON.parse((await once(server.stdout, 'data'))[0]);

  async function cli(line) {
    const run = promisify(execFile)(process.execPath, [CLI, ...line.split(' '), '--json'], options);
    // 1 only says that it found something wrong.
    return JSON.parse((await run.catch((error) => (error.code === 1 ? error : Promise.reject(error)))).stdout);
  }
  async function api(path, body) {
    const isFile = Buffer.isBuffer(body);
    const reply = await fetch(`${admin}/api${path}`, {
      headers: { authorization: `Bearer ${TOKEN}`, ...(body && !isFile && { 'content-type': 'application/json' }) },
      ...(body && { method: isFile ? 'PUT' : 'POST', body: isFile ? body : JSON.stringify(body) }),
    });
    if (!reply.ok) throw new Error(`${path} was answered ${await reply.text()}`);
    return reply.headers.get('content-type').includes('json') ? reply.json() : reply.text();
  }
  await api('/flows/files/pause', {});
  const untilDead = async (count) => {
    while ((await api('/status')).flows.stock.dead < count) await delay(50);
  };
  const close = () => server.stop().then(destination.close).then(remove);
  return { dir, cli, api, untilDead, mend: () => (answer = SUCCESS), close };
}

function requireFinished(replay) {
  if (replay.state !== 'finished') throw new Error(`The replay stopped early: ${JSON.stringify(replay)}`);
}

async function everyPage(page) {
  for (let cursor = ''; cursor !== null;) cursor = (await page(cursor)).next;
}

/** In order, each with its command and its requests. `before` is not timed. */
function stepsOf({ dir, cli, api, untilDead, mend }, count) {
  const addFile = (kind) => ({
    before: () => WRITERS[kind](join(dir, `a.${kind}`), products(count, kind)),
    cli: () => cli(`add files a.${kind}`),
    api: () => api(`/flows/files/files/a.${kind}`, readFileSync(join(dir, `a.${kind}`))),
  });
  const payloads = products(count, 'stock');
  return {
    ...Object.fromEntries(Object.keys(WRITERS).map((kind) => [`Add a file, ${kind}`, addFile(kind)])),
    'Status, with all four waiting': { cli: () => cli('status'), api: () => api('/status') },
    'Text search through all four': {
      cli: () => everyPage((cursor) => cli(`jobs list files --text nobody@example${cursor && ` --cursor ${cursor}`}`)),
      api: () => everyPage((cursor) => api(`/flows/files/jobs?text=nobody@example${cursor && `&cursor=${cursor}`}`)),
    },
    'Group dead letters': {
      async before() {
        for (let at = 0; at < count; at += 1000) await api(`${FLOW}/jobs`, { payloads: payloads.slice(at, at + 1000) });
        await untilDead(count);
      },
      cli: () => cli('dead groups stock'),
      api: () => api(`${FLOW}/dead/groups`),
    },
    Doctor: { cli: () => cli('doctor'), api: () => api('/doctor') },
    Losses: { cli: () => cli('losses'), api: () => api('/losses') },
    'List or export them all': { cli: () => cli('dead list stock'), api: () => api(`${FLOW}/dead/export`) },
    'Replay them over HTTP': {
      async before() {
        mend();
        // This destination cannot be read, so the first replay stops after its canary.
        await api(`${FLOW}/dead/replay`, { wait: true });
      },
      cli: () => cli('dead replay stock --yes').then(requireFinished),
      api: () => api(`${FLOW}/dead/replay`, { wait: true }).then(({ result }) => requireFinished(result)),
    },
    'Back up all five': { cli: () => cli('backup copy.db'), api: () => api('/backup', {}) },
    'Erase by text from all five': {
      cli: () => cli('erase --text stock-777 --yes'),
      api: () => api('/erase', { text: 'stock-777', dryRun: false }),
    },
  };
}

const rows = new Map();
for (const face of ['cli', 'api']) {
  for (const count of [USUAL, USUAL * 10]) {
    const site = await startSite();
    for (const [title, step] of Object.entries(stepsOf(site, count))) {
      await step.before?.();
      rows.set(title, [...(rows.get(title) ?? [title]), figure(await timed(step[face]))]);
      console.error(face, rows.get(title).join(' | '));
    }
    await site.close();
  }
}
const sizes = [USUAL, USUAL * 10].map(figure);
const head = ['ms', ...['Command', 'API'].flatMap((face) => sizes.map((size) => `${face}, ${size}`))];
console.log(markdownTable(head, [...rows.values()]));
process.exit();
