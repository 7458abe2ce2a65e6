import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareVersions, toVersion } from './version.ts';

test.each([
  [9, '10'],
  [-1.5, -1.25],
  [9007199254740992n, 9007199254740993n],
  ['2027-01-04T11:00:00+01:00', '2027-01-04 10:05:00'],
  ['2027-01-04T10:00:00.000001Z', '2027-01-04T10:00:00.000002Z'],
  ['2027-01-04', new Date('2027-01-04T00:00:00.001Z')],
])('%s is older than %s', (older, newer) => {
  expect(compareVersions(toVersion(older), toVersion(newer))).toBe(-1);
});

test('anything else is no version, and whatever is one can be compared', async () => {
  expect(['v2', '04/01/2027', '2027-13-01', '', NaN, {}, true].map(toVersion)).toEqual(Array(7).fill(undefined));
  const text = fc.array(fc.constantFrom('2027-01-04', '1', '-', 'T', ' ', '10:05', ':07', '.', 'Z', 'z', '+01', '00'), {
    maxLength: 7,
  });
  const compares = fc.property(text, (parts) => {
    const version = toVersion(parts.join(''));
    return version === undefined || compareVersions(version, version) === 0;
  });
  await fc.assert(compares, { seed: 1, numRuns: 5000 });
});
