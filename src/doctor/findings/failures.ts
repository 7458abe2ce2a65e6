import type { Finding } from '../../core/finding.ts';
import { paragraph, say, type Sentence } from '../../core/sentences/index.ts';
import type { Hold } from '../../store/ops/holds.ts';
import type { Snapshot } from '../../store/ops/snapshot.ts';
import { timeUseOf } from '../time-use.ts';
import type { FlowView } from './input.ts';
import { ago, quote, timeText, waitingText } from './words.ts';

const FAILURES_IN_A_ROW = 2;
const TIMEOUTS = { least: 2, share: 0.2 };
const STORM = { least: 10, share: 0.3 };

function liftAdvice({ flow, name }: Hold): Sentence {
  if (name === 'guard') return say('doctor.lift.guard');
  if (name === 'config') return say('doctor.lift.config');
  if (name === 'person') return say('doctor.lift.person', { flow });
  return say(name === 'incident' ? 'doctor.lift.incident' : 'doctor.lift.other', { flow });
}

function describeHold({ flow, name, at, who, reason }: Hold, now: number): Sentence {
  const paused = { flow, ms: ago(now, at), who: name === 'person' || name === who ? who : `${who} (${name})` };
  return reason ? say('doctor.pausedBecause', { ...paused, reason: quote(reason) }) : say('doctor.paused', paused);
}

function namedHolds({ flow, backlog, ageMs }: FlowView, { now, holds }: Snapshot): Finding[] {
  const own = holds.filter((hold) => hold.flow === flow.name);
  if (own.length === 0) return [];
  const lifts = new Map(own.map(liftAdvice).map((advice) => [advice.$sentence, advice]));
  return [
    {
      code: 'held',
      severity: 'warning',
      flow: flow.name,
      evidence: paragraph(...own.map((hold) => describeHold(hold, now)), waitingText(backlog.waiting, ageMs)),
      advice: paragraph(...lifts.values()),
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
      evidence: paragraph(
        say('doctor.breakerHolds', {
          destination: name,
          ms: ago(now, open.since),
          flow: flow.name,
          reason: quote(open.reason),
        }),
        waitingText(backlog.waiting, ageMs),
      ),
      advice: open.needsPerson
        ? say('doctor.probingStopped', { flow: flow.name })
        : say('doctor.breakerHolds.advice', { ms: policy.holdMs }),
      ...(open.needsPerson && { needsPerson: true }),
    },
  ];
}

/** Before the breaker opens, and where it never does. Once no job is left to fail, there is nothing to warn of. */
function failing({ flow, gate, backlog, ageMs }: FlowView, { now }: Snapshot): Finding[] {
  const streak = gate.streaks?.[flow.name];
  const waiting = backlog.waiting + backlog.running - backlog.delayed;
  if (!streak || streak.failures < FAILURES_IN_A_ROW || gate.open || waiting === 0) return [];
  const { name: destination } = flow.destination;
  const { failures, since, reason } = streak;
  return [
    {
      code: 'failing',
      severity: 'warning',
      flow: flow.name,
      subject: destination,
      since,
      evidence: paragraph(
        say('doctor.failing', { flow: flow.name, failures, ms: ago(now, since), reason: quote(reason) }),
        waitingText(waiting, ageMs),
      ),
      advice: say('doctor.failing.advice', { flow: flow.name, destination }),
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
      evidence: paragraph(
        say('doctor.timeouts', { timeouts, attempts, ms: flow.destination.policy.timeoutMs }),
        timeText(timeUseOf(snapshot, flow.name)),
      ),
      advice: say('doctor.timeouts.advice'),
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
      evidence: paragraph(
        say('doctor.retryStorm', { share: retries / attempts, attempts, failed, delivered }),
        say('doctor.waitingToRetry', { jobs: backlog.retrying }),
      ),
      advice: say('doctor.retryStorm.advice', { flow: flow.name }),
    },
  ];
}

export function failureFindings(view: FlowView, snapshot: Snapshot): Finding[] {
  return [namedHolds, breakerHold, timeouts, retryStorm, failing].flatMap((find) => find(view, snapshot));
}
