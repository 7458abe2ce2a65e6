import type { Clock } from '../../core/ports/runtime.ts';

const SLICE_MS = 0.2;

/**
 * An exchange with a remote store is several round trips, which quick handlers would keep waiting until they had
 * emptied the buffer. So while one is under way, jobs start in slices of time, with a turn for the network between.
 */
export class TimeSlices {
  readonly #clock: Clock;
  readonly #resume: () => void;
  #endsAt = 0;
  isGivingWay = false;

  constructor(clock: Clock, resume: () => void) {
    this.#clock = clock;
    this.#resume = resume;
  }

  giveWayIfDue(elapsed: number): void {
    if (this.isGivingWay || elapsed < this.#endsAt) return;
    this.isGivingWay = true;
    setImmediate(() => {
      this.isGivingWay = false;
      this.#endsAt = this.#clock.elapsed() + SLICE_MS;
      this.#resume();
    });
  }
}
