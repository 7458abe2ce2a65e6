import { appendFileSync, createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { RefloatError } from '../../../core/errors.ts';
import { say } from '../../../core/sentences/index.ts';
import { checkTimeZone } from '../../../core/time.ts';
import { fileOptions } from '../../../io/files/options.ts';
import { DIFFERENCES_HEAD, differenceRows } from '../../../recovery/reconcile/runs.ts';
import type { Difference } from '../../../recovery/types.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers, text } from '../shapes/common.ts';
import { comparedFiles } from '../shapes/recovery.ts';
import { type Api, fileName, flag, name, whileAwaited } from './common.ts';
import { download } from './download.ts';
import { inScratchFolder, limited, withRawBodies } from './raw-body.ts';

/** A form is read in memory. */
const MOST_BYTES = 50 * 1024 ** 2;

const content = { 'application/json': { schema: comparedFiles }, 'text/csv': { schema: text } };
const schema = {
  tags: ['Reconciliations'],
  summary: 'Compare two exported files',
  description: 'The body is multipart/form-data with the files `source` and `destination`. Nothing is stored.',
  querystring: fileOptions.extend({
    key: name
      .optional()
      .register(DOCS, { description: 'Unless set, id. Write a=b where the files name a field differently.' }),
    compare: name.optional().register(DOCS, { description: 'Fields that must agree, separated by commas.' }),
    amount: name.optional(),
    timezone: name.optional(),
    csv: flag.optional().register(DOCS, { description: 'Answers with every difference, as CSV.' }),
  }),
  response: { ...answers(z.never()), 200: { description: 'The comparison.', content } } as object,
};

async function readForm(body: unknown, type = ''): Promise<FormData | undefined> {
  const chunks: Buffer[] = [];
  for await (const chunk of limited(body, MOST_BYTES)) chunks.push(chunk);
  return new Response(Buffer.concat(chunks), { headers: { 'content-type': type } }).formData().catch(() => undefined);
}

/** Each has a folder of its own, since both may have the same name. */
async function save(form: FormData | undefined, end: string, folder: string): Promise<string> {
  const file = form?.get(end);
  if (!file || typeof file === 'string' || !fileName.safeParse(file.name).success) {
    throw new RefloatError('invalid_request', `The body is no form with a plainly named file "${end}".`, {
      hint: 'With curl: -F source=@orders.csv -F destination=@invoices.csv',
    });
  }
  const path = join(folder, end, file.name);
  await mkdir(join(folder, end));
  await writeFile(path, file.stream());
  return path;
}

export function twoFileRoutes(outer: Api, { engine }: ServerContext): void {
  withRawBodies(outer, (api) => {
    api.put('/api/comparison', { schema }, async ({ query, headers, body }, reply) => {
      const { key, compare, amount, timezone, csv, ...format } = query;
      const options = { key, amount, format, compare: compare?.split(','), zone: timezone && checkTimeZone(timezone) };
      const form = await readForm(body, headers['content-type']);
      const { compareFiles } = await import('../../../recovery/reconcile/files.ts');
      return inScratchFolder(async (folder) => {
        // The differences of two small files can be large, and only a whole comparison may be sent.
        const rows = join(folder, 'differences.csv');
        await writeFile(rows, DIFFERENCES_HEAD);
        const keep = (found: Difference[]) => appendFileSync(rows, differenceRows(found, engine.secrets.redact));
        const result = await compareFiles(await save(form, 'source', folder), await save(form, 'destination', folder), {
          ...options,
          names: [say('reconcile.theSource'), say('reconcile.theDestination')],
          signal: whileAwaited(reply),
          onDifferences: csv ? keep : undefined,
        });
        return csv ? await download(engine, reply, ['differences', 'csv'], createReadStream(rows, 'utf8')) : result;
      });
    });
  });
}
