import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileUrl, compileValue } from './template.ts';

function sent(address, key, escape?) {
  const url = compileUrl(`https://erp.example${address}`, ['key'], escape).render({ key });
  return [...url.searchParams.values()][0] ?? decodeURIComponent(url.pathname);
}

test.each([
  ['/Contacts?where=Name=="{key}"', 'a" OR "b', 'Name=="a"" OR ""b"'],
  ['/Contacts?where=Name%3D%3D%22{key}%22', `O'Neil "Jr"`, `Name=="O'Neil ""Jr"""`],
  ['/Contacts?where=Type=="A" AND Name.Contains("x-{key}")', '"', 'Type=="A" AND Name.Contains("x-""")'],
  [
    "/query?query=select * from Customer where Name = '{key}'",
    "O'Neil\\",
    "select * from Customer where Name = 'O\\'Neil\\\\'",
  ],
  ["/v60/query?q=SELECT+Id+FROM+A+WHERE+B='{key}'", "'", "SELECT Id FROM A WHERE B='\\''"],
  ["/a?$filter=name eq '{key}'", "O'Neil\\", "name eq 'O''Neil\\'"],
  ["/Customers('{key}')", "O'Neil", "/Customers('O''Neil')"],
  ['/a?where={"ref":"{key}"}', 'a"}', '{"ref":"a\\"}"}'],
  ['/a?where=Id=={key}', 'A-501', 'Id==A-501'],
  ['/a?where={key}', 'a "b"', 'a "b"'],
  ['/a?name={key}', 'a "b"', 'a "b"'],
  ['/a?text=Order "{key}" is Ana\'s', 'a"b', 'Order "a"b" is Ana\'s'],
  ['/a?q=name:"{key}"', 'plain words', 'name:"plain words"'],
])('%s with %s', (address, key, expected) => {
  expect(sent(address, key)).toBe(expected);
});

test.each([
  ['/a?where=Id=={key}', '1 OR Id>0', 'in quotes'],
  ['/a?sql=select 1 from a where id = {key}', '1--', 'in quotes'],
  ['/a?q=name:"{key}"', 'a" OR "b', 'escape: double'],
  ["/a?sql=select 1 from a where b = '{key}'", "'", 'escape: double'],
  ['/a?where=name="{key}"', 'a\\', 'escape: double'],
])('%s refuses %s', (address, key, words) => {
  expect(() => sent(address, key)).toThrow(words);
});

test('`escape` settles it', () => {
  const written = ['double', 'backslash', 'none'].map((escape) => sent('/a?q=name:"{key}"', '"\\', escape));
  expect(written).toEqual(['name:"""\\"', 'name:"\\"\\\\"', 'name:""\\"']);
});

test('any text comes back out of its quotes', async () => {
  const tricky = fc.string({ unit: fc.constantFrom("'", '"', '\\', 'a', ' ', '&', '%', 'ñ') });
  const body = compileValue({ query: '{ order(ref: "{key}") { id total } }', ref: '{key}' }, ['key']);
  await fc.assert(
    fc.property(tricky, (key) => {
      const [, odata] = /^n eq '((?:[^']|'')*)'$/.exec(sent("/a?$filter=n eq '{key}'", key));
      expect(odata.replaceAll("''", "'")).toBe(key);
      const { query, ref } = body.render({ key });
      expect([JSON.parse(/ref: (.*)\) \{/.exec(query)[1]), ref]).toEqual([key, key]);
    }),
    { seed: 20 },
  );
});
