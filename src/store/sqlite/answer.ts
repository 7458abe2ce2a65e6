import type { ErrorCode } from '../../core/error-codes.ts';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { say, type Text } from '../../core/sentences/index.ts';

/** Plain data, so that it can cross between threads. */
export type Answer = { value: unknown } | { error: { code: ErrorCode; message: Text; hint?: Text | undefined } };

export function failureOf(error: unknown): Answer {
  if (error instanceof RefloatError) return { error: { code: error.code, ...error.texts } };
  return { error: { code: 'store_failed', message: say('error.storeFailed', { reason: messageOf(error) }) } };
}

export function valueOf(answer: Answer | undefined): unknown {
  if (answer && 'error' in answer) throw new RefloatError(answer.error.code, answer.error.message, answer.error);
  return answer?.value;
}
