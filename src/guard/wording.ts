import type { Alert } from '../core/ports/notifier.ts';
import { formatDuration } from '../core/units.ts';
import type { Policy } from './policy.ts';
import { calmPeriod } from './pressure.ts';
import type { State } from './state.ts';

export type Words = Omit<Alert, 'id'>;

const SIGNALS = new Map([
  ['ram', { title: 'RAM', unit: '%' }],
  ['cpu', { title: 'CPU', unit: '%' }],
  ['temperature', { title: 'Temperature', unit: '°C' }],
  ['disk', { title: 'Disk', unit: '%' }],
]);

export const unitOf = (signal: string) => SIGNALS.get(signal)?.unit ?? '';
const titleOf = (signal: string) => SIGNALS.get(signal)?.title ?? signal;

function amount(signal: string, value = NaN): string {
  return `${Number(value.toFixed(unitOf(signal) ? 1 : 3))}${unitOf(signal)}`;
}

export function tierName({ tier, label }: { tier: number; label?: string }): string {
  return label ? `tier ${tier} (${label})` : `tier ${tier}`;
}

export function describePressure(policy: Policy, state: State, signals: string[]): string {
  const sentences = signals.map((signal) => {
    const value = amount(signal, state.readings[signal]?.value);
    return `${titleOf(signal)} is at ${value}, past ${amount(signal, policy.limits.get(signal)?.threshold)}.`;
  });
  return sentences.join(' ');
}

export function describeReturn(policy: Policy, state: State, signals: string[]): string {
  if (!policy.restore) return 'The policy has no "restore: true", so start them by hand.';
  const levels = signals.map((each) => `${titleOf(each)} below ${amount(each, policy.limits.get(each)?.restoreBelow)}`);
  return `Restoring begins after ${formatDuration(calmPeriod(policy, state))} with ${levels.join(' and ')}.`;
}

/** The one alert of a step. `failures` has a reason, or undefined, for each service that was tried. */
export function describeStep(
  action: 'stop' | 'start',
  step: { tier: number; label?: string; needsEmergency?: boolean },
  failures: Map<string, string | undefined>,
  context: string[],
): Words {
  const done = [...failures.keys()].filter((service) => !failures.get(service));
  const failed = [...failures].filter(([, reason]) => reason);
  const verb = done.length === 0 ? `Could not ${action}` : action === 'stop' ? 'Stopped' : 'Started';
  const usualLevel = action === 'start' ? 'resolved' : step.needsEmergency ? 'critical' : 'warning';
  return {
    level: failed.length > 0 ? 'critical' : usualLevel,
    title: `${verb} ${tierName(step)}: ${(done.length > 0 ? done : [...failures.keys()]).join(', ')}`,
    message: [...failed.map(([service, reason]) => `${service} did not ${action}: ${reason}`), ...context].join('\n'),
  };
}
