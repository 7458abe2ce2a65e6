// A preview, and a changed config tried on stored jobs. Usage: try.mjs [jobs]
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { figure, markdownTable, median, order, timed, times } from './support/figures.mjs';
import { CLI } from './support/product.mjs';
import { scratch, startProcess } from './support/stores.mjs';
import { answerAll } from './support/wire.mjs';

const JOBS = Number(process.argv[2] ?? 10_000);
const TOKEN = 'bench-token-0123456789-0123456789';
const mapping = (factor) =>
  `{ "order": body.id, "email": body.email, "total": $number(body.total) * ${factor},
     "lines": body.lines.{ "sku": sku, "amount": $number(price) * quantity } }`;

const { dir, remove } = scratch();
const destination = await answerAll(0, () => 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}');
function configure(transform) {
  const erp = { http: { url: destination.url, auth: { bearer: TOKEN } }, idempotency: 'key', concurrency: 64 };
  const invoices = { to: 'erp', key: 'body.id', filter: 'body.status = "paid"', transform };
  const config = {
    listen: '127.0.0.1:0',
    admin: '127.0.0.1:0',
    log: 'error',
    destinations: { erp },
    flows: { invoices },
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
}
configure(mapping(1));
const options = { cwd: dir, env: { ...process.env, REFLOAT_ADMIN_TOKEN: TOKEN }, maxBuffer: 2 ** 30 };
const server = startProcess(process.execPath, [CLI, 'serve', '--json'], options);
const { admin } = JSON.parse((await once(server.stdout, 'data'))[0]);

async function api(path, body) {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const reply = await fetch(`${admin}/api${path}`, {
    headers,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!reply.ok) throw new Error(`${path} was answered ${await reply.text()}`);
  return reply.json();
}

async function tryLast() {
  const run = promisify(execFile)(process.execPath, [CLI, 'try', 'invoices', '--last', JOBS, '--json'], options);
  return JSON.parse((await run.catch((error) => (error.code === 1 ? error : Promise.reject(error)))).stdout);
}

const rows = [];
/** `work` answers whether it got what it should. */
async function measure(title, rounds, work) {
  const took = [];
  for (let round = 0; round < rounds; round++)
    took.push(await timed(async () => (await work(round)) || Promise.reject(new Error(`A wrong answer: ${title}`))));
  rows.push([title, rounds, figure(median(took)), figure(Math.max(...took))]);
}

for (let first = 0; first < JOBS; first += 1000)
  await api('/flows/invoices/jobs', { payloads: times(Math.min(1000, JOBS - first), (at) => order(first + at)) });
while ((await api('/status')).flows.invoices.done < JOBS) await delay(50);
const [{ id: job }] = (await api('/flows/invoices/jobs?limit=1')).items;

const preview = async (round) => {
  const draft = { filter: `body.id >= -${round}`, key: `body.id & "-${round}"`, transform: mapping(round) };
  return (await api('/workbench/preview', { flow: 'invoices', job, draft })).trial.ready === 1;
};
const all = figure(JOBS);
await measure('Preview a stored job', 200, async () => (await api('/flows/invoices/try', { job })).ready === 1);
await measure('The first draft, which starts its process', 1, preview);
await measure('Preview a new draft of filter, key and transform', 200, preview);
await measure('A draft on the last 200 jobs', 5, async () => {
  return (
    (await api('/flows/invoices/try-history', { draft: { transform: mapping(100) } })).changed === Math.min(200, JOBS)
  );
});
await measure(
  `The API on ${all} jobs`,
  3,
  async () => (await api('/flows/invoices/try-history', { last: JOBS })).same === JOBS,
);
await measure(`The command on ${all} jobs, all the same`, 3, async () => (await tryLast()).same === JOBS);
configure(mapping(100));
await measure(`The command on ${all} jobs, all changed`, 3, async () => (await tryLast()).changed === JOBS);

console.log(markdownTable(['ms', 'Runs', 'Median', 'Slowest'], rows));
await server.stop().then(destination.close).then(remove);
process.exit();
