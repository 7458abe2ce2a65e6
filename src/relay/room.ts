import { SECOND } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import type { Relay } from './options.ts';
import { capacityOf, footprint, usageOf } from './space.ts';

/** Other processes and other writers to the disk go unnoticed for this long at most. */
const TRUSTED_MS = SECOND;
/** Freed beyond the need, so that a full relay does not pay a commit for each batch. */
const SLACK = 0.01;
const GIVES_WAY = { 'keep-all': 'closed', refuse: 'open', 'drop-oldest': 'waiting' } as const;

/** Keeps one relay inside its limits. It counts down in memory from what the store last said. */
export class Room {
  readonly #engine: Pick<Engine, 'store' | 'clock'>;
  readonly #relay: Relay;
  #left = 0;
  #trustedUntil = -Infinity;
  #measuring: Promise<void> | undefined;
  #storing = 0;
  #onAllStored: (() => void) | undefined;

  constructor(engine: Pick<Engine, 'store' | 'clock'>, relay: Relay) {
    this.#engine = engine;
    this.#relay = relay;
  }

  /** Runs `store` if a batch of this size fits, and says whether it did. */
  async admit(bytes: number, store: () => Promise<unknown>): Promise<boolean> {
    const need = footprint(bytes, 1);
    while (this.#measuring) await this.#measuring;
    if (need > this.#left || this.#engine.clock.elapsed() > this.#trustedUntil) {
      await (this.#measuring = this.#makeRoom(need).finally(() => (this.#measuring = undefined)));
    }
    if (need > this.#left) return false;
    this.#left -= need;
    this.#storing++;
    try {
      await store();
      return true;
    } finally {
      if (--this.#storing === 0) this.#onAllStored?.();
    }
  }

  async #makeRoom(need: number): Promise<void> {
    const { store, clock } = this.#engine;
    const { flow, whenFull } = this.#relay;
    const upTo = GIVES_WAY[whenFull];
    if (this.#storing > 0) await new Promise<void>((resolve) => (this.#onAllStored = resolve));
    for (;;) {
      const [totals, free] = await Promise.all([store.totals(), store.freeBytes()]);
      const { backlogBytes, letterBytes, usedBytes } = usageOf(totals[flow]);
      const capacity = capacityOf(this.#relay, usedBytes, free);
      this.#left = capacity - usedBytes;
      this.#trustedUntil = clock.elapsed() + TRUSTED_MS;
      if (need <= this.#left || need > capacity || (upTo !== 'waiting' && letterBytes === 0)) return;
      const share = (need - this.#left + capacity * SLACK) / usedBytes;
      if ((await store.dropOldest(flow, share * (backlogBytes + letterBytes), upTo)) === 0) return;
    }
  }
}
