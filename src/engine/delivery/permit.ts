import { SECOND } from '../../core/units.ts';
import type { ExchangeReply } from '../../store/ops/exchange.ts';

/** A claim may start for this long after the store last agreed. It bounds how soon a hold is in force. */
export const PERMIT_MS = SECOND;

/** What the store last allowed one dispatcher. Its times are on the clock's `elapsed` scale. */
export class Permit {
  slots = 0;
  #until = -Infinity;
  #stoppedFlows: string[] = [];
  #storeOffset = 0;

  renew({ slots, stopped, now }: ExchangeReply, askedAt: number, answeredAt: number): void {
    this.slots = slots;
    this.#stoppedFlows = stopped;
    this.#storeOffset = now - askedAt;
    // Counted from before the request, but a slow store must still let its own claims start.
    this.#until = Math.max(askedAt + PERMIT_MS, answeredAt + PERMIT_MS / 10);
  }

  hasExpired(elapsed: number): boolean {
    return elapsed > this.#until;
  }

  stops(flow: string): boolean {
    return this.#stoppedFlows.includes(flow);
  }

  /** The same moment by the store's clock. */
  storeTime(elapsed: number): number {
    return Math.floor(elapsed + this.#storeOffset);
  }
}
