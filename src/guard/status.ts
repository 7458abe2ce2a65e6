import type { Finding } from '../core/finding.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { findingsOf, notSeen, restoreTime } from './findings.ts';
import type { Direction } from './limits.ts';
import type { Settings } from './options.ts';
import { nameOfSource } from './policy-source.ts';
import { parsePolicy } from './policy-text.ts';
import type { Policy } from './policy.ts';
import type { Failure, Notice, State } from './state.ts';
import { unitOf } from './wording.ts';

/** Longer than any one action of a round may take. */
const SHORTEST_STALL_MS = 3 * MINUTE;

export interface GuardHealth {
  /** False calls in the watchdog. */
  ok: boolean;
  /** Some signal is past its threshold, so the watchdog starts nothing. */
  pressure: boolean;
  reason?: Text;
}

export interface SignalStatus {
  name: string;
  unit: string;
  value: number | null;
  /** The side of its thresholds on which the trouble lies. */
  direction: Direction;
  threshold: number;
  emergency: number | null;
  lastStep: number | null;
  /** One of these two is set, by `direction`. */
  restoreBelow: number | null;
  restoreAbove: number | null;
  /** A battery that is not carrying the host, and so is no pressure. */
  isOnMains: boolean;
  pastSince: number | null;
  /** Why there is no value. */
  problem?: Text | undefined;
}

export interface GuardStatus {
  /** When the readings were taken. */
  at: number | null;
  health: GuardHealth;
  policy: { source: string; problem?: Text | undefined };
  /** Where it may stop services. With none it only watches. */
  places: string[];
  restore: boolean;
  signals: SignalStatus[];
  tiers: { tier: number; label: string; services: { name: string; stoppedAt: number | null }[] }[];
  neverDegrade: string[];
  stopped: { service: string; tier: number; at: number; causes: string[] }[];
  /** The services that did not obey. */
  failures: Failure[];
  /** What the doctor says of the guard. */
  findings: Finding[];
  /** When the next service is started, if the calm holds. It is never in the past. */
  restoreAt: number | null;
  /** The latest alerts, oldest first. */
  history: Notice[];
}

function stallOf({ aliveAt }: State, { every }: Settings, now: number): Text | undefined {
  const idleMs = now - (aliveAt ?? now);
  return idleMs > Math.max(SHORTEST_STALL_MS, 3 * every) ? say('guard.noRoundFor', { ms: idleMs }) : undefined;
}

export function healthOf(state: State, settings: Settings, now: number): GuardHealth {
  const idle = state.aliveAt === undefined ? say('guard.noRoundYet') : stallOf(state, settings, now);
  if (idle) return { ok: false, pressure: false, reason: idle };
  const { needsWatchdog: reason, isPressed: pressure } = state;
  return reason ? { ok: false, pressure, reason } : { ok: true, pressure };
}

export function signalsOf(policy: Policy | undefined, state: State): SignalStatus[] {
  if (!policy) return [];
  return [...policy.limits].map(([name, { direction, threshold, emergency = null, lastStep = null, restore }]) => ({
    name,
    unit: unitOf(policy, name),
    value: state.readings[name]?.value ?? null,
    direction,
    threshold,
    emergency,
    lastStep,
    restoreBelow: direction === 'above' ? restore : null,
    restoreAbove: direction === 'below' ? restore : null,
    isOnMains: state.readings[name]?.isOnMains ?? false,
    pastSince: state.pastSince[name] ?? null,
    problem: state.unknown[name],
  }));
}

export function statusOf(state: State, policy: Policy | undefined, settings: Settings, now: number): GuardStatus {
  const stopped = state.stopped.filter((claim) => claim.isConfirmed);
  const stoppedAt = (name: string) => stopped.find(({ service }) => service === name)?.at ?? null;
  const stall = stallOf(state, settings, now);
  const restoreAt = stall ? undefined : restoreTime(policy, state);
  return {
    at: state.readAt ?? null,
    health: healthOf(state, settings, now),
    policy: { source: nameOfSource(settings.policy), problem: state.troubles.policy },
    places: Object.keys(settings.services).filter((place) => settings.services[place] !== false),
    restore: policy?.restore ?? false,
    signals: signalsOf(policy, state),
    tiers: (policy?.tiers ?? []).map((tier) => ({
      ...tier,
      services: tier.services.map((name) => ({ name, stoppedAt: stoppedAt(name) })),
    })),
    neverDegrade: policy?.neverDegrade ?? [],
    stopped: stopped.map(({ service, tier, at, causes }) => ({ service, tier, at, causes })),
    failures: state.failures,
    findings: state.aliveAt === undefined ? [notSeen(settings.state)] : findingsOf(state, policy, now, stall),
    restoreAt: restoreAt !== undefined && restoreAt > now ? restoreAt : null,
    history: state.history,
  };
}

export function lastGoodPolicy({ policyText }: State): Policy | undefined {
  try {
    return policyText === undefined ? undefined : parsePolicy(policyText, 'the last good policy');
  } catch {
    // Somebody edited the state file.
    return undefined;
  }
}
