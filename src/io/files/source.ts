import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import type { FileOptions } from './options.ts';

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
  readonly options: FileOptions;
  readonly size: number;
  readonly #modifiedMs: number;
  /** What a position in this file is called. */
  unit = 'line';

  private constructor(path: string, options: FileOptions, size: number, modifiedMs: number) {
    this.path = path;
    this.options = options;
    this.size = size;
    this.#modifiedMs = modifiedMs;
  }

  static async open(path: string, options: FileOptions): Promise<Source> {
    const found = await stat(path).catch((cause: unknown) => {
      const why = codeOf(cause) === 'ENOENT' ? 'does not exist.' : `cannot be read: ${messageOf(cause)}`;
      throw new RefloatError('unreadable_file', `${path} ${why}`, { hint: 'Check the path.', cause });
    });
    if (found.isFile()) return new Source(path, options, found.size, found.mtimeMs);
    throw new RefloatError('unreadable_file', `${path} is not a regular file.`, {
      hint: 'It is read more than once, so save the data to a file first.',
    });
  }

  place(line?: number): string {
    return line === undefined ? basename(this.path) : `${basename(this.path)}, ${this.unit} ${line}`;
  }

  unreadable(line: number | undefined, problem: string, hint: string): RefloatError {
    return new RefloatError('unreadable_file', `${this.place(line)}: ${problem}`, { hint });
  }

  ambiguous(line: number | undefined, problem: string, hint: string): RefloatError {
    return new RefloatError('ambiguous_file', `${this.place(line)}: ${problem}`, { hint });
  }

  async assertUnchanged(): Promise<void> {
    const current = await Source.open(this.path, this.options);
    if (current.size === this.size && current.#modifiedMs === this.#modifiedMs) return;
    throw new RefloatError('file_changed', `${this.place()} changed while it was being read.`, {
      hint: 'Try again when it is no longer being written.',
    });
  }
}
