import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';

async function lookUp(path, answer, options = {}) {
  const server = await serveHttp(() => answer);
  const source = await createRole('http', 'lookup', { url: server.url + path, ...options });
  const values = await source.fetch(['1', 'B&C'].slice(0, source.batchSize), new AbortableCall());
  return { values: Object.fromEntries(values), asked: server.requests.map(({ url }) => url.pathname + url.search) };
}

const list = { items: 'prices', key: 'sku', value: 'amount' };

test('many keys take one request', async () => {
  const prices = [
    { sku: 'B&C', amount: 0 },
    { sku: 1, amount: 9 },
    { sku: 'other', amount: 5 },
  ];
  expect(await lookUp('/?skus={keys}', { body: { prices } }, list)).toEqual({
    values: { 1: 9, 'B&C': 0 },
    asked: ['/?skus=1,B%26C'],
  });
});

test.each([
  ['/?skus={keys}', { body: { 1: 9, 'B&C': null } }, {}, { 1: 9 }],
  ['/?skus={keys}', { body: { prices: [] } }, list, {}],
  ['/', { body: [{ sku: 1 }] }, { body: { skus: '{keys}' }, key: 'sku' }, { 1: { sku: 1 } }],
  ['/{key}', { body: { amount: 9 } }, { value: 'amount' }, { 1: 9 }],
  ['/{key}', { body: '9.5' }, {}, { 1: 9.5 }],
  ['/{key}', { status: 404 }, { absent: 404 }, {}],
])('%s answered with %j', async (path, answer, options, values) => {
  expect((await lookUp(path, answer, options)).values).toEqual(values);
});

test.each([
  ['/{key}', { status: 404 }, {}, 'HTTP 404'],
  ['/{key}', { body: { error: 'busy' } }, { value: 'amount' }, 'has no value at "amount"'],
  ['/?skus={keys}', { body: { error: 'busy' } }, {}, 'none of the keys'],
  ['/?skus={keys}', { body: { error: 'busy' } }, list, 'no list at "prices"'],
  ['/?skus={keys}', { body: [{ sku: 1 }] }, {}, 'a field per key'],
  ['/?skus={keys}', { body: { prices: [{ sku: 1, amount: 9 }], has_more: true } }, list, 'one page of several'],
  ['/', {}, {}, 'either {keys} or {key}'],
])('%s answered with %j is a failure, not "no value"', async (path, answer, options, words) => {
  await expect(lookUp(path, answer, options)).rejects.toThrow(words);
});
