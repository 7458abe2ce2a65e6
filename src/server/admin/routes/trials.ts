import { z } from 'zod';
import { RefloatError } from '../../../core/errors.ts';
import { flowNamed } from '../../../engine/flows.ts';
import { MOST_TRIED } from '../../../trial/history/index.ts';
import type { Samples } from '../../../trial/samples.ts';
import { trySamples } from '../../../trial/try.ts';
import { DRAFT_SETTINGS } from '../../../trial/types.ts';
import { type TrialInput, Workbench } from '../../../trial/workbench.ts';
import type { ServerContext } from '../../context.ts';
import { answers, DOCS, each } from '../shapes/common.ts';
import { bench, draftPreview, historyTrial, trial } from '../shapes/trials.ts';
import { type Api, jobId, name, ofFlow, whileAwaited } from './common.ts';

const tags = ['Trying'];
const LONGEST_DRAFT = 20_000;
/** The counts cover every job. */
const LISTED_CHANGES = 200;

const sampleFields = {
  payloads: z.array(z.unknown()).max(10_000).optional(),
  text: z.string().optional().register(DOCS, { description: 'One body, as a sender would post it.' }),
  job: jobId.optional().register(DOCS, { description: 'A stored job, or an event that a source has kept.' }),
  headers: z.record(z.string(), z.string()).optional(),
  query: z.string().optional(),
};
const kept = z.literal(true).optional().register(DOCS, { description: "All that the flow's source has kept." });
const subjectFields = {
  flow: name.optional(),
  source: name.optional().register(DOCS, { description: 'In place of `flow`, for one that is yet to be written.' }),
  to: name.optional().register(DOCS, { description: 'With `source`: the destination of that flow.' }),
};
const draft = z
  .strictObject(each(DRAFT_SETTINGS, z.string().max(LONGEST_DRAFT)))
  .partial()
  .default({})
  .register(DOCS, {
    description: "Expressions to try in place of the flow's own. An empty one takes the setting away.",
  });

type Given<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>>;

function samplesOf({
  payloads,
  text,
  job,
  kept,
  headers,
  query,
}: Given<typeof sampleFields> & { kept?: true | undefined }): Samples {
  const [samples, another] = [
    payloads && { payloads, headers, query },
    text === undefined ? text : { text, headers, query },
    job === undefined ? job : { job },
    kept && { kept },
  ].filter((given) => given !== undefined);
  if (samples && !another) return samples;
  throw new RefloatError('invalid_request', 'Give one thing to try, such as `payloads`, `text` or `job`.');
}

function subjectOf({ flow, source, to }: Given<typeof subjectFields>): TrialInput {
  if (flow !== undefined && (source ?? to) === undefined) return { flow };
  if (flow === undefined && source !== undefined) return { source, to };
  throw new RefloatError('invalid_request', 'Give either `flow` or `source`.');
}

export function trialRoutes(api: Api, { engine, workbench: ports }: ServerContext): void {
  const workbench = new Workbench(engine, ports);

  api.post(
    '/api/flows/:flow/try',
    {
      schema: {
        tags,
        summary: 'What the flow would send; nothing is stored or sent',
        response: answers(trial),
        params: ofFlow,
        body: z.strictObject({ ...sampleFields, kept, limit: z.int().min(0).max(1000).default(100) }),
      },
    },
    ({ params, body }, reply) =>
      trySamples(engine, flowNamed(engine, params.flow), samplesOf(body), {
        limit: body.limit,
        signal: whileAwaited(reply),
      }),
  );

  api.post(
    '/api/flows/:flow/try-history',
    {
      schema: {
        tags,
        summary: 'Which of its newest jobs the flow, or a draft of it, would send differently',
        response: answers(historyTrial),
        params: ofFlow,
        body: z.strictObject({
          last: z.int().min(1).max(MOST_TRIED).default(200),
          ignore: z.array(name).optional(),
          draft,
        }),
      },
    },
    async ({ params, body: { draft, ...options } }, reply) => {
      const tried = await workbench.tryHistory(params.flow, draft, { ...options, signal: whileAwaited(reply) });
      return { ...tried, items: tried.items.filter(({ changes }) => changes.length > 0).slice(0, LISTED_CHANGES) };
    },
  );

  api.get(
    '/api/workbench',
    {
      schema: {
        tags,
        summary: 'The expressions that a draft starts from',
        response: answers(bench),
        querystring: z.strictObject(subjectFields),
      },
    },
    ({ query }) => workbench.open(subjectOf(query)),
  );

  api.post(
    '/api/workbench/preview',
    {
      schema: {
        tags,
        summary: "What a draft would send for one event, with the event's fields and the draft's YAML",
        response: answers(draftPreview),
        body: z.strictObject({ ...subjectFields, ...sampleFields, draft }),
      },
    },
    ({ body }, reply) => workbench.preview(subjectOf(body), body.draft, samplesOf(body), whileAwaited(reply)),
  );

  api.post(
    '/api/workbench/try-kept',
    {
      schema: {
        tags,
        summary: 'What a draft would send for all that its source has kept',
        response: answers(trial),
        body: z.strictObject({ ...subjectFields, draft }),
      },
    },
    ({ body }, reply) => workbench.tryKept(subjectOf(body), body.draft, whileAwaited(reply)),
  );
}
