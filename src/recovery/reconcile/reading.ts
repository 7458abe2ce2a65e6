import { RefloatError, textOf } from '../../core/errors.ts';
import { isTruthy } from '../../core/expression.ts';
import { stringifyJson } from '../../core/json.ts';
import { digestOf, toKey } from '../../core/key.ts';
import type { Window } from '../../core/ports/reader.ts';
import { say } from '../../core/sentences/index.ts';
import { outgoingPayload } from '../../engine/delivery/outgoing.ts';
import { withCall } from '../../io/call.ts';
import type { KeyJoin } from '../../io/join/index.ts';
import type { FlowContext } from '../flow-context.ts';
import { allJobs } from '../stored-jobs.ts';
import { destinationRecords, requireHistory } from './destination-end.ts';
import { EmptyFields } from './empty-fields.ts';
import { type Item, keyValueOf, sourceItems } from './source-end.ts';
import { type Comparer, packFailure } from './comparer.ts';
import type { ReconcileOptions } from './types.ts';

/** One comparison of a flow's ends, while it runs. */
export interface Reading extends FlowContext, Pick<ReconcileOptions, 'signal' | 'onProgress'> {
  window: Window;
  startedAt: number;
  comparer: Comparer;
}

/** Starts the value of a record that the filter drops. No packed value starts so. The fields to blame follow. */
export const DROPPED = '\x1ef';
/** A listing up to this long is kept for filing. A longer one is read again. */
const MOST_KEPT = 5000;

/** The key under which an item is joined. A dropped record needs none of its own. */
export function joinKey(value: unknown, item: Item): string {
  return toKey(value) ?? `(no key) ${digestOf(stringifyJson(item.scope.body)).slice(0, 12)}`;
}

/** The compared fields of what the flow would send. If that cannot be built, why not. */
export async function packSent(
  { engine, flow, comparer, signal }: Pick<Reading, 'engine' | 'flow' | 'comparer' | 'signal'>,
  { scope }: Item,
): Promise<string> {
  const { connector, policy } = flow.destination;
  const limits = { timeoutMs: policy.timeoutMs, signal, clock: engine.clock };
  const usedFallback = (lookup: string) => {
    throw new RefloatError('lookup_failed', say('reconcile.lookupDown', { lookup }));
  };
  let payload: unknown;
  try {
    payload = await withCall(limits, (call) =>
      outgoingPayload(engine, flow, scope, Object.assign(call, { usedFallback })),
    );
  } catch (error) {
    if (!(error instanceof RefloatError) || !['expression_failed', 'unreadable_body'].includes(error.code)) throw error;
    return packFailure(textOf(error));
  }
  try {
    payload = connector.comparable?.(payload) ?? payload;
  } catch {
    // The destination would refuse it, so it is compared as it stands.
  }
  return comparer.pack('left', payload);
}

/** Adds the source to the join. Gives the items too, if they are few enough to keep. */
export async function readSource(reading: Reading, join: KeyJoin): Promise<Item[][] | undefined> {
  const { flow, settings, comparer, window, startedAt, signal } = reading;
  const { filter } = flow;
  const emptyFields = filter && new EmptyFields(filter);
  const isSentAsItIs = settings.fields.length === 0 || (!flow.transform && !flow.destination.connector.comparable);
  let kept: Item[][] | undefined = [];
  requireHistory('source', flow.source?.reader?.historyMs, window.from, startedAt);

  for await (const items of sourceItems(reading, window, signal)) {
    // Built side by side, so that their look-ups share batches.
    const building: Promise<void>[] = [];
    for (const item of items) {
      const place = ++comparer.read.source;
      try {
        let value = keyValueOf(flow, item);
        if (value instanceof Promise) value = await value;
        let passes = filter && !item.stored ? filter(item.scope) : true;
        if (passes instanceof Promise) passes = await passes;
        if (!isTruthy(passes)) {
          join.add('left', joinKey(value, item), DROPPED + (await emptyFields?.blame(item.scope)));
          continue;
        }
        emptyFields?.notePassed(item.scope);
        const key = toKey(value);
        if (key === undefined) {
          const rule = typeof flow.key === 'function' ? flow.key.text : say('reconcile.itsKey');
          throw new RefloatError('no_key', say('reconcile.noKey', { key: rule }));
        }
        if (isSentAsItIs) {
          const packed = settings.fields.length === 0 ? '' : comparer.pack('left', item.scope.body);
          join.add('left', key, typeof packed === 'string' ? packed : await packed);
        } else {
          const built = packSent(reading, item).then((packed) => join.add('left', key, packed));
          built.catch(() => {});
          building.push(built);
        }
      } catch (cause) {
        await Promise.allSettled(building);
        throw new RefloatError('unreadable_record', say('reconcile.badRecord', { place, problem: textOf(cause) }), {
          hint: say('reconcile.badRecordHint'),
        });
      }
    }
    await Promise.allSettled(building);
    await Promise.all(building);
    if (comparer.read.source > MOST_KEPT) kept = undefined;
    kept?.push(items);
    reading.onProgress?.({ stage: 'source', records: comparer.read.source });
  }
  if (comparer.read.source === 0 && flow.source?.reader) await refuseSilentSource(reading);
  return kept;
}

/** The source from a little before the window until now: a record that has changed since may have moved there. */
export function readAround(reading: Reading): AsyncGenerator<Item[]> {
  const { from } = reading.window;
  return sourceItems(reading, { from: from && from - reading.settings.marginMs }, reading.signal);
}

async function refuseSilentSource(reading: Reading): Promise<void> {
  const { engine, flow, window } = reading;
  const accepted = new Set<string>();
  for await (const jobs of allJobs(engine, { flow: flow.name, ...window })) {
    for (const { key, state, cause } of jobs) {
      if (state !== 'filtered' && cause !== 'missing' && cause !== 'unreadable') accepted.add(key);
    }
    if (accepted.size > 0) break;
  }
  if (accepted.size === 0) return;
  for await (const items of readAround(reading)) {
    for (const item of items) if (accepted.has(joinKey(await keyValueOf(flow, item), item))) return;
  }
  throw new RefloatError('empty_source', say('reconcile.silentSource'), {
    hint: say('reconcile.silentSourceHint'),
  });
}

/** Late and replayed work lands after the window, so this reads until now. */
export async function readDestination(reading: Reading, join: KeyJoin): Promise<void> {
  const { window, settings, comparer, signal } = reading;
  const from = window.from && window.from - settings.marginMs;
  for await (const { keys, records } of destinationRecords(reading, { from }, signal)) {
    for (let at = 0; at < keys.length; at++) {
      const packed = comparer.pack('right', records[at]);
      join.add('right', keys[at] as string, typeof packed === 'string' ? packed : await packed);
    }
    comparer.read.destination += keys.length;
    reading.onProgress?.({ stage: 'destination', records: comparer.read.destination });
  }
}
