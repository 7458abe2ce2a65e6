import { messageOf } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { formatSize } from '../../core/units.ts';
import type { FilePage, Source } from './source.ts';
import type { TextChunk } from './text.ts';

const LONGEST_RECORD = 32 * 1024 * 1024;

export function checkRecordLength(source: Source, line: number, length: number): void {
  if (length <= LONGEST_RECORD) return;
  const problem = `this record is longer than ${formatSize(LONGEST_RECORD)}.`;
  throw source.unreadable(line, problem, 'Look there for a quote or bracket that is not closed.');
}

export function parseRecord(source: Source, line: number | undefined, text: string): unknown {
  try {
    return parseJson(text);
  } catch (cause) {
    const problem = `this is not valid JSON (${clip(messageOf(cause).replace(/\s+/g, ' '), 150)}).`;
    throw source.unreadable(line, problem, 'Correct it, or export the file again if it was cut short.');
  }
}

export async function* jsonLinePages(source: Source, chunks: AsyncIterable<TextChunk>): AsyncGenerator<FilePage> {
  let unfinished = '';
  let line = 1;
  for await (const { text, progress } of chunks) {
    const pieces = text.split('\n');
    pieces[0] = unfinished + pieces[0];
    checkRecordLength(source, line, pieces[0].length);
    unfinished = progress < 1 ? (pieces.pop() as string) : '';
    const page: FilePage = { records: [], lines: [], progress };
    for (const piece of pieces) {
      if (piece.startsWith('{') || piece.trim() !== '') {
        page.records.push(parseRecord(source, line, piece));
        page.lines.push(line);
      }
      line++;
    }
    yield page;
  }
}
