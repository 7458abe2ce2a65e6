import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { PermanentError } from '../../src/index.ts';
import { openRecordFile } from '../../src/io/files/index.ts';
import { openWorkbook } from '../../src/io/workbook/index.ts';
import { testApp } from '../support/app.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';

const soffice = findProgram('soffice');
const LOCALES = [
  { locale: 'en-US', language: 1033 },
  { locale: 'es-ES', language: 3082 },
  { locale: 'es-PY', language: 15_370 },
];

/** Has LibreOffice, set to a locale, open a file and save it in another format. */
async function resave(name, content, { locale, as, opening }) {
  const dir = scratchDir();
  mkdirSync(join(dir, 'profile/user'), { recursive: true });
  writeFileSync(
    join(dir, 'profile/user/registrymodifications.xcu'),
    `<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
    <prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>${locale}</value></prop></item></oor:items>`,
  );
  writeFileSync(join(dir, name), content);
  const filter = opening ? [`--infilter=${opening}`] : [];
  const args = [
    `-env:UserInstallation=file://${dir}/profile`,
    '--headless',
    ...filter,
    '--convert-to',
    as,
    '--outdir',
    'out',
    name,
  ];
  await promisify(execFile)(soffice, args, { cwd: dir });
  return join(dir, 'out', basename(name).replace(/\w+$/, as.split(':')[0]));
}

async function recordsOf(path, options = {}) {
  return (await Array.fromAsync((await openRecordFile(path, options)).pages())).flatMap(({ records }) => records);
}

const text = (words) => `<table:table-cell office:value-type="string"><text:p>${words}</text:p></table:table-cell>`;
const number = (value, style = 'plain') =>
  `<table:table-cell table:style-name="${style}" office:value-type="float" office:value="${value}"/>`;
const date = (iso, style) =>
  `<table:table-cell table:style-name="${style}" office:value-type="date" office:date-value="${iso}"/>`;
const formula = (code, style = 'plain') =>
  `<table:table-cell table:style-name="${style}" table:formula="of:=${code}"/>`;
const EMPTY = '<table:table-cell/>';

const DAY =
  '<number:day number:style="long"/><number:text>/</number:text><number:month number:style="long"/><number:text>/</number:text><number:year/>';
const STYLES = {
  plain: ['number', '<number:number number:min-integer-digits="1"/>'],
  zeros: ['number', '<number:number number:decimal-places="0" number:min-integer-digits="5"/>'],
  euros: [
    'currency',
    '<number:number number:decimal-places="2" number:min-decimal-places="2" number:min-integer-digits="1" number:grouping="true"/><number:text> </number:text><number:currency-symbol>€</number:currency-symbol>',
  ],
  guaranies: [
    'currency',
    '<number:currency-symbol>Gs.</number:currency-symbol><number:text> </number:text><number:number number:decimal-places="0" number:min-integer-digits="1" number:grouping="true"/>',
  ],
  day: ['date', DAY],
  time: [
    'date',
    `${DAY}<number:text> </number:text><number:hours number:style="long"/><number:text>:</number:text><number:minutes number:style="long"/>`,
  ],
  named: [
    'date',
    '<number:day/><number:text> </number:text><number:month number:textual="true"/><number:text> </number:text><number:year number:style="long"/>',
  ],
  truth: ['boolean', '<number:boolean/>'],
};

/** A spreadsheet in LibreOffice's own flat format, whose formulas it has yet to calculate. */
function sheet(...rows) {
  const spaces = ['office', 'table', 'text', 'style'].map(
    (name) => `xmlns:${name}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`,
  );
  const styles = Object.entries(STYLES).map(
    ([name, [kind, parts]]) => `<number:${kind}-style style:name="N${name}">${parts}</number:${kind}-style>
    <style:style style:name="${name}" style:family="table-cell" style:data-style-name="N${name}"/>`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
    <office:document ${spaces.join(' ')} xmlns:number="urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0"
      xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2" office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
    <office:automatic-styles>${styles.join('')}</office:automatic-styles>
    <office:body><office:spreadsheet><table:table table:name="Pedidos">
    ${rows.map((cells) => `<table:table-row>${cells.join('')}</table:table-row>`).join('')}
    </table:table></office:spreadsheet></office:body></office:document>`;
}

const ORDERS = sheet(
  [text('Pedidos de enero')],
  [EMPTY],
  ['id', 'sku', 'name', 'total', 'precio', 'paid', 'due', 'at', 'sent', 'note'].map(text),
  [EMPTY, EMPTY, EMPTY, text('EUR'), text('Gs.'), EMPTY, text('dd/mm/aa')],
  [
    text('9007199254740993'),
    number(7, 'zeros'),
    text('Peña; José'),
    formula('1219.9+14.7', 'euros'),
    number(1_250_000, 'guaranies'),
    formula('TRUE()', 'truth'),
    date('2027-01-31', 'day'),
    date('2027-01-31T13:05:00', 'time'),
    date('2027-08-01', 'named'),
    formula('&quot;&quot;'),
  ],
  [
    number(502),
    number(12, 'zeros'),
    text('Müller'),
    number(-3.25, 'euros'),
    number(250_000, 'guaranies'),
    formula('FALSE()', 'truth'),
    date('2027-02-01', 'day'),
    date('2027-02-01T00:00:00', 'time'),
    date('2027-09-02', 'named'),
    formula('&quot;a&quot;&amp;&quot;b&quot;'),
  ],
);
const RECORDS = [
  {
    id: 9007199254740993n,
    sku: '00007',
    name: 'Peña; José',
    total: 1234.6,
    precio: 1_250_000,
    paid: true,
    due: '2027-01-31',
    at: '2027-01-31T13:05:00',
    sent: '2027-08-01',
    note: null,
  },
  {
    id: 502,
    sku: '00012',
    name: 'Müller',
    total: -3.25,
    precio: 250_000,
    paid: false,
    due: '2027-02-01',
    at: '2027-02-01T00:00:00',
    sent: '2027-09-02',
    note: 'ab',
  },
];
const FORMATS = {
  xlsx: 'xlsx',
  CSV: 'csv:Text - txt - csv (StarCalc):59,34,76',
  'Windows-1252 CSV': 'csv:Text - txt - csv (StarCalc):59,34,1',
};

describe.skipIf(!soffice).for(LOCALES)('LibreOffice in $locale', ({ locale, language }) => {
  test.for(Object.entries(FORMATS))('saves %s that gives the records on the screen', async ([, as]) => {
    const path = await resave('orders.fods', ORDERS, { locale, as });
    expect(await recordsOf(path)).toEqual(RECORDS);
    if (as !== 'xlsx')
      expect(readFileSync(path, 'latin1')).toContain(locale === 'en-US' ? 'Gs. 1,250,000' : 'Gs. 1.250.000');
  });

  test.for(['xlsx', 'CSV'])('saves a failed formula and a rounded id in %s, which are refused', async (format) => {
    const withCell = (cell) =>
      resave('a.fods', sheet(['name', 'x'].map(text), [text('Mug'), cell]), { locale, as: FORMATS[format] });
    await expect(recordsOf(await withCell(formula('1/0')))).rejects.toThrow('its value is not known');
    await expect(recordsOf(await withCell(formula('SQRT(-1)')))).rejects.toThrow('its value is not known');
    const longId = '<table:table-cell office:value-type="float" office:value="123456789012345678"/>';
    await expect(recordsOf(await withCell(longId))).rejects.toThrow('last digits were lost');
  });

  test('opens an export of dead letters without running or altering a cell', async () => {
    const keys = [
      '007',
      '1.250',
      '1,5',
      '19.90',
      '3-4',
      '1/2',
      '12:30',
      '5%',
      '$5',
      '(5)',
      '1e5',
      '2027-01-31',
      '1-ene',
      'MAR-1',
      'TRUE',
      'verdadero',
      '=1+1',
      '-2+3',
      '@A1',
      '9007199254740993',
      'Peña; "€"',
      '501',
    ];
    const refuse = () => {
      throw new PermanentError('=1+1');
    };
    const app = await testApp({ flows: { f: { key: 'body.key', idempotency: 'upsert', handler: refuse } } });
    for (const key of keys) await app.add('f', { key });
    await app.drain();
    const csv = (await Array.fromAsync(app.recovery.exportLetters({ flow: 'f' }, 'csv'))).join('');
    // Commas, semicolons and tabs all separate, as its dialogue proposes, and it detects dates and other special numbers.
    const opening = `CSV:44/59/9,34,76,1,,${language},false,true`;

    const [saved] = await openWorkbook(await resave('dead.csv', csv, { locale, opening, as: 'xlsx' }));
    const [names, ...rows] = (await Array.fromAsync(saved.pages())).flatMap((page) => page.rows);
    const shown = (name) =>
      rows.map((row) => row[names.indexOf(name)]).map((cell) => cell.digits ?? cell.replace(/^'/, ''));
    expect(shown('key')).toEqual(keys);
    expect(shown('body')).toEqual(keys.map((key) => JSON.stringify({ key })));
    const again = await recordsOf(await resave('dead.csv', csv, { locale, opening, as: FORMATS.CSV }), {
      text: ['key'],
    });
    expect(again.map(({ key }) => key)).toEqual(keys);
  });
});
