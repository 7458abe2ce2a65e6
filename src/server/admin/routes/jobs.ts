import { z } from 'zod';
import { JOB_STATES } from '../../../core/job.ts';
import { addPayloads } from '../../../engine/intake/adding.ts';
import { flowNamed } from '../../../engine/flows.ts';
import { cancelKey, listJobs, showJob } from '../../../engine/jobs.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers, listOf, pageOf, truth } from '../shapes/common.ts';
import { added, job, jobSummary } from '../shapes/jobs.ts';
import { type Api, flag, key, name, ofFlow, ofJob, paging, period, withInstants } from './common.ts';

const tags = ['Jobs'];

/** They are prepared in one go, and senders wait meanwhile. */
const MOST_PAYLOADS = 10_000;

export const searching = {
  // An empty one would match everything, which a bulk action must never do by accident.
  key: name.optional(),
  text: name
    .max(500)
    .optional()
    .register(DOCS, { description: 'Found in the key, the reason, the payload, an edit, what was sent or a reply.' }),
  ...period,
};

const adding = z
  .strictObject({
    payload: z.unknown().optional(),
    payloads: z
      .array(z.unknown())
      .max(MOST_PAYLOADS, 'Send up to 10,000 at a time, or upload a file.')
      .optional()
      .register(DOCS, { description: 'All are added, or none.' }),
    key: key.optional().register(DOCS, { description: "With `payload`: used instead of the flow's key." }),
    delay: z.string().optional().register(DOCS, { description: 'Such as 10m.' }),
    at: z.iso.datetime({ offset: true }).optional(),
    priority: z.int().optional(),
  })
  .refine(
    (body) => (body.payload === undefined) !== (body.payloads === undefined),
    'Give either `payload` or `payloads`.',
  )
  .refine((body) => body.key === undefined || !body.payloads, 'One `key` cannot serve several payloads.');

export function jobRoutes(api: Api, { engine }: ServerContext): void {
  api.get(
    '/api/flows/:flow/jobs',
    {
      schema: {
        tags,
        summary: "Search a flow's jobs, newest first",
        response: answers(pageOf(jobSummary)),
        params: ofFlow,
        querystring: z.strictObject({
          state: z.enum([...JOB_STATES, 'conflict']).optional(),
          ...searching,
          ...paging,
          oldestFirst: flag.optional(),
        }),
      },
    },
    ({ params, query }) => listJobs(engine, { ...params, ...withInstants(engine, query) }),
  );

  api.post(
    '/api/flows/:flow/jobs',
    {
      schema: {
        tags,
        summary: 'Add jobs; answers once they are on disk',
        response: answers(listOf(added)),
        params: ofFlow,
        body: adding,
      },
    },
    async ({ params, body: { payload, payloads = [payload], at, ...options } }) => ({
      items: await addPayloads(engine, flowNamed(engine, params.flow), payloads, {
        ...options,
        at: at === undefined ? at : new Date(at),
      }),
    }),
  );

  api.post(
    '/api/flows/:flow/cancel',
    {
      schema: {
        tags,
        summary: "Cancel a key's job if it is still waiting",
        response: answers(z.strictObject({ cancelled: truth })),
        params: ofFlow,
        body: z.strictObject({ key }),
      },
    },
    async ({ params, body, member }) => ({ cancelled: await cancelKey(engine, params.flow, body.key, member.name) }),
  );

  api.get(
    '/api/jobs/:id',
    {
      schema: { tags, summary: 'A job with its payload, attempts and history', response: answers(job), params: ofJob },
    },
    ({ params }) => showJob(engine, params.id),
  );
}
