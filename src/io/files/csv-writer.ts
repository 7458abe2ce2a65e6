import { stringifyJson } from '../../core/json.ts';

/** Starts a file, so that Excel reads it as UTF-8. */
export const CSV_START = '\ufeff';

const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
/** In every locale a spreadsheet leaves only these as they are. */
const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,10})$/;
/** It would drop the zeros of 007, round a long id, and read 1.250, 12E3, 3-4, 5% or 1:30 by its own locale. */
const NUMBER_LIKE = /^[\s\p{Sc}(.,]*\d[\d\s\p{Sc}.,/:%()-]*(?:E[+-]?\d+|[AP]M)?$/iu;
const DATE_LIKE =
  /^(?:\d+[ /.-]*)?(?:jan|ene|feb|mar|apr|abr|may|jun|jul|aug|ago|sep|oct|nov|dec|dic)[a-z]{0,7}[ /.-]*\d*$/i;
const BOOLEAN_LIKE = /^(?:true|false|verdadero|falso)$/i;

/** Whether a spreadsheet would run or alter this text. One that only looks marked needs a mark too. */
export function needsMark(text: string): boolean {
  const bare = text.replace(/^'+/, '');
  if (SHORT_INTEGER.test(bare)) return bare !== text;
  return (
    FORMULA.test(bare) || NUMBER_LIKE.test(bare) || BOOLEAN_LIKE.test(bare) || (DATE_LIKE.test(bare) && /\d/.test(bare))
  );
}

function cellText(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'boolean') return String(value);
  const text = typeof value === 'string' ? value : value instanceof Date ? value.toISOString() : stringifyJson(value);
  const safe = needsMark(text) ? `'${text}` : text;
  return /[",;\t\r\n]|^ | $/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** One line of CSV. A cell that a spreadsheet would run or alter gets a leading `'`, which the reader takes off again. */
export function csvRow(cells: readonly unknown[]): string {
  return `${cells.map(cellText).join(',')}\r\n`;
}
