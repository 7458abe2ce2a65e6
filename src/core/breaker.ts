import { honouredWaitMs, withJitter } from './backoff.ts';
import { pauseFor, type Gate } from './gate.ts';
import type { Result } from './job.ts';
import { DONE, mayHaveActed, reasonOf, type Failure } from './outcome.ts';
import type { FlowPolicy } from './policy.ts';
import { noteStreak } from './streak.ts';
import { MINUTE, SECOND } from './units.ts';

const UNAVAILABLE_IN_A_ROW = 3;
const FAILING_JOBS_IN_A_ROW = 5;
const FIRST_PROBE_MS = SECOND;
const LONGEST_PROBE_MS = MINUTE;

/**
 * How a failure stands among its neighbours. `held`: the breaker is holding the destination. `alone`: nothing has
 * got through since this job last failed. `ordinary`: neither.
 */
export type Standing = 'held' | 'alone' | 'ordinary';

export interface Observation {
  standing: Standing;
  /** Jobs that get an attempt back, because their failures turned out to be the start of an outage. */
  refunds?: number[];
}

const ORDINARY: Observation = { standing: 'ordinary' };

function observeSuccess(gate: Gate, isProbe: boolean, concurrency: number): void {
  if (gate.open && !isProbe) return;
  if (gate.open) gate.ramp = 1;
  gate.open = gate.unavailable = gate.failing = undefined;
  if (gate.ramp !== undefined && ++gate.ramp >= concurrency) gate.ramp = undefined;
}

function trips(gate: Gate, id: number, failure: Failure): boolean {
  if (failure.kind === 'unavailable')
    return (gate.unavailable ??= []).push(id) >= UNAVAILABLE_IN_A_ROW || failure.isLasting === true;
  gate.unavailable = undefined;
  gate.failing = [...new Set([...(gate.failing ?? []), id])];
  return gate.failing.length >= FAILING_JOBS_IN_A_ROW;
}

/** Updates `gate` with one result. */
export function observe(
  gate: Gate,
  result: Result,
  policy: FlowPolicy,
  now: number,
  random: () => number,
): Observation {
  const ending = result.ending ?? DONE;
  const { destination } = policy;
  noteStreak(gate, policy.name, ending, now);
  if (ending.kind === 'invalid' && gate.open && policy.mode !== 'stream') {
    // A destination in the middle of a deploy may refuse everything, so only a success lets the backlog go.
    if (result.isProbe) Object.assign(gate.open, { waitMs: FIRST_PROBE_MS, probeAt: now + FIRST_PROBE_MS });
    return ORDINARY;
  }
  if (ending.kind === 'done' || ending.kind === 'accepted' || ending.kind === 'invalid') {
    observeSuccess(gate, result.isProbe ?? false, destination.concurrency);
    return ORDINARY;
  }
  const askedMs = 'retryAfterMs' in ending ? honouredWaitMs(ending) : 0;
  if (askedMs > 0) pauseFor(gate, askedMs, now);
  if (ending.kind !== 'unavailable' && ending.kind !== 'doubt' && ending.kind !== 'misconfigured') return ORDINARY;
  if (destination.holdMs === 0) return ORDINARY;

  const isStream = policy.mode === 'stream';
  const probeAfter = (waitMs: number) => ({ waitMs, probeAt: now + (isStream ? withJitter(waitMs, random) : waitMs) });
  if (gate.open) {
    if (result.isProbe) {
      Object.assign(gate.open, probeAfter(Math.min(LONGEST_PROBE_MS, gate.open.waitMs * 2)), {
        reason: reasonOf(ending),
      });
      // Each further probe could be one more job in doubt.
      if (mayHaveActed(ending) && destination.idempotency === 'none') gate.open.needsPerson = true;
    }
    return { standing: 'held' };
  }

  const earlier = [...(gate.unavailable ?? [])];
  if (!isStream && !trips(gate, result.id, ending))
    return earlier.includes(result.id) ? { standing: 'alone' } : ORDINARY;
  gate.open = { since: now, reason: reasonOf(ending), ...probeAfter(FIRST_PROBE_MS) };
  gate.unavailable = gate.failing = gate.ramp = undefined;
  return { standing: 'held', refunds: ending.kind === 'unavailable' ? earlier : [] };
}

/** Handing a job to a worker always works, so at a `pull` destination only the job's end says how things stand. */
export function observePulled(
  gate: Gate,
  result: Result,
  policy: FlowPolicy,
  now: number,
  random: () => number,
): Observation {
  const { id, ending } = result;
  const isProbe = result.isProbe === true || gate.pulledProbe === id;
  if (isProbe) gate.pulledProbe = ending?.kind === 'accepted' ? id : undefined;
  if (ending?.kind === 'accepted' || (ending?.kind === 'unavailable' && ending.putOffMs !== undefined)) return ORDINARY;
  return observe(gate, { ...result, isProbe }, policy, now, random);
}
