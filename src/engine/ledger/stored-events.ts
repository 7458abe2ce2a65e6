import type { JobSummary } from '../../store/ops/summaries.ts';
import { type Event, eventOfJob } from '../intake/entries.ts';
import type { Engine } from '../model.ts';

/** Stored jobs as events again, by the keys that they have. Those whose payload is gone are left out. */
export async function eventsOfJobs(
  { store }: Engine,
  jobs: Pick<JobSummary, 'id' | 'key'>[],
): Promise<Map<string, Event>> {
  const keys = new Map(jobs.map(({ id, key }) => [id, key]));
  const events = new Map<string, Event>();
  for (const { id, body, ...rest } of keys.size > 0 ? await store.payloads([...keys.keys()]) : []) {
    const key = keys.get(id) as string;
    if (body !== null) events.set(key, { ...eventOfJob({ ...rest, body }), key, isWanted: true, isItem: true });
  }
  return events;
}
