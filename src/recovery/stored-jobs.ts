import type { Engine } from '../engine/model.ts';
import type { LedgerEntry } from '../store/ops/ledger.ts';
import type { JobPage, JobQuery } from '../store/ops/search.ts';
import type { JobSummary } from '../store/ops/summaries.ts';
import type { FlowContext } from './flow-context.ts';

export async function* allJobs({ store }: Engine, query: JobQuery, limit = 1000): AsyncGenerator<JobSummary[]> {
  let cursor: string | undefined;
  do {
    const page: JobPage = await store.listJobs({ ...query, oldestFirst: true, limit, cursor });
    if (page.items.length > 0) yield page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

/** What the store knows of each of these keys. */
export async function ledgerOf({ engine, flow }: FlowContext, keys: string[]): Promise<Map<string, LedgerEntry>> {
  const entries = keys.length > 0 ? await engine.store.ledgerByKey(flow.name, keys) : [];
  return new Map(entries.map((entry) => [entry.key, entry]));
}

export const isUnfinished = ({ state }: JobSummary) =>
  state === 'waiting' || state === 'running' || state === 'awaiting';
