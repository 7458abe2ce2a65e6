import { RefloatError, messageOf } from './errors.ts';
import { isRecord } from './json.ts';
import { compile } from './jsonata/compile.ts';
import { ExactNumber } from './jsonata/exact-number.ts';
import { interpret } from './jsonata/library.ts';
import { collapsed, lookUp } from './jsonata/sequences.ts';
import { type Node, nodesOf, parse } from './jsonata/syntax.ts';
import { exactField, settled, settledNumber } from './jsonata/values.ts';
import { TooSlow } from './jsonata/evaluation.ts';
import { EventScope } from './payload.ts';
import { type Text, say } from './sentences/index.ts';

export { isTruthy } from './jsonata/values.ts';

/** The common forms answer at once. The others, and any that fails, give a promise. */
export interface Expression {
  /** The source, where it is a function of the user's. */
  readonly code?: string;
  (input: unknown): unknown;
  readonly text: string;
  /** The paths that it reads from its input, as far as they can be told. */
  readonly paths: readonly (readonly string[])[];
}

export interface ExpressionOptions {
  /** The result is sent on as JSON, so a lone decimal that a double would alter comes as `JSON.rawJSON`, not as text. */
  buildsPayload?: boolean;
}

/** An expression that cannot be parsed, or that failed on some input. */
export class ExpressionError extends RefloatError {
  override name = 'ExpressionError';
  readonly expression: string;
  /** How many characters of `expression` come up to the end of the token at fault, where that is known. */
  readonly position: number | undefined;

  constructor(code: 'invalid_expression' | 'expression_failed', expression: string, cause: unknown) {
    const given = (cause as { position?: unknown } | null | undefined)?.position;
    const position = typeof given === 'number' ? Math.min(given, expression.length) : undefined;
    const problem = messageOf(cause);
    const reason: Text = position === undefined ? problem : say('expression.problemAt', { problem, position });
    const isInvalid = code === 'invalid_expression';
    super(code, say(isInvalid ? 'expression.invalid' : 'expression.failed', { reason }), {
      hint: isInvalid ? say('expression.invalidHint') : undefined,
      cause,
    });
    this.expression = expression;
    this.position = position;
  }
}

const LITERAL = String.raw`"[^"\\]*"|'[^'\\]*'|true|false|-?\d+`;
/** A path by itself, or compared with a literal. Only there can a name do without backticks whatever it is. */
const LONE_PATH = new RegExp(
  String.raw`^(headers\.(?:[\w-]+|\x60[\w-]+\x60)|\w+(?:\.\w+)+)(\s*!?=\s*(?:${LITERAL}))?$`,
);

function withNamesQuoted(text: string): string {
  const [, path, comparison = ''] = LONE_PATH.exec(text) ?? [];
  if (path === undefined) return text;
  if (!path.startsWith('headers.')) return path.replace(/(?<=\.)(true|false|null)\b/g, '`$1`') + comparison;
  const name = path.slice('headers.'.length).replaceAll('`', '').toLowerCase();
  return `headers.\`${name}\`${comparison}`;
}

function pathsOf(tree: Node, nodes: Node[]): string[][] {
  if (tree.type === 'variable' && tree.value === '' && nodes.length === 1) return [[]];
  return nodes
    .filter((node) => node.type === 'path')
    .map((node) => {
      const steps = (node.steps ?? []).filter((step) => step.type !== 'variable');
      const end = steps.findIndex((step) => step.type !== 'name');
      return steps.slice(0, end < 0 ? undefined : end).map((step) => step.value as string);
    });
}

/** Gives an event as a plain object of only the parts that the expression can reach, so that no other is parsed. */
function eventReader(nodes: Node[]): (scope: EventScope) => object {
  const reachesAll = nodes.some(
    ({ type, value, arguments: args }) =>
      ['wildcard', 'descendant'].includes(type) ||
      (type === 'variable' && ['', '$', 'eval', 'lookup', 'each', 'sift'].includes(value as string)) ||
      (type === 'function' && args?.length === 0),
  );
  const isNamed = (part: string) => nodes.some(({ type, value }) => type === 'name' && value === part);
  const wanted = { body: reachesAll || isNamed('body'), query: isNamed('query') };
  return (scope) => scope.parts(wanted);
}

function refuseHeaderNames(text: string, paths: string[][]): void {
  if (!paths.some((path) => path[0] === 'headers') || !/\bheaders\.\w+-\w|\bheaders\.`?[\w-]*[A-Z]/.test(text)) return;
  throw new RefloatError('invalid_expression', say('expression.headerName'), {
    hint: say('expression.headerNameHint'),
  });
}

function parseOrExplain(text: string): Node {
  try {
    return parse(text).tree;
  } catch (cause) {
    throw new ExpressionError('invalid_expression', text, cause);
  }
}

function resultOf(value: unknown, buildsPayload: boolean): unknown {
  if (!(value instanceof ExactNumber)) return settled(value);
  const number = settledNumber(value);
  return buildsPayload && typeof number !== 'bigint' ? JSON.rawJSON(value.digits) : number;
}

/**
 * Compiles a JSONata expression, or throws a RefloatError that says what is wrong with it.
 *
 * @example await compileExpression('$sum(body.prices)')({ body: { prices: [19.9, '4.70'] } }) // 24.6
 */
export function compileExpression(source: string, { buildsPayload = false }: ExpressionOptions = {}): Expression {
  const text = source.trim();
  const quoted = withNamesQuoted(text);
  const tree = parseOrExplain(quoted);
  const nodes = nodesOf(tree);
  const paths = pathsOf(tree, nodes);
  refuseHeaderNames(quoted, paths);
  const readEvent = eventReader(nodes);
  const compiled = compile(tree);
  let interpreted: ReturnType<typeof interpret> | undefined;

  async function askLibrary(input: unknown): Promise<unknown> {
    try {
      return resultOf(await (interpreted ??= interpret(quoted))(input), buildsPayload);
    } catch (cause) {
      throw new ExpressionError('expression_failed', quoted, cause);
    }
  }

  function evaluate(given: unknown): unknown {
    const input = given instanceof EventScope ? readEvent(given) : isRecord(given) ? given : exactField([given], 0);
    if (!compiled) return askLibrary(input);
    try {
      return resultOf(compiled(input), buildsPayload);
    } catch (cause) {
      if (cause instanceof TooSlow) return Promise.reject(new ExpressionError('expression_failed', quoted, cause));
      // The library either knows the way, or fails too and says where.
      return askLibrary(input);
    }
  }
  return Object.assign(evaluate, { text, paths });
}

/** The value at one of an expression's `paths`. */
export function valueAt(input: unknown, path: readonly string[]): unknown {
  const value = path.reduce((holder, name) => collapsed(lookUp(holder, name)), input);
  return resultOf(value, false);
}
