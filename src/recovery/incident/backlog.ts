import type { JobSummary } from '../../store/ops/search.js';
import { CANARY, checkCanary, requireSoundBatch } from '../replay/canary.js';
import { withoutFound } from '../replay/checks.js';
import { isUnfinished, watch } from '../replay/watch.js';
import type { Subject } from '../subject.js';
import type { Delivering } from '../types.js';

async function oldest({ engine, flow }: Subject, state: JobSummary['state'], limit: number, to?: number) {
  return (await engine.store.listJobs({ flow: flow.name, state, to, oldestFirst: true, limit })).items;
}

/** Lets the oldest waiting jobs through, five at a time, until some have been sent and checked. Gives how many went. */
export async function sendBacklogCanary(subject: Subject, options: Delivering, receivedBy: number): Promise<number> {
  const { store } = subject.engine;
  const flow = subject.flow.name;
  for (let passed = 0; ;) {
    const before = new Map((await oldest(subject, 'waiting', CANARY, receivedBy)).map((job) => [job.id, job]));
    if (before.size === 0) return passed;
    const [ids, sentAt] = [[...before.keys()], await store.now()];
    await store.passBacklog(flow, receivedBy, ids);
    passed += ids.length;
    let jobs: JobSummary[] = [];
    await watch(subject, options, {
      unfinished: async () => (jobs = await store.jobsById(ids)).filter(isUnfinished),
      isCanary: true,
    });
    const done = jobs.filter(({ state }) => state === 'done');
    const delivered = await withoutFound(subject, done, before);
    requireSoundBatch(jobs, delivered, true);
    if (delivered.length === 0) continue;
    const remaining = await store.countJobs({ flow, state: 'waiting', to: receivedBy });
    await checkCanary(subject, { delivered, sentAt, remaining }, options.signal);
    return passed;
  }
}

/** Lets through, and waits for, the jobs that were received by then. Gives how many there were. */
export async function drain(subject: Subject, options: Delivering, receivedBy: number): Promise<number> {
  const letThrough = () => subject.engine.store.passBacklog(subject.flow.name, receivedBy);
  const backlog = await letThrough();
  if (backlog === 0) return 0;
  const sample = (state: JobSummary['state'], to?: number) => oldest(subject, state, 200, to);
  await watch(subject, options, {
    async unfinished() {
      // The count is one atomic read, where a job can slip between two samples.
      while ((await letThrough()) > 0) {
        const jobs = (await Promise.all([sample('running'), sample('awaiting'), sample('waiting', receivedBy)])).flat();
        const rest = jobs.length > 0 ? jobs : await sample('waiting');
        if (rest.length > 0) return rest;
      }
      return [];
    },
  });
  return backlog;
}
