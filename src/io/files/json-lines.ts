import { messageOf } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { formatSize } from '../../core/units.ts';
import type { FilePage, Source } from './source.ts';
import type { TextChunk } from './text.ts';

const LONGEST_RECORD = 32 * 1024 * 1024;

export function checkRecordLength(source: Source, line: number, length: number): void {
  if (length <= LONGEST_RECORD) return;
  throw source.unreadable(
    line,
    say('file.longRecord', { size: formatSize(LONGEST_RECORD) }),
    say('file.longRecordHint'),
  );
}

export function parseRecord(source: Source, line: number | undefined, text: string): unknown {
  try {
    return parseJson(text);
  } catch (cause) {
    const problem = say('file.notJson', { why: clip(messageOf(cause).replace(/\s+/g, ' '), 150) });
    throw source.unreadable(line, problem, say('file.correctOrExport'));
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
