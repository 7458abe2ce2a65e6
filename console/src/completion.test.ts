import { expect, test } from 'vitest';
import { completionAt } from './completion.ts';

const known = ['body', 'body.billing', 'body.billing.email', 'body.total', 'body.`order no`'].map((path) => ({
  path,
  example: '',
}));

test.each([
  ['body.|', ['body.billing', 'body.total', 'body.`order no`', 'body.billing.email']],
  ['{ "to": EMA| }', ['body.billing.email']],
  ['$number(body.t|)', ['body.total']],
  ['body.ord|', ['body.`order no`']],
  ['body.`order n|', ['body.`order no`']],
  ['body.total|', []],
  ['{ "tot|', []],
  ['$tot|', []],
  ['1 + |', []],
])('%s', (typed, offered) => {
  const { fields } = completionAt(typed.replace('|', ''), typed.indexOf('|'), known);
  expect(fields.map(({ path }) => path)).toEqual(offered);
});

test('a choice replaces the whole name that the caret is in', () => {
  expect(completionAt('1 + body.toxx * 2', 11, known)).toMatchObject({ start: 4, end: 13 });
});
