import { decimalOf } from '../../core/decimal.ts';
import { stringifyJson } from '../../core/json.ts';

/** Starts a file, so that Excel reads it as UTF-8. */
export const CSV_START = '\ufeff';

const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
/** A spreadsheet would drop the zeros of 007, round a long id, and read 12E3 as 12000. */
const CHANGED_AS_NUMBER = /^(?:0\d+|\d{12,}|\d+E\d+)$/i;

function cellText(value: unknown): string {
  if (value === null || value === undefined) return '';
  const text = typeof value === 'string' ? value : value instanceof Date ? value.toISOString() : stringifyJson(value);
  const needsMark = (FORMULA.test(text) && decimalOf(text) === undefined) || CHANGED_AS_NUMBER.test(text);
  const safe = needsMark ? `'${text}` : text;
  return /[",;\t\r\n]|^ | $/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** One line of CSV. A cell that a spreadsheet would run or alter gets a leading `'`, which the reader takes off again. */
export function csvRow(cells: readonly unknown[]): string {
  return `${cells.map(cellText).join(',')}\r\n`;
}
