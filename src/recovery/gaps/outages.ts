// The stretches in which a source's events could not be stored, worked out from what the store has recorded.
import { LEAST_FORGED } from '../../core/signature.ts';
import { HOUR, MINUTE, SECOND } from '../../core/units.ts';
import type { Engine, Source } from '../../engine/model.ts';
import { isAlive } from '../../io/machine.ts';
import type { Uptime } from '../../store/ops/records.ts';
import { type Bucket, SPANS } from '../../store/ops/tallies.ts';
import { hookStateOf, offSince } from '../hooks.ts';
import { pollStateOf } from '../poll.ts';
import { lastRestore } from '../records.ts';

export const REFUSALS = ['unstored', 'forged', 'tooLarge', 'senderError'] as const;
export const CAUSES = ['down', 'restored', 'hook', 'unpolled', ...REFUSALS] as const;

export interface Outage {
  from: number;
  to: number;
  cause: (typeof CAUSES)[number];
  /** Requests that were refused. Null where nobody was there to count. */
  requests: number | null;
  /** Rises when the outage grows, and not with time alone. */
  mark: number;
  /** When it came to light, where that was after it ended. */
  seenAt?: number | undefined;
  isOngoing?: boolean | undefined;
  /** A stray request, or a restart so short that hardly an event can have fallen into it. */
  isUnlikely?: boolean | undefined;
}

/** Counts of one source, in buckets of differing lengths. */
export type Counted = Bucket & { to: number };

/** Connections wait in a socket that is held open. For longer than this, senders may have given up. */
const SOCKET_WAITS_MS = 30 * SECOND;
const QUICK_RESTART = { ms: 10 * SECOND, expectedEvents: 0.02 };
/** Fine buckets are kept a little longer than this. */
const FINE_MS = 110 * MINUTE;
const MOST_UPTIMES = 2000;

export const fineFrom = (now: number) => now - FINE_MS - ((now - FINE_MS) % SPANS.coarse);

/** Every source's arrivals and refusals since `from`, as finely as they are still known. */
export async function readCounts({ store }: Engine, from: number, now: number): Promise<Counted[]> {
  const names = ['received', ...REFUSALS];
  const cut = fineFrom(now);
  const coarse = from < cut ? await store.series({ span: 'coarse', from, to: cut - 1, names }) : [];
  const fine = await store.series({ span: 'fine', from: cut, names });
  return [
    ...coarse.map((bucket) => ({ ...bucket, to: bucket.at + SPANS.coarse })),
    ...fine.map((bucket) => ({ ...bucket, to: bucket.at + SPANS.fine })),
  ];
}

export async function readUptimes({ store }: Engine, now: number): Promise<Uptime[]> {
  const live = (await store.workers()).map((worker) => ({
    from: worker.startedAt,
    to: isAlive(worker, now) ? Infinity : worker.seenAt,
    sources: worker.sources,
    socket: worker.extras?.socket,
  }));
  const past = await store.listRecords('uptime', { descending: true, limit: MOST_UPTIMES });
  return [...past.map(({ data }) => data), ...live].sort((a, b) => a.from - b.from);
}

export function countOf(buckets: Bucket[], name: string): number {
  return buckets.reduce((sum, { counts }) => sum + (counts[name] ?? 0), 0);
}

function isQuickRestart({ to: from, isClean }: Uptime, to: number, counted: Counted[]): boolean {
  if (!isClean || to - from > QUICK_RESTART.ms) return false;
  const lately = counted.filter(({ at }) => at > from - HOUR && at <= from);
  const perMs = (ms: number) =>
    countOf(
      lately.filter((bucket) => bucket.to > from - ms),
      'received',
    ) / ms;
  return Math.max(perMs(HOUR), perMs(SPANS.coarse)) * (to - from) < QUICK_RESTART.expectedEvents;
}

/** The stretches without a receiver, since there first was one. */
function downtime([first, ...later]: Uptime[], counted: Counted[], now: number): Outage[] {
  if (!first) return [];
  const outages: Outage[] = [];
  const down = (from: number, to: number) => ({ from, to, cause: 'down', requests: null, mark: to }) as const;
  let last = first;
  for (const next of later) {
    const ms = next.from - last.to;
    const wasHeld = last.isClean && last.socket !== undefined && last.socket === next.socket && ms <= SOCKET_WAITS_MS;
    if (ms > 0 && !wasHeld)
      outages.push({ ...down(last.to, next.from), isUnlikely: isQuickRestart(last, next.from, counted) });
    if (next.to >= last.to) last = next;
  }
  return last.to < now ? [...outages, { ...down(last.to, now), isOngoing: true }] : outages;
}

async function hookOutages(engine: Engine, source: Source, now: number): Promise<Outage[]> {
  const hook = source.reader?.hook && (await hookStateOf(engine, source));
  if (!hook) return [];
  const current = hook.state === 'active' ? [] : [{ from: offSince(hook), to: now, isOngoing: true }];
  return [...hook.outages, ...current].map((each) => ({ ...each, cause: 'hook', requests: null, mark: each.to }));
}

async function forgotten(engine: Engine, source: Source): Promise<Outage[]> {
  // With a webhook, its own gaps tell the story.
  const state = source.poll && !source.sender ? await pollStateOf(engine, source) : undefined;
  return (state?.gaps ?? []).map(({ from, to, at }) => ({
    from,
    to,
    cause: 'unpolled',
    requests: null,
    mark: at,
    seenAt: at,
  }));
}

/** Wrong signatures are one stretch until an event is accepted, however far apart. Other refusals must touch. */
function refusals(counted: Counted[], cause: (typeof REFUSALS)[number], now: number): Outage[] {
  const runs: Counted[][] = [[]];
  for (const bucket of counted) {
    const run = runs.at(-1) as Counted[];
    const last = run.at(-1);
    const isBroken = cause === 'forged' ? !bucket.counts[cause] && bucket.counts.received : last?.to !== bucket.at;
    if (last && isBroken) runs.push([]);
    if (bucket.counts[cause]) runs.at(-1)?.push(bucket);
  }
  return runs.flatMap((run) => {
    const last = run.at(-1);
    if (!last) return [];
    const requests = countOf(run, cause);
    // The buckets at its ends also hold what was accepted just before and after it.
    const amidst = countOf(run.length > 2 ? run.slice(1, -1) : run, 'received');
    return {
      from: run[0]?.at ?? last.at,
      to: Math.min(now, last.to),
      cause,
      requests,
      mark: last.at + Math.min(last.counts[cause] ?? 0, SPANS.fine - 1),
      isUnlikely: cause === 'forged' && requests < Math.max(LEAST_FORGED, amidst),
    };
  });
}

export async function outagesOf(
  engine: Engine,
  source: Source,
  { uptimes, counts, now }: { uptimes: Uptime[]; counts: Counted[]; now: number },
): Promise<Outage[]> {
  const counted = counts.filter(({ scope }) => scope === `source:${source.name}`);
  const own = source.sender ? uptimes.filter(({ sources }) => sources.includes(source.name)) : [];
  const down = downtime(own, counted, now);
  const restore = down.length > 0 ? await lastRestore(engine) : undefined;
  // What a restore took away was answered with 200, so no sender retries it.
  for (const outage of down)
    if (restore && restore.at >= outage.from && restore.at <= outage.to)
      Object.assign(outage, { cause: 'restored', isUnlikely: false });
  return [
    ...down,
    ...(await hookOutages(engine, source, now)),
    ...(await forgotten(engine, source)),
    ...REFUSALS.flatMap((cause) => refusals(counted, cause, now)),
  ];
}
