import type { Reading } from '../core/ports/host.ts';
import { HOUR, MINUTE } from '../core/units.ts';
import { isBeyond, opposite } from './limits.ts';
import type { Policy } from './policy.ts';
import type { State } from './state.ts';

/** Across a longer gap between readings, nothing is known to have lasted. */
const LONGEST_GAP_MS = 6 * MINUTE;
/** Logs alone make any disk grow, so it is filling only if it gains this many points within the window. */
const FILLING = { points: 0.1, withinMs: 10 * MINUTE };
const RELAPSE_WITHIN_MS = HOUR;
const MOST_RELAPSES = 6;

/** Where the state notes since when a signal has been past each of its limits. */
export const SINCE = ['pastSince', 'emergencySince', 'lastStepSince'] as const;

export interface Verdict {
  /** The signals that call for the next step. */
  pressure: string[];
  isEmergency: boolean;
  /** The signals that call for the operator's own command, once the chain has run out. */
  lastStep: string[];
  mayRestore: boolean;
}

/** Each restore that brought the pressure back doubles it. */
export function calmPeriod(policy: Policy, state: State): number {
  return policy.calmMs * 2 ** state.relapses;
}

export function sustainOf(policy: Policy, signal: string): number {
  return signal === 'cpu' ? policy.cpuSustainMs : policy.sustainMs;
}

function isFilling(state: State, disk: Reading): boolean {
  const mark = state.diskMark;
  const growth = mark ? Math.round((disk.value - mark.value) * 1000) / 1000 : 0;
  const isMarkUseless = !mark || growth < 0 || disk.at - mark.at > FILLING.withinMs;
  if (isMarkUseless && disk.at >= state.settledAt) state.diskMark = disk;
  return growth >= FILLING.points;
}

function forgetWhatLasted(state: State, now: number): void {
  state.pastSince = {};
  state.emergencySince = {};
  state.lastStepSince = {};
  state.diskMark = state.calmSince = undefined;
  // The clock may have been set back.
  if (now < (state.readAt ?? 0)) state.settledAt = now;
}

/** Adds `state.readings` to what has lasted so far, and says what they call for. */
export function weigh(policy: Policy, state: State, now: number): Verdict {
  const gap = now - (state.readAt ?? now);
  if (gap < 0 || gap > LONGEST_GAP_MS) forgetWhatLasted(state, now);
  const before = { ...state };
  Object.assign(state, { readAt: now, pastSince: {}, emergencySince: {}, lastStepSince: {}, isPressed: false });

  const causes = new Set(state.stopped.flatMap((claim) => claim.causes));
  const mayRestore = policy.restore && now >= state.settledAt;
  const verdict: Verdict = { pressure: [], isEmergency: false, lastStep: [], mayRestore };
  let isCalm = true;

  for (const [signal, { direction, threshold, emergency, lastStep, restore }] of policy.limits) {
    const reading = state.readings[signal];
    const isFresh = reading !== undefined && reading.at >= state.settledAt;
    if (causes.has(signal)) {
      isCalm &&= reading !== undefined && isBeyond(reading.value, opposite(direction), restore);
      verdict.mayRestore &&= isFresh;
    }
    // A host that has just come back from a power cut must not be shut down again while its battery fills.
    if (!reading || reading.isOnMains || !isBeyond(reading.value, direction, threshold)) {
      if (signal === 'disk') state.diskMark = undefined;
      continue;
    }

    const hasLastedPast = (limit: number | undefined, record: (typeof SINCE)[number]) => {
      if (!isBeyond(reading.value, direction, limit)) return false;
      const since = before[record][signal] ?? reading.at;
      state[record][signal] = since;
      // Two readings of one sample may date it a moment apart.
      return Math.max(0, reading.at - since) >= sustainOf(policy, signal);
    };
    const hasLasted = hasLastedPast(threshold, 'pastSince');
    const isDire = hasLastedPast(emergency, 'emergencySince');
    const isFinal = hasLastedPast(lastStep, 'lastStepSince');
    // Stopping a service frees no space; it can only stop the writing.
    if (signal === 'disk' && !isFilling(state, reading)) continue;
    state.isPressed = true;
    if (!hasLasted || !isFresh) continue;
    verdict.pressure.push(signal);
    verdict.isEmergency ||= isDire || isFinal;
    if (isFinal) verdict.lastStep.push(signal);
  }

  state.calmSince = isCalm && !state.isPressed ? (state.calmSince ?? now) : undefined;
  verdict.mayRestore &&= state.calmSince !== undefined && now - state.calmSince >= calmPeriod(policy, state);
  return verdict;
}

/** Before a step that stops services. Pressure soon after a restore lengthens the next calm period. */
export function countRelapse(policy: Policy, state: State, now: number): void {
  if (state.restoredAt === undefined) return;
  const isRelapse = now - state.restoredAt < Math.max(RELAPSE_WITHIN_MS, calmPeriod(policy, state));
  state.relapses = isRelapse ? Math.min(state.relapses + 1, MOST_RELAPSES) : 0;
  state.restoredAt = undefined;
}

/** Only readings taken after a step has had its effect may lead to another. */
export function startSettling(policy: Policy, state: State, now: number): void {
  state.settledAt = now + policy.settleMs;
  state.diskMark = undefined;
}
