import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { Window } from '../../core/ports/reader.ts';
import { describeTime } from '../../core/time.ts';
import { formatDuration } from '../../core/units.ts';
import { type Subject, readPages } from '../subject.ts';

/** Refuses a read that would reach back past what the far side keeps, since it would end early in silence. */
export function requireHistory(end: string, historyMs: number | undefined, from: number | undefined, now: number) {
  if (historyMs === undefined || (from !== undefined && from >= now - historyMs)) return;
  throw new RefloatError('past_history', `The ${end} lists only the last ${formatDuration(historyMs)}.`, {
    hint: `Start the window after ${describeTime(now - historyMs)}.`,
  });
}

/** Lists the destination, giving each page's records with their keys. */
export async function* destinationRecords({ engine, flow }: Subject, window: Window, signal?: AbortSignal) {
  const { reader, recordKey } = flow.destination;
  if (!reader) return;
  requireHistory('destination', reader.historyMs, window.from, engine.clock.now());
  let read = 0;
  for await (const { records } of readPages(reader, window, signal)) {
    const keys: string[] = [];
    for (const record of records) {
      const value = recordKey?.(record);
      const key = toKey(value instanceof Promise ? await value : value);
      read++;
      if (key === undefined) {
        throw new RefloatError(
          'no_key',
          `Record ${read} of the destination has no key: ${recordKey?.text} is missing or unusable.`,
          {
            hint: "Check the destination's `key`, or narrow its `list` to the records that this flow makes.",
          },
        );
      }
      keys.push(key);
    }
    yield { keys, records };
  }
}

/** The destination's records in a window that have one of these keys. */
export async function listedAmong(
  subject: Subject,
  wanted: { has(key: string): boolean },
  window: Window,
  signal?: AbortSignal,
): Promise<Map<string, unknown[]>> {
  const found = new Map<string, unknown[]>();
  for await (const { keys, records } of destinationRecords(subject, window, signal)) {
    keys.forEach((key, at) => wanted.has(key) && found.set(key, [...(found.get(key) ?? []), records[at]]));
  }
  return found;
}

export async function listsAnything(subject: Subject, window: Window, signal?: AbortSignal): Promise<boolean> {
  for await (const { keys } of destinationRecords(subject, window, signal)) if (keys.length > 0) return true;
  return false;
}
