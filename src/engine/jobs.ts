import { bodyBytes } from '../core/body.ts';
import { RefloatError } from '../core/errors.ts';
import { toKey } from '../core/key.ts';
import { say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import type { JobDetail, JobFilter, JobPage, JobQuery } from '../store/ops/search.ts';
import { checkFlowName } from './flows.ts';
import { readHeaders } from './intake/entries.ts';
import type { Engine } from './model.ts';

const MOST_PER_PAGE = 1000;

/** A job with its payload as text, which keeps large integers exact. Bytes that are not text are in base64. */
export interface JobView extends Omit<JobDetail, 'body' | 'headers'> {
  headers: Record<string, string>;
  body: string | null;
  bodyEncoding: 'utf8' | 'base64';
}

/** A filter as the store takes it. From 10:05 to 10:05 is the whole of that minute. */
export function storeFilter<Filter extends JobFilter>({ secrets }: Engine, filter: Filter): Filter {
  const { key, text, from, to } = filter;
  const isOneMinute = to !== undefined && from === to && to % MINUTE === 0;
  return {
    ...filter,
    to: isOneMinute ? to + MINUTE - 1 : to,
    key: key === undefined ? key : (toKey(key) ?? ''),
    text: text?.replaceAll('\0', '') || undefined,
    secrets: text ? secrets.values : undefined,
  };
}

export async function listJobs(engine: Engine, query: JobQuery): Promise<JobPage> {
  await checkFlowName(engine, query.flow);
  return engine.store.listJobs({
    ...storeFilter(engine, query),
    limit: Math.max(1, Math.min(MOST_PER_PAGE, Math.trunc(query.limit ?? 50))),
  });
}

export async function showJob(engine: Engine, id: number): Promise<JobView> {
  const job = Number.isSafeInteger(id) ? await engine.store.showJob(id) : undefined;
  if (!job)
    throw new RefloatError('unknown_job', say('error.unknownJob', { id }), {
      hint: say('error.unknownJob.hint'),
    });
  const { body, headers } = job;
  const isBinary = body instanceof Uint8Array;
  return {
    ...job,
    headers: readHeaders(headers),
    body: isBinary ? bodyBytes(body).toString('base64') : body,
    bodyEncoding: isBinary ? 'base64' : 'utf8',
  };
}

/** Cancels the job that stands for a key. Returns false unless it was still waiting. */
export async function cancelKey(engine: Engine, flow: string, key: unknown, who: string): Promise<boolean> {
  await checkFlowName(engine, flow);
  const jobs = await engine.store.jobsByKey(flow, [toKey(key) ?? '']);
  const cancelled = await engine.store.cancel({ ids: jobs.map(({ id }) => id), who });
  engine.wake(flow);
  return cancelled.length > 0;
}
