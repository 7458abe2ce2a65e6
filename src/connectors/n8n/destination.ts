import type { z } from 'zod';
import { bodySize } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import type { Outcome } from '../../core/outcome.ts';
import { role, type ConnectorContext } from '../../core/ports/connector.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { MINUTE, formatSize } from '../../core/units.ts';
import { createEndpoint, type Endpoint } from '../http/endpoint.ts';
import { createJudge } from '../http/judge.ts';
import { withPreview } from '../http/preview.ts';
import { createJobSend } from '../http/send.ts';
import { n8nOptions } from './options.ts';
import { STARTED, failureOfN8n, isBareStart } from './replies.ts';
import { createTable, lastingKeyOf } from './table.ts';

/** n8n runs a few dozen executions a second on one thread, so more at once only adds to what a crash cuts off. */
const DEFAULTS = { concurrency: 4, deadlineMs: 10 * MINUTE };

function sendingTo(endpoint: Endpoint, options: z.output<typeof n8nOptions>, context: ConnectorContext): Destination {
  const send = createJobSend(options, endpoint, context);
  const table = options.table ? createTable(options, endpoint, context) : undefined;
  const judge = createJudge(options, context, true);

  async function deliver(job: Delivery, call: Call): Promise<Outcome> {
    // n8n answers such a body with a 500, which would look like a workflow that failed half-way.
    if (bodySize(job.body) > options.maxBody && !job.headers['content-type']?.startsWith('multipart/form-data')) {
      const sizes = `${formatSize(bodySize(job.body))}, and n8n takes ${formatSize(options.maxBody)}`;
      return { kind: 'invalid', reason: `The body is ${sizes}. Raise N8N_PAYLOAD_SIZE_MAX there and maxBody here.` };
    }
    const reply = await send(job, call, table && lastingKeyOf(job));
    const outcome = failureOfN8n(reply) ?? (await judge(reply));
    if (outcome.kind !== 'done' && outcome.kind !== 'accepted') return outcome;
    if (table) return table.accept(reply);
    // It proves nothing, and the doctor says so.
    return outcome.kind === 'done' && isBareStart(reply) ? { ...outcome, reply: STARTED } : outcome;
  }

  return { deliver, defaults: DEFAULTS, checkConnection: endpoint.check, ...table?.abilities };
}

export default role({
  options: n8nOptions,
  create(options, context): Destination {
    if (options.token && options.auth) throw new RefloatError('two_credentials', 'Use either `token` or `auth`.');
    if (options.token) options.auth = { header: { name: 'refloat-token', value: options.token } };
    return withPreview(createEndpoint(options, context), (endpoint) => sendingTo(endpoint, options, context));
  },
});
