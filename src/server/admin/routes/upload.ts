import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { flowNamed } from '../../../engine/flows.ts';
import { fileOptions } from '../../../io/files/options.ts';
import { trySamples } from '../../../trial/try.ts';
import type { ServerContext } from '../../context.ts';
import { answers } from '../shapes/common.ts';
import { fileAdded } from '../shapes/jobs.ts';
import { trial } from '../shapes/trials.ts';
import { fileName, flag, ofFlow, paging, whileAwaited, type Api } from './common.ts';
import { inScratchFolder, limited, withRawBodies } from './raw-body.ts';

const MOST_BYTES = 1024 ** 3;

const params = ofFlow.extend({ name: fileName });

/** A file is read more than once: to work out its format, and so that nothing is added if it has a bad record. */
function withUploaded<T>(
  body: Parameters<typeof limited>[0],
  name: string,
  use: (path: string) => Promise<T>,
): Promise<T> {
  return inScratchFolder(async (folder) => {
    const path = join(folder, name);
    await pipeline(limited(body, MOST_BYTES), createWriteStream(path));
    return use(path);
  });
}

export function uploadRoutes(outer: Api, { engine }: ServerContext): void {
  const adding = {
    tags: ['Jobs'],
    summary: 'Add the records of a JSON, JSON Lines, CSV or xlsx file, which is the body',
    response: answers(fileAdded),
    params,
    querystring: fileOptions.extend({ dryRun: flag.optional() }),
  };
  const trying = {
    tags: ['Trying'],
    summary: 'What the flow would send for the records of a file, which is the body',
    response: answers(trial),
    params,
    querystring: fileOptions.extend({ limit: paging.limit }),
  };

  withRawBodies(outer, (api) => {
    api.put(
      '/api/flows/:flow/files/:name',
      { schema: adding },
      async ({ params, query: { dryRun, ...format }, body }) => {
        const flow = flowNamed(engine, params.flow);
        const { addFile } = await import('../../../engine/intake/add-file.ts');
        return withUploaded(body, params.name, (path) => addFile(engine, flow, path, { format, dryRun }));
      },
    );

    api.put(
      '/api/flows/:flow/try/:name',
      { schema: trying },
      ({ params, query: { limit, ...format }, body }, reply) => {
        const flow = flowNamed(engine, params.flow);
        const options = { limit, signal: whileAwaited(reply) };
        return withUploaded(body, params.name, (file) => trySamples(engine, flow, { file, format }, options));
      },
    );
  });
}
