import type { Window } from '../core/ports/reader.ts';
import { say, type Text } from '../core/sentences/index.ts';
import { describeTime } from '../core/time.ts';
import { DAY, SECOND, formatDuration } from '../core/units.ts';
import type { Engine, Source } from '../engine/model.ts';
import { SPANS, type Bucket } from '../store/ops/tallies.ts';
import type { Uptime } from '../store/ops/records.ts';
import { hookStateOf } from './hooks.ts';
import { pollStateOf } from './poll.ts';
import { isAlive } from './presence.ts';
import type { Run } from './reconcile/types.ts';
import { lastRestore, newestRecords } from './records.ts';
import { flowsOf } from './settings.ts';

/** A stretch in which a source's events could not be stored. It is whole, though the window asked for may cut it. */
export interface Gap {
  from: number;
  to: number;
  cause: 'down' | 'restored' | 'unstored' | 'forged' | 'tooLarge' | 'hook' | 'unpolled';
  /** Requests that were refused. Null where nobody was there to count. */
  requests: number | null;
  /** `reconciled`: a complete run of each of the source's flows has covered it since. */
  verdict: 'reconciled' | 'listable' | 'retrying' | 'retried' | 'gone';
  /** For `retrying`. */
  retriesUntil: number | null;
  summary: Text;
}

export interface SourceLosses {
  source: string;
  flows: string[];
  /** Events received in the window, counted by the five minutes. */
  stored: number;
  /** The worst of its gaps, or `stored` if it has none. */
  verdict: 'stored' | Gap['verdict'];
  summary: Text;
  gaps: Gap[];
}

export interface Losses {
  window: { from: number; to: number };
  sources: SourceLosses[];
}

type Stretch = { from: number; to: number };
type Trouble = Pick<Gap, 'from' | 'to' | 'cause' | 'requests'>;

export const LOOK_BACK_MS = 7 * DAY;
const REFUSALS = ['unstored', 'forged', 'tooLarge'] as const;
const WORST_FIRST = ['gone', 'listable', 'retrying', 'retried', 'reconciled'] as const;

async function uptimes({ store }: Engine, now: number): Promise<Uptime[]> {
  const live = (await store.workers()).map((worker) => ({
    from: worker.startedAt,
    to: isAlive(worker, now) ? now : worker.seenAt,
    sources: worker.sources,
  }));
  const past = await store.listRecords('uptime', { descending: true, limit: 100_000 });
  return [...past.map(({ data }) => data), ...live].sort((a, b) => a.from - b.from);
}

/** The stretches without a receiver, since there first was one. Undefined if there never was. */
function downtime(all: Uptime[], source: string, now: number): Trouble[] | undefined {
  const own = all.filter(({ sources }) => sources.includes(source));
  let upUntil = own[0]?.to;
  if (upUntil === undefined) return undefined;
  const gaps: Trouble[] = [];
  for (const { from, to } of [...own, { from: now, to: now }]) {
    if (from > upUntil) gaps.push({ from: upUntil, to: from, cause: 'down', requests: null });
    upUntil = Math.max(upUntil, to);
  }
  return gaps;
}

async function hookOutages(engine: Engine, source: Source, now: number): Promise<Trouble[]> {
  const hook = await hookStateOf(engine, source);
  if (!hook) return [];
  const current = hook.state === 'active' ? [] : [{ from: hook.activeAt ?? hook.at, to: now }];
  return [...hook.outages, ...current].map((outage) => ({ ...outage, cause: 'hook', requests: null }));
}

/** What a source forgot is older than most windows, so it also counts, whole, in the window in which that was seen. */
async function forgotten(engine: Engine, source: Source, window: Stretch): Promise<Trouble[]> {
  // With a webhook, its own gaps tell the story.
  const state = source.poll && !source.sender ? await pollStateOf(engine, source) : undefined;
  const meets = (from: number, to: number) => to >= window.from && from <= window.to;
  return (state?.gaps ?? [])
    .filter(({ from, to, at }) => meets(from, to) || meets(at, at))
    .map(({ from, to }) => ({ from, to, cause: 'unpolled', requests: null }));
}

/** A run of refusals may go on past a window, and may have begun before it if it touches its start. */
async function wholeRefusals(
  { store }: Engine,
  span: keyof typeof SPANS,
  { from }: Stretch,
  within: Bucket[],
): Promise<Bucket[]> {
  const isRefusal = ({ counts }: Bucket) => REFUSALS.some((cause) => counts[cause]);
  const first = within.find(isRefusal);
  return first ? store.series({ span, from: first.at <= from ? 0 : from, names: [...REFUSALS] }) : [];
}

/** A gap in parts, each with what became of its events. An event is retried only for so long after it happened. */
function judge(source: Source, trouble: Trouble, now: number, zone: string | undefined): Gap[] {
  const { reader, retriesForMs } = source;
  const isRetried = retriesForMs > 0 && ['down', 'unstored', 'forged'].includes(trouble.cause);
  const retriedFrom = isRetried ? trouble.to - retriesForMs : Infinity;
  const listedFrom = reader ? now - (reader.historyMs ?? Infinity) : Infinity;
  const cuts = [
    trouble.from,
    ...[retriedFrom, listedFrom].filter((at) => at > trouble.from && at < trouble.to),
    trouble.to,
  ].sort((a, b) => a - b);
  const { requests } = trouble;
  const cause = say(`losses.${trouble.cause}`);
  const what = requests === null ? cause : say('losses.refused', { cause, requests });

  return cuts.slice(1).map((to, at): Gap => {
    const from = cuts[at] as number;
    const until = (trouble.to < now ? to : from) + retriesForMs;
    const gap = (verdict: Gap['verdict'], fate: Text, retriesUntil: number | null = null) => ({
      ...trouble,
      from,
      to,
      verdict,
      retriesUntil,
      summary: say('losses.gap', { cause: what, fate }),
    });
    if (from >= listedFrom) return gap('listable', say('losses.gapListable'));
    if (from >= retriedFrom) {
      const period = formatDuration(retriesForMs);
      if (until < now) return gap('retried', say('losses.gapRetried', { period }));
      return gap('retrying', say('losses.gapRetrying', { until: describeTime(until, zone) }), until);
    }
    const sender = isRetried
      ? say('losses.senderGivesUp', { period: formatDuration(retriesForMs) })
      : say('losses.senderNeverRetries');
    return gap('gone', say('losses.gapGone', { sender, hasList: reader !== undefined }));
  });
}

async function markReconciled(engine: Engine, flows: string[], gaps: Gap[]): Promise<void> {
  if (!gaps.some(({ verdict }) => verdict === 'listable')) return;
  const runs = await Promise.all(flows.map((flow) => newestRecords(engine, 'run', flow, 200)));
  const covers = (gap: Gap) => (run: Run) =>
    run.complete &&
    run.sourceListed &&
    !run.isDryRun &&
    (run.window.from ?? 0) <= gap.from &&
    Math.min(run.window.to ?? Infinity, run.startedAt) >= gap.to;
  for (const gap of gaps) {
    if (gap.verdict !== 'listable' || !runs.every((ofFlow) => ofFlow.some(covers(gap)))) continue;
    gap.verdict = 'reconciled';
    gap.summary = say('losses.gap', { cause: say(`losses.${gap.cause}`), fate: say('losses.gapReconciled') });
  }
}

function summaryOf(source: Source, verdict: SourceLosses['verdict'], hasRun: boolean, flow = ''): Text {
  if (!source.sender && verdict !== 'gone') return say('losses.notPushed');
  if (source.sender && !hasRun) return say('losses.neverReceived', { hasList: source.reader !== undefined });
  return verdict === 'listable' ? say('losses.listable', { flow }) : say(`losses.${verdict}`);
}

/** For each source, what became of the events of a window. */
export async function losses(engine: Engine, asked: Window = {}): Promise<Losses> {
  const { store } = engine;
  const now = await store.now();
  const to = Math.min(asked.to ?? now, now);
  const window: Stretch = { from: asked.from ?? to - LOOK_BACK_MS, to };
  // Fine buckets reach back only two hours.
  const span = now - window.from < 7000 * SECOND ? 'fine' : 'coarse';
  const buckets = await store.series({ span, ...window, names: ['received', ...REFUSALS] });
  const refusals = await wholeRefusals(engine, span, window, buckets);
  const all = await uptimes(engine, now);
  const restore = await lastRestore(engine);

  const sources: SourceLosses[] = [];
  for (const source of engine.sources.values()) {
    const isOwn = ({ scope }: Bucket) => scope === `source:${source.name}`;
    const down = source.sender && downtime(all, source.name, now);
    const flows = flowsOf(engine, source).map(({ name }) => name);
    // What a restore took away was answered with 200, so no sender retries it.
    for (const gap of down ?? []) if (restore && restore.at >= gap.from && restore.at <= gap.to) gap.cause = 'restored';
    const troubles = [...(down ?? []), ...(await hookOutages(engine, source, now))];
    if (source.sender && !down) troubles.push({ ...window, cause: 'down', requests: null });
    for (const cause of REFUSALS) {
      for (const { at, counts } of refusals.filter((bucket) => isOwn(bucket) && bucket.counts[cause])) {
        const last = troubles.at(-1);
        const end = Math.min(now, at + SPANS[span]);
        const requests = counts[cause] ?? 0;
        if (last?.cause === cause && last.to === at)
          Object.assign(last, { to: end, requests: (last.requests ?? 0) + requests });
        else troubles.push({ from: at, to: end, cause, requests });
      }
    }
    const gaps = troubles
      .flatMap((trouble) => judge(source, trouble, now, engine.timezone))
      .filter((gap) => gap.to >= window.from && gap.from <= window.to)
      .concat(
        (await forgotten(engine, source, window)).flatMap((trouble) => judge(source, trouble, now, engine.timezone)),
      )
      .sort((a, b) => a.from - b.from);
    await markReconciled(engine, flows, gaps);
    const verdict =
      WORST_FIRST.find((each) => gaps.some((gap) => gap.verdict === each)) ?? (source.sender ? 'stored' : 'listable');
    const stored = buckets.filter(isOwn).reduce((sum, { counts }) => sum + (counts.received ?? 0), 0);
    sources.push({
      source: source.name,
      flows,
      stored,
      verdict,
      summary: summaryOf(source, verdict, Boolean(down), flows[0]),
      gaps,
    });
  }
  return { window, sources };
}
