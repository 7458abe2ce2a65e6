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

export function joined(batches: readonly Batch[]): Batch {
  const { id, headers, body } = batches[0] as Batch;
  return { id, headers, body: batches.length > 1 ? joinBlocks(batches.map((batch) => bodyBytes(batch.body))) : body };
}
