import { withCall } from '../../src/io/call.ts';
import { systemClock } from '../../src/io/clock.ts';

/** Runs work that needs a Call. */
export const calling = (work) => withCall({}, work);

/** Every record that a reader gives for a window. */
export function readAll(reader, window = {}) {
  return calling(async (call) => {
    const records = [];
    for await (const page of reader.read(window, call)) records.push(...page.records);
    return records;
  });
}

/** A clock that skips every wait, and lists them. */
export function skippingClock() {
  const waits: number[] = [];
  const skipped = () => waits.reduce((sum, ms) => sum + ms, 0);
  const after = (ms, task) => systemClock.after(0, () => (waits.push(ms), task()));
  return { waits, after, now: () => Date.now() + skipped(), elapsed: () => performance.now() + skipped() };
}
