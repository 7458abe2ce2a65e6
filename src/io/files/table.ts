import { clip } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { figuresOf } from './amounts.ts';
import { isFilled, NO_RESULT, type Cell } from './cell.ts';
import { type Source, setting } from './source.ts';
import { kindOfFirstRow } from './units-row.ts';

export interface Rows {
  rows: Cell[][];
  lines: number[];
  progress: number;
}

interface Heading {
  line: number;
  /** By position. A column without a name is `''`. */
  names: string[];
  /** As they are written. */
  cells: Cell[];
  /** The records start below it. */
  lastLine: number;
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
  throw source.unreadable(line, say('file.uncalculated', { column: at + 1 }), say('file.uncalculatedHint'));
}

/** `at` is where the names are in the sample. */
function lastLineOfHeading(source: Source, { rows, lines }: Rows, at: number): number {
  const line = lines[at] as number;
  const { skip } = source.options;
  if (skip !== undefined) return line + skip;
  const [first, ...below] = rows.slice(at + 1);
  const kind = first && kindOfFirstRow(first, below);
  if (!first || kind === 'record') return line;
  const firstLine = lines[at + 1] as number;
  if (kind === 'units') return firstLine;
  const problem = say('file.unitsOrRecord', { cells: clip(first.filter(isFilled).join(', '), 60) });
  throw source.ambiguous(
    firstLine,
    problem,
    say('file.leaveOutOrKeep', { setting: setting('skip', firstLine - line) }),
  );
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
  if (!cells || !line) throw source.unreadable(source.options.header, say('file.noNames'), say('file.exportAgain'));

  checkCalculated(source, cells, line);
  const value = cells.find((cell) => isFilled(cell) && isValue(cell));
  if (value !== undefined && source.options.header === undefined) {
    const hint = say('file.valueAsNameHint', { setting: setting('header', line) });
    throw source.ambiguous(line, say('file.valueAsName', { cell: clip(String(value), 60) }), hint);
  }
  // Nobody could tell from the screen why `Order Id` is not found.
  const names = cells.map((cell) => String(cell).replace(/[\xa0\u202f]/g, ' '));
  const twice = names.find((name, at) => name !== '' && names.indexOf(name) !== at);
  if (twice === undefined) return { line, names, cells, lastLine: lastLineOfHeading(source, sample, at) };
  throw source.ambiguous(line, say('file.twoColumns', { name: clip(twice, 60) }), say('file.renameOne'));
}

function checkShape(source: Source, { names, line: headerLine }: Heading, row: Cell[], line: number): void {
  const stray = row.findIndex((cell, at) => !names[at] && cell !== '');
  const width = names.findLastIndex(isFilled) + 1;
  if (stray >= 0) {
    const problem = say('file.strayCell', { cell: clip(String(row[stray]), 60), column: stray + 1 });
    throw source.ambiguous(line, problem, say('file.strayCellHint', { position: source.position(headerLine) }));
  }
  if (row.length >= width) return;
  const problem = say('file.shortRow', { cells: row.length, columns: width });
  throw source.ambiguous(line, problem, say('file.shortRowHint', { setting: setting('footer', 1) }));
}

function checkNotTotal(source: Source, row: Cell[], line: number | undefined, isLast: boolean): void {
  const label = row.find(isFilled);
  if (typeof label !== 'string' || !(isLast ? TOTAL_LABEL : SUBTOTAL_LABEL).test(label)) return;
  // The letters of a currency, as in `Gs. 5.000`, are no words.
  if (row.filter((cell) => /\p{L}/u.test(figuresOf(String(cell), false).text)).length > 1) return;
  const hint = isLast
    ? say('file.leaveOutOrKeep', { setting: setting('footer', 1) })
    : say('file.subtotalsHint', { setting: setting('footer', 0) });
  throw source.ambiguous(line, say('file.totals', { label: clip(label, 60) }), hint);
}

async function* recordRows(source: Source, heading: Heading, pages: ReturnType<ReadRows>): AsyncGenerator<Rows> {
  const { names, cells } = heading;
  const { footer } = source.options;
  const isAllNamed = names.every(isFilled);
  // Exports that were pasted together repeat their column names.
  const repeatsNames = (row: Cell[]) => names.length > 1 && cells.every((cell, at) => row[at] === cell);
  const rows: Cell[][] = [];
  const lines: number[] = [];
  for await (const page of pages) {
    page.rows.forEach((row, at) => {
      const line = page.lines[at] as number;
      if (line <= heading.lastLine || !row.some(isFilled) || repeatsNames(row)) return;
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
