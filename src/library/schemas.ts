import { z } from 'zod';
import { address, USUAL_LISTEN } from '../core/address.ts';
import { type Mistake, type OptionPath, OptionsError, RefloatError, messageOf } from '../core/errors.ts';
import type { Expression, ExpressionOptions } from '../core/expression.ts';
import { isRecord } from '../core/json.ts';
import { USUAL_AT_MOST, type AtMost } from '../core/mass-change.ts';
import type { Logger } from '../core/ports/runtime.ts';
import {
  count,
  duration,
  expression,
  httpUrl,
  installationName,
  oneOrMany,
  positiveDuration,
  rate,
  readText,
  size,
} from '../core/schema.ts';
import { checkTimeZone } from '../core/time.ts';

import { isPostgres } from '../store/index.ts';
import { LANGUAGES } from '../core/sentences/index.ts';

type Callback = (...args: never[]) => unknown;

const callback = <T extends Callback>() =>
  z.custom<T>((value) => typeof value === 'function', 'This must be a function.');

/** An expression, or the user's function dressed as one. `argumentsOf` picks what the function is given. */
function rule(argumentsOf: (input: never) => unknown[], options?: ExpressionOptions) {
  const fromFunction = (given: (...args: unknown[]) => unknown): Expression => {
    const fail = (cause: unknown): never => {
      throw cause instanceof RefloatError
        ? cause
        : new RefloatError('expression_failed', `The function failed: ${messageOf(cause)}`, { cause });
    };
    const evaluate = (input: unknown) => {
      try {
        const value = given(...argumentsOf(input as never));
        return value instanceof Promise ? value.catch(fail) : value;
      } catch (cause) {
        return fail(cause);
      }
    };
    return Object.assign(evaluate, { text: `its \`${given.name || 'function'}\``, paths: [], code: String(given) });
  };
  const text = expression(options);
  return z.unknown().transform((given, context): Expression => {
    if (typeof given === 'function') return fromFunction(given as () => unknown);
    const parsed = text.safeParse(given);
    for (const issue of parsed.error?.issues ?? []) context.addIssue({ ...issue, code: 'custom' });
    return parsed.data ?? z.NEVER;
  });
}

const eventRule = (options?: ExpressionOptions) =>
  rule(
    (scope: { body: unknown; headers: unknown; lookups?: unknown; after?: unknown }) => [
      scope.body,
      scope.headers,
      scope.lookups,
      scope.after,
    ],
    options,
  ).optional();
const recordRule = rule((record: unknown) => [record]).optional();

const name = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u, 'A name is up to 64 letters, digits, - and _.');
const named = z
  .record(name, z.unknown())
  .nullish()
  .transform((entries) => entries ?? {});
const timezone = readText(checkTimeZone, 'Write a zone such as Europe/Madrid.');

const store = z
  .string()
  .min(1)
  .refine((text) => isPostgres(text) || !/^[a-z][a-z0-9+]+:/i.test(text), {
    error: 'This is not a kind of store that Refloat has.',
    params: { hint: 'Write a file name, such as refloat.db, or a postgres:// address.' },
  })
  .refine((text) => !isPostgres(text) || URL.canParse(text), {
    error: 'This address cannot be read.',
    params: {
      hint: 'Write postgres://user:password@host/database, with special characters in the password percent-encoded.',
    },
  });

const level = z.enum(['debug', 'info', 'warn', 'error', 'silent']);

export const rootSchema = z.strictObject({
  name: installationName,
  owner: z.string().min(1).optional(),
  store: store.default('refloat.db'),
  listen: address.prefault(USUAL_LISTEN),
  admin: z
    .preprocess((given) => (given === 'off' ? false : given), z.union([z.literal(false), address]))
    .prefault('127.0.0.1:8471'),
  publicUrl: httpUrl.transform((url) => url.replace(/\/+$/, '')).optional(),
  timezone: timezone.optional(),
  language: z.enum(LANGUAGES).default('en'),
  retention: z
    .strictObject({ payloads: positiveDuration.prefault('30d'), keys: positiveDuration.prefault('400d') })
    .prefault({}),
  log: z
    .union(
      [
        level,
        z.custom<Logger>(
          (value) => isRecord(value) && typeof value.child === 'function',
          `Choose from: ${level.options.join(', ')}.`,
        ),
      ],
      `Choose from: ${level.options.join(', ')}.`,
    )
    .default('info'),
  apis: named,
  sources: named,
  destinations: named,
  flows: named,
  lookups: named,
  relays: named,
  alerts: z.record(z.string(), z.unknown()).optional(),
  audits: z.unknown().optional(),
  guard: z.unknown().optional(),
  access: z.unknown().optional(),
  connectors: named,
});

export type Settings = z.output<typeof rootSchema>;

export const sourceSchema = z.strictObject({
  webhook: z
    .looseObject({ provider: z.string(), maxBody: size.prefault('25MB'), retriesFor: duration.optional() })
    .optional(),
  fetch: z.record(z.string(), z.unknown()).optional(),
  list: z.unknown().optional(),
  silence: duration.optional(),
});

/** Everything on a destination besides its connector. */
export const deliveryShape = {
  idempotency: z.enum(['key', 'upsert', 'find', 'none']).optional(),
  timeout: positiveDuration.optional(),
  connectTimeout: positiveDuration.optional(),
  concurrency: count(1, 10_000).optional(),
  rateLimit: rate.optional(),
  readLag: duration.optional(),
  update: z.unknown().optional(),
  findFirst: z.boolean().default(false),
  result: recordRule,
  keyLifetime: positiveDuration.prefault('24h'),
  hold: duration.prefault('3d'),
  deadline: positiveDuration.optional(),
  callback: z.boolean().default(false),
  find: z.unknown().optional(),
  list: z.unknown().optional(),
  handler: callback().optional(),
  batchHandler: callback().optional(),
  batch: count(1, 10_000).optional(),
  allOrNothing: z.boolean().default(false),
  poll: callback().optional(),
  pollEvery: positiveDuration.prefault('10s'),
};

export const destinationSchema = z.strictObject({ ...deliveryShape, key: recordRule });

const cron = z.strictObject({
  pattern: z.string(),
  timezone: timezone.optional(),
  missed: z.enum(['last', 'all', 'skip']).default('last'),
});

/** Each earlier flow, with the rule for its job's key if that is not the same. */
export type GivenAfter = [flow: string, key: Expression | undefined][];

const after = z.preprocess(
  (given): unknown =>
    typeof given === 'string' || Array.isArray(given)
      ? Object.fromEntries([given].flat().map((flow) => [String(flow), null]))
      : given,
  z
    .record(
      z.string(),
      eventRule().unwrap().nullable(),
      'Name a flow, or give each with its key: { contacts: body.email }.',
    )
    .transform((rules): GivenAfter => Object.entries(rules).map(([flow, key]) => [flow, key ?? undefined])),
);

const atMost = z.union(
  [
    count(0, 1e9).transform((keys): AtMost => ({ keys })),
    z
      .string()
      .regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, 'Write a number of keys, or a part such as 10%.')
      .transform((text): AtMost => ({ percent: parseFloat(text) })),
  ],
  'Write a number of keys, or a part such as 10%.',
);

const whenGone = z.strictObject({
  transform: eventRule({ buildsPayload: true }),
  atMost: atMost.default(USUAL_AT_MOST),
  every: positiveDuration.prefault('1h'),
});

export const flowSchema = z.strictObject({
  owner: z.string().min(1).optional(),
  from: z.string().optional(),
  to: z.string().optional(),
  key: eventRule(),
  filter: eventRule(),
  split: eventRule({ buildsPayload: true }),
  transform: eventRule({ buildsPayload: true }),
  lookups: z.record(z.string(), eventRule().unwrap()).optional(),
  after: after.optional(),
  mode: z.enum(['once', 'latest']).default('once'),
  version: eventRule(),
  debounce: duration.optional(),
  order: eventRule(),
  priority: eventRule(),
  delay: duration.optional(),
  cron: z.preprocess((given) => (typeof given === 'string' ? { pattern: given } : given), cron).optional(),
  retry: z
    .strictObject({ attempts: count(1, 1000).default(5), backoff: oneOrMany(positiveDuration).optional() })
    .prefault({}),
  reconcile: z.unknown().optional(),
  whenGone: z
    .preprocess((given) => (given === true ? {} : given === false ? undefined : given), whenGone.optional())
    .optional(),
  schema: z
    .custom<{ '~standard': unknown }>(
      (value) => Object(value) === value && '~standard' in Object(value),
      'This must be a Standard Schema, such as one from Zod or Valibot.',
    )
    .optional(),
});

export function mistake(path: OptionPath, message: string, hint?: string): OptionsError {
  return new OptionsError([{ path, message, hint }]);
}

/** Gathers the mistakes of several parts, so that one run reports them all. */
export class Mistakes {
  readonly #found: Mistake[] = [];

  async around<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof OptionsError)) throw error;
      this.#found.push(...error.mistakes);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.#found.length > 0) throw new OptionsError(this.#found);
  }
}
