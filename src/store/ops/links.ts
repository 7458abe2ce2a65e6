// A job that runs `after` another is parked as delayed until its deadline, with a row in `waits`. Whatever ends the
// earlier job makes it due at once. Its worker then reads the link again, and decides.
import type { Link, Result } from '../../core/job.ts';
import { BEHIND, CLAIMED, HOLDER, KEPT, RESULTS, STAGE, type ShelfStatus, WAITS } from '../tables.ts';
import type { Tx } from '../tx.ts';

export interface LinkState {
  key: string;
  /** `dead` is an open letter, which a person may still replay. */
  state: 'done' | 'underWay' | 'dead' | 'discarded' | 'filtered' | 'absent';
  /** As JSON. */
  result?: string | undefined;
}

type Wait = Link & { job: number };
type LinkRow = [key: string, variant: number, kept: number, queued: number | null, ShelfStatus | null, string | null];

function stateOfLink([, , kept, queued, status]: LinkRow): LinkState['state'] {
  if (queued !== null) return 'underWay';
  if (status === 'pending') return 'dead';
  if (status === 'discarded' || status === 'filtered') return status;
  return kept === KEPT.erased ? 'discarded' : 'done';
}

/** How the jobs of these keys stand, in the keys' order. */
export async function linkStates(tx: Tx, flow: string, keys: string[]): Promise<LinkState[]> {
  const rows = await tx.tuples<LinkRow>(
    `select j.key, j.variant, j.kept, q.id, s.status, r.result from jobs j left join queue q on q.id = j.id
     left join shelf s on s.id = j.id left join results r on r.job = j.id
     where j.id = any(?) and (j.variant = ${HOLDER} or s.status in ('filtered', 'pending', 'discarded'))`,
    await tx.dialect.keys.find(flow, [...new Set(keys)]),
  );
  const states = new Map<string, LinkState>();
  for (const row of rows) {
    const [key, variant, , , status, result] = row;
    // An event that could not be read holds no key, and may yet be mended.
    if (variant === HOLDER || !states.has(key) || (status === 'pending' && states.get(key)?.state === 'filtered'))
      states.set(key, { key, state: stateOfLink(row), result: result ?? undefined });
  }
  return keys.map((key) => states.get(key) ?? { key, state: 'absent' });
}

async function makeDue(tx: Tx, jobs: number[]): Promise<void> {
  if (jobs.length === 0) return;
  const isParked = `stage < ${CLAIMED} and stage % ${BEHIND} in (${STAGE.delayed}, ${STAGE.passed})`;
  await tx.send(`update queue set rank = ? where id = any(?) and ${isParked}`, tx.now, jobs);
  tx.hasNews = true;
}

/** Releases those whose link has ended. */
async function releaseEnded(tx: Tx, waits: Wait[]): Promise<void> {
  const ended: number[] = [];
  for (const [flow, some] of Map.groupBy(waits, (wait) => wait.flow)) {
    const states = await linkStates(
      tx,
      flow,
      some.map(({ key }) => key),
    );
    for (const [at, { state }] of states.entries())
      if (state === 'done' || state === 'discarded' || state === 'filtered') ended.push((some[at] as Wait).job);
  }
  await forgetWaits(tx, ended);
  await makeDue(tx, ended);
}

export async function forgetWaits(tx: Tx, jobs: number[]): Promise<void> {
  if (jobs.length > 0) await tx.send('delete from waits where job = any(?)', jobs);
}

/** Call it once their queue rows are written. */
export async function park(tx: Tx, waits: Wait[]): Promise<void> {
  if (waits.length === 0) return;
  await tx.insert(WAITS, waits, 'replace');
  await releaseEnded(tx, waits);
}

export const isAwaited = (tx: Tx, flow: string) => tx.setting.policies.get(flow)?.isAwaited === true;

/** These jobs have ended, so those that wait for them are due. */
export async function releaseFollowers(tx: Tx, jobs: { id: number; flow: string }[]): Promise<void> {
  const ids = jobs.filter(({ flow }) => isAwaited(tx, flow)).map(({ id }) => id);
  if (ids.length === 0) return;
  const followers = await tx.column<number>(
    'select w.job from jobs j join waits w on w.flow = j.flow and w.key = j.key where j.id = any(?)',
    ids,
  );
  await forgetWaits(tx, followers);
  await makeDue(tx, followers);
}

export async function keepResults(tx: Tx, results: Result[]): Promise<void> {
  const rows = results.flatMap(({ id, result }) => (result === undefined ? [] : { job: id, result }));
  await tx.insert(RESULTS, rows, 'replace');
}

const SWEPT = 1000;

/**
 * Checks one page of the waits past job `after`, and gives where to go on from. On PostgreSQL, a job that is parked
 * just as its link ends is seen by neither commit. A link may also have left the config.
 */
export async function sweepWaits(tx: Tx, links: Record<string, string[]>, after: number): Promise<number> {
  const waits = await tx.all<Wait & { waiter: string | null }>(
    `select w.*, q.flow as waiter from waits w left join queue q on q.id = w.job where w.job > ? order by w.job limit ${SWEPT}`,
    after,
  );
  const isStale = ({ waiter, flow }: (typeof waits)[number]) =>
    waiter === null || links[waiter]?.includes(flow) === false;
  const stale = waits.filter(isStale).map(({ job }) => job);
  await forgetWaits(tx, stale);
  await makeDue(tx, stale);
  await releaseEnded(
    tx,
    waits.filter((wait) => !isStale(wait)),
  );
  return waits.length < SWEPT ? 0 : (waits.at(-1)?.job ?? 0);
}

export async function hasWaits(tx: Tx): Promise<boolean> {
  return (await tx.one('select 1 from waits limit 1')) !== undefined;
}

/** For each of these jobs that is waiting, its link and how that stands. */
export async function waitsOf(tx: Tx, jobs: number[]): Promise<Map<number, Link & LinkState>> {
  const found = new Map<number, Link & LinkState>();
  const waits = jobs.length > 0 ? await tx.all<Wait>('select * from waits where job = any(?)', jobs) : [];
  for (const { job, flow, key } of waits)
    found.set(job, { flow, ...((await linkStates(tx, flow, [key]))[0] as LinkState) });
  return found;
}
