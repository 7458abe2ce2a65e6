import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeTime, describeWindow, instantOf, parseTime, parseWindow } from './time.ts';
import { toWallClock } from './time-zone.ts';

const now = Date.parse('2027-11-04T12:00:00Z');
const madrid = { now, zone: 'Europe/Madrid' };

test.each([
  ['2027-01-02T22:00:00Z', '2027-01-02T22:00:00.000Z'],
  ['2027-01-02t22:00z', '2027-01-02T22:00:00.000Z'],
  ['2027-01-02T22:00:00.5-03:30', '2027-01-03T01:30:00.500Z'],
  ['2027-01-02 22:00 +0100', '2027-01-02T21:00:00.000Z'],
  [' 2027-01-02 9:05 ', '2027-01-02T08:05:00.000Z'],
  ['2027-07-02 22:00', '2027-07-02T20:00:00.000Z'],
  ['2027-10-31 03:00', '2027-10-31T02:00:00.000Z'],
  ['2027-01-02', '2027-01-01T23:00:00.000Z'],
  ['36h', '2027-11-03T00:00:00.000Z'],
  ['1d 12h ago', '2027-11-03T00:00:00.000Z'],
  ['now', '2027-11-04T12:00:00.000Z'],
])('reads %s', (text, iso) => {
  expect(new Date(parseTime(text, madrid)).toISOString()).toBe(iso);
});

test.each([
  ['01/02/2027', /which is the day/],
  ['36', /no unit/],
  ['2027-02-29', /not a date and time that exists/],
  ['2027-01-02 25:00', /not a date and time that exists/],
  ['2027-03-28 02:30', /clocks skip it/],
  ['2027-10-31 02:30', /happens twice/],
  ['last friday', /cannot be read/],
])('refuses %s', (text, why) => {
  expect(() => parseTime(text, madrid)).toThrow(why);
});

test('a time of day needs a zone, and the zone must exist', () => {
  expect(() => parseTime('2027-01-02 22:00', { now })).toThrow(/no time zone/);
  expect(() => parseTime('2027-01-02 22:00', { now, zone: 'Madrid' })).toThrow(/not a time zone/);
});

test('a window of one day covers all of it, even the day of 25 hours', () => {
  const window = parseWindow({ from: '2027-10-31', to: '2027-10-31' }, madrid);
  expect(describeWindow(window, madrid.zone)).toBe(
    '2027-10-31 00:00:00+02:00 to 2027-10-31 23:59:59+01:00 (Europe/Madrid, 1d 1h)',
  );
});

test('a day whose midnight is skipped starts when its clocks do', () => {
  expect(parseTime('2027-09-05', { now, zone: 'America/Santiago' })).toBe(Date.parse('2027-09-05T04:00Z'));
});

test('refuses a window that is backwards or in the future', () => {
  expect(() => parseWindow({ from: '1h', to: '2h' }, madrid)).toThrow(/after its end/);
  expect(() => parseWindow({ from: '2028-01-01' }, madrid)).toThrow(/in the future/);
});

test('what is echoed can be typed back', () => {
  const instant = Date.parse('2027-10-31T01:30:00Z');
  for (const zone of ['UTC', 'Europe/Madrid', 'America/St_Johns']) {
    expect(parseTime(describeTime(instant, zone), { now })).toBe(instant);
  }
});

test("reads a record's time as text, seconds or milliseconds, and nothing else", () => {
  const instant = Date.parse('2027-01-02T22:00:00Z');
  for (const value of ['2027-01-02 23:00:00', instant, instant / 1000, String(instant / 1000), new Date(instant)]) {
    expect(instantOf(value, 'Europe/Madrid')).toBe(instant);
  }
  for (const value of [20270102, 46389.5, '', null, 'soon']) expect(instantOf(value)).toBeUndefined();
});

test('any instant is written and read as Date does it', async () => {
  const dates = fc.date({ min: new Date('1000-01-01'), max: new Date('9999-01-01'), noInvalidDate: true });
  const agrees = fc.property(dates, fc.constantFrom('Z', '+05:30', '-03:00', '123456Z'), (date, end) => {
    const wall = toWallClock(date.getTime(), 'UTC');
    expect(`${wall}Z`).toBe(date.toISOString());
    expect(instantOf(wall + end)).toBe(Date.parse(wall + end));
  });
  await fc.assert(agrees, { seed: 1, numRuns: 1000 });
});
