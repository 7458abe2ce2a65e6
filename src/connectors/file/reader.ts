import { resolve } from 'node:path';
import { z } from 'zod';
import { stringifyJson } from '../../core/json.ts';
import { RefloatError } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Reader } from '../../core/ports/reader.ts';
import { expression, readText } from '../../core/schema.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { checkTimeZone } from '../../core/time.ts';
import { mayLieIn } from '../../core/wall-clock.ts';
import { openRecordFile } from '../../io/files/index.ts';
import { fileOptions } from '../../io/files/options.ts';

const settings = fileOptions.extend({
  path: z.string().min(1),
  time: expression().optional(),
  timezone: readText(checkTimeZone, 'Write a name such as Europe/Madrid.').optional(),
});

export const reader = role({
  options: z.preprocess((given) => (typeof given === 'string' ? { path: given } : given), settings),
  create({ path, time, timezone, ...options }, context): Reader {
    const open = (signal: AbortSignal) =>
      openRecordFile(resolve(context.baseDir, path), { ...options, keyFields: context.keyFields?.() }, signal);
    return {
      windowed: time !== undefined,
      async *read({ from = -Infinity, to = Infinity }, { signal }) {
        const file = await open(signal);
        for await (const { records, lines } of file.pages(signal)) {
          if (!time || (from === -Infinity && to === Infinity)) {
            yield { records };
            continue;
          }
          const inside: unknown[] = [];
          for (const [at, record] of records.entries()) {
            const found = time(record);
            const value: unknown = found instanceof Promise ? await found : found;
            const isInside = mayLieIn(value, { from, to }, timezone ?? context.timezone);
            if (isInside === undefined) throw notATime(file.place(lines[at]), time.text, value);
            if (isInside) inside.push(record);
          }
          if (inside.length > 0) yield { records: inside };
        }
      },
      async checkConnection({ signal }) {
        await open(signal);
      },
    };
  },
});

function notATime(place: Text, field: string, value: unknown): RefloatError {
  const isEmpty = value === undefined || value === null;
  const problem = isEmpty
    ? say('file.noTime', { field })
    : say('file.notATime', { field, value: clip(stringifyJson(value), 60) });
  return new RefloatError('unreadable_file', say('file.at', { place, problem }), { hint: say('file.notATimeHint') });
}
