import { setTimeout as delay } from 'node:timers/promises';
import { testApp } from '../support/app.ts';

export const ids = (count: number, from = 1) => Array.from({ length: count }, (_, at) => ({ id: from + at }));

export const handled = (handler = () => {}, more = {}) => ({ key: 'body.id', idempotency: 'upsert', handler, ...more });

export const codesOf = async (app) => (await app.doctor.examine()).map(({ code }) => code);

export const findingOf = async (app, code: string) => (await app.doctor.examine()).find((each) => each.code === code);

/** Moves the clock in steps, so that heartbeats and chores run as they would. */
export async function pass(app, seconds: number, step = 1) {
  for (let gone = 0; gone < seconds; gone += step) await app.advance(`${step}s`);
}

/** Work that takes `ms` on the app's clock, or ends with the job's signal. */
export const waitOn = (clock, ms: number, signal?: AbortSignal) =>
  new Promise((resolve, reject) => {
    clock.after(ms, resolve);
    signal?.addEventListener('abort', () => reject(signal.reason));
  });

export const hookFlow = (flow = {}, source = {}) => ({
  sources: { shop: { webhook: { provider: 'token', secret: 'the-right-token' }, ...source } },
  flows: { orders: handled(undefined, { from: 'shop', ...flow }) },
});

/** An app whose `rounds` wait for each round of the watch to end, since its requests take real time. */
export async function watchedApp(options, test = {}) {
  const app = await testApp(options, test);
  const chore = app.doctor.chores.find(({ name }) => name === 'alerts');
  const { run } = chore;
  let running;
  chore.run = (signal) => (running = run(signal));
  async function rounds(count = 1, every = '5s') {
    for (let round = 0; round < count; round++) {
      await app.advance(every);
      await running;
      await delay(0);
    }
  }
  await rounds(1, '0s');
  return Object.assign(app, { rounds });
}
