import { setImmediate as nextTurn } from 'node:timers/promises';
import { RefloatError } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { MINUTE, formatDuration, parseDuration } from '../core/units.ts';
import { type GuardConfig, type GuardPorts, assemble } from './parts.ts';
import type { Policy } from './policy.ts';
import type { Readings } from './readings.ts';
import { Round, type Surroundings } from './round.ts';
import { type Notice, emptyState } from './state.ts';

const MOST_ROUNDS = 50_000;
const ROUNDS_PER_TURN = 100;
const PHASE_HINT = 'Write signals and how long they last, such as ram=94,cpu=40@5m, or disk=95..97@20m for a rise.';

interface Phase {
  /** From the first value to the second. A signal that is left out is unknown. */
  values: Map<string, [number, number]>;
  durationMs: number;
}

export interface Simulation {
  /** `at` counts from the start. */
  steps: Omit<Notice, 'id'>[];
  /** At the end. */
  stopped: string[];
}

/** Reads `ram=94,cpu=40@5m`. Without a duration it lasts a minute. */
function parsePhase(text: string, policy: Policy): Phase {
  const refusal = (why: string, hint = PHASE_HINT) =>
    new RefloatError('invalid_readings', `"${text}": ${why}`, { hint });
  const [readings = '', ...duration] = text.split('@');
  const durationMs = duration.length > 0 ? parseDuration(duration.join('@')) : MINUTE;
  if (!durationMs) throw refusal('The duration cannot be read.');

  const values: Phase['values'] = new Map();
  for (const part of readings.split(',')) {
    const [, signal, from, to = from] =
      /^\s*(\w+)=(?:(\d+(?:\.\d+)?)(?:\.\.(\d+(?:\.\d+)?))?%?|unknown)\s*$/.exec(part) ?? [];
    if (!signal) throw refusal(`"${part}" is not a reading.`);
    if (!policy.limits.has(signal))
      throw refusal(`The policy has no "${signal}".`, suggest(signal, [...policy.limits.keys()]));
    if (from) values.set(signal, [Number(from), Number(to)]);
  }
  return { values, durationMs };
}

function readingsAt({ values }: Phase, progress: number, at: number): Readings {
  const entries = [...values].map(
    ([signal, [from, to]]) => [signal, { value: from + (to - from) * progress, at }] as const,
  );
  return { readings: Object.fromEntries(entries), unknown: {} };
}

function pretendInventory(): Surroundings['inventory'] {
  const stopped = new Set<string>();
  const obey = () => Promise.resolve();
  return {
    find: (name) =>
      Promise.resolve({
        kind: 'found',
        place: 'pretend',
        service: { isRunning: !stopped.has(name), stop: obey, start: obey },
      }),
    turn: (name, _, action) => Promise.resolve(void (action === 'stop' ? stopped.add(name) : stopped.delete(name))),
  };
}

/** Plays the real rounds on a pretend host, where every service runs and obeys at once. */
export async function simulateGuard(
  config: GuardConfig,
  ports: GuardPorts,
  series: readonly string[],
): Promise<Simulation> {
  const { settings, source, close } = await assemble(config, ports);
  const { policy } = await source.load().finally(close);
  const phases = series.map((text) => parsePhase(text, policy));
  const longestMs = MOST_ROUNDS * settings.every;
  if (phases.reduce((sum, phase) => sum + phase.durationMs, 0) > longestMs) {
    throw new RefloatError('invalid_readings', `A simulation may cover up to ${formatDuration(longestMs)}.`);
  }
  const state = emptyState();
  const steps: Simulation['steps'] = [];
  let now = 0;
  let rounds = 0;
  const around = { ...settings, clock: { now: () => now }, inventory: pretendInventory(), save: async () => {} };

  for (const phase of phases) {
    const startedAt = now;
    for (let elapsed = 0; elapsed < phase.durationMs; elapsed += settings.every) {
      now = startedAt + elapsed;
      await new Round(policy, state, around).play(readingsAt(phase, elapsed / phase.durationMs, now));
      steps.push(...state.history.splice(0).map(({ id, ...step }) => step));
      // A server that is simulating must still answer.
      if (++rounds % ROUNDS_PER_TURN === 0) await nextTurn();
    }
    now = startedAt + phase.durationMs;
  }
  return { steps, stopped: state.stopped.map((claim) => claim.service) };
}
