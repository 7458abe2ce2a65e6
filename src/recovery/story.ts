// One key, or one text, in every flow.
import { RefloatError } from '../core/errors.ts';
import { bareKey, toKey } from '../core/key.ts';
import { say } from '../core/sentences/index.ts';
import { earlierFlows, linkOf } from '../engine/delivery/links.ts';
import { eventOfJob } from '../engine/intake/entries.ts';
import { type JobView, listJobs, showJob } from '../engine/jobs.ts';
import type { Engine } from '../engine/model.ts';
import type { JobPage } from '../store/ops/search.ts';
import type { Difference } from './reconcile/types.ts';
import type { Paging } from './records.ts';

/** A job without its payload, which may be large. */
export type StoryJob = Omit<JobView, 'body' | 'editedBody' | 'bodyEncoding' | 'headers'>;

export interface Story {
  /** Those of the key and those that they run `after`, the first of a chain first. */
  jobs: StoryJob[];
  /** Where reconciling last found the two ends to differ, whether or not there is a job. */
  differences: (Difference & { flow: string })[];
  /** The flows that have older jobs for the key than those given. */
  shortened: string[];
}

const MOST_JOBS_OF_A_FLOW = 10;

/** Also those that have left the config, and sources' inboxes. A relay's batches are no orders. */
async function flowsWithJobs({ flows, store }: Engine): Promise<string[]> {
  const stored = Object.entries(await store.totals()).flatMap(([scope, { accepted }]) => (accepted ? scope : []));
  return [...new Set([...flows.keys(), ...stored])].filter((name) => !name.startsWith('relay.'));
}

async function withoutPayload(engine: Engine, id: number): Promise<StoryJob> {
  const { body, editedBody, bodyEncoding, headers, ...job } = await showJob(engine, id);
  return job;
}

/** The jobs that this one runs `after`. Their keys are in its payload, so a pruned job names only those of its own key. */
async function earlierJobs(engine: Engine, { id, flow, key }: StoryJob): Promise<number[]> {
  const after = engine.flows.get(flow)?.after ?? [];
  const [payload] = after.length > 0 ? await engine.store.payloads([id]) : [];
  if (!payload?.body) return [];
  const { scope } = eventOfJob({ ...payload, body: payload.body });
  const ids: number[] = [];
  for (const earlier of after) {
    // A payload that gives no key has made its job a dead letter, which says so.
    const link = await linkOf(earlier, scope, key).catch(() => undefined);
    const jobs = link ? await engine.store.jobsByKey(link.flow, [link.key]) : [];
    ids.push(...jobs.map((job) => job.id));
  }
  return ids;
}

/** All that is known of a key. One shop writes an order's number with `#` and another without, so both are looked for. */
export async function storyOf(engine: Engine, typed: unknown): Promise<Story> {
  const asked = toKey(typed) ?? '';
  const keys = [...new Set([asked, asked.trim(), bareKey(asked), `#${bareKey(asked)}`])].filter(Boolean);
  const story: Story = { jobs: [], differences: [], shortened: [] };
  for (const flow of asked ? await flowsWithJobs(engine) : []) {
    const ids = await engine.store.idsOfKeys(flow, keys);
    if (ids.length > MOST_JOBS_OF_A_FLOW) story.shortened.push(flow);
    for (const id of ids.slice(-MOST_JOBS_OF_A_FLOW)) story.jobs.push(await withoutPayload(engine, id));
    const differences = (await engine.store.getOpenDifferences(flow, keys)) as Difference[];
    story.differences.push(...differences.map((difference) => ({ ...difference, flow })));
  }
  // The loop goes on to those that it adds.
  for (const job of story.jobs) {
    for (const id of await earlierJobs(engine, job))
      if (!story.jobs.some((known) => known.id === id)) story.jobs.push(await withoutPayload(engine, id));
  }
  const placeInChain = ({ flow: name }: StoryJob) => {
    const flow = engine.flows.get(name);
    return flow ? earlierFlows(flow).length : 0;
  };
  story.jobs.sort((a, b) => placeInChain(a) - placeInChain(b) || a.receivedAt - b.receivedAt || a.id - b.id);
  return story;
}

/** Newest first within a page, which has up to `limit` jobs of each flow. The cursor holds one for each flow that has more. */
export async function searchFlows(
  engine: Engine,
  { text, limit, cursor }: Paging & { text: string },
): Promise<JobPage> {
  const flows = await flowsWithJobs(engine);
  const places = new Map<string, string | undefined>(
    cursor ? new URLSearchParams(cursor) : flows.map((flow) => [flow, undefined]),
  );
  if (places.keys().some((flow) => !flows.includes(flow)))
    throw new RefloatError('invalid_cursor', say('recovery.invalidCursor'));
  const items: JobPage['items'] = [];
  const next = new URLSearchParams();
  for (const [flow, place] of text ? places : []) {
    const page = await listJobs(engine, { flow, text, limit, cursor: place });
    items.push(...page.items);
    if (page.next !== null) next.set(flow, page.next);
  }
  return { items: items.sort((a, b) => b.receivedAt - a.receivedAt || b.id - a.id), next: next.toString() || null };
}
