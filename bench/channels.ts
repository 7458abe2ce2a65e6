// Sends a catalogue through the engine to a stand-in for each channel of examples/catalog-sync, and counts requests.
// Then times the other channels with and without one that never answers.
// Usage: node bench/channels.ts [--products 10000] [--runs 3] [--only requests|stall] [--build dist]
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { fakeChannels } from '../test/fakes/catalog-sync.ts';

const { values: flags } = parseArgs({
  options: {
    products: { type: 'string', default: '10000' },
    runs: { type: 'string', default: '3' },
    only: { type: 'string' },
    build: { type: 'string', default: join(import.meta.dirname, '../dist') },
  },
});
const { createRefloat } = await import(resolve(flags.build, 'index.js'));
const { createTestRefloat } = await import(resolve(flags.build, 'testing/index.js'));
const COUNT = Number(flags.products);

const catalogAt = (price: number) =>
  Array.from({ length: COUNT }, (_, at) => ({
    sku: `SKU-${String(at).padStart(5, '0')}`,
    name: `Termo para tereré ${at}`,
    description: 'Termo forrado en cuero, con pico vertedor y manija reforzada. '.repeat(2),
    price: `${price + at}.00`,
    sale_price: at % 10 === 0 ? `${price / 2}.00` : null,
    stock: (price + at) % 47,
    images: `https://shop.example/${at}.jpg`,
    category: `Category ${at % 20}`,
    brand: 'Acme',
  }));

/** The fewest requests that each API allows, from its limits alone. `bytes` is what had to be written. */
const FEWEST = {
  // 100 products a batch. An update needs the ids, which come 100 a page.
  woocommerce: (isFirst) => Math.ceil(COUNT / 100) * (isFirst ? 1 : 2),
  // 2 MB a request, on separate routes for products, stock and sale prices, after one reading of every product.
  medusa: (_, bytes) => 1 + Math.max(3, Math.ceil(bytes / 2 ** 21)),
  // 10 MB a batch, and one question about its task.
  algolia: (_, bytes) => 2 * Math.ceil(bytes / 1e7),
  // One write and one question to the queue for each product.
  tiendanaranja: () => 2 * COUNT,
  contimarket: (_, bytes) => Math.ceil(bytes / 1e7),
};

async function withChannels(work) {
  const baseDir = mkdtempSync(join(tmpdir(), 'refloat-bench-'));
  const servers = [];
  const bytes = new Map();
  async function serve(answer) {
    const server = createServer(async (request, response) => {
      const body = await buffer(request);
      const url = new URL(request.url, `http://${request.headers.host}`);
      bytes.set(url.origin, (bytes.get(url.origin) ?? 0) + body.length);
      const reply = answer({ method: request.method, url, headers: request.headers, body, text: body.toString() });
      if (reply === 'hang') return;
      response.writeHead(reply.status ?? 200, reply.headers);
      response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    servers.push(server);
    return { url: `http://127.0.0.1:${server.address().port}` };
  }
  try {
    const channels = await fakeChannels(serve, baseDir, 'unused');
    const { sources, flows, ...rest } = channels.options;
    for (const flow of Object.values(flows)) delete flow.from;
    return await work({ ...channels, options: { ...rest, flows, log: 'silent' }, baseDir, bytes });
  } finally {
    for (const server of servers) server.close().closeAllConnections();
    rmSync(baseDir, { recursive: true, force: true });
  }
}

async function isDrained(app, names: string[]) {
  const { flows } = await app.status();
  return names.map((name) => flows[`to-${name}`]).every((flow) => flow.waiting + flow.running + flow.awaiting === 0);
}

function assertArrived(prices, names: string[], catalog) {
  const expected = Object.fromEntries(catalog.map(({ sku, price }) => [sku, Number(price)]));
  for (const name of names) assert.deepEqual(prices[name], expected, `${name} lacks products`);
}

// The clock is moved by hand, so that TiendaNaranja's queue need not be waited for.
async function countRequests({ options, baseDir, requests, prices, bytes }) {
  const names = Object.keys(options.destinations);
  const app = await createTestRefloat(options, { baseDir, patienceMs: 60_000 });
  const rows = [];
  for (const [load, price] of [
    ['first load', 100_000],
    ['all repriced', 120_000],
    ['unchanged', 120_000],
  ]) {
    const catalog = catalogAt(price);
    const before = { ...requests };
    bytes.clear();
    for (const name of names) await app.addMany(`to-${name}`, catalog);
    while (!(await isDrained(app, names))) await app.advance('10s');
    assertArrived(await prices(), names, catalog);
    for (const [channel, fewest] of Object.entries(FEWEST)) {
      const { url, hosts } = options.destinations[channel][channel];
      const least = load === 'unchanged' ? 0 : fewest(load === 'first load', bytes.get(url ?? hosts));
      rows.push({ channel, load, requests: requests[channel] - before[channel], fewest: least });
    }
  }
  await app.stop();
  console.table(rows.sort((a, b) => a.channel.localeCompare(b.channel)));
}

const TIMED = ['woocommerce', 'algolia', 'contimarket', 'umarket'];

async function timeOthers({ options, baseDir, stalled, prices }, isStalled: boolean) {
  const app = await createRefloat(options, { baseDir });
  const catalog = catalogAt(100_000);
  stalled.add('medusa');
  for (const name of isStalled ? ['medusa', ...TIMED] : TIMED) await app.addMany(`to-${name}`, catalog);
  const startedAt = performance.now();
  await app.start();
  while (!(await isDrained(app, TIMED))) await sleep(20);
  const ms = performance.now() - startedAt;
  await app.stop({ grace: '0s' });
  assertArrived(await prices(), TIMED, catalog);
  return Math.round(ms);
}

console.log(`${COUNT} products`);
if (flags.only !== 'stall') await withChannels(countRequests);
if (flags.only !== 'requests') {
  const rows = [];
  for (let run = 0; run < Number(flags.runs); run++) {
    const alone = await withChannels((channels) => timeOthers(channels, false));
    const beside = await withChannels((channels) => timeOthers(channels, true));
    rows.push({ 'alone (ms)': alone, 'beside a stalled Medusa (ms)': beside });
  }
  console.log(`Time until ${TIMED.join(', ')} have them all`);
  console.table(rows);
}
