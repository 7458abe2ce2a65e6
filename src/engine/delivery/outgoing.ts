import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { EventScope } from '../../core/payload.ts';
import type { Call } from '../../core/ports/runtime.ts';
import type { Engine, Flow, JobCall, ConfiguredDestination } from '../model.ts';

/** The payload that a flow sends for an event. `call` is needed only by a flow that has look-ups. */
export async function outgoingPayload(
  engine: Pick<Engine, 'lookups'>,
  flow: Flow,
  scope: EventScope,
  call: JobCall,
): Promise<unknown> {
  const { transform, lookups } = flow;
  if (!transform) return scope.body;
  let input: unknown = scope;
  if (lookups) {
    const values = Object.entries(lookups).map(async ([name, keyOf]) => {
      const key = toKey(await keyOf(scope));
      return [name, key === undefined ? undefined : await engine.lookups.get(name)?.get(key, call)] as const;
    });
    input = scope.with({ lookups: Object.fromEntries(await Promise.all(values)) });
  }
  const payload = await transform(input);
  if (payload === undefined) throw new RefloatError('expression_failed', 'The transform gave nothing to send.');
  return payload;
}

/** The destination's records for a key: none means absent. Throws where that cannot be told. */
export async function findRecords(destination: ConfiguredDestination, key: string, call: Call): Promise<unknown[]> {
  const { finder, recordKey } = destination;
  if (!finder) throw new RefloatError('cannot_find', `The destination "${destination.name}" has no \`find\`.`);
  const records = await finder.find(key, call);
  if (destination.trustsFinder) return records;
  const own: unknown[] = [];
  for (const record of records) if (toKey(await recordKey?.(record)) === key) own.push(record);
  if (own.length === 0 && records.length > 0) {
    throw new RefloatError('lookup_failed', `The answer holds only records whose ${recordKey?.text} is not this key.`, {
      hint: "Check that the destination's `find` filters by {key}, and that its `key` names the right field.",
    });
  }
  return own;
}
