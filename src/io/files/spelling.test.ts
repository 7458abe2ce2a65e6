import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDir } from '../../../test/support/scratch.ts';
import { openRecordFile } from './index.ts';

async function recordsOf(content, options = {}) {
  const path = join(scratchDir(), 'orders.csv');
  writeFileSync(path, content);
  const pages = await Array.fromAsync((await openRecordFile(path, options)).pages());
  return pages.flatMap((page) => page.records);
}

async function column(name, cells, options = {}) {
  const content = [name, ...cells].map((cell, at) => `${at === 0 ? 'n' : at};${cell}\n`).join('');
  return (await recordsOf(content, options)).map((record) => record[name]);
}

test.each([
  ['Gs. 1.250.000', 1_250_000],
  ['Gs. 250.000', 250_000],
  ['Gs.250.000.-', 250_000],
  ['-Gs. 5.000', -5000],
  ['Gs. -5.000', -5000],
  ['₲ 1.250', 1250],
  ['1.250.000 Gs', 1_250_000],
  ['PYG 1,250,000', 1_250_000],
  ['¥1,250', 1250],
  ['1250円', 1250],
  ['R$ 1.234,56', 1234.56],
  ['US$ 12.50', 12.5],
  ['U$S 12,50', 12.5],
  ['$12.50 USD', 12.5],
  ['S/. 12.50', 12.5],
  ['S/ 1,234.50', 1234.5],
  ['Rs. 1,23,456.78', 123_456.78],
  ['Rs.50', 50],
  ["CHF 1'234.50", 1234.5],
  ['1 234,50 zł', 1234.5],
  ['kr 1 250 000', 1_250_000],
  ['1\u00a0234,50\u00a0€', 1234.5],
  ['(1.234,50 €)', -1234.5],
  ['12,- €', 12],
  ['–3,25', -3.25],
])('%s is %d, whatever its column is called', async (cell, amount) => {
  expect(await column('total', [cell])).toEqual([amount]);
  if (/[.,]\d| \d{3}/.test(cell) && cell !== 'Rs.50') expect(await column('x', [cell])).toEqual([amount]);
});

test('only a column of amounts takes a phone number or a product for one', async () => {
  const cells = ['+12', '600 123 456', 'CUP 250'];
  expect(await column('Total (USD)', cells)).toEqual([12, 600_123_456, 250]);
  for (const cell of cells) expect(await column('name', [cell])).toEqual([cell]);
  expect(await column('fee', ['CHF 5', 'CHF 5.50', 'waived'])).toEqual([5, 5.5, 'waived']);
  expect(await column('total', ['USD 5.50', 'EUR 5.50'])).toEqual(['USD 5.50', 'EUR 5.50']);
});

test.each([
  ['2027-01-31 13:05:00 -0300', '2027-01-31T13:05:00-03:00'],
  ['2027-01-31 13:05:00 UTC', '2027-01-31T13:05:00Z'],
  ['2027-01-31 9:05:00,25', '2027-01-31T09:05:00.25'],
  ['2027-01-31 1:05 PM', '2027-01-31T13:05:00'],
  ['2027-01-31T13:05:00+01:00', '2027-01-31T13:05:00+01:00'],
  ['31/01/2027 1:05\u00a0p.\u00a0m.', '2027-01-31T13:05:00'],
  ['31/01/2027 12:05 a. m.', '2027-01-31T00:05:00'],
  ['31/01/2027 13:05 hs.', '2027-01-31T13:05:00'],
  ['31/01/2027 13:05 GMT-3', '2027-01-31T13:05:00-03:00'],
  ['31.01.27 13:05', '2027-01-31T13:05:00'],
  ['31-ene-27', '2027-01-31'],
  ['1 set. 2027', '2027-09-01'],
  ['domingo, 31 de enero de 2027 a las 13:05', '2027-01-31T13:05:00'],
  ['31. März 2027', '2027-03-31'],
  ['1er août 2027 à 13h05', '2027-08-01T13:05:00'],
  ['January 31, 2027 1:05 pm', '2027-01-31T13:05:00'],
  ['Sep 1st, 2027', '2027-09-01'],
  ['Sun, 31 Jan 2027 13:05:00 +0000', '2027-01-31T13:05:00+00:00'],
  ['Sun Jan 31 2027 13:05:00 GMT+0100 (CET)', '2027-01-31T13:05:00+01:00'],
  ['2027年1月31日', '2027-01-31'],
])('%s is %s', async (cell, iso) => {
  expect(await column('when', [cell])).toEqual([iso]);
});

test.each([
  ['total', ['12.50', '1,234.50 CR'], 'as a number'],
  ['total', ['12€50'], 'as a number'],
  ['Precio unitario', ['1.2k'], 'as a number'],
  ['rate', ['0.5', '0.25', '21%'], 'as a number'],
  ['due', ['31/01/2027', '15/01/2027', '31/02/2027'], 'as a date'],
  ['due', ['2027-01-31', '2027-01-15', '20270131'], 'as a date'],
  ['created_at', ['31/01/2027 13:05 CET'], 'as a date'],
  ['fecha', ['31 Marbles 2027'], 'as a date'],
  ['fecha', ['31/01/2027 13:05 AM'], 'as a date'],
  ['total', ['5', '#DIV/0!'], 'value is not known'],
  ['total', ['5', '#¡VALOR!'], 'value is not known'],
  ['name', ['Mug', '#N/D'], 'value is not known'],
  ['due', ['2027-01-31', '########'], 'value is not known'],
])('a column %s with %j is refused at its last cell, or kept as text', async (name, cells, words) => {
  const error = await column(name, cells).catch((error) => error);
  expect(error.message).toContain(`line ${cells.length + 1}: "${cells.at(-1)}" in column "${name}"`);
  expect(error.message).toContain(words);
  expect(await column(name, cells, { text: [name] })).toEqual(cells);
});

test('a setting leaves no cell unconverted, and is not trusted against a column', async () => {
  expect(await column('total', ['1.50', '1.234,50'], { decimal: 'point' })).toEqual([1.5, 1234.5]);
  await expect(column('total', ['1.234', '10,5'], { decimal: 'point' })).rejects.toThrow(
    'does not fit "decimal: point"',
  );
  await expect(column('due', ['1/31/2027', '2/1/2027'], { dates: 'day-first' })).rejects.toThrow('does not fit');
  await expect(recordsOf(Buffer.from('name\nPeña\n', 'latin1'), { encoding: 'utf-8' })).rejects.toThrow(
    'not utf-8 text',
  );
});

test('remarks, months and order names stay text, and Spanish truth is read', async () => {
  expect(await column('total', ['5', 'n/a', 'pending', '7'])).toEqual([5, 'n/a', 'pending', 7]);
  expect(await column('date', ['2027-01', 'Q1'])).toEqual(['2027-01', 'Q1']);
  expect(await column('name', ['#1001', '#A'])).toEqual(['#1001', '#A']);
  expect(await column('paid', ['VERDADERO', 'FALSO'])).toEqual([true, false]);
});

test.each([',-,-,', ',kg,Gs.,dd/mm/aaaa', ',(kg),[EUR],', 'text,g,€/kg,date'])(
  'a row of units is no record: %s',
  async (units) => {
    const content = `sku,weight,price,due\n${units}\nA,1.5,20,2027-01-31\n`;
    expect(await recordsOf(content)).toEqual([{ sku: 'A', weight: 1.5, price: 20, due: '2027-01-31' }]);
    expect(await recordsOf(content, { skip: 0 })).toHaveLength(2);
  },
);

test('other words under the names are asked about, and a record without values is kept', async () => {
  const twoLanguages = 'sku,weight,price\ncódigo,peso,precio\nA,1.5,20\n';
  await expect(recordsOf(twoLanguages)).rejects.toMatchObject({
    message: expect.stringContaining('line 2'),
    hint: expect.stringContaining('--skip 1'),
  });
  expect(await recordsOf(twoLanguages, { skip: 1 })).toEqual([{ sku: 'A', weight: 1.5, price: 20 }]);
  for (const first of ['M,,', 'L,-,-', 'Mug,-,n/a', 'Mug,,ask'])
    expect(await recordsOf(`sku,weight,price\n${first}\nA,1.5,20\n`)).toHaveLength(2);
});

test('a total in a currency with letters is still a row of totals', async () => {
  await expect(recordsOf('name;total\nMug;Gs. 5.000\nTotal;Gs. 5.000\n')).rejects.toThrow('row of totals');
});
