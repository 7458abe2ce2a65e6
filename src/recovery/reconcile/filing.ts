import type { Entry } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import { ledgerOf } from '../stored-jobs.ts';
import type { Reading } from './reading.ts';
import { type Item, entryMaker, itemOfJob, joinKey, keyValueOf, sourceItems } from './source-end.ts';

/** An `undecided` record is stored as filtered, so that it can be replayed. A `newer` one takes a waiting state's place. */
export type Filing = 'missing' | 'mismatched' | 'undecided' | 'newer';

/** What one commit files. Missing records are often far apart, and a commit for each page would mostly wait. */
const MOST = { entries: 500, length: 4 * 1024 ** 2 };

/** The keys whose item is not simply what the source lists under them. */
async function takenItems(reading: Reading): Promise<Map<string, Item>> {
  const corrected = await ledgerOf(reading, [...reading.moved.values()]);
  const events = await eventsOfJobs(reading.engine, [...corrected.values()]);
  return new Map([...reading.taken, ...events.entries().map(([key, event]) => [key, itemOfJob(event)] as const)]);
}

/** Stores the source's records for these keys. Gives how many dead letters that opened. */
export async function file(reading: Reading, toFile: Map<string, Filing>, kept: Item[][] | undefined): Promise<number> {
  const { engine, flow, window, startedAt, signal } = reading;
  if (toFile.size === 0) return 0;
  const entryOf = entryMaker(flow);
  const entries: Entry[] = [];
  let filed = 0;
  let length = 0;

  async function submit(): Promise<void> {
    length = 0;
    if (entries.length > 0)
      filed += (await engine.submit(entries.splice(0))).filter(({ status }) => status === 'dead').length;
    reading.onProgress?.({ stage: 'filing', records: filed });
  }

  async function add(key: string, item: Item, isWanted: boolean): Promise<void> {
    const cause = toFile.get(key);
    const entry = cause && (await entryOf(item, key, isWanted));
    if (!entry || (cause === 'undecided' ? !entry.aside : entry.aside?.cause === 'filtered')) return;
    if (cause === 'missing' || cause === 'mismatched') entry.aside ??= { cause, reason: say(`reason.${cause}`) };
    entries.push({ ...entry, arrivedAt: startedAt });
    length += entry.body.length;
    toFile.delete(key);
    if (entries.length >= MOST.entries || length >= MOST.length) await submit();
  }

  for (const [key, item] of await takenItems(reading)) if (toFile.has(key)) await add(key, item, true);
  for await (const items of toFile.size === 0 ? [] : (kept ?? sourceItems(reading, window, signal))) {
    for (const item of items) {
      const value = keyValueOf(flow, item);
      const key = joinKey(value instanceof Promise ? await value : value, item);
      if (toFile.has(key)) await add(key, item, false);
    }
    if (toFile.size === 0) break;
  }
  await submit();
  return filed;
}
