import { type Entry, isDeadForItsData } from '../../core/job.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { entriesFor } from '../../engine/intake/entries.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { notePresent } from '../reconcile/presences.ts';
import { canBeRead } from '../settings.ts';
import { askForLook } from './looks.ts';
import { type JobRead, readJobs, wholeHistory } from './reads.ts';
import type { Delivering } from './types.ts';
import { Stopped, checkFailed } from './watch.ts';

export const CANARY = 5;

export const isForItsData = ({ cause }: Pick<JobSummary, 'cause'>) => isDeadForItsData(cause);

/** A few bad records are those records' fault. It is not so when all of a batch of `fewest` or more fail. */
export function requireSoundBatch(
  jobs: JobSummary[],
  delivered: JobSummary[],
  { isCanary = false, fewest = CANARY },
): void {
  const dead = jobs.filter((job) => job.letter === 'pending');
  const culprit =
    dead.find((job) => !isForItsData(job)) ?? (dead.length >= fewest && delivered.length === 0 ? dead[0] : undefined);
  if (!culprit) return;
  const figures = { dead: dead.length, size: jobs.length, reason: culprit.reason ?? '' };
  const reason = say(isCanary ? 'replay.canaryFailed' : 'replay.batchFailed', figures);
  const advice = say(isForItsData(culprit) ? 'replay.mendOrGoOn' : 'replay.mendThat');
  throw new Stopped(isCanary ? 'canary-failed' : 'batch-failed', reason, advice);
}

type Delivered = Pick<JobSummary, 'id' | 'key'>;

const NOT_STORED = { cause: 'missing', reason: say('replay.notStored') } as const;
const NOT_CORRECTED = { cause: 'mismatched', reason: say('reason.mismatched') } as const;

/** Turns done jobs into dead letters again. */
async function refile({ engine, flow }: FlowContext, jobs: Delivered[], aside: Entry['aside']): Promise<void> {
  const arrivedAt = (await engine.store.now()) + 1;
  const entries: Entry[] = [];
  for (const event of (await eventsOfJobs(engine, jobs)).values()) entries.push(...(await entriesFor(flow, event)));
  await engine.submit(entries.map((entry) => ({ ...entry, origin: 'list', arrivedAt, aside })));
}

/** Looks for jobs that were answered as done since `sentAt`, and tells the ledger. Gives the keys by what was seen. */
export async function verify(
  context: FlowContext,
  delivered: Delivered[],
  sentAt: number,
  { who, signal }: Delivering,
) {
  const { engine, flow, settings } = context;
  const looking = { from: wholeHistory(context), firstFrom: sentAt - settings.marginMs, usesBoth: true, signal };
  const reads = await readJobs(
    context,
    delivered.map(({ id }) => id),
    looking,
  );
  const readOf = ({ id }: Delivered) => reads.get(id) as JobRead;
  const seen = Object.groupBy(delivered, (job) => {
    const { records, isUnclear, agrees, isWithdrawn } = readOf(job);
    if (records === 0) return isUnclear ? 'unclear' : isWithdrawn ? 'right' : 'absent';
    return records > 1 ? 'doubled' : agrees === false ? 'differing' : 'right';
  });
  const { absent = [], unclear = [], doubled = [], differing = [], right = [] } = seen;
  await notePresent(
    context,
    [...doubled, ...differing, ...right].map((job) => ({ ...readOf(job), key: job.key })),
    who,
  );
  await engine.store.markUnread(
    flow.name,
    right.map(({ key }) => key),
  );
  const uncorrected = flow.policy.destination.canUpdate || flow.policy.mode === 'latest' ? differing : [];
  await refile(context, absent, NOT_STORED);
  await refile(context, uncorrected, NOT_CORRECTED);
  const failures = [
    ...absent.map((job) => ({ job, reason: NOT_STORED.reason })),
    ...uncorrected.map((job) => ({ job, reason: NOT_CORRECTED.reason })),
  ];
  return { failures, absent, unclear, doubled, differing, right };
}

interface Sent {
  delivered: Delivered[];
  sentAt: number;
  /** How many jobs wait for the verdict. */
  remaining: number;
  /** The letters among those for which a person has accepted the risk of a duplicate. */
  accepted?: number[];
  onFailure?: (job: Delivered, reason: Text) => void;
}

/** Throws unless the rest may follow. Gives whether the canary was seen at the destination. */
export async function checkCanary(context: FlowContext, sent: Sent, options: Delivering): Promise<boolean> {
  const { delivered, sentAt, remaining } = sent;
  const keysOf = (jobs: Delivered[]) => jobs.map(({ key }) => key);
  if (!canBeRead(context.flow)) {
    if (remaining === 0) return false;
    await askForLook(context.engine, context.flow.name, sent.accepted ?? []);
    throw new Stopped(
      'needs-look',
      say('replay.needsLook', { keys: keysOf(delivered) }),
      say('replay.needsLookAdvice', { remaining }),
    );
  }
  const { failures, absent, unclear, doubled, differing } = await verify(context, delivered, sentAt, options).catch(
    (error: unknown) => {
      options.signal?.throwIfAborted();
      throw checkFailed(context, say('replay.canaryUnchecked'), error);
    },
  );
  for (const { job, reason } of failures) sent.onFailure?.(job, reason);
  if (absent.length > 0) {
    const reason = say('replay.canaryAbsent', { absent: absent.length, size: delivered.length });
    throw new Stopped('canary-failed', reason, say('replay.canaryAbsentAdvice'));
  }
  if (doubled.length > 0)
    throw new Stopped(
      'canary-failed',
      say('replay.canaryDoubled', { keys: keysOf(doubled) }),
      say('replay.canaryDoubledAdvice'),
    );
  if (differing.length === delivered.length)
    throw new Stopped(
      'canary-failed',
      say('replay.canaryUnchanged', { keys: keysOf(differing) }),
      say('replay.canaryDiffersAdvice', { flow: context.flow.name }),
    );
  return unclear.length + differing.length === 0;
}

/** Leaves out jobs that ended because a read found them: they show nothing about whether sending works. */
export async function withoutFound(
  { engine }: FlowContext,
  done: JobSummary[],
  attemptsBefore: (id: number) => number,
) {
  // One that was found after a try of its own was delivered by that try.
  const unsent = done.filter(({ id, attempts }) => attempts - attemptsBefore(id) <= 1).map(({ id }) => id);
  const found = new Set(unsent.length > 0 ? await engine.store.endedAsFound(unsent) : []);
  return done.filter(({ id }) => !found.has(id));
}
