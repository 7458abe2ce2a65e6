import type { Text } from './sentences/index.ts';

export type Severity = 'critical' | 'warning' | 'notice';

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
}
