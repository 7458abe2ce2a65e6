import { isRecord } from '../../core/json.ts';
import { clip } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import { suggestion } from '../../core/suggest.ts';
import { checkRecordLength, parseRecord } from './json-lines.ts';
import { JsonScanner } from './json-scanner.ts';
import { type FilePage, type ReadPages, type Source, setting } from './source.ts';
import type { ReadText } from './text.ts';

/** The value of `items` that says the whole document is one record. */
const WHOLE = '$';
const ENVELOPE_NAME = /count|total$|page|next|prev|cursor|offset|limit|meta|more|export|^(ok|success|object|links)$/i;

function isEnvelopeOf(outline: unknown, [name, ...inner]: string[]): boolean {
  if (name === undefined) return true;
  if (!isRecord(outline)) return false;
  const others = Object.keys(outline).filter((other) => other !== name);
  return others.every((other) => ENVELOPE_NAME.test(other)) && isEnvelopeOf(outline[name], inner);
}

/** Whether a document that is an object is one record, or holds a list of them. */
async function findItems(source: Source, text: ReadText, signal?: AbortSignal): Promise<string> {
  const scanner = new JsonScanner(source);
  const lists = new Set<string>();
  for await (const chunk of text(signal)) {
    for (const item of scanner.scan(chunk.text)) if (item.text.trimStart().startsWith('{')) lists.add(item.path);
  }
  const outline = scanner.finish();
  if (!isRecord(outline) || 'id' in outline) return WHOLE;
  const [list, other] = lists.size > 0 ? lists : Object.keys(outline).filter((name) => Array.isArray(outline[name]));
  if (list !== undefined && other === undefined && isEnvelopeOf(outline, list.split('.'))) return list;
  if (list === undefined || lists.size === 0) return WHOLE;
  const paths = [...lists].slice(0, 5).map((name) => clip(name, 60));
  const hint = say('file.recordOrListHint', { setting: setting('items', clip(list, 60)), whole: WHOLE });
  throw source.ambiguous(undefined, say('file.recordOrList', { paths }), hint);
}

async function* wholeDocument(source: Source, text: ReadText, signal?: AbortSignal): AsyncGenerator<FilePage> {
  let all = '';
  for await (const chunk of text(signal)) checkRecordLength(source, 1, (all += chunk.text).length);
  yield { records: [parseRecord(source, 1, all)], lines: [1], progress: 1 };
}

async function* listPages(
  source: Source,
  text: ReadText,
  path: string,
  signal?: AbortSignal,
): AsyncGenerator<FilePage> {
  const scanner = new JsonScanner(source);
  for await (const chunk of text(signal)) {
    const items = scanner.scan(chunk.text).filter((item) => item.path === path);
    const records = items.map((item) => parseRecord(source, item.line, item.text));
    yield { records, lines: items.map((item) => item.line), progress: chunk.progress };
  }
  scanner.finish();
  if (scanner.lists.has(path)) return;
  throw source.unreadable(undefined, say('file.noList', { path }), suggestion(path, [...scanner.lists].slice(0, 20)));
}

/** A list of records, an object that holds such a list, or one record. */
export async function openJson(source: Source, text: ReadText, head: string, signal?: AbortSignal): Promise<ReadPages> {
  const path = /^\s*\[/.test(head) ? '' : (source.options.items ?? (await findItems(source, text, signal)));
  return (signal) => (path === WHOLE ? wholeDocument(source, text, signal) : listPages(source, text, path, signal));
}
