import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openRecordFile } from '../../src/io/files/index.ts';
import { compareFiles } from '../../src/recovery/reconcile/files.ts';
import { testApp } from '../support/app.ts';
import { scratchDir } from '../support/scratch.ts';

function saved(content) {
  const path = join(scratchDir(), 'orders.csv');
  writeFileSync(path, content);
  return path;
}

const SHOPIFY = `Name,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem sku,Notes,Id
#1001,ana@example.com,paid,24.60,2027-01-04 06:30:00 -0300,1,MUG,,5001
#1001,ana@example.com,,,2027-01-04 06:30:00 -0300,2,CUP,,
#1001,ana@example.com,,,2027-01-04 06:30:00 -0300,1,POT,,
#1002,ana@example.com,paid,10.00,2027-01-04 06:40:00 -0300,1,MUG,gift,5002
`;
const INVOICES = 'Name,Id,Total\n#1001,5001,24.6\n#1002,5002,10\n';

const compare = async (first, second, options) => (await compareFiles(saved(first), saved(second), options)).counts;
const recordsOf = async (content, options) =>
  (await Array.fromAsync((await openRecordFile(saved(content), options)).pages())).flatMap(({ records }) => records);

test.each(['Name', 'id'])('an order with several lines is one record when compared by %s', async (key) => {
  const fine = { matched: 2, duplicated: 0, mismatched: 0, missing: 0 };
  expect(await compare(SHOPIFY, INVOICES, { key, amount: 'Total' })).toMatchObject(fine);
  expect(await compare(INVOICES, SHOPIFY, { key, amount: 'Total' })).toMatchObject(fine);
  const twice = `${SHOPIFY}${SHOPIFY.trim().split('\n').at(-1)}\n`;
  expect(await compare(twice, INVOICES, { key })).toMatchObject({ matched: 1, duplicated: 1 });
});

test('a duplicate or a row without its key is not taken for a line', async () => {
  expect(await compare('id,name,total\n1,Ana,5\n1,Ana,\n', 'id\n1\n', {})).toMatchObject({ duplicated: 1 });
  await expect(compare('id,sku,price\n1,A,5\n,B,\n', 'id\n1\n', {})).rejects.toThrow('line 3');
  await expect(compare(SHOPIFY.replace(',5002', ','), INVOICES, { key: 'Id' })).rejects.toThrow('line 5');
});

test('a no-break space is no difference, in a name, a key or a value', async () => {
  const copied = 'Order\u00a0no,name\nA\u00a01,Ana\u202fPeña\n';
  const counts = await compare(copied, 'Order no,name\nA 1,Ana Peña\n', { key: 'Order no', compare: ['name'] });
  expect(counts).toMatchObject({ matched: 1 });
});

test('a flow gets one job for each order with all its lines, unless its key is that of a line', async () => {
  const path = saved(SHOPIFY);
  const sent = { orders: [], lines: [] };
  const keeping = (list) => ({ idempotency: 'upsert', handler: (body) => void list.push(body) });
  const app = await testApp({
    sources: { shop: { list: { file: { path, time: '`Created at`' } } } },
    flows: {
      orders: { from: 'shop', key: 'body.Id', ...keeping(sent.orders), list: { file: path }, recordKey: 'Id' },
      lines: { key: '[body.Name, body.`Lineitem sku`]', ...keeping(sent.lines) },
    },
  });
  expect(await app.addFile('orders', path)).toMatchObject({ added: 2 });
  expect(await app.addFile('lines', path)).toMatchObject({ added: 4 });
  await app.drain();
  const first = sent.orders.find(({ Id }) => Id === 5001);
  expect(first).toMatchObject({ Total: 24.6, 'Created at': '2027-01-04T06:30:00-03:00' });
  expect(first.lines.map((line) => line['Lineitem sku'])).toEqual(['MUG', 'CUP', 'POT']);
  const { counts } = await app.recovery.reconcile('orders', { from: Date.parse('2027-01-04T09:00Z') });
  expect(counts).toMatchObject({ matched: 2, duplicated: 0, missing: 0 });
});

test('`groupBy` joins rows whatever they hold, also across pages', async () => {
  const rows = Array.from({ length: 12_000 }, (_, at) => `${at % 3 === 1 ? '' : Math.floor(at / 3)},thing ${at}\n`);
  const records = await recordsOf(`order,what\n${rows.join('')}`, { groupBy: 'order' });
  expect(records.map(({ order, lines }) => [order, lines.length])).toEqual(
    Array.from({ length: 4000 }, (_, at) => [at, 3]),
  );
});

test('a column that names no record does not make one record of the whole file', async () => {
  await expect(recordsOf(`order,what\n1,a\n${',b\n'.repeat(50_000)}`, { groupBy: 'order' })).rejects.toThrow(
    'line 2: the record that starts here has more than 50000 lines',
  );
});
