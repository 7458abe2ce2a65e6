// Refloat beside its peers. Usage: peers.mjs [--rounds N] [--only REGEXP] [--against DIST] [part...]
// --only chooses contestants by name, and --against enters another build of Refloat, such as the last release's.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { figure, markdownTable, median, withSpread } from './support/figures.mjs';
import { CLI } from './support/product.mjs';
import {
  CONTESTANTS,
  queueScenario,
  runScenario,
  sharedDrain,
  startGateway,
  webhookScenario,
  writeConfig,
} from './support/scenarios.mjs';
import { STORES, slowDownDisk } from './support/stores.mjs';

process.setMaxListeners(0);
const options = {
  rounds: { type: 'string', default: '3' },
  only: { type: 'string', default: '' },
  against: { type: 'string' },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [SQLITE, POSTGRES, BULLMQ, ...POSTGRES_PEERS] = Object.keys(CONTESTANTS);
const [BULLMQ_ON_POSTGRES, ...BATCHING_PEERS] = POSTGRES_PEERS;
const otherBuildOf = (name) => `${name}, other build`;
if (values.against) {
  for (const name of [SQLITE, POSTGRES])
    CONTESTANTS[otherBuildOf(name)] = { ...CONTESTANTS[name], dist: resolve(values.against) };
}
const names = Object.keys(CONTESTANTS).filter((name) => new RegExp(values.only, 'i').test(name));

/** Each column of ratios: whose figure it is, and those of which it is set against the best. */
const RATIOS = Object.entries({
  'SQLite over best peer': [SQLITE, [BULLMQ, ...POSTGRES_PEERS]],
  'PostgreSQL over best PostgreSQL peer': [POSTGRES, POSTGRES_PEERS],
  'SQLite over other build': [SQLITE, [otherBuildOf(SQLITE)]],
  'PostgreSQL over other build': [POSTGRES, [otherBuildOf(POSTGRES)]],
}).filter(([, [ours, peers]]) => names.includes(ours) && peers.some((peer) => names.includes(peer)));

/** Takes turns, so that a slow moment of the machine falls on everyone. Gives each contestant's results. */
async function interleave(contestants, measure) {
  const results = {};
  for (let round = 0; round < Number(values.rounds); round++) {
    const first = round % contestants.length;
    for (const name of [...contestants.slice(first), ...contestants.slice(0, first)])
      (results[name] ??= []).push(await measure(name));
  }
  return results;
}

const among = (wanted) => names.filter((name) => wanted.some((one) => name === one || name === otherBuildOf(one)));
const rows = [];

function addRow(title, results, { field, lowerIsBetter } = {}) {
  const of = (name) => results[name]?.map((result) => (field ? result[field] : result)).filter(Boolean) ?? [];
  const ratio = (ours, peers) => {
    const medians = peers.filter((peer) => of(peer).length > 0).map((peer) => median(of(peer)));
    if (of(ours).length === 0 || medians.length === 0) return '';
    return `${(lowerIsBetter ? Math.min(...medians) / median(of(ours)) : median(of(ours)) / Math.max(...medians)).toFixed(2)}x`;
  };
  const cells = names.map((name) => (of(name).length > 0 ? withSpread(of(name)) : ''));
  rows.push([title, ...cells, ...RATIOS.map(([, [ours, peers]]) => ratio(ours, peers))]);
  console.error(rows.at(-1).join(' | '));
}

/** A tenth of the work where one job costs a whole transaction, so that a run stays short. */
const sized = (name, count) => (POSTGRES_PEERS.includes(name) ? count / 10 : count);
/** BullMQ on PostgreSQL spends a transaction on each job that it runs, too. */
const backlog = (name) => (name === BULLMQ_ON_POSTGRES ? 10_000 : 50_000);
const notes = [];

const PARTS = {
  async webhooks() {
    const results = await interleave(names, (name) => webhookScenario(name, sized(name, 30_000), { delivers: true }));
    addRow('Signed webhooks stored and delivered, per second', results, { field: 'rate' });
    addRow('Peak memory in that run with its server, MB', results, { field: 'memory', lowerIsBetter: true });
  },
  async mapped() {
    const settings = { delivers: true, maps: true };
    const results = await interleave(names, (name) => webhookScenario(name, sized(name, 30_000), settings));
    addRow('The same with a filter and a five-field transform', results, { field: 'rate' });
  },
  async intake() {
    const results = await interleave(names, (name) => webhookScenario(name, sized(name, 30_000), { delivers: false }));
    addRow('Signed webhooks stored, per second', results, { field: 'rate' });
    addRow('Their p99, ms', results, { field: 'p99', lowerIsBetter: true });
  },
  single: async () =>
    addRow(
      'Single adds from 64 callers, per second',
      await interleave(names, (name) => queueScenario(name, 'single', sized(name, 40_000))),
    ),
  bulk: async () =>
    addRow(
      'Bulk adds of 1,000, per second',
      await interleave(names, (name) => queueScenario(name, 'bulk', backlog(name))),
    ),
  drain: async () =>
    addRow(
      'Drain of 50,000 jobs, per second',
      await interleave(names, (name) => queueScenario(name, 'drain', backlog(name))),
    ),
  latency: async () =>
    addRow('Add to start when idle, p50 ms', await interleave(names, (name) => queueScenario(name, 'latency', 80)), {
      lowerIsBetter: true,
    }),

  async slowDisk() {
    const restore = slowDownDisk();
    const pair = among([SQLITE, BULLMQ]);
    addRow(
      '2 ms fsync: webhooks stored and delivered',
      await interleave(pair, (name) => webhookScenario(name, 15_000, { delivers: true })),
      { field: 'rate' },
    );
    addRow('2 ms fsync: single adds', await interleave(pair, (name) => queueScenario(name, 'single', 15_000)));
    restore();
  },
  async workers() {
    for (const count of [1, 2, 4]) {
      addRow(
        `Drain by ${count} worker process${count > 1 ? 'es' : ''}`,
        await interleave(among([POSTGRES, ...BATCHING_PEERS]), (name) => sharedDrain(name, count, 50_000)),
      );
    }
  },
  async retained() {
    const { location: template } = STORES.sqlite();
    await runScenario({ contestant: 'refloat', scenario: 'retain', store: template, count: 1_000_000 });
    const measures = {
      'Webhooks stored and delivered': async (store) =>
        (await webhookScenario(SQLITE, 30_000, { delivers: true, ...store })).rate,
      'Single adds': (store) => queueScenario(SQLITE, 'single', 100_000, store),
      'Bulk adds': (store) => queueScenario(SQLITE, 'bulk', 150_000, store),
      Drain: (store) => queueScenario(SQLITE, 'drain', 50_000, store),
    };
    const table = [];
    for (const [title, measure] of Object.entries(measures)) {
      const { empty, full } = await interleave(['empty', 'full'], (state) =>
        measure(state === 'full' ? { template } : {}),
      );
      table.push([title, withSpread(empty), withSpread(full), (median(full) / median(empty)).toFixed(2)]);
    }
    notes.push(markdownTable(['SQLite, per second', 'Empty store', '1M retained jobs', 'Ratio'], table));
  },
  async idle() {
    const { location } = STORES.sqlite();
    const nowhere = 'http://127.0.0.1:9';
    const server = await startGateway(CONTESTANTS[SQLITE], location, nowhere, true);
    const cpuSeconds = () =>
      readFileSync(`/proc/${server.pid}/stat`, 'utf8')
        .split(' ')
        .slice(13, 15)
        .reduce((sum, ticks) => sum + ticks / 100, 0);
    await delay(10_000);
    const before = cpuSeconds();
    await delay(20_000);
    notes.push(`An idle server uses ${figure(((cpuSeconds() - before) / 20) * 100)}% of a core.`);

    const commands = { empty: ['-e', ''], status: [CLI, 'status', '--config', writeConfig(location, nowhere)] };
    const times = { empty: [], status: [] };
    // From a shell, since forking this large process takes about as long as an empty Node start.
    const starts = 10;
    const loop = ['-c', `for _ in $(seq ${starts}); do "$@" >/dev/null || exit; done`, 'sh', process.execPath];
    for (let round = 0; round < 5; round++) {
      for (const [name, args] of Object.entries(commands)) {
        const startedAt = performance.now();
        execFileSync('sh', [...loop, ...args]);
        times[name].push((performance.now() - startedAt) / starts);
      }
    }
    const status = median(times.status);
    const empty = median(times.empty);
    notes.push(`\`refloat status\` takes ${figure(status)} ms, ${(status / empty).toFixed(1)}x an empty Node start.`);
    await server.stop();
  },
};

const unknown = positionals.find((part) => !Object.hasOwn(PARTS, part));
if (unknown) {
  console.error(`There is no part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[part]();
console.log(
  `Node ${process.version}, ${cpus().length} cores, ${process.arch}. Medians of ${values.rounds} interleaved runs, ± half their range.\n`,
);
if (rows.length > 0) notes.unshift(markdownTable(['', ...names, ...RATIOS.map(([title]) => title)], rows));
console.log(notes.join('\n\n'));
process.exit();
