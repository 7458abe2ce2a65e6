// What Refloat takes from the library besides evaluation: its syntax tree and its functions.
import { createRequire } from 'node:module';
import type Jsonata from 'jsonata';
import { fitsDouble } from '../decimal.ts';
import { isRecord } from '../json.ts';
import { ExactNumber } from './exact-number.ts';

/** The library counts the fields of an object that it is building as depth too, so `stack` must leave room for them. */
export const LIMITS = { stack: 5000, sequence: 1_000_000 };

export type Pair = [key: Node, value: Node];

/** A node of the syntax tree, which the library's own types describe only in part. */
export interface Node {
  type: string;
  value?: unknown;
  position?: number | undefined;
  steps?: Node[];
  stages?: Node[];
  predicate?: Node[];
  expr?: Node;
  group?: { lhs: Pair[] };
  lhs?: Node | Pair[] | undefined;
  rhs?: Node | undefined;
  expression?: Node | undefined;
  expressions?: Node[];
  condition?: Node;
  then?: Node;
  else?: Node;
  procedure?: Node;
  arguments?: Node[];
  terms?: { expression: Node }[];
  parts?: (string | { expression: Node })[];
  keepArray?: boolean;
  keepSingletonArray?: boolean;
  consarray?: boolean;
  tuple?: boolean;
}

/** The `this` of the library's functions. */
export interface Focus {
  input: unknown;
  environment: { timestamp: Date };
  options: typeof LIMITS;
  createSequence(...items: unknown[]): unknown[];
}

export interface Builtin {
  implementation: (this: Focus, ...args: unknown[]) => unknown;
  signature: { validate(args: unknown[], context: unknown): unknown[] };
}

const require = createRequire(import.meta.url);
/** Loaded on first use, since many commands read no expression. */
const jsonata = (text: string, options?: Jsonata.JsonataOptions) =>
  (require('jsonata') as typeof Jsonata)(text, options);

/** Every node once, even where the parser has put one in two places. */
export function nodesOf(tree: Node): Node[] {
  const found = new Set<unknown>();
  const visit = (part: unknown): void => {
    if (typeof part !== 'object' || part === null || found.has(part)) return;
    found.add(part);
    for (const [name, child] of Object.entries(part)) {
      if (!['ancestor', 'slot', 'seekingParent'].includes(name)) visit(child);
    }
  };
  visit(tree);
  return [...found].filter((part): part is Node => isRecord(part) && typeof part.type === 'string');
}

/** The parser has rounded each number to a double. Its digits end at the node's position. */
function restoreDigits(node: Node, text: string): void {
  const [digits] = /(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i.exec(text.slice(0, node.position)) ?? [];
  const value = node.value as number;
  if (digits === undefined || (fitsDouble(digits) && Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return;
  node.type = 'value';
  node.value = new ExactNumber(value < 0 ? `-${digits}` : digits);
}

export function parse(text: string, options?: Jsonata.JsonataOptions): { expression: Jsonata.Expression; tree: Node } {
  const expression = jsonata(text, options);
  const tree = expression.ast() as Node;
  for (const node of nodesOf(tree)) if (node.type === 'number') restoreDigits(node, text);
  return { expression, tree };
}

let environment: Jsonata.Environment | undefined;

/** The library exports no functions, but shows them to the hook that it calls as an evaluation begins. */
export function libraryFunction(name: string): Builtin | undefined {
  if (!environment) {
    const probe = jsonata('0');
    const hook = Symbol.for('jsonata.__evaluate_entry') as unknown as string;
    probe.assign(hook, (_node: Node, _input: unknown, given: Jsonata.Environment) => (environment = given));
    void probe.evaluate(undefined);
  }
  return environment?.lookup(name) as Builtin | undefined;
}
