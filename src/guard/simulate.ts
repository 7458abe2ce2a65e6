import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { RefloatError } from '../core/errors.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { nextRoundAt } from './pace.ts';
import { type GuardConfig, type GuardPorts, assemble } from './parts.ts';
import { parsePhases, readingsAt, samplingsOf } from './pretend-readings.ts';
import { Round, type Surroundings } from './round.ts';
import { readState } from './state-file.ts';
import { type Notice, type State, emptyState } from './state.ts';

const MOST_ROUNDS = 50_000;
const ROUNDS_PER_TURN = 100;

export interface Simulation {
  /** `at` counts from the start. */
  steps: Omit<Notice, 'id'>[];
  /** At the end. */
  stopped: string[];
  /** What its times rest on. */
  notes: Text[];
}

/** Every service runs and obeys. `pass` is told how long that takes. */
function pretendInventory(
  tookMs: State['tookMs'],
  stopMs: number,
  pass: (ms: number) => void,
): Surroundings['inventory'] {
  const stopped = new Set<string>();
  const obey = () => Promise.resolve();
  return {
    find: (name) =>
      Promise.resolve({
        kind: 'found',
        place: 'pretend',
        service: { isRunning: !stopped.has(name), stop: obey, start: obey },
      }),
    turn(name, _, action) {
      if (action === 'stop') stopped.add(name);
      else stopped.delete(name);
      pass(tookMs[action][name] ?? (action === 'stop' ? stopMs : 0));
      return Promise.resolve(undefined);
    },
  };
}

/** Looks at how the real samples arrive and how long the real stops took. It changes nothing. */
async function survey(config: GuardConfig, ports: GuardPorts, series: readonly string[]) {
  const parts = await assemble(config, ports);
  try {
    const { settings, baseDir } = parts;
    const { policy } = await parts.source.load();
    const phases = parsePhases(series, policy);
    const remembered = await readState(resolve(baseDir, settings.state)).catch(() => undefined);
    const { tookMs } = remembered ?? emptyState();
    return { settings, policy, phases, tookMs, ...(await samplingsOf(phases, policy, parts)) };
  } finally {
    await parts.close();
  }
}

/** Plays the real rounds, at their real times, on a pretend host. `stopMs` is for a service never yet timed. */
export async function simulateGuard(
  config: GuardConfig,
  ports: GuardPorts,
  series: readonly string[],
  { stopMs = 0 }: { stopMs?: number | undefined } = {},
): Promise<Simulation> {
  const { settings, policy, phases, tookMs, samplings, notes } = await survey(config, ports, series);
  const { every, drivenBy } = settings;
  const endsAt = phases.at(-1)?.endsAt ?? 0;
  if (endsAt > MOST_ROUNDS * every) {
    throw new RefloatError('invalid_readings', say('guard.simulationTooLong', { ms: MOST_ROUNDS * every }));
  }
  const state = emptyState();
  const steps: Simulation['steps'] = [];
  let now = 0;
  let lastRoundAt = -every;
  const around: Surroundings = {
    ...settings,
    clock: { now: () => now },
    inventory: pretendInventory(tookMs, stopMs, (ms) => (now += ms)),
    save: async () => {},
    runLastStep: settings.lastStep === undefined ? undefined : () => Promise.resolve(undefined),
  };

  for (let rounds = 1; now < endsAt; rounds++) {
    const roundAt = now;
    await new Round(policy, state, around).play(readingsAt(phases, samplings, roundAt, lastRoundAt));
    steps.push(...state.history.splice(0).map(({ id, ...step }) => step));
    lastRoundAt = roundAt;
    // The timer passes over a round that falls while another is running.
    const usualAt = roundAt + every * (Math.floor((now - roundAt) / every) + 1);
    const nextPhaseAt = phases.find(({ startsAt }) => startsAt > now)?.startsAt ?? Infinity;
    now = Math.min(drivenBy ? usualAt : nextRoundAt(policy, state, now, usualAt), nextPhaseAt);
    // A server that is simulating must still answer.
    if (rounds % ROUNDS_PER_TURN === 0) await nextTurn();
  }

  const untimed = Object.keys(state.tookMs.stop).filter((service) => tookMs.stop[service] === undefined);
  if (untimed.length > 0) notes.push(say('guard.untimed', { services: untimed, ms: stopMs }));
  notes.push(
    drivenBy ? say('guard.drivenEvery', { driver: drivenBy, ms: every }) : say('guard.roundsEvery', { ms: every }),
  );
  return { steps, stopped: state.stopped.map((claim) => claim.service), notes };
}
