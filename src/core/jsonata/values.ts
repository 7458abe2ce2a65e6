// The values that an expression works on: JSON, with an `ExactNumber` for each number that a double would alter.
import { types } from 'node:util';
import { digitsAt, keepsDigits, noteInnerList } from '../digits.ts';
import { exactAt, isRecord, putNumber } from '../json.ts';
import { amountOf, compareAmounts } from './arithmetic.ts';
import { ExactNumber } from './exact-number.ts';

/** JSONata tells its lists apart by these marks. */
export type List = unknown[] & {
  /** The matches of a path. One match stands for itself, and none for nothing. */
  sequence?: boolean;
  /** A sequence that stays a list with one match. */
  keepSingleton?: boolean;
  /** Written as `[…]` in a path, and so not flattened. */
  cons?: boolean;
  /** A sequence around an input that is itself a list. */
  outerWrapper?: boolean;
};

export function sequenceOf(items: List = []): List {
  items.sequence = true;
  return items;
}

export function isList(value: unknown): value is List {
  return Array.isArray(value);
}

/** The input itself, where it was a list. */
export function unwrapped(value: unknown): unknown {
  return isList(value) && value.outerWrapper ? value[0] : value;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof ExactNumber);
}

export function isFunction(value: unknown): boolean {
  if (typeof value === 'function') return true;
  return isRecord(value) && (value._jsonata_lambda === true || value._jsonata_function === true);
}

/** One field or item of the input, with its digits. */
export function exactField(holder: object, name: string | number): unknown {
  const value = (holder as Record<string, unknown>)[name];
  if (typeof value === 'string') return value;
  if (typeof value === 'number') {
    const digits = digitsAt(holder, name);
    return digits === undefined ? value : new ExactNumber(digits);
  }
  if (typeof value === 'bigint') return new ExactNumber(String(value));
  if (typeof value === 'function' || (name === '__proto__' && !Object.hasOwn(holder, name))) return undefined;
  return Array.isArray(value) && keepsDigits(value) ? value.map((_, at) => exactField(value, at)) : value;
}

const isDate = (value: unknown) => value instanceof Date;

/**
 * To build `{…}` from an empty list, the library pushes `undefined` into it, which would be sent on as `[null]`. This
 * list shows that item to the one look that follows, and stays empty.
 */
function lastinglyEmpty(): unknown[] {
  let pushed = 0;
  return new Proxy([], {
    get(list, name) {
      if (name === 'push') return () => (pushed = 1);
      return name === 'length' && pushed > 0 ? pushed-- : (Reflect.get(list, name) as unknown);
    },
  });
}

/** A deep copy with all of its digits in view, for the library, which knows nothing of the notes that keep them. */
export function exactCopy(value: unknown): unknown {
  if (isList(value) && value.length === 0) return lastinglyEmpty();
  if (isList(value)) return Array.from(value, (_, at) => exactCopy(exactField(value, at)));
  if (!isObject(value) || isDate(value) || isFunction(value)) return value;
  return Object.fromEntries(Object.keys(value).map((name) => [name, exactCopy(exactField(value, name))]));
}

/** The reverse of `exactCopy`: ordinary JSON values again. What needs no change is not copied. */
export function settled(value: unknown): unknown {
  if (typeof value !== 'object' && typeof value !== 'function') return value;
  if (value === null || isDate(value)) return value;
  if (types.isProxy(value) && isList(value) && value.length === 0) return [];
  if (isFunction(value)) throw new TypeError('It gives a function, not a value');
  const given = value as Record<string | number, unknown>;
  const isArray = isList(value);
  const copy = () => (isArray ? Array.from(value) : { ...given }) as typeof given;
  const isMarked = isArray ? value.sequence || value.cons : Object.getPrototypeOf(value) === null;
  let result = isMarked ? copy() : given;
  for (const name of isArray ? value.keys() : Object.keys(value)) {
    const field = given[name];
    const ordinary = field instanceof ExactNumber ? undefined : settled(field);
    if (ordinary !== field && result === given) result = copy();
    if (field instanceof ExactNumber) putNumber(result, name, field.digits);
    else if (ordinary !== field) result[name] = ordinary;
    if (isArray) noteInnerList(result as unknown as unknown[], ordinary);
  }
  return result;
}

/** A lone number as the rest of Refloat takes it: a double, a bigint, or a long decimal as text. */
export function settledNumber(number: ExactNumber): unknown {
  const list = settled([number]) as unknown[];
  // No key or amount is as large as 1e400, and as Infinity it is refused for one.
  return list[0] === Infinity || list[0] === -Infinity ? list[0] : exactAt(list, 0);
}

/** For the library's own functions. A large integer is usually an id, so it becomes text and keeps its digits. */
export function inexact(value: unknown): unknown {
  if (Array.isArray(value)) return value.some(isExact) ? value.map(inexact) : value;
  if (!isExact(value)) return value;
  const digits = value instanceof ExactNumber ? value.digits : String(value);
  return /^-?\d{16,}$/.test(digits) ? digits : Number(digits);
}

export function isExact(value: unknown): value is ExactNumber | bigint {
  return value instanceof ExactNumber || typeof value === 'bigint';
}

/** JSONata's idea of truth: empty text, zero, and empty lists and objects are false. */
export function isTruthy(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'function' && Boolean(value);
  if (Array.isArray(value)) return value.some(isTruthy);
  if (value instanceof ExactNumber) return value.double !== 0;
  return isDate(value) || (!isFunction(value) && Object.keys(value).length > 0);
}

/** A number equals the same amount in text. Two texts must match letter for letter, since "1.10" may be a code. */
export function isSameScalar(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (typeof left === typeof right && typeof left !== 'object') return false;
  return compareAmounts(left, right) === 0;
}

export function isSame(left: unknown, right: unknown): boolean {
  if (isSameScalar(left, right)) return true;
  const areLists = Array.isArray(left) && Array.isArray(right);
  if (!areLists && !(isObject(left) && isObject(right))) return false;
  const namesOf = (holder: object) => (Array.isArray(holder) ? [...holder.keys()] : Object.keys(holder));
  const names = namesOf(left as object);
  return (
    names.length === namesOf(right as object).length &&
    names.every(
      (name) =>
        Object.hasOwn(right as object, name) &&
        isSame(exactField(left as object, name), exactField(right as object, name)),
    )
  );
}

/** A number in text is written by its value, so that a key made of it does not depend on how it arrived. */
function numberText(number: ExactNumber | bigint): string {
  if (typeof number === 'bigint') return String(number);
  if (/^-?\d+$/.test(number.digits)) return number.digits;
  if (number.isEndless && Math.abs(Number(number.digits)) < 1e9)
    return String(Number(Number(number.digits).toPrecision(15)));
  return String(number.double ?? number.decimal);
}

/** What `$string` and `&` make of a value. Nothing becomes empty text. */
export function asText(value: unknown, isIndented = false): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  if (value === undefined || isFunction(value)) return '';
  if (isExact(value)) return numberText(value);

  function replace(this: Record<string, unknown>, name: string, item: unknown): unknown {
    const field = this[name];
    if (isExact(field)) return JSON.rawJSON(numberText(field));
    if (isFunction(field)) return '';
    const digits = digitsAt(this, name);
    return digits === undefined ? item : JSON.rawJSON(numberText(new ExactNumber(digits)));
  }
  return JSON.stringify(unwrapped(value), replace, isIndented ? 2 : 0);
}

/** Text that sorts as the value should: amounts by size, ahead of any other text. Other values are left as they are. */
export function sortKey(value: unknown): unknown {
  const amount = amountOf(value);
  if (amount === undefined) return value;
  const { decimal } = typeof amount === 'number' ? new ExactNumber(String(amount)) : amount;
  const [whole = '', decimals = ''] = decimal.replace('-', '').split('.');
  const size = String(whole.length).padStart(4, '0') + whole + decimals;
  if (!decimal.startsWith('-')) return `\0+${size}`;
  return `\0*${size.replace(/\d/g, (digit) => String(9 - Number(digit)))}~`;
}
