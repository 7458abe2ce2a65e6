import { compileJsonata } from './jsonata.ts';
import { isRecord } from './json.ts';

/** Plain paths and comparisons answer at once; anything else goes through JSONata and gives a promise. */
export interface Expression {
  (input: unknown): unknown;
  readonly text: string;
  /** The paths that it reads from its input, as far as they can be told. */
  readonly paths: readonly (readonly string[])[];
}

export interface ExpressionOptions {
  /** The result is sent on as JSON, so large integers must stay numbers. */
  buildsPayload?: boolean;
}

type Step = string | number;

const NAME = String.raw`(?:[\p{L}_][\p{L}\p{N}_]*|\x60[^\x60]+\x60)`;
const PATH = String.raw`headers\.[\w-]+|${NAME}(?:\.${NAME}|\[\d+\])*`;
const PLAIN_PATH = new RegExp(`^(?:${PATH})$`, 'u');
const COMPARISON = new RegExp(
  String.raw`^(${PATH})\s*(=|!=)\s*(?:"([^"\\]*)"|'([^'\\]*)'|(true|false|0|-?[1-9]\d*))$`,
  'u',
);
const KEYWORDS = new Set(['true', 'false', 'null']);

function stepsOf(path: string): Step[] {
  const steps = [...path.matchAll(/`([^`]+)`|\[(\d+)\]|[^.[`]+/g)].map(([plain, quoted, index]) =>
    index === undefined ? (quoted ?? plain) : Number(index),
  );
  return steps[0] === 'headers' ? steps.map((step) => (typeof step === 'string' ? step.toLowerCase() : step)) : steps;
}

/** Follows JSONata: a name applied to a list is applied to each item, and a lone value is its own item 0. */
function follow(input: unknown, steps: readonly Step[], start = 0): unknown {
  let value = input;
  for (let at = start; at < steps.length; at++) {
    const step = steps[at] as Step;
    if (typeof step === 'number') {
      value = Array.isArray(value) ? value[step] : step === 0 ? value : undefined;
    } else if (Array.isArray(value)) {
      const found = value.map((item) => follow(item, steps, at)).filter((item) => item !== undefined);
      if (found.length < 2) return found[0];
      const all = found.flat();
      return all.length > 1 ? all : all[0];
    } else {
      value = isRecord(value) && !(value[step] instanceof Function) && step !== '__proto__' ? value[step] : undefined;
    }
  }
  return value;
}

function literalOf(token: string): unknown {
  if (token === 'true' || token === 'false') return token === 'true';
  return Number.isSafeInteger(Number(token)) ? Number(token) : token;
}

function compilePlain(text: string): { evaluate: (input: unknown) => unknown; steps: Step[] } | undefined {
  if (text === '$') return { evaluate: (input) => input, steps: [] };
  if (PLAIN_PATH.test(text) && !KEYWORDS.has(text)) {
    const steps = stepsOf(text);
    return { evaluate: (input) => follow(input, steps), steps };
  }
  const [, path, operator, double, single, bare] = COMPARISON.exec(text) ?? [];
  if (path === undefined || KEYWORDS.has(path)) return undefined;
  const steps = stepsOf(path);
  const literal = double ?? single ?? literalOf(bare as string);
  const evaluate = (input: unknown) => {
    const value = follow(input, steps);
    const isEqual = (typeof value === 'bigint' ? String(value) : value) === literal;
    return value !== undefined && isEqual === (operator === '=');
  };
  return { evaluate, steps };
}

/**
 * Compiles a JSONata expression, or throws a RefloatError that says what is wrong with it.
 *
 * @example await compileExpression('body.id')({ body: { id: 501 } }) // 501
 */
export function compileExpression(source: string, options: ExpressionOptions = {}): Expression {
  const text = source.trim();
  const plain = compilePlain(text);
  const { evaluate, paths } = plain
    ? { evaluate: plain.evaluate, paths: [plain.steps.map(String)] }
    : compileJsonata(text, options.buildsPayload ?? false);
  return Object.assign(evaluate, { text, paths });
}

/** JSONata's idea of truth: empty text, zero, and empty lists and objects are false. */
export function isTruthy(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isTruthy);
  return isRecord(value) && !(value instanceof Date) ? Object.keys(value).length > 0 : Boolean(value);
}

/** The value at one of an expression's `paths`. */
export function valueAt(input: unknown, path: readonly string[]): unknown {
  return follow(input, path);
}
