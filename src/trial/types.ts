import type { Headers } from '../core/body.ts';
import type { Text } from '../core/sentences/index.ts';

/** What would go out, with its secrets concealed. A handler, a database or a sales channel has no method or address. */
export interface ShownRequest {
  method: string | null;
  url: string | null;
  headers: Headers;
  body: string;
}

/** Where an expression failed. */
export interface ErrorPlace {
  /** Such as `transform`. */
  setting: string;
  expression: string;
  /** How many of its characters come up to the end of the part at fault. */
  position: number | null;
}

/** What a flow makes of one event, or of one item where it splits. */
export interface Tried {
  key: string | null;
  filtered: boolean;
  /** Why it is filtered, or that its key has been seen before. */
  reason: Text | null;
  /** Null if it is filtered or fails. */
  request: ShownRequest | null;
  error: Text | null;
  errorAt: ErrorPlace | null;
}

export interface TrialItem extends Tried {
  /** Such as `orders.csv, line 7`. */
  place: Text;
  /** Which item of its record's split this is, from 1. */
  item: number | null;
}

export interface Trial {
  records: number;
  /** These three count items, and add up to all of them. */
  ready: number;
  filtered: number;
  failed: number;
  items: TrialItem[];
  /** Items that were tried, and are left out of `items` for its `limit`. */
  omitted: number;
}

/** Expressions to try in place of a flow's own. An empty one takes the setting away. */
export interface Draft {
  split?: string | undefined;
  filter?: string | undefined;
  key?: string | undefined;
  transform?: string | undefined;
}

export const DRAFT_SETTINGS = ['split', 'filter', 'key', 'transform'] as const;
