import { codeOf, messageOf } from '../core/errors.ts';
import type { Finding, Severity } from '../core/finding.ts';
import { inWords } from '../core/sentences/index.ts';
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
  /** Whether the watchdog could stop it too. Null where its place is not known. */
  watchdog: boolean | null;
}

export interface GuardReport {
  chain: Link[];
  signals: SignalStatus[];
  devices: { name: string; powerOn: string | null }[];
  findings: Finding[];
}

type Report = (severity: Severity, code: string, evidence: string, advice: string) => void;

function stateOf(sighting: Sighting | undefined): Link['state'] {
  if (sighting?.kind !== 'found') return sighting?.kind ?? 'unchecked';
  return sighting.service.isRunning ? 'running' : 'stopped';
}

async function checkChain(policy: Policy, parts: Parts, report: Report): Promise<Link[]> {
  const { inventory, places, settings } = parts;
  const listed = chainFor(policy, settings).flatMap(({ tier, label, services, needsEmergency }, index) =>
    services.map((service) => ({ step: index + 1, tier, label, service, needsEmergency })),
  );
  const sightings = places.length > 0 ? await Promise.all(listed.map(({ service }) => inventory.find(service))) : [];
  const chain = listed.map((link, index): Link => {
    const sighting = sightings[index];
    const place = (sighting?.kind === 'found' ? sighting.place : splitName(link.service).place) ?? null;
    const refusal = sighting?.kind === 'found' && refusalOf(sighting, policy);
    const loss = lossFromStopping(link.service, parts);
    if (refusal)
      report(
        'critical',
        'unstoppable',
        `${link.service} would not be stopped: ${inWords(refusal)}.`,
        'Change the policy.',
      );
    if (loss) {
      const evidence = `The chain stops ${link.service}, which seems to serve the guard's own ${loss}.`;
      report('warning', 'stops_own_dependency', evidence, 'Move it to never_degrade.');
    }
    return { ...link, place, state: stateOf(sighting), watchdog: place === null ? null : place === 'proxmox' };
  });

  const names = (test: (link: Link) => boolean) =>
    chain.flatMap((link) => (test(link) ? [link.service] : [])).join(', ');
  const missing = names(({ state }) => state === 'missing');
  const beyondWatchdog = names(({ watchdog }) => watchdog === false);
  const self = names(({ service }) => isAmong(service, settings.self));
  if (places.length === 0) {
    const advice = 'Name proxmox, docker, systemd or flows under guard.services.';
    report('warning', 'no_switch', 'The guard has nowhere to look for these services, so it would stop none.', advice);
  }
  if (missing) {
    const advice = 'Check the spelling, and that the guard has the right to see them.';
    report('critical', 'missing_service', `Not found at ${places.join(' or ')}: ${missing}.`, advice);
  }
  for (const reason of new Set(sightings.flatMap((each) => (each.kind === 'unknown' ? [inWords(each.reason)] : [])))) {
    report('critical', 'unreachable', reason, 'Check guard.services.');
  }
  if (beyondWatchdog) {
    const advice = 'It acts on Proxmox guests only, and passes over the rest.';
    report('notice', 'beyond_watchdog', `The watchdog could not stop: ${beyondWatchdog}.`, advice);
  }
  if (self) {
    const advice = "Point the watchdog at the guard's /guard/health, or this step never happens.";
    report('notice', 'stops_itself', `The guard runs in ${self}, and leaves stopping that to the watchdog.`, advice);
  }
  return chain;
}

async function checkSignals(policy: Policy, { gauge, limits }: Parts, report: Report): Promise<SignalStatus[]> {
  const state = { ...emptyState(), ...(await takeReadings(gauge, policy, limits)) };
  const blind = blindness(state);
  if (blind) report('critical', 'unreachable', inWords(blind), 'Check guard.metrics.');
  for (const [signal, reason] of blind ? [] : Object.entries(state.unknown)) {
    const advice = `It never counts as pressure. To stop reading it, set "${signal}: off" under thresholds.`;
    report('notice', 'unknown_signal', `${signal} cannot be read: ${inWords(reason)}`, advice);
  }
  return signalsOf(policy, state);
}

async function checkAlerts({ notifiers, limits, places }: Parts, report: Report): Promise<void> {
  if (notifiers.size === 0 && places.length > 0) {
    report('warning', 'no_alerts', 'Nobody would be told of a step.', 'Add ntfy or matrix under alerts.');
  }
  for (const [name, notifier] of notifiers) {
    await withCall({ ...limits, timeoutMs: 10 * SECOND }, async (call) => notifier.checkConnection?.(call)).catch(
      (error: unknown) => report('critical', 'unreachable', `${name}: ${messageOf(error)}`, `Check alerts.${name}.`),
    );
  }
}

function checkDevices(policy: Policy, parts: Parts, report: Report): Promise<GuardReport['devices']> {
  const checks = policy.devices.map(async (device) => {
    const { name } = device;
    const powerOn = await powerOnDefault(device, parts.settings.shellyPassword, parts).catch((error: unknown) => {
      report('critical', 'unreachable', `${name}: ${messageOf(error)}`, 'Check its address and guard.shellyPassword.');
      return null;
    });
    if (powerOn !== null && powerOn !== 'on') {
      const evidence = `${name} has the power-on default "${powerOn}", so it may stay off after a power cut.`;
      report('critical', 'device_stays_off', evidence, "Set it to on in the device's own settings.");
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
    findings.push({ code, severity, flow: null, evidence: parts.redact(evidence), advice });
  try {
    const { policy } = await parts.source.load();
    const chain = await checkChain(policy, parts, report);
    const signals = await checkSignals(policy, parts, report);
    await checkAlerts(parts, report);
    return { chain, signals, devices: await checkDevices(policy, parts, report), findings };
  } catch (error) {
    if (codeOf(error) !== 'invalid_policy') throw error;
    report('critical', 'invalid_policy', messageOf(error), 'Until this is fixed, the last good policy stays in force.');
    return { chain: [], signals: [], devices: [], findings };
  } finally {
    await parts.close();
  }
}
