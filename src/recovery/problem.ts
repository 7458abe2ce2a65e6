import { RefloatError, textOf } from '../core/errors.ts';
import { mapWords, type Text } from '../core/sentences/index.ts';
import type { Engine } from '../engine/model.ts';

export interface Problem {
  message: Text;
  hint: Text | null;
}

export const hintOf = (error: unknown) => (error instanceof RefloatError ? error.texts.hint : undefined);

/** What an error says, safe to store and show. */
export function problemOf({ secrets }: Engine, error: unknown): Problem {
  const hint = hintOf(error);
  return { message: mapWords(textOf(error), secrets.redact), hint: hint ? mapWords(hint, secrets.redact) : null };
}
