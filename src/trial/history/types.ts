import type { Text } from '../../core/sentences/index.ts';
import type { Tried } from '../types.ts';

/**
 * How a job would go differently. `differs`: in its body. `passes`: it was filtered. `mended`: it could not be read.
 * `split`: into several jobs. `rerouted`: the destination has another address, method or headers.
 */
export const CHANGES = ['differs', 'filtered', 'passes', 'rekeyed', 'fails', 'mended', 'split', 'rerouted'] as const;
export type Change = (typeof CHANGES)[number];

export interface FieldChange {
  /** Such as `lines[2].price`. Empty for the body as a whole. */
  field: string;
  /** As JSON, and null where it is absent. */
  before: string | null;
  after: string | null;
}

/** A stored job as the config would now take it. Only one that has changed comes with its `request`. */
export interface ComparedJob extends Tried {
  job: number;
  storedKey: string | null;
  changes: Change[];
  fields: FieldChange[];
}

export interface FieldSummary {
  /** Without places in lists, such as `lines.price`. */
  field: string;
  jobs: number;
  /** Of the values that differ, where all of them are amounts. */
  sum: { before: string; after: string } | null;
}

export interface HistoryTrial {
  tried: number;
  /** These three add up to `tried`. */
  changed: number;
  same: number;
  /** No change was seen, but there is no record of a body to compare with. */
  uncompared: number;
  /** A job may count under several. */
  counts: Record<Change, number>;
  /** Most jobs first. */
  fields: FieldSummary[];
  summary: Text;
  items: ComparedJob[];
}
