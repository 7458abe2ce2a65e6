// A flow that is new to a destination looks before it sends what a list gave it: the destination may have those
// records from whatever did this work before. With `find`, each job's worker looks. With only `list`, the poll does.
import type { Entry } from '../core/job.ts';
import { DAY } from '../core/units.ts';
import { hasNeighbours } from '../engine/ledger/own-records.ts';
import type { Engine, Flow } from '../engine/model.ts';
import { contextOf } from './flow-context.ts';
import { destinationRecords, historyStart } from './reconcile/destination-end.ts';
import { lookFor } from './reconcile/look.ts';
import { notePresent } from './reconcile/presences.ts';
import { readRecord, writeRecord } from './records.ts';
import { ledgerOf } from './stored-jobs.ts';

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    /** By flow: when it last learned every key that its destination lists. */
    met: number;
  }
}

/** An old record is listed whenever it is edited, which is likeliest in the first weeks. */
const NEW_FOR_MS = 30 * DAY;
const WHO = 'poll';

function wholeListFrom({ destination: { reader } }: Flow, now: number): number | undefined {
  return reader?.historyMs && historyStart(reader.historyMs, now);
}

async function learnEveryKey(engine: Engine, flow: Flow, signal: AbortSignal): Promise<void> {
  const context = contextOf(engine, flow);
  const beganAt = await engine.store.now();
  for await (const { keys } of destinationRecords(context, { from: wholeListFrom(flow, beganAt) }, signal))
    await notePresent(
      context,
      keys.map((key) => ({ key, beganAt, records: 1, isStray: true })),
      WHO,
    );
  await writeRecord(engine, 'met', flow.name, beganAt);
}

/** Gives the flows that must still look for each key. */
export async function meetDestinations(engine: Engine, flows: Flow[], signal: AbortSignal): Promise<Set<Flow>> {
  const newcomers = new Set<Flow>();
  for (const flow of flows) {
    const { mode, destination } = flow.policy;
    if (mode !== 'once' || !destination.canRead || destination.idempotency === 'upsert') continue;
    const { newSince } = (await readRecord(engine, 'set-up', flow.name)) ?? {};
    if (newSince === undefined || (await engine.store.now()) > newSince + NEW_FOR_MS) continue;
    if (destination.canFind || hasNeighbours(flow)) newcomers.add(flow);
    else if (((await readRecord(engine, 'met', flow.name)) ?? -1) < newSince) await learnEveryKey(engine, flow, signal);
  }
  return newcomers;
}

/** Where workers cannot look, the keys that the destination has are made known before these entries are added. */
export async function lookBeforeSending(
  engine: Engine,
  flow: Flow,
  entries: Entry[],
  signal: AbortSignal,
): Promise<void> {
  if (flow.policy.destination.canFind) return;
  const context = contextOf(engine, flow);
  const keys = entries.filter(({ aside }) => !aside).map(({ key }) => key);
  const known = await ledgerOf(context, keys);
  const wanted = keys.filter((key) => !known.has(key)).map((key) => ({ key, countsFrom: 0 }));
  const sightings = await lookFor(context, wanted, { from: wholeListFrom(flow, await engine.store.now()), signal });
  const present = [...sightings].map(([key, { beganAt, records }]) => ({ key, beganAt, records: records.length }));
  await notePresent(
    context,
    present.filter(({ records }) => records > 0),
    WHO,
  );
}
