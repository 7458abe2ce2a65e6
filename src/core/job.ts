import { type Body, bodyBytes } from './body.ts';
import type { Outcome } from './outcome.ts';
import type { Idempotency } from './ports/destination.ts';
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
  'unmet',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Sending it again as it is would fail in the same way. */
export function isDeadForItsData(cause: Cause | null): boolean {
  return cause === 'invalid' || cause === 'unreadable';
}

/** The terms on which a try was sent. Its doubt is judged by these, whatever the config says later. */
export interface Terms {
  /** Undefined for a send by a release that did not record it. */
  address: string | undefined;
  idempotency: Idempotency;
  keyLifetimeMs: number;
}

/** The job of an earlier flow that another runs `after`. */
export interface Link {
  flow: string;
  key: string;
}

/** What a job has been through. It is empty for a job that was never tried, which is the usual case. */
export interface Progress {
  /** Every recorded try, through replays. */
  tries?: number;
  /** Attempts spent since it was last replayed. */
  spent?: number;
  /** `sent`: a try may have taken effect. `filed`: so may something that no Idempotency-Key of ours covers. */
  doubt?: 'sent' | 'filed' | undefined;
  terms?: Terms | undefined;
  /** The key that it had when it was sent, before the flow's `key` was changed. */
  sentAs?: string | undefined;
  /** When the last try that may have taken effect ended. */
  lastSentAt?: number | undefined;
  /** The digest of what was plainly refused under its present Idempotency-Key. */
  refused?: string | undefined;
  /** It has been replayed under that key, and has failed again. */
  isHeaderWorn?: boolean | undefined;
  /** The destination holds other values, which `update` is to correct. */
  isRepair?: boolean | undefined;
  /** The record to update, as JSON. */
  record?: string | undefined;
  /** A step that may have taken effect, and must not run again unasked. */
  cutStep?: string | undefined;
  /** Steps that a person has told to run, whatever is unknown about them. */
  mayRun?: string[] | undefined;
  /** Steps from before this moment made what the destination has since lost. */
  redoBefore?: number | undefined;
  /** Steps may have run of which the store has no record. */
  hasUnknownSteps?: boolean | undefined;
  /** It was closed because a read found its record, and not on a person's word. */
  wasFound?: boolean | undefined;
  /** Part of the Idempotency-Key. It rises to the moment at which it was established that nothing was delivered. */
  generation?: number | undefined;
  firstSentAt?: number | undefined;
  firstRefusedAt?: number | undefined;
  /** Until then the far side may still be working on an earlier try. */
  quietUntil?: number | undefined;
  crashes?: number | undefined;
  /** Since when `find` has been failing for it. */
  unsureSince?: number | undefined;
  awaiting?: { receipt: string; deadline: number; digest?: string | undefined; renewedByMs?: number } | undefined;
  /** Until then it waits for a link that has not come. */
  waitsUntil?: number | undefined;
  /** Its key was withdrawn, and has come back. */
  isBack?: boolean | undefined;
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
  /** A list gave it to a flow that is new to its destination, which may have it from before. */
  mayBeThere?: boolean | undefined;
  /** The first job that it runs after. */
  link?: Link | undefined;
  /** Its key was given with it, so the flow's `key` says nothing about it. */
  hasOwnKey?: boolean | undefined;
  /** It was taken without asking the filter. */
  isWanted?: boolean | undefined;
  /** When the read that listed it began, by the store's clock. */
  arrivedAt?: number | undefined;
  /** Part of a whole catalogue. Unless it changes a known key, it goes behind live changes. */
  isLoad?: boolean | undefined;
  /** It is sent even if its key already has this state. */
  isResent?: boolean | undefined;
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
  /** The same for bytes. */
  bytesAt?: number;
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

export function bodyOfClaim({ body, size, textAt, bytesAt }: Claim): Body {
  if (bytesAt !== undefined) return bodyBytes(body).subarray(bytesAt, bytesAt + size);
  return textAt === undefined ? body : bodyBytes(body).toString('utf8', textAt, textAt + size);
}

/** How a try ended: with the destination's outcome, or with something that the engine saw for itself. */
export type Ending =
  | Outcome
  | { kind: 'found' | 'unchanged'; result?: unknown; status?: undefined; reply?: undefined }
  /** A job that it runs after is not done yet. */
  | { kind: 'early'; link: Link; status?: undefined; reply?: undefined }
  /** `renewed`: it needs a new Idempotency-Key, which is stored before it is used. `unproved`: it was looked for too soon. */
  | { kind: 'renewed' | 'unproved'; until?: number | undefined; status?: undefined; reply?: undefined }
  | {
      kind: 'lookup-failed' | 'unsafe' | 'unreadable' | 'stuck' | 'interrupted' | 'crashed' | 'held' | 'unmet';
      reason: string;
      sentence?: Sentence | undefined;
      /** For `unsafe`: the step that was cut off. */
      step?: string | undefined;
      /** For `lookup-failed`: the pause that a 429 asked for. */
      retryAfterMs?: number | undefined;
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
  reply?: string | undefined;
  /** What went out, where that is not the payload as it came. */
  sent?: string | undefined;
  /** Of all of it, where `sent` is only its start. */
  sentDigest?: string | undefined;
  /** For the flows that run after this one, as JSON. */
  result?: string | undefined;
  /** The digest of what was refused. */
  refused?: string | undefined;
  /** The flow, if this is a success at the first try of a job in no lane or stream. */
  plainIn?: string | undefined;
  /** With `plainIn`, the size of a stream's batch, of which nothing is kept. */
  streamedBytes?: number;
  lane?: string | undefined;
  /** Milliseconds by label. */
  spans?: Record<string, number> | undefined;
  isProbe?: boolean | undefined;
  timedOut?: boolean | undefined;
  /** Of the payload that was sent, for destinations that skip unchanged ones. */
  digest?: string | undefined;
  /** Look-ups whose fallback stood in for the real value. */
  fallbacks?: string[] | undefined;
}
