import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { Window } from '../../core/ports/reader.ts';
import { say } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import { formatDuration, MINUTE } from '../../core/units.ts';
import { takeTurn } from '../../engine/ledger/pace.ts';
import type { FlowContext } from '../flow-context.ts';
import { readPages } from '../reads.ts';
import { inFlowsSpelling } from './spellings.ts';

/** The earliest moment that a reader can still list, with a little room for the time that a run takes to start. */
export const historyStart = (historyMs: number, now: number): number => now - historyMs + MINUTE;

/** Refuses a read that would reach back past what the far side keeps, since it would end early in silence. */
export function requireHistory(
  end: 'source' | 'destination',
  historyMs: number | undefined,
  from: number | undefined,
  now: number,
) {
  if (historyMs === undefined || (from !== undefined && from >= now - historyMs)) return;
  throw new RefloatError(
    'past_history',
    say('reconcile.pastHistory', { end: say(`end.${end}`), span: formatDuration(historyMs) }),
    {
      hint: say('reconcile.pastHistoryHint', { time: describeTime(now - historyMs) }),
    },
  );
}

/** Lists the destination, giving each page's records with their keys. */
export async function* destinationRecords(context: FlowContext, window: Window, signal?: AbortSignal) {
  const { engine, flow } = context;
  const { reader, recordKey } = flow.destination;
  if (!reader) return;
  requireHistory('destination', reader.historyMs, window.from, engine.clock.now());
  let read = 0;
  await takeTurn(engine, flow.destination, signal);
  for await (const { records } of readPages(reader, window, signal)) {
    const keys: string[] = [];
    for (const record of records) {
      const value = recordKey?.(record);
      const key = toKey(value instanceof Promise ? await value : value);
      read++;
      if (key === undefined) {
        throw new RefloatError('no_key', say('reconcile.noRecordKey', { place: read, key: recordKey?.text ?? '' }), {
          hint: say('reconcile.noRecordKeyHint'),
        });
      }
      keys.push(key);
    }
    yield { keys: await inFlowsSpelling(context, keys), records };
    await takeTurn(engine, flow.destination, signal);
  }
}

/** The destination's records in a window that have one of these keys. */
export async function listedAmong(
  context: FlowContext,
  wanted: { has(key: string): boolean },
  window: Window,
  signal?: AbortSignal,
): Promise<Map<string, unknown[]>> {
  const found = new Map<string, unknown[]>();
  for await (const { keys, records } of destinationRecords(context, window, signal)) {
    keys.forEach((key, at) => wanted.has(key) && found.set(key, [...(found.get(key) ?? []), records[at]]));
  }
  return found;
}

export async function listsAnything(context: FlowContext, window: Window, signal?: AbortSignal): Promise<boolean> {
  for await (const { keys } of destinationRecords(context, window, signal)) if (keys.length > 0) return true;
  return false;
}
