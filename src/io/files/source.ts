import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import type { FileOptions, ReadOptions } from './options.ts';

export interface FilePage {
  /** JSON values, with integers beyond 2^53 as `bigint`. */
  records: unknown[];
  /** The line or row on which each record starts, from 1. */
  lines: number[];
  /** How much of the file has been read, from 0 to 1. */
  progress: number;
}

export type ReadPages = (signal?: AbortSignal) => AsyncIterable<FilePage>;

/** How to name an option in a hint, for those who use the config file and those who use flags. */
export function setting(name: keyof FileOptions, value: string | number): string {
  return `"${name}: ${value}" (--${name} ${value})`;
}

/** A file as it was when it was opened, and the words for what is wrong with it. */
export class Source {
  readonly path: string;
  readonly options: ReadOptions;
  readonly size: number;
  readonly #modifiedMs: number;
  /** What a position in this file is called. */
  unit: 'line' | 'row' = 'line';

  private constructor(path: string, options: ReadOptions, size: number, modifiedMs: number) {
    this.path = path;
    this.options = options;
    this.size = size;
    this.#modifiedMs = modifiedMs;
  }

  static async open(path: string, options: ReadOptions): Promise<Source> {
    const found = await stat(path).catch((cause: unknown) => {
      const why =
        codeOf(cause) === 'ENOENT'
          ? say('file.absent', { path })
          : say('file.cannotBeRead', { path, why: messageOf(cause) });
      throw new RefloatError('unreadable_file', why, { hint: say('file.checkPath'), cause });
    });
    if (found.isFile()) return new Source(path, options, found.size, found.mtimeMs);
    throw new RefloatError('unreadable_file', say('file.notRegular', { path }), { hint: say('file.notRegularHint') });
  }

  position(line: number): Text {
    return say(`file.${this.unit}`, { line });
  }

  place(line?: number): Text {
    const name = basename(this.path);
    return line === undefined ? name : say('file.place', { name, position: this.position(line) });
  }

  unreadable(line: number | undefined, problem: Text, hint: Text): RefloatError {
    return new RefloatError('unreadable_file', say('file.at', { place: this.place(line), problem }), { hint });
  }

  ambiguous(line: number | undefined, problem: Text, hint: Text): RefloatError {
    return new RefloatError('ambiguous_file', say('file.at', { place: this.place(line), problem }), { hint });
  }

  async assertUnchanged(): Promise<void> {
    const current = await Source.open(this.path, this.options);
    if (current.size === this.size && current.#modifiedMs === this.#modifiedMs) return;
    throw new RefloatError('file_changed', say('file.changed', { name: this.place() }), {
      hint: say('file.changedHint'),
    });
  }
}
