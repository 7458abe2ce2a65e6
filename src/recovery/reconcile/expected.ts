import { RefloatError, textOf } from '../../core/errors.ts';
import type { EventScope } from '../../core/payload.ts';
import { say } from '../../core/sentences/index.ts';
import { isWithdrawal } from '../../core/withdrawal.ts';
import { outgoingPayload } from '../../engine/delivery/outgoing.ts';
import { withCall } from '../../io/call.ts';
import type { FlowContext } from '../flow-context.ts';
import { type Comparer, packFailure } from './comparer.ts';

export interface Comparing extends FlowContext {
  comparer: Comparer;
  signal?: AbortSignal | undefined;
}

async function packMapped({ engine, flow, comparer, signal }: Comparing, scope: EventScope): Promise<string> {
  const { connector, policy } = flow.destination;
  const limits = { timeoutMs: policy.timeoutMs, signal, clock: engine.clock };
  const usedFallback = (lookup: string) => {
    throw new RefloatError('lookup_failed', say('reconcile.lookupDown', { lookup }));
  };
  try {
    let payload = await withCall(limits, (call) =>
      outgoingPayload(engine, flow, scope, Object.assign(call, { usedFallback })),
    );
    try {
      payload = connector.comparable?.(payload) ?? payload;
    } catch {
      // The destination would refuse it, so it is compared as it stands.
    }
    if (isWithdrawal(scope.headers)) return await comparer.packWithdrawn(flow.whenGone?.removes ? undefined : payload);
    const hasWitness = flow.transform !== undefined || comparer.hasExpectations;
    return await (hasWitness ? comparer.packExpected(scope, payload) : comparer.pack('left', payload));
  } catch (error) {
    if (!(error instanceof RefloatError) || !['expression_failed', 'unreadable_body'].includes(error.code)) throw error;
    return packFailure(textOf(error));
  }
}

/** The compared fields as the destination should hold them for an event. If they cannot be built, why not. */
export function packExpected(comparing: Comparing, scope: EventScope): string | Promise<string> {
  const { flow, settings, comparer } = comparing;
  if (settings.fields.length === 0) return '';
  const isSentAsItIs = !flow.transform && !flow.destination.connector.comparable && !comparer.hasExpectations;
  return isSentAsItIs && !isWithdrawal(scope.headers)
    ? comparer.pack('left', scope.body)
    : packMapped(comparing, scope);
}

/** Whether a key's records hold what is expected of them. Undefined where no field is compared. */
export async function agrees(
  { settings, comparer }: Comparing,
  expected: string[],
  records: unknown[],
): Promise<boolean | undefined> {
  if (settings.fields.length === 0) return undefined;
  const right = [await comparer.pack('right', records[0])];
  return comparer.differingFields({ key: '', left: expected, right }).length === 0;
}
