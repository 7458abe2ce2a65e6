import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { backup, countErasable } from '../../../engine/upkeep/index.ts';
import { eraseWithReports } from '../../../recovery/incident/report-files.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers } from '../shapes/common.ts';
import { backedUp, erasure } from '../shapes/jobs.ts';
import { type Api, key, name } from './common.ts';

const tags = ['Upkeep'];

export function upkeepRoutes(api: Api, { engine }: ServerContext): void {
  // The file stays on the server: it holds every payload, and the key that signs callbacks.
  api.post(
    '/api/backup',
    { schema: { tags, summary: 'Write a backup into backups/ beside the config', response: answers(backedUp) } },
    async () => {
      const folder = join(engine.baseDir, 'backups');
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const stamp = new Date(engine.clock.now()).toISOString().replace(/[-:.]/g, '');
      return backup(engine, join(folder, `refloat-${stamp}.db`));
    },
  );

  api.post(
    '/api/erase',
    {
      schema: {
        tags,
        summary: 'Erase the payloads of jobs that have one of the keys or mention the text',
        response: answers(erasure),
        body: z.strictObject({
          keys: z.array(key).optional(),
          text: name.optional(),
          flow: name.optional(),
          dryRun: z
            .boolean()
            .register(DOCS, { description: 'True only counts. It is required, since nothing undoes an erasure.' }),
        }),
      },
    },
    ({ body: { dryRun, ...query }, member }) =>
      dryRun ? countErasable(engine, query) : eraseWithReports(engine, query, { who: member.name }),
  );
}
