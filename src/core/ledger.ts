// What may be done for one key, from what was sent, what was answered and what a read has just seen.
// Workers, replays and reconciliations all ask `decide`, and none has a rule of its own.
import type { Entry, Progress, Terms } from './job.ts';
import type { DestinationPolicy, FlowPolicy } from './policy.ts';
import { DAY } from './units.ts';

/** What one read of the destination showed for a key. */
export interface Read {
  /** By the store's clock. */
  beganAt: number;
  /** The records that are this flow's own. */
  records: number;
  /** Whether the compared fields are as expected. Undefined where none was compared. */
  agrees?: boolean | undefined;
  /** It cannot vouch that there is none: a record may be another flow's, or the key could not be asked for whole. */
  isUnclear?: boolean | undefined;
}

export interface KeyRecord {
  progress: Progress;
  read?: Read | undefined;
  /** It is a dead letter because reconciling filed it, and holds no news of its own. */
  isFiled?: boolean | undefined;
  /** It is a dead letter because its data was refused. */
  isRefused?: boolean | undefined;
  /** Its handler has begun steps, so there may be work left even though its record exists. */
  hasSteps?: boolean | undefined;
  /** A person is replaying it: then the destination is read in whichever way it can be. */
  isAttended?: boolean | undefined;
  /** That person has accepted the risk of a duplicate. */
  isRiskAccepted?: boolean | undefined;
}

/** Why only a person can tell. */
export type Uncertainty =
  'harmful' | 'unrecorded' | 'expired' | 'otherTerms' | 'unclear' | 'steps' | 'step' | 'copies' | 'refused';

export type Decision =
  /** `isAnew`: its doubt is over, and it goes under a new Idempotency-Key. */
  | { to: 'send'; isAnew: boolean }
  | { to: 'update' | 'look' | 'close' }
  | { to: 'wait'; until: number }
  | { to: 'ask'; why: Uncertainty };

const SEND: Decision = { to: 'send', isAnew: false };
const SEND_ANEW: Decision = { to: 'send', isAnew: true };
const UPDATE: Decision = { to: 'update' };
const LOOK: Decision = { to: 'look' };
const CLOSE: Decision = { to: 'close' };
const ask = (why: Uncertainty): Decision => ({ to: 'ask', why });

export function termsOf({ address, idempotency, keyLifetimeMs }: DestinationPolicy): Terms {
  return { address, idempotency, keyLifetimeMs };
}

/** Searches lag behind writes, so "not there" counts only from a read that began at this moment or later. */
export function absenceCountsFrom({ lastSentAt, quietUntil = 0 }: Progress, { readLagMs }: DestinationPolicy): number {
  return Math.max(quietUntil, lastSentAt === undefined ? 0 : lastSentAt + readLagMs);
}

/** Why sending again could repeat an effect; undefined if it cannot. Both the earlier send and this one must allow it. */
function riskOfRepeat(progress: Progress, destination: DestinationPolicy, now: number): Uncertainty | undefined {
  const { doubt, firstSentAt = now, terms = termsOf(destination) } = progress;
  const { idempotency, timeoutMs } = destination;
  if (!doubt || (idempotency === 'upsert' && terms.idempotency === 'upsert')) return undefined;
  if (doubt === 'filed') return 'unrecorded';
  if (idempotency === 'none' || idempotency === 'find') return 'harmful';
  if (terms.idempotency !== idempotency || (terms.address ?? destination.address) !== destination.address)
    return 'otherTerms';
  // The key must still be remembered when the request lands, not only when it leaves.
  const lifetimeMs = Math.min(terms.keyLifetimeMs, destination.keyLifetimeMs);
  return now + Math.min(timeoutMs, lifetimeMs / 10) < firstSentAt + lifetimeMs ? undefined : 'expired';
}

/** Store format 1 kept neither the terms nor the time of a queued job's send, so its header may have meant nothing. */
const isUndated = ({ doubt, tries, terms, lastSentAt }: Progress) =>
  doubt === 'sent' && tries !== undefined && terms === undefined && lastSentAt === undefined;

function beforeReading(record: KeyRecord, { destination }: FlowPolicy, now: number): Decision {
  const { progress, isAttended } = record;
  const isUntried = progress.doubt === 'filed' && !progress.tries;
  const canLook = isAttended
    ? destination.canRead
    : destination.canFind && (destination.idempotency !== 'none' || isUntried);
  if (progress.isRepair && destination.canUpdate) return isAttended && canLook ? LOOK : ask('harmful');
  const risk = riskOfRepeat(progress, destination, now);
  if (risk) return canLook ? LOOK : ask(risk);
  if (destination.findsFirst && !isAttended) return LOOK;
  // Even an upsert may honour the header, and would answer with what it remembers instead of writing.
  if (destination.idempotency === 'upsert') return progress.doubt === 'filed' && isAttended ? SEND_ANEW : SEND;
  if (isUndated(progress) && canLook) return LOOK;
  // The destination may be repeating an error that it keeps under this header.
  if (!progress.doubt || !progress.isHeaderWorn || !isAttended) return SEND;
  return canLook ? LOOK : record.isRefused ? ask('refused') : SEND;
}

function whenPresent(
  record: KeyRecord,
  { records, agrees, isUnclear }: Read,
  policy: FlowPolicy,
  now: number,
): Decision {
  const { progress, isFiled } = record;
  const { destination } = policy;
  if (agrees === false && progress.isRepair && destination.canUpdate)
    return records > 1 ? ask('copies') : isUnclear ? ask('unclear') : UPDATE;
  // Such a record may be from before this job, whose whole purpose is to change it.
  const isChange =
    policy.mode !== 'once' || (destination.idempotency === 'upsert' && agrees !== true && !destination.findsFirst);
  if (isChange && !(isFiled && agrees !== false)) {
    const risk = riskOfRepeat(progress, destination, now);
    return risk ? (policy.mode === 'once' ? CLOSE : SEND_ANEW) : progress.doubt === 'filed' ? SEND_ANEW : SEND;
  }
  if (!record.hasSteps) return CLOSE;
  return riskOfRepeat(progress, destination, now) ? ask('steps') : SEND;
}

function whenAbsent(record: KeyRecord, read: Read, policy: FlowPolicy, now: number): Decision {
  const risk = riskOfRepeat(record.progress, policy.destination, now);
  if (read.isUnclear) return risk ? ask('unclear') : SEND;
  if (!record.progress.doubt) return SEND;
  // No read can be shown to be late enough, so it keeps its header.
  if (!risk && isUndated(record.progress)) return SEND;
  const until = absenceCountsFrom(record.progress, policy.destination);
  return read.beganAt >= until ? SEND_ANEW : { to: 'wait', until };
}

function byTheRecord(record: KeyRecord, policy: FlowPolicy, now: number): Decision {
  const { progress, read } = record;
  if (progress.record !== undefined && policy.destination.canUpdate) return UPDATE;
  if (progress.cutStep !== undefined) return ask('step');
  if (!read) return beforeReading(record, policy, now);
  return read.records > 0 ? whenPresent(record, read, policy, now) : whenAbsent(record, read, policy, now);
}

/** @example decide({ progress: { doubt: 'sent' }, read: { beganAt: now, records: 1 } }, policy, now) // { to: 'close' } */
export function decide(record: KeyRecord, policy: FlowPolicy, now: number): Decision {
  const decision = byTheRecord(record, policy, now);
  if (decision.to !== 'ask' || !record.isRiskAccepted) return decision;
  // Sending a repair as a new record would be no risk of a duplicate, but a certainty.
  return record.progress.isRepair && record.read?.records !== 0 ? decision : SEND_ANEW;
}

/** Longer than senders go on repeating an event. */
const REPEATS_FOR_MS = 7 * DAY;

/** The store has been restored so lately that what it forgot may still come again. */
export const followsRestore = ({ restoredAt }: FlowPolicy, now: number) =>
  now < (restoredAt ?? -Infinity) + REPEATS_FOR_MS;

/** The doubt of a key that may have been sent since the backup, where no read can tell. Undefined where one can. */
export function forgottenProgress(policy: FlowPolicy, now: number): Progress | undefined {
  const { destination, backedUpAt } = policy;
  // Under `none` no recovery runs, so a list alone would go unread.
  const isRead = destination.idempotency === 'none' ? destination.canFind : destination.canRead;
  if (!followsRestore(policy, now) || isRead || destination.idempotency === 'upsert') return undefined;
  return { doubt: 'sent', terms: termsOf(destination), firstSentAt: backedUpAt, hasUnknownSteps: true };
}

/** The progress that a new key starts with. One that the destination may have from before is looked for first. */
export function firstProgress({ mayBeThere }: Entry, policy: FlowPolicy, now: number): Progress | undefined {
  const { restoredAt, keysLostAt = -Infinity } = policy;
  if (!mayBeThere && !followsRestore(policy, now) && now >= keysLostAt + REPEATS_FOR_MS) return undefined;
  // The server that was lost may have been sending until the restore.
  const progress: Progress = { doubt: 'filed', lastSentAt: restoredAt };
  return decide({ progress }, policy, now).to === 'look' ? progress : undefined;
}

/** Progress under a new Idempotency-Key. */
export function withNewHeader(progress: Progress, now: number): Progress {
  const generation = Math.max(Math.floor(now), (progress.generation ?? 0) + 1);
  return { ...progress, generation, firstSentAt: undefined, refused: undefined, isHeaderWorn: undefined };
}

/** Progress once it is established that nothing was delivered. */
export function withoutDoubt(progress: Progress, now: number): Progress {
  const settled = { doubt: undefined, terms: undefined, unsureSince: undefined, sentAs: undefined };
  return { ...withNewHeader(progress, now), ...settled, isRepair: undefined };
}
