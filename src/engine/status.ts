import type { Gate } from '../core/gate.ts';
import type { JobState } from '../core/job.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { MINUTE, SECOND } from '../core/units.ts';
import { EMPTY_BACKLOG, type Snapshot } from '../store/ops/snapshot.ts';
import { type Counts, SPANS } from '../store/ops/tallies.ts';
import type { Engine } from './model.ts';

export const RELAY_PREFIX = 'relay.';
/** Before a source's name, the flow that fetches its records. */
export const FETCH_PREFIX = 'fetch.';
/** A worker that has been silent for longer is not counted. */
const SILENT_MS = 10 * SECOND;
/** A limit per minute is ordinary life. */
const LONGEST_UNSHOWN_PAUSE_MS = 5 * MINUTE;

export interface HoldStatus {
  name: string;
  since: number;
  who: string | null;
  reason: Text | null;
}

/** The seven states and `duplicates` add up to `accepted`. */
export interface FlowStatus extends Record<JobState, number> {
  accepted: number;
  duplicates: number;
  /** Of `dead`, those that nobody has discarded. */
  openLetters: number;
  /** Of `duplicates`, those whose content differs and that nobody has replayed. */
  conflicts: number;
  holds: HoldStatus[];
  /** Over the last minute. */
  inPerSecond: number;
  outPerSecond: number;
  oldestAgeMs: number | null;
  /** Null if there is nothing to drain, or if it is not shrinking. */
  drainsInMs: number | null;
  workers: number;
  /** False once it has been removed or renamed. */
  isConfigured: boolean;
}

export interface SourceStatus {
  received: number;
  /** Answered 401, 413 and 503. */
  forged: number;
  tooLarge: number;
  unstored: number;
}

export interface Status {
  at: number;
  flows: Record<string, FlowStatus>;
  /** The same counts for each relay's batches. */
  relays: Record<string, FlowStatus>;
  sources: Record<string, SourceStatus>;
  workers: { host: string; pid: number; version: string; flows: string[]; sources: string[] }[];
}

/** The names in the config: each flow with its destination, and the sources that take webhooks. */
export interface Outline {
  flows: Map<string, string>;
  sources: string[];
}

export function liveWorkers({ now, workers }: Snapshot): Snapshot['workers'] {
  return workers.filter(({ seenAt }) => now - seenAt < SILENT_MS);
}

/** A scope's counts over the snapshot's last minute, and the seconds since the first of them. */
export function recentCounts({ now, recent }: Snapshot, scope: string): { counts: Counts; seconds: number } {
  const buckets = recent.filter((bucket) => bucket.scope === scope);
  const counts: Counts = {};
  for (const bucket of buckets)
    for (const name in bucket.counts) counts[name] = (counts[name] ?? 0) + (bucket.counts[name] ?? 0);
  return { counts, seconds: Math.max(SPANS.fine, now - (buckets[0]?.at ?? now)) / SECOND };
}

/** The last two or three buckets alone, so that the burst that made a backlog does not hide its draining. */
function drainsInMs(snapshot: Snapshot, flow: string, backlog: number): number | null {
  const recent = snapshot.recent.filter(({ at }) => at >= snapshot.now - 3 * SPANS.fine);
  const { counts, seconds } = recentCounts({ ...snapshot, recent }, flow);
  const { accepted = 0, duplicates = 0, filtered = 0, superseded = 0, delivered = 0, died = 0 } = counts;
  const shrinkage = (delivered + died + superseded + filtered + duplicates - accepted) / seconds;
  return backlog > 0 && shrinkage > 0 ? Math.round((backlog / shrinkage) * SECOND) : null;
}

/** While the destination's own word holds it, the breaker has nothing to add. */
function holdsOfGate(destination: string, { open, notBefore = 0, pausedAt }: Gate, now: number): HoldStatus[] {
  const since = pausedAt ?? now;
  if (notBefore > now && notBefore - since > LONGEST_UNSHOWN_PAUSE_MS) {
    const reason = say('api.askedToWait', { destination, ms: notBefore - now });
    return [{ name: 'retry-after', since, who: null, reason }];
  }
  return open ? [{ name: 'breaker', since: open.since, who: null, reason: open.reason }] : [];
}

function flowStatus(snapshot: Snapshot, flow: string, destination: string | undefined): FlowStatus {
  const { now, totals, backlogs, gates } = snapshot;
  const { accepted = 0, duplicates = 0, done = 0, dead = 0, filtered = 0, superseded = 0 } = totals[flow] ?? {};
  const { waiting, running, awaiting, openLetters, conflicts, oldestSince, delayed } = backlogs[flow] ?? EMPTY_BACKLOG;
  const holds: HoldStatus[] = snapshot.holds
    .filter((hold) => hold.flow === flow)
    .map(({ name, at, who, reason }) => ({ name, since: at, who, reason }));
  if (destination !== undefined) holds.push(...holdsOfGate(destination, gates[destination] ?? {}, now));
  const { counts, seconds } = recentCounts(snapshot, flow);
  const perSecond = (count = 0) => Math.round((count / seconds) * 100) / 100;
  return {
    waiting,
    running,
    awaiting,
    done,
    dead,
    filtered,
    superseded,
    duplicates,
    accepted,
    openLetters,
    conflicts,
    holds,
    inPerSecond: perSecond(counts.accepted),
    outPerSecond: perSecond(counts.delivered),
    oldestAgeMs: oldestSince === null ? null : Math.max(0, now - oldestSince),
    drainsInMs: drainsInMs(snapshot, flow, waiting + running - delayed),
    workers: liveWorkers(snapshot).filter((worker) => worker.flows.includes(flow)).length,
    isConfigured: destination !== undefined,
  };
}

export function statusOf(snapshot: Snapshot, outline: Outline): Status {
  const status: Status = { at: snapshot.now, flows: {}, relays: {}, sources: {}, workers: [] };
  for (const flow of new Set([...outline.flows.keys(), ...Object.keys(snapshot.backlogs)])) {
    const counts = flowStatus(snapshot, flow, outline.flows.get(flow));
    if (flow.startsWith(RELAY_PREFIX)) status.relays[flow.slice(RELAY_PREFIX.length)] = counts;
    else status.flows[flow] = counts;
  }
  for (const source of outline.sources) {
    const { received = 0, forged = 0, tooLarge = 0, unstored = 0 } = snapshot.totals[`source:${source}`] ?? {};
    status.sources[source] = { received, forged, tooLarge, unstored };
  }
  status.workers = liveWorkers(snapshot).map(({ host, pid, version, flows, sources }) => ({
    host,
    pid,
    version,
    flows,
    sources,
  }));
  return status;
}

export function outlineOf({ flows, sources }: Pick<Engine, 'flows' | 'sources'>): Outline {
  return {
    flows: new Map([...flows.values()].map(({ name, destination }) => [name, destination.name])),
    sources: [...sources.values()].filter(({ sender }) => sender).map(({ name }) => name),
  };
}

export async function readStatus(engine: Engine): Promise<Status> {
  return statusOf(await engine.store.snapshot(), outlineOf(engine));
}
