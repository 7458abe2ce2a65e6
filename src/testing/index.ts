import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { RefloatError } from '../core/errors.ts';
import { parseDuration } from '../core/units.ts';
import { type Duration, type Flows, type Refloat, type RefloatOptions, createRefloat } from '../index.ts';
import { ManualClock } from './clock.ts';

export { type ChannelSubject, channelContract } from './channel-contract.ts';
export { ManualClock } from './clock.ts';
export { tryFlow, type TryFlowOptions } from './try-flow.ts';

export interface TestOptions {
  /** Where the clock starts. The default is the real time. */
  now?: Date | string;
  /** To share one clock between instances, or across a restart. */
  clock?: ManualClock;
  /** How long, in real milliseconds, an attempt may take before the clock moves on without it. 1000 unless set. */
  patienceMs?: number;
  baseDir?: string;
  /** False puts a store that is a file on its own thread, as it is outside tests. */
  inlineStore?: boolean;
}

export type TestRefloat<Defined extends Flows = Flows> = Refloat<Defined> & {
  clock: ManualClock;
  /** Runs everything that is due now. */
  drain(): Promise<void>;
  /** Moves the clock, running retries, delays, timeouts and schedules as their times come. */
  advance(time: Duration): Promise<void>;
};

/**
 * A started Refloat on an in-memory store, with no jitter, under a clock that the test moves.
 *
 * @example
 * const app = await createTestRefloat({ flows: { invoices } });
 * await app.add('invoices', { id: 501 });
 * await app.advance('10s');
 */
export async function createTestRefloat<const Defined extends Flows>(
  options: RefloatOptions<Defined>,
  test: TestOptions = {},
): Promise<TestRefloat<Defined>> {
  const { clock = new ManualClock(new Date(test.now ?? Date.now()).getTime()), patienceMs = 1000, baseDir } = test;
  const app = await createRefloat(
    { store: ':memory:', log: 'silent', ...options },
    { clock, baseDir, inlineStore: test.inlineStore, random: () => 0 },
  );
  const patientUntil = new WeakMap<object, number>();

  /** An attempt gets its patience afresh once it has been aborted. */
  function isWorthWaitingFor(work: object): boolean {
    const until = patientUntil.getOrInsert(work, performance.now() + patienceMs);
    return performance.now() < until;
  }

  async function settle(): Promise<void> {
    const { store, worker } = app.engine;
    for (let quietTurns = 0; quietTurns < 2; quietTurns++) {
      await nextTurn();
      const busy =
        worker?.running.filter((inFlight) => isWorthWaitingFor(inFlight.attempts[0]?.reason ?? inFlight)) ?? [];
      if (busy.length > 0) await delay(1);
      if (busy.length > 0 || !store.isIdle()) quietTurns = -1;
      else if (worker?.saveResults()) quietTurns = -1;
    }
  }

  function advance(time: Duration): Promise<void> {
    const ms = parseDuration(time);
    if (ms === undefined)
      throw new RefloatError('invalid_duration', `"${time}" is not a duration.`, { hint: 'Write it like 30s or 2h.' });
    return clock.advance(ms, settle);
  }

  // Stopping waits on the clock, which nobody else would move.
  const stopInTime = app.stop.bind(app);
  async function stop({ grace = '0s' }: { grace?: Duration } = {}): Promise<void> {
    let isStopped = false;
    const stopping = stopInTime({ grace }).finally(() => (isStopped = true));
    stopping.catch(() => {});
    for (let time: Duration = '0s'; !isStopped; time = '1s') {
      await advance(time);
      await Promise.race([stopping, delay(50)]);
    }
    return stopping;
  }

  // A reconciliation or a replay may have to wait for the destination, and whoever awaits it cannot move the clock.
  let driving = Promise.resolve();
  let awaiting = 0;
  const driven: Record<string, unknown> = {};
  for (const name of ['reconcile', 'replay', 'recover'] as const) {
    const work = app.recovery[name] as (...args: unknown[]) => Promise<unknown>;
    driven[name] = (...args: unknown[]) => {
      awaiting++;
      return work(...args).finally(() => awaiting--);
    };
  }
  clock.onAwaited = (at) => {
    if (awaiting > 0) driving = driving.then(() => clock.advance(Math.max(0, at - clock.elapsed()), settle));
  };

  await app.start();
  const recovery = Object.assign(Object.create(app.recovery) as object, driven);
  return Object.assign(app, { recovery, clock, advance, drain: () => advance('0s'), stop });
}
