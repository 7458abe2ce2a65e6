import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { EventScope } from '../../core/payload.ts';
import type { Engine, Flow, JobCall } from '../model.ts';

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
