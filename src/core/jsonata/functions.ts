// JSONata's functions. The library's own do the work wherever digits and amounts do not come into it.
import { MOST_DIGITS } from '../json.ts';
import { type Amount, add, amountOf, compare, divide, floor, negate, power, round } from './arithmetic.ts';
import { ExactNumber, fractionOfDigits } from './exact-number.ts';
import { listOf } from './operators.ts';
import { type Builtin, type Focus, libraryFunction } from './syntax.ts';
import {
  asText,
  exactCopy,
  exactField,
  inexact,
  isExact,
  isList,
  isObject,
  isSame,
  isTruthy,
  sequenceOf,
  sortKey,
} from './values.ts';

/** `library` calls the library's function of the same name, which also words the errors of wrong arguments. */
type Definition = (
  args: unknown[],
  library: (args: unknown[], context?: unknown) => unknown,
  context: unknown,
) => unknown;

const NUMBER_TEXT = /^-?\d+(\.\d+)?(e[+-]?\d{1,2})?$/i;
/** Above this, a power would have too many digits to be worth working out exactly. */
const LARGEST_EXPONENT = 400;
/** Below this, a double is right to more decimals than any amount is printed with. */
const SAFE_TO_FORMAT = 1e9;

const withInexactArguments: Definition = (args, library) => library(args.map(inexact));
const asItIs: Definition = (args, library) => library(args);

/** A function of one value, which is the context if none is given. Where `own` has no answer, the library has. */
function ofValue(own: (value: unknown) => unknown): Definition {
  return (args, library, context) => {
    const value = args.length === 0 ? context : args[0];
    const answer = args.length <= 1 && value !== undefined ? own(value) : undefined;
    return answer ?? library(args.map(inexact));
  };
}

function ofAmount(calculate: (amount: Amount) => Amount): Definition {
  return ofValue((value) => {
    const amount = amountOf(value);
    return amount === undefined ? undefined : calculate(amount);
  });
}

function ofAmounts(calculate: (amounts: Amount[]) => Amount): Definition {
  return (args, library) => {
    const amounts = listOf(args[0]).map(amountOf);
    const isUsable = args.length === 1 && amounts.length > 0 && !amounts.includes(undefined);
    return isUsable ? calculate(amounts as Amount[]) : library(args.map(inexact));
  };
}

/** An amount and a whole number, such as `$round(total, 2)`. */
function ofAmountAndCount(most: number, calculate: (amount: Amount, count: number) => Amount): Definition {
  return (args, library) => {
    const [amount, count] = args.map(amountOf);
    const isUsable =
      args.length === 2 && typeof count === 'number' && Number.isInteger(count) && Math.abs(count) <= most;
    if (isUsable && amount !== undefined) return calculate(amount, count);
    return library(args.map((arg) => inexact(amountOf(arg) ?? arg)));
  };
}

function toNumber(value: unknown): Amount | undefined {
  if (typeof value !== 'string' || value.length > MOST_DIGITS || !NUMBER_TEXT.test(value)) return amountOf(value);
  const amount = amountOf(value);
  if (amount !== undefined) return amount;
  const { top, bottom } = fractionOfDigits(value);
  return ExactNumber.of(top, bottom);
}

function toDouble(value: unknown): unknown {
  const amount = amountOf(value);
  if (!(amount instanceof ExactNumber)) return amount ?? value;
  const double = Number(amount.digits);
  if (Math.abs(double) < SAFE_TO_FORMAT) return double;
  throw new RangeError(`${amount.digits} has too many digits for this function, which would alter it`);
}

/** A number and a picture. With the picture alone, the number is the context. */
const formatting: Definition = ([first, ...rest], library, context) =>
  typeof rest[0] === 'string' ? library([toDouble(first), ...rest]) : library([first, ...rest], toDouble(context));

const ofDoubles: Definition = (args, library, context) =>
  args.length === 0 ? library(args, toDouble(context)) : library(args.map(toDouble));

/** The library would take every `ExactNumber` that the test gives for false. */
const withTest: Definition = (args, library) =>
  library(
    args.map((arg) => {
      if (typeof arg !== 'function') return arg;
      const test = async (...given: unknown[]) => isTruthy(await (arg as (...args: unknown[]) => unknown)(...given));
      return Object.assign(test, { arity: (arg as { arity?: number }).arity ?? arg.length });
    }),
  );

const sort: Definition = (args, library) => {
  const [list] = args;
  if (args.length !== 1 || !isList(list) || list.length < 2) return library(args);
  const keyed = list.map((item: unknown) => ({ item, key: sortKey(item) as string }));
  const isSortable =
    list.every((item) => typeof item === 'string') || list.every((item) => amountOf(item) !== undefined);
  if (!isSortable) return library(args.map(inexact));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
};

const distinct: Definition = (args, library) => {
  const [list] = args;
  if (args.length !== 1 || !isList(list) || list.length < 2) return library(args);
  const isAlike = (a: unknown, b: unknown) => (typeof a === 'string') === (typeof b === 'string') && isSame(a, b);
  const texts = new Set<string>();
  const others: unknown[] = [];
  const kept = list.filter((item: unknown) => {
    if (typeof item === 'string') return texts.size < texts.add(item).size;
    return !others.some((other) => isAlike(item, other)) && others.push(item) > 0;
  });
  return list.sequence ? sequenceOf(kept) : kept;
};

/** An object or a list of them, with the digits of their own fields in view. */
function withExactFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withExactFields);
  return isObject(value)
    ? Object.fromEntries(Object.keys(value).map((name) => [name, exactField(value, name)]))
    : value;
}

const lookup: Definition = (args, library, context) => {
  const [table, key] = args.length === 1 ? [context, args[0]] : args;
  const name = inexact(key);
  if (args.length > 2 || typeof name !== 'string') return library(args.map(inexact));
  return isObject(table) ? exactField(table, name) : library([withExactFields(table), name]);
};

/** The library's answer is a promise only because the pattern might be a function. */
function withTextPattern(count: number, own: (text: string, pattern: string, other: string) => unknown): Definition {
  return (given, library) => {
    const args = given.map(inexact);
    const [text, pattern, other] = args as [string, string, string];
    const isText = args.length === count && args.slice(1).every((arg) => typeof arg === 'string') && pattern !== '';
    if (isText && text === undefined) return undefined;
    return isText && typeof text === 'string' ? own(text, pattern, other) : library(args);
  };
}

const roundTo = ofAmountAndCount(MOST_DIGITS, round);
const roundToWhole = ofAmount((amount) => round(amount, 0));
const toText = ofValue(asText);

const named = (definition: Definition, names: string) => names.split(' ').map((name) => [name, definition] as const);

const DEFINITIONS = new Map<string, Definition>([
  ['sum', ofAmounts((amounts) => amounts.reduce(add, 0))],
  ['average', ofAmounts((amounts) => divide(amounts.reduce(add, 0), amounts.length))],
  ['max', ofAmounts((amounts) => amounts.reduce((most, next) => (compare(next, most) > 0 ? next : most)))],
  ['min', ofAmounts((amounts) => amounts.reduce((least, next) => (compare(next, least) < 0 ? next : least)))],
  ['number', ofValue((value) => (value instanceof ExactNumber ? value : toNumber(value)))],
  ['abs', ofAmount((amount) => (compare(amount, 0) < 0 ? negate(amount) : amount))],
  ['floor', ofAmount(floor)],
  ['ceil', ofAmount((amount) => negate(floor(negate(amount))))],
  [
    'round',
    (args, ...rest) => (args[1] === undefined ? roundToWhole(args.slice(0, 1), ...rest) : roundTo(args, ...rest)),
  ],
  ['power', ofAmountAndCount(LARGEST_EXPONENT, power)],
  [
    'string',
    (args, ...rest) =>
      args.length === 2 && args[0] !== undefined && typeof args[1] === 'boolean'
        ? asText(args[0], args[1])
        : toText(args, ...rest),
  ],
  ['boolean', ofValue(isTruthy)],
  ['not', ofValue((value) => !isTruthy(value))],
  ['type', (args, library) => library(args.map((arg) => (isExact(arg) ? 0 : arg)))],
  ['clone', ofValue((value) => (isObject(value) || Array.isArray(value) ? exactCopy(value) : undefined))],
  ['merge', (args, library) => library(args.map(withExactFields))],
  ['lookup', lookup],
  ['sort', sort],
  ['distinct', distinct],
  ['contains', withTextPattern(2, (text, pattern) => text.includes(pattern))],
  ['split', withTextPattern(2, (text, pattern) => text.split(pattern))],
  ['replace', withTextPattern(3, (text, pattern, other) => text.replaceAll(pattern, () => other))],
  ...named(formatting, 'formatNumber formatInteger'),
  ...named(ofDoubles, 'formatBase sqrt'),
  ...named(withTest, 'filter single sift'),
  ...named(asItIs, 'count exists append reverse keys now millis'),
  ...named(withInexactArguments, 'substring substringBefore substringAfter lowercase uppercase length trim pad'),
  ...named(withInexactArguments, 'match join parseInteger toMillis fromMillis base64encode base64decode'),
  ...named(withInexactArguments, 'encodeUrl encodeUrlComponent decodeUrl decodeUrlComponent'),
]);

/** The functions that are defined here. The library keeps the others, which only hand values on. */
export const FUNCTION_NAMES = [...DEFINITIONS.keys()];

export function functionNamed(name: string): ((args: unknown[], focus: Focus) => unknown) | undefined {
  const definition = DEFINITIONS.get(name);
  if (!definition) return undefined;
  const { implementation, signature } = libraryFunction(name) as Builtin;
  return (args, focus) =>
    definition(
      args,
      (given, context = inexact(focus.input)) => implementation.apply(focus, signature.validate(given, context)),
      focus.input,
    );
}
