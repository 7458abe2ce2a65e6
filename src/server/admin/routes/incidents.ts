import { z } from 'zod';
import { LANGUAGES } from '../../../core/sentences/index.ts';
import type { ServerContext } from '../../context.ts';
import { DOCS, answers, pageOf, sends } from '../shapes/common.ts';
import { incident, proposal } from '../shapes/recovery.ts';
import { type Api, flag, name, ofFlow, ofRecord, paging, words } from './common.ts';
import { download, sendReport } from './download.ts';

const tags = ['Incidents'];

export const asSeen = {
  incident: name.nullish().register(DOCS, {
    description: 'The open incident that you saw, or null for none. If that has changed, nothing is done.',
  }),
};

export function incidentRoutes(api: Api, { engine, recovery }: ServerContext): void {
  api.get(
    '/api/incidents',
    {
      schema: {
        tags,
        summary: 'Incidents, newest first',
        response: answers(pageOf(incident)),
        querystring: z.strictObject({
          flow: name.optional(),
          open: flag.optional().register(DOCS, { description: 'Only the open ones, all on one page.' }),
          ...paging,
        }),
      },
    },
    ({ query }) => recovery.incidents(query),
  );

  api.get(
    '/api/incidents/:id',
    { schema: { tags, summary: 'One incident', response: answers(incident), params: ofRecord } },
    ({ params }) => recovery.incident(params.id),
  );

  api.get(
    '/api/incidents/:id/report',
    {
      schema: {
        tags,
        summary: "An incident's report",
        response: sends('text/html', 'text/markdown'),
        params: ofRecord,
        querystring: z.strictObject({
          format: z.enum(['html', 'markdown']).default('html'),
          language: z.enum(LANGUAGES).optional(),
          theme: z.enum(['light', 'dark']).optional(),
        }),
      },
    },
    async ({ params: { id }, query: { format, theme }, language }, reply) => {
      const page = await recovery.report(id, format, language, theme);
      return sendReport(engine, reply, { name: `incident-${id}`, format, page });
    },
  );

  api.get(
    '/api/flows/:flow/proposal',
    {
      schema: {
        tags,
        summary: 'The window and the evidence that a recovery would start from',
        response: answers(proposal),
        params: ofFlow,
      },
    },
    ({ params }) => recovery.propose(params.flow),
  );

  api.get(
    '/api/flows/:flow/runbook',
    {
      schema: {
        tags,
        summary: "The flow's half-page plan, as Markdown",
        response: sends('text/markdown'),
        params: ofFlow,
      },
    },
    ({ params: { flow }, language }, reply) =>
      download(engine, reply, [`${flow}-runbook`, 'md'], [recovery.runbook(flow, language)]),
  );

  api.post(
    '/api/flows/:flow/abandon',
    {
      schema: {
        tags,
        summary: 'Give up the open incident',
        response: answers(incident),
        params: ofFlow,
        body: z.strictObject({ reason: words, ...asSeen }),
      },
    },
    ({ params, body, member }) => recovery.abandon(params.flow, { ...body, who: member.name }),
  );
}
