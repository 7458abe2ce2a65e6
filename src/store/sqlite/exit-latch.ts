const IDLE = 0;
const BUSY = 1;
const EXITING = 2;
const LONGEST_WAIT_MS = 6000;

/**
 * The driver aborts the whole process if its thread is ended in the middle of a call, which `process.exit()` would
 * do. So an exit waits for the call, and no other starts.
 */
export class ExitLatch {
  readonly shared: Int32Array;

  /** It starts busy, because opening the database is such a call. */
  constructor(shared: Int32Array = new Int32Array(new SharedArrayBuffer(4)).fill(BUSY)) {
    this.shared = shared;
  }

  enter(): boolean {
    return Atomics.compareExchange(this.shared, 0, IDLE, BUSY) === IDLE;
  }

  leave(): void {
    Atomics.store(this.shared, 0, IDLE);
    Atomics.notify(this.shared, 0);
  }

  readonly close = (): void => {
    while (Atomics.compareExchange(this.shared, 0, IDLE, EXITING) === BUSY) {
      if (Atomics.wait(this.shared, 0, BUSY, LONGEST_WAIT_MS) === 'timed-out') return;
    }
  };
}

const open = new Set<ExitLatch>();
const closeAll = () => open.forEach((latch) => latch.close());

/** Closes the latch when the process exits, until the returned function is called. */
export function beforeExit(latch: ExitLatch): () => void {
  if (open.add(latch).size === 1) process.on('exit', closeAll);
  return () => {
    if (open.delete(latch) && open.size === 0) process.off('exit', closeAll);
  };
}
