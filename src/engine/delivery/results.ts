import { bodyText } from '../../core/body.ts';
import type { Ending, Result } from '../../core/job.ts';
import { stringifyJson } from '../../core/json.ts';
import { clip, digestOf, storableText } from '../../core/key.ts';
import { because, reasonOf, type Failure } from '../../core/outcome.ts';
import { mapWords, say } from '../../core/sentences/index.ts';
import type { Attempt } from './attempt.ts';
import type { Engine } from '../model.ts';

const LONGEST_REASON = 1000;
const LONGEST_REPLY = 2000;
const LONGEST_SENT = 8000;
const LONGEST_RESULT = 256 * 1024;
const LONGEST_RECEIPT = 8192;
const KINDS =
  /^(done|accepted|unavailable|doubt|invalid|misconfigured|found|unchanged|lookup-failed|unsafe|unreadable|stuck|interrupted|renewed|unproved|early|unmet)$/;

const finite = (value: unknown) => (Number.isFinite(value) ? Math.max(0, Math.ceil(value as number)) : undefined);

/** Cut generously first, so that a huge text is not searched and a secret is not cut in half. */
const kept = (text: string, length: number, redact: (text: string) => string) =>
  clip(redact(text.slice(0, length * 4)), length);

/** It was not tried, and comes round again. */
const isPutOff = ({ kind }: Ending) => kind === 'renewed' || kind === 'unproved' || kind === 'early';

/** A result is kept whole or not at all. One that is not kept is looked up when it is needed. */
function storableResult(ending: Ending, redact: (text: string) => string): string | undefined {
  if (!('result' in ending) || ending.result === undefined) return undefined;
  try {
    const json = stringifyJson(ending.result);
    return json.length <= LONGEST_RESULT ? redact(json) : undefined;
  } catch {
    return undefined;
  }
}

/** An ending that can be stored, whatever a destination or a user's connector put in it. */
function storable(ending: Ending, redact: (text: string) => string): Ending {
  const { kind, status, reply, reason, receipt, retryAfterMs, pollAfterMs, stillWorking, final } = ending as Record<
    string,
    unknown
  >;
  if (typeof kind !== 'string' || !KINDS.test(kind)) return { kind: 'doubt', ...because(say('reason.noOutcome')) };
  if (isPutOff(ending)) return ending;
  const words = (text: unknown, length: number) => (typeof text === 'string' ? kept(text, length, redact) : undefined);
  const clean: Record<string, unknown> = { kind, status: finite(status), reply: words(reply, LONGEST_REPLY) };
  if (kind === 'accepted')
    Object.assign(clean, { receipt: String(receipt).slice(0, LONGEST_RECEIPT), pollAfterMs: finite(pollAfterMs) });
  if (kind !== 'done' && kind !== 'accepted' && kind !== 'found' && kind !== 'unchanged') {
    const why = typeof reason === 'string' ? reasonOf(ending as Failure) : kind;
    const wait = retryAfterMs === Infinity ? Number.MAX_SAFE_INTEGER : finite(retryAfterMs);
    Object.assign(clean, {
      ...because(mapWords(why, (text) => words(text, LONGEST_REASON) ?? '')),
      retryAfterMs: wait,
      stillWorking: Boolean(stillWorking),
      final: Boolean(final),
      isLasting: ending.kind === 'unavailable' && ending.isLasting === true,
      step: ending.kind === 'unsafe' ? ending.step : undefined,
    });
  }
  return clean as unknown as Ending;
}

function spansOf(spans: Map<string, number>): Record<string, number> {
  const rounded: Record<string, number> = {};
  for (const [label, ms] of spans)
    if (Number.isFinite(ms)) rounded[storableText(label.slice(0, 120))] = Math.round(ms * 100) / 100;
  return rounded;
}

const loggedRequests = new WeakSet<object>();

/** A relay's request can hold thousands of batches, and its log may share its disk. */
function isWorthALine({ batch, definition }: Attempt): boolean {
  if (!batch || definition.policy.mode !== 'stream') return true;
  const isFirst = !loggedRequests.has(batch);
  loggedRequests.add(batch);
  return isFirst;
}

/** What the store is told of a try. Only what is set is copied, since results cross to another thread. */
export function resultOf(engine: Engine, attempt: Attempt, ending: Ending, startedAt: number, ms: number): Result {
  const result: Result = { id: attempt.id, startedAt, ms };
  const { redact } = engine.secrets;
  if (ending.kind === 'done') {
    if (ending.status !== undefined) result.status = finite(ending.status);
    if (typeof ending.reply === 'string' && ending.reply !== '')
      result.reply = kept(ending.reply, LONGEST_REPLY, redact);
  } else {
    result.ending = storable(ending, redact);
    if (attempt.wasSent && (ending.kind === 'invalid' || ending.kind === 'misconfigured'))
      result.refused = digestOf(attempt.body);
  }
  if (attempt.wasSent && attempt.isRewritten) result.sent = kept(bodyText(attempt.body), LONGEST_SENT, redact);
  if (result.sent?.endsWith('…')) result.sentDigest = digestOf(attempt.body);
  const { mode, isAwaited } = attempt.definition.policy;
  if (isAwaited) result.result = storableResult(ending, redact);
  if (attempt.claim.lane !== null) result.lane = attempt.claim.lane;
  else if (ending.kind === 'done' && !attempt.claim.progress && mode !== 'latest') result.plainIn = attempt.flow;
  if (result.plainIn && mode === 'stream') result.streamedBytes = attempt.claim.size;
  attempt.endSpans();
  if (attempt.spans) result.spans = spansOf(attempt.spans);
  if (attempt.timedOut) result.timedOut = true;
  if (attempt.digest) result.digest = attempt.digest;
  if (attempt.fallbacks) result.fallbacks = attempt.fallbacks;

  const { flow, id: job } = attempt;
  if (result.ending && 'reason' in result.ending && isWorthALine(attempt)) {
    // The reason can quote the payload, so it stays in the store.
    engine.log.warn(
      { flow, job, attempt: attempt.attempt, outcome: ending.kind, status: ending.status },
      'An attempt failed',
    );
  }
  if (isPutOff(ending)) return result;
  for (const listener of engine.tryListeners) {
    listener({
      flow,
      job,
      attempt: attempt.attempt,
      outcome: ending.kind,
      startedAt: engine.clock.now() - ms,
      ms,
      spans: result.spans,
    });
  }
  return result;
}
