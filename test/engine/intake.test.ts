import { createHmac } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { bothStores, testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const SECRET = 'shopsecret0123';
const signed = (body, more = {}) => ({
  'x-wc-webhook-signature': createHmac('sha256', SECRET).update(body).digest('base64'),
  ...more,
});

describe.each(bothStores())('intake on $kind', ({ location }) => {
  async function shop(flow = {}, { webhook = {}, answer = () => {}, flows = {} } = {}) {
    const erp = await serveHttp(answer);
    const app = await testApp({
      store: location(),
      sources: { shop: { webhook: { provider: 'woocommerce', secret: SECRET, ...webhook } } },
      destinations: { erp: { http: { url: erp.url }, idempotency: 'key' } },
      flows: { orders: { from: 'shop', to: 'erp', key: 'body.id', ...flow }, ...flows },
    });
    async function send(order, headers = {}) {
      const body = typeof order === 'string' || order instanceof Uint8Array ? order : JSON.stringify(order);
      return (await app.post('shop', body, signed(body, headers))).status;
    }
    const sent = async () => (await app.drain(), erp.requests.map(({ text }) => text));
    return { app, erp, send, sent };
  }

  test('a ping gets exactly 200 and no job, and an unsigned order a counted 401', async () => {
    const { app } = await shop();
    expect(
      (await app.post('shop', 'webhook_id=12', { 'content-type': 'application/x-www-form-urlencoded' })).status,
    ).toBe(200);
    expect((await app.post('shop', { id: 1 })).status).toBe(401);
    await app.advance('1s');
    expect(await app.status()).toMatchObject({ flows: { orders: { accepted: 0 } }, sources: { shop: { forged: 1 } } });
  });

  test('twenty orders during an outage are all accepted and all delivered later', async () => {
    let isDown = true;
    const delivered = [];
    const { app, send } = await shop(
      {},
      { answer: ({ text }) => (isDown ? { status: 503 } : void delivered.push(JSON.parse(text).id)) },
    );
    for (let id = 0; id < 20; id++) expect(await send({ id })).toBe(200);
    await app.advance('5m');
    isDown = false;
    await app.advance('2m');
    expect(delivered.toSorted((a, b) => a - b)).toEqual([...Array(20).keys()]);
  });

  test('the key decides, not the delivery id', async () => {
    const { app, send, sent } = await shop();
    for (const [id, delivery] of [
      [501, 'a'],
      [501, 'b'],
      [501, 'c'],
      [502, 'd'],
      [503, 'd'],
    ]) {
      expect(await send({ id }, { 'x-wc-webhook-delivery-id': delivery })).toBe(200);
    }
    expect(await sent()).toHaveLength(3);
    expect(await app.counts('orders')).toMatchObject({ accepted: 5, done: 3, duplicates: 2, conflicts: 0 });
  });

  test('bodies go on byte for byte, with event headers and without credentials', async () => {
    const { erp, send, sent } = await shop({ key: 'hash' });
    const json = String.raw`{"id":1,"n":"A\u0026B\/C","p":1.50}`;
    const binary = Buffer.from([0xff, 0, 0xfe, 10]);
    await send(json, { 'x-wc-webhook-topic': 'order.created', authorization: 'Bearer theirs', cookie: 'a=b' });
    await sent();
    await send(binary, { 'content-type': 'application/octet-stream' });
    await send('\ufeffcafé', { 'content-type': 'text/plain' });
    await sent();
    expect(erp.requests.map(({ body }) => body.toString('hex')).sort()).toEqual(
      [json, binary, '\ufeffcafé'].map((body) => Buffer.from(body).toString('hex')).sort(),
    );
    expect(erp.requests[0].headers['x-wc-webhook-topic']).toBe('order.created');
    expect(JSON.stringify(erp.requests[0].headers)).not.toMatch(/theirs|cookie|signature/);
  });

  test('integers above 2^53 stay exact in keys, filters and transforms', async () => {
    const { app, send, sent } = await shop({
      filter: 'body.id != 9007199254740994',
      transform: '{"n": body.id, "text": $string(body.id), "ref": "#" & body.id}',
    });
    for (const id of ['9007199254740992', '9007199254740993', '9007199254740994']) await send(`{"id":${id}}`);
    expect((await sent()).sort()).toEqual(
      ['9007199254740992', '9007199254740993'].map((id) => `{"n":${id},"text":"${id}","ref":"#${id}"}`),
    );
    expect((await app.jobs({ flow: 'orders', key: '9007199254740993' })).items).toHaveLength(1);
  });

  test('a failed write is a 503, and the repeat is new', async () => {
    const { app, send, sent } = await shop();
    vi.spyOn(app.engine.store, 'add').mockRejectedValueOnce(new Error('disk full'));
    expect([await send({ id: 1 }), await send({ id: 1 })]).toEqual([503, 200]);
    expect(await sent()).toHaveLength(1);
    expect(await app.counts('orders')).toMatchObject({ done: 1, duplicates: 0 });
  });

  test('a filtered event does not use up its key', async () => {
    const { app, send, sent } = await shop({ filter: 'body.status = "paid"' });
    for (const status of ['pending', 'pending', 'paid']) await send({ id: 501, status });
    expect(await sent()).toEqual(['{"id":501,"status":"paid"}']);
    expect(await app.counts('orders')).toMatchObject({ accepted: 3, filtered: 1, duplicates: 1, done: 1 });
  });

  test('501 and "501" are one key, and the other content is kept as a conflict', async () => {
    const { app, send, sent } = await shop();
    for (const id of [501, '501', '501']) await send({ id });
    expect(await sent()).toEqual(['{"id":501}']);
    const [conflict, ...others] = (await app.jobs({ flow: 'orders', state: 'conflict' })).items;
    expect([(await app.job(conflict.id)).body, others]).toEqual(['{"id":"501"}', []]);
    expect(await app.counts('orders')).toMatchObject({ accepted: 3, duplicates: 2, conflicts: 1 });
  });

  test('new content takes over from a job that is dead for its data, under a new Idempotency-Key', async () => {
    const { app, erp, send, sent } = await shop(
      {},
      { answer: ({ text }) => (text.includes('-') ? { status: 422 } : {}) },
    );
    for (const total of [-5, -5, 5]) await send({ id: 1, total }).then(sent);
    expect(new Set(erp.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(2);
    expect(await app.counts('orders')).toMatchObject({ accepted: 3, done: 1, dead: 0, superseded: 1, duplicates: 1 });
  });

  test('an authentic event is never refused for its content', async () => {
    const { app, send, sent } = await shop();
    const unusable = [
      '{"no":"id"}',
      '{"id":',
      '',
      '{"id":{"a":1}}',
      '{"id":" "}',
      '{"id":1e400}',
      `${'['.repeat(100_000)}1234567890123456789`,
    ];
    const odd = [
      String.raw`{"id":"a\u0000b"}`,
      String.raw`{"id":"\ud800"}`,
      JSON.stringify({ id: 'x'.repeat(50_000) }),
      JSON.stringify({ id: '😀'.repeat(390) }),
    ];
    for (const body of [...unusable, ...odd]) expect(await send(body)).toBe(200);
    expect((await sent()).sort()).toEqual(odd.toSorted());
    const { items } = await app.jobs({ flow: 'orders', letter: 'pending', oldestFirst: true });
    expect(await Promise.all(items.map(async ({ id }) => (await app.job(id)).body))).toEqual(unusable);
    expect(items[0].reason).toBe('No key: body.id is missing.');
  });

  test('a body is parsed only when an expression reads it', async () => {
    const { send, sent } = await shop({ key: 'headers.x-wc-webhook-topic' });
    await send('{not json', { 'x-wc-webhook-topic': 'a' });
    expect(await sent()).toEqual(['{not json']);
  });

  test('fan-out and split', async () => {
    const lines = { from: 'shop', to: 'erp', split: 'body.lines', key: 'body.sku', filter: 'body.quantity > 0' };
    const { app, send, sent } = await shop({ transform: '{"order": body.id}' }, { flows: { lines } });
    await send({ id: 1, lines: [{ sku: 'A', quantity: 1 }, { sku: 'B', quantity: 0 }, { quantity: 2 }] });
    await send({ id: 2, lines: [] });
    await send({ id: 3 });
    expect((await sent()).sort()).toEqual(['{"order":1}', '{"order":2}', '{"order":3}', '{"sku":"A","quantity":1}']);
    expect(await app.counts('lines')).toMatchObject({ done: 1, filtered: 3, dead: 1 });
  });

  test('a body past the limit is refused, also after unpacking', async () => {
    const { app, erp, send, sent } = await shop({}, { webhook: { maxBody: '10KB' } });
    const large = JSON.stringify({ id: 1, pad: 'x'.repeat(20_000) });
    const gzip = { 'content-encoding': 'gzip' };
    expect([await send(large), await send(gzipSync(large), gzip), await send(gzipSync('{"id":2}'), gzip)]).toEqual([
      413, 413, 200,
    ]);
    await sent();
    expect(erp.requests).toMatchObject([{ body: gzipSync('{"id":2}'), headers: gzip }]);
    await app.advance('1s');
    expect((await app.status()).sources.shop).toMatchObject({ tooLarge: 2, received: 1 });
  });

  test('payloads go after 30 days and keys after 400, but open work stays', async () => {
    const { app, send, sent } = await shop({}, { answer: ({ text }) => (text.includes('bad') ? { status: 422 } : {}) });
    for (const order of [{ id: 1 }, { id: 1, other: true }, { id: 2, bad: true }]) await send(order);
    await sent();
    await app.advance('29d');
    expect((await app.job(1)).body).toBe('{"id":1}');
    await app.advance('2d');
    expect(await app.job(1)).toMatchObject({ body: null, kept: 'pruned', state: 'done', tries: [] });
    await send({ id: 1 });
    expect(await app.counts('orders')).toMatchObject({ done: 1, duplicates: 2, conflicts: 0, openLetters: 1 });
    await app.advance('370d');
    await send({ id: 1 });
    expect(await sent()).toHaveLength(3);
    expect((await app.job(3)).body).toBe('{"id":2,"bad":true}');
  });
});
