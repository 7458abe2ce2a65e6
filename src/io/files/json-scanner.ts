import { say, type Text } from '../../core/sentences/index.ts';
import { checkRecordLength, parseRecord } from './json-lines.ts';
import type { Source } from './source.ts';

export interface JsonItem {
  /** The member names that lead to its list, joined by dots. */
  path: string;
  text: string;
  line: number;
}

const TAB = 0x09;
const NEWLINE = 0x0a;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/**
 * Cuts the items out of a JSON document's outermost lists as the text goes by, so that only one is held at a time.
 * It finds their edges and no more: each item, and the outline that is left, is checked by parsing it.
 */
export class JsonScanner {
  readonly #source: Source;
  /** The path of every list met so far. */
  readonly lists = new Set<string>();
  #outline = '';
  #item = '';
  #itemLine = 0;
  #line = 1;
  /** One per open object around the current list. */
  readonly #names: string[] = [];
  /** The latest string outside the lists, which names whatever opens next. */
  #name = '';
  #path = '';
  /** Brackets open since the current list began, counting its own. */
  #depth = 0;
  #expectsItem = false;
  #inString = false;
  #isEscaped = false;

  constructor(source: Source) {
    this.#source = source;
  }

  scan(text: string): JsonItem[] {
    const items: JsonItem[] = [];
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.#inString) {
        if (this.#depth === 0) this.#name += text[at] as string;
        if (this.#isEscaped) this.#isEscaped = false;
        else if (code === BACKSLASH) this.#isEscaped = true;
        else if (code === QUOTE) this.#inString = false;
      } else if (code === SPACE || code === NEWLINE || code === TAB) {
        if (code === NEWLINE) this.#line++;
      } else if (this.#depth === 0) {
        if (code === QUOTE) {
          this.#inString = true;
          this.#name = '"';
        } else if (code === CLOSE_OBJECT) {
          this.#names.pop();
        } else if (code === OPEN_OBJECT || code === OPEN_LIST) {
          this.#outline += text.slice(start, at + 1);
          start = at + 1;
          this.#open(code);
        }
      } else if (this.#depth === 1 && (code === COMMA || code === CLOSE_LIST)) {
        if (this.#itemLine > 0)
          items.push({ path: this.#path, text: this.#item + text.slice(start, at), line: this.#itemLine });
        else if (code === COMMA || this.#expectsItem) throw this.#broken(say('file.extraComma'));
        this.#item = '';
        this.#itemLine = 0;
        this.#expectsItem = code === COMMA;
        if (code === CLOSE_LIST) this.#depth = 0;
        start = code === COMMA ? at + 1 : at;
      } else {
        this.#itemLine ||= this.#line;
        if (code === QUOTE) this.#inString = true;
        else if (code === OPEN_OBJECT || code === OPEN_LIST) this.#depth++;
        else if ((code === CLOSE_OBJECT || code === CLOSE_LIST) && --this.#depth === 0) {
          throw this.#broken(say('file.wrongBracket'));
        }
      }
    }
    if (this.#depth > 0) this.#item += text.slice(start);
    else this.#outline += text.slice(start);
    checkRecordLength(this.#source, this.#itemLine || this.#line, Math.max(this.#item.length, this.#outline.length));
    return items;
  }

  /** The document with its lists emptied. */
  finish(): unknown {
    if (this.#depth > 0) throw this.#broken(say('file.endsEarly'), this.#itemLine || this.#line);
    return parseRecord(this.#source, undefined, this.#outline);
  }

  #open(bracket: number): void {
    const name = this.#names.length > 0 ? parseRecord(this.#source, this.#line, this.#name) : '';
    if (bracket === OPEN_OBJECT) {
      this.#names.push(name as string);
    } else {
      this.#path = [...this.#names, name as string].slice(1).join('.');
      this.lists.add(this.#path);
      this.#depth = 1;
    }
  }

  #broken(problem: Text, line = this.#line) {
    return this.#source.unreadable(line, problem, say('file.correctOrExport'));
  }
}
