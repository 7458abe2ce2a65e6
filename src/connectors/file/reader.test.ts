import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';

const ORDERS = 'id;at\n1;02.01.2027 22:59\n2;02.01.2027 23:00\n3;03.01.2027 00:00\n4;03.01.2027 00:01\n';
const window = { from: Date.parse('2027-01-02T22:00Z'), to: Date.parse('2027-01-02T23:00Z') };

async function list(content, options) {
  const baseDir = scratchDir();
  writeFileSync(join(baseDir, 'orders.csv'), content);
  const reader = await createRole('file', 'reader', options, { baseDir });
  const ids = [];
  for await (const { records } of reader.read(window, new AbortableCall())) ids.push(...records.map(({ id }) => id));
  return { windowed: reader.windowed, ids };
}

test('without a time field it lists everything, and says so', async () => {
  expect(await list(ORDERS, 'orders.csv')).toEqual({ windowed: false, ids: [1, 2, 3, 4] });
});

test('with one it lists the window, both ends included', async () => {
  const options = { path: 'orders.csv', time: 'at', timezone: 'Europe/Madrid' };
  expect(await list(ORDERS, options)).toEqual({ windowed: true, ids: [2, 3] });
});

test('a record without a time stops the read and is named', async () => {
  await expect(list(`${ORDERS}5;\n`, { path: 'orders.csv', time: 'at' })).rejects.toThrow(
    'orders.csv, line 6: at is empty.',
  );
});
