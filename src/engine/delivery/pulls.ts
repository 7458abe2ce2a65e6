import { textOf } from '../../core/errors.ts';
import { because } from '../../core/outcome.ts';
import { payloadText } from '../../core/payload.ts';
import type { PulledJob, PullRequest, PullTaker } from '../../core/ports/pull.ts';
import type { Clock } from '../../core/ports/runtime.ts';
import type { Attempt } from './attempt.ts';

interface OpenPull {
  max: number;
  jobs: PulledJob[];
  hasWaited: boolean;
  answer(this: void): void;
}

/** The workers who are asking this process for one destination's jobs. The first to ask is the first served. */
export class Pulls implements PullTaker {
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #askStore: () => void;
  readonly #open = new Set<OpenPull>();

  /** `timeoutMs` is how long past its wait a pull stays open for the store, or for a job that is being prepared. */
  constructor(clock: Clock, timeoutMs: number, askStore: () => void) {
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
    this.#askStore = askStore;
  }

  get wanted(): number {
    return this.#open.values().reduce((sum, { max, jobs }) => sum + max - jobs.length, 0);
  }

  /** Resolves as soon as there are any jobs, or with none once the store has been asked after the wait. */
  ask({ max, waitMs, signal }: PullRequest): Promise<PulledJob[]> {
    if (signal?.aborted) return Promise.resolve([]);
    const { promise, resolve } = Promise.withResolvers<PulledJob[]>();
    let cancelTimer: (() => void) | undefined;
    const answer = () => {
      cancelTimer?.();
      signal?.removeEventListener('abort', answer);
      this.#open.delete(pull);
      resolve(pull.jobs);
    };
    const endWait = () => {
      pull.hasWaited = true;
      cancelTimer = this.#clock.after(this.#timeoutMs, answer);
      this.#askStore();
    };
    const pull: OpenPull = { max, jobs: [], hasWaited: false, answer };
    this.#open.add(pull);
    signal?.addEventListener('abort', answer);
    if (waitMs === 0) {
      endWait();
    } else {
      cancelTimer = this.#clock.after(waitMs, endWait);
      this.#askStore();
    }
    return promise;
  }

  /** False if it went to nobody. Then its claim is handed back untried, unless it has an ending. */
  handOver(attempt: Attempt): boolean {
    let body: string;
    try {
      body = payloadText(attempt.body, attempt.headers);
    } catch (error) {
      attempt.ending = { kind: 'unreadable', ...because(textOf(error)) };
      return false;
    }
    const pull = this.#open.values().find(({ max, jobs }) => jobs.length < max);
    if (!pull) return false;
    const { id, flow, key, idempotencyKey, callbackUrl: callback } = attempt;
    const { deadlineMs } = attempt.definition.destination.policy;
    pull.jobs.push({ id, flow, key, body, attempt: attempt.attempt, idempotencyKey, callback, deadlineMs });
    // Jobs that were claimed together are ready within the same turn.
    if (pull.jobs.length === 1) setImmediate(pull.answer);
    return true;
  }

  /** The store has nothing for them now. */
  answerThoseWhoWaited(): void {
    for (const pull of this.#open) if (pull.hasWaited) pull.answer();
  }

  answerAll(): void {
    for (const pull of this.#open) pull.answer();
  }
}
