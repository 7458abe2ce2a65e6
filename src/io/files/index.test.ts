import { appendFileSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { scratchDir } from '../../../test/support/scratch.ts';
import { CSV_START, csvRow } from './csv-writer.ts';
import { openRecordFile } from './index.ts';

function saved(content, name = 'orders.csv') {
  const path = join(scratchDir(), name);
  writeFileSync(path, content);
  return path;
}

async function readAll(path, options = {}) {
  const pages = [];
  for await (const page of (await openRecordFile(path, options)).pages()) pages.push(page);
  return { pages, records: pages.flatMap((page) => page.records), lines: pages.flatMap((page) => page.lines) };
}

const recordsOf = async (content, options = {}, name = undefined) =>
  (await readAll(saved(content, name), options)).records;

const ORDERS = [
  { id: 9007199254740993n, sku: '007', name: 'Peña, €', total: 1234.5, paid: true, due: '2027-01-31' },
  { id: 502, sku: '12', name: null, total: -3.25, paid: false, due: '2027-02-01' },
];
const CLEAN =
  'id,sku,name,total,paid,due\n9007199254740993,007,"Peña, €",1234.50,true,2027-01-31\n502,12,,-3.25,false,2027-02-01\n';
const SPANISH =
  'id;sku;name;total;paid;due\r\n9007199254740993;007;Peña, €;1.234,50;TRUE;31/01/2027\r\n502;12;;-3,25;FALSE;01/02/2027';

test('amounts without their leading zero are numbers, and a model or an order number is not an amount', async () => {
  expect(await recordsOf('model,Order No.,price\n2.10,1.10,.5\n2.1,1.1,-.25\n')).toEqual([
    { model: '2.10', 'Order No.': '1.10', price: 0.5 },
    { model: '2.1', 'Order No.': '1.1', price: -0.25 },
  ]);
});

test('a subtotal among the rows, or a total with a remark, is no record unless that is said', async () => {
  const withSubtotal = 'name,total\nMug,5\nSubtotal,5\nCup,6\n';
  await expect(recordsOf(withSubtotal)).rejects.toThrow('line 3: "Subtotal" looks like a row of totals');
  expect(await recordsOf(withSubtotal, { footer: 0 })).toHaveLength(3);
  await expect(recordsOf('name,total\nMug,5\nTotal (1 item),5\n')).rejects.toThrow('line 3: "Total (1 item)"');
});

describe('CSV', () => {
  test.each([
    ['a clean file', CLEAN],
    ['semicolons, decimal commas and the day first', SPANISH],
    ['a byte order mark', `\ufeff${SPANISH}`],
    ['Windows-1252', iconv.encode(SPANISH, 'windows-1252')],
    ['UTF-16 with tabs', iconv.encode(SPANISH.replaceAll(';', '\t'), 'utf-16le', { addBOM: true })],
    ['big-endian UTF-16', iconv.encode(CLEAN, 'utf-16be', { addBOM: true })],
    ['a title and empty rows', `Orders, January\r\n\r\n${SPANISH.replace('\n502', '\n;;;;;\n\n502')}\n;;;;;\n`],
    ["Excel's separator line", `sep=;\r\n${SPANISH}`],
    ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['a space after each comma', CLEAN.replace(/,(?! )/g, ', ')],
    ['an empty last column', CLEAN.replaceAll('\n', ',\n')],
    ['repeated column names', CLEAN.replace('\n502', '\nid,sku,name,total,paid,due\n502')],
    [
      'American money and dates',
      CLEAN.replace('1234.50', '"$1,234.50"')
        .replace('-3.25', '($3.25)')
        .replace('2027-01-31', '1/31/2027')
        .replace('2027-02-01', '2/1/27'),
    ],
    ['full-width digits', CLEAN.replace('1234.50', '１２３４．５０').replace('2027-01-31', '２０２７／０１／３１')],
    ['a code guarded as a formula', CLEAN.replace(',007', ',="007"')],
    ['ids with a decimal point', CLEAN.replace('993,', '993.0,').replace('502,', '502.0,')],
  ])('%s gives the same records', async (_, content) => {
    expect(await recordsOf(content)).toEqual(ORDERS);
  });

  test.each([
    [
      'id;total\n1;1.234\n',
      /line 2: "1.234" in column "total" could have decimals/,
      { decimal: 'comma' },
      { id: 1, total: 1234 },
    ],
    [
      'id,due\n1,01/02/2027 1:05 PM\n',
      /line 2: "01\/02\/2027 1:05 PM".*day or the month/,
      { dates: 'month-first' },
      { id: 1, due: '2027-01-02T13:05:00' },
    ],
    [
      'id,createdAt\n46402,46402.5\n',
      /line 2: "46402.5" in column "createdAt" could be a date/,
      { serials: 'dates' },
      { id: 46402, createdAt: '2027-01-15T12:00:00' },
    ],
    ['created\n46402\n', /could be a date/, { serials: 'numbers' }, { created: 46402 }],
    [
      'total,tags\n1.5,"1,2"\n',
      /"1,2" in column "tags" is not written like "1.5"/,
      { text: ['tags'] },
      { total: 1.5, tags: '1,2' },
    ],
    [
      'name,total\nMug,5\nTotal,5\n',
      /line 3: "Total" looks like a row of totals/,
      { footer: 1 },
      { name: 'Mug', total: 5 },
    ],
    ['name,2027\nMug,5\n', /line 1: "2027" looks like a value/, { header: 1 }, { name: 'Mug', 2027: 5 }],
    [
      iconv.encode('name\nКружка\n', 'windows-1251'),
      /not look like Windows-1252/,
      { encoding: 'windows-1251' },
      { name: 'Кружка' },
    ],
  ])('an ambiguous file names its cause, and an option settles it: %#', async (content, cause, options, record) => {
    const error = await recordsOf(content).catch((error) => error);
    expect(error.message).toMatch(cause);
    expect(error.hint).toContain(`--${Object.keys(options)[0]}`);
    expect(await recordsOf(content, options)).toEqual([record]);
  });

  test('Excel\'s "CSV (MS-DOS)" is read once its encoding is named', async () => {
    const content = Buffer.from('name\nPe\xa4a\n', 'latin1');
    expect(await recordsOf(content, { encoding: 'cp850' })).toEqual([{ name: 'Peña' }]);
  });

  test.each([
    ['id,name\n1,a\n1.23457E+17,b\n', /line 3: "1.23457E\+17".*last digits were lost/],
    ['sku,name\nA,Mug\nB,Pot,red,tall,wide\n', /line 3: "red" is in column 3, which has no name/],
    ['id,name,total\n1,a,5\n2,b', /line 3: there are 2 cells for 3 columns/],
    ['id,name\n1,"a\n2,b\n', /line 2: a quoted cell is not closed/],
    ['id,id\n1,2\n', /two columns are named "id"/],
    ['1,Mug\n2,Pot\n', /line 1: "1" looks like a value/],
    [Buffer.concat([Buffer.from('name\nPeña\n'), Buffer.from([0xf1, 10])]), /not all UTF-8/],
    ['', /no column names/],
    ['<!DOCTYPE html><p>Sign in', /not JSON, JSON Lines, CSV or xlsx/],
    [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /old .xls workbook/],
  ])('a broken file is refused before any record is given: %#', async (content, cause) => {
    await expect(openRecordFile(saved(content))).rejects.toThrow(cause);
  });

  test('codes stay as they are written', async () => {
    expect(await recordsOf('sku,house,phone,__proto__\n1.10,12,+34600,x\n1.1,12A,+34601,y\n')).toEqual([
      { sku: '1.10', house: '12', phone: '+34600', ['__proto__']: 'x' },
      { sku: '1.1', house: '12A', phone: '+34601', ['__proto__']: 'y' },
    ]);
  });

  test('a serial number among dates is not passed on as text', async () => {
    const mixed = 'due\n31/01/2027\n46402\n01/02/2027\n';
    await expect(recordsOf(mixed)).rejects.toThrow('line 3: "46402" in column "due" could be a date');
    const dates = ['2027-01-31', '2027-01-15', '2027-02-01'];
    expect(await recordsOf(mixed, { serials: 'dates' })).toEqual(dates.map((due) => ({ due })));
  });

  test('a lone column with decimal commas is one column', async () => {
    expect(await recordsOf('total\n1,5\n2,25\n')).toEqual([{ total: 1.5 }, { total: 2.25 }]);
  });

  test('a long file comes in pages with true line numbers, and its last row can settle its first', async () => {
    const rows = Array.from({ length: 10_000 }, (_, id) => `${id};"two\r\nlines";1.234\r\n`);
    const path = saved(iconv.encode(`id;note;total\r\n${rows.join('')}007;ñ;0,5`, 'windows-1252'));
    const { pages, records, lines } = await readAll(path);
    expect(records).toEqual([
      ...rows.map((_, id) => ({ id: String(id), note: 'two\nlines', total: 1234 })),
      { id: '007', note: 'ñ', total: 0.5 },
    ]);
    expect(lines).toEqual(records.map((_, at) => 2 + 2 * at));
    expect(pages[0].progress).toBeLessThan(0.5);
    expect(pages.at(-1).progress).toBe(1);
  });

  test('exported cells cannot run as formulas, and are read back as they were', async () => {
    const texts = ['=1+1', '@SUM(A1)', '+34 600', '-2+3', '007', '12E3', '9007199254740993', 'a;"b",\nc'];
    expect(csvRow(texts)).toBe(`'=1+1,'@SUM(A1),'+34 600,'-2+3,'007,'12E3,'9007199254740993,"a;""b"",\nc"\r\n`);
    expect(csvRow([-15, '1.250', '3-4', "'007", null, { a: 1 }])).toBe(`-15,'1.250,'3-4,''007,,"{""a"":1}"\r\n`);
    const file = CSV_START + [['n', 'text'], ...texts.entries()].map(csvRow).join('');
    expect((await recordsOf(file)).map((record) => record.text)).toEqual(texts);
  });
});

describe('xlsx', () => {
  const day = (iso) => ({ value: new Date(iso), type: Date, format: 'dd/mm/yyyy' });
  const table = [
    ['Orders'],
    [],
    Object.keys(ORDERS[0]),
    ['9007199254740993', '007', 'Peña, €', 1234.5, true, day('2027-01-31')],
    [502, 12, null, -3.2500000000000004, false, day('2027-02-01')],
  ];
  async function workbook(sheets) {
    const path = join(scratchDir(), 'orders.xlsx');
    await writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toFile(path);
    return path;
  }

  test('gives the same records as CSV, with their row numbers', async () => {
    const { records, lines } = await readAll(await workbook({ Notes: [['Read me']], Orders: table }));
    expect({ records, lines }).toEqual({ records: ORDERS, lines: [4, 5] });
  });

  test('a number that is shown with leading zeros keeps them', async () => {
    const padded = table.with(3, table[3].with(1, { value: 7, type: Number, format: '000' }));
    expect((await readAll(await workbook({ Notes: [['Read me']], Orders: padded }))).records).toEqual(ORDERS);
  });

  test('two tables need a choice, and an id that the spreadsheet rounded is refused', async () => {
    const path = await workbook({
      Orders: table,
      Long: [
        ['id', 'name'],
        [1.23456789012345e21, 'a'],
      ],
    });
    await expect(readAll(path)).rejects.toThrow(/sheet "Orders" or "Long"/);
    await expect(readAll(path, { sheet: '2' })).rejects.toThrow(/row 2: .*last digits were lost/);
    expect((await readAll(path, { sheet: 'Orders' })).records).toEqual(ORDERS);
  });

  test('a formula without its result is refused, unless its row is left out', async () => {
    const path = await workbook({ Orders: [...table, [503, '013', 'Mug', { type: 'Formula', value: 'D4+D5' }]] });
    await expect(readAll(path)).rejects.toThrow('row 6: the formula in column 4 has not been calculated');
    expect((await readAll(path, { footer: 1 })).records).toEqual(ORDERS);
  });

  test('a hidden sheet is read only when it is named', async () => {
    const path = await workbook({ Ids: [['id'], [501]], Lists: table });
    const parts = unzipSync(readFileSync(path));
    parts['xl/workbook.xml'] = strToU8(
      strFromU8(parts['xl/workbook.xml']).replace('name="Lists"', '$& state="hidden"'),
    );
    writeFileSync(path, zipSync(parts));
    expect((await readAll(path)).records).toEqual([{ id: 501 }]);
    expect((await readAll(path, { sheet: 'Lists' })).records).toEqual(ORDERS);
  });

  test('a stray cell in the far corner is named, and a damaged workbook is refused', async () => {
    const stray = [['id', 'name'], [1, 'a'], ...Array(50_000).fill([]), [...Array(16_383).fill(null), 'x']];
    await expect(readAll(await workbook({ stray }))).rejects.toThrow('row 50003: "x" is in column 16384');
    const path = await workbook({ Orders: table });
    truncateSync(path, 300);
    await expect(readAll(path)).rejects.toThrow(/cannot be read as an xlsx workbook/);
  });

  test('a long sheet comes in pages', async () => {
    const rows = Array.from({ length: 2000 }, (_, id) => [id, `Peña ${id}`]);
    const { pages, records } = await readAll(await workbook({ Orders: [['id', 'name'], ...rows] }));
    expect(records).toEqual(rows.map(([id, name]) => ({ id, name })));
    expect(pages[0].progress).toBeLessThan(0.5);
  });
});

describe('JSON', () => {
  const a = '{"id":9007199254740993}';
  const b = '{"id":2,"lines":[{"n":"],\\""}]}';
  const both = [{ id: 9007199254740993n }, { id: 2, lines: [{ n: '],"' }] }];

  test.each([
    ['a.json', `[\n${a},\n\n${b}\n]`, [2, 4]],
    ['a.jsonl', `\ufeff${a}\r\n\r\n${b}`, [1, 3]],
    ['a.json', `${a}\n${b}\n`, [1, 2]],
    ['a.jsonl', `[${a},${b}]`, [1, 1]],
    ['a.json', `{"count":2,"data":{"orders":[${a},\n${b}],"next":null}}`, [1, 2]],
  ])('reads %s: %#', async (name, content, lines) => {
    expect(await readAll(saved(content, name))).toMatchObject({ records: both, lines });
  });

  test('an object is one record, or holds them where `items` says', async () => {
    expect(await recordsOf(b, {}, 'a.json')).toEqual([both[1]]);
    const unclear = `{"shop":"Mugs","orders":[${a}]}`;
    await expect(recordsOf(unclear, {}, 'a.json')).rejects.toThrow(/one record, or holds its records under "orders"/);
    expect(await recordsOf(unclear, { items: 'orders' }, 'a.json')).toEqual([both[0]]);
    expect(await recordsOf(unclear, { items: '$' }, 'a.json')).toEqual([{ shop: 'Mugs', orders: [both[0]] }]);
    await expect(recordsOf(unclear, { items: 'order' }, 'a.json')).rejects.toThrow(/no list under "order"/);
  });

  test.each([
    ['a.json', `[${a},\n${b}`, /line 2: the file ends before its list does/],
    ['a.json', `[${a},\n]`, /line 2: there is a comma too many/],
    ['a.json', `[${a}\n${b}]`, /line 1: this is not valid JSON/],
    ['a.json', `[${a}][${b}]`, /not valid JSON/],
    ['a.jsonl', `${a}\n{"id":`, /line 2: this is not valid JSON/],
  ])('a broken file never just ends early: %#', async (name, content, cause) => {
    await expect(recordsOf(content, {}, name)).rejects.toThrow(cause);
  });

  test('any list is read as JSON.parse reads it, across chunks', async () => {
    const text = JSON.stringify(
      await fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 3000 }),
      null,
      1,
    );
    const { pages, records } = await readAll(saved(text, 'a.json'));
    expect(pages.length).toBeGreaterThan(1);
    const rounded = JSON.stringify(records, (_, value) => (typeof value === 'bigint' ? Number(value) : value), 1);
    expect(rounded).toBe(text);
  });
});

test.each([
  ['a.csv', `id,note\n1,"`, 5, 'line 2: this row is longer than 4 MB'],
  ['a.jsonl', '{"id":1}\n{"note":"', 33, 'line 2: this record is longer than 32 MB'],
  ['a.json', '[1,\n{"note":"', 33, 'line 2: this record is longer than 32 MB'],
])('a record of %s that does not end is refused at its limit', async (name, start, megabytes, cause) => {
  await expect(recordsOf(start + 'x'.repeat(megabytes << 20), {}, name)).rejects.toThrow(cause);
});

test('a file that changes between two reads is refused', async () => {
  const path = saved(CLEAN);
  const file = await openRecordFile(path);
  appendFileSync(path, '503,1,a,1,true,2027-01-01\n');
  await expect(file.pages().next()).rejects.toThrow(/changed while it was being read/);
});

test('a path that is not a file says so', async () => {
  await expect(openRecordFile(join(scratchDir(), 'absent.csv'))).rejects.toThrow(/does not exist/);
  await expect(openRecordFile(scratchDir())).rejects.toThrow(/not a regular file/);
});
