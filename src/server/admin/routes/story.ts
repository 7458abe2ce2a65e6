import { z } from 'zod';
import { LANGUAGES } from '../../../core/sentences/index.ts';
import { reportOnFlow } from '../../../recovery/flow-report/index.ts';
import { searchFlows, type Story, storyOf } from '../../../recovery/story.ts';
import type { ServerContext } from '../../context.ts';
import { answers, pageOf, sends, shape, text, texts } from '../shapes/common.ts';
import { jobSummary, storyJob } from '../shapes/jobs.ts';
import { differenceFields } from '../shapes/recovery.ts';
import { type Api, name, ofFlow, paging, period, whileAwaited, withInstants } from './common.ts';
import { sendReport } from './download.ts';

const sought = name.max(500);

const story = shape<Story>({
  jobs: z.array(storyJob),
  differences: z.array(shape<Story['differences'][number]>({ ...differenceFields, flow: text })),
  shortened: texts,
});

export function storyRoutes(api: Api, context: ServerContext): void {
  const { engine } = context;
  api.get(
    '/api/story',
    {
      schema: {
        tags: ['Jobs'],
        summary: "One key's jobs in every flow, with their attempts, and its open differences",
        response: answers(story),
        querystring: z.strictObject({ key: sought }),
      },
    },
    ({ query }) => storyOf(engine, query.key),
  );

  api.get(
    '/api/jobs',
    {
      schema: {
        tags: ['Jobs'],
        summary: 'Search every flow for a text; `limit` is for each flow',
        response: answers(pageOf(jobSummary)),
        querystring: z.strictObject({ text: sought, ...paging }),
      },
    },
    ({ query }) => searchFlows(engine, query),
  );

  api.post(
    '/api/flows/:flow/report',
    {
      schema: {
        tags: ['Flows'],
        summary: 'A page about a period, for which both ends are read',
        response: sends('text/html', 'text/markdown'),
        params: ofFlow,
        body: z.strictObject({
          ...period,
          from: period.from.unwrap(),
          format: z.enum(['html', 'markdown']).default('html'),
          language: z.enum(LANGUAGES).optional(),
        }),
      },
    },
    async ({ params: { flow }, body, member, language }, reply) => {
      const { from = NaN, to, format } = withInstants(engine, body);
      const options = { from, to, language: body.language ?? language, who: member.name, signal: whileAwaited(reply) };
      const report = await reportOnFlow(context, flow, options);
      return sendReport(engine, reply, { name: `${flow}-report`, format, page: report[format] });
    },
  );
}
