import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import type { EventScope } from '../../core/payload.ts';
import { isWithdrawal } from '../../core/withdrawal.ts';
import type { Engine, Flow, JobCall } from '../model.ts';
import { readLinks, readsResult, resultOf } from './links.ts';

/** For a preview or a comparison, which cannot wait: a link that is not done has no result. */
async function resultsSoFar(engine: Engine, flow: Flow, scope: EventScope, call: JobCall) {
  const ownKey = typeof flow.key === 'function' ? toKey(await flow.key(scope)) : undefined;
  const results: Record<string, unknown> = {};
  for (const link of await readLinks(engine, flow, scope, ownKey ?? '?')) {
    const isWanted = link.state === 'done' && (flow.transform?.code !== undefined || readsResult(flow, link));
    if (isWanted) results[link.flow] = await resultOf(engine, flow, link, (find) => find(call));
  }
  return results;
}

/** The payload that a flow sends for an event. `call` is needed only by a flow that has look-ups or runs after another. */
export async function outgoingPayload(engine: Engine, flow: Flow, scope: EventScope, call: JobCall): Promise<unknown> {
  const whenGone = isWithdrawal(scope.headers) ? flow.whenGone : undefined;
  const { transform } = whenGone ?? flow;
  const lookups = whenGone?.usesLookups === false ? undefined : flow.lookups;
  if (!transform) return scope.body;
  let input =
    flow.after && !('after' in scope) ? scope.with({ after: await resultsSoFar(engine, flow, scope, call) }) : scope;
  if (lookups) {
    const values = Object.entries(lookups).map(async ([name, keyOf]) => {
      const key = toKey(await keyOf(scope));
      return [name, key === undefined ? undefined : await engine.lookups.get(name)?.get(key, call)] as const;
    });
    input = input.with({ lookups: Object.fromEntries(await Promise.all(values)) });
  }
  const payload = await transform(input);
  if (payload === undefined) throw new RefloatError('expression_failed', 'The transform gave nothing to send.');
  return payload;
}
