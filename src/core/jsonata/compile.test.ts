import * as fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, test } from 'vitest';
import { compileExpression } from '../expression.ts';
import { parseJson, stringifyJson } from '../json.ts';
import { compile } from './compile.ts';
import { interpret } from './library.ts';
import { parse } from './syntax.ts';
import { settled } from './values.ts';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 2000);
const SETTINGS = { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: RUNS };

/** JSON as text, so that numbers can be written in ways that a double would not keep. */
function documents(leaves: string[]) {
  const { record } = fc.letrec<Record<string, string>>((tie) => ({
    record: fc
      .tuple(tie('value'), tie('value'), fc.constantFrom('b', 'b', 'c'))
      .map(([a, b, name]) => `{"a":${a},"${name}":${b}}`),
    list: fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...leaves), tie('record'), tie('list')),
  }));
  return fc.oneof(
    record,
    record,
    record,
    fc.array(record, { maxLength: 2 }).map((items) => `[${items.join()}]`),
  );
}

/** `X` is any expression, `P` a path and `S` a step. */
const STEPS = [
  'a',
  'a',
  'a',
  'b',
  'b',
  'a[0]',
  'b[-1]',
  'a[]',
  'a[X]',
  'b[X][0]',
  'a[X][X]',
  '(X)',
  '[X]',
  '{"a": X}',
  '$',
  '$$',
];
const PATHS = ['S', 'S.S', 'S.S', 'S.S.S', 'a.b', 'a.a.a'];
const FORMS = [
  ...['+', '-', '*', '=', '!=', '<', '>=', '&', 'in', 'and', 'or', '??', '?:'].map((operator) => `(X ${operator} X)`),
  ...[
    'sum',
    'count',
    'max',
    'string',
    'boolean',
    'not',
    'exists',
    'type',
    'merge',
    'keys',
    'distinct',
    'sort',
    'reverse',
    'abs',
    'round',
    'uppercase',
    'join',
  ].map((name) => `$${name}(X)`),
  ...[
    '(X ? X : X)',
    '(X ? X)',
    '[X, X]',
    '[[X], X]',
    '(X)[X]',
    '(X)[]',
    '{"a": X, "b": X}',
    '{X: X}',
    '(P{$string(a): X})',
  ],
  ...['($v := X; [$v, $v.a, $v[0]])', '$append(X, X)', '$lookup(X, "a")', '$contains(X, "p")', '$split(X, "a")'],
  ...['(X ~> $count())', 'P.$string()', '(-(X))', '$replace(X, "a", "$&")'],
];

function expressions(literals: string[], more: string[] = []) {
  const fill = (form: string, next: () => number, depth: number): string =>
    form.replace(/[XPS]/g, (hole) => {
      const simple = { X: [...literals, 'a', 'b', 'a.a', '$'], P: ['a'], S: ['a', 'b'] }[hole];
      const rich = { X: next() % 2 ? ['P'] : [...FORMS, ...more], P: PATHS, S: STEPS }[hole];
      const choices = depth > 4 || (hole === 'X' && depth > 0 && next() % 3 === 0) ? simple : rich;
      return fill(choices[next() % choices.length], next, depth + 1);
    });
  return fc.array(fc.noBias(fc.nat(9999)), { minLength: 60, maxLength: 60 }).map((picks) => {
    let at = 0;
    return fill('X', () => picks[at++ % picks.length], 0);
  });
}

const written = (value: unknown) => (value === undefined ? 'nothing' : stringifyJson(settled([value])));
const outcomeOf = (evaluate: () => unknown) => Promise.try(evaluate).then(written, () => 'fails');

test('the compiler and the library give the same answer, to the digit', { timeout: 60_000 }, async () => {
  const leaves = [
    '"paid"',
    '""',
    '"2.50"',
    '0',
    '1',
    '0.00',
    '1.0',
    '19.90',
    '99999999999999.99',
    '9007199254740993',
    'true',
    'null',
  ];
  let compiled = 0;
  const agree = fc.asyncProperty(
    expressions(['0', '1', '0.1', '"paid"', 'true'], ['(X / X)', '(X % X)']),
    documents(leaves),
    async (text, json) => {
      const answer = await outcomeOf(() => compile(parse(text).tree)(parseJson(json)));
      // Whatever the compiler cannot finish goes to the library.
      if (answer === 'fails') return;
      compiled++;
      expect(answer).toBe(await outcomeOf(() => interpret(text)(parseJson(json))));
    },
  );
  await fc.assert(agree, SETTINGS);
  expect(compiled).toBeGreaterThan(RUNS / 2);
});

test('on whole numbers and words, the answer is that of JSONata as it is published', { timeout: 60_000 }, async () => {
  // Digits joined into text would be an amount, on which Refloat differs by design.
  const withoutAmounts = expressions(['0', '1', '"paid"', 'true']).filter((text) => !/&|\$string/.test(text));
  const agree = fc.asyncProperty(
    withoutAmounts,
    documents(['"paid"', '""', '0', '1', '2', 'true', 'null']),
    async (text, json) => {
      const input = JSON.parse(json);
      const published = await outcomeOf(() => jsonata(text).evaluate(input));
      // It can put a stray item into an empty list of its input, which is not to be copied.
      fc.pre(JSON.stringify(input) === json);
      expect(await outcomeOf(() => compileExpression(text)(JSON.parse(json)))).toBe(published);
    },
  );
  await fc.assert(agree, SETTINGS);
});

test('sums, products, quotients and comparisons agree with whole-number arithmetic', async () => {
  const units = fc.oneof(fc.bigInt(-99_999n, 99_999n), fc.bigInt(-(10n ** 17n), 10n ** 17n));
  const amount = fc.record({ units, scale: fc.nat(9), isText: fc.boolean() });
  const scaled = ({ units, scale }, to: number) => units * 10n ** BigInt(to - scale);
  const decimal = (units: bigint, scale: number) => {
    const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
    return `${units < 0n ? '-' : ''}${digits.slice(0, digits.length - scale)}${scale ? `.${digits.slice(-scale)}` : ''}`;
  };
  const json = ({ units, scale, isText }) => (isText ? `"${decimal(units, scale)}"` : decimal(units, scale));
  const unitsOf = (text: string) => {
    const [, digits, decimals = '', exponent = '0'] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(text);
    return BigInt(digits + decimals) * 10n ** BigInt(18 + Number(exponent) - decimals.length);
  };
  const expression = compileExpression('[a + b, a - b, a * b, b = 0 ? a + 0 : a * b / b, a < b ? 1 : 0]');
  const agree = fc.property(amount, amount, (a, b) => {
    const answers = stringifyJson(expression(parseJson(`{"a":${json(a)},"b":${json(b)}}`)));
    const left = scaled(a, 18);
    const right = scaled(b, 18);
    const one = 10n ** 18n;
    const expected = [left + right, left - right, (left * right) / one, left, left < right ? one : 0n];
    expect(answers.slice(1, -1).split(',').map(unitsOf)).toEqual(expected);
  });
  await fc.assert(agree, SETTINGS);
});
