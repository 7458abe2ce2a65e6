import { z } from 'zod';
import { type OptionPath, OptionsError, RefloatError } from '../../core/errors.ts';
import { count, oneOrMany, positiveDuration } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { type Dialect, databaseOptions } from '../../io/sql/address.ts';
import { type Statement, compileStatement } from '../../io/sql/statement.ts';

const SLOW_MS = 100;
const BARE_NAME = /^[\p{L}\p{N}_.]+$/u;

/** A query for the keys, or a list of them, which may be one text with commas. */
const keys = oneOrMany(z.union([z.string().trim().min(1), z.number(), z.bigint()]).transform(String));

const shared = {
  ...databaseOptions,
  samples: count(1, 10_000).default(30),
  timeout: positiveDuration.prefault('30s'),
  budget: positiveDuration.prefault('2m'),
};

export const queryAuditOptions = z.strictObject({
  ...shared,
  query: z.string(),
  keys,
  slow: positiveDuration.default(SLOW_MS),
  literal: z.boolean().default(false),
});

export const equivalenceOptions = z.strictObject({
  ...shared,
  original: z.string(),
  rewrite: z.string(),
  keys: keys.optional(),
  by: oneOrMany(z.string()).optional(),
  ignore: oneOrMany(z.string()).optional(),
});

export type QueryAuditOptions = z.output<typeof queryAuditOptions>;
export type EquivalenceOptions = z.output<typeof equivalenceOptions>;

export const isKeyed = (statement: Statement) => statement.uses('key') || statement.uses('keys');

/** A query, or the bare name of a view, which stands for all its rows. */
export function auditedStatement(text: string, dialect: Dialect, path: OptionPath): Statement {
  try {
    return compileStatement(BARE_NAME.test(text.trim()) ? `SELECT * FROM ${text}` : text, dialect, ['key', 'keys']);
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    throw new OptionsError([{ path, message: error.message, hint: error.hint }]);
  }
}

/** Both sides of an equivalence audit, or an OptionsError if their rows could not be paired. */
export function sidesOf({ url, original, rewrite, keys, by }: EquivalenceOptions): [Statement, Statement] {
  const sides: [Statement, Statement] = [
    auditedStatement(original, url.dialect, ['original']),
    auditedStatement(rewrite, url.dialect, ['rewrite']),
  ];
  if (sides.some(isKeyed) && !keys) {
    throw new OptionsError([
      {
        path: ['keys'],
        message: 'The keys to try are needed.',
        hint: 'Give a query, such as SELECT id FROM products, or a list.',
      },
    ]);
  }
  if (by || sides.every((side) => side.uses('key'))) return sides;
  throw new OptionsError([
    { path: ['by'], message: 'The columns that identify a row are needed.', hint: "Name the key's column first." },
  ]);
}

/** The query audit of one side of an equivalence audit. */
export function sideAsQuery(options: EquivalenceOptions, side: 'original' | 'rewrite'): QueryAuditOptions {
  const { keys = [], [side]: query } = options;
  if (!isKeyed(auditedStatement(query, options.url.dialect, [side])))
    throw new RefloatError('invalid_side', say('audit.notKeyed', { side: say(`audit.${side}`) }));
  return { ...options, query, keys, slow: SLOW_MS, literal: false };
}
