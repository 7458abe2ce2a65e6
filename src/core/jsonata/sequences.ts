// How JSONata maps, filters and flattens lists, for compiled expressions.
import { listOf, selection } from './operators.ts';
import { LIMITS } from './syntax.ts';
import { exactField, isList, isObject, sequenceOf, type List } from './values.ts';
import type { Evaluation } from './evaluation.ts';

export interface Scope {
  evaluation: Evaluation;
  /** Each variable has a place of its own here, given to it when the expression is compiled. */
  variables: unknown[];
}

export type Run = (input: unknown, scope: Scope) => unknown;
export type Filter = (value: unknown, scope: Scope) => List;

/** The compiler leaves this to the library. */
export class Unusual extends Error {}

export function append(list: unknown[], items: readonly unknown[]): void {
  if (list.length + items.length > LIMITS.sequence) throw new Unusual();
  for (const item of items) list.push(item);
}

/** A sequence of one match is that match, and of none is nothing. */
export function collapsed(value: unknown, staysList = false): unknown {
  if (!isList(value) || !value.sequence) return value;
  if (staysList) value.keepSingleton = true;
  if (value.length === 0) return undefined;
  return value.length === 1 && !value.keepSingleton ? value[0] : value;
}

/** A name applied to a list is applied to each item. */
export function lookUp(input: unknown, name: string): unknown {
  if (!Array.isArray(input)) return isObject(input) ? exactField(input, name) : undefined;
  const found = sequenceOf();
  for (const item of input) {
    const value = lookUp(item, name);
    if (Array.isArray(value)) append(found, value);
    else if (value !== undefined) found.push(value);
  }
  return found;
}

/** One step of a path, applied to each match of the step before. */
export function mapStep(step: Run, inputs: List, scope: Scope, isLast: boolean): List {
  const results: unknown[] = [];
  for (const input of inputs) {
    scope.evaluation.countStep();
    const result = step(input, scope);
    if (result !== undefined) results.push(result);
  }
  const [first] = results;
  if (isLast && results.length === 1 && isList(first) && !first.sequence) return first;
  const matches = sequenceOf();
  for (const result of results) {
    if (isList(result) && !result.cons) append(matches, result);
    else matches.push(result);
  }
  return matches;
}

const fromStart = (position: number, list: unknown[]) => Math.floor(position) + (position < 0 ? list.length : 0);

export function positionFilter(position: number): Filter {
  return (value) => {
    const list = listOf(value);
    const item = list[fromStart(position, list)];
    return isList(item) ? item : sequenceOf(item === undefined ? [] : [item]);
  };
}

export function testFilter(test: Run, isFollowed: boolean): Filter {
  return (value, scope) => {
    const list = listOf(value);
    const kept = sequenceOf();
    for (let at = 0; at < list.length; at++) {
      scope.evaluation.countStep();
      const wanted = selection(test(list[at], scope));
      if (wanted === true) kept.push(list[at]);
      if (typeof wanted === 'boolean') continue;
      if (isFollowed) throw new Unusual();
      for (const position of listOf(wanted) as number[]) if (fromStart(position, list) === at) kept.push(list[at]);
    }
    return kept;
  };
}
