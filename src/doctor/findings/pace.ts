import type { Finding } from '../../core/finding.ts';
import { requestSpacingMs } from '../../core/gate.ts';
import { MINUTE, SECOND, formatDuration, plural } from '../../core/units.ts';
import type { Snapshot } from '../../store/ops/snapshot.ts';
import { type TimeUse, timeUseOf } from '../time-use.ts';
import type { FlowView } from './input.ts';
import { mainParts, percent, prose, timeText, waitingText } from './words.ts';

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
const WAITS = ['http', 'sql', 'lookup', 'span'];

const cures: Record<string, string> = {
  sql: 'Test the query with `refloat audit query`.',
  span: 'If a part is a query, test it with `refloat audit query`.',
  lookup: 'Batch, cache or preload the look-up.',
  http: 'Find out why that host is slow: a Server-Timing header from it would show here.',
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

  const waits = mainParts(use).filter(({ kind }) => WAITS.includes(kind));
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
      evidence: prose(
        waitingText(backlog.ready, ageMs),
        timeText(use),
        isStalled
          ? `The CPU is at ${percent(cpu)}, and none of ${use.running} attempts has ended.`
          : `The CPU is at ${percent(cpu)}, and draining would take ${formatDuration(drainMs)}.`,
      ),
      advice: prose(
        'More workers will not cure this: they would wait on the same thing.',
        ...new Set(waits.map(({ kind }) => cures[kind])),
        readsData && 'What every job reads belongs in a look-up, which batches and caches it.',
        waits.length === 0 && 'Wrap what the handler waits for in job.span(name, fn) to see which it is.',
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
      evidence: prose(
        waitingText(backlog.ready, ageMs),
        `Its worker uses ${percent(cpu)} of a core, stalls for up to ${formatDuration(loopDelayMs)}, and ends ${Number(perSecond.toFixed(1))} attempts a second.`,
      ),
      advice:
        cpu >= BUSY.cpu
          ? 'Run more processes with `refloat serve --role worker`, or profile the handler with node --cpu-prof.'
          : 'Give it more CPU if the host is overloaded. If not, look for a synchronous call in the handler.',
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
      evidence: prose(
        waitingText(backlog.ready, ageMs),
        `At the limit of ${plural(policy.rate.count, 'request')} in ${formatDuration(policy.rate.perMs)} set on ${name}, draining takes ${formatDuration(drainMs)}.`,
      ),
      advice: 'Raise `rateLimit` if the destination allows it, or send less with batches or `mode: latest`.',
    },
  ];
}

function throttling({ flow, backlog, counts, gate, ageMs }: FlowView, now: number): Finding[] {
  const { throttled = 0, attempts = 0 } = counts;
  const pauseMs = (gate.notBefore ?? 0) - now;
  if (backlog.waiting === 0 || (throttled < LEAST_THROTTLED && pauseMs < LEAST_AGE_MS)) return [];
  return [
    {
      code: 'rate-limited',
      severity: 'warning',
      flow: flow.name,
      subject: flow.destination.name,
      evidence: prose(
        throttled > 0 &&
          `${flow.destination.name} answered 429 to ${throttled} of ${attempts} attempts in the last minute.`,
        pauseMs > 0 && `${flow.destination.name} has asked for a pause that lasts ${formatDuration(pauseMs)} more.`,
        waitingText(backlog.waiting, ageMs),
      ),
      advice: 'Set `rateLimit` on the destination just under what it allows. More workers will not help.',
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
  if (isPaced(view, use, snapshot.now)) return ownRateLimit(view);

  const cpu = Math.max(...workers.map((worker) => worker.cpu ?? 0));
  const loopDelayMs = Math.max(...workers.map((worker) => worker.loopDelayMs ?? 0));
  const waited = use.parts.reduce((sum, { kind, share }) => sum + (WAITS.includes(kind) ? share : 0), 0);
  const isFull = cpu >= BUSY.cpu;
  const isStalling = loopDelayMs >= BUSY.loopDelayMs;
  // A full core that stalls the event loop lengthens every wait, so then the waits prove nothing.
  const isComputing = waited < 0.5 ? isFull || isStalling : isFull && isStalling;
  return isComputing ? cpuBound(view, cpu, loopDelayMs) : blockedOnIo(view, use, cpu);
}
