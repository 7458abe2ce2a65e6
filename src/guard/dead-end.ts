import { type Text, paragraph, say } from '../core/sentences/index.ts';
import type { Policy } from './policy.ts';
import type { Verdict } from './pressure.ts';
import type { State } from './state.ts';
import { LAST_STEP } from './tries.ts';
import { describePressure } from './wording.ts';

export interface DeadEnd {
  isUrgent: boolean;
  why: Text;
  advice: Text;
  /** The watchdog may get further. `quietly` where another alert has given the reason. */
  handOver?: 'aloud' | 'quietly';
}

interface Circumstances {
  /** The next step, where that is the guard's own service. */
  itself: string[] | undefined;
  unreachable: Text | undefined;
  findsNone: boolean;
  hasLastStep: boolean;
}

/** Why the guard takes no step though the pressure has lasted, and what a person can do. */
export function deadEndOf(policy: Policy, state: State, verdict: Verdict, found: Circumstances): DeadEnd {
  const pressure = describePressure(policy, state, verdict.pressure);
  const because = (reason: Text, advice: Text) => ({ isUrgent: true, why: paragraph(pressure, reason), advice });
  const byHand = say(verdict.pressure.includes('battery') ? 'guard.bringPowerBack' : 'guard.relieveByHand');
  const refused = state.failures.filter(({ action }) => action === 'stop').map(({ service }) => service);

  if (verdict.lastStep.length > 0) {
    if (!found.hasLastStep) return { ...because(say('guard.noLastStep'), say('guard.doLastStep')), handOver: 'aloud' };
    if (!refused.includes(LAST_STEP)) return because(say('guard.tookLastStep'), byHand);
    return { ...because(say('guard.lastStepDidNotWork'), say('guard.doLastStep')), handOver: 'quietly' };
  }
  if (found.findsNone) return { ...because(say('guard.findsNone'), say('guard.nameServices')), handOver: 'aloud' };
  if (found.itself)
    return { ...because(say('guard.onlyItself', { services: found.itself }), byHand), handOver: 'aloud' };
  if (found.unreachable) return { ...because(found.unreachable, say('guard.stopByHandAndCheck')), handOver: 'quietly' };
  const services = refused.filter((service) => service !== LAST_STEP);
  if (services.length > 0) {
    const advice = say('guard.stopByHand', { services });
    return { ...because(say('guard.wouldNotStop', { services }), advice), handOver: 'quietly' };
  }
  if (verdict.isEmergency) return because(say('guard.nothingElse'), byHand);
  return { ...because(say('guard.nothingElseYet'), byHand), isUrgent: false };
}
