import type { Finding, Severity } from '../core/finding.ts';
import { type Text, paragraph, say } from '../core/sentences/index.ts';
import type { Policy } from './policy.ts';
import { calmPeriod } from './pressure.ts';
import { batteryBlindness, blindness } from './readings.ts';
import type { State } from './state.ts';
import { LAST_STEP, passedOverUntil } from './tries.ts';
import { describeFailure, describeReturn } from './wording.ts';

export function finding(code: string, severity: Severity, evidence: Text, advice: Text, subject?: string): Finding {
  return { code, severity, flow: null, ...(subject && { subject }), evidence, advice };
}

/** When the next service is started if the calm holds. It has passed while restoring is under way. */
export function restoreTime(policy: Policy | undefined, state: State): number | undefined {
  const isReady = state.stopped.some((claim) => claim.isConfirmed && !passedOverUntil(state, 'start', claim.service));
  if (!policy?.restore || !isReady || state.calmSince === undefined || state.troubles.services) return undefined;
  return Math.max(state.calmSince + calmPeriod(policy, state), state.settledAt);
}

/** What the stopped services are waiting for. */
function describeWait(policy: Policy | undefined, state: State, now: number, isStalled: boolean): Text {
  if (policy?.restore === false) return say('guard.noRestore');
  if (!policy || isStalled || state.troubles.services) return say('guard.restoreIsHeldUp');
  if (state.calmSince === undefined) {
    return describeReturn(policy, state, [...new Set(state.stopped.flatMap(({ causes }) => causes))]);
  }
  const at = restoreTime(policy, state);
  if (at === undefined) return say('guard.startsFailed');
  return at > now ? say('guard.restoresSoon') : say('guard.restoresNow');
}

function* ofItself(state: State, policy: Policy | undefined): Generator<Finding> {
  const { troubles } = state;
  const check = say('guard.runCheck');
  if (troubles.policy)
    yield finding('guard-policy', policy ? 'warning' : 'critical', troubles.policy, say('guard.mendPolicy'));
  const blind = blindness(state);
  if (blind) yield finding('guard-blind', 'critical', blind, check);
  const noBattery = !blind && batteryBlindness(policy, state);
  if (noBattery) yield finding('guard-no-battery', 'warning', noBattery, check);
  if (troubles.services) yield finding('guard-unreachable', 'warning', troubles.services, check);
  if (troubles.state) yield finding('guard-unsaved', 'warning', troubles.state, say('guard.makeRoomForState'));
}

function* ofFailures(state: State): Generator<Finding> {
  for (const failure of state.failures) {
    const { action, service } = failure;
    const evidence = describeFailure(failure);
    if (action === 'start')
      yield finding('guard-start-failed', 'warning', evidence, say('guard.startItByHand'), service);
    else {
      const advice = service === LAST_STEP ? say('guard.doLastStep') : say('guard.stopByHand', { services: [service] });
      yield finding('guard-stop-failed', 'warning', evidence, advice, service);
    }
  }
}

/** How things stand with the guard. `stall` says for how long no round has run, where that is too long. */
export function findingsOf(state: State, policy: Policy | undefined, now: number, stall: Text | undefined): Finding[] {
  const findings: Finding[] = [];
  const { helpless } = state;
  if (helpless) {
    findings.push(finding('guard-helpless', helpless.isUrgent ? 'critical' : 'warning', helpless.why, helpless.advice));
  }
  if (stall)
    findings.push(finding('guard-stalled', state.isPressed ? 'critical' : 'warning', stall, say('guard.startIt')));
  findings.push(...ofItself(state, policy), ...ofFailures(state));

  const services = state.stopped.filter((claim) => claim.isConfirmed).map(({ service }) => service);
  if (services.length > 0) {
    const wait = describeWait(policy, state, now, stall !== undefined);
    findings.push(finding('guard-stopped', 'warning', say('guard.hasStopped', { services }), wait));
  }
  return findings;
}

/** No state is to be seen from here. The guard may be at work on another machine, so this is no alarm. */
export function notSeen(path: string): Finding {
  const evidence = paragraph(say('guard.noRoundYet'), say('guard.noStateAt', { path }));
  return finding('guard-not-seen', 'notice', evidence, say('guard.startOrShareState'));
}
