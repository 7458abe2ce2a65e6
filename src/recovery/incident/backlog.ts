import type { JobFilter } from '../../store/ops/search.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { CANARY, checkCanary, requireSoundBatch, withoutFound } from '../replay/canary.ts';
import type { Delivering } from '../replay/types.ts';
import { watch } from '../replay/watch.ts';
import { isUnfinished } from '../stored-jobs.ts';

async function oldest({ engine, flow }: FlowContext, limit: number, filter: Omit<JobFilter, 'flow'>) {
  return (await engine.store.listJobs({ ...filter, flow: flow.name, oldestFirst: true, limit })).items;
}

/** A job that stands behind another is due only when that one is. */
const firstInLine = (to: number) => ({ state: 'waiting', to, headsOnly: true }) as const;

const CANDIDATES = 1000;

/** Those that are due first, since one that waits for a late retry would keep the whole backlog back. */
async function nextCanary(context: FlowContext, receivedBy: number, now: number): Promise<JobSummary[]> {
  const jobs = await oldest(context, CANDIDATES, firstInLine(receivedBy));
  const dueAt = ({ nextAt }: JobSummary) => Math.max(now, nextAt ?? 0);
  const due = jobs.filter((job) => dueAt(job) === now);
  return (due.length > 0 ? due : jobs.sort((a, b) => dueAt(a) - dueAt(b))).slice(0, CANARY);
}

/** Lets waiting jobs through, five at a time, until some have been sent and checked. */
export async function sendBacklogCanary(context: FlowContext, options: Delivering, receivedBy: number) {
  const { store } = context.engine;
  const flow = context.flow.name;
  for (let passed = 0; ;) {
    const sentAt = await store.now();
    const before = new Map((await nextCanary(context, receivedBy, sentAt)).map((job) => [job.id, job]));
    if (before.size === 0) return { passed, isVerified: false };
    const ids = [...before.keys()];
    await store.passBacklog(flow, receivedBy, ids);
    passed += ids.length;
    let jobs: JobSummary[] = [];
    await watch(context, options, {
      ids,
      unfinished: async () => (jobs = await store.jobsById(ids)).filter(isUnfinished),
      isCanary: true,
    });
    const done = jobs.filter(({ state }) => state === 'done');
    const delivered = await withoutFound(context, done, (id) => before.get(id)?.attempts ?? 0);
    requireSoundBatch(jobs, delivered, { isCanary: true });
    if (delivered.length === 0) continue;
    const remaining = await store.countJobs({ flow, state: 'waiting', to: receivedBy });
    return { passed, isVerified: await checkCanary(context, { delivered, sentAt, remaining }, options) };
  }
}

/** Lets through, and waits for, the jobs that were received by then. Gives how many there were. */
export async function drain(context: FlowContext, options: Delivering, receivedBy: number): Promise<number> {
  const letThrough = () => context.engine.store.passBacklog(context.flow.name, receivedBy);
  const backlog = await letThrough();
  if (backlog === 0) return 0;
  const sample = (filter: Omit<JobFilter, 'flow'>) => oldest(context, 200, filter);
  const moving = [{ state: 'running' }, { state: 'awaiting' }, firstInLine(receivedBy)] as const;
  await watch(context, options, {
    async unfinished() {
      // The count is one atomic read, where a job can slip between two samples.
      while ((await letThrough()) > 0) {
        const jobs = (await Promise.all(moving.map(sample))).flat();
        const rest = jobs.length > 0 ? jobs : await sample({ state: 'waiting' });
        if (rest.length > 0) return rest;
      }
      return [];
    },
  });
  return backlog;
}
