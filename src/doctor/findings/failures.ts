import type { Finding } from '../../core/finding.ts';
import { inWords } from '../../core/sentences/index.ts';
import { formatDuration, plural } from '../../core/units.ts';
import type { Hold } from '../../store/ops/holds.ts';
import type { Snapshot } from '../../store/ops/snapshot.ts';
import { timeUseOf } from '../time-use.ts';
import type { FlowView } from './input.ts';
import { ago, percent, prose, sentence, timeText, waitingText } from './words.ts';

const TIMEOUTS = { least: 2, share: 0.2 };
const STORM = { least: 10, share: 0.3 };

const PROBING_STOPPED = 'A probe ended in doubt, so probing has stopped.';

/** A breaker's hold that will not lift by itself. */
export const waitsForPerson = ({ advice }: Finding) => inWords(advice).startsWith(PROBING_STOPPED);

function liftAdvice({ flow, name }: Hold): string {
  if (name === 'guard') return 'The guard lifts it once the host has room.';
  if (name === 'person') return `Lift it with \`refloat resume ${flow}\`.`;
  if (name === 'incident') return `Finish with \`refloat recover ${flow}\`, or give up with its \`--abandon\`.`;
  return `Finish with \`refloat recover ${flow}\`, or lift it with \`refloat resume ${flow}\`.`;
}

function namedHolds({ flow, backlog, ageMs }: FlowView, { now, holds }: Snapshot): Finding[] {
  const own = holds.filter((hold) => hold.flow === flow.name);
  if (own.length === 0) return [];
  const describe = ({ name, at, who, reason }: Hold) =>
    `${flow.name} has been paused for ${ago(now, at)} by ${who}${name === 'person' || name === who ? '' : ` (${name})`}${reason ? `: ${sentence(reason)}` : '.'}`;
  return [
    {
      code: 'held',
      severity: 'warning',
      flow: flow.name,
      evidence: prose(...own.map(describe), waitingText(backlog.waiting, ageMs)),
      advice: prose(...new Set(own.map(liftAdvice))),
    },
  ];
}

function breakerHold({ flow, gate: { open }, backlog, ageMs }: FlowView, { now }: Snapshot): Finding[] {
  if (!open) return [];
  const { name, policy } = flow.destination;
  return [
    {
      code: 'held',
      severity: 'critical',
      flow: flow.name,
      subject: name,
      evidence: prose(
        `${name} has been failing for ${ago(now, open.since)}, so the breaker holds ${flow.name}: ${sentence(open.reason)}`,
        waitingText(backlog.waiting, ageMs),
      ),
      advice: open.needsPerson
        ? `${PROBING_STOPPED} Check the destination, then run \`refloat resume ${flow.name}\`.`
        : `Mend what is failing, and delivery resumes by itself. Jobs held for ${formatDuration(policy.holdMs)} become dead letters.`,
    },
  ];
}

function timeouts({ flow, counts: { timeouts = 0, attempts = 0 } }: FlowView, snapshot: Snapshot): Finding[] {
  if (timeouts < TIMEOUTS.least || timeouts < attempts * TIMEOUTS.share) return [];
  return [
    {
      code: 'timeouts',
      severity: 'warning',
      flow: flow.name,
      evidence: prose(
        `${timeouts} of ${plural(attempts, 'attempt')} in the last minute ran into the timeout of ${formatDuration(flow.destination.policy.timeoutMs)}.`,
        timeText(timeUseOf(snapshot, flow.name)),
      ),
      advice: 'Cure what takes the time. Raise `timeout` only if the work is meant to take that long.',
    },
  ];
}

function retryStorm({ flow, backlog, counts }: FlowView): Finding[] {
  const { retries = 0, failed = 0, throttled = 0, attempts = 0, delivered = 0 } = counts;
  const least = Math.max(STORM.least, attempts * STORM.share);
  if (retries < least || failed - throttled < least || backlog.waiting + backlog.running === 0) return [];
  return [
    {
      code: 'retry-storm',
      severity: 'warning',
      flow: flow.name,
      evidence: `${percent(retries / attempts)} of ${plural(attempts, 'attempt')} in the last minute were retries: ${failed} failed and ${delivered} were delivered. ${plural(backlog.retrying, 'job waits', 'jobs wait')} to retry.`,
      advice: `See why with \`refloat jobs list ${flow.name} --state waiting\`. Longer waits in \`retry.backoff\` give the destination room.`,
    },
  ];
}

export function failureFindings(view: FlowView, snapshot: Snapshot): Finding[] {
  return [namedHolds, breakerHold, timeouts, retryStorm].flatMap((find) => find(view, snapshot));
}
