import { describe, expect, test } from 'vitest';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';

const call = new AbortableCall();
const job = delivery('501', { id: 501 });
const said = (status, message) => ({ status, body: { code: status, message } });
const STARTING = { body: 'n8n is starting up. Please wait', headers: { 'content-type': 'text/html' } };
const STARTED = { body: { message: 'Workflow was started' } };
const INACTIVE = said(404, 'The requested webhook "POST x" is not registered.');

async function setUp(answer, options = {}, context = {}) {
  const server = await serveHttp(typeof answer === 'function' ? answer : () => answer);
  const n8n = await createRole('n8n', 'destination', { url: `${server.url}/webhook/x`, ...options }, context);
  return { n8n, requests: server.requests };
}

test.each([
  [STARTING, 'unavailable'],
  [{ status: 404, body: '<!DOCTYPE html><pre>Cannot POST /webhook/x</pre>' }, 'unavailable'],
  [{ status: 404, body: '404 page not found' }, 'unavailable'],
  [INACTIVE, 'unavailable'],
  [said(503, 'Database is not ready!'), 'unavailable'],
  [said(404, 'This webhook is not registered for POST requests. Did you mean to make a GET request?'), 'misconfigured'],
  [said(500, 'Unused Respond to Webhook node found in the workflow'), 'misconfigured'],
  [{ status: 403, body: 'Authorization data is wrong!' }, 'misconfigured'],
  [said(422, 'Failed to parse request body'), 'invalid'],
  [said(404, 'No such customer'), 'invalid'],
  [said(500, 'Error in workflow'), 'doubt'],
  [said(500, 'No item to return was found'), 'doubt'],
  [{ status: 524 }, 'doubt'],
  [{ body: { saved: true } }, 'done'],
])('%j is %s', async (answer, kind) => {
  const { n8n } = await setUp(answer);
  expect(await n8n.deliver(job, call)).toMatchObject({ kind });
});

test('a bare start is kept as such', async () => {
  const deliver = async (answer, context) => (await setUp(answer, {}, context)).n8n.deliver(job, call);
  expect(await deliver(STARTED)).toEqual({ kind: 'done', status: 200, reply: '{"message":"Workflow was started"}' });
  expect(await deliver({ body: { customer: 'Ana' } })).toMatchObject({ kind: 'done', status: 200 });
  expect(await deliver(STARTED, { callback: true })).toMatchObject({ kind: 'accepted', status: 200, receipt: '' });
  expect(await deliver(STARTING, { callback: true })).toMatchObject({ kind: 'unavailable' });
});

test('the token is sent, by an agent that n8n does not take for a bot', async () => {
  const { n8n, requests } = await setUp(undefined, { token: 'hunter2' });
  await n8n.deliver(job, call);
  expect(requests[0].headers['refloat-token']).toBe('hunter2');
  expect(requests[0].headers['user-agent']).not.toMatch(/bot/i);
  expect(n8n.idempotency).toBeUndefined();
});

test('a body that n8n would fail on is not sent', async () => {
  const { n8n, requests } = await setUp(undefined);
  const outcome = await n8n.deliver(delivery('1', 'é'.repeat(2 ** 23 + 1)), call);
  expect(outcome).toMatchObject({ kind: 'invalid', reason: expect.stringContaining('N8N_PAYLOAD_SIZE_MAX') });
  expect(requests).toEqual([]);
});

test.each([
  [{ url: 'https://n8n.example/webhook-test/x' }, 'test address'],
  [{ url: 'https://n8n.example/workflow/abc' }, 'the n8n editor'],
  [{ url: 'https://n8n.example/webhook/{key}', table: true }, 'without placeholders'],
])('%j is refused', async (options, words) => {
  await expect(createRole('n8n', 'destination', options)).rejects.toThrow(words);
});

describe('with the table', () => {
  const row = (id, status, more) => ({ id, key: '501', status, execution: `${id}`, createdAt: '2027-01-04', ...more });
  const withTable = async (answer) => (await setUp(answer, { table: true })).n8n;

  test('a job is accepted only by the example workflow', async () => {
    const n8n = await withTable({ status: 202, body: { execution: '7' } });
    expect(n8n).toMatchObject({ idempotency: 'find', recordKey: 'key' });
    expect(await n8n.deliver(job, call)).toMatchObject({ kind: 'accepted', receipt: '7' });
    expect(await (await withTable(STARTED)).deliver(job, call)).toMatchObject({ kind: 'doubt' });
  });

  test('a run that starts again has the same Idempotency-Key, for the workflow to pass on', async () => {
    const { n8n, requests } = await setUp({ body: { execution: '7' } }, { table: true });
    for (const each of [job, { ...job, idempotencyKey: 'next generation' }, delivery('502', {})])
      await n8n.deliver(each, call);
    const [first, again, other] = requests.map(({ headers }) => headers['idempotency-key']);
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });

  test('a poll looks at its own run, and a look-up at the runs that succeeded', async () => {
    const n8n = await withTable({
      body: { rows: [row(1, 'failed', { reason: 'No SKU' }), row(2, 'retry'), row(3, 'done')] },
    });
    expect(await Promise.all(['1', '2', '3', '4'].map((receipt) => n8n.poll(job, receipt, call)))).toMatchObject([
      { kind: 'invalid', reason: 'No SKU' },
      { kind: 'doubt' },
      { kind: 'done' },
      { kind: 'accepted', receipt: '4' },
    ]);
    expect(await n8n.finder.find('501', call)).toMatchObject([{ id: 3 }]);
  });

  test.each([STARTING, STARTED, INACTIVE, { body: '' }])('%j never means absent', async (answer) => {
    const n8n = await withTable(answer);
    await expect(n8n.finder.find('501', call)).rejects.toThrow('/webhook/x');
    expect(await n8n.poll(job, '1', call)).toMatchObject({ kind: 'accepted' });
  });

  test('the list is read page by page, and a page that repeats is an error', async () => {
    const rows = [row(1, 'done'), row(2, 'failed'), row(3, 'failed'), row(5, 'done')];
    async function idsFrom(answer) {
      const ids = [];
      for await (const page of (await withTable(answer)).reader.read({}, call))
        ids.push(...page.records.map(({ id }) => id));
      return ids;
    }
    const onePerPage = ({ url }) => ({
      body: { rows: rows.filter(({ id }) => id > url.searchParams.get('after')).slice(0, 1) },
    });
    expect(await idsFrom(onePerPage)).toEqual([1, 5]);
    await expect(idsFrom({ body: { rows } })).rejects.toThrow('out of order');
  });
});
