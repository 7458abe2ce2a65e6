// When rounds happen. The guard and its simulation both go by this, so that they take the same time.
import { SECOND } from '../core/units.ts';
import type { Policy } from './policy.ts';
import { SINCE, sustainOf } from './pressure.ts';
import type { State } from './state.ts';

/** How often a sample that is due is looked for: soon at first, and then less often. */
const POLL = { shortestMs: 250, longestMs: 2 * SECOND };
/** A usual round is put off by this much at most, so that another need not follow on its heels. */
const PUT_OFF_MS = SECOND;

function dueTimes(policy: Policy, state: State, signal: string, now: number): number[] {
  const reading = state.readings[signal];
  return SINCE.flatMap((record) => {
    const since = state[record][signal];
    if (!reading || since === undefined) return [];
    const dueAt = Math.max(since + sustainOf(policy, signal), state.settledAt);
    if (reading.at >= dueAt) return [];
    if (dueAt > now) return dueAt;
    // An average has to begin at that moment, and gains nothing from being cut short.
    if (reading.isAverage) return [];
    return now + Math.min(Math.max((now - dueAt) / 2, POLL.shortestMs), POLL.longestMs);
  });
}

/** The usual time of the next round, unless a reading could call for a step before then. */
export function nextRoundAt(policy: Policy, state: State, now: number, usualAt: number): number {
  const dueAt = Math.min(...[...policy.limits.keys()].flatMap((signal) => dueTimes(policy, state, signal, now)));
  return dueAt < usualAt + PUT_OFF_MS ? dueAt : usualAt;
}
