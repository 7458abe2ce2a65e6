import { isDeadForItsData } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import type { FlowContext } from '../flow-context.ts';
import { canBeRead } from '../settings.ts';
import { CANARY, countAtDestination, reopen, showsValues } from './checks.ts';
import { Stopped, checkFailed } from './watch.ts';

export const isForItsData = ({ cause }: Pick<JobSummary, 'cause'>) => isDeadForItsData(cause);

/** A few bad records are those records' fault. A whole batch of them is not. */
export function requireSoundBatch(jobs: JobSummary[], delivered: JobSummary[], isCanary: boolean): void {
  const dead = jobs.filter((job) => job.state === 'dead');
  const culprit =
    dead.find((job) => !isForItsData(job)) ?? (dead.length >= CANARY && delivered.length === 0 ? dead[0] : undefined);
  if (!culprit) return;
  throw new Stopped(
    isCanary ? 'canary-failed' : 'batch-failed',
    say(isCanary ? 'replay.canaryFailed' : 'replay.batchFailed', {
      dead: dead.length,
      size: jobs.length,
      reason: culprit.reason ?? '',
    }),
    say('replay.mendThat'),
  );
}

interface Sent {
  delivered: JobSummary[];
  sentAt: number;
  /** How many jobs wait for the verdict. */
  remaining: number;
  wereMismatched?: boolean;
  onAbsent?: (job: JobSummary) => void;
}

/** Throws unless the rest may follow. Gives whether the canary was seen at the destination. */
export async function checkCanary(context: FlowContext, sent: Sent, signal: AbortSignal | undefined): Promise<boolean> {
  const { delivered, sentAt, remaining } = sent;
  const keys = delivered.map(({ key }) => key);
  if (!canBeRead(context.flow)) {
    if (remaining === 0) return false;
    throw new Stopped('needs-look', say('replay.needsLook', { keys }), say('replay.needsLookAdvice', { remaining }));
  }
  const unchecked = (error: unknown): never => {
    signal?.throwIfAborted();
    throw checkFailed(context, say('replay.canaryUnchecked'), error);
  };
  const counts = await countAtDestination(context, keys, sentAt, signal).catch(unchecked);
  const absent = delivered.filter(({ key }) => counts.get(key) === 0);
  const doubled = keys.filter((key) => (counts.get(key) ?? 0) > 1);
  if (absent.length > 0) {
    await reopen(context, absent);
    for (const job of absent) sent.onAbsent?.(job);
    const reason = say('replay.canaryAbsent', { absent: absent.length, size: keys.length });
    throw new Stopped('canary-failed', reason, say('replay.canaryAbsentAdvice'));
  }
  if (doubled.length > 0) {
    const reason = say('replay.canaryDoubled', { keys: doubled });
    throw new Stopped('canary-failed', reason, say('replay.canaryDoubledAdvice'));
  }
  if (sent.wereMismatched && !(await showsValues(context, delivered, signal).catch(unchecked))) {
    const reason = say('replay.canaryUnchanged', { keys });
    throw new Stopped('canary-failed', reason, say('replay.canaryUnchangedAdvice'));
  }
  return true;
}
