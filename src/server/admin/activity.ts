import { DAY, HOUR, MINUTE, SECOND } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import type { Bucket, Counts } from '../../store/ops/tallies.ts';

export const RANGES = {
  '10m': { span: 'fine', ms: 10 * MINUTE, stepMs: 5 * SECOND },
  '1h': { span: 'fine', ms: HOUR, stepMs: 30 * SECOND },
  '24h': { span: 'coarse', ms: DAY, stepMs: 15 * MINUTE },
  '7d': { span: 'coarse', ms: 7 * DAY, stepMs: 2 * HOUR },
} as const;
export type Range = keyof typeof RANGES;

/** One value for each of the activity's `times`. */
export interface FlowActivity {
  received: number[];
  delivered: number[];
  failed: number[];
  /** Unfinished jobs at the end of the step. */
  backlog: number[];
  /** Over the whole range: attempts, their milliseconds, and those by host, look-up or step, largest first. */
  time: { attempts: number; ms: number; spans: { label: string; ms: number }[] };
}

export interface Activity {
  stepMs: number;
  /** The start of each step. The last one is still running. */
  times: number[];
  flows: Record<string, FlowActivity>;
}

function unfinished({ accepted = 0, duplicates = 0, done = 0, dead = 0, filtered = 0, superseded = 0 }: Counts = {}) {
  return accepted - duplicates - done - dead - filtered - superseded;
}

function timeOf(buckets: Bucket[]): FlowActivity['time'] {
  const sums: Counts = {};
  for (const { counts } of buckets) for (const name in counts) sums[name] = (sums[name] ?? 0) + (counts[name] ?? 0);
  const spans = Object.entries(sums).flatMap(([name, ms]) =>
    name.startsWith('span:') ? { label: name.slice('span:'.length), ms } : [],
  );
  return { attempts: sums.attempts ?? 0, ms: sums.ms ?? 0, spans: spans.sort((a, b) => b.ms - a.ms) };
}

function flowActivity(times: number[], buckets: Bucket[], lifetime: Counts | undefined): FlowActivity {
  const byTime = new Map(buckets.map(({ at, counts }) => [at, counts]));
  const line = (name: string) => times.map((at) => byTime.get(at)?.[name] ?? 0);
  // The counts always add up, so the backlog's past follows from its present.
  let backlog = buckets.reduce((rest, { counts }) => rest - unfinished(counts), unfinished(lifetime));
  return {
    received: line('accepted'),
    delivered: line('delivered'),
    failed: line('failed'),
    backlog: times.map((at) => Math.max(0, (backlog += unfinished(byTime.get(at))))),
    time: timeOf(buckets),
  };
}

/** The store's tallies, laid out for charts. */
export async function readActivity({ store, flows }: Engine, range: Range): Promise<Activity> {
  const { span, ms, stepMs } = RANGES[range];
  const now = await store.now();
  const from = now - (now % stepMs) - ms + stepMs;
  const times = Array.from({ length: ms / stepMs }, (_, step) => from + step * stepMs);
  const [buckets, totals] = await Promise.all([store.series({ span, from, stepMs }), store.totals()]);
  const of = (flow: string) => buckets.filter(({ scope }) => scope === flow);
  const names = new Set([...flows.keys(), ...Object.keys(totals).filter((scope) => !scope.includes(':'))]);
  return {
    stepMs,
    times,
    flows: Object.fromEntries([...names].map((flow) => [flow, flowActivity(times, of(flow), totals[flow])])),
  };
}
