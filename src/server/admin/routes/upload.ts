import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { flowNamed } from '../../../engine/flows.ts';
import { fileOptions } from '../../../io/files/options.ts';
import type { ServerContext } from '../../context.ts';
import { answers } from '../shapes/common.ts';
import { fileAdded } from '../shapes/jobs.ts';
import { type Api, fileName, flag, ofFlow } from './common.ts';
import { inScratchFolder, limited, withRawBodies } from './raw-body.ts';

const MOST_BYTES = 1024 ** 3;

export function uploadRoutes(outer: Api, { engine }: ServerContext): void {
  const schema = {
    tags: ['Jobs'],
    summary: 'Add the records of a JSON, JSON Lines, CSV or xlsx file, which is the body',
    response: answers(fileAdded),
    params: ofFlow.extend({ name: fileName }),
    querystring: fileOptions.extend({ dryRun: flag.optional() }),
  };

  withRawBodies(outer, (api) => {
    api.put('/api/flows/:flow/files/:name', { schema }, async ({ params, query: { dryRun, ...format }, body }) => {
      const flow = flowNamed(engine, params.flow);
      const { addFile } = await import('../../../engine/intake/add-file.ts');
      // It is read twice, so that nothing is added from a file with a bad record.
      return inScratchFolder(async (folder) => {
        const path = join(folder, params.name);
        await pipeline(limited(body, MOST_BYTES), createWriteStream(path));
        return addFile(engine, flow, path, { format, dryRun });
      });
    });
  });
}
