import { nextGeneration, wayToSend } from '../../core/doubt.ts';
import { RefloatError, messageOf } from '../../core/errors.ts';
import type { Ending } from '../../core/job.ts';
import { stringifyJson } from '../../core/json.ts';
import { digestOf } from '../../core/key.ts';
import { because } from '../../core/outcome.ts';
import { EventScope } from '../../core/payload.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import { say, type Sentence } from '../../core/sentences/index.ts';
import { TimeoutError, withCall } from '../../io/call.ts';
import type { Attempt } from './attempt.ts';
import type { Engine, JobCall } from '../model.ts';
import { findRecords, outgoingPayload } from './outgoing.ts';

/** Runs a read on the attempt's behalf, under a timeout of its own, so that it cannot eat into the send's. */
export function readFor<T>(engine: Engine, attempt: Attempt, work: (call: JobCall) => Promise<T>): Promise<T> {
  const limits = {
    timeoutMs: attempt.definition.policy.destination.timeoutMs,
    signal: attempt.signal,
    clock: engine.clock,
  };
  return withCall(limits, (call) =>
    work({
      signal: call.signal,
      onAbort: (listener) => call.onAbort(listener),
      record: (label, ms) => attempt.record(label, ms),
      begin: (label) => attempt.begin(label),
      ageMs: attempt.ageMs,
      usedFallback: (lookup) => attempt.usedFallback(lookup),
    }),
  );
}

const FOUND_BETWEEN_STEPS = say('reason.foundBetweenSteps');

function whyUnsafe({ idempotency }: DestinationPolicy, attempt: Attempt): Sentence {
  if (attempt.progress.doubt === 'filed') return say('reason.perhapsSentUnrecorded');
  return say(idempotency === 'key' ? 'reason.keyExpired' : 'reason.repeatMayHarm');
}

async function settleDoubt(engine: Engine, attempt: Attempt, now: number): Promise<Ending | undefined> {
  const { destination } = attempt.definition;
  const way = wayToSend(attempt.progress, destination.policy, now);
  if (way === 'send') return undefined;
  if (way === 'ask') return { kind: 'unsafe', ...because(whyUnsafe(destination.policy, attempt)) };
  try {
    const records = await readFor(engine, attempt, (call) => findRecords(destination, attempt.key, call));
    if (records.length === 0) attempt.clearedAs = nextGeneration(attempt.progress, now);
    else if (await destination.hasSteps?.(attempt.id)) return { kind: 'unsafe', ...because(FOUND_BETWEEN_STEPS) };
    else return { kind: 'found' };
    return undefined;
  } catch (error) {
    return { kind: 'lookup-failed', reason: `The look-up failed: ${messageOf(error)}` };
  }
}

/** Applies the flow's transform. A look-up that is down is the surroundings' fault; anything else is the data's. */
export async function transform(engine: Engine, attempt: Attempt): Promise<Ending | undefined> {
  const flow = attempt.definition;
  if (!flow.transform) return undefined;
  const scope = new EventScope(attempt.body, attempt.headers);
  try {
    attempt.replaceBody(
      stringifyJson(await readFor(engine, attempt, (call) => outgoingPayload(engine, flow, scope, call))),
    );
    return undefined;
  } catch (error) {
    const isData =
      (!flow.lookups && !(error instanceof TimeoutError) && !attempt.reason) ||
      (error instanceof RefloatError && ['expression_failed', 'unreadable_body'].includes(error.code));
    return { kind: isData ? 'unreadable' : 'unavailable', reason: messageOf(error) };
  }
}

export function needsPreparing(attempt: Attempt): boolean {
  const { transform, policy } = attempt.definition;
  return attempt.progress.doubt !== undefined || transform !== undefined || policy.destination.skipsUnchanged;
}

/** Everything before the send. Returns an ending if there is to be none. `now` is by the store's clock. */
export async function prepare(engine: Engine, attempt: Attempt, now: number): Promise<Ending | undefined> {
  const ending = (await settleDoubt(engine, attempt, now)) ?? (await transform(engine, attempt));
  if (ending || !attempt.definition.policy.destination.skipsUnchanged) return ending;
  attempt.digest = digestOf(`${attempt.definition.destination.fingerprint}${digestOf(attempt.body)}`);
  const isUnchanged = attempt.digest === attempt.claim.delivered && !attempt.progress.replayed && !attempt.inDoubt;
  return isUnchanged ? { kind: 'unchanged' } : undefined;
}
