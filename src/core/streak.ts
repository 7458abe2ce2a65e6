import type { Gate } from './gate.ts';
import type { Ending } from './job.ts';
import { reasonOf } from './outcome.ts';

const ANSWERED: Ending['kind'][] = ['done', 'accepted', 'found', 'invalid'];
const FAILED: Ending['kind'][] = ['unavailable', 'doubt', 'misconfigured', 'lookup-failed'];

/** Counts a flow's failures in a row. A refusal ends them too, since its dead letter tells of it from then on. */
export function noteStreak(gate: Gate, flow: string, ending: Ending, now: number): void {
  if (ANSWERED.includes(ending.kind)) {
    delete gate.streaks?.[flow];
  } else if (FAILED.includes(ending.kind) && 'reason' in ending) {
    const { failures = 0, since = now } = gate.streaks?.[flow] ?? {};
    gate.streaks = { ...gate.streaks, [flow]: { failures: failures + 1, since, reason: reasonOf(ending) } };
  }
}
