import { expect, test } from 'vitest';
import { RequestSize } from './request-size.ts';

const KB = 1024;

/** The sizes of requests over a link of this speed, for a backlog of 1 KB batches. */
function sizesAt(bytesPerSecond, requests) {
  const size = new RequestSize(2048 * KB, 60_000);
  return Array.from({ length: requests }, () => {
    let bytes = KB;
    while (size.hasRoom(bytes, KB)) bytes += KB;
    size.taken(bytes, (1000 * bytes) / bytesPerSecond);
    return bytes / KB;
  });
}

test('requests grow on a quick link, and shrink on a thin one', () => {
  expect(sizesAt(10_000 * KB, 5)).toEqual([256, 512, 1024, 2048, 2048]);
  expect(sizesAt(125 * KB, 4)).toEqual([256, 512, 512, 512]);
  expect(sizesAt(8 * KB, 4)).toEqual([256, 128, 64, 64]);
});
