import { z } from 'zod';
import { discardKept, handOver, inboxNames, readInbox } from '../../../trial/inbox.ts';
import type { ServerContext } from '../../context.ts';
import { answers, counted, DOCS, listOf, text } from '../shapes/common.ts';
import { handed, inbox } from '../shapes/trials.ts';
import { type Api, jobId, name, period, withInstants } from './common.ts';

const tags = ['Trying'];
const params = z.object({ source: name });
const body = z.strictObject({
  upTo: jobId.register(DOCS, { description: "The inbox's `kept.newest`. Events that came after it stay." }),
  from: period.from,
});

export function inboxRoutes(api: Api, { engine }: ServerContext): void {
  const choiceOf = (source: string, given: z.output<typeof body>, who: string) => ({
    source,
    upTo: given.upTo,
    from: withInstants(engine, given).from,
    who,
  });

  api.get(
    '/api/sources',
    { schema: { tags, summary: 'The names of the sources', response: answers(listOf(text)) } },
    async () => ({
      items: await inboxNames(engine),
    }),
  );

  api.get(
    '/api/sources/:source/inbox',
    {
      schema: {
        tags,
        summary: "A source's latest events, and why it refused requests",
        response: answers(inbox),
        params,
      },
    },
    (request) => readInbox(engine, request.params.source),
  );

  api.post(
    '/api/sources/:source/inbox/hand',
    {
      schema: {
        tags,
        summary: 'Give the events that a source kept to its flows',
        response: answers(handed),
        params,
        body,
      },
    },
    (request) => handOver(engine, choiceOf(request.params.source, request.body, request.member.name)),
  );

  api.post(
    '/api/sources/:source/inbox/discard',
    { schema: { tags, summary: 'Delete the events that a source kept', response: answers(counted), params, body } },
    async (request) => ({
      count: await discardKept(engine, choiceOf(request.params.source, request.body, request.member.name)),
    }),
  );
}
