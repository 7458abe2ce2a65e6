import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonical, fieldDifferences, packFields, unpackFields } from './compare.ts';
import { Total, exactValue } from './decimal.ts';

test.each([
  ['10.50', 10.5],
  ['100.00', 100],
  ['-0.00', 0],
  [9007199254740993n, '9007199254740993'],
  [1e21, '1000000000000000000000'],
  [1.5e-7, '0.00000015'],
  ['2027-01-02T23:30:00+01:00', '2027-01-02 22:30:00.000000'],
  ['2027-01-02T22:30:00.000Z', new Date('2027-01-02T22:30Z')],
  ['2027-01-02', '2027-01-02T00:00:00Z'],
  ['Núñez'.normalize('NFD'), 'Núñez'],
  [['5 Peña'.normalize('NFD')], ['5 Peña']],
  [true, 1],
  ['false', false],
  [null, ''],
  [
    { a: '1.0', b: [2], c: null },
    { b: ['2'], a: 1 },
  ],
])('%s equals %s', (a, b) => {
  expect(canonical(a)).toBe(canonical(b));
});

test.each([
  ['007', 7],
  ['1e3', 1000],
  ['+34600', 34600],
  ['100', '1'],
  [9007199254740993n, 9007199254740992n],
  ['0.10000000000000000001', 0.1],
  ['2027-01-02T22:30:00.000001Z', '2027-01-02T22:30:00Z'],
  ['2027-02-30T10:00Z', '2027-03-02T10:00Z'],
  [0, null],
  ['Mug', 'mug'],
  ['Núñez'.normalize('NFD'), 'Nunez'],
  ['m²', 'm2'],
  [['a,b'], ['a', 'b']],
])('%s differs from %s', (a, b) => {
  expect(canonical(a)).not.toBe(canonical(b));
});

test('a time without an offset is in the given zone', () => {
  expect(canonical('2027-07-02 00:30', { zone: 'Europe/Madrid' })).toBe('2027-07-01T22:30:00.000Z');
  expect(canonical('2027-07-01T22:00Z', { zone: 'Europe/Madrid' })).toBe('2027-07-02');
});

test('packed fields come apart again, whatever they hold', async () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom('\x1e', '\x1f', 'e', 's') }), { minLength: 1 });
  await fc.assert(
    fc.property(texts, (values) => void expect(unpackFields(packFields(values))).toEqual(values)),
    { seed: 1, numRuns: 500 },
  );
  expect(fieldDifferences(['sku', 'total'], packFields(['007', '10.50']), packFields([7, 10.5]))).toEqual([
    { field: 'sku', left: '007', right: '7' },
  ]);
});

test('totals are exact', () => {
  const total = new Total();
  expect([0.1, 0.2, '1.10', 9007199254740993n, 'n/a', null].map((value) => total.add(value))).toEqual(
    [1, 1, 1, 1, 0, 0].map(Boolean),
  );
  expect(String(total)).toBe('9007199254740994.40');
  const more = new Total();
  more.add('9007199254740994.405');
  expect(String(total.minus(more))).toBe('-0.005');
  expect(String(new Total())).toBe('0');
});

test('a total of cents equals the sum of the integers', async () => {
  const spell = (cents) => String(cents).replace(/\d+/, (digits) => digits.padStart(3, '0').replace(/\d\d$/, '.$&'));
  const amounts = fc.array(fc.oneof(fc.bigInt(-(10n ** 13n), 10n ** 14n), fc.bigInt()), {
    minLength: 1,
    maxLength: 200,
    size: 'max',
  });
  const addsUp = fc.property(amounts, (all) => {
    const total = new Total();
    for (const cents of all) total.add(spell(cents));
    expect(String(total)).toBe(spell(all.reduce((a, b) => a + b)));
  });
  await fc.assert(addsUp, { seed: 1, numRuns: 300 });
});

test('a decimal becomes a number only if no digit is lost', () => {
  const decimals = ['10.50', '9007199254740993', '9007199254740991', '0.12345678901234567891', '5.000000000000000000'];
  expect(decimals.map(exactValue)).toEqual([10.5, 9007199254740993n, 9007199254740991, '0.12345678901234567891', 5]);
});
