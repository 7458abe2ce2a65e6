import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { backoffMs } from './backoff.ts';
import { retryAfterMs } from './http-outcome.ts';

test('jitter spreads a wait by up to a fifth and never shortens it; the last listed wait repeats', async () => {
  const spread = fc.property(
    fc.integer({ min: 1, max: 999 }),
    fc.double({ min: 0, max: 1, noNaN: true }),
    (spent, chance) => {
      const plain = [60_000, 300_000][Math.min(spent, 2) - 1];
      expect(backoffMs({ backoffMs: [60_000, 300_000] }, spent, () => chance) / plain).toBeCloseTo(1 + chance / 5, 3);
      expect(backoffMs({ backoffMs: null }, spent, () => 0)).toBe(Math.min(21_600_000, 10_000 * 2 ** (spent - 1)));
    },
  );
  await fc.assert(spread, { seed: 1 });
});

test.each([
  ['120', 120_000],
  ['Sun, 06 Nov 1994 08:49:37 GMT', 37_000],
  ['Sunday, 06-Nov-94 08:49:37 GMT', 37_000],
  ['Sun Nov  6 08:49:37 1994', 37_000],
  ['Sat, 05 Nov 1994 08:49:37 GMT', 0],
  ['1.5', undefined],
  ['-1', undefined],
  ['soon', undefined],
])('Retry-After: %s', (header, ms) => {
  expect(retryAfterMs(header, Date.parse('1994-11-06T08:49:00Z'))).toBe(ms);
});
