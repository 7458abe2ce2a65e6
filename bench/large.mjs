// Peak memory and disk of a real server that takes large webhooks all at once, with its heap capped at 512 MB.
// Usage: large.mjs [split|filtered] [how many times the usual number of webhooks]
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { figure, markdownTable, timed, times } from './support/figures.mjs';
import { CLI, peakMemory } from './support/product.mjs';
import { scratch, startProcess } from './support/stores.mjs';
import { post, send } from './support/wire.mjs';

const [only, scale = 1] = process.argv.slice(2);
const flow = { from: 'shop', to: 'erp', key: 'body.id' };
const CASES = {
  split: {
    title: 'each split into 100,000 jobs',
    count: 24,
    flows: { lines: { ...flow, split: 'body.all' } },
    eventOf: (event) => ({ all: times(100_000, (at) => ({ id: event * 100_000 + at })) }),
  },
  filtered: {
    title: 'of 20 MB, which 19 of 20 flows filter out',
    count: 4,
    flows: Object.fromEntries(times(20, (at) => [`flow${at}`, { ...flow, filter: `body.kind = ${at}` }])),
    eventOf: (id) => ({ id, kind: 0, lines: times(200_000, (at) => ({ sku: at, name: 'x'.repeat(77) })) }),
  },
};

/** As a sender does when a request that waited too long for its turn is cut off. */
async function sendUntilTaken(url, request) {
  for (let tries = 1; ; tries++) {
    try {
      return await send(url, [request], 1);
    } catch (error) {
      if (tries === 10) throw error;
    }
  }
}

async function measure({ title, count, flows, eventOf }) {
  const { dir, remove } = scratch();
  const config = {
    listen: '127.0.0.1:0',
    admin: false,
    log: 'error',
    sources: { shop: { webhook: { provider: 'none' } } },
    destinations: { erp: { http: { url: 'http://127.0.0.1:1' }, idempotency: 'upsert' } },
    flows,
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
  const args = ['--max-old-space-size=512', CLI, 'serve', '--json', '--role', 'intake'];
  const server = startProcess(process.execPath, args, { cwd: dir });
  const { listen } = JSON.parse((await once(server.stdout, 'data'))[0]);
  const headers = { 'content-type': 'application/json' };
  const requests = times(count * scale, (at) => post('/hooks/shop', headers, JSON.stringify(eventOf(at))));
  const ms = await timed(() => Promise.all(requests.map((request) => sendUntilTaken(listen, request))));
  const memory = peakMemory(server.pid);
  await server.stop();
  const disk = readdirSync(dir).reduce((bytes, name) => bytes + statSync(join(dir, name)).size, 0) / 2 ** 20;
  remove();
  return [`${requests.length} ${title}`, ...[ms / 1000, memory, disk].map(figure)];
}

const rows = [];
for (const [name, given] of Object.entries(CASES)) if (!only || only === name) rows.push(await measure(given));
console.log(markdownTable(['Webhooks at once', 'Seconds', 'Peak memory, MB', 'Store, MB'], rows));
process.exit();
