import { messageOf, RefloatError, textOf } from '../../core/errors.ts';
import type { Admission, Entry } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import { plural } from '../../core/units.ts';
import { openRecordFile, type FileOptions } from '../../io/files/index.ts';
import { keyFieldsOf } from '../key-fields.ts';
import { previewOf } from '../preview.ts';
import { entriesOfPayload } from './adding.ts';
import type { Engine, Flow } from '../model.ts';

export interface AddFileOptions {
  /** Settles what the file leaves ambiguous, such as its decimal mark. */
  format?: FileOptions | undefined;
  /** Checks each record as far as the request that it would make, and adds nothing. */
  dryRun?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((stage: 'checking' | 'adding', fraction: number) => void) | undefined;
}

export type FileAdded = Record<Admission['status'], number> & { records: number };

function refuseUnsendable(cause: unknown): never {
  throw cause instanceof RefloatError ? cause : new RefloatError('invalid_payload', textOf(cause), { cause });
}

/** Reads the file twice: once to find any bad record before anything is added, and once to add. */
export async function addFile(
  engine: Engine,
  flow: Flow,
  path: string,
  options: AddFileOptions = {},
): Promise<FileAdded> {
  const { signal, onProgress } = options;
  const file = await openRecordFile(path, { ...options.format, keyFields: keyFieldsOf([flow]) }, signal);
  const counts: FileAdded = { records: 0, added: 0, duplicate: 0, conflict: 0, filtered: 0, superseded: 0, dead: 0 };

  async function* batches(stage: 'checking' | 'adding') {
    for await (const { records, lines, progress } of file.pages(signal)) {
      const entries: Entry[] = [];
      for (const [at, record] of records.entries()) {
        try {
          for (const entry of await entriesOfPayload(flow, record)) {
            if (options.dryRun && !entry.aside) await previewOf(engine, flow, entry).catch(refuseUnsendable);
            entries.push(entry);
          }
        } catch (error) {
          if (!(error instanceof RefloatError)) throw error;
          const fields = Object.keys(record ?? {})
            .slice(0, 12)
            .join(', ');
          const hint = `Nothing was added. The record's fields are: ${fields || 'none'}.`;
          throw new RefloatError(
            error.code,
            say('file.at', { place: file.place(lines[at] ?? 0), problem: error.texts.message }),
            { hint },
          );
        }
      }
      yield { entries, records: records.length };
      onProgress?.(stage, progress);
    }
  }

  try {
    for await (const { records } of batches('checking')) counts.records += records;
  } catch (cause) {
    if (!signal?.aborted) throw cause;
    throw new RefloatError('interrupted', messageOf(cause), { hint: 'Nothing was added.', cause });
  }
  if (options.dryRun) return counts;
  // The next page is read while the last one commits.
  let committing: Promise<Admission[]> = Promise.resolve([]);
  const tally = async () => (await committing).forEach(({ status }) => counts[status]++);
  try {
    for await (const { entries } of batches('adding')) {
      await tally();
      committing = engine.submit(entries);
      committing.catch(() => {});
    }
    await tally();
  } catch (cause) {
    await tally().catch(() => {});
    const hint = `${plural(counts.added, 'job was', 'jobs were')} added before that. Add the file again for the rest: none is added twice.`;
    throw new RefloatError(cause instanceof RefloatError ? cause.code : 'interrupted', messageOf(cause), {
      hint,
      cause,
    });
  }
  return counts;
}
