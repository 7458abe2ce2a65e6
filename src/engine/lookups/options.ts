import { z } from 'zod';
import { count, duration, expression, positiveDuration } from '../../core/schema.ts';

type Values = Map<string | number | bigint, unknown> | Record<string, unknown>;

/** The values of these keys. Leave out a key that has none, and throw if that cannot be told. */
export type FetchFunction = (keys: string[], call: { signal: AbortSignal }) => Values | Promise<Values>;

/** A stand-in for one key's value. */
export type FallbackFunction = (key: string, call: { signal: AbortSignal }) => unknown;

/** Every record to preload. */
export type ReadFunction = (call: {
  signal: AbortSignal;
}) => AsyncIterable<unknown> | Iterable<unknown> | Promise<Iterable<unknown>>;

const isFunction = (value: unknown) => typeof value === 'function';
const callback = <T>() => z.custom<T>(isFunction, 'This must be a function.');

/** An expression or a function of one record. */
const ofRecord = z.unknown().transform((given, context): ((record: unknown) => unknown) => {
  if (isFunction(given)) return given as (record: unknown) => unknown;
  if (given === undefined) {
    context.addIssue({ code: 'invalid_type', expected: 'string', input: given });
    return z.NEVER;
  }
  const parsed = expression().safeParse(given);
  for (const issue of parsed.error?.issues ?? []) context.addIssue({ ...issue, code: 'custom' });
  return parsed.data ?? z.NEVER;
});

// Each of these stands beside one connector, such as `http` or `sql`.

const sourceShape = {
  fetch: callback<FetchFunction>().optional(),
  batchSize: count(1, 10_000).optional(),
  concurrency: count(1, 1000).default(8),
  timeout: positiveDuration.prefault('5s'),
  connectTimeout: positiveDuration.prefault('3s'),
  cache: duration.prefault('5m'),
  cacheSize: count(1, 10_000_000).default(10_000),
};

export const lookupSchema = z.strictObject({
  ...sourceShape,
  fresh: z.boolean().default(true),
  fallback: z.unknown().optional(),
  preload: z.unknown().optional(),
});

export const fallbackSchema = z.strictObject({ ...sourceShape, value: z.unknown().optional() });

export const preloadSchema = z.strictObject({
  read: callback<ReadFunction>().optional(),
  key: ofRecord,
  value: ofRecord.optional(),
  every: positiveDuration.prefault('10m'),
  timeout: positiveDuration.prefault('10m'),
});

export type SourceSettings = z.output<z.ZodObject<typeof sourceShape>>;
export type PreloadSettings = z.output<typeof preloadSchema>;
