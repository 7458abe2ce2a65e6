import type { FastifyError } from 'fastify';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import type { Text } from '../../core/sentences/index.ts';

export interface Problem {
  code: string;
  message: Text;
  hint?: Text | undefined;
}

const STATUSES: [RegExp, number][] = [
  [/^unauthorized$/, 401],
  [/^(read_only|cross_site)$/, 403],
  [/^(unknown_field|no_key|empty_source|not_an_amount)$/, 400],
  [/^(unknown_|not_found$)/, 404],
  [/^too_many_guesses$/, 429],
  [/^(store_|closed$)/, 503],
  [/^(invalid_|ambiguous_|unreadable_)/, 400],
];

export function problemOf(error: unknown): [status: number, Problem] {
  if (error instanceof RefloatError) {
    const { code, texts } = error;
    return [STATUSES.find(([codes]) => codes.test(code))?.[1] ?? 409, { code, ...texts }];
  }
  const { statusCode = 500 } = codeOf(error)?.startsWith('FST_') ? (error as FastifyError) : {};
  return [statusCode, { code: statusCode < 500 ? 'invalid_request' : 'failed', message: messageOf(error) }];
}
