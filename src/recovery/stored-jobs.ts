import type { Engine } from '../engine/model.ts';
import type { JobPage, JobQuery, JobSummary } from '../store/ops/search.ts';
import type { FlowContext } from './flow-context.ts';

export async function* allJobs({ store }: Engine, query: JobQuery, limit = 1000): AsyncGenerator<JobSummary[]> {
  let cursor: string | undefined;
  do {
    const page: JobPage = await store.listJobs({ ...query, oldestFirst: true, limit, cursor });
    if (page.items.length > 0) yield page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

export async function jobsOfKeys({ engine, flow }: FlowContext, keys: string[]): Promise<Map<string, JobSummary>> {
  const jobs = keys.length > 0 ? await engine.store.jobsByKey(flow.name, keys) : [];
  return new Map(jobs.map((job) => [job.key, job]));
}
