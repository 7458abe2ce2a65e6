import type { DestinationPolicy } from './policy.ts';
import type { Text } from './sentences/index.ts';
import { SECOND } from './units.ts';

/** A destination's state, shared by every worker. */
export interface Gate {
  /** The slots that each worker may be using, and when it was last turned away for want of one. */
  shares?: Record<string, { slots: number; starvedAt?: number | undefined }> | undefined;
  /** When the rate limit next has room. */
  rateAt?: number | undefined;
  /** The last requests under that limit held a retry, so fresh jobs are next. */
  retriedLast?: boolean | undefined;
  /** From `Retry-After`. */
  notBefore?: number | undefined;
  /** When that pause began. */
  pausedAt?: number | undefined;
  /** The jobs behind the current run of failures. */
  unavailable?: number[] | undefined;
  failing?: number[] | undefined;
  /** By flow, the failures since its last success. The doctor reads them, and the breaker does not. */
  streaks?: Record<string, { failures: number; since: number; reason: Text }> | undefined;
  /** Set while the breaker holds the destination. */
  open?: { since: number; reason: Text; probeAt: number; waitMs: number; needsPerson?: boolean } | undefined;
  /** The concurrency allowed while recovering. */
  ramp?: number | undefined;
  /** At a `pull` destination: when a worker last asked or reported, and the job that went out as the probe. */
  workerSeenAt?: number | undefined;
  pulledProbe?: number | undefined;
}

export interface Demand {
  worker: string;
  /** The most slots that it may use before the answer comes. */
  busy: number;
  /** Slots' worth of jobs that it holds, started or not. */
  held: number;
  /** Jobs that it would take beyond its slots. */
  ahead: number;
}

export interface Grant {
  slots: number;
  /** How many more jobs it may claim. */
  jobs: number;
  /** No delivery may start; polls still may. */
  isShut: boolean;
  isProbe: boolean;
  /** When asking again could give more. */
  opensAt?: number | undefined;
}

const STARVED_FOR_MS = 2 * SECOND;
/** Requests are granted this far ahead and spaced a little wider, so that no period ever sees too many. */
const RATE_HORIZON_MS = 50;

export function requestSpacingMs({ rate }: Pick<DestinationPolicy, 'rate'>): number {
  return rate ? (rate.perMs + 2 * RATE_HORIZON_MS) / rate.count : 0;
}

/** Takes the next place under the rate limit, and returns how long it is until then. */
export function reserve(gate: Gate, policy: Pick<DestinationPolicy, 'rate'>, now: number): number {
  const at = Math.max(gate.rateAt ?? 0, now);
  gate.rateAt = at + requestSpacingMs(policy);
  return Math.ceil(at - now);
}

/** The name of an API's gate, which holds only its rate limit and its pause. No destination can have it. */
export function apiGate(api: string): string {
  return `api:${api}`;
}

export function pauseFor(gate: Gate, ms: number, now: number): void {
  if ((gate.notBefore ?? 0) <= now) gate.pausedAt = now;
  gate.notBefore = Math.max(gate.notBefore ?? 0, now + ms);
}

/** When a gate that is shut lets something through again; undefined if it does now. */
export function shutUntil(gate: Gate, now: number): number | undefined {
  const at = Math.max(gate.notBefore ?? 0, gate.open?.needsPerson ? Infinity : (gate.open?.probeAt ?? 0));
  return at > now ? at : undefined;
}

/** What one worker may take now, so that concurrency, rate limit and breaker hold across all of them. */
export function grant(gate: Gate, demand: Demand, policy: DestinationPolicy, now: number): Grant {
  const others = Object.entries(gate.shares ?? {})
    .filter(
      ([worker, { slots, starvedAt = 0 }]) =>
        worker !== demand.worker && (slots > 0 || now - starvedAt < STARVED_FOR_MS),
    )
    .map(([, share]) => share.slots);
  const taken = others.reduce((sum, slots) => sum + slots, 0);
  const limit = Math.min(policy.concurrency, gate.ramp ?? Infinity);
  const slots = Math.max(0, Math.min(limit - taken, Math.ceil(limit / (others.length + 1))));
  let requests = Math.max(0, slots - demand.held);

  let opensAt = shutUntil(gate, now);
  const isShut = opensAt !== undefined || (gate.open !== undefined && taken + demand.held > 0);
  if (policy.rate && requests > 0) {
    const spacingMs = requestSpacingMs(policy);
    const nextAt = Math.max(gate.rateAt ?? 0, now);
    const room = Math.max(0, Math.floor((now + RATE_HORIZON_MS - nextAt) / spacingMs) + 1);
    if (room < requests) opensAt ??= Math.ceil(nextAt + room * spacingMs - RATE_HORIZON_MS / 2);
    requests = Math.min(requests, room);
  }
  const isProbe = gate.open !== undefined && !isShut;
  if (isProbe) return { slots, jobs: Math.min(1, requests), isShut, isProbe, opensAt };

  // Slots are being kept for a worker that was turned away, and claiming ahead could leave it nothing to run in them.
  const isMakingWay = taken + slots < limit && others.includes(0);
  const isRestrained = isShut || slots === 0 || isMakingWay || policy.rate !== null || gate.ramp !== undefined;
  const jobs = isRestrained
    ? requests * policy.batchSize
    : Math.max(0, (slots - demand.held) * policy.batchSize + demand.ahead);
  return { slots, jobs, isShut, isProbe, opensAt };
}

/** Records what the worker took. Returns the slots that are now its own. */
export function take(
  gate: Gate,
  demand: Demand,
  taken: { granted: Grant; requests: number; isStarved: boolean },
  policy: DestinationPolicy,
  now: number,
): number {
  const { granted, requests, isStarved } = taken;
  if (policy.rate && requests > 0) gate.rateAt = Math.max(gate.rateAt ?? 0, now) + requests * requestSpacingMs(policy);
  const own = Math.min(granted.slots, demand.held + requests);
  const slots = Math.max(demand.busy, own);
  const shares = (gate.shares ??= {});
  if (slots > 0 || isStarved) shares[demand.worker] = { slots, starvedAt: slots === 0 ? now : undefined };
  else delete shares[demand.worker];
  return own;
}
