import { expect, test } from 'vitest';
import { readProduct } from './product.ts';

const ONE = 'https://example.com/w_1,h_2/a b.jpg';
const TWO = 'https://example.com/2.jpg';

test('a row from SQL reads as its JSON twin', () => {
  const row = {
    id: 4,
    SKU: 501,
    name: ' Mug ',
    price: '19.9000',
    saleprice: '14.50',
    stock: '3.00',
    description: null,
  };
  const json = { images: JSON.stringify([ONE, null]), extras: '{"algolia":{"brand":"Acme"}}' };
  expect(readProduct({ ...row, ...json })).toStrictEqual({
    sku: '501',
    name: 'Mug',
    price: 19.9,
    salePrice: 14.5,
    stock: 3,
    images: [ONE],
    extras: { algolia: { brand: 'Acme' } },
  });
});

test.each([
  [{ name: '', stock: null, images: null, extras: null }, {}],
  [{ price: 0 }, { price: 0 }],
  [{ sale_price: null }, { salePrice: null }],
  [{ salePrice: '0.00' }, { salePrice: null }],
  [{ salePrice: 5, sale_price: 6 }, { salePrice: 5 }],
  [{ stock: -3 }, { stock: 0 }],
  [
    { description: '', images: [] },
    { description: '', images: [] },
  ],
  [{ images: `${ONE}, ${TWO}` }, { images: [ONE, TWO] }],
  [{ images: `${ONE}|${TWO}` }, { images: [ONE, TWO] }],
])('%j is %j', (given, read) => {
  expect(readProduct({ sku: 'A', ...given })).toStrictEqual({ sku: 'A', ...read });
});

test.each([
  [null],
  [''],
  [' '],
  ['1,5'],
  ['150.000'],
  ['1.500.000'],
  ['Gs. 100'],
  ['0x10'],
  ['1e3'],
  [-1],
  [NaN],
  [false],
  [[]],
  [10n ** 20n],
])('the price %s is refused', (price) => expect(() => readProduct({ sku: 'A', price })).toThrow('The price'));

test.each([
  [{ name: 'Mug' }, 'no sku'],
  [[{ sku: 'A' }], 'one JSON object'],
  [{ sku: {} }, 'The sku'],
  [{ sku: 'A', stock: 1.5 }, 'whole number'],
  [{ sku: 'A', salePrice: 'n/a' }, 'The salePrice'],
  [{ sku: 'A', images: 'mug.jpg' }, 'full address'],
  [{ sku: 'A', images: '["https://example.com/cut' }, 'not valid JSON'],
  [{ sku: 'A', extras: { brand: 'Acme' } }, 'by channel'],
])('%j is refused', (payload, words) => {
  expect(() => readProduct(payload)).toThrow(words);
});
