import { expect, test, vi } from 'vitest';
import { delivery } from '../../../test/support/connector.ts';
import { DONE } from '../../core/outcome.ts';
import { deliverProducts, invalid, packBySize } from './deliver.ts';

const jobsOf = (...payloads) => payloads.map((payload) => delivery('key', payload));

test('unreadable jobs fail alone, and parts of one product are sent as one', async () => {
  const send = vi.fn(async () => [DONE, invalid('No')]);
  const price = { sku: 'A', price: 5, extras: { algolia: { a: 1 } } };
  const stock = { sku: 'A', stock: 2, extras: { algolia: { b: 2 } } };
  const outcomes = await deliverProducts(jobsOf(price, '{"sku":', { sku: 'B' }, stock), send);
  expect(outcomes.map(({ kind }) => kind)).toEqual(['done', 'invalid', 'invalid', 'done']);
  expect(send.mock.calls[0][0]).toEqual([
    { sku: 'A', price: 5, stock: 2, extras: { algolia: { a: 1, b: 2 } } },
    { sku: 'B' },
  ]);
});

test('a refusal of the whole batch stays one, for the engine to halve', async () => {
  expect(await deliverProducts(jobsOf({ sku: 'A' }, { sku: 'B' }), async () => invalid('No'))).toEqual(invalid('No'));
});

test('runs stay within the limit, and an item over it goes alone', () => {
  expect(packBySize([4, 6, 1, 20, 3], 10, (size) => size)).toEqual([[4, 6], [1], [20], [3]]);
});
