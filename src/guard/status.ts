import { resolve } from 'node:path';
import { type Text, say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { type Settings, parseSettings } from './options.ts';
import { nameOfSource } from './policy-source.ts';
import { parsePolicy } from './policy-text.ts';
import type { Policy } from './policy.ts';
import { calmPeriod } from './pressure.ts';
import { readState } from './state-file.ts';
import type { Notice, State } from './state.ts';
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
  threshold: number;
  emergency: number | null;
  restoreBelow: number;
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
  /** When restoring begins, if the calm holds. */
  restoreAt: number | null;
  /** The latest alerts, oldest first. */
  history: Notice[];
}

export function healthOf(state: State, { every }: Settings, now: number): GuardHealth {
  const failing = (reason: Text, pressure = false) => ({ ok: false, pressure, reason });
  if (state.aliveAt === undefined) return failing(say('guard.noRoundYet'));
  const idleMs = now - state.aliveAt;
  if (idleMs > Math.max(SHORTEST_STALL_MS, 3 * every)) return failing(say('guard.noRoundFor', { ms: idleMs }));
  return state.needsWatchdog ? failing(state.needsWatchdog, state.isPressed) : { ok: true, pressure: state.isPressed };
}

export function signalsOf(policy: Policy | undefined, state: State): SignalStatus[] {
  return [...(policy?.limits ?? [])].map(([name, { threshold, emergency = null, restoreBelow }]) => ({
    name,
    unit: unitOf(name),
    value: state.readings[name]?.value ?? null,
    threshold,
    emergency,
    restoreBelow,
    pastSince: state.pastSince[name] ?? null,
    problem: state.unknown[name],
  }));
}

export function statusOf(state: State, policy: Policy | undefined, settings: Settings, now: number): GuardStatus {
  const stopped = state.stopped.filter((claim) => claim.isConfirmed);
  const stoppedAt = (name: string) => stopped.find(({ service }) => service === name)?.at ?? null;
  const willRestore = policy?.restore && stopped.length > 0;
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
    restoreAt: willRestore && state.calmSince !== undefined ? state.calmSince + calmPeriod(policy, state) : null,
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

/** The status of a guard in any process, from its state file. Undefined if it has never run. */
export async function readGuardStatus(
  options: unknown,
  baseDir: string,
  now = Date.now(),
): Promise<GuardStatus | undefined> {
  const settings = parseSettings(options);
  const state = await readState(resolve(baseDir, settings.state));
  return state && statusOf(state, lastGoodPolicy(state), settings, now);
}
