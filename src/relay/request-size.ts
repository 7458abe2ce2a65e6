import { SECOND } from '../core/units.ts';

const FIRST_BYTES = 32 * 1024;
/** Below this, size is not what makes a request slow or fail. */
const SMALL_BYTES = 64 * 1024;
/** VictoriaMetrics is slower with larger requests than this, so only a long round trip makes them pay. */
const EFFICIENT_BYTES = 256 * 1024;
const LONG_ROUND_TRIP_MS = 10;
const ROUND_TRIPS_IN_A_REQUEST = 8;
const LONGEST_AIM_MS = 5 * SECOND;
const READ_BYTES_PER_MS = 200_000;
const LEAST_REQUEST_MS = 0.25;
/** A size that failed is tried again after about seventy requests. */
const CEILING_GROWTH = 1.01;

/** How large a joined request may be. It finds what the link and the back end take, since the config cannot say. */
export class RequestSize {
  readonly #mostBytes: number;
  readonly #aimMs: number;
  #wanted = FIRST_BYTES;
  #ceiling: number;
  /** The quickest answer so far. */
  #roundTripMs = Infinity;

  constructor(mostBytes: number, timeoutMs: number) {
    this.#mostBytes = mostBytes;
    this.#ceiling = mostBytes;
    this.#aimMs = Math.min(LONGEST_AIM_MS, timeoutMs / 4);
  }

  hasRoom(usedBytes: number, moreBytes: number): boolean {
    return usedBytes < this.#wanted && usedBytes + moreBytes <= this.#ceiling;
  }

  /** Whether reading a batch's samples, in order to join it, is quicker than a request of its own. */
  isWorthReading(unpackedBytes: number): boolean {
    return unpackedBytes <= READ_BYTES_PER_MS * Math.max(LEAST_REQUEST_MS, this.#roundTripMs);
  }

  taken(bytes: number, ms: number): void {
    this.#roundTripMs = Math.min(this.#roundTripMs, ms);
    const bytesPerMs = bytes / Math.max(ms, 0.01);
    const worthMs = this.#roundTripMs < LONG_ROUND_TRIP_MS ? 0 : ROUND_TRIPS_IN_A_REQUEST * this.#roundTripMs;
    const worthSending = Math.max(EFFICIENT_BYTES, bytesPerMs * worthMs);
    const sendable = Math.max(SMALL_BYTES, bytesPerMs * this.#aimMs);
    const next = Math.min(worthSending, sendable, bytes * (bytes < FIRST_BYTES ? 2 : 4));
    // A request that was small for want of data says little about the link.
    const wasShort = bytes < this.#wanted / 2 && ms < this.#aimMs;
    this.#wanted = Math.min(this.#mostBytes, wasShort ? Math.max(this.#wanted, next) : next);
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
