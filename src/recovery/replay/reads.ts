import { stringifyJson } from '../../core/json.ts';
import { isShortened } from '../../core/key.ts';
import type { Read } from '../../core/ledger.ts';
import { inPages } from '../../core/pages.ts';
import { instantOf } from '../../core/time.ts';
import { isWithdrawal } from '../../core/withdrawal.ts';
import { wholeKeyOf } from '../../engine/ledger/find.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { LedgerEntry } from '../../store/ops/ledger.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { Comparer } from '../reconcile/comparer.ts';
import { historyStart } from '../reconcile/destination-end.ts';
import { agrees, packExpected } from '../reconcile/expected.ts';
import { type Looking, type Wanted, countsFrom, lookFor } from '../reconcile/look.ts';

/** `record` is the one to update, as JSON. */
export type JobRead = Read & { record?: string | undefined; isWithdrawn?: boolean | undefined };

const PAGE = 500;

/** The earliest moment at which any of them can have taken effect. Undefined where that is not known. */
export async function earliestEffect(
  context: FlowContext,
  letters: Pick<JobSummary, 'id' | 'key' | 'receivedAt' | 'doubt'>[],
) {
  const { engine, flow, settings } = context;
  let earliest = letters.reduce((first, { receivedAt }) => Math.min(first, receivedAt), Infinity);
  // Even what Refloat sent may be listed under its order's date, so its arrival is the bound only where it must be.
  const older =
    flow.destination.reader?.historyMs === undefined ? letters : letters.filter(({ doubt }) => doubt !== 'sent');
  if (older.length > 0 && !settings.created) return undefined;
  for (const page of inPages(older, PAGE)) {
    for (const { scope } of (await eventsOfJobs(engine, page)).values()) {
      const created = instantOf(await settings.created?.(scope), engine.timezone);
      if (created === undefined) return undefined;
      earliest = Math.min(earliest, created);
    }
  }
  return earliest - settings.marginMs;
}

/** All that the destination can still list. */
export function wholeHistory({ engine, flow }: FlowContext): number | undefined {
  const historyMs = flow.destination.reader?.historyMs;
  return historyMs && historyStart(historyMs, engine.clock.now());
}

/** What the destination holds for these jobs, compared with their stored payloads. It waits where it must. */
export async function readJobs(context: FlowContext, ids: number[], looking: Looking): Promise<Map<number, JobRead>> {
  const { engine, flow, settings } = context;
  const comparing = {
    ...context,
    comparer: new Comparer({ ...settings, zone: engine.timezone }),
    signal: looking.signal,
  };
  const scopeOf = async (job: Pick<JobSummary, 'id' | 'key'>) =>
    (await eventsOfJobs(engine, [job])).get(job.key)?.scope;
  async function compare(job: Pick<JobSummary, 'id' | 'key'>, records: unknown[]): Promise<boolean | undefined> {
    const scope = settings.fields.length > 0 && records.length > 0 ? await scopeOf(job) : undefined;
    return scope && agrees(comparing, [await packExpected(comparing, scope)], records);
  }

  async function wantedOf(entry: LedgerEntry): Promise<Wanted & { id: number; isRepair: boolean }> {
    const { id, key, progress } = entry;
    const isChange =
      entry.cause === 'mismatched' || flow.policy.destination.idempotency === 'upsert' || progress.isRepair;
    return {
      id,
      key,
      isRepair: progress.isRepair ?? false,
      wholeKey: isShortened(key) ? await wholeKeyOf(flow, key, await scopeOf(entry)) : undefined,
      sentAs: progress.sentAs,
      countsFrom: countsFrom(flow, entry),
      isUpToDate: isChange ? async (records) => (await compare({ id, key }, records)) !== false : undefined,
    };
  }

  const wanted = [];
  for (const page of inPages(ids, PAGE))
    for (const entry of await engine.store.ledgerById(page)) wanted.push(await wantedOf(entry));
  const sightings = await lookFor(context, wanted, looking);
  const reads = new Map<number, JobRead>();
  for (const page of inPages(wanted, PAGE)) {
    const read = async ({ id, key, isRepair }: (typeof page)[number]) => {
      const { beganAt = 0, records = [], isUnclear } = sightings.get(key) ?? {};
      const record = isRepair && records.length === 1 ? stringifyJson(records[0]) : undefined;
      reads.set(id, {
        beganAt,
        records: records.length,
        isUnclear,
        agrees: await compare({ id, key }, records),
        record,
        isWithdrawn: flow.whenGone && isWithdrawal((await scopeOf({ id, key }))?.headers ?? {}),
      });
    };
    await Promise.all(page.map(read));
  }
  return reads;
}
