import type { Window } from '../../core/ports/reader.ts';
import type { Text } from '../../core/sentences/index.ts';
import type { Problem } from '../problem.ts';

export const CLASSES = [
  'matched',
  'missing',
  'duplicated',
  'mismatched',
  'unexpected',
  'inFlight',
  'filtered',
  'discarded',
] as const;
export type Counts = Record<(typeof CLASSES)[number], number>;

/** `undecided`: the filter dropped it over an absent or empty field. Those are among the `filtered`. */
export const DIFFERENCE_KINDS = ['missing', 'duplicated', 'mismatched', 'unexpected', 'undecided'] as const;
export type DifferenceKind = (typeof DIFFERENCE_KINDS)[number];

export interface Explanation {
  who: string;
  reason: Text;
  at: number;
}

export interface Difference {
  kind: DifferenceKind;
  key: string;
  detail: Text;
  /** How many records each end holds for the key. */
  records: { source: number; destination: number };
  /** Those that differ, for a mismatch. `sent` is there where the attempt recorded it. */
  fields?: { field: string; source: string; sent?: string | undefined; destination: string }[] | undefined;
  explanation?: Explanation | undefined;
}

/** What came of comparing two ends. An incomplete comparison has only zeros. */
export interface Comparison {
  complete: boolean;
  /** Why it is incomplete. */
  problem: Problem | null;
  counts: Counts;
  undecided: number;
  /** Differences that nobody has explained. */
  unexplained: number;
  /** Records read. */
  read: { source: number; destination: number };
  /** Of the chosen amount, as exact decimals. Where it is `checkedAgainst` the mapping, `source` is what that gives. */
  totals: {
    field: string;
    source: string;
    destination: string;
    difference: string;
    checkedAgainst?: 'mapping' | undefined;
  } | null;
}

export interface Run extends Comparison {
  id: string;
  flow: string;
  who: string;
  startedAt: number;
  endedAt: number;
  /** An end that is left out is open. */
  window: Window;
  /** False: the destination cannot be read, so the source was compared with Refloat's own record. */
  verified: boolean;
  /** False: the source cannot be listed, so Refloat's own record stood in for it. */
  sourceListed: boolean;
  isDryRun: boolean;
  /** Of each kind of difference, how many a person has explained. */
  explained?: Partial<Record<DifferenceKind, number>> | undefined;
  /** Dead letters that this run opened. */
  filed: number;
  /** When the first and the last of the jobs in flight were received. */
  inFlight: { from: number; to: number } | null;
}

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    run: Run;
    /** A page of a run's. */
    differences: Difference[];
    /** With the difference that it is about. */
    explanation: Explanation & { detail: Text };
  }
}

export interface ReconcileProgress {
  stage: 'source' | 'destination' | 'comparing' | 'filing';
  records: number;
}

export interface ReconcileOptions extends Window {
  who: string;
  /** Files nothing, and changes nothing that Refloat knows of any key. */
  dryRun?: boolean | undefined;
  /** Also reads the open differences that lie outside the window. */
  withOpen?: boolean | undefined;
  /** @internal It reads every open difference again, and leaves what is in flight to the next run. */
  isScheduled?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: ReconcileProgress) => void) | undefined;
}
