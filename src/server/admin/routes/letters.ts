import { z } from 'zod';
import { CONCEALED } from '../../../core/concealer.ts';
import { RefloatError } from '../../../core/errors.ts';
import { CAUSES, LETTER_STATES } from '../../../core/job.ts';
import { count, oneOrMany } from '../../../core/schema.ts';
import { say } from '../../../core/sentences/index.ts';
import { showJob } from '../../../engine/jobs.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers, counted, pageOf, sends } from '../shapes/common.ts';
import { job, letter, letterGroups } from '../shapes/jobs.ts';
import { replayPlan } from '../shapes/recovery.ts';
import { type Api, jobId, name, ofFlow, ofJob, paging, withInstants, words } from './common.ts';
import { download } from './download.ts';
import { searching } from './jobs.ts';

const tags = ['Dead letters'];

export const letterFilter = {
  state: z
    .enum([...LETTER_STATES, 'any', 'filtered', 'conflict'])
    .optional()
    .register(DOCS, { description: 'Unless set, pending.' }),
  ids: oneOrMany(jobId).optional(),
  group: name.optional(),
  causes: oneOrMany(z.enum(CAUSES)).optional(),
  ...searching,
};
const filtering = z.strictObject(letterFilter);
export const agreeing = {
  atMost: count(0, Number.MAX_SAFE_INTEGER)
    .optional()
    .register(DOCS, { description: 'Refuses to touch more letters than this.' }),
};
const closing = filtering.omit({ state: true }).extend(agreeing);

export function letterRoutes(api: Api, { engine, recovery }: ServerContext): void {
  const filterOf = <Given extends z.output<typeof filtering>>(params: { flow: string }, given: Given) => ({
    ...withInstants(engine, given),
    ...params,
  });
  const reading = <Query, Response>(summary: string, querystring: Query, response: Response) => ({
    schema: { tags, summary, params: ofFlow, querystring, response },
  });

  api.get(
    '/api/flows/:flow/dead',
    reading('List dead letters', filtering.extend(paging), answers(pageOf(letter))),
    ({ params, query }) => recovery.letters(filterOf(params, query)),
  );

  api.get(
    '/api/flows/:flow/dead/groups',
    reading('Dead letters by cause', filtering, answers(letterGroups)),
    ({ params, query }) => recovery.groupLetters(filterOf(params, query)),
  );

  api.get(
    '/api/flows/:flow/dead/count',
    reading('How many match', filtering, answers(counted)),
    async ({ params, query }) => ({
      count: await recovery.countLetters(filterOf(params, query)),
    }),
  );

  api.get(
    '/api/flows/:flow/dead/plan',
    reading('What a replay would do', filtering, answers(replayPlan)),
    ({ params, query }) => recovery.planReplay(filterOf(params, query)),
  );

  api.get(
    '/api/flows/:flow/dead/export',
    reading(
      'Dead letters with their payloads',
      filtering.extend({ format: z.enum(['csv', 'jsonl']).default('csv') }),
      sends('text/csv', 'application/jsonl'),
    ),
    async ({ params, query: { format, ...query } }, reply) => {
      const filter = filterOf(params, query);
      // An unknown flow is refused before the file begins.
      await recovery.letters({ ...filter, limit: 1 });
      return download(
        engine,
        reply,
        [`${params.flow}-dead-letters`, format],
        recovery.exportLetters(filter, format, { concealSecrets: true }),
      );
    },
  );

  api.post(
    '/api/flows/:flow/dead/resolve',
    {
      schema: {
        tags,
        summary: 'Mark letters as done, because their effect exists',
        response: answers(counted),
        params: ofFlow,
        body: closing.extend({ reason: words.optional() }),
      },
    },
    async ({ params, body: { reason, atMost, ...which }, member }) => ({
      count: await recovery.resolveLetters(filterOf(params, which), { who: member.name, reason, atMost }),
    }),
  );

  api.post(
    '/api/flows/:flow/dead/discard',
    {
      schema: {
        tags,
        summary: 'Give letters up',
        response: answers(counted),
        params: ofFlow,
        body: closing.extend({ reason: words }),
      },
    },
    async ({ params, body: { reason, atMost, ...which }, member }) => ({
      count: await recovery.discardLetters(filterOf(params, which), { who: member.name, reason, atMost }),
    }),
  );

  api.post(
    '/api/jobs/:id/edit',
    {
      schema: {
        tags,
        summary: 'Give an open letter another payload; the original is kept',
        response: answers(job),
        params: ofJob,
        body: z.strictObject({
          body: z.string().register(DOCS, { description: 'JSON as text, or a form if the original is one.' }),
          reason: words.optional(),
          edits: count(0, Number.MAX_SAFE_INTEGER).optional().register(DOCS, {
            description: 'How many edits you saw in its actions. If there are more, nothing is saved.',
          }),
        }),
      },
    },
    async ({ params: { id }, body: { body, reason, edits }, member }) => {
      if (body.includes(CONCEALED) && !(await showJob(engine, id)).body?.includes(CONCEALED)) {
        throw new RefloatError('invalid_payload', say('error.concealedSent', { mark: CONCEALED }), {
          hint: say('error.concealedSent.hint'),
        });
      }
      await recovery.editLetter(id, body, { who: member.name, reason, edits });
      return showJob(engine, id);
    },
  );
}
