import type { Entry } from '../core/job.ts';
import { isRecord } from '../core/json.ts';
import type { Page, Reader } from '../core/ports/reader.ts';
import { say } from '../core/sentences/index.ts';
import { parseTime } from '../core/time.ts';
import { MINUTE } from '../core/units.ts';
import { entriesFor, eventOfValue } from '../engine/intake/entries.ts';
import type { Chore, Engine, Flow, Source } from '../engine/model.ts';
import { contextOf } from './flow-context.ts';
import { withdrawVanished } from './in-step/gone.ts';
import { lookBeforeSending, meetDestinations } from './newcomers.ts';
import { problemOf, type Problem } from './problem.ts';
import { readPages } from './reads.ts';
import { lastRestore, readRecord, writeRecord } from './records.ts';
import { type PollSettings, flowsOf } from './settings.ts';

export interface PollState {
  /** When the last whole read began. Before the first one, where to start; null is the beginning. */
  cursor: number | null;
  triedAt: number;
  failing?: Problem & { since: number; times: number };
  /** The latest stretches that the source had forgotten before a poll could read them, and when that was seen. */
  gaps?: { from: number; to: number; at: number }[] | undefined;
}

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    poll: PollState;
  }
}

const MOST_GAPS = 20;

export const pollStateOf = (engine: Engine, source: Source) => readRecord(engine, 'poll', source.name);

/** Old orders are not invoiced unasked. Whole states are all sent, since the destination needs each of them. */
function firstCursor(engine: Engine, flows: Flow[], { from }: PollSettings, now: number): number | null {
  if (from === undefined) return flows.every(({ policy }) => policy.mode === 'latest') ? null : now;
  return from === 'all' ? null : parseTime(from, { now, zone: engine.timezone });
}

interface Poll {
  arrivedAt: number;
  signal: AbortSignal;
  /** It lists records that may have been delivered since the backup, which the store no longer knows. */
  followsRestore: boolean;
  /** It lists only what has changed lately. */
  listsChanges: boolean;
  /** It is the source's first, which lists everything. */
  isLoad: boolean;
  /** The keys that it has listed, for each flow that withdraws the others. */
  listed: Map<Flow, Set<string>>;
  /** The flows that are new to their destination. */
  newcomers: Set<Flow>;
}

const AFTER_RESTORE = {
  cause: 'missing',
  reason: say('reason.listedAfterRestore'),
} as const;

/** A listed record is rarely its webhook byte for byte, and each would be kept as a conflict. */
async function withoutKnown(engine: Engine, flow: Flow, entries: Entry[]): Promise<Entry[]> {
  const jobs = await engine.store.jobsByKey(
    flow.name,
    entries.map(({ key }) => key),
  );
  const taken = new Set(jobs.filter(({ letter }) => letter !== 'pending').map(({ key }) => key));
  return entries.filter(({ key }) => !taken.has(key));
}

/** It says that something about its key has changed and not what, so a second change looks just like the first. */
function holdsOnlyKey(flow: Flow, record: unknown): boolean {
  const keyFields = typeof flow.key === 'function' ? flow.key.paths.map(([, field]) => field) : [];
  const fields = isRecord(record) ? Object.keys(record) : [];
  return !flow.split && (fields.length <= 1 || fields.every((field) => keyFields.includes(field)));
}

/** The store drops what it has seen before, which also turns whole snapshots into changes. Gives how many were new. */
async function submit(engine: Engine, flow: Flow, { records, headers }: Page, poll: Poll): Promise<number> {
  const isOnce = flow.policy.mode === 'once';
  const aside = isOnce && poll.followsRestore ? AFTER_RESTORE : undefined;
  const mayBeThere = poll.newcomers.has(flow) || undefined;
  const isLoad = (!isOnce && poll.isLoad) || undefined;
  let entries: Entry[] = [];
  for (const [at, record] of records.entries()) {
    const isNotice = !isOnce && poll.listsChanges && holdsOnlyKey(flow, record);
    for (const entry of await entriesFor(flow, eventOfValue(record, isNotice ? undefined : 'list', headers?.[at]))) {
      entries.push({ ...entry, arrivedAt: poll.arrivedAt, aside: entry.aside ?? aside, mayBeThere, isLoad });
      poll.listed.get(flow)?.add(entry.key);
    }
  }
  if (mayBeThere) await lookBeforeSending(engine, flow, entries, poll.signal);
  if (aside || (isOnce && flow.source?.sender)) entries = await withoutKnown(engine, flow, entries);
  if (entries.length === 0) return 0;
  return (await engine.submit(entries)).filter(({ status }) => status !== 'duplicate').length;
}

function gapsAfter({ cursor, gaps = [] }: PollState, { historyMs = Infinity }: Reader, now: number): PollState['gaps'] {
  const isPastHistory = cursor !== null && cursor < now - historyMs;
  return isPastHistory ? [...gaps, { from: cursor, to: now - historyMs, at: now }].slice(-MOST_GAPS) : gaps;
}

export function pollChore(engine: Engine, source: Source, reader: Reader, settings: PollSettings): Chore {
  const flows = flowsOf(engine, source);
  const save = (state: PollState) => writeRecord(engine, 'poll', source.name, state);
  return {
    name: `poll:${source.name}`,
    everyMs: Math.min(MINUTE, settings.everyMs / 4),
    async run(signal) {
      const now = await engine.store.now();
      let state = await pollStateOf(engine, source);
      if (state && now >= state.triedAt && now < state.triedAt + settings.everyMs) return;
      if (!state) await save((state = { cursor: firstCursor(engine, flows, settings, now), triedAt: 0 }));
      try {
        const from = state.cursor === null ? undefined : state.cursor - settings.overlapMs;
        const restore = await lastRestore(engine);
        const followsRestore = restore !== undefined && (state.cursor ?? 0) < restore.at;
        const newcomers = await meetDestinations(engine, flows, signal);
        const listsChanges = reader.windowed && from !== undefined;
        const withdrawing = listsChanges ? [] : flows.filter(({ whenGone }) => whenGone);
        const listed = new Map(withdrawing.map((flow) => [flow, new Set<string>()]));
        const isLoad = state.cursor === null;
        const poll = { arrivedAt: now, followsRestore, listsChanges, isLoad, listed, newcomers, signal };
        for await (const page of readPages(reader, { from }, signal)) {
          let news = 0;
          for (const flow of flows) news = Math.max(news, await submit(engine, flow, page, poll));
          if (news > 0 && !source.sender) engine.count(`source:${source.name}`, 'received', news);
        }
        for (const [flow, keys] of listed)
          await withdrawVanished(contextOf(engine, flow), { beganAt: now, listed: keys });
        await save({ cursor: now, triedAt: now, gaps: gapsAfter(state, reader, now) });
      } catch (error) {
        if (signal.aborted) return;
        const { since = now, times = 0 } = state.failing ?? {};
        await save({
          ...state,
          triedAt: now,
          failing: { since, times: times + 1, ...problemOf(engine, error) },
        });
        throw error;
      }
    },
  };
}
