import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import writeXlsxFile from 'write-excel-file/node';
import { kindsOf, listProducts, sendProducts } from '../../../test/fakes/channel.ts';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';
import { channelContract } from '../../testing/channel-contract.ts';
import role from './destination.ts';

const COLUMNS = { Código: 'sku', Nombre: 'name', Precio: 'price', Stock: 'stock' };
const HEADINGS = Object.keys(COLUMNS);
const MUG = { sku: 'MUG', name: 'Taza', price: 1000, stock: 2, category: 'Hogar' };

async function start(columns = COLUMNS) {
  const baseDir = scratchDir();
  const dir = join(baseDir, 'out');
  const open = () => createRole('umarket', 'destination', { dir: 'out', columns }, { baseDir });
  const read = (file = 'Hogar.xlsx') => readSheet(readFileSync(join(dir, file)), { trim: false });
  const write = (rows, file = 'Hogar.xlsx') => (
    mkdirSync(dir, { recursive: true }),
    writeXlsxFile(rows).toFile(join(dir, file))
  );
  return { baseDir, dir, open, read, write, channel: await open() };
}

// It makes no requests and has no credentials. Its own crashes are below.
test.each(Object.entries(channelContract).filter(([name]) => !/crash|429|token/.test(name)))('%s', async (_, check) => {
  const { dir, read, write } = await start();
  await check({
    role,
    options: { dir, columns: COLUMNS },
    required: { category: 'Hogar' },
    stored: async () => (await read()).slice(1).map(([sku, name, price, stock]) => ({ sku, name, price, stock })),
    spoil: (product) => ({ product: { ...product, category: null }, words: 'no category' }),
    changePrice: async (sku, price) => write((await read()).map((row) => (row[0] === sku ? row.with(2, price) : row))),
  });
});

test('text stays text, also when the file is read and written again', async () => {
  const { open, read } = await start({
    ...COLUMNS,
    Fotos: 'images',
    Marca: 'brand',
    Oferta: 'salePrice',
    IVA: '$round(price / 11)',
  });
  const images = ['https://example.com/1.jpg', 'https://example.com/2.jpg'];
  const product = {
    ...MUG,
    sku: '007',
    name: '=HYPERLINK("x") & <ñ> 🍵',
    price: '1100.00',
    sale_price: '900',
    images,
    brand: '+1 \n2',
  };
  await sendProducts(await open(), [product, { ...MUG, sku: 9007199254740993n }]);
  await sendProducts(await open(), [{ sku: '007', stock: null, salePrice: null }]);
  expect((await read()).slice(1)).toEqual([
    ['007', product.name, 1100, 2, images.join(', '), '+1 \n2', null, 100],
    ['9007199254740993', 'Taza', 1000, 2, null, null, null, 91],
  ]);
});

test('each category has its own file inside the folder, whatever its name', async () => {
  const { channel, dir, baseDir } = await start();
  const categories = ['../up', 'A/B', 'A%2FB', 'Audio', 'AUDIO', 'ñ'.repeat(200), 12];
  const outcomes = await sendProducts(
    channel,
    categories.map((category, at) => ({ ...MUG, sku: `S${at}`, category })),
  );
  expect(kindsOf(outcomes)).toEqual(['done', 'done', 'done', 'done', 'done', 'invalid', 'done']);
  expect(readdirSync(dir).sort()).toEqual(['%2E.%2Fup.xlsx', '12.xlsx', 'A%252FB.xlsx', 'A%2FB.xlsx', 'Audio.xlsx']);
  expect([readdirSync(baseDir), (await listProducts(channel)).length]).toEqual([['out'], 6]);
});

test('a stop between any two files of a move loses nothing, and the next attempt finishes it', async () => {
  const swap = [
    { sku: 'A', category: 'Dos' },
    { sku: 'B', category: 'Uno' },
  ];
  for (let files = 0; files < 4; files++) {
    const { channel, open, read } = await start();
    await sendProducts(channel, [
      { ...MUG, sku: 'A', category: 'Uno' },
      { ...MUG, sku: 'B', category: 'Dos' },
    ]);
    let written = 0;
    const signal = { throwIfAborted: () => expect(written++, 'Stopped').toBeLessThan(files) };
    await expect(
      channel.deliverBatch(
        swap.map((each) => delivery(each.sku, each)),
        { signal },
      ),
    ).rejects.toThrow('Stopped');
    expect(new Set((await listProducts(await open())).map(({ sku }) => sku))).toEqual(new Set(['A', 'B']));

    await sendProducts(await open(), swap);
    expect([await read('Uno.xlsx'), await read('Dos.xlsx')]).toEqual(
      ['B', 'A'].map((sku) => [HEADINGS, [sku, 'Taza', 1000, 2]]),
    );
  }
});

test('a reader never sees half a file, and batches sent at once all arrive', async () => {
  const { channel, read } = await start();
  await sendProducts(channel, [MUG]);
  let isWriting = true;
  const batches = Array.from({ length: 20 }, (_, at) => sendProducts(channel, [{ ...MUG, sku: `S${at}` }]));
  const writing = Promise.all(batches).finally(() => (isWriting = false));
  while (isWriting) expect((await read())[1][0]).toBe('MUG');
  await writing;
  expect(await read()).toHaveLength(22);
});

test("a person's columns, rows and other files are kept", async () => {
  const { channel, read, write, dir } = await start();
  await write([
    ['Nota', ' Código '],
    ['frágil', 'MUG'],
    [null, null],
    ['suyo', 501],
  ]);
  await write([['Plantilla']], 'Plantilla.xlsx');
  writeFileSync(join(dir, '~$Hogar.xlsx'), 'lock');
  await sendProducts(channel, [MUG]);
  expect(await read()).toEqual([
    [...HEADINGS, 'Nota'],
    ['MUG', 'Taza', 1000, 2, 'frágil'],
    [501, null, null, null, 'suyo'],
  ]);
  expect(await sendProducts(channel, [{ ...MUG, category: 'Plantilla' }])).toMatchObject({ kind: 'misconfigured' });
  expect(await read('Plantilla.xlsx')).toEqual([['Plantilla']]);
});

test('a file that cannot be read whole is never overwritten', async () => {
  const { channel, write, dir } = await start();
  await write([HEADINGS, ['A'], ['A']]);
  expect((await sendProducts(channel, [MUG])).reason).toContain('row 3: the SKU is repeated');
  writeFileSync(join(dir, 'Hogar.xlsx'), 'not a workbook');
  expect(await sendProducts(channel, [MUG])).toMatchObject({
    kind: 'misconfigured',
    reason: expect.stringContaining('Hogar.xlsx'),
  });
  expect(readFileSync(join(dir, 'Hogar.xlsx'), 'utf8')).toBe('not a workbook');
});

test.each(['Foto', null])('two columns with the heading %j are not merged into one', async (heading) => {
  const { channel, read, write } = await start();
  const rows = [
    [...HEADINGS, heading, heading, 'Nota'],
    ['OLD', 'Vaso', 500, 1, 'front.jpg', 'back.jpg', 'x'],
  ];
  await write(rows);
  expect(await sendProducts(channel, [MUG])).toMatchObject({
    kind: 'misconfigured',
    reason: expect.stringContaining('column 5'),
  });
  expect(await read()).toEqual(rows);
});

test("a person's SKU with leading zeros keeps them, and a formula without its result is never dropped", async () => {
  const { channel, read, write } = await start();
  await write([HEADINGS, [{ value: 7, type: Number, format: '000' }, 'Vaso', 500, 1]]);
  await sendProducts(channel, [{ ...MUG, sku: '007' }]);
  expect(await read()).toEqual([HEADINGS, ['007', 'Taza', 1000, 2]]);
  await write([HEADINGS, ['OLD', 'Vaso', { type: 'Formula', value: '2*250' }, 1]]);
  expect(await sendProducts(channel, [MUG])).toMatchObject({ reason: expect.stringContaining('not been calculated') });
});

test('an overlong cell or a failing column refuses only its product', async () => {
  const { channel } = await start({ ...COLUMNS, Texto: 'description', Peso: 'grams / 1000' });
  const outcomes = await sendProducts(channel, [
    { ...MUG, sku: 'A', description: 'x'.repeat(32_768) },
    { ...MUG, sku: 'B', grams: 'many' },
    MUG,
  ]);
  expect(kindsOf(outcomes)).toEqual(['invalid', 'invalid', 'done']);
});

test('checking the connection makes no folder, and finds one that cannot be made', async () => {
  const { channel, dir, baseDir } = await start();
  await channel.checkConnection(new AbortableCall());
  expect(existsSync(dir)).toBe(false);
  writeFileSync(dir, '');
  const blocked = await createRole('umarket', 'destination', { dir: 'out/inner', columns: COLUMNS }, { baseDir });
  await expect(blocked.checkConnection(new AbortableCall())).rejects.toThrow('ENOTDIR');
  expect(await sendProducts(blocked, [MUG])).toMatchObject({ kind: 'misconfigured' });
});
