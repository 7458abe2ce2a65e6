import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RefloatError, messageOf } from '../../core/errors.ts';

export interface Extent {
  position: number;
  length: number;
}

/** Scratch space on disk. The file is made on first use and has no name, so even a crash leaves nothing behind. */
export class SpillFile {
  size = 0;
  #file: number | undefined;

  append(bytes: Buffer): Extent {
    const extent = { position: this.size, length: bytes.length };
    try {
      const file = (this.#file ??= openNameless());
      for (let done = 0; done < bytes.length;) {
        done += writeSync(file, bytes, done, bytes.length - done, extent.position + done);
      }
    } catch (cause) {
      throw new RefloatError('no_scratch_space', `The comparison cannot write to ${tmpdir()}: ${messageOf(cause)}`, {
        hint: 'Free some space there, or set TMPDIR to another folder.',
        cause,
      });
    }
    this.size += bytes.length;
    return extent;
  }

  readInto(target: Buffer, offset: number, { position, length }: Extent): void {
    const read = readSync(this.#file as number, target, offset, length, position);
    if (read !== length) throw new RefloatError('no_scratch_space', 'The comparison lost part of its temporary file.');
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}

function openNameless(): number {
  const path = join(tmpdir(), `refloat-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
