import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';

async function find(answer, options) {
  const server = await serveHttp(() => answer);
  const finder = await createRole('http', 'finder', { url: `${server.url}/invoices?order={key}`, ...options });
  return finder.find('501', new AbortableCall());
}

const items = 'invoices';
const invoice = { order_id: 501 };

test.each([
  [{ body: { invoices: [invoice, invoice] } }, { items }, [invoice, invoice]],
  [{ body: { invoices: [] } }, { items }, []],
  [{ body: [invoice] }, {}, [invoice]],
  [{ body: invoice }, { absent: 404 }, [invoice]],
  [{ status: 404 }, { absent: 404 }, []],
  [{ body: '[{"order_id":9007199254740993}]' }, {}, [{ order_id: 9007199254740993n }]],
])('answer %# gives its records', async (answer, options, records) => {
  expect(await find(answer, options)).toEqual(records);
});

test.each([
  [{ status: 404, body: { invoices: [] } }, { items }, 'HTTP 404'],
  [{ status: 500 }, { absent: 404 }, 'HTTP 500'],
  [{ status: 204 }, {}, 'not JSON'],
  [{ body: '<html>Sign in' }, { items }, 'not JSON'],
  [{ body: { data: [] } }, { items }, 'no list at "invoices". Its fields are: data.'],
  [{ body: { invoices: null } }, { items }, 'no list'],
  [{ body: {} }, {}, 'not a list'],
  [{}, { url: 'https://erp.example/invoices' }, 'does not use {key}'],
  [{}, { absent: 401 }, 'can mean absent'],
])('%j with %j is not "absent"', async (answer, options, words) => {
  await expect(find(answer, options)).rejects.toThrow(words);
});

test('the key can travel in a JSON body', async () => {
  const server = await serveHttp(({ text }) => ({ body: [JSON.parse(text)] }));
  const finder = await createRole('http', 'finder', { url: server.url, body: { where: { order: '{key}' } } });
  expect(await finder.find('5","x', new AbortableCall())).toEqual([{ where: { order: '5","x' } }]);
  expect(server.requests[0].method).toBe('POST');
});
