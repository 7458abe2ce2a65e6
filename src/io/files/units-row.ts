import { type Cell, NO_VALUE, isFilled } from './cell.ts';

const MEASURES = String.raw`[mck]?(?:g|m|l)[23²³]?|lbs?|oz|in|ft|t|h|min|s|pcs?|pieces|units?|u|uds?|unid(?:ad(?:es)?)?|each|days|d[ií]as`;
const TYPES = 'text|texto|string|number|n[uú]mero|int|integer|decimal|date|fecha|yes/no|s[ií]/no|utc';
const DATE_PATTERN = String.raw`(?:[dmyah]{1,4}[-/.: ]){1,5}[dmyas]{2,4}`;
const UNIT = new RegExp(
  String.raw`^(?:[([][^\d].{0,20}[)\]]|[-–—%#]|°[cf]|(?:\p{L}{0,2}\p{Sc}|gs|usd|eur|pyg|gbp|brl|ars|${MEASURES})\.?(?:/\p{L}{1,6})?|${TYPES}|${DATE_PATTERN})$`,
  'iu',
);

const isValue = (cell: Cell) =>
  typeof cell !== 'string' || /^\P{L}*\d\P{L}*$|^\d{4}-\d\d-\d\dT|^\p{L}{1,3}\.? \d\P{L}*$/u.test(cell);

/**
 * What the row right under the names is, judged by the rows below it. Units stand above values and are none themselves.
 * Other words there are `unclear`: they may be the names again in another language, or a record with remarks.
 */
export function kindOfFirstRow(row: Cell[], below: Cell[][]): 'units' | 'unclear' | 'record' {
  const cells = row.filter(isFilled);
  if (cells.some((cell) => typeof cell !== 'string' || (/\d/.test(cell) && !UNIT.test(cell)))) return 'record';
  const aboveValues = row.filter((cell, at) => {
    const column = below
      .map((other) => other[at] ?? '')
      .filter((other) => isFilled(other) && !NO_VALUE.test(String(other)));
    return isFilled(cell) && column.length > 0 && column.every(isValue);
  });
  const words = aboveValues.map(String).filter((cell) => !NO_VALUE.test(cell));
  // With only dashes above the values, `M` or `L` beside them is a size.
  const pattern = words.length > 0 ? UNIT : /^[-–—]+$/;
  if (aboveValues.length > 0 && cells.every((cell) => pattern.test(String(cell)))) return 'units';
  return words.length > 1 || words.some((word) => UNIT.test(word)) ? 'unclear' : 'record';
}
