import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactAt, parseJson, stringifyByValue, stringifyJson } from './json.ts';

test('whatever is parsed is written back with the same digits', async () => {
  const number = fc
    .stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,4})?$/)
    .filter((text) => text !== '-0');
  const { value } = fc.letrec<Record<string, string>>((tie) => ({
    list: fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    record: fc.tuple(tie('value'), tie('value')).map(([a, b]) => `{"a":${a},"__proto__":${b}}`),
    value: fc.oneof(
      { maxDepth: 3 },
      number,
      fc.constantFrom('"1.10"', '"\\\\"', '"\\":1.0"', 'true', '1e290'),
      tie('list'),
      tie('record'),
    ),
  }));
  const survives = fc.property(value, (json) => void expect(stringifyJson(parseJson(`[${json}]`))).toBe(`[${json}]`));
  await fc.assert(survives, { seed: 1, numRuns: 2000 });
});

test('other code sees ordinary numbers, and may change them', () => {
  const order = parseJson('{"price":19.90,"total":99999999999999.99}') as { price: number };
  expect(order).toStrictEqual(JSON.parse('{"price":19.9,"total":99999999999999.99}'));
  expect(JSON.stringify(order)).toBe('{"price":19.9,"total":99999999999999.98}');
  expect([exactAt(order, 'price'), exactAt(order, 'total')]).toEqual([19.9, '99999999999999.99']);
  expect(stringifyByValue(order)).toBe('{"price":19.9,"total":99999999999999.99}');
  order.price = 5;
  expect(stringifyJson(order)).toBe('{"price":5,"total":99999999999999.99}');
});

test.each(['[01.10]', '[1.10.0]', '{1.10:1}', '[1.10', '[1e]', '[1.10-2]'])('%s is still no JSON', (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test('JSON that is too deep is refused by name, as text or as a value', () => {
  const text = '['.repeat(100_000) + ']'.repeat(100_000);
  expect(() => parseJson(text)).toThrow('nested more than 2,000 deep');
  expect(() => stringifyJson([1n, JSON.parse(text)])).toThrow('nested more than 2,000 deep');
});
