import { z } from 'zod';
import { MINUTE } from '../../../core/units.ts';
import { readStatus } from '../../../engine/status.ts';
import type { ServerContext } from '../../context.ts';
import { RANGES, type Range, readActivity } from '../activity.ts';
import { DOCS, answers, byName, sends } from '../shapes/common.ts';
import { activity, relayStatus, status } from '../shapes/flows.ts';
import { acknowledgement, verdict } from '../shapes/verdict.ts';
import { commit, flag, name, words, type Api } from './common.ts';

const tags = ['Overview'];

export function overviewRoutes(api: Api, { engine, doctor, recovery, relays }: ServerContext): void {
  let asked = { at: -Infinity, answered: Promise.resolve() };
  /** However many people watch, a sender is asked once a minute at most. */
  function askSenders(): Promise<void> {
    const at = engine.clock.elapsed();
    if (at - asked.at >= MINUTE) asked = { at, answered: recovery.askSenders() };
    return asked.answered;
  }

  api.get(
    '/api/status',
    { schema: { tags, summary: 'Counts, rates and holds of every flow, relay and source', response: answers(status) } },
    () => readStatus(engine),
  );

  api.get(
    '/api/doctor',
    {
      schema: {
        tags,
        summary: 'The verdict: what is wrong, what was lost, and what to do now',
        response: answers(verdict),
        querystring: z.strictObject({
          flow: name.optional(),
          requireCommit: commit.optional(),
          wait: flag
            .default(true)
            .register(DOCS, { description: 'False does not wait for senders to say whether their webhooks are on.' }),
        }),
      },
    },
    async ({ query: { wait, ...question } }) => {
      const answered = askSenders();
      if (wait) await answered;
      return doctor.verdict(question);
    },
  );

  api.post(
    '/api/acknowledge',
    {
      schema: {
        tags,
        summary: 'End a finding that nothing can mend, unless it has changed since it had this id',
        body: z.strictObject({ id: name, reason: words.optional() }),
        response: answers(acknowledgement),
      },
    },
    ({ body: { id, reason }, member }) => doctor.acknowledge(id, { who: member.name, reason }),
  );

  api.get(
    '/api/activity',
    {
      schema: {
        tags,
        summary: "Each flow's traffic and backlog over time, and where its time went",
        response: answers(activity),
        querystring: z.strictObject({ range: z.enum(Object.keys(RANGES) as Range[]).default('10m') }),
      },
    },
    ({ query }) => readActivity(engine, query.range),
  );

  api.get(
    '/api/relays',
    {
      schema: {
        tags,
        summary: "Each relay's backlog, and how long an outage fits",
        response: answers(z.strictObject({ relays: byName(relayStatus) })),
      },
    },
    async () => ({
      relays: await relays.status(),
    }),
  );

  api.get(
    '/metrics',
    { schema: { tags, summary: 'Metrics for Prometheus', response: sends('text/plain') } },
    async (_request, reply) =>
      reply.type('text/plain; version=0.0.4; charset=utf-8').send(Buffer.from(await doctor.metrics())),
  );
}
