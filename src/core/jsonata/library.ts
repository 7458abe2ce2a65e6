// Evaluation by the library, which knows every form. It is handed Refloat's operators and functions in place of its own.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Evaluation } from './evaluation.ts';
import { FUNCTION_NAMES, functionNamed } from './functions.ts';
import { OPERATORS, negative, selection } from './operators.ts';
import { type Builtin, type Focus, LIMITS, type Node, type Pair, libraryFunction, nodesOf, parse } from './syntax.ts';
import { asText, exactCopy, inexact, isTruthy, sortKey } from './values.ts';

/** After this much evaluating, requests and timers get their turn. */
const MOST_MS_PER_TURN = 50;

function call(own: (...args: never[]) => unknown, args: Node[], position?: number): Node {
  return { type: 'function', procedure: { type: 'value', value: own }, arguments: args, position };
}

const through = (own: (value: unknown) => unknown, node: Node) => call(own, [node], node.position);

const TESTS: unknown[] = ['=', '!=', '<', '<=', '>', '>=', 'in', 'and', 'or'];

/** Each call costs the library time, so a value that can only be true or false is handed over as it is. */
function judged(own: (value: unknown) => unknown, node: Node): Node {
  return TESTS.includes(node.value) && node.rhs && !node.group ? node : through(own, node);
}

function replaceOperator(node: Node): void {
  const operator = OPERATORS.get(node.value);
  const operands = [node.lhs, node.rhs] as [Node, Node];
  if (operator) {
    Object.assign(node, call(operator, operands, node.position));
  } else {
    const convert = node.value === '..' ? inexact : isTruthy;
    node.lhs = judged(convert, operands[0]);
    node.rhs = judged(convert, operands[1]);
  }
}

/** Changes each place where the library would calculate with a value, or judge it, by itself. */
function makeExact(tree: Node): Node {
  for (const node of nodesOf(tree)) {
    const { type, value, expr, expression, condition } = node;
    if (type === 'binary') replaceOperator(node);
    if (type === 'unary' && expression) Object.assign(node, call(negative, [expression], node.position));
    if (type === 'filter' && expr && expr.type !== 'number') node.expr = judged(selection, expr);
    if (condition) node.condition = judged(isTruthy, condition);
    for (const term of node.terms ?? []) term.expression = through(sortKey, term.expression);
    for (const part of node.parts ?? [])
      if (typeof part !== 'string') part.expression = through(asText, part.expression);
    const ownPairs = type === 'unary' && value === '{' ? (node.lhs as Pair[]) : [];
    for (const pair of [...ownPairs, ...(node.group?.lhs ?? [])]) {
      if (pair[0].type !== 'string') pair[0] = through(inexact, pair[0]);
    }
  }
  return tree;
}

/** The library reads a function's parameters from its length and its source, so those of its own function stay. */
function standIn(name: string, own: (args: unknown[], focus: Focus) => unknown): () => unknown {
  const { implementation } = libraryFunction(name) as Builtin;
  return Object.defineProperties(
    function (this: Focus, ...args: unknown[]) {
      return own(args, this);
    },
    { length: { value: implementation.length }, toString: { value: () => implementation.toString() } },
  );
}

/** `$eval`, with the same changes to the text that it is given. It answers with a tail call for the library to make. */
function evaluateText(args: unknown[], focus: Focus): unknown {
  const { implementation, signature } = libraryFunction('eval') as Builtin;
  const [text, given] = signature.validate(args, focus.input);
  let tree: Node;
  try {
    tree = makeExact(parse(text as string).tree);
  } catch {
    return implementation.call(focus, text, given);
  }
  const isList = Array.isArray(given) && !('sequence' in given);
  const input = isList ? Object.assign(focus.createSequence(given), { outerWrapper: true }) : given;
  return {
    _jsonata_lambda: true,
    thunk: true,
    body: through((value) => value, tree),
    input: input === undefined ? focus.input : input,
    environment: focus.environment,
  };
}

let spentMs = 0;

/**
 * The library awaits at every node, so evaluations that start together take turns, and each would be charged the time
 * of all. Node runs one immediate's promises to their end before the next, so each that starts in its own runs alone.
 */
async function alone(evaluate: () => Promise<unknown>): Promise<unknown> {
  do await nextTurn();
  while (spentMs > MOST_MS_PER_TURN);
  const startedAt = performance.now();
  try {
    return await evaluate();
  } finally {
    if (spentMs === 0) setImmediate(() => (spentMs = 0));
    spentMs += performance.now() - startedAt;
  }
}

export function interpret(text: string): (input: unknown) => Promise<unknown> {
  let evaluation: Evaluation | undefined;
  const { expression, tree } = parse(text, {
    ...LIMITS,
    // The library's own timeout goes by the wall clock, which also runs while the machine is busy with something else.
    // It reads this at every node, which is where Refloat's limit is applied instead.
    get timeout() {
      evaluation?.countStep();
      return 0;
    },
  });
  makeExact(tree);
  for (const name of [...FUNCTION_NAMES, 'eval'])
    expression.registerFunction(name, standIn(name, functionNamed(name) ?? evaluateText));

  return (input) =>
    alone(() => {
      const copy = exactCopy(input);
      evaluation = new Evaluation();
      return expression.evaluate(copy);
    });
}
