import { z } from 'zod';
import { DIFFERENCE_KINDS } from '../../../recovery/types.ts';
import type { ServerContext } from '../../context.ts';
import { answers, counted, listOf, pageOf, sends } from '../shapes/common.ts';
import { difference, losses, run } from '../shapes/recovery.ts';
import { type Api, name, ofFlow, ofRecord, paging, period, withInstants, words } from './common.ts';
import { download } from './download.ts';

const tags = ['Reconciliations'];
const kind = z.enum(DIFFERENCE_KINDS).optional();

export function reconciliationRoutes(api: Api, { engine, recovery }: ServerContext): void {
  api.get(
    '/api/reconciliations',
    { schema: { tags, summary: "Each flow's latest run", response: answers(listOf(run)) } },
    async () => {
      const flows = [...engine.flows.values()].filter(({ policy }) => policy.mode !== 'stream');
      const pages = await Promise.all(flows.map((flow) => recovery.runs(flow.name, { limit: 1 })));
      return { items: pages.flatMap(({ items }) => items) };
    },
  );

  api.get(
    '/api/flows/:flow/reconciliations',
    {
      schema: {
        tags,
        summary: "A flow's runs, newest first",
        response: answers(pageOf(run)),
        params: ofFlow,
        querystring: z.strictObject(paging),
      },
    },
    ({ params, query }) => recovery.runs(params.flow, query),
  );

  api.get(
    '/api/reconciliations/:id',
    { schema: { tags, summary: 'One run', response: answers(run), params: ofRecord } },
    ({ params }) => recovery.run(params.id),
  );

  api.get(
    '/api/reconciliations/:id/differences',
    {
      schema: {
        tags,
        summary: "A run's differences",
        response: answers(pageOf(difference)),
        params: ofRecord,
        querystring: z.strictObject({ kind, cursor: paging.cursor }),
      },
    },
    ({ params, query }) => recovery.differences(params.id, query),
  );

  api.get(
    '/api/reconciliations/:id/export',
    { schema: { tags, summary: "A run's differences as CSV", response: sends('text/csv'), params: ofRecord } },
    async ({ params }, reply) => {
      const { id, flow } = await recovery.run(params.id);
      return download(engine, reply, [`${flow}-differences`, 'csv'], recovery.exportDifferences(id));
    },
  );

  api.post(
    '/api/reconciliations/:id/explain',
    {
      schema: {
        tags,
        summary: 'Accept differences, by kind, keys or both',
        response: answers(counted),
        params: ofRecord,
        body: z.strictObject({ kind, keys: z.array(name).min(1).optional(), reason: words }),
      },
    },
    async ({ params, body: { reason, ...which }, member }) => ({
      count: await recovery.explain(params.id, which, { who: member.name, reason }),
    }),
  );

  api.get(
    '/api/losses',
    {
      schema: {
        tags,
        summary: 'For each source, whether anything was lost',
        response: answers(losses),
        querystring: z.strictObject(period),
      },
    },
    ({ query }) => recovery.losses(withInstants(engine, query)),
  );
}
