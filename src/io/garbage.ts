import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 3 * 1024 * 1024;
/** The objects that go with a small buffer outweigh it. */
const LEAST_COUNTED_BYTES = 10 * 1024;
/** What was in use through two collections is freed only by a full one. */
const MOST_LINGERING_BYTES = 8 * 1024 * 1024;

type Collect = (options?: { type: 'minor' }) => void;

let isAllowed = false;
let collect: Collect | undefined;
let uncollected = 0;
let leastHeld = Infinity;

/** Turns `noteGarbage` on. It changes a setting of the whole process, so the library never calls it. */
export function collectGarbageEarly(): void {
  // It shows only in contexts that are made from now on.
  setFlagsFromString('--expose-gc');
  isAllowed = true;
}

/**
 * Says that buffers of this size have been used up. V8 lets tens of megabytes of dead buffers gather on each thread
 * before it looks, so a thread that does little but move them asks for a collection sooner.
 */
export function noteGarbage(bytes: number): void {
  if (!isAllowed) return;
  uncollected += Math.max(bytes, LEAST_COUNTED_BYTES);
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  collect ??= runInNewContext('gc') as Collect;
  collect({ type: 'minor' });
  const { external_memory: buffers, used_heap_size: objects } = getHeapStatistics();
  const held = buffers + objects;
  // A full collection costs as much as the heap is large.
  if (held - leastHeld > Math.max(MOST_LINGERING_BYTES, leastHeld / 4)) {
    collect();
    leastHeld = held;
  } else {
    leastHeld = Math.min(leastHeld, held);
  }
}

/** Empties buffers that nothing will read again, and gives their memory back at once. */
export function freeBuffers(buffers: ArrayBuffer[]): void {
  for (const buffer of buffers) if (!buffer.detached) buffer.transfer(0);
}

/** Leaves out the buffers that these share with others, such as Node's pool. */
export function buffersFilledBy(views: Uint8Array[]): ArrayBuffer[] {
  const whole = views.filter(({ buffer, length }) => length === buffer.byteLength && length > Buffer.poolSize / 2);
  return [...new Set(whole.map(({ buffer }) => buffer as ArrayBuffer))];
}
