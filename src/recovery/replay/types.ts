import type { Cause, LetterState } from '../../core/job.ts';
import type { Window } from '../../core/ports/reader.ts';
import type { Text } from '../../core/sentences/index.ts';
import type { StepRulings } from '../../store/ops/revive.ts';
import type { LetterGroup } from '../../store/ops/search.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';

/** Which of a flow's dead letters. With nothing but `flow`, all the open ones. */
export interface LetterFilter extends Window {
  flow: string;
  /** `pending` unless set. Filtered events and conflicts can be listed and replayed too. */
  state?: LetterState | 'any' | 'filtered' | 'conflict' | undefined;
  ids?: number[] | undefined;
  key?: string | undefined;
  group?: string | undefined;
  causes?: Cause[] | undefined;
  text?: string | undefined;
}

export interface Letter extends Omit<JobSummary, 'state' | 'letter'> {
  state: LetterState | 'filtered' | 'conflict';
}

export interface LetterGroups {
  total: number;
  /** `next` is what they need: replaying as they are, a look at their data, or a check at the destination. */
  groups: (LetterGroup & { next: 'replay' | 'look' | 'check'; advice: Text })[];
}

export interface Editing {
  who: string;
  reason?: string | undefined;
  /** How many edits of the letter the person had seen. If there are more by now, nothing is saved. */
  edits?: number | undefined;
}

export interface Delivering {
  who: string;
  signal?: AbortSignal | undefined;
  /** Called when no live worker delivers the flow. Without it, the work stops and says so. */
  startDelivery?: (() => Promise<void>) | undefined;
  /** A person's word that letters in doubt, which cannot be checked, may be sent at the risk of a duplicate. */
  acceptDuplicates?: boolean | undefined;
  /** After the canary. Unless this or `pauseMs` is set, batches are of 100, and grow where a repeat is harmless. */
  batchSize?: number | undefined;
  /** Between batches. */
  pauseMs?: number | undefined;
}

export interface Agreed {
  /** The count that a person agreed to. If more letters match by now, nothing is done. */
  atMost?: number | undefined;
}

export interface ReplayOptions extends Delivering, Agreed, StepRulings {
  note?: string | undefined;
  /** For one conflict, filtered event or letter without a key: the key to replay it under. */
  newKey?: string | undefined;
  onProgress?: ((replay: Replay) => void) | undefined;
}

/** What a replay would do. */
export interface ReplayPlan {
  flow: string;
  total: number;
  canary: number;
  /** Dead for their data: they go last, once each. */
  last: number;
  /** In doubt, and checked at the destination before they are sent. */
  toCheck: number;
  /** In doubt with no way to check: left alone without `acceptDuplicates`. */
  inDoubt: number;
  /** False: it stops after the canary for a person to look. */
  canVerify: boolean;
  /** The last replay stopped for that look, and this one carries on from there. */
  continues: boolean;
  /** Holds that would keep it from starting. */
  heldBy: string[];
}

export interface Stop {
  code: string;
  reason: Text;
  advice: Text;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    replay: Replay;
  }
}

export interface Replay {
  flow: string;
  who: string;
  startedAt: number;
  updatedAt: number;
  /** `stopped` has a `stop`. `finished` may still leave letters that `failed` or are `inDoubt`. */
  state: 'running' | 'finished' | 'stopped';
  stage: 'checking' | 'canary' | 'batches';
  stop: Stop | null;
  total: number;
  delivered: number;
  /** Found at the destination, or overtaken by a newer event, so not sent. */
  alreadyThere: number;
  /** Given up by someone else meanwhile, or dropped by the filter. */
  discarded?: number | undefined;
  filtered?: number | undefined;
  /** Dead letters again. */
  failed: number;
  inDoubt: number;
  /** Back in the queue and not finished. */
  queued: number;
  /** Not reached. */
  remaining: number;
  canary: { keys: string[]; isVerified: boolean } | null;
  /** The first few of those that failed. */
  failures: { id: number; key: string; reason: Text }[];
}
