import { RefloatError, textOf } from '../../core/errors.ts';
import { isTruthy } from '../../core/expression.ts';
import { isShortened, toKey, toWholeKey } from '../../core/key.ts';
import { inPages } from '../../core/pages.ts';
import { say } from '../../core/sentences/index.ts';
import { toVersion } from '../../core/version.ts';
import { hasNeighbours } from '../../engine/ledger/own-records.ts';
import { statesOf } from '../../engine/ledger/states.ts';
import { eventsOfJobs } from '../../engine/ledger/stored-events.ts';
import type { KeyJoin } from '../../io/join/index.ts';
import { overtakerOf } from '../../store/ops/shared-keys.ts';
import { ledgerOf } from '../stored-jobs.ts';
import { requireHistory } from './destination-end.ts';
import { EmptyFields } from './empty-fields.ts';
import { packExpected } from './expected.ts';
import { DROPPED, type Reading } from './reading.ts';
import { refuseSilentSource } from './silent-source.ts';
import { type Item, itemOfJob, joinKey, keyValueOf, sourceItems } from './source-end.ts';

/** A listing up to this long is kept for filing. A longer one is read again. */
const MOST_KEPT = 5000;
const MOST_SCOPES = 50_000;

interface Keyed {
  key: string;
  item: Item;
}

/** Gives each item its key, and parts those that pass the filter from the rest. */
async function sift(reading: Reading, items: Item[]) {
  const { flow, comparer, moved, wholeKeys } = reading;
  const { filter } = flow;
  const passing: Keyed[] = [];
  const dropped: Keyed[] = [];
  for (const item of items) {
    const place = ++comparer.read.source;
    try {
      let value = keyValueOf(flow, item);
      if (value instanceof Promise) value = await value;
      let passes = filter && !item.stored ? filter(item.scope) : true;
      if (passes instanceof Promise) passes = await passes;
      const isPassing = isTruthy(passes);
      const listed = isPassing ? toKey(value) : joinKey(value, item);
      if (listed === undefined) {
        const rule = typeof flow.key === 'function' ? flow.key.text : say('reconcile.itsKey');
        throw new RefloatError('no_key', say('reconcile.noKey', { key: rule }));
      }
      const key = moved.size > 0 ? (moved.get(listed) ?? listed) : listed;
      if (key.length > 300 && isShortened(key) && !item.stored) wholeKeys.set(key, toWholeKey(value) ?? key);
      if (moved.size > 0) reading.listedAs.get(key)?.add(listed);
      reading.open.noteListed(key);
      (isPassing ? passing : dropped).push({ key, item });
    } catch (cause) {
      throw new RefloatError('unreadable_record', say('reconcile.badRecord', { place, problem: textOf(cause) }), {
        hint: say('reconcile.badRecordHint'),
      });
    }
  }
  return { passing, dropped };
}

async function expectAll(reading: Reading, join: KeyJoin, expected: Keyed[]): Promise<void> {
  const keepsScopes = hasNeighbours(reading.flow);
  // Built side by side, so that their look-ups share batches.
  const building: Promise<void>[] = [];
  for (const { key, item } of expected) {
    if (keepsScopes && reading.scopes.size < MOST_SCOPES) reading.scopes.set(key, item.scope);
    const packed = packExpected(reading, item.scope);
    if (typeof packed === 'string') join.add('left', key, packed);
    else building.push(packed.then((built) => join.add('left', key, built)));
  }
  await Promise.allSettled(building);
  await Promise.all(building);
}

/** What Refloat took stays expected as it was taken, whatever the source says of it today. Gives the other keys. */
async function expectTaken<Each extends { key: string; item?: Item }>(
  reading: Reading,
  join: KeyJoin,
  keys: Each[],
): Promise<Each[]> {
  const entries = await ledgerOf(
    reading,
    keys.map(({ key }) => key),
  );
  const isTaken = (key: string) => {
    const entry = entries.get(key);
    return (
      entry !== undefined &&
      entry.state !== 'superseded' &&
      entry.remembered !== 'stray' &&
      entry.remembered !== 'moved'
    );
  };
  const events = await eventsOfJobs(reading.engine, [...entries.values()]);
  const taken: Keyed[] = [];
  const others: Each[] = [];
  for (const each of keys) {
    const stored = events.get(each.key);
    // Today's record can stand in for a pruned payload, but not for a state that was never to be sent.
    const item = stored ? itemOfJob(stored) : reading.flow.policy.mode === 'once' ? each.item : undefined;
    if (item && isTaken(each.key)) taken.push({ key: each.key, item });
    else others.push(each);
    if (each.item && entries.get(each.key)?.letter === 'pending') reading.nowDropped.add(each.key);
  }
  for (const { key, item } of taken) reading.taken.set(key, item);
  await expectAll(reading, join, taken);
  return others;
}

/** Leaves out the states of which another flow has a newer version. */
async function withoutOvertaken({ engine, flow }: Reading, join: KeyJoin, states: Keyed[]): Promise<Keyed[]> {
  if (!flow.policy.sharers || !flow.version) return states;
  const newest = await engine.store.newestElsewhere(
    flow.name,
    states.map(({ key }) => key),
  );
  const current: Keyed[] = [];
  for (const state of states) {
    const version = toVersion(await flow.version(state.item.scope));
    if (overtakerOf(version, newest.get(state.key)) === undefined) current.push(state);
    else join.add('left', state.key, DROPPED);
  }
  return current;
}

/** An open difference is read again even if the source no longer lists its key. */
async function expectUnlisted(reading: Reading, join: KeyJoin): Promise<void> {
  for (const page of inPages(reading.open.takeUnlisted(), 500)) {
    const others = await expectTaken(
      reading,
      join,
      page.filter(({ kind }) => kind !== 'unexpected'),
    );
    for (const { key, kind } of others)
      if (kind === 'duplicated' || kind === 'mismatched' || kind === 'missing') reading.open.keep(key);
  }
}

/** A key that was withdrawn is expected as its withdrawal left it, or not at all. */
async function expectWithdrawn(reading: Reading, join: KeyJoin, listed: Set<string>): Promise<void> {
  const keys = (await statesOf(reading)).filter(
    ({ key, isGone }) => isGone && !listed.has(key) && !reading.taken.has(key),
  );
  for (const page of inPages(keys, 500)) await expectTaken(reading, join, page);
}

/** Adds the source to the join. Gives the items too, if they are few enough to keep. */
export async function readSource(reading: Reading, join: KeyJoin): Promise<Item[][] | undefined> {
  const { flow, comparer, window, startedAt, signal } = reading;
  const emptyFields = flow.filter && new EmptyFields(flow.filter);
  let kept: Item[][] | undefined = [];
  const listed = flow.whenGone && new Set<string>();
  requireHistory('source', flow.source?.reader?.historyMs, window.from, startedAt);

  for await (const items of sourceItems(reading, window, signal)) {
    const { passing, dropped } = await sift(reading, items);
    for (const { key } of listed ? [...passing, ...dropped] : []) listed?.add(key);
    if (passing[0]) emptyFields?.notePassed(passing[0].item.scope);
    await expectAll(reading, join, await withoutOvertaken(reading, join, passing));
    for (const { key, item } of await expectTaken(reading, join, dropped))
      join.add('left', key, DROPPED + (await emptyFields?.blame(item.scope)));
    if (comparer.read.source > MOST_KEPT) kept = undefined;
    kept?.push(items);
    reading.onProgress?.({ stage: 'source', records: comparer.read.source });
  }
  if (comparer.read.source === 0 && flow.source?.reader) await refuseSilentSource(reading);
  await expectUnlisted(reading, join);
  if (listed) await expectWithdrawn(reading, join, listed);
  return kept;
}
