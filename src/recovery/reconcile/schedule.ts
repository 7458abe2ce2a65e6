import { inWords } from '../../core/sentences/index.ts';
import { DAY, MINUTE } from '../../core/units.ts';
import { applySetUp } from '../../engine/ledger/config-changes.ts';
import type { Chore, Engine } from '../../engine/model.ts';
import type { FlowContext } from '../flow-context.ts';
import { sweepUnasked } from '../in-step/gone.ts';
import { readRecord, writeRecord } from '../records.ts';
import { historyStart } from './destination-end.ts';
import { reconcile } from './index.ts';
import { countOpen } from './open-differences.ts';
import type { Run } from './types.ts';

export interface Coverage {
  /** Every moment from the flow's first start until this one has been reconciled. */
  until: number;
  dueAt: number;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    coverage: Coverage;
  }
}

const RETRY_MS = 15 * MINUTE;
const KEPT_MS = 30 * DAY;

export const coverageOf = ({ engine, flow }: FlowContext) => readRecord(engine, 'coverage', flow.name);

/** A complete run that joins on to what is covered extends it, whoever asked for it. */
export async function noteCoverage(
  context: FlowContext,
  { complete, isDryRun, window, startedAt }: Run,
): Promise<void> {
  const { everyMs, nextRun } = context.settings;
  const coverage = await coverageOf(context);
  const until = Math.min(window.to ?? startedAt, startedAt);
  if (!complete || isDryRun || !coverage || !everyMs || (window.from ?? 0) > coverage.until || until <= coverage.until)
    return;
  await writeRecord(context.engine, 'coverage', context.flow.name, {
    until,
    dueAt: nextRun ? coverage.dueAt : Math.max(coverage.dueAt, until + everyMs),
  });
}

/** Each window starts where the last complete one ended, or where an open difference lies if that is earlier. */
export function scheduleChore(context: FlowContext, everyMs: number): Chore {
  const { engine, flow, settings } = context;
  const save = (coverage: Coverage) => writeRecord(engine, 'coverage', flow.name, coverage);
  return {
    name: `reconcile:${flow.name}`,
    everyMs: Math.min(MINUTE, everyMs / 4),
    async run(signal) {
      const now = await engine.store.now();
      const coverage = await coverageOf(context);
      const nextDueAt = settings.nextRun?.(now) ?? now + everyMs;
      if (!coverage) return save({ until: now, dueAt: nextDueAt });
      // The period may have been shortened since.
      if (now < coverage.dueAt && coverage.dueAt <= now + everyMs) {
        if (nextDueAt < coverage.dueAt) await save({ ...coverage, dueAt: nextDueAt });
        return;
      }

      // It is still due once a change of keys has been carried through.
      if (!(await applySetUp(engine, flow))) return;

      // Otherwise a key that has just gone would be a difference until the next run.
      await sweepUnasked(context, signal);

      const historyMs = flow.source?.reader?.historyMs;
      const open = await countOpen(engine, flow.name);
      const since = Math.min(coverage.until - settings.marginMs, ...open.map((each) => each.since));
      const from = Math.max(since, historyMs ? historyStart(historyMs, now) : 0);
      // The newest records' webhooks may still be on their way.
      const to = Math.max(from, now - Math.ceil(Math.min(settings.marginMs, everyMs / 10)));
      const run = await reconcile(context, { from: from || undefined, to, who: 'schedule', isScheduled: true, signal });
      const next = run.complete
        ? { until: to, dueAt: nextDueAt }
        : { dueAt: run.endedAt + Math.min(everyMs, RETRY_MS) };
      await save({ ...coverage, ...next });
      const { counts, filed, problem } = run;
      engine.log[problem ? 'warn' : 'info'](
        { flow: flow.name, ...counts, filed, reason: problem ? inWords(problem.message) : undefined },
        'Reconciled',
      );
    },
  };
}

/** Differences quote keys and values, so they go when payloads would. */
export function pruneChore({ store }: Engine): Chore {
  return {
    name: 'prune-runs',
    everyMs: 60 * MINUTE,
    async run() {
      const before = (await store.now()) - KEPT_MS;
      await store.deleteRecords('repaired', { before });
      return (
        (await store.deleteRecords('differences', { before })) + (await store.deleteRecords('run', { before })) > 0
      );
    },
  };
}
