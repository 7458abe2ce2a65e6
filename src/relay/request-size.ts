import { SECOND } from '../core/units.ts';

const FIRST_BYTES = 256 * 1024;
/** Below this, size is not what makes a request slow or fail. */
const SMALL_BYTES = 64 * 1024;
const LONGEST_AIM_MS = 5 * SECOND;
/** A size that failed is tried again after about seventy requests. */
const CEILING_GROWTH = 1.01;

/** How large a joined request may be. It finds what the link and the back end take, since the config cannot say. */
export class RequestSize {
  readonly #mostBytes: number;
  readonly #aimMs: number;
  #wanted = FIRST_BYTES;
  #ceiling: number;

  constructor(mostBytes: number, timeoutMs: number) {
    this.#mostBytes = mostBytes;
    this.#ceiling = mostBytes;
    this.#aimMs = Math.min(LONGEST_AIM_MS, timeoutMs / 4);
  }

  hasRoom(usedBytes: number, moreBytes: number): boolean {
    return usedBytes < this.#wanted && usedBytes + moreBytes <= this.#ceiling;
  }

  taken(bytes: number, ms: number): void {
    if (ms > this.#aimMs) this.#wanted = Math.max(SMALL_BYTES, bytes / 2);
    else if (ms < this.#aimMs / 2) this.#wanted = Math.max(this.#wanted, 2 * bytes);
    if (bytes > this.#ceiling / 2) this.#ceiling = Math.min(this.#mostBytes, this.#ceiling * CEILING_GROWTH);
  }

  /** Some of its data was refused. More of the same may follow, and should have few neighbours. */
  refused(): void {
    this.#wanted = 0;
  }

  /** Its size may have been the cause, or one batch in it. */
  joinedFailed(bytes: number): void {
    this.#wanted = bytes / 4;
    if (bytes > SMALL_BYTES) this.#ceiling = bytes / 2;
  }

  /** So joining was not the cause. */
  singleFailed(): void {
    this.#wanted = Math.max(this.#wanted, FIRST_BYTES);
    this.#ceiling = this.#mostBytes;
  }
}
