import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { flowNamed } from '../../../engine/flows.js';
import { fileOptions } from '../../../io/files/options.js';
import type { Site } from '../../site.js';
import { answers } from '../shapes/common.js';
import { fileAdded } from '../shapes/jobs.js';
import { type Api, fileName, flag, ofFlow } from './common.js';
import { inScratchFolder, limited, withRawBodies } from './raw-body.js';

const MOST_BYTES = 1024 ** 3;

export function uploadRoutes(outer: Api, { engine }: Site): void {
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
      const { addFile } = await import('../../../engine/add-file.js');
      // It is read twice, so that nothing is added from a file with a bad record.
      return inScratchFolder(async (folder) => {
        const path = join(folder, params.name);
        await pipeline(limited(body, MOST_BYTES), createWriteStream(path));
        return addFile(engine, flow, path, { format, dryRun });
      });
    });
  });
}
