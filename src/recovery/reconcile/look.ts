// Reads the destination for single keys. "There" counts at once. "Not there" counts only from a read that began
// late enough after the key's last send, so whoever needs that answer waits here.
import { RefloatError, textOf } from '../../core/errors.ts';
import { absenceCountsFrom } from '../../core/ledger.ts';
import { say } from '../../core/sentences/index.ts';
import { type Found, type Sought, findRecords } from '../../engine/ledger/find.ts';
import { keepOwnRecords } from '../../engine/ledger/own-records.ts';
import { takeTurn } from '../../engine/ledger/pace.ts';
import type { Flow } from '../../engine/model.ts';
import type { EventScope } from '../../core/payload.ts';
import { withCall } from '../../io/call.ts';
import { sleep } from '../../io/clock.ts';
import type { LedgerEntry } from '../../store/ops/ledger.ts';
import type { FlowContext } from '../flow-context.ts';
import { hintOf } from '../problem.ts';
import { listedAmong } from './destination-end.ts';

export interface Wanted extends Sought {
  /** A read that begins earlier may miss its last send. */
  countsFrom: number;
  /** False while the records still show what that send was to change. */
  isUpToDate?: ((records: unknown[]) => Promise<boolean>) | undefined;
}

export interface Sighting extends Found {
  beganAt: number;
}

export interface Looking {
  /** How far back a `list` is read. */
  from: number | undefined;
  /** Where a first, cheaper listing starts, whose silence proves nothing. */
  firstFrom?: number | undefined;
  /** What `find` misses is also looked for in the `list`. */
  usesBoth?: boolean | undefined;
  /** The source's events, for keys that have no job. */
  scopes?: Map<string, EventScope> | undefined;
  signal?: AbortSignal | undefined;
}

const MOST_FINDS_AT_ONCE = 8;
const FIRST_WAIT_MS = 250;
/** For more keys than this, asking early would cost more than it could save. */
const MOST_ASKED_EARLY = 50;

/** When a read begins to count for a key, which may have no job. */
export function countsFrom({ policy }: Flow, entry: LedgerEntry | undefined): number {
  // The server that was lost may have been sending any key until the restore.
  const sends = [entry?.progress ?? {}, { lastSentAt: policy.restoredAt }];
  return Math.ceil(Math.max(...sends.map((progress) => absenceCountsFrom(progress, policy.destination))));
}

/** Finds keys within the destination's concurrency and rate. It throws if any of them cannot be told. */
async function findAll(
  { engine, flow: { destination } }: FlowContext,
  keys: Sought[],
  signal: AbortSignal | undefined,
) {
  const { timeoutMs, concurrency, rate } = destination.policy;
  const found = new Map<string, Found>();
  const left = keys.toReversed();
  const work = async () => {
    for (let sought = left.pop(); sought; sought = left.pop()) {
      const { key } = sought;
      try {
        found.set(
          key,
          await findRecords(destination, sought, async (find) => {
            await takeTurn(engine, destination, signal);
            return withCall({ timeoutMs, signal, clock: engine.clock }, find);
          }),
        );
      } catch (cause) {
        left.length = 0;
        const message = say('reconcile.findFailed', { key, problem: textOf(cause) });
        throw new RefloatError('lookup_failed', message, { hint: hintOf(cause), cause });
      }
    }
  };
  await Promise.all(Array.from({ length: rate ? 1 : Math.min(concurrency, MOST_FINDS_AT_ONCE) }, work));
  return found;
}

async function listAll(context: FlowContext, keys: Sought[], { from, signal }: Looking): Promise<Map<string, Found>> {
  const spellings = new Set(keys.flatMap(({ key, sentAs }) => [key, sentAs ?? key]));
  const listed = await listedAmong(context, spellings, { from }, signal);
  return new Map(
    keys.map(({ key, sentAs = key }) => [
      key,
      { records: listed.get(key) ?? [], isUnclear: !listed.has(key) && listed.has(sentAs) },
    ]),
  );
}

async function readOnce(context: FlowContext, keys: Sought[], looking: Looking): Promise<Map<string, Found>> {
  const { engine, flow } = context;
  const { finder, reader } = flow.destination;
  const found = await (finder ? findAll(context, keys, looking.signal) : listAll(context, keys, looking));
  await keepOwnRecords(engine, flow, found, {
    isAll: finder ? (finder.givesAll ?? false) : true,
    scopes: looking.scopes,
  });
  const isMissed = ({ key }: Sought) =>
    found.get(key)?.records.length === 0 && (looking.usesBoth || found.get(key)?.isUnclear);
  const missed = finder && reader ? keys.filter(isMissed) : [];
  if (missed.length === 0) return found;
  const listed = await listAll(context, missed, looking);
  await keepOwnRecords(engine, flow, listed, { isAll: true, scopes: looking.scopes });
  for (const [key, second] of listed)
    if (second.records.length > 0 || looking.from === undefined) found.set(key, second);
  return found;
}

/** Reads until each key has been seen, or has been missed by a read that counts. */
export async function lookFor(
  context: FlowContext,
  wanted: Wanted[],
  looking: Looking,
): Promise<Map<string, Sighting>> {
  const { engine, flow } = context;
  const sightings = new Map<string, Sighting>();
  let isPartial = looking.firstFrom !== undefined && !flow.destination.finder;
  let pending = wanted;
  for (let waitMs = FIRST_WAIT_MS; pending.length > 0; waitMs *= 4) {
    const beganAt = await engine.store.now();
    const found = await readOnce(context, pending, isPartial ? { ...looking, from: looking.firstFrom } : looking);
    const unsettled: Wanted[] = [];
    for (const each of pending) {
      const { records, isUnclear } = found.get(each.key) as Found;
      sightings.set(each.key, { records, isUnclear, beganAt });
      const isSeen = records.length > 0 && ((await each.isUpToDate?.(records)) ?? true);
      if (!isSeen && (isPartial || beganAt < each.countsFrom)) unsettled.push(each);
    }
    pending = unsettled;
    const lastDue = pending.reduce((last, each) => Math.max(last, each.countsFrom), 0);
    const isCheap = !flow.destination.finder || pending.length <= MOST_ASKED_EARLY;
    const ms = Math.min(isCheap ? waitMs : Infinity, lastDue - (await engine.store.now()));
    if (ms > 0 && !isPartial) await sleep(engine.clock, ms, looking.signal, 'awaited');
    isPartial = false;
  }
  return sightings;
}
