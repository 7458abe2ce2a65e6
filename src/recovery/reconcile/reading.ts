import type { EventScope } from '../../core/payload.ts';
import type { Window } from '../../core/ports/reader.ts';
import type { Comparing } from './expected.ts';
import type { OpenKeys } from './open-differences.ts';
import { type Item, sourceItems } from './source-end.ts';
import type { ReconcileOptions } from './types.ts';

/** One comparison of a flow's ends, while it runs. */
export interface Reading extends Comparing, Pick<ReconcileOptions, 'who' | 'dryRun' | 'onProgress'> {
  window: Window;
  startedAt: number;
  open: OpenKeys;
  /** The keys that people have corrected, by what the source calls them. */
  moved: Map<string, string>;
  /** By corrected key, the keys under which the source has listed it. Two are two records. */
  listedAs: Map<string, Set<string>>;
  /** Taken keys whose record the filter would drop today. */
  nowDropped: Set<string>;
  /** Of keys that are stored shortened. */
  wholeKeys: Map<string, string>;
  /** The events of a flow whose records must be told from its neighbours'. */
  scopes: Map<string, EventScope>;
  /** Keys that are expected because Refloat took them, with the item that stands for each. */
  taken: Map<string, Item>;
}

/** Starts the value of a record that the filter drops. No packed value starts so. The fields to blame follow. */
export const DROPPED = '\x1ef';

/** The source from a little before the window until now: a record that has changed since may have moved there. */
export function readAround(reading: Reading): AsyncGenerator<Item[]> {
  const { from } = reading.window;
  return sourceItems(reading, { from: from && from - reading.settings.marginMs }, reading.signal);
}
