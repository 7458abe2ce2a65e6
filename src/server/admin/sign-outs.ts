import { LRUCache } from 'lru-cache';
import type { Clock } from '../../core/ports/runtime.ts';
import { SECOND } from '../../core/units.ts';
import type { Store } from '../../store/index.ts';
import { SPENT, type Ticket, spend } from './tickets.ts';

const CATCH_UP_MS = 2 * SECOND;

/**
 * Which sessions have been signed out. The store knows, but the console is needed most when the store is down. So a
 * process keeps up with the sessions that it has seen, and during an outage it vouches for those and for no other.
 */
export class SignOuts {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #live = new LRUCache<string, Ticket>({ max: 1000 });
  /** Signed out here while the store was down. */
  readonly #unsaved = new Map<string, Ticket>();
  #cancelTimer: (() => void) | undefined;
  #isClosed = false;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  vouchFor(ticket: Ticket): void {
    this.#live.set(ticket.id, ticket);
    this.#catchUpSoon();
  }

  /** Rejects with the store's failure if nobody can tell. */
  async has(ticket: Ticket): Promise<boolean> {
    const spent = await this.#spentAmong([ticket.id]).catch((error: unknown) => {
      if (this.#live.has(ticket.id) || this.#unsaved.has(ticket.id)) return [];
      throw error;
    });
    if (spent.length > 0 || this.#unsaved.has(ticket.id)) return true;
    this.vouchFor(ticket);
    return false;
  }

  async add(ticket: Ticket): Promise<void> {
    this.#live.delete(ticket.id);
    this.#unsaved.set(ticket.id, ticket);
    await this.#catchUp();
  }

  close(): void {
    this.#isClosed = true;
    this.#cancelTimer?.();
  }

  async #spentAmong(ids: string[]): Promise<string[]> {
    const spent = (await this.#store.getRecords(SPENT, ids)).map(({ id }) => id);
    for (const id of spent) this.#live.delete(id);
    return spent;
  }

  async #catchUp(): Promise<void> {
    const now = this.#clock.now();
    for (const { id, expiresAt } of [...this.#live.values()]) if (expiresAt <= now) this.#live.delete(id);
    try {
      for (const ticket of this.#unsaved.values()) {
        await spend(this.#store, ticket, now);
        this.#live.delete(ticket.id);
        this.#unsaved.delete(ticket.id);
      }
      await this.#spentAmong([...this.#live.keys()]);
    } catch {
      // The doctor reports the store. The next turn tries again.
    }
    this.#catchUpSoon();
  }

  #catchUpSoon(): void {
    if (this.#isClosed || this.#live.size + this.#unsaved.size === 0) return;
    this.#cancelTimer ??= this.#clock.after(CATCH_UP_MS, () => {
      this.#cancelTimer = undefined;
      void this.#catchUp();
    });
  }
}
