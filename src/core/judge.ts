import { backoffMs, honouredWaitMs, LONGEST_RETRY_AFTER_MS, withJitter } from './backoff.ts';
import type { Standing } from './breaker.ts';
import type { Cause, Ending, Progress, Result } from './job.ts';
import { decide, termsOf, withoutDoubt } from './ledger.ts';
import { DONE, mayHaveActed, reasonOf, type Failure } from './outcome.ts';
import { isDoubtFree, longestWaitMs, type FlowPolicy } from './policy.ts';
import { say, type Text } from './sentences/index.ts';
import { MINUTE, SECOND } from './units.ts';

/** After this many crashes a job runs apart from other suspects, so that further crashes are its own. */
const CRASHES_TO_SUSPECT = 2;
const CRASHES_TO_GIVE_UP = 5;

export type Next =
  | { to: 'done'; progress: Progress }
  | { to: 'fresh' | 'retry' | 'suspect' | 'awaiting' | 'delayed'; at: number; progress: Progress }
  | { to: 'dead'; cause: Cause; reason: Text; progress: Progress };

export interface Circumstances {
  policy: FlowPolicy;
  standing: Standing;
  now: number;
  random: () => number;
}

function dead(cause: Cause, reason: Text, progress: Progress): Next {
  return { to: 'dead', cause, reason, progress: { ...progress, record: undefined, isHeaderWorn: progress.replayed } };
}

const needsPerson = (progress: Progress, { policy, now }: Circumstances) =>
  decide({ progress }, policy, now).to === 'ask';

/** A try has ended at `endedAt`, and may have taken effect. */
function inDoubt(progress: Progress, endedAt: number, { destination }: FlowPolicy): Progress {
  return {
    ...progress,
    doubt: progress.doubt ?? 'sent',
    terms: progress.terms ?? termsOf(destination),
    lastSentAt: Math.ceil(endedAt),
    // Unless a repeat is harmless, an update is checked before it is made again.
    record: isDoubtFree(destination) ? progress.record : undefined,
  };
}

function retry(at: number, progress: Progress): Next {
  const to = (progress.crashes ?? 0) >= CRASHES_TO_SUSPECT ? 'suspect' : 'retry';
  return { to, at: Math.max(at, progress.quietUntil ?? 0), progress };
}

function afterFailure(failure: Failure, before: Progress, circumstances: Circumstances): Next {
  const { policy, standing, now, random } = circumstances;
  const { destination } = policy;
  const spent = (before.spent ?? 0) + 1;
  const progress: Progress = { ...before, spent };
  const isLast = spent >= policy.retry.attempts;
  // The rest of a daily limit's wait is the whole destination's, where a person can end it.
  const asked = 'retryAfterMs' in failure ? Math.min(honouredWaitMs(failure), LONGEST_RETRY_AFTER_MS) : 0;
  const putOffMs = failure.kind === 'unavailable' ? failure.putOffMs : undefined;
  const retryAt = now + (putOffMs ?? (asked || backoffMs(policy.retry, spent, random)));
  const reason = reasonOf(failure);
  const gaveUp = say('reason.gaveUp', { attempts: spent, reason });

  if (failure.kind === 'invalid') return dead('invalid', reason, progress);
  if (failure.kind === 'doubt') {
    if (failure.stillWorking) progress.quietUntil = now + destination.timeoutMs;
    if (failure.final || needsPerson(progress, circumstances))
      return dead('in-doubt', say('reason.inDoubt', { reason }), progress);
    return isLast ? dead('exhausted', gaveUp, progress) : retry(retryAt, progress);
  }
  if (standing === 'held' && !needsPerson(progress, circumstances)) return retry(now, before);
  if (failure.kind === 'misconfigured') return dead('misconfigured', reason, progress);
  if (!isLast) return retry(retryAt, progress);

  // The last attempt is not spent while this may yet prove to be an outage or a rate limit.
  const mayBeOutage = putOffMs === undefined && (standing === 'alone' || before.tries === 1 || failure.status === 429);
  const hasTime = now - (before.firstRefusedAt ?? now) < destination.holdMs;
  return mayBeOutage && hasTime ? retry(retryAt, before) : dead('exhausted', gaveUp, progress);
}

/** The try was cut off by a crash or a shutdown, which is not the job's fault and spends no attempt. */
function afterCut(
  ending: Ending & { reason: string },
  endedAt: number,
  before: Progress,
  { policy, now }: Circumstances,
): Next {
  const { destination } = policy;
  const progress = inDoubt(before, endedAt, policy);
  if (ending.kind === 'crashed') progress.crashes = (before.crashes ?? 0) + 1;
  if ((progress.crashes ?? 0) >= CRASHES_TO_GIVE_UP) {
    return dead('crashed', say('reason.keptCrashing', { times: CRASHES_TO_GIVE_UP }), progress);
  }
  const { to } = decide({ progress }, policy, now);
  // A late write can only hurt after a `find`, or on top of a newer version.
  if (to !== 'send' || policy.mode === 'latest') progress.quietUntil = endedAt + destination.timeoutMs;
  return to === 'ask'
    ? dead('in-doubt', say('reason.inDoubt', { reason: reasonOf(ending) }), progress)
    : retry(now, progress);
}

function afterFailedFind(reason: Text, before: Progress, { policy, now, random }: Circumstances): Next {
  const progress = { ...before, unsureSince: before.unsureSince ?? now };
  const failingMs = now - progress.unsureSince;
  if (failingMs >= policy.destination.holdMs) {
    return dead('in-doubt', say('reason.findsFailed', { ms: failingMs, reason }), progress);
  }
  return retry(now + withJitter(Math.min(MINUTE, Math.max(SECOND, failingMs)), random), progress);
}

const WITHOUT_A_TRY = new Set<Ending['kind']>(['unsafe', 'held', 'renewed', 'unproved', 'early', 'unmet']);

/** Whether this ending is a new try, as opposed to the end of an accepted one or a decision without one. */
export function isNewTry(ending: Ending, before: Progress): boolean {
  return !before.awaiting && !WITHOUT_A_TRY.has(ending.kind);
}

/** Turns what happened to a job into what comes next. */
export function judge(result: Result, earlier: Progress, circumstances: Circumstances): Next {
  const { policy, now } = circumstances;
  const ending = result.ending ?? DONE;
  const progress: Progress = { ...earlier };
  if (isNewTry(ending, earlier)) {
    progress.tries = (earlier.tries ?? 0) + 1;
    // Only a try that may have been processed starts the life of the Idempotency-Key.
    if (ending.kind === 'unavailable') progress.firstRefusedAt ??= result.startedAt;
    else progress.firstSentAt ??= result.startedAt;
    if (!earlier.doubt) progress.terms = undefined;
  }
  progress.awaiting = undefined;

  if (policy.mode === 'stream' && 'reason' in ending && ending.kind !== 'invalid')
    return { to: 'fresh', at: now, progress };
  switch (ending.kind) {
    case 'done':
    case 'found':
    case 'unchanged':
      return { to: 'done', progress };
    case 'accepted': {
      const { deadlineMs, pollEveryMs } = policy.destination;
      const deadline = earlier.awaiting?.deadline ?? now + deadlineMs;
      const at =
        pollEveryMs === null ? deadline : Math.min(deadline, now + Math.ceil(ending.pollAfterMs ?? pollEveryMs));
      const terms = progress.terms ?? termsOf(policy.destination);
      const awaiting = {
        ...earlier.awaiting,
        receipt: ending.receipt,
        deadline,
        digest: earlier.awaiting?.digest ?? result.digest,
      };
      return { to: 'awaiting', at, progress: { ...progress, awaiting, terms } };
    }
    case 'renewed':
      return retry(now, withoutDoubt(progress, now));
    case 'unproved':
      return retry(ending.until ?? now, { ...progress, unsureSince: undefined });
    case 'early': {
      const { waitsUntil = now } = progress;
      const at = waitsUntil > now ? waitsUntil : now + longestWaitMs(policy);
      return { to: 'delayed', at, progress: { ...progress, waitsUntil: at } };
    }
    case 'unmet':
      return dead('unmet', reasonOf(ending), { ...progress, waitsUntil: undefined });
    case 'unreadable':
      return dead('invalid', reasonOf(ending), progress);
    case 'unsafe':
      return dead('in-doubt', reasonOf(ending), { ...progress, doubt: progress.doubt ?? 'sent', cutStep: ending.step });
    case 'held':
      return dead('held', reasonOf(ending), progress);
    case 'stuck':
      return dead('stuck', reasonOf(ending), inDoubt(progress, now, policy));
    case 'lookup-failed':
      return afterFailedFind(reasonOf(ending), progress, circumstances);
    case 'crashed':
    case 'interrupted':
      // Only a poll was cut off: the job itself is still with the destination.
      if (earlier.awaiting) return { to: 'awaiting', at: now, progress: earlier };
      return afterCut(ending, result.startedAt + result.ms, progress, circumstances);
    default:
      progress.crashes = undefined;
      if (mayHaveActed(ending)) return afterFailure(ending, inDoubt(progress, now, policy), circumstances);
      if (!progress.doubt) progress.refused = result.refused ?? progress.refused;
      return afterFailure(ending, progress, circumstances);
  }
}
