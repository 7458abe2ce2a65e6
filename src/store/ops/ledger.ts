import type { Progress } from '../../core/job.ts';
import { type KeyRecord, type Read, decide } from '../../core/ledger.ts';
import { CLAIMED, HOLDER, type JobExtra, type JobRow, KEPT, SIGHTINGS, STAGE } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { closeLetters, lockJobs } from './letters.ts';
import { releaseFollowers } from './links.ts';
import { letterProgress, readExtra, readProgress, writeJson } from './rows.ts';
import { type JobSummary, SUMMARY, type SummaryRow, summarise } from './summaries.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow } from './settle.ts';

/** All that the store knows of one key, through the job that stands for it. */
export interface LedgerEntry extends JobSummary, Pick<KeyRecord, 'progress' | 'isFiled' | 'isRefused' | 'hasSteps'> {
  /** It came from a list, and not from its sender. */
  isListed: boolean;
  remembered: JobExtra['remembered'];
}

function entryOf(row: SummaryRow, lastStepAt: number | undefined): LedgerEntry {
  const summary = summarise(row);
  const { arrivedAt, remembered, formerKey } = readExtra(row.extra);
  const isLetter = row.stage === null && row.status !== null;
  const stored = isLetter ? letterProgress({ ...row, at: row.at ?? 0 }) : readProgress(row.progress);
  // A plain success leaves nothing but its attempt.
  const finished: Progress = { lastSentAt: row.triedAt ?? undefined, sentAs: formerKey, wasFound: stored.wasFound };
  return {
    ...summary,
    progress: summary.state === 'done' ? finished : stored,
    isFiled: summary.letter === 'pending' && (row.cause === 'missing' || row.cause === 'mismatched'),
    isRefused: summary.letter === 'pending' && row.cause === 'invalid',
    hasSteps: lastStepAt !== undefined && lastStepAt > (stored.redoBefore ?? -1),
    isListed: arrivedAt !== undefined,
    remembered,
  };
}

export async function ledgerById(tx: Tx, ids: number[]): Promise<LedgerEntry[]> {
  if (ids.length === 0) return [];
  const rows = await tx.all<SummaryRow>(`${SUMMARY} where j.id = any(?) order by j.id`, ids);
  const steps = new Map(
    await tx.tuples<[number, number]>('select job, max(at) from steps where job = any(?) group by job', ids),
  );
  return rows.map((row) => entryOf(row, steps.get(row.id)));
}

export async function ledgerByKey(tx: Tx, flow: string, keys: string[]): Promise<LedgerEntry[]> {
  return ledgerById(tx, await tx.dialect.keys.find(flow, keys, HOLDER));
}

/** Makes keys known that have no job, so that an event which brings one later is a duplicate. */
export async function remember(tx: Tx, flow: string, keys: [string, JobExtra['remembered']][]): Promise<void> {
  if (keys.length === 0) return;
  const ids = await tx.dialect.keys.nextIds(keys.length);
  const bare = { flow, variant: HOLDER, kept: KEPT.pruned, receivedAt: tx.now, headers: null, body: null, bytes: null };
  const rows = keys.map(([key, remembered], at): JobRow => ({
    ...bare,
    id: ids[at] as number,
    key,
    extra: writeJson({ remembered }),
  }));
  await tx.dialect.keys.insertJobs(rows);
  await releaseFollowers(tx, rows);
  // A flow exists for the store, and is pruned, once it has counts.
  tx.count(flow, 'remembered', keys.length);
}

/** Ends queued jobs as found. One that is being sent cannot be stopped, but is not tried again. */
async function closeQueued(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const ending = { kind: 'found' } as const;
  const { lanes } = await lockJobs(tx, ids);
  const rows = await tx.all<TakenRow>(
    `delete from queue where id = any(?) and stage < ${CLAIMED} and stage <> ${STAGE.awaiting} returning ${TAKEN_COLUMNS}`,
    ids,
  );
  await tx.run(
    `update queue set verdict = ? where id = any(?) and stage >= ${CLAIMED} and verdict is null`,
    JSON.stringify(ending),
    ids,
  );
  const settlement = new Settlement(tx, lanes);
  for (const row of rows) settlement.add(row, { id: row.id, startedAt: tx.now, ms: 0, ending }, {});
  await settlement.write();
  await lanes.advance();
  tx.hasNews = true;
}

export interface Presence extends Read {
  key: string;
  /** The source does not list it. */
  isStray?: boolean | undefined;
}

/**
 * Records that a read found these keys at the destination, and closes the unfinished jobs that this makes needless.
 * Returns the keys whose jobs were in doubt.
 */
export async function notePresent(
  tx: Tx,
  flow: string,
  found: Presence[],
  by: { who: string; takesStrays: boolean },
): Promise<string[]> {
  const policy = tx.policy(flow);
  const reads = new Map(found.map((presence) => [presence.key, presence]));
  const ids = await tx.dialect.keys.find(flow, [...reads.keys()], HOLDER);
  const holders = await tx.tuples<[number, string]>('select id, key from jobs where id = any(?)', ids);
  await tx.insert(
    SIGHTINGS,
    holders.map(([job, key]) => ({ job, at: tx.now, records: reads.get(key)?.records ?? 0 })),
    'replace',
  );
  if (policy.mode === 'once' && holders.length < reads.size) {
    const known = new Set(holders.map(([, key]) => key));
    const isDone = ({ isStray }: Presence) => !isStray || by.takesStrays;
    const unknown = [...reads.values()].filter((presence) => !known.has(presence.key) && isDone(presence));
    await remember(
      tx,
      flow,
      unknown.map(({ key, isStray }) => [key, isStray ? 'stray' : 'matched']),
    );
  }

  const unfinished = await tx.column<number>(
    `select id from queue where id = any(?) union all select id from shelf where id = any(?) and status = 'pending'`,
    ids,
    ids,
  );
  const entries = await ledgerById(tx, unfinished);
  const needless = entries.filter((entry) => {
    const read = reads.get(entry.key) as Read;
    // A later read has missed the record since, or a replay is correcting it.
    const isOutdated = (entry.isFiled && entry.at > read.beganAt) || entry.progress.record !== undefined;
    return !isOutdated && decide({ ...entry, read }, policy, tx.now).to === 'close';
  });
  const idsOf = (isLetter: boolean) =>
    needless.filter(({ state }) => (state === 'dead') === isLetter).map(({ id }) => id);
  await closeQueued(tx, idsOf(false));
  if (idsOf(true).length > 0) await closeLetters(tx, { ids: idsOf(true), as: 'found', who: by.who });
  return entries.filter(({ doubt, isFiled }) => doubt && !isFiled).map(({ key }) => key);
}

/** What each job's last try sent, where that was not its payload. */
export async function lastSent(tx: Tx, ids: number[]): Promise<[job: number, sent: string][]> {
  const rows = await tx.tuples<[number, string]>(
    `select job, detail from attempts where job = any(?) and detail like '%"sent":%' order by job, number`,
    ids,
  );
  return rows.map(([job, detail]) => [job, (JSON.parse(detail) as { sent?: string }).sent ?? '']);
}

/** Whether a read has ever shown one of the flow's jobs. */
export async function wasEverSeen(tx: Tx, flow: string): Promise<boolean> {
  const sql = 'select 1 from sightings s where (select flow from jobs where id = s.job) = ? order by job desc limit 1';
  return (await tx.one(sql, flow)) !== undefined;
}
