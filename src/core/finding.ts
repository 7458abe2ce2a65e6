import type { Text } from './sentences/index.ts';

/** Worst first. */
export const SEVERITIES = ['critical', 'warning', 'notice'] as const;
export const LOSSES = ['gone', 'ongoing', 'findable'] as const;

export type Severity = (typeof SEVERITIES)[number];
export type Loss = (typeof LOSSES)[number];

/** Something that is going wrong, with the numbers that show it and the next step. */
export interface Finding {
  code: string;
  severity: Severity;
  flow: string | null;
  /** What else it is about, such as a source or a host. With `code` and `flow` it identifies the finding. */
  subject?: string;
  evidence: Text;
  advice: Text;
  /** Present once something that usually mends by itself no longer will. */
  needsPerson?: boolean;
  /** When it began, where it can end and begin again between two examinations. */
  since?: number;
  /** Every flow that it touches, where that is not just `flow`. The doctor fills it in. */
  flows?: string[];
  /** It means that data is lost for good, is missing and can be fetched, or is being missed right now. */
  loss?: Loss;
  /** Present if a person may acknowledge it. It rises with each new occurrence, and that brings the finding back. */
  mark?: number;
  /** What to acknowledge: this finding, as it is now. The doctor gives one to each that has a `mark`. */
  id?: string;
}
