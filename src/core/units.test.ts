import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, formatDuration, formatSize, parseDuration, parseRate, parseSize, plural } from './units.ts';

const SEEDED = { seed: 8470, numRuns: 2000 };
const MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const unit = fc.constantFrom(...Object.keys(MS));
const piece = fc.constantFrom(...'0 1 5 30 999999999999 . , - + e / ms s m h d D M b B k K g G i ٣ \n'.split(' '), ' ');
const noise = fc.oneof(
  fc.array(piece, { maxLength: 7 }).map((pieces) => pieces.join('')),
  fc.string({ unit: 'binary' }),
);

test('a duration is the sum of its parts', async () => {
  const parts = fc.array(fc.tuple(fc.nat(5000), unit), { minLength: 1, maxLength: 5 });
  const check = (each, gap) =>
    expect(parseDuration(each.map(([amount, name]) => amount + name).join(gap))).toBe(
      each.reduce((sum, [amount, name]) => sum + amount * MS[name], 0),
    );
  await fc.assert(
    fc.property(parts, fc.constantFrom('', ' '), (each, gap) => void check(each, gap)),
    SEEDED,
  );
});

test('a duration or a size that is printed can be read back, to its precision', async () => {
  const amounts = fc.nat(44).chain((bits) => fc.integer({ min: 0, max: 2 ** bits }));
  const near = (read, exact) => Math.abs(read - exact) <= exact * 0.05;
  await fc.assert(
    fc.property(amounts, (ms) => ms > 36_500 * DAY || near(parseDuration(formatDuration(ms)), ms)),
    SEEDED,
  );
  await fc.assert(
    fc.property(amounts, (bytes) => near(parseSize(formatSize(bytes)), bytes)),
    SEEDED,
  );
});

test('a rate keeps its count and its period', async () => {
  const check = (count, periods, name) =>
    void expect(parseRate(`${count}/${periods === 1 ? '' : periods}${name}`)).toEqual({
      count,
      perMs: periods * MS[name],
    });
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 999_999 }), fc.integer({ min: 1, max: 90 }), unit, check),
    SEEDED,
  );
});

test('any text gives a usable number or nothing', async () => {
  const check = (text) => {
    const rate = parseRate(text);
    const read = [parseDuration(text), parseSize(text), rate?.count, rate?.perMs].filter((each) => each !== undefined);
    return read.every((each) => Number.isInteger(each) && each >= 0) && (read.length === 0 || !/[,+e٣-]/.test(text));
  };
  await fc.assert(fc.property(noise, check), { ...SEEDED, numRuns: 20_000 });
});

test.each([
  [
    parseDuration,
    ['', '10', '1,5h', '-1s', '1e3s', '1M', '1h30', '10 seconds', '.5s', '36501d', '1s'.repeat(50_000) + 'x'],
  ],
  [parseSize, ['', '25', '2G', '1,5GB', '-1MB', '1MB 5KB', '1PB']],
  [parseRate, ['', '2', '0/s', '2/0s', '1.5/s', '2/sec', '/s', '2/s/s']],
])('%o refuses what is ambiguous', (parse, texts) => {
  expect(texts.filter((text) => parse(text) !== undefined)).toEqual([]);
});

test('examples', () => {
  expect(['0', '1.5h', '1h30m', ' 90 s '].map(parseDuration)).toEqual([0, 5_400_000, 5_400_000, 90_000]);
  expect(['25MB', '1.5GiB', '64 kb'].map(parseSize)).toEqual([25 * 2 ** 20, 1.5 * 2 ** 30, 65_536]);
  expect([999, 1500, 3_599_900, 90_061_000].map(formatDuration)).toEqual(['999ms', '1.5s', '1h', '1d 1h']);
  expect([plural(1, 'job'), plural(2000, 'job')]).toEqual(['1 job', '2,000 jobs']);
});
