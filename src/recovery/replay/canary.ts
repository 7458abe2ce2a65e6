import { isDeadForItsData } from '../../core/job.ts';
import { plural } from '../../core/units.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import { canBeRead } from '../settings.ts';
import type { Subject } from '../subject.ts';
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
    `${dead.length} of the ${isCanary ? 'canary' : 'batch'} of ${jobs.length} failed: ${culprit.reason}`,
    'Mend that, then run this again.',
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
export async function checkCanary(subject: Subject, sent: Sent, signal: AbortSignal | undefined): Promise<boolean> {
  const { delivered, sentAt, remaining } = sent;
  const keys = delivered.map(({ key }) => key);
  if (!canBeRead(subject.flow)) {
    if (remaining === 0) return false;
    throw new Stopped(
      'needs-look',
      `The canary was sent, but the destination cannot be read to check it: ${keys.join(', ')}.`,
      `Look for them there. If they arrived, run this again to send the other ${remaining}.`,
    );
  }
  const unchecked = (error: unknown): never => {
    signal?.throwIfAborted();
    throw checkFailed(subject, 'The canary could not be checked.', error);
  };
  const counts = await countAtDestination(subject, keys, sentAt, signal).catch(unchecked);
  const absent = delivered.filter(({ key }) => counts.get(key) === 0);
  const doubled = keys.filter((key) => (counts.get(key) ?? 0) > 1);
  if (absent.length > 0) {
    await reopen(subject, absent);
    for (const job of absent) sent.onAbsent?.(job);
    const reason = `The destination answered that all was well, but lacks ${absent.length} of the canary of ${keys.length}.`;
    throw new Stopped('canary-failed', reason, 'Find out why it does not store them. They are dead letters again.');
  }
  if (doubled.length > 0) {
    const reason = `The destination now holds ${plural(doubled.length, 'key')} of the canary more than once: ${doubled.join(', ')}.`;
    throw new Stopped('canary-failed', reason, 'Check that its `idempotency` is true before sending more.');
  }
  if (sent.wereMismatched && !(await showsValues(subject, delivered, signal).catch(unchecked))) {
    const reason = `The destination answered that all was well, but still holds other values for ${keys.join(', ')}.`;
    throw new Stopped('canary-failed', reason, 'Find out why it does not store them. Reconciling files them again.');
  }
  return true;
}
