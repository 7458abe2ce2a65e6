import Papa from 'papaparse';
import { say } from '../../core/sentences/index.ts';
import { formatSize } from '../../core/units.ts';
import { needsMark } from './csv-writer.ts';
import type { Source } from './source.ts';
import type { ReadRows, Rows } from './table.ts';
import { type ReadText, type TextChunk, countLines } from './text.ts';

const LONGEST_ROW = 4 * 1024 * 1024;
/** The comma is last, so that it loses a tie: it is also found inside numbers and names. */
const DELIMITERS = ['\t', ';', '|', ','];
const ONE_COLUMN = '\x1f';
const EXCEL_HINT = /^"?sep=(.)"?\n/i;

/** Papa's own guess is thrown off by a title above the table. */
function guessDelimiter(head: string): string {
  const scored = DELIMITERS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(head, { delimiter, newline: '\n', preview: 50, skipEmptyLines: true });
    const wide = data.filter((row) => row.length > 1);
    const agreeing = Math.max(0, ...wide.map((row) => wide.filter((other) => other.length === row.length).length));
    // In a lone column the name stays whole, and what splits is a stray row or amounts with decimal commas.
    const isLoneColumn = data[0]?.length === 1 && (wide.length < 2 || !/\p{L}/u.test(wide.join()));
    return { delimiter, score: isLoneColumn ? 0 : wide.length + agreeing };
  });
  const best = scored.reduce((a, b) => (b.score > a.score ? b : a));
  return best.score > 0 ? best.delimiter : ONE_COLUMN;
}

function delimiterOf(source: Source, head: string): string {
  const delimiter = source.options.delimiter ?? EXCEL_HINT.exec(head)?.[1] ?? guessDelimiter(head);
  // A quote opens a cell only right after the delimiter, so a space that always follows is part of it.
  const bare = head.replace(/"[^"]*"/g, '""').slice(0, -1);
  const isPadded =
    bare.includes(`${delimiter} "`) &&
    bare
      .split(delimiter)
      .slice(1)
      .every((rest) => rest.startsWith(' '));
  return isPadded ? `${delimiter} ` : delimiter;
}

/** Undoes the two ways in which exports keep a cell from being taken for a formula or a number. */
function cellOf(raw: string): string {
  const cell = raw.trim();
  if (cell.startsWith("'")) return needsMark(cell) ? cell.slice(1) : cell;
  return cell.startsWith('="') ? (/^="([^"]*)"$/.exec(cell)?.[1] ?? cell) : cell;
}

async function* csvRows(source: Source, delimiter: string, chunks: AsyncIterable<TextChunk>): AsyncGenerator<Rows> {
  const parser = new Papa.Parser({ delimiter, newline: '\n' });
  let unfinished = '';
  let line = 1;
  for await (const { text, progress } of chunks) {
    const input = line === 1 ? (unfinished + text).replace(EXCEL_HINT, '\n') : unfinished + text;
    const { data: rows, errors, meta } = parser.parse(input, 0, progress < 1) as Papa.ParseResult<string[]>;
    const mayHaveBreaks = input.includes('"');
    const lines = rows.map((row) => {
      const first = line++;
      for (let at = 0; at < row.length; at++) {
        if (mayHaveBreaks) line += countLines(row[at] as string);
        row[at] = cellOf(row[at] as string);
      }
      return first;
    });
    unfinished = input.slice(meta.cursor);
    const broken = errors.find((error) => (error.row ?? 0) < rows.length);
    if (broken) throw source.unreadable(lines[broken.row ?? 0], say('file.openQuote'), say('file.closeQuote'));
    if (unfinished.length > LONGEST_ROW) {
      throw source.unreadable(line, say('file.longRow', { size: formatSize(LONGEST_ROW) }), say('file.closeQuote'));
    }
    yield { rows, lines, progress };
  }
}

export function openCsv(source: Source, text: ReadText, head: string): ReadRows {
  const delimiter = delimiterOf(source, head);
  return (signal) => csvRows(source, delimiter, text(signal));
}
