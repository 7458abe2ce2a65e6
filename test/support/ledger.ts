import { join } from 'node:path';
import { backup, restore } from '../../src/engine/upkeep/index.ts';
import { createRefloat } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { testApp } from './app.ts';
import { DAY, HOUR, WHO, inWindow } from './recovery.ts';
import { scratchDir } from './scratch.ts';

/**
 * A shop and its books under a manual clock. The books never refuse a repeat, and their reads show a write `lagMs`
 * late. `start` may be called again with other settings, as after a change of config.
 */
export function books(store: string, { lagMs = 0 } = {}) {
  const clock = new ManualClock(Date.parse('2027-01-04T10:00:00Z'));
  const shown = () => world.invoices.filter(({ at }) => at + lagMs <= clock.now());
  const world = {
    clock,
    store,
    app: undefined,
    orders: [],
    invoices: [],
    /** Runs after each write, so what it throws leaves the job in doubt. */
    afterWrite: (() => {}) as (payload) => unknown,
    order(id, fields = {}) {
      const order = { id, total: 10, at: clock.now() - HOUR, ...fields };
      world.orders.push(order);
      return order;
    },
    write: (payload) => world.invoices.push({ ...payload, order: payload.id, at: clock.now() }),
    invoiced: () => world.invoices.map(({ order }) => order).sort((a, b) => a - b),
    options: ({ source = {}, destination = {}, flow = {}, flows = {} } = {}) => ({
      store: world.store,
      owner: 'Your Name',
      sources: {
        shop: { webhook: { provider: 'none' }, list: (window) => world.orders.filter(inWindow(window)), ...source },
      },
      destinations: {
        books: {
          async handler(payload) {
            world.write(payload);
            await world.afterWrite(payload);
          },
          idempotency: 'find',
          key: 'order',
          timeout: '5s',
          find: (key) => shown().filter(({ order }) => String(order) === key),
          list: (window) => shown().filter(inWindow(window)),
          ...destination,
        },
      },
      flows: { invoices: { from: 'shop', to: 'books', key: 'body.id', ...flow }, ...flows },
    }),
    async start(changes = {}) {
      await world.app?.stop();
      world.app = await testApp(world.options(changes), { clock, inlineStore: true });
      return world.app;
    },
    /** Sends webhooks, and lets what they cause happen. */
    async hook(orders, time = '0s') {
      for (const order of orders) await world.app.post('shop', order);
      await world.app.advance(time);
    },
    async backUp() {
      const file = join(scratchDir(), 'backup.db');
      await backup(world.app.engine, file);
      return file;
    },
    /** Loses the store, and starts on `file` restored into an empty one. */
    async restore(file: string, empty: string, changes = {}) {
      await world.app.stop();
      world.store = empty;
      const idle = await createRefloat({ log: 'silent', ...world.options(changes) }, { clock, inlineStore: true });
      await restore(idle.engine, file, WHO).finally(() => idle.stop());
      return world.start(changes);
    },
    reconcile: (more = {}) => world.app.recovery.reconcile('invoices', { ...WHO, from: clock.now() - DAY, ...more }),
    recover: (more = {}) => world.app.recovery.recover('invoices', { ...WHO, from: clock.now() - DAY, ...more }),
    replay: (more = {}) => world.app.recovery.replay({ flow: 'invoices' }, { ...WHO, ...more }),
    letters: async () => (await world.app.recovery.letters({ flow: 'invoices', limit: 1000 })).items,
    differences: async (run) => (await world.app.recovery.differences(run.id)).items,
    findings: async () => (await world.app.doctor.verdict()).findings.map(({ code }) => code),
  };
  return world;
}

export const lostReply = () => Promise.reject(new Error('The reply was lost'));
