import { z } from 'zod';
import { checkFlowName } from '../../../engine/flows.ts';
import { pause, resume } from '../../../engine/holds.ts';
import type { Flow } from '../../../engine/model.ts';
import type { ServerContext } from '../../context.ts';
import { answers, listOf, pageOf } from '../shapes/common.ts';
import { flowOutline, paused, resumed, type FlowOutline } from '../shapes/flows.ts';
import { action } from '../shapes/jobs.ts';
import { type Api, jobId, ofFlow, paging, words } from './common.ts';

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
        querystring: z.strictObject({ ...paging, cursor: jobId.optional() }),
      },
    },
    async ({ params: { flow }, query: { limit, cursor } }) => {
      await checkFlowName(engine, flow);
      const actions = await engine.store.listActions(flow, limit + 1, cursor);
      return { items: actions.slice(0, limit), next: actions.length > limit ? String(actions[limit - 1]?.id) : null };
    },
  );
}
