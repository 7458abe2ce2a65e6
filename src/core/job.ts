import { type Body, bodyBytes } from './body.ts';
import type { Outcome } from './outcome.ts';
import type { Sentence, Text } from './sentences/index.ts';

export const JOB_STATES = ['waiting', 'running', 'awaiting', 'done', 'dead', 'filtered', 'superseded'] as const;
export type JobState = (typeof JOB_STATES)[number];

export const LETTER_STATES = ['pending', 'replayed', 'resolved', 'discarded'] as const;
export type LetterState = (typeof LETTER_STATES)[number];

/** Why a job became a dead letter. */
export const CAUSES = [
  'invalid',
  'unreadable',
  'misconfigured',
  'exhausted',
  'in-doubt',
  'held',
  'crashed',
  'stuck',
  'missing',
  'mismatched',
  'cancelled',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Sending it again as it is would fail in the same way. */
export function isDeadForItsData(cause: Cause | null): boolean {
  return cause === 'invalid' || cause === 'unreadable';
}

/** What a job has been through. It is empty for a job that was never tried, which is the usual case. */
export interface Progress {
  /** Every recorded try, through replays. */
  tries?: number;
  /** Attempts spent since it was last replayed. */
  spent?: number;
  /** `sent`: a try may have taken effect. `filed`: so may something that no Idempotency-Key of ours covers. */
  doubt?: 'sent' | 'filed' | undefined;
  /** Part of the Idempotency-Key. It rises to the moment at which it was established that nothing was delivered. */
  generation?: number | undefined;
  firstSentAt?: number | undefined;
  firstRefusedAt?: number | undefined;
  /** Until then the far side may still be working on an earlier try. */
  quietUntil?: number | undefined;
  crashes?: number | undefined;
  /** Since when its look-ups have been failing. */
  unsureSince?: number | undefined;
  awaiting?: { receipt: string; deadline: number; digest?: string | undefined } | undefined;
  replayed?: boolean;
  edited?: boolean;
}

/** An event on its way into one flow. */
export interface Entry {
  flow: string;
  /** Empty where none could be read. */
  key: string;
  body: Body;
  /** The digest of a body that filtered entries of one batch share. Only one of them brings it. */
  sharedAs?: string | undefined;
  /** As JSON. Absent for a plain JSON payload. */
  headers?: string | undefined;
  /** Absent for `add`. */
  origin?: 'webhook' | 'list' | undefined;
  /** Its `order` group. */
  group?: string | undefined;
  priority?: number | undefined;
  delayMs?: number | undefined;
  runAt?: number | undefined;
  version?: string | undefined;
  /** When the read that listed it began, by the store's clock. */
  arrivedAt?: number | undefined;
  /** Stored but not queued. */
  aside?: { cause: 'filtered' | 'unreadable' | 'missing' | 'mismatched'; reason: Text } | undefined;
}

export interface Admission {
  /** The job that now stands for this event; for a duplicate, the earlier one. */
  id: number;
  status: 'added' | 'duplicate' | 'conflict' | 'filtered' | 'superseded' | 'dead';
}

/** A job that one worker holds. */
export interface Claim {
  id: number;
  flow: string;
  key: string;
  /** Read it with `bodyOfClaim`. */
  body: Body;
  /** In bytes. */
  size: number;
  /** Where its text starts, if `body` is the texts of many claims, one after another. */
  textAt?: number | undefined;
  headers: string | null;
  lane: string | null;
  progress: Progress | null;
  /** In `latest` mode, how long before the claim this state arrived. */
  ageMs?: number;
  isRetry?: boolean;
  /** An incident's hold lets it through. */
  isPassed?: boolean;
  /** It has been present at several crashes. */
  isSuspect?: boolean;
  /** The digest of what was last delivered under its key. */
  delivered?: string | undefined;
}

export function bodyOfClaim({ body, size, textAt }: Claim): Body {
  return textAt === undefined ? body : bodyBytes(body).toString('utf8', textAt, textAt + size);
}

/** How a try ended: with the destination's outcome, or with something that the engine saw for itself. */
export type Ending =
  | Outcome
  | { kind: 'found' | 'unchanged'; status?: undefined; reply?: undefined }
  | {
      kind: 'lookup-failed' | 'unsafe' | 'unreadable' | 'stuck' | 'interrupted' | 'crashed' | 'held';
      reason: string;
      sentence?: Sentence | undefined;
      status?: undefined;
      reply?: undefined;
    };

export interface Result {
  id: number;
  /** By the store's clock. */
  startedAt: number;
  ms: number;
  /** Absent for a plain success. */
  ending?: Ending | undefined;
  /** Of a plain success. */
  status?: number | undefined;
  /** The flow, if this is a success at the first try of a job in no lane or stream. */
  plainIn?: string | undefined;
  lane?: string | undefined;
  /** Milliseconds by label. */
  spans?: Record<string, number> | undefined;
  /** A look-up found nothing before this send, which used this generation. */
  clearedAs?: number | undefined;
  isProbe?: boolean | undefined;
  timedOut?: boolean | undefined;
  /** Of the payload that was sent, for destinations that skip unchanged ones. */
  digest?: string | undefined;
  /** Look-ups whose fallback stood in for the real value. */
  fallbacks?: string[] | undefined;
}
