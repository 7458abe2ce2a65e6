import { z } from 'zod';
import { checkFlowName } from '../../../engine/flows.ts';
import { pause, resume } from '../../../engine/holds.ts';
import type { Flow } from '../../../engine/model.ts';
import type { ServerContext } from '../../context.ts';
import { flowOutline, paused, resumed, type FlowOutline } from '../shapes/flows.ts';
import { answers, DOCS, listOf, pageOf } from '../shapes/common.ts';
import { action } from '../shapes/jobs.ts';
import { flag, jobId, ofFlow, paging, words, type Api } from './common.ts';

const tags = ['Flows'];

export function flowRoutes(api: Api, { engine }: ServerContext): void {
  const outline = ({ name, owner, source, destination, policy }: Flow): FlowOutline => ({
    name,
    owner: owner ?? engine.owner ?? null,
    source: source?.name ?? null,
    destination: destination.name,
    mode: policy.mode,
    idempotency: destination.policy.idempotency,
    canListSource: Boolean(source?.reader),
    canReadDestination: Boolean(destination.reader ?? destination.finder),
  });

  api.get(
    '/api/flows',
    { schema: { tags, summary: 'The configured flows', response: answers(listOf(flowOutline)) } },
    () => ({
      items: [...engine.flows.values()].filter(({ policy }) => policy.mode !== 'stream').map(outline),
    }),
  );

  api.post(
    '/api/flows/:flow/pause',
    {
      schema: {
        tags,
        summary: 'Hold delivery; answers once the hold is in force',
        response: answers(paused),
        params: ofFlow,
        body: z.strictObject({ reason: words.optional() }),
      },
    },
    ({ params, body, member }) => pause(engine, params.flow, { ...body, who: member.name }),
  );

  api.post(
    '/api/flows/:flow/resume',
    {
      schema: {
        tags,
        summary: "Lift a person's hold, and make a waiting breaker probe now",
        response: answers(resumed),
        params: ofFlow,
      },
    },
    ({ params, member }) => resume(engine, params.flow, { who: member.name }),
  );

  api.get(
    '/api/flows/:flow/history',
    {
      schema: {
        tags,
        summary: 'Who did what, newest first',
        response: answers(pageOf(action)),
        params: ofFlow,
        querystring: z.strictObject({
          ...paging,
          cursor: jobId.optional(),
          grouped: flag.optional().register(DOCS, { description: 'One item for a bulk action, not one for each job.' }),
        }),
      },
    },
    async ({ params: { flow }, query: { limit, cursor, grouped } }) => {
      await checkFlowName(engine, flow);
      return engine.store.listHistory({ flow, limit, before: cursor, grouped });
    },
  );
}
