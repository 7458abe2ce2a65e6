import { expect, test } from 'vitest';
import { RequestSize } from './request-size.ts';

const KB = 1024;

/** The sizes of requests over a link of this speed, for a backlog of 1 KB batches. */
function sizesAt(roundTripMs, bytesPerSecond) {
  const size = new RequestSize(2048 * KB, 60_000);
  return Array.from({ length: 5 }, () => {
    let bytes = KB;
    while (size.hasRoom(bytes, KB)) bytes += KB;
    size.taken(bytes, roundTripMs + (1000 * bytes) / bytesPerSecond);
    return bytes / KB;
  });
}

test('requests grow where a round trip is dear, and stay short in time on a thin link', () => {
  expect(sizesAt(0.3, 100_000 * KB)).toEqual([32, 128, 256, 256, 256]);
  expect(sizesAt(100, 100_000 * KB)).toEqual([32, 128, 512, 2048, 2048]);
  expect(sizesAt(100, 8 * KB)).toEqual([32, 64, 64, 64, 64]);
});
