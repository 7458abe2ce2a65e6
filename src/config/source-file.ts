import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { type Document, LineCounter, isAlias, isMap, isNode, isScalar, isSeq } from 'yaml';
import { type Mistake, type OptionPath, RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { decodeText } from '../io/text.ts';
import { parseSettings } from './yaml.ts';

const MOST_BYTES = 1024 * 1024;

const invalid = (message: string, hint?: string) => new RefloatError('invalid_config', message, { hint });

function readText(path: string): string {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw invalid(`${path} is a folder.`, 'Name the config file in it.');
    if (stats.size > MOST_BYTES) throw invalid(`${path} is larger than 1 MB, so it is not a config file.`);
    return decodeText(readFileSync(path), path);
  } catch (cause) {
    if (cause instanceof RefloatError) throw cause;
    if (codeOf(cause) !== 'ENOENT') throw invalid(`${path} cannot be read: ${messageOf(cause)}`);
    // Notepad adds `.txt`, and Explorer hides it.
    const sibling = [path.replace(/\.yml$/, '.yaml'), `${path}.txt`].find((name) => existsSync(name));
    const hint = sibling
      ? `There is a ${relative('', sibling)}: rename it, or name it with --config.`
      : 'Write one with `refloat init`, or name another with --config.';
    throw new RefloatError('no_config', `There is no ${path}.`, { hint });
  }
}

/** A YAML file that can say on which line an option stands. */
export class SourceFile {
  readonly path: string;
  readonly baseDir: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(path: string) {
    this.path = resolve(path);
    this.baseDir = dirname(this.path);
    const { document, problem } = parseSettings(readText(this.path), this.#lines);
    this.#document = document;
    if (problem) throw invalid(`${this.#place(problem.offset)}: ${problem.cause}`, problem.fix);
  }

  /** Without the top-level `x-` settings, which are there to hold anchors. */
  values(): Record<string, unknown> {
    let values: unknown;
    try {
      values = this.#document.toJS();
    } catch (cause) {
      throw invalid(`${this.#place(0)}: ${messageOf(cause).split('\n')[0]}.`);
    }
    if (!isRecord(values))
      throw invalid(
        `${this.#place(0)}: The file holds no settings.`,
        'Remove it, and `refloat init` writes a working one.',
      );
    return Object.fromEntries(Object.entries(values).filter(([name]) => !name.startsWith('x-')));
  }

  placeOf(path: OptionPath): string {
    return this.#place(this.#find(path).offset);
  }

  /** One error that gives each mistake its file and line. */
  errorFor(mistakes: readonly Mistake[]): RefloatError {
    const lines = mistakes
      .map((mistake) => ({ ...mistake, ...this.#find(mistake.path) }))
      .sort((a, b) => a.offset - b.offset)
      .map(
        ({ name, message, hint, offset }) => `${this.#place(offset)}: ${name}: ${message}${hint ? `\n  ${hint}` : ''}`,
      );
    return invalid([...new Set(lines)].join('\n'));
  }

  #place(offset: number): string {
    const near = relative('', this.path);
    return `${near.startsWith('..') ? this.path : near}:${this.#lines.linePos(offset).line || 1}`;
  }

  /** The offset is of the option itself, or of the nearest thing around it if it is not there. */
  #find(path: OptionPath): { offset: number; name: string } {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const [depth, step] of path.entries()) {
      if (isAlias(node)) node = node.resolve(this.#document);
      // One value where a list may stand is checked as the list's first item.
      if (step === 0 && !isSeq(node)) return { offset, name: path.toSpliced(depth, 1).join('.') };
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step))
        : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      const mark = pair?.key ?? item;
      if (!isNode(mark)) break;
      offset = mark.range?.[0] ?? offset;
      node = pair ? pair.value : item;
    }
    return { offset, name: path.join('.') };
  }
}
