import { extname } from 'node:path';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { jsonLinePages } from './json-lines.ts';
import { openJson } from './json.ts';
import type { FileOptions, ReadOptions } from './options.ts';
import { openRecords } from './records.ts';
import { type FilePage, type ReadPages, Source } from './source.ts';
import { type ReadRows, openTable } from './table.ts';
import { bytesOf, headOf, openText } from './text.ts';

export type { FileOptions };

export interface RecordFile {
  /** The records from the start, as often as needed. It throws if the file has changed since it was opened. */
  pages(signal?: AbortSignal): AsyncGenerator<FilePage>;
  /** Such as `orders.csv, line 7`. */
  place(line?: number): Text;
}

const ZIP = '504b0304';
const OLD_EXCEL = 'd0cf11e0';

async function signatureOf(source: Source): Promise<string> {
  for await (const bytes of bytesOf(source, undefined, 4)) return bytes.toString('hex');
  return '';
}

/** By content first, because JSON Lines are often named .json, and a list .jsonl. */
function textFormat(path: string, head: string): FileOptions['format'] {
  const extension = extname(path).toLowerCase();
  if (extension === '.csv' || extension === '.tsv') return 'csv';
  if (/^\s*\[/.test(head)) return 'json';
  if (extension === '.jsonl' || extension === '.ndjson' || /^\s*\{.*\}[ \t]*\n\s*\{/.test(head)) return 'jsonl';
  return extension === '.json' || /^\s*\{/.test(head) ? 'json' : 'csv';
}

async function openPages(source: Source, signal?: AbortSignal): Promise<ReadPages> {
  const asTable = async (rows: ReadRows) => openRecords(source, await openTable(source, rows, signal), signal);
  const signature = await signatureOf(source);
  if (signature === OLD_EXCEL) {
    throw source.unreadable(undefined, say('file.oldWorkbook'), say('file.saveAgain'));
  }
  if (source.options.format === 'xlsx' || signature === ZIP) {
    return asTable(await (await import('./xlsx.ts')).openXlsx(source));
  }
  const text = await openText(source, signal);
  const head = await headOf(text);
  if (head.includes('\0\0') || /^\s*<(\?xml|!doctype|html|table)/i.test(head)) {
    throw source.unreadable(undefined, say('file.unknownFormat'), say('file.unknownFormatHint'));
  }
  const format = source.options.format ?? textFormat(source.path, head);
  if (format === 'jsonl') return (signal) => jsonLinePages(source, text(signal));
  if (format === 'json') return openJson(source, text, head, signal);
  return asTable((await import('./csv.ts')).openCsv(source, text, head));
}

/**
 * Opens a JSON, JSON Lines, CSV or xlsx file. Whatever is wrong with a table is reported here, before any record
 * is given; a fault in JSON is reported when the reading gets to it.
 *
 * @example for await (const { records } of (await openRecordFile('orders.csv')).pages()) console.log(records);
 */
export async function openRecordFile(
  path: string,
  options: ReadOptions = {},
  signal?: AbortSignal,
): Promise<RecordFile> {
  const source = await Source.open(path, options);
  const read = await openPages(source, signal).catch((cause: unknown) => {
    if (codeOf(cause) !== 'EACCES') throw cause;
    throw new RefloatError('unreadable_file', say('file.cannotBeRead', { path, why: messageOf(cause) }), { cause });
  });
  return {
    place: (line) => source.place(line),
    async *pages(signal) {
      await source.assertUnchanged();
      for await (const page of read(signal)) if (page.records.length > 0) yield page;
      await source.assertUnchanged();
    },
  };
}
