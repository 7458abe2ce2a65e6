import * as fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, test } from 'vitest';
import { compileExpression } from './expression.ts';
import { parseJson, stringifyJson } from './json.ts';

const { value } = fc.letrec((tie) => ({
  leaf: fc.constantFrom('paid', '', 0, 1, true, false, null),
  record: fc.dictionary(fc.constantFrom('a', 'b'), tie('value'), { noNullPrototype: true }),
  value: fc.oneof(
    { maxDepth: 4 },
    tie('leaf'),
    tie('record'),
    tie('record'),
    fc.array(fc.oneof(tie('leaf'), tie('record')), { maxLength: 3 }),
  ),
}));
const path = fc
  .array(fc.constantFrom('.a', '.b', '.a[0]', '.b[1]'), { maxLength: 3 })
  .map((steps) => `body${steps.join('')}`);
const comparison = fc.constantFrom('', '', ' = "paid"', " != 'paid'", ' = 1', ' != 0', ' = true');

test('compiled paths and comparisons agree with JSONata', async () => {
  const agree = fc.asyncProperty(value, path, comparison, async (body, left, right) => {
    const ours = await compileExpression(left + right)({ body });
    const theirs = await jsonata(left + right).evaluate({ body });
    expect(JSON.stringify(ours)).toBe(JSON.stringify(theirs));
  });
  await fc.assert(agree, { seed: 1, numRuns: 3000 });
});

test('the usual expressions answer at once, without the engine', () => {
  const event = { body: { id: 501, status: 'paid', 'odd name': 1 }, headers: { 'x-github-event': 'push' } };
  const texts = [
    'body.id',
    'body.status = "paid"',
    'headers.X-GitHub-Event',
    'body.`odd name`',
    'body.constructor',
    'body.id.x',
  ];
  expect(texts.map((text) => compileExpression(text)(event))).toEqual([501, true, 'push', 1, undefined, undefined]);
});

test.each([
  ['body.id +', /not a valid expression/],
  ['body.id > 9007199254740993', /too large to be exact/],
  ['headers.x-topic = "a" and body.id', /would never match/],
])('%s is refused', (text, message) => {
  expect(() => compileExpression(text)).toThrow(message);
});

test('an expression that never ends is stopped', async () => {
  await expect(compileExpression('($f := function($n) { 1 + $f($n) }; $f(1))')({})).rejects.toMatchObject({
    code: 'expression_failed',
  });
});

test('a large integer and the same digits as text stay what they were through a transform', async () => {
  const body = parseJson('{"id":9007199254740993,"ref":"9007199254740993","all":[-18446744073709551615]}');
  const output = await compileExpression('$merge([body, {"n": 1}])', { buildsPayload: true })({ body });
  expect(stringifyJson(output)).toBe(
    '{"id":9007199254740993,"ref":"9007199254740993","all":[-18446744073709551615],"n":1}',
  );
});
