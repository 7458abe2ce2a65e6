import { exactValue, withoutExponent } from '../../core/decimal.ts';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import { suggestion } from '../../core/suggest.ts';
import { DAY } from '../../core/units.ts';
import { type Sheet, type SheetCell, UNCALCULATED, openWorkbook, padded } from '../workbook/index.ts';
import { NO_RESULT, type Cell } from './cell.ts';
import { type Source, setting } from './source.ts';
import type { ReadRows } from './table.ts';

/** A time of day is stored as a time on the calendar's first day. */
const FIRST_REAL_DAY = Date.UTC(1904, 0, 2);

function numberOf(stored: string): Cell {
  if (/^-?\d+$/.test(stored)) return exactValue(stored);
  const number = Number(stored);
  // Left as text, for the check on long numbers that the spreadsheet has rounded.
  if (Math.abs(number) >= 1e15) return number.toExponential();
  // A spreadsheet keeps 15 digits, and stores 1.1 as 1.1000000000000001.
  return Number.isInteger(number) ? exactValue(withoutExponent(stored)) : Number(number.toPrecision(15));
}

/** ISO text without an offset, since a workbook has no time zone. */
function dateText(date: Date, showsTime: boolean): string {
  // Stored as a fraction of a day, a whole second can come back a millisecond short.
  const time = date.getTime() + ((date.getTime() + 1) % 1000 === 0 ? 1 : 0);
  const iso = new Date(time).toISOString().replace(/(\.000)?Z$/, '');
  if (!showsTime && time % DAY === 0) return iso.slice(0, 10);
  return time < FIRST_REAL_DAY ? iso.slice(11) : iso;
}

function cellOf(cell: SheetCell = null): Cell {
  if (cell === null) return '';
  if (cell === UNCALCULATED) return NO_RESULT;
  if (typeof cell !== 'object') return typeof cell === 'string' ? cell.trim() : cell;
  if ('error' in cell) return cell.error;
  if ('date' in cell) return dateText(cell.date, cell.showsTime);
  return padded(cell) ?? numberOf(cell.digits);
}

async function shapeOf(sheet: Sheet): Promise<'table' | 'column' | 'empty'> {
  let isEmpty = true;
  for await (const { rows } of sheet.pages()) {
    if (rows.some((row) => row.filter((cell) => cell !== null).length > 1)) return 'table';
    isEmpty &&= rows.length === 0;
  }
  return isEmpty ? 'empty' : 'column';
}

async function chooseSheet(source: Source, sheets: Sheet[]): Promise<Sheet | undefined> {
  const wanted = source.options.sheet;
  if (wanted !== undefined) {
    const names = sheets.map(({ name }) => name);
    const found = sheets[names.indexOf(wanted)] ?? sheets[Number(wanted) - 1];
    if (found) return found;
    throw source.unreadable(undefined, say('file.noSheet', { name: wanted }), suggestion(wanted, names));
  }
  const shaped = { table: [] as Sheet[], column: [] as Sheet[], empty: [] as Sheet[] };
  for (const sheet of sheets) if (!sheet.isHidden) shaped[await shapeOf(sheet)].push(sheet);
  const [first, second] = shaped.table.length > 0 ? shaped.table : shaped.column;
  if (!first || !second) return first;
  const problem = say('file.twoSheets', { one: first.name, other: second.name });
  throw source.ambiguous(undefined, problem, say('file.twoSheetsHint', { setting: setting('sheet', first.name) }));
}

export async function openXlsx(source: Source): Promise<ReadRows> {
  source.unit = 'row';
  function refuse(cause: unknown): never {
    if (cause instanceof RefloatError) throw cause;
    const problem = say('file.notWorkbook', { why: messageOf(cause) });
    throw source.unreadable(undefined, problem, say('file.saveAgain'));
  }
  const sheet = await openWorkbook(source.path)
    .then((sheets) => chooseSheet(source, sheets))
    .catch(refuse);
  return async function* (signal) {
    // A workbook leaves out the empty cells that end a row, and a table's rows must be as long as its names.
    let width = 0;
    function filledOut(row: SheetCell[]): Cell[] {
      width = Math.max(width, row.length);
      const cells: Cell[] = [];
      for (let at = 0; at < width; at++) cells.push(cellOf(row[at]));
      return cells;
    }
    try {
      for await (const page of sheet?.pages() ?? []) {
        signal?.throwIfAborted();
        yield { ...page, rows: page.rows.map(filledOut) };
      }
    } catch (cause) {
      signal?.throwIfAborted();
      refuse(cause);
    }
  };
}
