import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { PermanentError, createRefloat } from '../../src/index.ts';
import { eventually } from './cli.ts';

export const WHO = { who: 'tester' };
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

export const inWindow =
  ({ from, to }) =>
  ({ at }) =>
    at >= (from ?? -Infinity) && at <= (to ?? Infinity);

/** A shop and a ledger in memory, with the options of a flow between them. The ledger never refuses a repeat. */
export function ends({ flow = {}, destination = {}, source = {} } = {}) {
  const world = {
    orders: [],
    invoices: [],
    sent: [],
    /** Runs before each write. `'silent'` answers well and writes nothing. */
    fault: (() => undefined) as (order) => unknown,
    order(id, fields = {}) {
      const order = { id, total: 10, at: Date.now() - HOUR, ...fields };
      world.orders.push(order);
      return order;
    },
    invoice: (id, fields = {}) => world.invoices.push({ order: id, total: 10, at: Date.now(), ...fields }),
    invoiced: () => world.invoices.map(({ order }) => order).sort((a, b) => a - b),
  };
  const options = {
    owner: 'Your Name',
    sources: {
      shop: { webhook: { provider: 'none' }, list: (window) => world.orders.filter(inWindow(window)), ...source },
    },
    destinations: {
      ledger: {
        async handler(order) {
          world.sent.push(order.id);
          if (order.total < 0) throw new PermanentError(`Order ${order.id} has a negative total`);
          if ((await world.fault(order)) !== 'silent') world.invoice(order.id, { total: order.total });
        },
        idempotency: 'find',
        key: 'order',
        timeout: '200ms',
        find: (key) => world.invoices.filter(({ order }) => String(order) === key),
        list: (window) => world.invoices.filter(inWindow(window)),
        ...destination,
      },
    },
    flows: { invoices: { from: 'shop', to: 'ledger', key: 'body.id', retry: { attempts: 1 }, ...flow } },
  };
  return Object.assign(world, { options });
}

/** `ends` around a running app, on the real clock. */
export async function running(changes = {}, root = {}) {
  const world = ends(changes);
  const app = await createRefloat({ store: ':memory:', log: 'silent', ...world.options, ...root });
  onTestFinished(() => app.stop({ grace: '0s' }));
  await app.start({ background: false });
  const counts = async () => (await app.status()).flows.invoices;
  const idle = async () => {
    await eventually(async () => {
      const { waiting, running } = await counts();
      if (waiting + running > 0) throw new Error('Jobs are unfinished.');
    });
    await delay(2);
  };
  const deliver = async (orders) => {
    await app.addMany('invoices', orders);
    await idle();
  };
  const reconcile = (more = {}) =>
    app.recovery.reconcile('invoices', { ...WHO, from: Date.now() - DAY, to: Date.now(), ...more });
  const replay = (filter = {}, more = {}) => app.recovery.replay({ flow: 'invoices', ...filter }, { ...WHO, ...more });
  const recover = (more = {}) => app.recovery.recover('invoices', { ...WHO, from: Date.now() - DAY, ...more });
  const letters = async (filter = {}) =>
    (await app.recovery.letters({ flow: 'invoices', limit: 1000, ...filter })).items;
  return Object.assign(world, {
    app,
    recovery: app.recovery,
    counts,
    idle,
    deliver,
    reconcile,
    replay,
    recover,
    letters,
  });
}

export const range = (count, first = 1) => Array.from({ length: count }, (_, at) => first + at);
