import { snappyUncompressor } from 'hysnappy';

// A snappy block is its unpacked size, and then elements that only refer backwards.

/** Nothing larger is unpacked or made. VictoriaMetrics takes 32 MB. */
export const MOST_UNPACKED_BYTES = 16 * 1024 * 1024;
const LONGEST_HEAD = 5;

let uncompress: ReturnType<typeof snappyUncompressor> | undefined;

function headLength(block: Uint8Array): number {
  let length = 1;
  while (length < LONGEST_HEAD && (block[length - 1] ?? 0) >= 0x80) length++;
  return length;
}

export function unpackedSize(block: Uint8Array): number {
  let size = 0;
  for (let at = headLength(block) - 1; at >= 0; at--) size = size * 0x80 + ((block[at] ?? 0) & 0x7f);
  return size;
}

/** Throws if it is no snappy block, or too large. */
export function unpackBlock(block: Uint8Array): Uint8Array {
  const size = unpackedSize(block);
  if (size > MOST_UNPACKED_BYTES) throw new RangeError('The block is too large to unpack.');
  return (uncompress ??= snappyUncompressor())(block, size);
}

/** One block that unpacks to what these do in turn, made without unpacking them. */
export function joinBlocks(
  blocks: Uint8Array[],
  allocate = (bytes: number): Buffer => Buffer.allocUnsafe(bytes),
): Buffer {
  let size = blocks.reduce((sum, block) => sum + unpackedSize(block), 0);
  const head: number[] = [];
  for (; size >= 0x80; size = Math.floor(size / 0x80)) head.push((size % 0x80) + 0x80);
  head.push(size);
  const whole = allocate(blocks.reduce((sum, block) => sum + block.length, head.length));
  whole.set(head);
  let end = head.length;
  for (const block of blocks) {
    const elements = block.subarray(headLength(block));
    whole.set(elements, end);
    end += elements.length;
  }
  return whole.subarray(0, end);
}
