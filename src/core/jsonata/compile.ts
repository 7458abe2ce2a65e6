// Turns the common forms of JSONata's syntax tree into closures, which answer at once and many times faster than the
// library. Whatever is rare throws `Unusual`, here or while it runs, and goes to the library.
import { functionNamed } from './functions.ts';
import { OPERATORS, listOf, negative } from './operators.ts';
import {
  type Filter,
  type Run,
  Unusual,
  append,
  collapsed,
  lookUp,
  mapStep,
  positionFilter,
  testFilter,
} from './sequences.ts';
import { LIMITS, type Node, type Pair } from './syntax.ts';
import { asText, exactField, inexact, isObject, isTruthy, sequenceOf, unwrapped, type List } from './values.ts';
import { Evaluation } from './evaluation.ts';

/** The variables in reach, and their places in `Scope.variables`. */
interface Names {
  places: ReadonlyMap<unknown, number>;
  nextPlace(): number;
}

const createSequence = (...items: unknown[]) => sequenceOf(items);
const isSpecialKey = (key: string) => key === '__proto__' || key.startsWith('_jsonata_');
const isBare = (node: Node) => !node.stages && !node.predicate && !node.group && !node.keepArray && !node.tuple;

function compileFilters(filters: Node[], names: Names): Filter[] {
  return filters.map(({ expr }, at) => {
    if (!expr) throw new Unusual();
    if (expr.type === 'number') return positionFilter(expr.value as number);
    return testFilter(compileNode(expr, names), at < filters.length - 1);
  });
}

function withFilters(run: Run, filters: Filter[]): Run {
  return filters.reduce<Run>((before, filter) => (input, scope) => filter(before(input, scope), scope), run);
}

function compilePath(node: Node, names: Names): Run {
  const steps = node.steps as [Node, ...Node[]];
  if (steps[0].consarray) throw new Unusual();
  const runs = steps.map((step) => withFilters(compileNode(step, names), compileFilters(step.stages ?? [], names)));
  const startsAtVariable = steps[0].type === 'variable';
  // Most paths begin with plain names through plain objects, which need no lists.
  const firstOther = steps.findIndex((step) => step.type !== 'name' || !isBare(step));
  const leading = steps.slice(0, firstOther < 0 ? undefined : firstOther).map((step) => step.value as string);

  return (input, scope) => {
    let value = input;
    let at = 0;
    while (at < leading.length && isObject(value)) value = exactField(value, leading[at++] as string);
    if (at > 0 && value === undefined) return undefined;
    if (at === runs.length) return collapsed(value);
    if (at > 0) value = collapsed(value);
    const isSpread = Array.isArray(value) && (at > 0 ? !(value as List).cons : !startsAtVariable);
    let matches: List = isSpread ? (value as List) : [value];
    for (; at < runs.length; at++) {
      matches = mapStep(runs[at] as Run, matches, scope, at === runs.length - 1);
      if (matches.length === 0) break;
    }
    if (!node.keepSingletonArray) return matches;
    if (matches.cons && !matches.sequence) matches = sequenceOf([matches]);
    if (matches.sequence) matches.keepSingleton = true;
    return matches;
  };
}

/** `{…}` over a list groups its items by key, and works out each value from the items of its group. */
function compileGrouping(pairs: { key: Run; value: Run }[]): Run {
  return (input, scope) => {
    const items = listOf(input);
    const groups = Object.create(null) as Record<string, { value: Run; members: unknown[] }>;
    for (const item of items.length === 0 ? [undefined] : items) {
      scope.evaluation.countStep();
      for (const { key, value } of pairs) {
        const name = inexact(key(item, scope));
        if (name === undefined) continue;
        if (typeof name !== 'string' || isSpecialKey(name)) throw new Unusual();
        const group = (groups[name] ??= { value, members: [] });
        if (group.value !== value) throw new Unusual();
        group.members.push(item);
      }
    }
    const object: Record<string, unknown> = {};
    for (const [name, { value, members }] of Object.entries(groups)) {
      if (members.length > 1 && members.includes(undefined)) throw new Unusual();
      const field = value(members.length === 1 ? members[0] : members.flat(), scope);
      if (field !== undefined) object[name] = field;
    }
    return object;
  };
}

function compileObject(nodes: Pair[], names: Names): Run {
  const pairs = nodes.map(([key, value]) => ({ key: compileNode(key, names), value: compileNode(value, names) }));
  const grouping = compileGrouping(pairs);
  const keys = nodes.flatMap(([key]) => (key.type === 'string' && isBare(key) ? (key.value as string) : []));
  if (new Set(keys).size < nodes.length || keys.some(isSpecialKey)) return grouping;
  const fields = pairs.map(({ value }, at) => ({ name: keys[at] as string, value }));
  return (input, scope) => {
    if (Array.isArray(input)) return grouping(input, scope);
    const object: Record<string, unknown> = {};
    for (const { name, value } of fields) {
      const field = value(input, scope);
      if (field !== undefined) object[name] = field;
    }
    return object;
  };
}

function compileList(node: Node, names: Names): Run {
  const items = (node.expressions ?? []).map((item) => ({ run: compileNode(item, names), isList: item.value === '[' }));
  return (input, scope) => {
    const list: List = [];
    for (const { run, isList } of items) {
      const value = run(input, scope);
      if (Array.isArray(value) && !isList) append(list, value);
      else if (value !== undefined) list.push(value);
    }
    if (node.consarray) list.cons = true;
    return list;
  };
}

function compileUnary(node: Node, names: Names): Run {
  if (node.value === '[') return compileList(node, names);
  if (node.value === '{') return compileObject(node.lhs as Pair[], names);
  const operand = compileNode(node.expression as Node, names);
  return (input, scope) => negative(operand(input, scope));
}

function compileBinary(node: Node, names: Names): Run {
  const left = compileNode(node.lhs as Node, names);
  const right = compileNode(node.rhs as Node, names);
  if (node.value === 'and') return (input, scope) => isTruthy(left(input, scope)) && isTruthy(right(input, scope));
  if (node.value === 'or') return (input, scope) => isTruthy(left(input, scope)) || isTruthy(right(input, scope));
  const operator = OPERATORS.get(node.value);
  if (!operator) throw new Unusual();
  return (input, scope) => operator(left(input, scope), right(input, scope));
}

function compileCondition(node: Node, names: Names): Run {
  const condition = compileNode(node.condition as Node, names);
  const ifTrue = compileNode(node.then as Node, names);
  const ifFalse = node.else && compileNode(node.else, names);
  return (input, scope) => (isTruthy(condition(input, scope)) ? ifTrue(input, scope) : ifFalse?.(input, scope));
}

function compileBlock(node: Node, outer: Names): Run {
  const places = new Map(outer.places);
  const names = { ...outer, places };
  const runs = (node.expressions ?? []).map((part): Run => {
    if (part.type !== 'bind') return compileNode(part, names);
    const name = (part.lhs as Node).value;
    if (name === '' || name === '$' || !isBare(part)) throw new Unusual();
    const value = compileNode(part.rhs as Node, names);
    const place = names.nextPlace();
    places.set(name, place);
    return (input, scope) => (scope.variables[place] = value(input, scope));
  });
  return (input, scope) => {
    let result: unknown;
    for (const run of runs) result = run(input, scope);
    return result;
  };
}

function compileVariable({ value: name }: Node, names: Names): Run {
  if (name === '') return unwrapped;
  if (name === '$') return (_input, scope) => scope.evaluation.root;
  const place = names.places.get(name);
  if (place === undefined) throw new Unusual();
  return (_input, scope) => scope.variables[place];
}

/** `piped` is what stands before `~>`. */
function compileCall(node: Node, names: Names, piped: Node[] = []): Run {
  const { procedure } = node;
  const isBuiltin = procedure?.type === 'variable' && isBare(procedure) && !names.places.has(procedure.value);
  const call = node.type === 'function' && isBuiltin && functionNamed(procedure.value as string);
  if (!call) throw new Unusual();
  const args = [...piped, ...(node.arguments ?? [])].map((arg) => compileNode(arg, names));
  return (input, scope) => {
    const values = args.map((arg) => arg(input, scope));
    const result = call(values, { input, environment: scope.evaluation, options: LIMITS, createSequence });
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw new Unusual();
  };
}

function compileTemplate({ parts = [] }: Node, names: Names): Run {
  const runs = parts.map((part): Run => (typeof part === 'string' ? () => part : compileNode(part.expression, names)));
  return (input, scope) => runs.map((run) => asText(run(input, scope))).join('');
}

const compileLiteral =
  ({ value }: Node): Run =>
  () =>
    value;

const FORMS: Record<string, (node: Node, names: Names) => Run> = {
  string: compileLiteral,
  number: compileLiteral,
  value: compileLiteral,
  name: (node) => (input) => lookUp(input, node.value as string),
  path: compilePath,
  unary: compileUnary,
  binary: compileBinary,
  condition: compileCondition,
  block: compileBlock,
  variable: compileVariable,
  function: compileCall,
  apply: (node, names) => compileCall(node.rhs as Node, names, [node.lhs as Node]),
  template: compileTemplate,
};

/** These never give a sequence. */
const SINGLE_FORMS = ['string', 'number', 'value', 'unary', 'binary', 'template'];

function compileNode(node: Node, names: Names): Run {
  const form = FORMS[node.type];
  if (!form || node.tuple) throw new Unusual();
  const filtered = withFilters(form(node, names), compileFilters(node.predicate ?? [], names));
  const group = node.group && compileObject(node.group.lhs, names);
  if (group) return (input, scope) => group(filtered(input, scope), scope);
  if (!node.predicate && SINGLE_FORMS.includes(node.type)) return filtered;
  return (input, scope) => collapsed(filtered(input, scope), node.keepArray);
}

/** Undefined if the tree has a form that only the library knows. */
export function compile(tree: Node): ((input: unknown) => unknown) | undefined {
  let placesUsed = 0;
  try {
    const run = compileNode(tree, { places: new Map(), nextPlace: () => placesUsed++ });
    return (root) => {
      const input = Array.isArray(root) ? Object.assign(sequenceOf([root]), { outerWrapper: true }) : root;
      return run(input, { evaluation: new Evaluation(root), variables: [] });
    };
  } catch (error) {
    if (error instanceof Unusual) return undefined;
    throw error;
  }
}
