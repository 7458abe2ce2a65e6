import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { scratchDir } from '../../../test/support/scratch.ts';
import { UNCALCULATED, openWorkbook } from './index.ts';

async function rowsOf(bytes: Uint8Array) {
  const path = join(scratchDir(), 'book.xlsx');
  writeFileSync(path, bytes);
  const rows = [];
  for await (const page of (await openWorkbook(path))[0].pages()) rows.push(...page.rows);
  return rows;
}

function bookOf({ rows = '', texts = '', styles = '', settings = '' }) {
  const links = ['worksheet', 'sharedStrings', 'styles'].map(
    (type) => `<Relationship Id="${type}" Type="relationships/${type}" Target="/xl/${type}.xml"/>`,
  );
  const parts = {
    'xl/workbook.xml': `<x:workbook>${settings}<x:sheet name="One" r:id="worksheet"/></x:workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${links.join('')}</Relationships>`,
    'xl/worksheet.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
    'xl/styles.xml': `<styleSheet>${styles}</styleSheet>`,
    'xl/sharedStrings.xml': `<sst>${texts}</sst>`,
  };
  const files = Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]);
  return Buffer.from(zipSync(Object.fromEntries(files), { level: 0 }));
}

test('any sheet is read as another library reads it', async () => {
  const days = fc.integer({ min: 0, max: 40_000 }).map((day) => new Date(day * 86_400_000));
  const text = fc.string({ unit: 'grapheme', minLength: 1 });
  const cell = fc.oneof(text, fc.double({ noNaN: true, min: 1e-9, max: 1e9 }), fc.boolean(), days, fc.constant(null));
  const rows = await fc.sample(fc.array(cell, { minLength: 4, maxLength: 4 }), { seed: 1, numRuns: 500 });
  const bytes = await writeWorkbook(
    rows.map((row, at) => [...row, at]),
    { dateFormat: 'd/m/yy' },
  ).toBuffer();
  const plain = (cell) => cell?.date ?? (cell?.digits ? Number(cell.digits) : cell);
  expect((await rowsOf(bytes)).map((row) => row.map(plain))).toEqual(await readSheet(bytes, { trim: false }));
});

test('text is joined from its runs, and cells need no address', async () => {
  const texts = '<si><r><t>Pe</t></r><r><t>ña &amp;_x000A_</t></r><rPh><t>aid</t></rPh></si>';
  const cells = [
    '<c t="s"><v>0</v></c>',
    '<c t="e"><v>#N/A</v></c>',
    '<c t="inlineStr"><is><t><![CDATA[<a>]]></t></is></c>',
    '<c t="str"><f>A1</f><v>sum</v></c>',
    '<c t="d"><v>2027-01-31T10:00:00</v></c>',
  ];
  expect(await rowsOf(bookOf({ texts, rows: `<row/><row>${cells.join('')}</row>` }))).toEqual([
    ['Peña &\n', { error: '#N/A' }, '<a>', 'sum', { date: new Date('2027-01-31T10:00Z'), showsTime: false }],
  ]);
});

test.each([
  ['14', undefined, { date: new Date('1904-01-03'), showsTime: false }],
  ['22', undefined, { date: new Date('1904-01-03'), showsTime: true }],
  ['164', '[$-C0A]d\\-mmm\\-yy;@', { date: new Date('1904-01-03'), showsTime: false }],
  ['164', 'mm:ss.00', { date: new Date('1904-01-03'), showsTime: true }],
  ['164', '0.0 &quot;days&quot;;[Red]0.0', { digits: '2', padsTo: 0 }],
  ['46', undefined, '48:00:00'],
  ['164', '[h]:mm', '48:00:00'],
  ['164', 'General', { digits: '2', padsTo: 0 }],
  ['164', '000', { digits: '2', padsTo: 3 }],
])('format %s %s, in a workbook that counts from 1904', async (id, code, cell) => {
  const custom = code ? `<numFmts><numFmt numFmtId="${id}" formatCode="${code}"/></numFmts>` : '';
  const styles = `${custom}<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="${id}"/></cellXfs>`;
  const book = bookOf({ styles, settings: '<x:workbookPr date1904="1"/>', rows: '<row><c s="1"><v>2</v></c></row>' });
  expect(await rowsOf(book)).toEqual([[cell]]);
});

test.each([
  ['<row><c r="A1" t="s"><v>9</v></c></row>', 'cell A1 is damaged'],
  ['<row><c r="ZZZZZZ1"><v>1</v></c></row>', 'outside the sheet'],
  ['<row><c><v>1</v></row>', 'close tag'],
  [`<row><c t="str"><v>${'x'.repeat(5 << 20)}</v></c></row>`, 'a cell is over 4 MB'],
])('a damaged sheet is refused: %#', async (rows, cause) => {
  await expect(rowsOf(bookOf({ rows }))).rejects.toThrow(cause);
});

test('a formula that was never calculated is told from one that gave nothing or zero', async () => {
  const rows = '<row><c><f>A9</f><v/></c><c t="str"><f>""</f><v/></c><c><f>A9</f><v>0</v></c><c><v>0</v></c></row>';
  const zero = { digits: '0', padsTo: 0 };
  expect(await rowsOf(bookOf({ rows }))).toEqual([[UNCALCULATED, null, zero, zero]]);
  const settings = '<x:calcPr fullCalcOnLoad="1"/>';
  expect(await rowsOf(bookOf({ rows, settings }))).toEqual([[UNCALCULATED, UNCALCULATED, UNCALCULATED, zero]]);
});

test('a digit that changed on the disk is noticed', async () => {
  const bytes = bookOf({ rows: '<row><c><v>1234</v></c></row>' });
  bytes.write('9', bytes.indexOf('1234'));
  await expect(rowsOf(bytes)).rejects.toThrow('xl/worksheet.xml is damaged');
});

test('shared text past its limit is refused before it is unpacked', async () => {
  const bytes = bookOf({});
  const entry = bytes.lastIndexOf('PK\x01\x02');
  bytes.writeUInt16LE(8, entry + 10);
  bytes.writeUInt32LE(2 ** 30, entry + 24);
  await expect(rowsOf(bytes)).rejects.toThrow('is over 200 MB unpacked');
});
