import { RefloatError } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import { newestRecords } from '../records.ts';
import { allJobs } from '../stored-jobs.ts';
import { historyStart } from './destination-end.ts';
import { type Reading, readAround } from './reading.ts';
import { type Item, joinKey, keyValueOf, sourceItems } from './source-end.ts';

const RECENT_RUNS = 30;
const REKEYED_SAMPLE = 20;

/** The keys of some events that the sender brought in the window. What a list gave says nothing about that time. */
async function pushedKeys({ engine, flow, window }: Reading): Promise<Set<string>> {
  for await (const jobs of allJobs(engine, { flow: flow.name, ...window })) {
    const entries = await engine.store.ledgerById(jobs.map(({ id }) => id));
    const pushed = entries.filter(
      ({ state, cause, letter, isListed }) =>
        !isListed && letter !== 'discarded' && state !== 'filtered' && cause !== 'unreadable',
    );
    if (pushed.length === 0) continue;
    // A job that no longer stands for its key keeps the one that it had before the flow's `key` was changed.
    const keys = new Set(pushed.map(({ key }) => key));
    for (const { scope } of (await eventsOfJobs(engine, pushed.slice(0, REKEYED_SAMPLE))).values())
      keys.add(joinKey(await Promise.try(keyValueOf, flow, { scope }).catch(() => undefined), { scope }));
    return keys;
  }
  return new Set();
}

/** Throws if an empty listing is likely to be a broken one. */
export async function refuseSilentSource(reading: Reading): Promise<void> {
  const { engine, flow, window, startedAt, signal } = reading;
  const pushed = await pushedKeys(reading);
  if (pushed.size === 0) return;
  async function listsOne(pages: AsyncIterable<Item[]>): Promise<boolean> {
    for await (const items of pages)
      for (const item of items) if (pushed.has(joinKey(await keyValueOf(flow, item), item))) return true;
    return false;
  }
  if (await listsOne(readAround(reading))) return;

  // Late events of old records look the same as a list that mistakes its times, unless it has been seen to take them.
  const runs = await newestRecords(engine, 'run', flow.name, RECENT_RUNS);
  const takesTimes = runs.some((run) => run.complete && run.window.from !== undefined && run.read.source > 0);
  const historyMs = flow.source?.reader?.historyMs;
  const earlier = { from: historyMs && historyStart(historyMs, startedAt), to: window.from };
  if (takesTimes && window.from !== undefined && (await listsOne(sourceItems(reading, earlier, signal)))) return;
  throw new RefloatError('empty_source', say('reconcile.silentSource'), { hint: say('reconcile.silentSourceHint') });
}
