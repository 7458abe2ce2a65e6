import { type Sentence, type Text, paragraph, say } from '../core/sentences/index.ts';
import type { Policy } from './policy.ts';
import { calmPeriod } from './pressure.ts';
import type { Failure, Notice, State } from './state.ts';
import { LAST_STEP, type Action } from './tries.ts';

export type Words = Omit<Notice, 'id' | 'at'>;

const SIGNALS = new Map([
  ['ram', { title: say('guard.ram'), unit: '%' }],
  ['cpu', { title: say('guard.cpu'), unit: '%' }],
  ['temperature', { title: say('guard.temperature'), unit: '°C' }],
  ['disk', { title: say('guard.disk'), unit: '%' }],
  ['battery', { title: say('guard.battery'), unit: '%' }],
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

/** A query that is called `battery` may give anything, such as volts. */
export function unitOf(policy: Policy, signal: string): string {
  return signal === 'battery' && policy.queries.has(signal) ? '' : (SIGNALS.get(signal)?.unit ?? '');
}

export const tierName = ({ tier, label = '' }: NamedStep) => say('guard.tier', { tier, label });

function levelOf(policy: Policy, signal: string, value = NaN) {
  const unit = unitOf(policy, signal);
  return { signal: SIGNALS.get(signal)?.title ?? signal, value: Number(value.toFixed(unit ? 1 : 3)), unit };
}

export function describePressure(
  policy: Policy,
  state: State,
  signals: string[],
  limit: 'threshold' | 'lastStep' = 'threshold',
): Sentence {
  const sentences = signals.map((signal) => {
    const limits = policy.limits.get(signal);
    const threshold = levelOf(policy, signal, limits?.[limit]).value;
    const code = limits?.direction === 'below' ? 'guard.under' : 'guard.past';
    return say(code, { ...levelOf(policy, signal, state.readings[signal]?.value), threshold });
  });
  return paragraph(...sentences);
}

/** What it takes for services that were stopped over these signals to come back. */
export function describeReturn(policy: Policy, state: State, signals: string[]): Sentence {
  if (!policy.restore) return say('guard.noRestore');
  const levels = signals.flatMap((signal) => {
    const limits = policy.limits.get(signal);
    if (!limits) return [];
    const code = limits.direction === 'below' ? 'guard.levelAbove' : 'guard.levelBelow';
    return say(code, levelOf(policy, signal, limits.restore));
  });
  const ms = calmPeriod(policy, state);
  return levels.length > 0 ? say('guard.restoresAfter', { ms, levels }) : say('guard.restoresAfterCalm', { ms });
}

export function describeFailure({ action, service, reason }: Failure): Sentence {
  if (service === LAST_STEP) return say('guard.about', { subject: say('guard.lastStepFailed'), reason });
  return say(ACTIONS[action].reason, { service, reason });
}

export function describeInterruption(action: Action, step: NamedStep, services: string[], context: Text[]): Words {
  return {
    level: 'critical',
    title: say(ACTIONS[action].interrupted, { tier: tierName(step), services }),
    message: say('guard.lines', { lines: context }),
  };
}

/** The one alert of a step. `failures` has a reason, or undefined, for each service that was tried. */
export function describeStep(
  action: Action,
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
