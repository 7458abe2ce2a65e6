import { RefloatError, messageOf } from '../../core/errors.ts';

/** Plain data, so that it can cross between threads. */
export type Answer = { value: unknown } | { error: { code: string; message: string; hint?: string | undefined } };

export function failureOf(error: unknown): Answer {
  if (error instanceof RefloatError) return { error: { code: error.code, message: error.message, hint: error.hint } };
  return { error: { code: 'store_failed', message: `The store failed: ${messageOf(error)}` } };
}

export function valueOf(answer: Answer | undefined): unknown {
  if (answer && 'error' in answer) throw new RefloatError(answer.error.code, answer.error.message, answer.error);
  return answer?.value;
}
