import type { Readable } from 'node:stream';
import { Roster } from '../core/roster.ts';

/** What one route may hold in memory at once, besides the one body that is always let through. */
const BUDGET_BYTES = 64 * 1024 * 1024;
/** Bodies up to this size have as much room again, so that large ones cannot keep them waiting. */
const SMALL_BYTES = 256 * 1024;
/** While others wait for room, a sender that stays below this rate for this many seconds is cut off. */
const SLOWEST_BYTES_PER_SECOND = 8 * 1024;
const MOST_SLOW_SECONDS = 3;

export class BodyTooLarge extends Error {}

/** One request's share of a budget. */
export class BodyReader {
  readonly stream: Readable;
  bytes = 0;
  bytesAtLastLook = 0;
  slowSeconds = 0;

  constructor(stream: Readable) {
    this.stream = stream;
  }
}

/** Slows the senders at one route when they outrun the disk, so that they cannot use up the memory of the others. */
export class Budget {
  #used = 0;
  /** In the order in which they began. The first is never paused, so someone always finishes. */
  readonly #readers = new Roster<BodyReader>();
  readonly #paused = new Set<BodyReader>();
  #watch: NodeJS.Timeout | undefined;

  spend(reader: BodyReader, bytes: number): void {
    if (reader.bytes === 0) this.#readers.add(reader);
    reader.bytes += bytes;
    this.#used += bytes;
    if (!this.#mustWait(reader)) return;
    reader.stream.pause();
    this.#paused.add(reader);
    this.#watch ??= setInterval(() => this.#cutOffStalled(), 1000).unref();
  }

  release(reader: BodyReader): void {
    this.#used -= reader.bytes;
    this.#readers.delete(reader);
    this.#paused.delete(reader);
    for (const paused of this.#paused) {
      if (this.#mustWait(paused)) continue;
      this.#paused.delete(paused);
      paused.stream.resume();
    }
  }

  #mustWait(reader: BodyReader): boolean {
    if (this.#used <= BUDGET_BYTES) return false;
    const [first] = this.#readers;
    return reader !== first && (this.#used > 2 * BUDGET_BYTES || reader.bytes > SMALL_BYTES);
  }

  #cutOffStalled(): void {
    if (this.#paused.size === 0) return (this.#watch = void clearInterval(this.#watch));
    for (const reader of this.#readers) {
      const { stream } = reader;
      const isSending = !this.#paused.has(reader) && !stream.readableEnded;
      const isSlow = isSending && reader.bytes - reader.bytesAtLastLook < SLOWEST_BYTES_PER_SECOND;
      reader.slowSeconds = isSlow ? reader.slowSeconds + 1 : 0;
      reader.bytesAtLastLook = reader.bytes;
      if (reader.slowSeconds >= MOST_SLOW_SECONDS) stream.destroy(new Error('The sender stalled while others waited.'));
    }
  }
}

/** Rejects as soon as the body is past the limit. The caller releases the reader once the body is stored. */
export function readChunks(reader: BodyReader, maxBytes: number, budget: Budget): Promise<Buffer[]> {
  const { stream } = reader;
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let bytes = 0;
    stream.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > maxBytes) {
        chunks = [];
        return reject(new BodyTooLarge());
      }
      chunks.push(chunk);
      budget.spend(reader, chunk.length);
    });
    stream.on('end', () => resolve(chunks));
    stream.on('error', reject);
  });
}
