// A sender tells of each change to a record, and a `once` flow keeps the later ones unsent, as conflicts. Most change
// nothing that was sent, such as an order that is completed. Only the others are a finding.
import { canonical } from '../core/compare.ts';
import type { Finding } from '../core/finding.ts';
import { isRecord } from '../core/json.ts';
import { say } from '../core/sentences/index.ts';
import { MINUTE, SECOND } from '../core/units.ts';
import { eventOfJob } from '../engine/intake/entries.ts';
import type { Chore } from '../engine/model.ts';
import type { FlowContext } from './flow-context.ts';

interface Change {
  job: number;
  key: string;
  fields: string[];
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

const PAGE = 200;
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
    for (const { name, left } of settings.fields) values.set(name, canonical(await left(sent)));
  } catch {
    values.set('body', 'unreadable');
  }
  return values;
}

async function changedFields(context: FlowContext, first: Stored, later: Stored): Promise<string[]> {
  const before = await valuesOf(context, first);
  const after = await valuesOf(context, later);
  // A value such as `$now()` differs each time, and that is no change in the record.
  const again = await valuesOf(context, first);
  const names = new Set([...before.keys(), ...after.keys()]);
  return [...names].filter((name) => before.get(name) !== after.get(name) && before.get(name) === again.get(name));
}

/** Each conflict with the fields that it changes. One whose payloads are gone is left to reconciling. */
async function changesIn(context: FlowContext, conflicts: { id: number; key: string }[]): Promise<Change[]> {
  const {
    engine: { store },
    flow,
  } = context;
  const holders = new Map(
    (
      await store.jobsByKey(
        flow.name,
        conflicts.map(({ key }) => key),
      )
    ).map(({ key, id }) => [key, id]),
  );
  const payloads = await store.payloads([...holders.values(), ...conflicts.map(({ id }) => id)]);
  const stored = new Map(
    payloads.flatMap(({ body, ...job }) => (body === null ? [] : [[job.id, { ...job, body }] as const])),
  );
  const changes: Change[] = [];
  for (const { id, key } of conflicts) {
    const first = stored.get(holders.get(key) ?? 0);
    const later = stored.get(id);
    if (first && later) changes.push({ job: id, key, fields: await changedFields(context, first, later) });
  }
  return changes;
}

/** A change is over once its event has been replayed or discarded, or a newer job has taken its key. */
async function stillOpen({ engine: { store }, flow }: FlowContext, changes: Change[]): Promise<Change[]> {
  if (changes.length === 0) return [];
  const jobs = await store.jobsById(changes.map(({ job }) => job));
  const settled = new Set(jobs.filter(({ state }) => state !== 'conflict').map(({ id }) => id));
  const holders = new Map(
    (
      await store.jobsByKey(
        flow.name,
        changes.map(({ key }) => key),
      )
    ).map(({ key, id }) => [key, id]),
  );
  return changes.filter(({ job, key }) => !settled.has(job) && (holders.get(key) ?? 0) < job);
}

/** Looks at the conflicts that have come since it last did, and gives the changes that are open, oldest first. */
async function review(context: FlowContext): Promise<Change[]> {
  const {
    engine: { store },
    flow,
  } = context;
  const [record] = await store.getRecords('later-states', [flow.name]);
  let revision = record?.revision ?? 0;
  let { until, changes } = record?.data ?? { until: 0, changes: [] };
  const query = { flow: flow.name, state: 'conflict', oldestFirst: true, limit: PAGE } as const;
  for (let cursor: string | null = String(until); cursor !== null;) {
    const { items, next } = await store.listJobs({ ...query, cursor });
    if (items.length === 0) break;
    const byKey = new Map([...changes, ...(await changesIn(context, items))].map((change) => [change.key, change]));
    changes = [...byKey.values()]
      .filter(({ fields }) => fields.length > 0)
      .sort((a, b) => a.job - b.job)
      .slice(-MOST_KEPT);
    const now = await store.now();
    const settled = items.findLast(({ at }) => now - at >= SETTLES_MS);
    if (settled && (await store.swapRecord('later-states', flow.name, revision, { until: settled.id, changes })))
      revision++;
    until = settled?.id ?? until;
    cursor = next;
  }
  return stillOpen(context, changes);
}

export async function laterStateFindings(context: FlowContext, acknowledgedMark = 0): Promise<Finding[]> {
  const { name: flow, policy } = context.flow;
  const all = policy.mode === 'once' ? await review(context) : [];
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
      for (const context of contexts) if (context.flow.policy.mode === 'once') await review(context);
    },
  };
}
