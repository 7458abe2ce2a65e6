import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/units.ts';
import { FAULT_STEPS } from './fault-steps.ts';
import { OPERATOR_STEPS } from './operator-steps.ts';
import { Random } from './random.ts';
import { SHOP_STEPS } from './shop-steps.ts';
import type { Step } from './world.ts';

const STEPS = [...SHOP_STEPS, ...FAULT_STEPS, ...OPERATOR_STEPS];
const PAUSES_MS = [0, 0, 0, 0, 100, SECOND, SECOND, 4 * SECOND, 30 * SECOND, 3 * MINUTE, 70 * MINUTE, DAY + HOUR];

/** Faults need several things in a row, which chance alone seldom brings. Each of these often follows its step. */
const SEQUELS: Record<string, string[]> = {
  'back up': ['sell', 'change', 'restore', 'repeat webhooks', 'recover', 'repeat webhooks'],
  stumble: ['change the config', 'reconcile', 'replay'],
  deploy: ['recover'],
  pause: ['sell', 'change the config', 'resume'],
  lose: ['change', 'reconcile', 'replay'],
  double: ['reconcile', 'change', 'ask the doctor'],
  'edit there': ['reconcile', 'replay'],
  recover: ['sell', 'press Stop'],
};

export interface Beat {
  step: Step;
  /** After it. */
  pauseMs: number;
}

function stepNamed(name: string): Step {
  const step = STEPS.find((each) => each.name === name);
  if (!step) throw new Error(`There is no step "${name}".`);
  return step;
}

/** Each story leaves some kinds of step out, so that the others meet more often than they would in a mix of all. */
export function plotOf(seed: number): Beat[] {
  const random = new Random(seed, 'plot');
  const length = random.pick([8, 12, 12, 16, 20, 40]);
  const repertoire = STEPS.filter((step) => SHOP_STEPS.includes(step) || random.chance(0.55));
  const steps = [stepNamed('sell')];
  while (steps.length < length) {
    const step = random.weighted(repertoire);
    const sequel = random.chance(step.name === 'back up' ? 0.9 : 0.4) ? (SEQUELS[step.name] ?? []) : [];
    steps.push(step, ...sequel.filter(() => random.chance(0.8)).map(stepNamed));
  }
  return steps.map((step) => ({ step, pauseMs: random.pick(PAUSES_MS) as number }));
}
