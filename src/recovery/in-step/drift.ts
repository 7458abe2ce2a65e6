// A key that is repaired and differs again is being changed by someone, or cannot be stored as it is sent.
import { inPages } from '../../core/pages.ts';
import { DAY } from '../../core/units.ts';
import type { FlowContext } from '../flow-context.ts';
import type { Chosen } from '../replay/plan.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    /** By job: when it was last repaired. A new state is a new job, and starts afresh. */
    repaired: number[];
  }
}

const MOST_REPAIRS = 3;
const WITHIN_MS = 7 * DAY;
const PAGE = 1000;

async function repairsOf({ engine }: FlowContext, letters: Chosen[]): Promise<Map<number, number[]>> {
  const times = new Map<number, number[]>();
  for (const page of inPages(letters, PAGE)) {
    const ids = page.map(({ id }) => String(id));
    for (const { id, data } of await engine.store.getRecords('repaired', ids)) times.set(Number(id), data);
  }
  return times;
}

export async function keepsDrifting(context: FlowContext, letters: Chosen[]): Promise<(letter: Chosen) => boolean> {
  const repairs = await repairsOf(context, letters);
  return ({ id, cause, at }) => {
    const times = repairs.get(id) ?? [];
    // An invoice that vanishes twice was deleted on purpose, or is there and cannot be seen.
    if (cause === 'missing' && context.flow.policy.mode === 'once') return times.length > 0;
    return times.filter((time) => time > at - WITHIN_MS).length >= MOST_REPAIRS;
  };
}

/** Counts a repair of each letter. It does so first, so that a crash cannot hide one, and takes back the untried. */
export async function countingRepairs<T>(context: FlowContext, letters: Chosen[], send: () => Promise<T>): Promise<T> {
  const { store } = context.engine;
  const before = await repairsOf(context, letters);
  const now = await store.now();
  const attempts = new Map<number, number>();
  const save = (jobs: { id: number }[], more: number[]) =>
    store.putRecords(
      'repaired',
      jobs.map(({ id }) => ({ id: String(id), data: [...(before.get(id) ?? []), ...more].slice(-MOST_REPAIRS) })),
    );
  const pages = [...inPages(letters, PAGE)].map((page) => page.map(({ id }) => id));
  for (const ids of pages) {
    const jobs = await store.jobsById(ids);
    for (const job of jobs) attempts.set(job.id, job.attempts);
    await save(jobs, [now]);
  }
  try {
    return await send();
  } finally {
    for (const ids of pages) {
      const jobs = await store.jobsById(ids);
      await save(
        jobs.filter((job) => job.letter === 'pending' && job.attempts === attempts.get(job.id)),
        [],
      );
    }
  }
}
