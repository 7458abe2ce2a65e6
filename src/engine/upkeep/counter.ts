import { codeOf } from '../../core/errors.ts';
import type { Clock } from '../../core/ports/runtime.ts';
import type { Store } from '../../store/index.ts';
import { type Bucket, SPANS } from '../../store/ops/tallies.ts';

const SAVE_AFTER_MS = 200;
const RETRY_AFTER_MS = 2000;

/** Counts that wait in memory for a moment, and for as long as the store cannot take them. */
export class Counter {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #buckets: Bucket[] = [];
  /** By scope. */
  readonly #newest = new Map<string, Bucket>();
  #cancel: (() => void) | undefined;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  add(scope: string, name: string, amount = 1, now = this.#clock.now(), waitMs = SAVE_AFTER_MS): void {
    let bucket = this.#newest.get(scope);
    if (!bucket || Math.floor(bucket.at / SPANS.fine) !== Math.floor(now / SPANS.fine)) {
      this.#buckets.push((bucket = { scope, at: Math.floor(now), counts: {} }));
      this.#newest.set(scope, bucket);
    }
    bucket.counts[name] = (bucket.counts[name] ?? 0) + amount;
    this.#cancel ??= this.#clock.after(waitMs, () => void this.#saveOrKeep(), 'routine');
  }

  async close(): Promise<void> {
    const buckets = this.#take();
    if (buckets.length > 0) await this.#store.count(buckets).catch(() => {});
  }

  #take(): Bucket[] {
    this.#cancel?.();
    this.#cancel = undefined;
    this.#newest.clear();
    return this.#buckets.splice(0);
  }

  async #saveOrKeep(): Promise<void> {
    const buckets = this.#take();
    try {
      await this.#store.count(buckets);
    } catch (error) {
      if (codeOf(error) === 'closed') return;
      for (const { scope, at, counts } of buckets)
        for (const name in counts) this.add(scope, name, counts[name], at, RETRY_AFTER_MS);
    }
  }
}
