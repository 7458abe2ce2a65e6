import { type Cause, type Entry, type JobState, type Progress, isDeadForItsData } from './job.ts';
import { withNewHeader } from './ledger.ts';
import type { FlowPolicy } from './policy.ts';
import { compareVersions } from './version.ts';

/** The job that currently stands for a key. */
export interface Holder {
  state: JobState;
  /** Of a dead letter that is still open. */
  openCause: Cause | null;
  isCancelled: boolean;
  isErased: boolean;
  hasPayload: boolean;
  /** It is only a key that a read found at the destination. */
  isRemembered: boolean;
  digest: string | undefined;
  version: string | undefined;
  arrivedAt: number;
  /** When its last try ended. */
  triedAt: number;
  progress: Progress;
}

/**
 * What becomes of an event whose key is known. `stale`: superseded on arrival. `replace`: it takes the key.
 * `reopen`: the holder goes back to being a dead letter.
 */
export type Ruling = 'duplicate' | 'conflict' | 'stale' | 'replace' | 'reopen';

export function isFiling(entry: Entry): boolean {
  return entry.aside?.cause === 'missing' || entry.aside?.cause === 'mismatched';
}

function compareToHolder({ version }: Entry, holder: Holder): number {
  if (version === undefined) return 0;
  return holder.version === undefined ? 1 : compareVersions(version, holder.version);
}

function isOlder(entry: Entry, holder: Holder): boolean {
  const byVersion = holder.version === undefined ? 0 : compareToHolder(entry, holder);
  return byVersion === 0 ? entry.arrivedAt !== undefined && entry.arrivedAt < holder.arrivedAt : byVersion < 0;
}

function ruleOnFiling(entry: Entry, isSame: boolean, holder: Holder, policy: FlowPolicy, now: number): Ruling {
  const wasOnItsWay = holder.triedAt >= (entry.arrivedAt ?? now);
  // Another flow's newer version overtook it, and now the source has that version too.
  if (holder.state === 'superseded') return 'replace';
  if (holder.state !== 'done' || holder.isErased || wasOnItsWay) return 'duplicate';
  // A record is corrected to what the source holds now.
  const wantsNewest = policy.mode === 'latest' || entry.aside?.cause === 'mismatched';
  const isNewer = wantsNewest && !isSame && !isOlder(entry, holder);
  return holder.hasPayload && !isNewer ? 'reopen' : 'replace';
}

function ruleOnLatest(entry: Entry, isSame: boolean, holder: Holder): Ruling {
  const byVersion = compareToHolder(entry, holder);
  if (entry.isResent && isSame && !holder.isErased && (holder.state === 'done' || holder.openCause)) return 'replace';
  if (isSame && byVersion <= 0 && !(holder.isCancelled && entry.origin === undefined)) {
    // With no version, the same content may be a bare "this changed", whose handler reads the state itself.
    // And a webhook's meaning may be in its headers.
    const isWaitingAlready = holder.state === 'waiting' && entry.origin === undefined;
    if (isWaitingAlready || entry.origin === 'list' || entry.version !== undefined) return 'duplicate';
  }
  return isOlder(entry, holder) ? 'stale' : 'replace';
}

export function rule(entry: Entry, digest: string, holder: Holder, policy: FlowPolicy, now: number): Ruling {
  const isSame = digest === holder.digest;
  if (isFiling(entry)) return ruleOnFiling(entry, isSame, holder, policy, now);
  if (policy.mode === 'latest') return ruleOnLatest(entry, isSame, holder);
  if (holder.isCancelled && entry.origin === undefined) return 'replace';
  if (holder.openCause === 'missing' && !holder.progress.tries && !(isSame && entry.origin === 'list'))
    return 'replace';
  if (isSame || holder.isErased || holder.isRemembered) return 'duplicate';
  return isDeadForItsData(holder.openCause) ? 'replace' : 'conflict';
}

/** What a job takes on from the unfinished one that it replaces: doubt belongs to the key. */
export function inherit(old: Progress, policy: FlowPolicy, now: number): Progress {
  const { doubt, terms, sentAs, generation, firstSentAt, lastSentAt, quietUntil, hasUnknownSteps, cutStep } = old;
  if (policy.mode === 'latest')
    return { doubt, terms, lastSentAt, quietUntil, replayed: old.replayed, isBack: old.isBack };
  // Filing alone must not hold up an event that would have been sent had nobody reconciled.
  const wasOnlyFiled = doubt === 'filed' && !old.tries && !hasUnknownSteps && !policy.destination.canFind;
  const steps = { hasUnknownSteps, cutStep, redoBefore: old.redoBefore };
  if (doubt && !wasOnlyFiled)
    return { doubt, terms, sentAs, generation, firstSentAt, lastSentAt, quietUntil, ...steps };
  return old.tries || generation ? withNewHeader({ generation, ...steps }, now) : {};
}
