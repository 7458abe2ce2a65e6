import type { Finding } from '../../core/finding.ts';
import { paragraph, say } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { type DoctorInput, type FlowView, flowViews } from './input.ts';
import { ago, waitingText } from './words.ts';

/** A worker may pause between two pulls, or restart. */
const AWAY_MS = 15 * SECOND;
const BEHIND_MS = 15 * MINUTE;

/** Jobs wait at a `pull` destination, and its workers are absent or too few. */
export function pullFindings(input: DoctorInput, { flow, backlog, gate, ageMs, isHeld }: FlowView): Finding[] {
  const { policy, name: destination } = flow.destination;
  if (!policy.isPulled || isHeld || backlog.ready === 0) return [];
  const { now } = input.snapshot;
  const about = { flow: flow.name, subject: destination };
  const waiting = waitingText(backlog.ready, ageMs);
  const busy = flowViews(input)
    .filter((view) => view.flow.destination === flow.destination)
    .reduce((sum, view) => sum + view.backlog.awaiting + view.backlog.running, 0);

  const { workerSeenAt } = gate;
  if (workerSeenAt === undefined || (busy === 0 && now - workerSeenAt >= AWAY_MS)) {
    const absence =
      workerSeenAt === undefined
        ? say('pull.neverAsked', { destination })
        : say('pull.lastAsked', { destination, ms: ago(now, workerSeenAt) });
    const advice = say('pull.startWorker', { destination });
    return [{ ...about, code: 'not-pulled', severity: 'critical', evidence: paragraph(absence, waiting), advice }];
  }
  // A rate limit has a finding of its own.
  if (ageMs < BEHIND_MS || (policy.rate && busy < policy.concurrency && (gate.rateAt ?? 0) > now)) return [];
  const evidence = paragraph(waiting, say('pull.busy', { destination, busy, slots: policy.concurrency }));
  const advice = say(busy < policy.concurrency ? 'pull.addWorkers' : 'pull.addSlots', { destination });
  return [{ ...about, code: 'workers-behind', severity: 'warning', evidence, advice }];
}
