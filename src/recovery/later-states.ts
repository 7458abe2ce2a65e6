// A sender tells of each change to a record, and a `once` flow keeps the later ones unsent, as conflicts. Most change
// nothing that was sent, such as an order that is completed. Only the others are a finding.
import { canonical } from '../core/compare.ts';
import type { Finding } from '../core/finding.ts';
import { isRecord } from '../core/json.ts';
import { digestOf } from '../core/key.ts';
import { say } from '../core/sentences/index.ts';
import { MINUTE, SECOND } from '../core/units.ts';
import { eventOfJob } from '../engine/intake/entries.ts';
import type { Chore } from '../engine/model.ts';
import type { FlowContext } from './flow-context.ts';
import { newestRecords } from './records.ts';

interface Change {
  job: number;
  key: string;
  at: number;
  fields: string[];
  /** Of their new values. */
  digest: string;
}

interface Review {
  /** Every conflict up to this job has been looked at. */
  until: number;
  changes: Change[];
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    'later-states': Review;
  }
}

type Stored = Parameters<typeof eventOfJob>[0];

const PAGE = 100;
const MOST_KEPT = 500;
const MOST_NAMED = 3;
/** On PostgreSQL a job can be committed after one with a higher id. */
const SETTLES_MS = 10 * SECOND;

/** What counts in an event, by name. Look-ups are not asked: their keys stand for them. */
async function valuesOf({ flow, settings }: FlowContext, job: Stored): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  try {
    const { scope } = eventOfJob(job);
    for (const [name, keyOf] of Object.entries(flow.lookups ?? {})) values.set(name, canonical(await keyOf(scope)));
    const sent: unknown = flow.transform ? await flow.transform(scope.with({ lookups: {} })) : scope.body;
    // A program that adds one key twice is not telling of a later state.
    const counts = flow.transform !== undefined || (!flow.source && settings.fields.length === 0);
    if (counts)
      for (const [name, value] of isRecord(sent) ? Object.entries(sent) : [['body', sent] as const])
        values.set(name, canonical(value));
    for (const { name, left, expect } of settings.fields)
      values.set(name, canonical([await left(sent), await expect?.(scope)]));
  } catch {
    values.set('body', 'unreadable');
  }
  return values;
}

async function changeBetween(
  context: FlowContext,
  first: Stored,
  later: Stored,
): Promise<Omit<Change, 'job' | 'key' | 'at'>> {
  const before = await valuesOf(context, first);
  const after = await valuesOf(context, later);
  const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  // A value such as `$now()` differs each time, and that is no change in the record.
  const again = differing.length > 0 ? await valuesOf(context, first) : before;
  const fields = differing.filter((name) => before.get(name) === again.get(name));
  return { fields, digest: digestOf(JSON.stringify(fields.map((name) => [name, after.get(name)]))) };
}

async function holdersOf({ engine, flow }: FlowContext, jobs: { key: string }[]): Promise<Map<string, number>> {
  const keys = jobs.map(({ key }) => key);
  return new Map((await engine.store.jobsByKey(flow.name, keys)).map(({ key, id }) => [key, id]));
}

/** `changes` after these conflicts. One whose payloads are gone is left to reconciling. */
async function changesAfter(
  context: FlowContext,
  changes: Change[],
  conflicts: { id: number; key: string; at: number }[],
) {
  const byKey = new Map(changes.map((change) => [change.key, change]));
  const holders = await holdersOf(context, conflicts);
  for (const { id, key, at } of conflicts) {
    // A pair at a time, since a payload can be large.
    const pair = await context.engine.store.payloads([holders.get(key) ?? id, id]);
    const first = pair.find((job) => job.id !== id);
    const later = pair.find((job) => job.id === id);
    if (!first?.body || !later?.body) continue;
    const change = await changeBetween(context, { ...first, body: first.body }, { ...later, body: later.body });
    // Each further state repeats an earlier change, and that must not make it new.
    if (change.digest !== byKey.get(key)?.digest) byKey.set(key, { job: id, key, at, ...change });
  }
  const open = [...byKey.values()].filter(({ fields }) => fields.length > 0);
  return open.sort((a, b) => a.job - b.job).slice(-MOST_KEPT);
}

/** When the latest run began that compared every record. A window may leave out the very one that changed. */
async function comparedWholeAt({ engine, flow }: FlowContext): Promise<number> {
  const runs = await newestRecords(engine, 'run', flow.name, 5);
  const whole = runs.find(
    ({ complete, verified, sourceListed, isDryRun, window, counts }) =>
      complete && verified && sourceListed && !isDryRun && window.from === undefined && counts.inFlight === 0,
  );
  return whole ? Math.min(whole.startedAt, whole.window.to ?? Infinity) : -Infinity;
}

/**
 * A change is over once its event has been replayed or discarded, or a newer job has taken its key. So is one that
 * has been compared since: if the destination lacks it, that is an open difference.
 */
async function stillOpen(context: FlowContext, changes: Change[]): Promise<Change[]> {
  if (changes.length === 0) return [];
  const jobs = await context.engine.store.jobsById(changes.map(({ job }) => job));
  const settled = new Set(jobs.filter(({ state }) => state !== 'conflict').map(({ id }) => id));
  const holders = await holdersOf(context, changes);
  const comparedAt = await comparedWholeAt(context);
  const isCompared = (field: string) => context.settings.fields.some(({ name }) => name === field);
  return changes
    .filter(({ job, key }) => !settled.has(job) && (holders.get(key) ?? 0) < job)
    .filter(({ at, fields }) => at >= comparedAt || !fields.every(isCompared));
}

/** Looks at the conflicts that have come since it last did, and gives the changes that are open, oldest first. */
async function review(context: FlowContext): Promise<Change[]> {
  const {
    engine: { store },
    flow,
  } = context;
  const isAnythingCompared = flow.transform !== undefined || !flow.source || context.settings.fields.length > 0;
  if (flow.policy.mode !== 'once' || !isAnythingCompared) return [];
  const [record] = await store.getRecords('later-states', [flow.name]);
  let revision = record?.revision ?? 0;
  let { until, changes } = record?.data ?? { until: 0, changes: [] };
  const query = { flow: flow.name, state: 'conflict', oldestFirst: true, limit: PAGE } as const;
  for (let cursor: string | null = String(until); cursor !== null;) {
    const { items, next } = await store.listJobs({ ...query, cursor });
    if (items.length === 0) break;
    changes = await changesAfter(context, changes, items);
    const now = await store.now();
    const settled = items.findLast(({ at }) => now - at >= SETTLES_MS);
    if (settled && (await store.swapRecord('later-states', flow.name, revision, { until: settled.id, changes })))
      revision++;
    until = settled?.id ?? until;
    cursor = next;
  }
  const open = await stillOpen(context, changes);
  if (open.length < changes.length)
    await store.swapRecord('later-states', flow.name, revision, { until, changes: open });
  return open;
}

export async function laterStateFindings(context: FlowContext, acknowledgedMark = 0): Promise<Finding[]> {
  const flow = context.flow.name;
  const all = await review(context);
  const latest = all.at(-1);
  if (!latest) return [];
  const changes = all.filter(({ job }) => job > acknowledgedMark);
  const named = changes
    .slice(-MOST_NAMED)
    .map(({ key, fields }) => `${key} (${fields.slice(0, MOST_NAMED).join(', ')})`);
  return [
    {
      code: 'conflicts',
      severity: 'warning',
      flow,
      mark: latest.job,
      evidence: say('doctor.conflicts', { records: changes.length, named }),
      advice: say('doctor.conflicts.advice', { job: latest.job }),
    },
  ];
}

/** Payloads are pruned, so this cannot wait until someone asks. */
export function laterStatesChore(contexts: FlowContext[]): Chore {
  return {
    name: 'later-states',
    everyMs: 5 * MINUTE,
    async run() {
      for (const context of contexts) await review(context);
    },
  };
}
