import type { FastifyError } from 'fastify';
import { ERROR_KINDS, type ErrorKind } from '../../core/error-codes.ts';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import type { Text } from '../../core/sentences/index.ts';

export interface Problem {
  /** An `ErrorCode`, or `failed` for a fault of Refloat's own. */
  code: string;
  message: Text;
  hint?: Text | undefined;
}

const STATUSES: Record<ErrorKind, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  missing: 404,
  refused: 409,
  throttled: 429,
  unavailable: 503,
};

export function problemOf(error: unknown): [status: number, Problem] {
  if (error instanceof RefloatError) {
    const { code, texts } = error;
    return [STATUSES[ERROR_KINDS[code]], { code, ...texts }];
  }
  const { statusCode = 500 } = codeOf(error)?.startsWith('FST_') ? (error as FastifyError) : {};
  return [statusCode, { code: statusCode < 500 ? 'invalid_request' : 'failed', message: messageOf(error) }];
}
