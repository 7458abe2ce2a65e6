import type { ErrorCode } from './error-codes.ts';
import { inWords, type Text } from './sentences/index.ts';

export interface ErrorDetails {
  /** What to do about it. */
  hint?: Text | undefined;
  cause?: unknown;
}

/** An error meant for a person: a stable code, the cause and a next step. */
export class RefloatError extends Error {
  override name = 'RefloatError';
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly #texts: { message: Text; hint: Text | undefined };

  constructor(code: ErrorCode, message: Text, { hint, cause }: ErrorDetails = {}) {
    super(inWords(message), cause === undefined ? undefined : { cause });
    this.code = code;
    this.hint = hint && inWords(hint);
    this.#texts = { message, hint };
  }

  /** `message` and `hint` before they were put into English. */
  get texts(): { message: Text; hint: Text | undefined } {
    return this.#texts;
  }
}

export type OptionPath = readonly (string | number)[];

export interface Mistake {
  path: OptionPath;
  message: string;
  hint?: string | undefined;
  /** Set where a better hint may be found, so that nothing reads `message`. */
  kind?: 'unknown-setting' | 'unknown-connector' | 'required' | 'no-group' | undefined;
  /** The name that an unknown one is probably a typo of. */
  meant?: string | undefined;
}

/** Mistakes in the options. Each has a path, which the YAML loader turns into a line. */
export class OptionsError extends RefloatError {
  override name = 'OptionsError';
  readonly mistakes: readonly Mistake[];

  constructor(mistakes: readonly Mistake[]) {
    const lines = mistakes.map(({ path, message, hint }) =>
      [path.length > 0 && `${path.join('.')}:`, message, hint].filter(Boolean).join(' '),
    );
    super('invalid_options', lines.join('\n'));
    this.mistakes = mistakes;
  }
}

/** The words of anything that can be thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  if (error instanceof Error) return error.message || error.name;
  if (typeof error === 'string') return error;
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : `a thrown ${error === null ? 'null' : typeof error}`;
}

/** `messageOf`, for a reader of any language. */
export function textOf(error: unknown): Text {
  return (error as { texts?: { message?: Text } } | null | undefined)?.texts?.message ?? messageOf(error);
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
