import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { RefloatError } from '../../../core/errors.ts';
import { count } from '../../../core/schema.ts';
import { parseTime } from '../../../core/time.ts';
import type { Engine } from '../../../engine/model.ts';
import { DOCS } from '../shapes/common.ts';

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export const name = z.string().regex(/^[^\0]+$/, 'This cannot be empty or hold a NUL.');
export const ofFlow = z.object({ flow: name });
export const jobId = count(1, Number.MAX_SAFE_INTEGER);
export const ofJob = z.object({ id: jobId });
export const ofRecord = z.object({ id: name });
export const words = z.string().trim().min(1, 'This cannot be empty.').max(2000).pipe(name);
export const key = z.preprocess(
  (given) => (typeof given === 'bigint' ? String(given) : given),
  z.union([z.string(), z.number()]),
);
export const commit = z.hex().min(4).max(64);
export const fileName = z.string().regex(/^[^./\\\0][^/\\\0]{0,99}$/, 'Write a name such as orders.csv.');
export const flag = z.stringbool();

const time = z
  .string()
  .register(DOCS, { description: 'ISO 8601, a local time in the configured zone, or how long ago: 36h.' });
export const period = { from: time.optional(), to: time.optional() };

export const paging = {
  limit: count(1, 1000).default(50),
  cursor: name.optional().register(DOCS, { description: 'The `next` of the page before.' }),
};

/** Aborts once nobody waits for the answer any more. */
export function whileAwaited({ raw }: Pick<FastifyReply, 'raw'>): AbortSignal {
  const controller = new AbortController();
  raw.once('close', () => controller.abort(new RefloatError('stopped', 'The request was given up.')));
  return controller.signal;
}

/** Turns `from` and `to` into instants. Either may be left open. */
export function withInstants<Given extends { from?: string | undefined; to?: string | undefined }>(
  { clock, timezone }: Engine,
  { from, to, ...rest }: Given,
) {
  const context = { now: clock.now(), zone: timezone };
  return {
    ...rest,
    from: from === undefined ? from : parseTime(from, context),
    to: to === undefined ? to : parseTime(to, context, 'end'),
  };
}
