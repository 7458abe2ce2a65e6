// A config tried against real history.
import { RefloatError } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { eventOfJob } from '../../engine/intake/entries.ts';
import { setUpOf } from '../../engine/ledger/config-changes.ts';
import type { Engine, Flow } from '../../engine/model.ts';
import { Tester } from '../tester.ts';
import { takingTurns } from '../turns.ts';
import { compareJob, type Comparison, type Rules, type Stored } from './compare.ts';
import { FieldTally } from './differences.ts';
import { summaryOf } from './summary.ts';
import { CHANGES, type ComparedJob, type HistoryTrial } from './types.ts';

export const MOST_TRIED = 100_000;
const JOBS_PER_READ = 500;
/** Further changed jobs are listed without their request and fields. */
const MOST_DETAILED = 200;
const MOST_FIELDS_OF_JOB = 20;
const LONGEST_VALUE = 200;

export interface HistoryOptions {
  /** How many of the newest jobs. */
  last: number;
  /** Fields that may differ, such as one that holds `$now()`. */
  ignore?: readonly string[] | undefined;
  signal?: AbortSignal | undefined;
}

async function* storedJobs({ store }: Engine, flow: string, last: number): AsyncGenerator<Stored[]> {
  const ids = await store.latestJobIds(flow, last);
  while (ids.length > 0) {
    for (const page of await store.payloadPages(ids.splice(0, JOBS_PER_READ))) {
      const [jobs, payloads] = await Promise.all([store.pastJobs(page), store.payloads(page)]);
      const byId = new Map(payloads.map((payload) => [payload.id, payload]));
      yield jobs.flatMap((job) => {
        const { body = null, headers = null, editedBody = null } = byId.get(job.id) ?? {};
        if (body === null) return [];
        return { ...job, event: eventOfJob({ body, headers, editedBody }), isEdited: editedBody !== null };
      });
    }
  }
}

async function rulesFor(engine: Engine, flow: Flow, ignored: readonly string[]): Promise<Rules> {
  const ran = (await engine.store.getRecords('set-up', [flow.name]))[0]?.data;
  const now = setUpOf(flow);
  return {
    tester: new Tester(engine, flow),
    redact: engine.secrets.redact,
    ignored,
    recordedSince: Math.floor(ran?.since ?? Infinity),
    isRerouted: ran !== undefined && (ran.destination !== now.destination || ran.request !== now.request),
    isResplit: ran !== undefined && ran.split !== now.split,
  };
}

function itemOf(job: Stored, { tested, changes, fields }: Comparison, rules: Rules, isDetailed: boolean): ComparedJob {
  const short = (json: string | null) => json && clip(json, LONGEST_VALUE);
  return {
    job: job.id,
    storedKey: rules.redact(job.key) || null,
    changes,
    ...rules.tester.shown(isDetailed ? tested : { ...tested, preview: undefined }),
    fields: fields
      .slice(0, isDetailed ? MOST_FIELDS_OF_JOB : 0)
      .map(({ field, before, after }) => ({ field, before: short(before), after: short(after) })),
  };
}

/** Runs the flow over its newest stored jobs, and compares that with what became of them. Nothing is stored or sent. */
export async function tryHistory(engine: Engine, flow: Flow, options: HistoryOptions): Promise<HistoryTrial> {
  const { last, ignore = [], signal } = options;
  if (!Number.isInteger(last) || last < 1 || last > MOST_TRIED)
    throw new RefloatError('invalid_request', say('history.howMany', { most: MOST_TRIED }));
  const rules = await rulesFor(engine, flow, ignore);
  const giveWay = takingTurns(signal);
  const tally = new FieldTally();
  const counts = Object.fromEntries(CHANGES.map((change) => [change, 0])) as HistoryTrial['counts'];
  const totals = { changed: 0, same: 0, uncompared: 0 };
  const items: ComparedJob[] = [];

  for await (const page of storedJobs(engine, flow.name, last)) {
    for (const job of page) {
      await giveWay();
      const comparison = await compareJob(job, rules);
      const isChanged = comparison.changes.length > 0;
      totals[isChanged ? 'changed' : comparison.isUncompared ? 'uncompared' : 'same']++;
      for (const change of comparison.changes) counts[change]++;
      tally.add(comparison.fields);
      items.push(itemOf(job, comparison, rules, isChanged && totals.changed <= MOST_DETAILED));
    }
  }
  const trial = { tried: items.length, ...totals, counts, fields: tally.summaries(), items };
  return { summary: summaryOf(trial), ...trial };
}
