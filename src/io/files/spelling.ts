import { withoutExponent } from '../../core/decimal.ts';
import { readStamp } from '../../core/time.ts';
import { DAY, SECOND } from '../../core/units.ts';

export type DecimalMark = 'point' | 'comma';
export type DateOrder = 'day-first' | 'month-first';

function numberPattern(mark: string, group: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}(?:(?:[${group}\u00a0\u202f'’]\d{3})+|(?: \d{3})+(?=[${mark}]))`;
  return new RegExp(String.raw`^(0|[1-9]\d*|${grouped}|(?=[${mark}]))(?:[${mark}](\d+))?([eE][+-]\d\d?)?$`);
}

const NUMBERS = { point: numberPattern('.', ','), comma: numberPattern(',', '.') };
const CURRENCY = /\s?\p{Sc}\s?/u;
const NEGATIVE = /^[-−](.+)$|^\((.+)\)$|^(.+[.,]\d+)-$/;

/** `1234.50` from `１２３４．５０`, as East Asian keyboards type it. */
export const narrow = (cell: string): string => (/[０-９]/.test(cell) ? cell.normalize('NFKC') : cell);

export function currencyOf(cell: string): string | undefined {
  return CURRENCY.exec(cell)?.[0].trim();
}

/** `-1234.5` from `-1.234,5 €`, or undefined if the cell is not a number when read with that mark. */
export function readNumber(cell: string, mark: DecimalMark): string | undefined {
  const signed = cell.replace(CURRENCY, '');
  const negative = NEGATIVE.exec(signed);
  const parts = NUMBERS[mark].exec(negative ? ((negative[1] ?? negative[2] ?? negative[3]) as string) : signed);
  if (!parts) return undefined;
  const [, whole = '', fraction, exponent] = parts;
  const plain = `${negative ? '-' : ''}${whole.replace(/\D/g, '') || '0'}${fraction === undefined ? '' : `.${fraction}`}`;
  return exponent ? withoutExponent(plain + exponent) : plain;
}

/** Whether this is how a spreadsheet shows a long id, such as `1.23457E+17`, with its last digits gone. */
export function isRoundedId(cell: string): boolean {
  const [, fraction = '', exponent] = /^\d(?:[.,](\d+))?e\+(\d\d)$/i.exec(cell) ?? [];
  return Number(exponent) >= 11 && fraction.length < Number(exponent);
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const TIME = String.raw`(?:,? (\d\d?):(\d\d)(:\d\d(?:\.\d+)?)?(?:\s?([ap])\.?\s?m\.?)?)?`;
const LOCAL_DATE = new RegExp(String.raw`^(\d{4}|\d\d?)([/. -])(\d\d?|[a-z]{3,9})\2(\d{4}|\d\d?)${TIME}$`, 'i');

const twoDigits = (number: number | string) => String(number).padStart(2, '0');

/** A date as ISO 8601, or undefined if the cell is not a date when read in that order. */
export function readDate(cell: string, order: DateOrder): string | undefined {
  if (readStamp(cell)) return /^.{10} \d\d:/.test(cell) ? cell.replace(' ', 'T') : cell;
  const parts = LOCAL_DATE.exec(cell);
  if (!parts) return undefined;
  const [, first = '', separator, middle = '', last = '', hour, minute, seconds = ':00', half] = parts;
  const named = MONTHS.indexOf(middle.slice(0, 3).toLowerCase()) + 1;
  // Sizes, versions and codes look like short dates too.
  const isShort = first.length < 4 && last.length < 4;
  if (!named && (separator === ' ' || (isShort && separator !== '/'))) return undefined;
  const isMonthFirst = order === 'month-first' && !named && separator !== '.';
  const [year, month, day] =
    first.length === 4
      ? [first, named || middle, last]
      : isMonthFirst
        ? [last, first, middle]
        : [last, named || middle, first];
  const century = year.length === 2 ? (Number(year) < 70 ? '20' : '19') : '';
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour;
  const time = hours === undefined ? '' : `T${twoDigits(hours)}:${minute}${seconds}`;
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
