import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { simulateGuard } from '../../src/guard/index.ts';
import { serveHttp } from '../support/http.ts';
import { pretendHost } from './host.ts';

const SERVICES = ['a', 'b', 'c', 'd', 'e'];
const ORDER = `degradation_order:\n${SERVICES.map((name, at) => `  - tier: ${7 - at}, services: [${name}]\n`).join('')}`;
const NOTHING_ELSE = 'ram: off, cpu: off, temperature: off, disk: off';
const limits = (timing = '') =>
  `thresholds: { ${NOTHING_ELSE}, battery: below 40 }\nlast_step_thresholds: { battery: below 35 }\ntiming: { ${timing} }\n`;
const BRISK = limits('sustain: 5s, settle: 5s');

/** `sampledEveryMs` puts the battery behind a metrics server, whose samples are first taken at `firstSampleMs`. */
const CUTS = {
  'the kernel, with the usual timing': { policy: limits() },
  'the kernel, with stops that take 12 s': { policy: limits(), stopMs: 12_000 },
  'a query sampled every second': {
    policy: `${BRISK}queries: { battery: charge }\n`,
    every: '2s',
    sampledEveryMs: 1000,
  },
  'a query sampled every 15 s': { policy: `${limits()}queries: { battery: charge }\n`, sampledEveryMs: 15_000 },
  'a query sampled every minute': { policy: `${limits()}queries: { battery: charge }\n`, sampledEveryMs: 60_000 },
  'an average over a minute': {
    policy: `${BRISK}queries: { battery: "avg_over_time(charge[1m])" }\n`,
    sampledEveryMs: 5000,
  },
  'a query in MetricsQL': {
    policy: `${BRISK}queries: { battery: charge default 100 }\n`,
    every: '3s',
    sampledEveryMs: 1000,
  },
};

/** Timers that fire as the host's time is moved on. */
function timersOf(host) {
  const timers = new Set<{ at: number; task(): void }>();
  const first = () => [...timers].sort((a, b) => a.at - b.at)[0];
  function fireNext() {
    const timer = first();
    timers.delete(timer);
    host.advance(timer.at - host.now);
    timer.task();
  }
  return {
    fireNext,
    pass(ms) {
      const end = host.now + ms;
      while (first()?.at <= end) fireNext();
      host.advance(end - host.now);
    },
    after(ms, task) {
      const timer = { at: host.now + ms, task };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
}

/** The battery is full until `cutAt`, and at 30% in every sample from then on. */
function serveSamples(host, everyMs, cutAt) {
  return serveHttp(({ url }) => {
    const query = url.searchParams.get('query');
    const newest = host.now - ((host.now + 0.3 * everyMs) % everyMs);
    const values = [3, 2, 1, 0].map((back) => [(newest - back * everyMs) / 1000, '100']);
    if (query.endsWith('[10m]')) return { body: { data: { result: [{ values }] } } };
    const value = query.includes('timestamp(') ? (host.now - newest) / 1000 : newest >= cutAt ? 30 : 100;
    return { body: { data: { result: [{ value: [0, String(value)] }] } } };
  });
}

async function rehearse({ policy, every = '15s', stopMs = 40, sampledEveryMs = undefined }) {
  const host = await pretendHost({ policy: policy + ORDER });
  const timers = timersOf(host);
  const cutAt = host.now + 61_000;
  const samples = sampledEveryMs && (await serveSamples(host, sampledEveryMs, cutAt));
  const paused = new Set();
  const pause = (name) => (timers.pass(stopMs), paused.add(name));
  const flows = { names: () => SERVICES, isPaused: (name) => paused.has(name), pause };
  const metrics = samples ? { prometheus: { url: samples.url } } : host.options.metrics;
  const options = { ...host.options, every, metrics, services: { flows: true }, lastStep: 'true' };
  const ports = { baseDir: host.dir, clock: { ...host.clock, after: timers.after }, flows };
  const simulate = (more = {}) => simulateGuard({ options }, ports, ['battery=30@20m'], more).then(worded);
  const simulated = await simulate(stopMs > 1000 ? { stopMs } : {});

  const guard = await host.guard(options, ports);
  const rounds = vi.spyOn(guard, 'round');
  await guard.start();
  while (host.now < cutAt + 20 * 60_000 && guard.status().history.length <= SERVICES.length) {
    await rounds.mock.results.at(-1).value;
    await nextTurn();
    host.load.battery = host.now >= cutAt - 1000 ? 30 : 100;
    timers.fireNext();
  }
  await rounds.mock.results.at(-1).value;
  const real = worded(guard.status().history).map(({ at, title }) => ({ at: at - cutAt, title }));
  return { simulated, real, simulate };
}

const span = (steps) => steps.at(-1).at - steps[0].at;

test.for(Object.keys(CUTS))('a power cut takes the time that the simulation gave: %s', async (name) => {
  const { simulated, real } = await rehearse(CUTS[name]);
  expect(real.map(({ title }) => title)).toEqual(simulated.steps.map(({ title }) => title));
  expect(real.at(-1).title).toBe('The guard takes its last step');
  expect(Math.abs(real.at(-1).at / simulated.steps.at(-1).at - 1)).toBeLessThan(0.2);
  expect(Math.abs(span(real) / span(simulated.steps) - 1)).toBeLessThan(0.1);
});

test('a fresh sample is used as soon as it is there', async () => {
  const { real } = await rehearse({ ...CUTS['a query sampled every second'], every: '15s' });
  // Five waits of 5 s, each for a sample that is at most a second away.
  expect(span(real)).toBeGreaterThanOrEqual(25_000);
  expect(span(real)).toBeLessThan(33_000);
});

test('the simulation goes by how long the real stops took, and says what it assumes', async () => {
  const { simulated, real, simulate } = await rehearse(CUTS['the kernel, with stops that take 12 s']);
  expect(simulated.notes[0]).toContain('never timed a stop of a, b, c, d, e, so each is taken to need 12s');
  const taught = await simulate();
  expect([taught.notes.length, span(taught.steps) / span(real)]).toEqual([1, expect.closeTo(1, 2)]);
});
