import { type Sentence, type Text, paragraph, say } from '../core/sentences/index.ts';
import type { Policy } from './policy.ts';
import { calmPeriod } from './pressure.ts';
import type { Notice, State } from './state.ts';

export type Words = Omit<Notice, 'id' | 'at'>;

const SIGNALS = new Map([
  ['ram', { title: say('guard.ram'), unit: '%' }],
  ['cpu', { title: say('guard.cpu'), unit: '%' }],
  ['temperature', { title: say('guard.temperature'), unit: '°C' }],
  ['disk', { title: say('guard.disk'), unit: '%' }],
]);

const ACTIONS = {
  stop: {
    done: 'guard.stopped',
    failed: 'guard.couldNotStop',
    interrupted: 'guard.stopInterrupted',
    reason: 'guard.didNotStop',
  },
  start: {
    done: 'guard.started',
    failed: 'guard.couldNotStart',
    interrupted: 'guard.startInterrupted',
    reason: 'guard.didNotStart',
  },
} as const;

export interface NamedStep {
  tier: number;
  label?: string;
  needsEmergency?: boolean;
}

export const unitOf = (signal: string) => SIGNALS.get(signal)?.unit ?? '';
const rounded = (signal: string, value = NaN) => Number(value.toFixed(unitOf(signal) ? 1 : 3));
export const tierName = ({ tier, label = '' }: NamedStep) => say('guard.tier', { tier, label });

function levelOf(signal: string, value: number | undefined) {
  return { signal: SIGNALS.get(signal)?.title ?? signal, value: rounded(signal, value), unit: unitOf(signal) };
}

export function describePressure(policy: Policy, state: State, signals: string[]): Sentence {
  const sentences = signals.map((signal) => {
    const threshold = rounded(signal, policy.limits.get(signal)?.threshold);
    return say('guard.past', { ...levelOf(signal, state.readings[signal]?.value), threshold });
  });
  return paragraph(...sentences);
}

export function describeReturn(policy: Policy, state: State, signals: string[]): Sentence {
  if (!policy.restore) return say('guard.noRestore');
  const levels = signals.map((each) => say('guard.levelBelow', levelOf(each, policy.limits.get(each)?.restoreBelow)));
  return say('guard.restoresAfter', { ms: calmPeriod(policy, state), levels });
}

export function describeInterruption(
  action: 'stop' | 'start',
  step: NamedStep,
  services: string[],
  context: Text[],
): Words {
  return {
    level: 'critical',
    title: say(ACTIONS[action].interrupted, { tier: tierName(step), services }),
    message: say('guard.lines', { lines: context }),
  };
}

/** The one alert of a step. `failures` has a reason, or undefined, for each service that was tried. */
export function describeStep(
  action: 'stop' | 'start',
  step: NamedStep,
  failures: Map<string, Text | undefined>,
  context: Text[],
): Words {
  const codes = ACTIONS[action];
  const tier = tierName(step);
  const tried = [...failures.keys()];
  const done = tried.filter((service) => !failures.get(service));
  const reasons = [...failures].flatMap(([service, reason]) => (reason ? say(codes.reason, { service, reason }) : []));
  const usualLevel = action === 'start' ? 'resolved' : step.needsEmergency ? 'critical' : 'warning';
  return {
    level: reasons.length > 0 ? 'critical' : usualLevel,
    title: done.length > 0 ? say(codes.done, { tier, services: done }) : say(codes.failed, { tier, services: tried }),
    message: say('guard.lines', { lines: [...reasons, ...context] }),
  };
}
