import { gzipSync } from 'node:zlib';
import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { freePort, serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';

async function setUp(answer, options = {}, context = {}) {
  const server = await serveHttp(typeof answer === 'function' ? answer : () => answer);
  const { path = '/in', ...rest } = typeof options === 'function' ? options(server.url) : options;
  const destination = await createRole('http', 'destination', { url: server.url + path, ...rest }, context);
  const deliver = (job = delivery('501', { id: 501 }), call = new AbortableCall()) =>
    destination.deliver(job, call).catch((error) => error.outcome);
  return { ...server, destination, deliver };
}

describe('the request', () => {
  test.each([
    [Buffer.from('{"id":1,"n":"A\\u0026B\\/C","p":1.50}'), { 'content-type': 'application/json' }],
    [gzipSync('{"id":1}'), { 'content-type': 'application/json', 'content-encoding': 'gzip' }],
    [Buffer.from('\ufeff{not json'), { 'content-type': 'application/json', 'x-github-event': 'push' }],
  ])('carries the stored bytes and headers (%#)', async (body, headers) => {
    const { deliver, requests } = await setUp(undefined);
    expect(await deliver(delivery('1', body, { headers }))).toEqual({ kind: 'done', status: 200 });
    expect(requests).toMatchObject([{ method: 'POST', body, headers }]);
  });

  test("has Refloat's own headers, never a sender's versions of them", async () => {
    const { deliver, requests } = await setUp(undefined, { auth: { bearer: 'token' } });
    const headers = { 'idempotency-key': 'theirs', 'refloat-callback': 'https://other.example', authorization: 'x' };
    await deliver(delivery('ñ\r\n1', '', { headers, attempt: 3, idempotencyKey: 'ours' }));
    expect(requests[0].headers).toMatchObject({
      'idempotency-key': 'ours',
      'refloat-key': '%C3%B1%0D%0A1',
      'refloat-attempt': '3',
      authorization: 'Bearer token',
    });
    expect(requests[0].headers['refloat-callback']).toBeUndefined();
  });

  test('fills placeholders, and is not sent when a value is missing', async () => {
    const headers = { 'X-Customer': '{body.name}', 'Idempotency-Key': '"{idempotencyKey}"', 'X-Version': 2 };
    const { deliver, requests } = await setUp(undefined, { path: '/orders/{key}', method: 'put', headers });
    expect(await deliver(delivery('1', { id: 1 }))).toEqual({ kind: 'invalid', reason: '{body.name} has no value.' });
    expect(await deliver(delivery('1', '{broken'))).toMatchObject({
      kind: 'invalid',
      reason: expect.stringContaining('The body cannot be read'),
    });
    expect(await deliver(delivery('..', { name: 'x' }))).toMatchObject({ kind: 'invalid' });
    await deliver(delivery('A/1', { name: '李' }));
    expect(requests).toMatchObject([
      { method: 'PUT', headers: { 'x-customer': '%E6%9D%8E', 'idempotency-key': '"idem-A/1"', 'x-version': '2' } },
    ]);
    expect(requests[0].url.pathname).toBe('/orders/A%2F1');
  });

  test('is signed so that the standardwebhooks package verifies it, under either secret', async () => {
    const sign = ['old secret', 'new secret'].map((text) => `whsec_${btoa(text)}`);
    const { deliver, requests } = await setUp(undefined, { sign });
    await deliver(delivery('1', { name: 'ñ' }, { headers: { 'webhook-id': 'theirs' } }));
    for (const secret of sign) {
      expect(new Webhook(secret).verify(requests[0].text, requests[0].headers)).toEqual({ name: 'ñ' });
    }
    expect(requests[0].headers['webhook-id']).toBe('idem-1');
  });
});

describe('the outcome', () => {
  const advice = (status, retry) => ({ status, headers: { 'stripe-should-retry': retry } });
  test.each([
    [{ status: 204 }, 'find', { kind: 'done' }],
    [{ status: 429, headers: { 'retry-after': '2' } }, 'find', { kind: 'unavailable', retryAfterMs: 2000 }],
    [{ status: 500 }, 'find', { kind: 'doubt' }],
    [{ status: 422, body: 'No tax number' }, 'find', { kind: 'invalid', reason: 'HTTP 422: No tax number' }],
    [{ status: 401 }, 'find', { kind: 'misconfigured' }],
    [{ status: 301, headers: { location: '/moved' } }, 'find', { kind: 'misconfigured' }],
    [{ status: 409 }, 'key', { kind: 'unavailable' }],
    [{ status: 409 }, 'find', { kind: 'invalid' }],
    [advice(400, 'true'), 'key', { kind: 'unavailable' }],
    [advice(409, 'false'), 'key', { kind: 'invalid' }],
    [advice(500, 'true'), 'key', { kind: 'doubt' }],
    [advice(500, 'false'), 'key', { kind: 'doubt', final: true }],
  ])('of %j under %s', async (answer, idempotency, expected) => {
    const { deliver, requests } = await setUp(answer, {}, { idempotency });
    expect(await deliver()).toMatchObject(expected);
    expect(requests).toHaveLength(1);
  });

  test('is "not sent" without a connection, and doubt after a reset', async () => {
    const closed = await setUp(undefined, { url: `http://127.0.0.1:${await freePort()}/` });
    expect(await closed.deliver()).toMatchObject({ kind: 'unavailable' });
    const reset = await setUp((_, response) => (response.destroy(), 'hang'));
    expect(await reset.deliver()).toMatchObject({ kind: 'doubt', stillWorking: true });
  });

  test.each([
    [{ success: 'body.ok = true' }, { body: { ok: true } }, 'done'],
    [{ success: 'body.ok = true' }, { body: { ok: false } }, 'doubt'],
    [{ success: 'body.ok = true' }, { body: '<html>Maintenance' }, 'doubt'],
    [{ success: 'body = "OK"' }, { body: 'OK' }, 'done'],
    [{ success: 'headers.x-saved = "1"' }, { headers: { 'x-saved': '1' } }, 'done'],
    [{ success: '$not($exists(body.error))' }, { status: 502, body: 'Bad gateway' }, 'doubt'],
    [{ success: '$not($exists(body.error))', maxReply: '10B' }, { body: { padding: 'x', error: 1 } }, 'doubt'],
    [{ success: 'status in [201, 409]' }, { status: 409 }, 'done'],
    [{ success: 'status in [201, 409]' }, { status: 503 }, 'unavailable'],
    [{ success: 'body.count + 1 > 0' }, { body: { count: 'many' } }, 'doubt'],
    [{ failed: 'body.errors' }, { body: { errors: ['No SKU'] } }, 'invalid'],
    [{ failed: 'body.errors' }, { body: { errors: [] } }, 'done'],
  ])('with %j and %j is %s', async (options, answer, kind) => {
    expect(await (await setUp(answer, options)).deliver()).toMatchObject({ kind });
  });

  test('comes even when the reply never ends', async () => {
    const endless = (_, response) => {
      const write = () => response.write(Buffer.alloc(65_536), (error) => error ?? write());
      write();
      return 'hang';
    };
    expect(await (await setUp(endless)).deliver()).toMatchObject({ kind: 'done', status: 200 });
  });

  test("keeps the destination's own timings", async () => {
    const call = new AbortableCall();
    const { deliver, port } = await setUp({ status: 500, headers: { 'server-timing': 'db;dur=53, db;dur=7' } });
    await deliver(undefined, call);
    expect(Object.fromEntries(call.spans)).toEqual({ 'server:db': 60, [`http:127.0.0.1:${port}`]: expect.any(Number) });
  });
});

describe('awaiting', () => {
  test('with a callback, a 2xx is only accepted', async () => {
    const { deliver, requests } = await setUp(undefined, {}, { callback: true });
    const callbackUrl = 'https://hooks.example/callbacks/1';
    expect(await deliver(delivery('1', {}, { callbackUrl }))).toMatchObject({ kind: 'accepted' });
    expect(requests[0].headers['refloat-callback']).toBe(callbackUrl);
  });

  const rules = { done: 'body.state = "done"', failed: 'body.state = "failed"', every: '2s' };
  const job = delivery('1', {});

  test.each([
    [{ body: { state: 'done' } }, { kind: 'done' }],
    [{ body: { state: 'failed' } }, { kind: 'invalid' }],
    [
      { body: { state: 'queued' }, headers: { 'retry-after': '30' } },
      { kind: 'accepted', pollAfterMs: 30_000 },
    ],
    [{ status: 404 }, { kind: 'accepted', receipt: 'a/1', reply: 'HTTP 404' }],
    [{ status: 500, body: { state: 'failed' } }, { kind: 'accepted' }],
    [{ body: '{"state":' }, { kind: 'accepted' }],
  ])('a poll that gets %j', async (answer, expected) => {
    const { deliver, destination, requests } = await setUp(
      ({ method }) => (method === 'POST' ? { status: 202, body: { task: 'a/1' } } : answer),
      (url) => ({ auth: { bearer: 'token' }, poll: { receipt: 'body.task', url: `${url}/tasks/{receipt}`, ...rules } }),
    );
    expect(await deliver(job)).toMatchObject({ kind: 'accepted', receipt: 'a/1', pollAfterMs: 2000 });
    expect(await destination.poll(job, 'a/1', new AbortableCall())).toMatchObject(expected);
    expect(requests[1].url.pathname).toBe('/tasks/a%2F1');
    expect(requests[1].headers.authorization).toBe('Bearer token');
  });

  test('a receipt may be an address, but only on the same host', async () => {
    let headers = { location: '/tasks/7' };
    const { deliver, destination, url } = await setUp(() => ({ status: 202, headers, body: { state: 'done' } }), {
      poll: { receipt: 'headers.location', ...rules },
    });
    const { receipt } = await deliver();
    expect(receipt).toBe(`${url}/tasks/7`);
    expect(await destination.poll(job, receipt, new AbortableCall())).toMatchObject({ kind: 'done' });
    headers = { location: (await serveHttp(() => {})).url };
    expect(await deliver()).toMatchObject({ kind: 'doubt', reason: expect.stringContaining('another host') });
    headers = {};
    expect(await deliver()).toMatchObject({ kind: 'doubt', reason: expect.stringContaining('no receipt') });
  });
});

describe('batches', () => {
  const jobs = [
    delivery('1', '{"id":1,"p":1.50}'),
    delivery('2', '{"id":9007199254740993}'),
    delivery('3', '{"id":3}'),
  ];
  async function send(answer, batch = {}, list = jobs) {
    const { destination, requests } = await setUp(answer, { batch: { size: 10, ...batch } });
    const outcomes = await destination.deliverBatch(list, new AbortableCall());
    return { requests, kinds: Array.isArray(outcomes) ? outcomes.map(({ kind }) => kind) : outcomes.kind };
  }

  test("are a list of the payloads' own bytes", async () => {
    const { requests, kinds } = await send(undefined, { field: 'orders' });
    expect(requests[0].text).toBe('{"orders":[{"id":1,"p":1.50},{"id":9007199254740993},{"id":3}]}');
    expect(kinds).toBe('done');
  });

  test('leave out a payload that is not JSON, and convert a form', async () => {
    const form = delivery('5', 'id=5', { headers: { 'content-type': 'application/x-www-form-urlencoded' } });
    const { requests, kinds } = await send(undefined, {}, [delivery('4', '{"id":4},{"id":666}'), form]);
    expect(requests[0].text).toBe('[{"id":"5"}]');
    expect(kinds).toEqual(['invalid', 'done']);
  });

  const perItem = { results: 'body', success: 'code = 200', retry: 'code = 429' };
  test.each([
    [{ status: 422 }, {}, 'invalid'],
    [{ status: 207 }, {}, 'doubt'],
    [{ body: [{ code: 200 }, { code: 400 }, { code: 429 }] }, perItem, ['done', 'invalid', 'unavailable']],
    [{ body: [{ code: 200 }] }, perItem, 'doubt'],
    [{ body: {} }, perItem, 'doubt'],
    [
      {
        body: [
          { id: 3, code: 400 },
          { id: 1, code: 200 },
        ],
      },
      { ...perItem, key: 'id' },
      ['done', 'doubt', 'invalid'],
    ],
  ])('answered with %j', async (answer, batch, expected) => {
    expect((await send(answer, batch)).kinds).toEqual(expected);
  });
});

test.each([
  [{ batch: { size: 5 } }, { idempotency: 'key' }, 'idempotency: key'],
  [{ batch: { size: 5 } }, { callback: true }, 'with callback'],
  [{ batch: { size: 5 }, url: 'https://erp.example/{key}' }, {}, 'with {key}'],
  [{ batch: { size: 5, results: 'body' } }, {}, 'needs both'],
  [{ success: 'ok = true' }, {}, 'reads nothing from the reply'],
  [{ headers: { 'Content-Length': '5' } }, {}, 'manages this header'],
  [{ sign: 'not base64!' }, {}, 'not a Standard Webhooks secret'],
  [{ poll: { receipt: 'body.id', done: 'body.done', url: 'https://other.example/{receipt}' } }, {}, 'same host'],
])('%j with %j is refused', async (options, context, words) => {
  const made = createRole('http', 'destination', { url: 'https://erp.example/', ...options }, context);
  await expect(made).rejects.toThrow(words);
});
