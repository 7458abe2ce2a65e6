import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { indented } from './json-text.ts';

test('lays JSON out as JSON.stringify would', async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 6 }), (value) => {
      expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 1 },
  );
});

test('keeps numbers and escapes as they were written', () => {
  expect(indented('{"id":9007199254740993,"p":1.50,"n":"A\\u0026,{"}')).toBe(
    '{\n  "id": 9007199254740993,\n  "p": 1.50,\n  "n": "A\\u0026,{"\n}',
  );
});

test('leaves other text alone', () => {
  expect(indented('a=1, b={2}')).toBe('a=1, b={2}');
});
