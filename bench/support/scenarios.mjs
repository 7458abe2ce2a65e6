import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quantile } from './figures.mjs';
import { MAPPING } from './mapping.mjs';
import { DIST, NODE_FLAGS, peakMemory } from './product.mjs';
import { STORES, scratch, startProcess } from './stores.mjs';
import { SECRET, signedWebhooks, startDestination } from './traffic.mjs';
import { send } from './wire.mjs';

export const CONTESTANTS = {
  'Refloat, SQLite': { contestant: 'refloat', store: 'sqlite' },
  'Refloat, PostgreSQL': { contestant: 'refloat', store: 'postgres' },
  'BullMQ, Redis': { contestant: 'bullmq', store: 'redis' },
  'BullMQ, PostgreSQL': { contestant: 'bullmq', store: 'postgres' },
  'pg-boss': { contestant: 'pg-boss', store: 'postgres' },
  Graphile: { contestant: 'graphile', store: 'postgres' },
};

const WARM_UP = 3000;

function startScenario({ dist = DIST, ...task }) {
  const script = join(import.meta.dirname, 'contestant.mjs');
  return startProcess(process.execPath, [...NODE_FLAGS, script, JSON.stringify(task)], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, REFLOAT_DIST: dist },
  });
}

async function nextMessage(child) {
  const [message] = await Promise.race([once(child, 'message'), once(child, 'exit')]);
  if (typeof message === 'number' || message === null) throw new Error('A contestant ended without a result.');
  return message;
}

export async function runScenario(task) {
  const child = startScenario(task);
  const exited = once(child, 'exit');
  const { result } = await nextMessage(child);
  await exited;
  return result;
}

async function withStore(name, options, work) {
  const store = await STORES[CONTESTANTS[name].store](options);
  try {
    return await work(store, CONTESTANTS[name]);
  } finally {
    await store.close();
  }
}

export function queueScenario(name, scenario, count, options) {
  return withStore(name, options, ({ location }, entrant) =>
    runScenario({ ...entrant, scenario, store: location, count }),
  );
}

/** Jobs a second, with one backlog drained by several processes. */
export function sharedDrain(name, workers, count) {
  return withStore(name, {}, async ({ location: store }, entrant) => {
    await runScenario({ ...entrant, scenario: 'fill', store, count });
    const children = Array.from({ length: workers }, () => startScenario({ ...entrant, scenario: 'share', store }));
    await Promise.all(children.map(nextMessage));
    for (const child of children) child.send('go');
    const spans = (await Promise.all(children.map(nextMessage))).map(({ result }) => result);
    return count / ((Math.max(...spans.map(({ to }) => to)) - Math.min(...spans.map(({ from }) => from))) / 1000);
  });
}

export function writeConfig(store, destination, maps = false) {
  const path = join(scratch().dir, 'refloat.yml');
  const config = {
    store,
    listen: '127.0.0.1:0',
    admin: '127.0.0.1:0',
    sources: { shop: { webhook: { provider: 'woocommerce', secret: SECRET } } },
    destinations: { invoicing: { http: { url: `${destination}/invoices` }, idempotency: 'key', concurrency: 64 } },
    flows: { bench: { from: 'shop', to: 'invoicing', key: 'body.id', ...(maps && MAPPING) } },
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

export async function startGateway({ contestant, dist = DIST }, store, destination, delivers, maps) {
  const args =
    contestant === 'refloat'
      ? [
          join(dist, 'cli/main.js'),
          'serve',
          '--json',
          '--config',
          writeConfig(store, destination, maps),
          '--role',
          delivers ? 'all' : 'intake',
        ]
      : [
          join(import.meta.dirname, '../contestants/gateway.mjs'),
          JSON.stringify({ contestant, store, secret: SECRET, destination, delivers, maps }),
        ];
  const server = startProcess(process.execPath, [...NODE_FLAGS, ...args]);
  const [output] = await once(server.stdout, 'data');
  return Object.assign(server, { url: JSON.parse(output).listen });
}

/** Signed webhooks through a real server: until the last is answered, or until the last reaches the destination. */
export function webhookScenario(name, count, { delivers, maps, ...options }) {
  return withStore(name, options, async (store, entrant) => {
    const destination = await startDestination();
    const server = await startGateway(entrant, store.location, destination.url, delivers, maps);
    const warmUp = Math.min(WARM_UP, Math.ceil(count / 5));
    const requests = signedWebhooks(count);
    await send(server.url, signedWebhooks(warmUp));
    if (delivers) await destination.received(warmUp);

    const startedAt = performance.now();
    const waits = await send(server.url, requests);
    if (delivers) await destination.received(warmUp + count);
    const rate = count / ((performance.now() - startedAt) / 1000);
    // PostgreSQL's own memory is shared among its processes, and is not counted.
    const memory =
      CONTESTANTS[name].store === 'postgres'
        ? undefined
        : peakMemory(server.pid) + (store.pid ? peakMemory(store.pid) : 0);
    await server.stop(NODE_FLAGS.length > 0 ? 'SIGTERM' : 'SIGKILL');
    destination.close();
    return { rate, p99: quantile(waits, 0.99), memory };
  });
}
