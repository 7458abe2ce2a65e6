import { LRUCache } from 'lru-cache';
import { DONE, type Outcome, OutcomeError } from '../../core/outcome.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { SECOND } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';

const FIRST_WAITS_MS = [200, 400, 800, 1600, 3200];
const POLL_EVERY_MS = 10 * SECOND;

/** A 200 from Algolia only means queued. This follows a write until it is published. */
export class Tasks {
  readonly #isPublished: (taskId: string, call: Call) => Promise<boolean>;
  readonly #clock: Clock;
  /** Every job of a batch is polled with one task id, and they share one answer. */
  readonly #answers = new LRUCache<string, { at: number; isPublished: Promise<boolean> }>({ max: 1000 });

  constructor(isPublished: (taskId: string, call: Call) => Promise<boolean>, clock: Clock) {
    this.#isPublished = isPublished;
    this.#clock = clock;
  }

  /** Most tasks take a moment. A slower one gives its slot back and is polled. */
  async awaitBriefly(taskId: string, call: Call): Promise<Outcome> {
    try {
      if (await this.#isPublished(taskId, call)) return DONE;
      for (const waitMs of FIRST_WAITS_MS) {
        await sleep(this.#clock, waitMs, call.signal);
        if (await this.#isPublished(taskId, call)) return DONE;
      }
    } catch (error) {
      // The write is queued whatever became of the question.
      if (!(error instanceof OutcomeError)) throw error;
    }
    return stillQueued(taskId);
  }

  async poll(taskId: string, call: Call): Promise<Outcome> {
    let answer = this.#answers.get(taskId);
    if (!answer || this.#clock.now() - answer.at >= POLL_EVERY_MS / 2) {
      answer = { at: this.#clock.now(), isPublished: this.#isPublished(taskId, call) };
      this.#answers.set(taskId, answer);
    }
    return (await answer.isPublished) ? DONE : stillQueued(taskId);
  }
}

const stillQueued = (taskId: string): Outcome => ({ kind: 'accepted', receipt: taskId, pollAfterMs: POLL_EVERY_MS });
