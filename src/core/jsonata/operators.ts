// JSONata's operators, made decimal. Compiled expressions and the library both call these, and so cannot disagree.
import {
  type Amount,
  add,
  amountOf,
  compareAmounts,
  divide,
  multiply,
  negate,
  remainder,
  subtract,
} from './arithmetic.ts';
import { asText, isExact, isSame, isSameScalar, isTruthy } from './values.ts';

type Operator = (left: unknown, right: unknown) => unknown;

/** The library words an error from its code and these fields. */
export function failure(code: string, fields: Record<string, unknown>): Error {
  return Object.assign(new Error(code), fields, { code });
}

function arithmetic(token: string, calculate: (left: Amount, right: Amount) => Amount): Operator {
  return (left, right) => {
    const a = amountOf(left);
    const b = amountOf(right);
    if (a !== undefined && b !== undefined) return calculate(a, b);
    if (a === undefined && left !== undefined) throw failure('T2001', { token, value: left });
    if (b === undefined && right !== undefined) throw failure('T2002', { token, value: right });
    return undefined;
  };
}

const isComparable = (value: unknown) =>
  value === undefined || typeof value === 'string' || typeof value === 'number' || isExact(value);

function comparison(token: string, holds: (order: number) => boolean): Operator {
  return (left, right) => {
    const order = compareAmounts(left, right);
    if (order !== undefined) return holds(order);
    if (!isComparable(left) || !isComparable(right)) throw failure('T2010', { token });
    if (left === undefined || right === undefined) return undefined;
    if (typeof left !== 'string' || typeof right !== 'string')
      throw failure('T2009', { token, value: left, value2: right });
    return holds(left < right ? -1 : Number(left > right));
  };
}

/** All but `and`, `or` and `..`. */
export const OPERATORS = new Map<unknown, Operator>([
  ['+', arithmetic('+', add)],
  ['-', arithmetic('-', subtract)],
  ['*', arithmetic('*', multiply)],
  ['/', arithmetic('/', divide)],
  ['%', arithmetic('%', remainder)],
  ['<', comparison('<', (order) => order < 0)],
  ['<=', comparison('<=', (order) => order <= 0)],
  ['>', comparison('>', (order) => order > 0)],
  ['>=', comparison('>=', (order) => order >= 0)],
  ['=', (left, right) => left !== undefined && right !== undefined && isSame(left, right)],
  ['!=', (left, right) => left !== undefined && right !== undefined && !isSame(left, right)],
  ['&', (left, right) => asText(left) + asText(right)],
  ['in', (left, right) => left !== undefined && listOf(right).some((item) => isSameScalar(left, item))],
]);

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value];
}

export function negative(value: unknown): unknown {
  const amount = amountOf(value);
  if (amount === undefined && value !== undefined) throw failure('D1002', { token: '-', value });
  return amount === undefined ? undefined : negate(amount);
}

const isNumber = (value: unknown) => typeof value === 'number' || isExact(value);
const asPosition = (value: unknown) => Number(asText(value));

/** What the value between `[` and `]` asks for: a position, a list of them, or to keep or drop the item. */
export function selection(value: unknown): number | number[] | boolean {
  if (typeof value === 'boolean') return value;
  if (isNumber(value)) return asPosition(value);
  return Array.isArray(value) && value.every(isNumber) ? value.map(asPosition) : isTruthy(value);
}
