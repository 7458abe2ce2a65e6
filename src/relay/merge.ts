import { isDeepStrictEqual } from 'node:util';
import { bodyBytes } from '../core/body.ts';
import { type Batch, protocolOf } from './envelope.ts';
import type { RequestSize } from './request-size.ts';
import { SeriesOrder } from './series-order.ts';
import { MOST_UNPACKED_BYTES, joinBlocks, unpackedSize } from './snappy.ts';

// Remote writes that follow one another are one remote write. Nothing else is joined.

/** Says of each next batch whether it may go in one request with `first` and those between. */
export function joinerOf(first: Batch, size: RequestSize, takesAnyOrder: boolean): (next: Batch) => boolean {
  if (protocolOf(first)?.name !== 'remote write') return () => false;
  const firstBlock = bodyBytes(first.body);
  let bytes = firstBlock.length;
  let unpackedBytes = unpackedSize(firstBlock);
  let order: SeriesOrder | undefined;

  function keepsOrder(block: Buffer): boolean {
    if (!size.isWorthReading(unpackedSize(block))) return false;
    if (order) return order.add(block);
    order = new SeriesOrder();
    return order.add(firstBlock) && order.add(block);
  }

  return ({ headers, body }) => {
    const block = bodyBytes(body);
    if (!size.hasRoom(bytes, block.length) || !isDeepStrictEqual(headers, first.headers)) return false;
    bytes += block.length;
    unpackedBytes += unpackedSize(block);
    return unpackedBytes <= MOST_UNPACKED_BYTES && (takesAnyOrder || keepsOrder(block));
  };
}

/**
 * Makes joined requests in memory that it has used before, since fresh pages cost more than the copying does. It takes
 * turns between two buffers: a back end may answer before it has read all, but not before it has read the request before.
 */
export class RequestMaker {
  readonly #buffers = [Buffer.alloc(0), Buffer.alloc(0)];

  of(batches: readonly Batch[]): Batch {
    const { id, headers, body } = batches[0] as Batch;
    if (batches.length === 1) return { id, headers, body };
    const blocks = batches.map((batch) => bodyBytes(batch.body));
    return { id, headers, body: joinBlocks(blocks, (bytes) => this.#nextBuffer(bytes)) };
  }

  #nextBuffer(bytes: number): Buffer {
    const spare = this.#buffers.shift();
    const buffer = spare && spare.length >= bytes ? spare : Buffer.allocUnsafeSlow(2 * bytes);
    this.#buffers.push(buffer);
    return buffer;
  }
}
