// A record belongs to one flow. Where several flows' records show under one key, one that another flow's job could
// explain is no evidence for this one.
import { canonical } from '../../core/compare.ts';
import { isRecord } from '../../core/json.ts';
import type { EventScope } from '../../core/payload.ts';
import { withCall } from '../../io/call.ts';
import type { LedgerEntry } from '../../store/ops/ledger.ts';
import { outgoingPayload } from '../delivery/outgoing.ts';
import type { Engine, Flow } from '../model.ts';
import type { Found } from './find.ts';
import { eventsOfJobs } from './stored-events.ts';

/** Another flow's record under the same key: what it would hold, and whether it was made. */
export interface Rival {
  payload: unknown;
  made: 'surely' | 'perhaps' | 'unknown';
}

function contradicts(record: unknown, payload: unknown): boolean {
  if (!isRecord(record) || !isRecord(payload)) return false;
  return Object.entries(payload).some(
    ([name, value]) => Object.hasOwn(record, name) && canonical(record[name]) !== canonical(value),
  );
}

/** By the fields in which two flows' mappings of one event differ. Undefined unless they all point one way. */
function mappedBy(record: unknown, own: unknown, others: unknown[]): 'mine' | 'theirs' | undefined {
  if (!isRecord(record) || !isRecord(own)) return undefined;
  const verdicts = others.map((other) => {
    if (!isRecord(other)) return undefined;
    const telling = Object.keys(own).filter(
      (name) => name in other && name in record && canonical(own[name]) !== canonical(other[name]),
    );
    const fits = (payload: Record<string, unknown>) =>
      telling.some((name) => canonical(record[name]) === canonical(payload[name]));
    return fits(own) === fits(other) ? undefined : fits(own) ? 'mine' : 'theirs';
  });
  if (verdicts.includes('theirs')) return 'theirs';
  return verdicts.length > 0 && !verdicts.includes(undefined) ? 'mine' : undefined;
}

interface Own {
  payload: unknown;
  wasDelivered: boolean;
  /** What the other flows would make of its event. */
  asOthersMapIt?: unknown[];
}

/** Tells a key's records apart by their content, and where that does not tell, by counting. */
export function apportion(records: unknown[], own: Own, rivals: Rival[], isAll: boolean): Found {
  const fitsRival = (record: unknown) => rivals.some(({ payload }) => !contradicts(record, payload));
  const fitsKnownRival = (record: unknown) =>
    rivals.some(({ payload }) => payload !== undefined && !contradicts(record, payload));
  const {
    mine = [],
    theirs = [],
    either = [],
  } = Object.groupBy(records, (record) => {
    const maker = mappedBy(record, own.payload, own.asOthersMapIt ?? []);
    if (maker) return maker;
    if (contradicts(record, own.payload)) return fitsKnownRival(record) ? 'theirs' : 'either';
    return fitsRival(record) ? 'either' : 'mine';
  });
  const makers = rivals.filter(({ made }) => made !== 'unknown');
  const explained = Math.min(either.length, Math.max(0, makers.length - theirs.length));
  const ownRecords = [...mine, ...either.slice(explained)];
  if (ownRecords.length > 0) return { records: ownRecords, isUnclear: mine.length === 0 && explained > 0 };
  const mayBeOwn = explained > 0 && (own.wasDelivered || makers.some(({ made }) => made === 'perhaps'));
  // An answer with room for one record would hide this flow's behind the other's.
  return { records: [], isUnclear: mayBeOwn || (records.length > 0 && !isAll) };
}

function madeBy(job: LedgerEntry | undefined): Rival['made'] {
  if (job?.state === 'done') return 'surely';
  const mayHaveActed =
    job &&
    (job.state === 'running' ||
      job.state === 'awaiting' ||
      (job.doubt !== null && job.attempts > 0) ||
      job.doubt === 'sent');
  return mayHaveActed ? 'perhaps' : 'unknown';
}

/** Undefined where it cannot be built. */
function payloadOf(engine: Engine, flow: Flow, scope: EventScope | undefined): Promise<unknown> {
  const limits = { timeoutMs: flow.policy.destination.timeoutMs, clock: engine.clock };
  return withCall(
    limits,
    async (call) => scope && outgoingPayload(engine, flow, scope, Object.assign(call, { usedFallback: () => {} })),
  ).catch(() => undefined);
}

async function jobsOf(engine: Engine, flow: Flow, keys: string[]) {
  const jobs = await engine.store.ledgerByKey(flow.name, keys);
  return { flow, jobs: new Map(jobs.map((job) => [job.key, job])), events: await eventsOfJobs(engine, jobs) };
}

interface Answers {
  /** Each held every record of its key. */
  isAll: boolean;
  /** The source's events, for keys that have no job. */
  scopes?: Map<string, EventScope> | undefined;
}

/** Whether other flows' records show among this one's, as records of their own. */
export const hasNeighbours = ({ neighbours = [] }: Flow): boolean => neighbours.length > 0;

/** Leaves in `found` only the records that are this flow's own. */
export async function keepOwnRecords(
  engine: Engine,
  flow: Flow,
  found: Map<string, Found>,
  { isAll, scopes }: Answers,
): Promise<void> {
  const { neighbours = [] } = flow;
  const keys = [...found].filter(([, { records }]) => records.length > 0).map(([key]) => key);
  // With an upsert, all the flows write one and the same record.
  if (neighbours.length === 0 || keys.length === 0 || flow.policy.destination.idempotency === 'upsert') return;
  const own = await jobsOf(engine, flow, keys);
  const others = await Promise.all(neighbours.map((neighbour) => jobsOf(engine, neighbour, keys)));
  for (const key of keys) {
    const job = own.jobs.get(key);
    const scope = own.events.get(key)?.scope ?? scopes?.get(key);
    const rivals: Rival[] = [];
    for (const other of others) {
      const made = madeBy(other.jobs.get(key));
      // A job that the store has lost would have been made from the same event.
      const theirScope = other.events.get(key)?.scope ?? (other.flow.source === flow.source ? scope : undefined);
      if (made !== 'unknown' || theirScope)
        rivals.push({ made, payload: await payloadOf(engine, other.flow, theirScope) });
    }
    const wasDelivered = job?.state === 'done' || job?.progress.redoBefore !== undefined;
    const payload = await payloadOf(engine, flow, scope);
    const asOthersMapIt = await Promise.all(
      neighbours.map(async (other) => (other.lookups ? undefined : payloadOf(engine, other, scope))),
    );
    found.set(key, apportion(found.get(key)?.records ?? [], { payload, wasDelivered, asOthersMapIt }, rivals, isAll));
  }
}
