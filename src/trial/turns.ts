import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 5;

/** Gives a function to await between pieces of work. It lets senders in now and then, and throws once aborted. */
export function takingTurns(signal: AbortSignal | undefined): () => Promise<void> {
  let endsAt = performance.now() + SLICE_MS;
  return async () => {
    signal?.throwIfAborted();
    if (performance.now() < endsAt) return;
    await nextTurn();
    endsAt = performance.now() + SLICE_MS;
  };
}
