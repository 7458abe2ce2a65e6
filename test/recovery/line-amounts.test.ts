import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareFiles } from '../../src/recovery/reconcile/files.ts';
import { scratchDir } from '../support/scratch.ts';

function compare(orders: string, books: string) {
  const paths = [orders, books].map((text, at) => {
    const path = join(scratchDir(), `${at}.csv`);
    writeFileSync(path, text);
    return path;
  });
  return compareFiles(...paths, { key: 'Pedido=order', amount: 'Total=amount', format: { groupBy: 'Pedido' } });
}

test("rows that each have their own amount are not taken for the first one's", async () => {
  const comparing = compare('Pedido,SKU,Total\n1,A,10.00\n1,B,20.00\n', 'order,amount\n1,10.00\n');
  await expect(comparing).rejects.toThrow(/differ in Total/);
});

test('only the source is grouped, so a doubled invoice shows', async () => {
  const orders = 'Pedido,SKU,Total\n1,A,30.00\n1,B,30.00\n2,C,5.00\n';
  const { counts } = await compare(orders, 'order,amount\n1,30.00\n2,5.00\n2,5.00\n');
  expect(counts).toMatchObject({ matched: 1, duplicated: 1 });
});
