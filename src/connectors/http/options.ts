import { z } from 'zod';
import { count, expression, oneOrMany, positiveDuration, secret, size } from '../../core/schema.ts';
import { endpointOptions, methodOption, urlOption } from './endpoint.ts';
import { replyExpression } from './reply.ts';

const JOB_VALUES = ['key', 'flow', 'attempt', 'idempotencyKey', 'body', 'headers', 'query', 'record'];

/** What it takes to send one job and judge the reply. */
export const sendOptions = z.strictObject({
  ...endpointOptions(JOB_VALUES),
  method: methodOption(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']).default('POST'),
  sign: oneOrMany(secret).optional(),
  success: replyExpression.optional(),
  failed: replyExpression.optional(),
  maxReply: size.prefault('4MB'),
});

const pollOptions = z.strictObject({
  receipt: replyExpression,
  /** Without it the receipt is the address, as in a `Location` header. */
  url: urlOption(['receipt', ...JOB_VALUES]).optional(),
  done: replyExpression,
  failed: replyExpression.optional(),
  every: positiveDuration.prefault('10s'),
});

const batchOptions = z
  .strictObject({
    size: count(1, 100_000),
    maxBytes: size.prefault('4MB'),
    /** The field that holds the list, where the body is not the bare list. */
    field: z.string().min(1).optional(),
    results: replyExpression.optional(),
    key: expression().optional(),
    success: expression().optional(),
    retry: expression().optional(),
  })
  .refine(
    ({ results, key, success, retry }) => (results ? success : !(key ?? success ?? retry)),
    'An outcome per item needs both `results` and `success`.',
  );

export const destinationOptions = sendOptions.extend({ poll: pollOptions.optional(), batch: batchOptions.optional() });

export type SendOptions = z.output<typeof sendOptions>;
export type PollOptions = z.output<typeof pollOptions>;
export type BatchOptions = z.output<typeof batchOptions>;
