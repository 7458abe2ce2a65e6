import { codeOf, textOf } from '../core/errors.ts';
import type { Finding, Severity } from '../core/finding.ts';
import { stringifyJson } from '../core/json.ts';
import { HOST_SIGNALS } from '../core/ports/host.ts';
import { type Text, mapWords, say } from '../core/sentences/index.ts';
import { withCall } from '../io/call.ts';
import { SECOND } from '../core/units.ts';
import { lossFromStopping } from './dependencies.ts';
import type { Sighting } from './inventory.ts';
import { splitName } from './names.ts';
import { type GuardConfig, type GuardPorts, type Parts, assemble } from './parts.ts';
import type { Policy } from './policy.ts';
import { blindness, takeReadings } from './readings.ts';
import { chainFor, isAmong, refusalOf } from './round.ts';
import { powerOnDefault } from './shelly.ts';
import { emptyState } from './state.ts';
import { type SignalStatus, signalsOf } from './status.ts';

export interface Link {
  /** Counts from 1. Services that share it are stopped together. */
  step: number;
  tier: number;
  label: string;
  service: string;
  needsEmergency: boolean;
  place: string | null;
  state: 'running' | 'stopped' | 'missing' | 'unknown' | 'unchecked';
  /** Whether the watchdog could stop it too, on a signal that it sees. Null where its place is not known. */
  watchdog: boolean | null;
}

export interface CheckedSignal extends SignalStatus {
  /** Whether the watchdog measures it too. */
  watchdog: boolean;
}

export interface GuardReport {
  chain: Link[];
  signals: CheckedSignal[];
  devices: { name: string; powerOn: string | null }[];
  findings: Finding[];
}

type Report = (severity: Severity, code: string, evidence: Text, advice: Text) => void;

function stateOf(sighting: Sighting | undefined): Link['state'] {
  if (sighting?.kind !== 'found') return sighting?.kind ?? 'unchecked';
  return sighting.service.isRunning ? 'running' : 'stopped';
}

/** The watchdog runs no query. Its own `battery` is the charge, so it is of no use to a limit that rises. */
function isSeenByWatchdog(signal: string, policy: Policy): boolean {
  if (signal === 'battery') return policy.limits.get(signal)?.direction === 'below';
  return HOST_SIGNALS.some((each) => each === signal);
}

async function checkChain(policy: Policy, parts: Parts, report: Report): Promise<Link[]> {
  const { inventory, places, settings } = parts;
  const listed = chainFor(policy, settings).flatMap(({ tier, label, services, needsEmergency }, index) =>
    services.map((service) => ({ step: index + 1, tier, label, service, needsEmergency })),
  );
  const seesAny = policy.limits.keys().some((signal) => isSeenByWatchdog(signal, policy));
  const sightings = places.length > 0 ? await Promise.all(listed.map(({ service }) => inventory.find(service))) : [];
  const chain = listed.map((link, index): Link => {
    const sighting = sightings[index];
    const place = (sighting?.kind === 'found' ? sighting.place : splitName(link.service).place) ?? null;
    const refusal = sighting?.kind === 'found' && refusalOf(sighting, policy);
    const loss = lossFromStopping(link.service, parts);
    const { service } = link;
    if (refusal) {
      report(
        'critical',
        'unstoppable',
        say('guard.unstoppable', { service, reason: refusal }),
        say('guard.changePolicy'),
      );
    }
    if (loss)
      report('warning', 'stops_own_dependency', say('guard.ownDependency', { service, loss }), say('guard.protectIt'));
    return {
      ...link,
      place,
      state: stateOf(sighting),
      watchdog: place === null ? null : place === 'proxmox' && seesAny,
    };
  });

  const names = (test: (link: Link) => boolean) => chain.filter(test).map(({ service }) => service);
  const missing = names(({ state }) => state === 'missing');
  const beyond = names(({ place }) => place !== null && place !== 'proxmox');
  const self = names(({ service }) => isAmong(service, settings.self));
  if (places.length === 0) report('warning', 'no_switch', say('guard.noSwitch'), say('guard.nameSwitch'));
  if (missing.length > 0) {
    report(
      'critical',
      'missing_service',
      say('guard.notFoundAt', { places, services: missing }),
      say('guard.checkSpelling'),
    );
  }
  const reasons = sightings.flatMap((each) => (each.kind === 'unknown' ? [each.reason] : []));
  for (const reason of new Map(reasons.map((each) => [stringifyJson(each), each])).values()) {
    report('critical', 'unreachable', reason, say('guard.checkSetting', { setting: 'guard.services' }));
  }
  if (beyond.length > 0) {
    report('notice', 'beyond_watchdog', say('guard.beyondWatchdog', { services: beyond }), say('guard.guestsOnly'));
  }
  if (self.length > 0)
    report('notice', 'stops_itself', say('guard.runsIn', { services: self }), say('guard.pointWatchdog'));
  return chain;
}

async function checkSignals(policy: Policy, parts: Parts, report: Report): Promise<CheckedSignal[]> {
  const state = { ...emptyState(), ...(await takeReadings(parts.gauge, policy, parts.limits)) };
  const blind = blindness(state);
  if (blind) report('critical', 'unreachable', blind, say('guard.checkSetting', { setting: 'guard.metrics' }));
  for (const [signal, reason] of blind ? [] : Object.entries(state.unknown)) {
    const evidence = say('guard.signalUnreadable', { signal, reason });
    // Unlike a sensor that a host may lack, a battery is read only because the policy asks for it.
    if (signal === 'battery') report('critical', 'unknown_signal', evidence, say('guard.findBattery'));
    else report('notice', 'unknown_signal', evidence, say('guard.neverPressure', { signal }));
  }

  const signals = signalsOf(policy, state).map((each) => ({ ...each, watchdog: isSeenByWatchdog(each.name, policy) }));
  for (const { name: signal, watchdog } of signals) {
    if (!watchdog)
      report('warning', 'unseen_by_watchdog', say('guard.unseenByWatchdog', { signal }), say('guard.watchdogSees'));
    else if (policy.queries.has(signal)) {
      report(
        'notice',
        'watchdog_measures_itself',
        say('guard.watchdogRunsNoQuery', { signal }),
        say('guard.tryWatchdog'),
      );
    }
  }
  return signals;
}

function checkLastStep(policy: Policy, { settings }: Parts, report: Report): void {
  const hasThreshold = policy.limits.values().some(({ lastStep }) => lastStep !== undefined);
  if (hasThreshold && !settings.lastStep)
    report('notice', 'no_last_step', say('guard.noLastStep'), say('guard.setLastStep'));
  if (settings.lastStep && !hasThreshold) {
    report('warning', 'idle_last_step', say('guard.idleLastStep'), say('guard.setLastStepThreshold'));
  }
}

async function checkAlerts({ notifiers, limits, places }: Parts, report: Report): Promise<void> {
  if (notifiers.size === 0 && places.length > 0) {
    report('warning', 'no_alerts', say('guard.nobodyTold'), say('guard.addNotifier'));
  }
  for (const [name, notifier] of notifiers) {
    await withCall({ ...limits, timeoutMs: 10 * SECOND }, async (call) => notifier.checkConnection?.(call)).catch(
      (error: unknown) =>
        report(
          'critical',
          'unreachable',
          say('guard.about', { subject: name, reason: textOf(error) }),
          say('guard.checkSetting', { setting: `alerts.${name}` }),
        ),
    );
  }
}

function checkDevices(policy: Policy, parts: Parts, report: Report): Promise<GuardReport['devices']> {
  const checks = policy.devices.map(async (device) => {
    const { name } = device;
    const powerOn = await powerOnDefault(device, parts.settings.shellyPassword, parts).catch((error: unknown) => {
      report(
        'critical',
        'unreachable',
        say('guard.about', { subject: name, reason: textOf(error) }),
        say('guard.checkDevice'),
      );
      return null;
    });
    if (powerOn !== null && powerOn !== 'on') {
      const evidence = say('guard.staysOff', { name, powerOn });
      report('critical', 'device_stays_off', evidence, say('guard.setPowerOn'));
    }
    return { name, powerOn };
  });
  return Promise.all(checks);
}

/** Holds the policy against the real services, metrics, notifiers and devices. It changes nothing. */
export async function checkGuard(config: GuardConfig, ports: GuardPorts): Promise<GuardReport> {
  const parts = await assemble(config, ports);
  const findings: Finding[] = [];
  const report: Report = (severity, code, evidence, advice) =>
    findings.push({ code, severity, flow: null, evidence: mapWords(evidence, parts.redact), advice });
  try {
    const { policy } = await parts.source.load();
    const chain = await checkChain(policy, parts, report);
    const signals = await checkSignals(policy, parts, report);
    checkLastStep(policy, parts, report);
    await checkAlerts(parts, report);
    return { chain, signals, devices: await checkDevices(policy, parts, report), findings };
  } catch (error) {
    if (codeOf(error) !== 'invalid_policy') throw error;
    report('critical', 'invalid_policy', textOf(error), say('guard.lastGoodStays'));
    return { chain: [], signals: [], devices: [], findings };
  } finally {
    await parts.close();
  }
}
