import { STEPS } from '../tables.ts';
import type { Tx } from '../tx.ts';

export interface StoredStep {
  name: string;
  at: number;
  /** As JSON, or null for one that was started and never finished. */
  result: string | null;
}

export function steps(tx: Tx, job: number): Promise<StoredStep[]> {
  return tx.all('select name, at, result from steps where job = ? order by at, name', job);
}

export interface StepStart {
  job: number;
  worker: number;
  name: string;
  key: string;
  /** What the step did up to this moment is forgotten. */
  redoBefore?: number | undefined;
}

export interface StepEnd {
  job: number;
  name: string;
  /** As JSON. Null forgets the start. */
  result: string | null;
}

/**
 * Returns each step's idempotency key: the one that it was first started with. It is undefined if the worker no
 * longer holds the job, in which case the step must not run.
 */
export async function beginSteps(tx: Tx, starts: StepStart[]): Promise<(string | undefined)[]> {
  const jobs = starts.map(({ job }) => job);
  const holders = new Map(
    await tx.tuples<[number, number | null]>(
      'select id, worker from queue where id = any(?) order by id for update',
      jobs,
    ),
  );
  const isHeld = ({ job, worker }: StepStart) => holders.get(job) === worker;
  for (const { job, name, redoBefore } of starts.filter(isHeld)) {
    if (redoBefore !== undefined)
      await tx.send('delete from steps where job = ? and name = ? and at <= ?', job, name, redoBefore);
  }
  const rows = starts
    .filter(isHeld)
    .map(({ job, name, key, redoBefore = 0 }) => ({ job, name, key, at: Math.max(tx.now, redoBefore + 1) }));
  await tx.insert(STEPS, rows, 'on conflict (job, name) do nothing');
  const names = [...new Set(starts.map(({ name }) => name))];
  const sql = 'select job, name, key from steps where job = any(?) and name = any(?)';
  const stored = await tx.tuples<[number, string, string]>(sql, jobs, names);
  const keys = new Map(stored.map(([job, name, key]) => [`${job}/${name}`, key]));
  return starts.map((start) => (isHeld(start) ? keys.get(`${start.job}/${start.name}`) : undefined));
}

/** The first result stands, even from a worker that has lost the job: what it did has happened. */
export async function endSteps(tx: Tx, ends: StepEnd[]): Promise<void> {
  const unfinished = 'job = ? and name = ? and result is null';
  for (const { job, name, result } of ends) {
    if (result === null) await tx.send(`delete from steps where ${unfinished}`, job, name);
    else await tx.send(`update steps set result = ? where ${unfinished}`, result, job, name);
  }
}
