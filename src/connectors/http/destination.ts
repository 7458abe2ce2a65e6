import type { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role, type ConnectorContext } from '../../core/ports/connector.ts';
import type { Destination } from '../../core/ports/destination.ts';
import { createBatches } from './batch.ts';
import { createEndpoint, type Endpoint } from './endpoint.ts';
import { createJudge } from './judge.ts';
import { destinationOptions } from './options.ts';
import { createPoller } from './poll.ts';
import { withPreview } from './preview.ts';
import { createJobSend } from './send.ts';

function sendingTo(
  endpoint: Endpoint,
  given: z.output<typeof destinationOptions>,
  context: ConnectorContext,
): Destination {
  const { batch, poll, ...options } = given;
  if (batch) return createBatches(batch, options, endpoint, context);

  const send = createJobSend(options, endpoint, context);
  const judge = createJudge(options, context);
  const checkConnection = endpoint.check;
  if (!poll) return { deliver: async (job, call) => judge(await send(job, call)), checkConnection };

  const poller = createPoller(poll, options, endpoint, context.clock);
  return {
    async deliver(job, call) {
      const reply = await send(job, call);
      const outcome = await judge(reply);
      return outcome.kind === 'done' || outcome.kind === 'accepted' ? poller.accept(job, reply) : outcome;
    },
    poll: poller.poll,
    checkConnection,
  };
}

export default role({
  options: destinationOptions,
  create(options, context): Destination {
    if (options.batch && options.poll) throw new RefloatError('invalid_batch', 'batch cannot be used with poll.');
    const endpoint = createEndpoint(options, context);
    const destination = withPreview(endpoint, (through) => sendingTo(through, options, context));
    // Jobs then wait for the API's limit in the queue, and not while they are running.
    return endpoint.rate ? { ...destination, defaults: { rate: endpoint.rate } } : destination;
  },
});
