import { RefloatError } from '../../core/errors.ts';
import { isShortened, toKey, toWholeKey } from '../../core/key.ts';
import type { EventScope } from '../../core/payload.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { comparableKey, storedUuid } from '../../core/uuid.ts';
import type { ConfiguredDestination, Flow } from '../model.ts';

/** A key to look for, with the other ways in which the destination may know it. */
export interface Sought {
  key: string;
  /** Where `key` is a shortened one. */
  wholeKey?: string | undefined;
  /** The key that it was sent under, before the flow's `key` was changed. */
  sentAs?: string | undefined;
}

/** What the destination holds under a key. */
export interface Found {
  records: unknown[];
  /** It may hold one all the same. */
  isUnclear?: boolean | undefined;
}

/** The whole of a shortened key, from the event that it was made of. */
export async function wholeKeyOf({ key: rule }: Flow, key: string, scope: EventScope | undefined) {
  if (!isShortened(key) || typeof rule !== 'function' || !scope) return undefined;
  const value = await rule(scope);
  return toKey(value) === key ? toWholeKey(value) : undefined;
}

async function recordsUnder(destination: ConfiguredDestination, asked: string, call: Call): Promise<unknown[]> {
  const { finder, recordKey } = destination;
  if (!finder) throw new RefloatError('cannot_find', `The destination "${destination.name}" has no \`find\`.`);
  const records = await finder.find(asked, call);
  if (destination.trustsFinder) return records;
  const key = comparableKey(toKey(asked));
  const own: unknown[] = [];
  for (const record of records) if (comparableKey(toKey(await recordKey?.(record))) === key) own.push(record);
  if (own.length > 0 || records.length === 0) return own;
  throw new RefloatError('lookup_failed', say('reason.otherRecords', { key: recordKey?.text ?? '' }), {
    hint: say('reason.otherRecordsHint'),
  });
}

/** A destination may keep a UUID in lower case, and yet search for the very text that it is asked. */
function spellingsToAsk(key: string): string[] {
  const lower = key.toLowerCase();
  return lower !== key && storedUuid(key) ? [key, lower] : [key];
}

/**
 * Asks the destination's `find` for a key. Throws where the answer tells nothing. `request` runs each of the
 * requests that this may take.
 */
export async function findRecords(
  destination: ConfiguredDestination,
  { key, wholeKey, sentAs }: Sought,
  request: (find: (call: Call) => Promise<unknown[]>) => Promise<unknown[]>,
): Promise<Found> {
  const under = (asked: string) => request((call) => recordsUnder(destination, asked, call));
  // A request that names `{key}` has the shortened one.
  for (const asked of wholeKey === undefined ? spellingsToAsk(key) : [wholeKey, key]) {
    const records = await under(asked);
    if (records.length > 0) return { records };
  }
  if (wholeKey === undefined && isShortened(key)) return { records: [], isUnclear: true };
  // A record under the old key may be this job's, or that of whichever job has that key now.
  return { records: [], isUnclear: sentAs !== undefined && sentAs !== key && (await under(sentAs)).length > 0 };
}
