import type { Clock } from '../core/ports/runtime.ts';

interface Timer {
  at: number;
  task: () => void;
  isRoutine: boolean;
}

/** A clock that stands still until it is moved. */
export class ManualClock implements Clock {
  readonly skipsRoutines = true;
  /** Told that a caller is waiting for a moment on the `elapsed` scale. */
  onAwaited: ((at: number) => void) | undefined;
  #start: number;
  #elapsed = 0;
  readonly #timers = new Set<Timer>();

  constructor(start: number) {
    this.#start = start;
  }

  now(): number {
    return this.#start + this.#elapsed;
  }

  elapsed(): number {
    return this.#elapsed;
  }

  after(ms: number, task: () => void, kind?: 'routine' | 'awaited'): () => void {
    const timer = { at: this.#elapsed + Math.max(0, Math.ceil(ms)), task, isRoutine: kind === 'routine' };
    this.#timers.add(timer);
    if (kind === 'awaited') this.onAwaited?.(timer.at);
    return () => this.#timers.delete(timer);
  }

  /** Sets the wall clock without any time passing, as an administrator or NTP might. */
  jump(ms: number): void {
    this.#start += ms;
  }

  /** Runs the timers that are due. Returns whether there were any. */
  runDue(): boolean {
    const due = [...this.#timers].filter(({ at }) => at <= this.#elapsed).sort((a, b) => a.at - b.at);
    for (const timer of due) if (this.#timers.delete(timer)) timer.task();
    return due.length > 0;
  }

  /** Moves on by `ms`, stopping at each timer. `settle` runs at every stop, until no timer is due. */
  async advance(ms: number, settle: () => Promise<void>): Promise<void> {
    const end = this.#elapsed + ms;
    for (;;) {
      do await settle();
      while (this.runDue());
      if (this.#elapsed >= end) return;
      this.#elapsed = [...this.#timers].reduce(
        (first, { at, isRoutine }) => (isRoutine ? first : Math.min(first, at)),
        end,
      );
    }
  }
}
