import { DAY, SECOND } from '../../core/units.ts';
import { type NumberFormat, PLAIN } from './formats.ts';
import { type Attributes, streamPart } from './part.ts';
import { TextRuns, unescapeText } from './text.ts';

/** A number with the digits that the workbook stores, or a date read as if in UTC. */
type Figure = { digits: string; padsTo: number } | { date: Date; showsTime: boolean };

/** A formula as a library writes it, for a spreadsheet to work out later. */
export const UNCALCULATED = Symbol('uncalculated');

/** An empty cell is `null`. A duration is text, such as `36:15:00`. An error is such as `#DIV/0!`. */
export type SheetCell = string | boolean | Figure | { error: string } | typeof UNCALCULATED | null;

export interface SheetPage {
  /** The rows that hold something, each as far as its last filled cell. */
  rows: SheetCell[][];
  /** Their numbers, from 1. */
  lines: number[];
  /** It is 1 on the last page only. */
  progress: number;
}

/** What the sheets of a workbook share. */
export interface Shared {
  texts: string[];
  formats: NumberFormat[];
  /** The time of day number 0. */
  epoch: number;
  /** The workbook asks to be calculated on opening, so a formula's 0 or empty text only stands in for its value. */
  awaitsCalculation: boolean;
}

const MOST_COLUMNS = 16_384;

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + reference.charCodeAt(at) - 64;
  return column - 1;
}

/** The text of a number that is shown with leading zeros. */
export function padded({ digits, padsTo }: { digits: string; padsTo: number }): string | undefined {
  return padsTo > 0 && /^\d+$/.test(digits) ? digits.padStart(padsTo, '0') : undefined;
}

function durationText(days: number): string {
  const seconds = Math.round((Math.abs(days) * DAY) / SECOND);
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map((part) => String(Math.floor(part)));
  return (days < 0 ? '-' : '') + parts.map((part) => part.padStart(2, '0')).join(':');
}

function cellOf({ t: type, s: style, r: reference }: Attributes, stored: string, shared: Shared): SheetCell {
  if (type === 'e') return { error: /^#(?:N\/A|DIV\/0!|[A-Z]+[!?])$/.test(stored) ? stored : '#VALUE!' };
  if (stored === '') return null;
  if (type === 'str') return unescapeText(stored);
  if (type === 'b') return stored === '1' || stored === 'true';
  const { shows, padsTo } = shared.formats[Number(style ?? 0)] ?? PLAIN;
  if (type === 's') {
    const text = shared.texts[Number(stored)];
    if (text !== undefined) return text || null;
  } else if (shows === 'duration' && Number.isFinite(Number(stored))) {
    return durationText(Number(stored));
  } else if (type === 'd' || shows !== 'number') {
    const date = new Date(type === 'd' ? isoInUtc(stored) : shared.epoch + Math.round(Number(stored) * DAY));
    if (!Number.isNaN(date.getTime())) return { date, showsTime: shows === 'time' || shows === 'duration' };
  }
  if (type !== 's' && Number.isFinite(Number(stored))) return { digits: stored, padsTo };
  throw new Error(`cell ${reference} is damaged`);
}

const isoInUtc = (iso: string) => iso.replace(/^(?=\d\d:)/, '1899-12-30T').replace(/(?<=T[\d:.]+)$/, 'Z');

/** Nothing but the page in hand is kept, so a sheet can be of any size. */
export async function* sheetPages(path: string, part: string, shared: Shared): AsyncGenerator<SheetPage> {
  const inline = new TextRuns();
  const page = { rows: [] as SheetCell[][], lines: [] as number[] };
  const take = (progress: number) => ({ rows: page.rows.splice(0), lines: page.lines.splice(0), progress });
  let row: SheetCell[] = [];
  let attributes: Attributes = {};
  let line = 0;
  let column = -1;
  let stored: string | undefined;
  let hasFormula = false;

  /** Only a formula that gives text can give nothing. */
  function isUncalculated(): boolean {
    if (stored === undefined || (stored === '' && attributes.t !== 'str')) return true;
    return shared.awaitsCalculation && (stored === '' || stored === '0');
  }

  function open(name: string, its: Attributes) {
    if (name === 'c') {
      attributes = its;
      stored = undefined;
      hasFormula = false;
      column = its.r ? columnOf(its.r) : column + 1;
      if (column < 0 || column >= MOST_COLUMNS) throw new Error(`row ${line} has a cell outside the sheet`);
    } else if (name === 'row') {
      row = [];
      line = Number(its.r ?? line + 1);
      column = -1;
    } else inline.open(name);
  }

  function close(name: string, text: string) {
    if (name === 'v') stored = text;
    else if (name === 'f') hasFormula = true;
    else if (name === 'c') {
      const cell =
        inline.take() || (hasFormula && isUncalculated() ? UNCALCULATED : cellOf(attributes, stored ?? '', shared));
      if (cell === null) return;
      while (row.length < column) row.push(null);
      row[column] = cell;
    } else if (name === 'row' && row.length > 0) {
      page.rows.push(row);
      page.lines.push(line);
    } else inline.close(name, text);
  }

  for await (const progress of streamPart(path, part, { open, close })) if (progress < 1) yield take(progress);
  yield take(1);
}
