import type { Finding } from '../../core/finding.ts';
import { requestSpacingMs } from '../../core/gate.ts';
import { paragraph, say, type Sentence } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import type { Snapshot } from '../../store/ops/snapshot.ts';
import { timeUseOf, WAITS, type TimeUse } from '../time-use.ts';
import type { FlowView } from './input.ts';
import { hasUnmeasuredTime, mainParts, timeText, waitingText } from './words.ts';

// A backlog alone is no finding: a burst makes one. It is stuck when its jobs are slow and it will last.

const WINDOW_MS = 20 * SECOND;
const LEAST_AGE_MS = 5 * SECOND;
/** The oldest job's wait so far, plus the time to drain. */
const LONG_WAIT_MS = 45 * SECOND;
/** Jobs wait, and no attempt has ended for this long. */
const STALLED_MS = 8 * SECOND;
const SLOW_MS = { single: 200, batch: 5 * SECOND };
const BUSY = { cpu: 0.7, loopDelayMs: 250 };
/** A full core that ends this many attempts is a healthy worker at its top speed. */
const FAST_PER_SECOND = 100;
const PACED = { noticeMs: MINUTE, warningMs: 15 * MINUTE };
const LEAST_THROTTLED = 3;

const CURES: Record<string, Sentence> = {
  sql: say('doctor.cure.sql'),
  span: say('doctor.cure.span'),
  lookup: say('doctor.cure.lookup'),
  http: say('doctor.cure.http'),
};

function isPaced({ flow, counts, gate }: FlowView, use: TimeUse, now: number): boolean {
  const { rate, concurrency } = flow.destination.policy;
  return rate !== null && use.running < concurrency && ((counts.paced ?? 0) > 0 || (gate.rateAt ?? 0) > now);
}

function blockedOnIo(view: FlowView, use: TimeUse, cpu: number): Finding[] {
  const { flow, backlog, ageMs } = view;
  const slowMs = flow.destination.policy.batchSize > 1 ? SLOW_MS.batch : SLOW_MS.single;
  if (use.running === 0 || use.meanMs < slowMs) return [];
  const drainMs = (backlog.ready * use.meanMs) / use.running;
  const isStalled = use.attempts === 0 && use.meanMs >= STALLED_MS;
  if (!isStalled && ageMs + drainMs < LONG_WAIT_MS) return [];

  // Nothing is blamed while more of the time is unaccounted for.
  const waits = mainParts(use).filter(({ kind, share }) => WAITS.includes(kind) && share >= use.unmeasured);
  const readsData = waits.some(({ kind }) => kind !== 'lookup') && (waits.length > 1 || waits[0]?.kind !== 'http');
  return [
    {
      code: 'blocked-on-io',
      severity: 'warning',
      flow: flow.name,
      ...(waits.length > 0 && {
        subject: waits
          .map(({ label }) => label)
          .sort()
          .join(' '),
      }),
      evidence: paragraph(
        waitingText(backlog.ready, ageMs),
        timeText(use),
        isStalled
          ? say('doctor.stalled', { cpu, attempts: use.running })
          : say('doctor.slowDrain', { cpu, ms: drainMs }),
      ),
      advice: paragraph(
        say('doctor.cure.notWorkers'),
        ...new Set(waits.map(({ kind }) => CURES[kind])),
        readsData && say('doctor.cure.useLookup'),
        (waits.length === 0 || hasUnmeasuredTime(use)) && say('doctor.cure.addSpans'),
      ),
    },
  ];
}

function cpuBound({ flow, backlog, ageMs, counts, seconds }: FlowView, cpu: number, loopDelayMs: number): Finding[] {
  const perSecond = (counts.attempts ?? 0) / seconds;
  const drainMs = (backlog.ready / perSecond) * SECOND;
  if (perSecond >= FAST_PER_SECOND || ageMs + drainMs < LONG_WAIT_MS) return [];
  return [
    {
      code: 'cpu-bound',
      severity: 'warning',
      flow: flow.name,
      subject: 'workers',
      evidence: paragraph(
        waitingText(backlog.ready, ageMs),
        say('doctor.cpuBound', { cpu, ms: loopDelayMs, rate: Number(perSecond.toFixed(1)) }),
      ),
      advice: say(cpu >= BUSY.cpu ? 'doctor.cure.moreWorkers' : 'doctor.cure.moreCpu'),
    },
  ];
}

function ownRateLimit({ flow, backlog, ageMs }: FlowView): Finding[] {
  const { policy, name } = flow.destination;
  const drainMs = Math.ceil(backlog.ready / policy.batchSize) * requestSpacingMs(policy);
  if (!policy.rate || ageMs + drainMs < PACED.noticeMs) return [];
  return [
    {
      code: 'rate-limited',
      flow: flow.name,
      subject: name,
      severity: ageMs + drainMs < PACED.warningMs ? 'notice' : 'warning',
      evidence: paragraph(
        waitingText(backlog.ready, ageMs),
        say('doctor.ownRateLimit', {
          requests: policy.rate.count,
          perMs: policy.rate.perMs,
          destination: name,
          ms: drainMs,
        }),
      ),
      advice: say('doctor.ownRateLimit.advice'),
    },
  ];
}

function throttling({ flow, backlog, counts, gate, ageMs }: FlowView, now: number): Finding[] {
  const { throttled = 0, attempts = 0 } = counts;
  const destination = flow.destination.name;
  const pauseMs = (gate.notBefore ?? 0) - now;
  if (backlog.waiting === 0 || (throttled < LEAST_THROTTLED && pauseMs < LEAST_AGE_MS)) return [];
  return [
    {
      code: 'rate-limited',
      severity: 'warning',
      flow: flow.name,
      subject: destination,
      evidence: paragraph(
        throttled > 0 && say('doctor.throttled', { destination, throttled, attempts }),
        pauseMs > 0 && say('doctor.askedForPause', { destination, ms: pauseMs }),
        waitingText(backlog.waiting, ageMs),
      ),
      advice: say('doctor.throttled.advice'),
    },
  ];
}

/** Why a backlog is not draining: at most one of a rate limit, the CPU, and waiting on something else. */
export function paceFindings(view: FlowView, snapshot: Snapshot): Finding[] {
  const { flow, backlog, workers, ageMs, isHeld } = view;
  const throttled = throttling(view, snapshot.now);
  if (throttled.length > 0) return throttled;
  if (isHeld || workers.length === 0 || backlog.ready === 0 || ageMs < LEAST_AGE_MS) return [];
  const use = timeUseOf(snapshot, flow.name, WINDOW_MS);
  const waitsForApi = use.parts.some(({ kind, share }) => kind === 'rate-limit' && share >= 0.5);
  if (waitsForApi || isPaced(view, use, snapshot.now)) return ownRateLimit(view);
  if (flow.destination.policy.isPulled) return [];

  const cpu = Math.max(...workers.map((worker) => worker.cpu ?? 0));
  const loopDelayMs = Math.max(...workers.map((worker) => worker.loopDelayMs ?? 0));
  const isFull = cpu >= BUSY.cpu;
  const isStalling = loopDelayMs >= BUSY.loopDelayMs;
  // A full core that stalls the event loop lengthens every wait, so then the waits prove nothing.
  const isComputing = use.unmeasured > 0.5 || use.ms === 0 ? isFull || isStalling : isFull && isStalling;
  return isComputing ? cpuBound(view, cpu, loopDelayMs) : blockedOnIo(view, use, cpu);
}
