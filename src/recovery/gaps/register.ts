// Counts, uptimes and runs are all pruned, and a gap must not end or come back because of that. So each source has a
// record of its outages, which says for each flow how much of them has been reconciled.
import { DAY } from '../../core/units.ts';
import type { Engine, Source } from '../../engine/model.ts';
import type { Run } from '../reconcile/types.ts';
import { newestRecords } from '../records.ts';
import { flowsOf } from '../settings.ts';
import { type Counted, type Outage, fineFrom, outagesOf, readCounts, readUptimes } from './outages.ts';

export interface Registered extends Outage {
  /** The flows that may lack its events, each with the time up to which it may. A flow added since is not among them. */
  lacking: Record<string, number>;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    outages: Registered[];
  }
}

export interface Register {
  source: Source;
  outages: Registered[];
  /** As it is in the store. */
  stored: { revision: number; data: Registered[] } | undefined;
  hasReceived: boolean;
}

/** An outage that is older than this when it is first seen is only history. */
export const LOOK_BACK_MS = 7 * DAY;
const RUNS_READ = 200;

/** The counts of one outage are first fine and later coarse, so it is known by what it overlaps. */
function merged(stored: Registered[], found: Outage[], flows: string[], now: number): Registered[] {
  const outages = structuredClone(stored);
  const known = [...outages];
  for (const outage of found) {
    const lacking = Object.fromEntries(flows.map((flow) => [flow, outage.to]));
    const isSame = ({ cause, from, to }: Outage) =>
      outage.requests === null
        ? cause === outage.cause && from === outage.from
        : cause === outage.cause && from < outage.to && to >= outage.from;
    const same = known.findLast(isSame);
    if (!same) outages.push({ ...outage, lacking });
    else if (outage.mark > same.mark && outage.to > fineFrom(now) && outage.requests !== null) {
      const requests = Math.max(outage.requests, same.requests ?? 0);
      Object.assign(same, { to: outage.to, mark: outage.mark, requests, lacking });
    }
  }
  return outages.sort((a, b) => a.from - b.from);
}

/** Gives the time up to which an outage is still not covered, or undefined. Runs whose windows join up count together. */
function uncoveredUntil(outage: Outage, until: number, runs: Run[]): number | undefined {
  const reaching = runs.filter(({ window, startedAt }) => Math.min(window.to ?? Infinity, startedAt) >= until);
  const from = Math.min(...reaching.map(({ window }) => window.from ?? 0));
  if (from <= outage.from) return undefined;
  return from < until ? uncoveredUntil(outage, from, runs) : until;
}

async function noteRuns(engine: Engine, outages: Registered[], flow: string): Promise<void> {
  const open = outages.filter(({ lacking }) => flow in lacking);
  if (open.length === 0) return;
  const all = await newestRecords(engine, 'run', flow, RUNS_READ);
  const runs = all.filter(({ complete, sourceListed, isDryRun }) => complete && sourceListed && !isDryRun);
  for (const outage of open) {
    const until = uncoveredUntil(outage, outage.lacking[flow] as number, runs);
    if (until === undefined) delete outage.lacking[flow];
    else outage.lacking[flow] = until;
  }
}

/**
 * Each source's outages: those in its record, and those since. Counts are read from `from` on. Without it only the
 * latest are, where the record has the rest.
 */
export async function readRegisters(
  engine: Engine,
  now: number,
  from?: number,
): Promise<{ registers: Register[]; counts: Counted[] }> {
  const sources = [...engine.sources.values()];
  if (sources.length === 0) return { registers: [], counts: [] };
  const records = await engine.store.getRecords('outages', [...engine.sources.keys()]);
  const since = from ?? (records.length < sources.length ? now - LOOK_BACK_MS : now);
  const [uptimes, counts] = await Promise.all([readUptimes(engine, now), readCounts(engine, since, now)]);
  const registers = sources.map(async (source): Promise<Register> => {
    const stored = records.find(({ id }) => id === source.name);
    const flows = flowsOf(engine, source).map(({ name }) => name);
    const found = await outagesOf(engine, source, { uptimes, counts, now });
    const recent = found.filter(({ to, seenAt = to }) => seenAt >= Math.min(since, now - LOOK_BACK_MS));
    const outages = merged(stored?.data ?? [], recent, flows, now);
    for (const flow of source.reader ? flows : []) await noteRuns(engine, outages, flow);
    return { source, outages, stored, hasReceived: uptimes.some(({ sources }) => sources.includes(source.name)) };
  });
  return { registers: await Promise.all(registers), counts };
}
