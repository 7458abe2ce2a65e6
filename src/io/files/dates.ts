import { readStamp } from '../../core/time.ts';
import { DAY, SECOND } from '../../core/units.ts';

export type DateOrder = 'day-first' | 'month-first';

interface Day {
  year: string;
  month: string | number;
  day: string;
}

const LOCALES = ['en', 'es', 'es-UY', 'pt', 'fr', 'de', 'it', 'nl'];
const CLOCK = String.raw`(?<hour>\d\d?)[:h.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,](?<fraction>\d+))?)?`;
const HALF = String.raw`(?: ?(?:(?<half>[ap])\.? ?m\.?|hs?\.?|uhr))?`;
const OFFSET = String.raw`(?: ?(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?)?)`;
const WITH_TIME = new RegExp(
  String.raw`^(?<date>.+?)(?:,? (?:at |a las? |às |à |um |- )?|(?<=\d)T)${CLOCK}${HALF}${OFFSET}(?: \(.+\))?$`,
  'i',
);
/** The commonest form in large exports, which is spared the slower patterns. */
const AS_SQL_WRITES = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/;
const IN_FIGURES = /^(\d{4}|\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)$/;
const YEAR_FIRST = /^(?<year>\d{4})(?:年|[ /.-])(?<month>\d\d?(?=月)|\p{L}+)(?:月|[ /.-])(?<day>\d\d?)日?$/u;
const DAY_FIRST =
  /^(?<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?(?: de |[ /-])?(?<month>\p{L}+)\.?(?: del? |,? |[/-])?(?<year>\d{4}|\d\d)$/iu;
const MONTH_FIRST = /^(?<month>\p{L}+)\.?[ /-](?<day>\d\d?)(?:st|nd|rd|th)?(?:,? |[/-])(?<year>\d{4})$/iu;

const twoDigits = (number: number | string) => String(number).padStart(2, '0');

function namesOf(unit: 'month' | 'weekday', instant: number): string[] {
  const names = LOCALES.flatMap((locale) =>
    ['long', 'short'].map((length) => new Date(instant).toLocaleString(locale, { [unit]: length, timeZone: 'UTC' })),
  );
  return names.map((name) => name.toLowerCase().replace('.', ''));
}

let calendar: { months: Map<string, number>; weekdays: Set<string> } | undefined;

function calendarNames(): NonNullable<typeof calendar> {
  if (calendar) return calendar;
  calendar = { months: new Map(), weekdays: new Set() };
  for (let at = 0; at < 12; at++) {
    for (const name of namesOf('month', Date.UTC(2000, at, 15))) calendar.months.set(name, at + 1);
    if (at < 7) for (const name of namesOf('weekday', at * DAY)) calendar.weekdays.add(name);
  }
  return calendar;
}

function dayInFigures(text: string, order: DateOrder, isSurelyDate: boolean): Day | undefined {
  const [, first, separator, middle = '', last = ''] = IN_FIGURES.exec(text) ?? [];
  if (first === undefined) return undefined;
  if (first.length === 4) return { year: first, month: middle, day: last };
  // Sizes, versions and codes look like short dates too, and 27-01-31 may start with its year.
  if (last.length < 4 && separator !== '/' && !(isSurelyDate && separator === '.')) return undefined;
  const isMonthFirst = order === 'month-first' && separator !== '.';
  return isMonthFirst ? { year: last, month: first, day: middle } : { year: last, month: middle, day: first };
}

function dayInWords(text: string): Day | undefined {
  const {
    year,
    month = '',
    day = '',
  } = (DAY_FIRST.exec(text) ?? MONTH_FIRST.exec(text) ?? YEAR_FIRST.exec(text))?.groups ?? {};
  if (year === undefined) return undefined;
  const number = Number(month) || calendarNames().months.get(month.toLowerCase());
  return number === undefined ? undefined : { year, month: number, day };
}

function dayAfterWeekday(text: string, order: DateOrder): Day | undefined {
  const [, weekday, rest = ''] = /^([\p{L}-]+)\.?,? (.+\d\d)$/u.exec(text) ?? [];
  const day = weekday === undefined ? undefined : (dayInFigures(rest, order, false) ?? dayInWords(rest));
  return day && calendarNames().weekdays.has(weekday?.toLowerCase() ?? '') ? day : undefined;
}

function isoTime(parts: Record<string, string | undefined>, isIso: boolean): string | undefined {
  const { hour, minute, second, fraction, half, utc, sign, hours = '', minutes = '00' } = parts;
  const isAfternoon = half?.toLowerCase() === 'p';
  if (half && !isAfternoon && Number(hour) > 12) return undefined;
  const fullHour = half ? (Number(hour) % 12) + (isAfternoon ? 12 : 0) : Number(hour);
  const seconds = second === undefined ? (isIso && !half ? '' : ':00') : `:${second}`;
  const offset = sign ? `${sign}${twoDigits(hours)}:${minutes}` : utc ? 'Z' : '';
  return `T${twoDigits(fullHour)}:${minute}${seconds}${fraction ? `.${fraction}` : ''}${offset}`;
}

/** Whether it needs no converting. */
export const isIsoDate = (cell: string): boolean =>
  (cell.length === 10 || (cell[10] === 'T' && cell[13] === ':' && !/[ ,U]/.test(cell))) &&
  readStamp(cell) !== undefined;

/** A date as ISO 8601, or undefined if the cell is not a date when read in that order. */
export function readDate(cell: string, order: DateOrder, inDateColumn = false): string | undefined {
  if (isIsoDate(cell)) return cell;
  if (AS_SQL_WRITES.test(cell)) return readStamp(cell) && cell.replace(' ', 'T');
  const text = cell.replace(/\s+/g, ' ');
  const parts = WITH_TIME.exec(text)?.groups;
  const date = parts?.date ?? text;
  const found =
    dayInFigures(date, order, inDateColumn || parts !== undefined) ?? dayInWords(date) ?? dayAfterWeekday(date, order);
  const time = parts ? isoTime(parts, /^\d{4}-\d\d-\d\d$/.test(date)) : '';
  if (!found || time === undefined) return undefined;
  const { year, month, day } = found;
  const century = year.length === 2 ? (Number(year) < 70 ? '20' : '19') : '';
  const iso = `${century}${year}-${twoDigits(month)}-${twoDigits(day)}${time}`;
  return readStamp(iso) && iso;
}

/** A spreadsheet's count of days, for the years 1954 to 2119. */
export const SERIAL_DATE = /^[2-7]\d{4}(?:[.,]\d+)?$/;
const SERIAL_ZERO = Date.UTC(1899, 11, 30);

/** `2027-01-15T12:00:00` from `46402.5`, or undefined if the cell is no such number. */
export function readSerialDate(cell: string): string | undefined {
  if (!SERIAL_DATE.test(cell)) return undefined;
  const seconds = Math.round((Number(cell.replace(',', '.')) * DAY) / SECOND);
  return new Date(SERIAL_ZERO + seconds * SECOND).toISOString().slice(0, /[.,]/.test(cell) ? 19 : 10);
}
