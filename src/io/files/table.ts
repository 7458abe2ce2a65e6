import { clip } from '../../core/key.ts';
import { plural } from '../../core/units.ts';
import { type Source, setting } from './source.ts';

/** Text is trimmed, and an empty cell is `''`. Only a workbook has cells of the other types. */
export type Cell = string | number | bigint | boolean;

/** Stands for a formula that was never calculated. It does no harm in a title or a closing row. */
export const NO_RESULT = '\0=';

export interface Rows {
  rows: Cell[][];
  lines: number[];
  progress: number;
}

interface Heading {
  line: number;
  /** By position. A column without a name is `''`. */
  names: string[];
}

export interface Table {
  heading: Heading;
  /** The rows that hold records. */
  rows: (signal?: AbortSignal) => AsyncIterable<Rows>;
}

export type ReadRows = (signal?: AbortSignal) => AsyncIterable<Rows> | Iterable<Rows>;

const ROWS_SAMPLED = 50;
const TOTAL_LABEL =
  /^(?:grand |sub)?(?:totals?|totale?s?|total general|sum|suma|summe|somme|gesamt|totaal)(?: \(.*\))?:?$/i;
const SUBTOTAL_LABEL = /^sub-?total:?$/i;

const isFilled = (cell: Cell) => cell !== '';
const isValue = (cell: Cell) => typeof cell !== 'string' || /^[-+]?\d[\d.,/:TZ -]*$/.test(cell);

/** The first row that is not a title or a note: those fill few of the table's columns. */
function headerRow(source: Source, sample: Rows): number {
  const { header } = source.options;
  const fills = sample.rows.map((row) => row.filter(isFilled).length);
  if (header !== undefined) return sample.lines.indexOf(header);
  // The second widest, so that one row with stray separators cannot make the names look like a title.
  const width = fills.toSorted((a, b) => b - a)[1] ?? 0;
  const isNote = (at: number) => /^#\s|:$/.test(String(sample.rows[at]?.[0]));
  return fills.findIndex((filled, at) => filled >= width || (filled > width / 2 && !isNote(at)));
}

function checkCalculated(source: Source, row: Cell[], line: number | undefined): void {
  const at = source.unit === 'row' ? row.indexOf(NO_RESULT) : -1;
  if (at < 0) return;
  const hint = 'Open the file in a spreadsheet, recalculate it and save it, or export values instead of formulas.';
  throw source.unreadable(line, `the formula in column ${at + 1} has not been calculated.`, hint);
}

async function findHeading(source: Source, read: ReadRows, signal?: AbortSignal): Promise<Heading> {
  const sample: Rows = { rows: [], lines: [], progress: 0 };
  for await (const page of read(signal)) {
    page.rows.forEach((row, at) => {
      const line = page.lines[at] as number;
      if (sample.rows.length === ROWS_SAMPLED || line < (source.options.header ?? 0) || !row.some(isFilled)) return;
      sample.rows.push(row);
      sample.lines.push(line);
    });
    if (sample.rows.length === ROWS_SAMPLED) break;
  }
  const at = headerRow(source, sample);
  const cells = sample.rows[at];
  const line = sample.lines[at];
  if (!cells || !line)
    throw source.unreadable(source.options.header, 'there are no column names.', 'Export the file again.');

  checkCalculated(source, cells, line);
  const value = cells.find((cell) => isFilled(cell) && isValue(cell));
  if (value !== undefined && source.options.header === undefined) {
    const hint = `Add a row of column names, or say which ${source.unit} has them, such as ${setting('header', line)}.`;
    throw source.ambiguous(
      line,
      `"${clip(String(value), 60)}" looks like a value, but the column names should be here.`,
      hint,
    );
  }
  const names = cells.map(String);
  const twice = names.find((name, at) => name !== '' && names.indexOf(name) !== at);
  if (twice === undefined) return { line, names };
  throw source.ambiguous(line, `two columns are named "${clip(twice, 60)}".`, 'Rename one of them.');
}

function checkShape(source: Source, { names, line: headerLine }: Heading, row: Cell[], line: number): void {
  const stray = row.findIndex((cell, at) => !names[at] && cell !== '');
  const width = names.findLastIndex(isFilled) + 1;
  if (stray < 0 && row.length >= width) return;
  const elsewhere = `If the names are not in ${source.unit} ${headerLine}, set "header" (--header) to their ${source.unit}.`;
  if (stray >= 0) {
    const problem = `"${clip(String(row[stray]), 60)}" is in column ${stray + 1}, which has no name.`;
    throw source.ambiguous(
      line,
      problem,
      `Name the column, or put quotes around a value that holds the separator. ${elsewhere}`,
    );
  }
  const problem = `there ${row.length === 1 ? 'is' : 'are'} ${plural(row.length, 'cell')} for ${width} columns.`;
  throw source.ambiguous(line, problem, `Complete the row, or leave out a closing note with ${setting('footer', 1)}.`);
}

function checkNotTotal(source: Source, row: Cell[], line: number | undefined, isLast: boolean): void {
  const label = row.find(isFilled);
  if (typeof label !== 'string' || !(isLast ? TOTAL_LABEL : SUBTOTAL_LABEL).test(label)) return;
  if (row.filter((cell) => /\p{L}/u.test(String(cell))).length > 1) return;
  const hint = isLast
    ? `Set ${setting('footer', 1)} to leave it out, or set it to 0 if it is a record.`
    : `Remove the subtotals, or set ${setting('footer', 0)} if they are records.`;
  throw source.ambiguous(line, `"${clip(label, 60)}" looks like a row of totals.`, hint);
}

async function* recordRows(source: Source, heading: Heading, pages: ReturnType<ReadRows>): AsyncGenerator<Rows> {
  const { names } = heading;
  const { footer } = source.options;
  const isAllNamed = names.every(isFilled);
  // Exports that were pasted together repeat their column names.
  const repeatsNames = (row: Cell[]) => names.length > 1 && names.every((name, at) => row[at] === name);
  const [rows, lines]: [Cell[][], number[]] = [[], []];
  for await (const page of pages) {
    page.rows.forEach((row, at) => {
      const line = page.lines[at] as number;
      if (line <= heading.line || !row.some(isFilled) || repeatsNames(row)) return;
      rows.push(row);
      lines.push(line);
    });
    const isLast = page.progress >= 1;
    if (isLast && footer === undefined) checkNotTotal(source, rows.at(-1) ?? [], lines.at(-1), true);
    // The closing rows are held back until it is known that they are the last.
    const count = Math.max(0, rows.length - (footer ?? (isLast ? 0 : 1)));
    const ready = { rows: rows.splice(0, count), lines: lines.splice(0, count), progress: page.progress };
    ready.rows.forEach((row, at) => {
      if (footer !== 0) checkNotTotal(source, row, ready.lines[at], false);
      checkCalculated(source, row, ready.lines[at]);
      if (!isAllNamed || row.length !== names.length) checkShape(source, heading, row, ready.lines[at] as number);
    });
    yield ready;
  }
}

/** Finds the table among titles, notes and empty rows. The last page of `read` has a progress of 1. */
export async function openTable(source: Source, read: ReadRows, signal?: AbortSignal): Promise<Table> {
  const heading = await findHeading(source, read, signal);
  return { heading, rows: (signal) => recordRows(source, heading, read(signal)) };
}
