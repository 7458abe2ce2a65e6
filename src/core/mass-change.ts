/** How many keys may change at once with nobody asked: a number of them, or a part of all. */
export type AtMost = { keys: number } | { percent: number };

export const USUAL_AT_MOST: AtMost = { percent: 10 };

/** In a small catalogue every change is a large part. */
const FEWEST = 5;

export function mostAmong(total: number, atMost: AtMost = USUAL_AT_MOST): number {
  return 'keys' in atMost ? atMost.keys : Math.max(FEWEST, Math.floor((total * atMost.percent) / 100));
}
