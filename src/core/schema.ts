import { z } from 'zod';
import { type Mistake, type OptionPath, OptionsError, RefloatError } from './errors.ts';
import { type ExpressionOptions, compileExpression } from './expression.ts';
import { likelyMeant, suggest } from './suggest.ts';
import { parseDuration, parseRate, parseSize } from './units.ts';

/** Text that `read` turns into a value. A RefloatError from it becomes a mistake at that option. */
export function readText<T>(read: (text: string) => T | undefined, expected: string) {
  return z.union([z.string(), z.number()], { error: expected }).transform((given, context) => {
    try {
      const value = read(String(given));
      if (value !== undefined) return value;
      context.addIssue({ code: 'custom', message: `"${given}" cannot be read.`, params: { hint: expected } });
    } catch (error) {
      if (!(error instanceof RefloatError)) throw error;
      context.addIssue({ code: 'custom', message: error.message, params: { hint: error.hint } });
    }
    return z.NEVER;
  });
}

/** In milliseconds once parsed. Give a default with `.prefault('30s')`. */
export const duration = readText(parseDuration, 'Write a number and a unit (ms, s, m, h or d), such as 30s.');
export const positiveDuration = duration.refine((ms) => ms > 0, 'This must be longer than zero.');
/** In bytes once parsed. */
export const size = readText(parseSize, 'Write a number and a unit (B, KB, MB or GB), such as 25MB.');
export const rate = readText(parseRate, 'Write a count and a period, such as 2/s or 500/15m.');

export function expression(options?: ExpressionOptions) {
  const expected = 'Write an expression, such as body.id, in single quotes if it starts with { or [.';
  return readText((text) => compileExpression(text, options), expected);
}

/** A credential. Name such an option after what it is (secret, token, password, apiKey), so that it is concealed. */
export const secret = z
  .string({ error: ({ input }) => (typeof input === 'number' ? 'Put this secret in quotes.' : undefined) })
  .refine((text) => text.trim() !== '', 'This secret is empty.');

export const installationName = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,80}$/u, 'Write one line of up to 80 characters.')
  .optional();

export const httpUrl = z.url({
  protocol: /^https?$/,
  error: ({ input }) => (input === undefined ? undefined : 'Write a full address, starting with https:// or http://.'),
});

/** A whole number, which may arrive as text from an environment variable. */
export function count(min: number, max: number) {
  const digits = (given: unknown) => (typeof given === 'string' && /^-?\d+$/.test(given) ? Number(given) : given);
  return z.preprocess<unknown, z.ZodInt, number>(digits, z.int().min(min).max(max));
}

/** One value or a list of them, parsed to a list. */
export function oneOrMany<T extends z.ZodType>(item: T) {
  const listed = (given: unknown): unknown => (Array.isArray(given) || given === undefined ? given : [given]);
  return z.preprocess<unknown, z.ZodArray<T>, z.input<T> | z.input<T>[]>(listed, z.array(item).min(1));
}

const KINDS: Record<string, string> = {
  object: 'a group of settings',
  record: 'a group of settings',
  array: 'a list',
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
};

/** The last name of `path` is not among `known`. */
export function unknownSetting(path: OptionPath, known: readonly string[]): Mistake {
  const name = String(path.at(-1));
  return {
    path,
    kind: 'unknown-setting',
    message: 'There is no such setting.',
    hint: suggest(name, known),
    meant: likelyMeant(name, known),
  };
}

type Issue = z.core.$ZodIssue;

function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
  if (issue.code === 'invalid_type') return `This must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}.`;
  if (issue.code === 'too_small' && issue.origin === 'number') return `This must be at least ${issue.minimum}.`;
  if (issue.code === 'too_big' && issue.origin === 'number') return `This must be at most ${issue.maximum}.`;
  return undefined;
}

/** Of a union's alternatives, the one that got past the check of its type. */
function likeliest(alternatives: Issue[][]): Issue[] | undefined {
  const isWrongType = (issue: Issue) =>
    issue.path.length === 0 &&
    (issue.code === 'invalid_type' || issue.code === 'invalid_union' || issue.code === 'invalid_value');
  return alternatives.filter((issues) => !issues.some(isWrongType)).sort((a, b) => a.length - b.length)[0];
}

function mistakesOf(issue: Issue, parent: OptionPath): Mistake[] {
  const path = [...parent, ...(issue.path as OptionPath)];
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(' ').filter(Boolean);
    return issue.keys.map((key) => unknownSetting([...path, key], known));
  }
  const choices = issue.code === 'invalid_value' ? issue.values.map(String) : undefined;
  if (issue.input === undefined && issue.code !== 'custom') {
    return [
      {
        path,
        kind: 'required',
        message: 'This setting is required.',
        hint: choices && `Choose from: ${choices.join(', ')}.`,
      },
    ];
  }
  if (issue.input === null && issue.code !== 'custom') {
    return [{ path, message: 'This has no value.', hint: 'Put one after the colon, or indent what belongs under it.' }];
  }
  if (choices) {
    const given = typeof issue.input === 'string' ? issue.input : JSON.stringify(issue.input);
    return [{ path, message: `"${given}" is not a choice here.`, hint: suggest(given, choices) }];
  }
  const inner =
    issue.code === 'invalid_union' ? likeliest(issue.errors) : issue.code === 'invalid_key' ? issue.issues : undefined;
  if (inner) return inner.flatMap((each) => mistakesOf(each, path));
  if (issue.code === 'invalid_type' && issue.expected === 'string' && typeof issue.input === 'object') {
    return [{ path, message: issue.message, hint: 'Give one value, in quotes if it starts with { or [.' }];
  }
  if (issue.code === 'invalid_type' && ['object', 'record'].includes(issue.expected))
    return [{ path, kind: 'no-group', message: issue.message }];
  return [{ path, message: issue.message, hint: issue.code === 'custom' ? (issue.params?.hint as string) : undefined }];
}

/** A setting that is missing because its name is mistyped is one mistake, not two. */
function explains(typo: Mistake, { path, kind }: Mistake): boolean {
  const isSibling = () => typo.path.slice(0, -1).join() === path.slice(0, -1).join();
  return kind === 'required' && typo.meant !== undefined && typo.meant === path.at(-1) && isSibling();
}

/** Parses options, or throws an OptionsError that lists each mistake under `path`. */
export function parseOptions<T extends z.ZodType>(schema: T, input: unknown, path: OptionPath = []): z.output<T> {
  const result = schema.safeParse(input, { reportInput: true, error: plainWords });
  if (result.success) return result.data;
  const mistakes = result.error.issues.flatMap((issue) => mistakesOf(issue, path));
  throw new OptionsError(mistakes.filter((mistake) => !mistakes.some((other) => explains(other, mistake))));
}
