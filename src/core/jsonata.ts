import { createRequire } from 'node:module';
import type Jsonata from 'jsonata';
import { RefloatError, messageOf } from './errors.ts';
import { isRecord } from './json.ts';
import { EventScope } from './payload.ts';

const LIMITS = { timeout: 2000, stack: 300, sequence: 1_000_000 };

// JSONata has only doubles, so it sees a large integer as its digits in text. In a payload those digits become
// a number again, unless this mark says that `$string` asked for text.
const AS_TEXT = '\u{10fffd}';

const require = createRequire(import.meta.url);

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return Array.from(value, (item) => mapLeaves(item, change));
  if (!isRecord(value) || value instanceof Date) return change(value);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapLeaves(item, change)]));
}

function holdsBigInt(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint';
  return (Array.isArray(value) ? value : Object.values(value)).some(holdsBigInt);
}

function* nodesOf(node: unknown): Generator<Record<string, unknown>> {
  if (typeof node !== 'object' || node === null) return;
  if (isRecord(node)) yield node;
  for (const [name, child] of Object.entries(node)) if (name !== 'ancestor' && name !== 'slot') yield* nodesOf(child);
}

function pathsOf(nodes: Record<string, unknown>[]): string[][] {
  return nodes
    .filter((node) => node.type === 'path')
    .map((node) => {
      const steps = (node.steps as { type: string; value: string }[]).filter((step) => step.type !== 'variable');
      const end = steps.findIndex((step) => step.type !== 'name');
      return steps.slice(0, end < 0 ? undefined : end).map((step) => step.value);
    });
}

function parse(text: string): Jsonata.Expression {
  try {
    return (require('jsonata') as typeof Jsonata)(text, LIMITS);
  } catch (cause) {
    throw new RefloatError('invalid_expression', `This is not a valid expression: ${messageOf(cause)}.`, {
      hint: 'Expressions are JSONata, such as body.id or body.status = "paid".',
    });
  }
}

async function evaluateExactly(expression: Jsonata.Expression, input: unknown, buildsPayload: boolean) {
  const large = new Set<unknown>();
  mapLeaves(input, (leaf) => typeof leaf === 'bigint' && large.add(String(leaf)));
  const asText = (leaf: unknown) => (buildsPayload && large.has(leaf) ? `${leaf as string}${AS_TEXT}` : leaf);
  const spelled = mapLeaves(input, (leaf) => (typeof leaf === 'bigint' ? String(leaf) : asText(leaf)));
  if (!buildsPayload) return (await expression.evaluate(spelled)) as unknown;

  const builtIn = parse('$string($)');
  const string = (value: unknown) =>
    large.has(value) ? asText(value) : value === undefined ? value : builtIn.evaluate(value);
  return mapLeaves(await expression.evaluate(spelled, { string }), (leaf) => {
    if (typeof leaf !== 'string') return leaf;
    return large.has(leaf) ? BigInt(leaf) : leaf.replaceAll(AS_TEXT, '');
  });
}

export function compileJsonata(text: string, buildsPayload: boolean) {
  const expression = parse(text);
  const nodes = [...nodesOf(expression.ast())];
  if (nodes.some(({ type, value }) => type === 'number' && Math.abs(value as number) > Number.MAX_SAFE_INTEGER)) {
    throw new RefloatError('invalid_expression', 'A number in this expression is too large to be exact.', {
      hint: 'Put it in quotes.',
    });
  }
  const paths = pathsOf(nodes);
  if (paths.some((path) => path[0] === 'headers') && /\bheaders\.\w+-\w|\bheaders\.`?[\w-]*[A-Z]/.test(text)) {
    throw new RefloatError('invalid_expression', 'A header name in this expression would never match.', {
      hint: 'Write it in lower case between backticks, such as headers.`x-github-event`.',
    });
  }
  const readsOnlyHeaders = paths.length > 0 && paths.every((path) => path[0] === 'headers') && !/\$(?!\w)/.test(text);

  const evaluate = async (given: unknown): Promise<unknown> => {
    const input =
      given instanceof EventScope ? { headers: given.headers, body: readsOnlyHeaders ? undefined : given.body } : given;
    try {
      return await (holdsBigInt(input)
        ? evaluateExactly(expression, input, buildsPayload)
        : expression.evaluate(input));
    } catch (cause) {
      throw new RefloatError('expression_failed', `The expression failed: ${messageOf(cause)}`, { cause });
    }
  };
  return { evaluate, paths };
}
