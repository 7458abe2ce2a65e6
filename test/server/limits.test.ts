import { tracingChannel } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { compileExpression } from '../../src/core/expression.ts';
import { toKey } from '../../src/core/key.ts';
import { openListeners } from '../../src/server/listeners.ts';
import { testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';

const MB = 1024 * 1024;

/** A real server with a small heap and two sources. It only receives, so that what is tested is its door. */
async function cappedServer() {
  const source = { webhook: { provider: 'none' } };
  const site = project(
    {
      admin: false,
      sources: { shop: source, crm: source },
      destinations: { erp: { http: { url: 'http://127.0.0.1:1' }, idempotency: 'upsert' } },
      flows: { orders: { from: 'shop', to: 'erp', key: 'body.id' }, leads: { from: 'crm', to: 'erp', key: 'body.id' } },
    },
    { NODE_OPTIONS: '--max-old-space-size=256' },
  );
  const { listen } = await site.serve('--role', 'intake');

  async function post(to: string, body, headers = {}) {
    const request = { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } };
    const reply = await fetch(`${listen}/hooks/${to}`, request);
    return { status: reply.status, ...(await reply.json()) };
  }

  /** Begins a request, and leaves its body to the caller. */
  function begin(header: string) {
    const socket = connect(Number(new URL(listen).port), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    socket.write(`POST /hooks/shop HTTP/1.1\r\nhost: localhost\r\n${header}\r\n\r\n`);
    return socket;
  }
  return { site, post, begin };
}

const answerOn = async (socket) => String((await once(socket, 'data'))[0]);

test('a body past the limit is refused before it has all been sent, declared, streamed or packed', async () => {
  const { post, begin, site } = await cappedServer();
  expect(await answerOn(begin(`content-length: ${10_000 * MB}`))).toMatch(/^HTTP\/1.1 413.*larger than 25 ?MB/s);
  const streamed = begin('transfer-encoding: chunked');
  streamed.write(`${(1000 * MB).toString(16)}\r\n`);
  streamed.write(Buffer.alloc(27 * MB));
  expect(await answerOn(streamed)).toMatch(/^HTTP\/1.1 413/);
  const gigabyte = Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(10 * MB))));
  expect(await post('shop', gigabyte, { 'content-encoding': 'gzip' })).toMatchObject({ status: 413 });
  expect(await answerOn(begin(`x-padding: ${'x'.repeat(100_000)}`))).toMatch(/^HTTP\/1.1 431/);
  expect(await post('shop', '{"id":1}')).toMatchObject({ status: 200 });
  expect((await site.json('status')).flows.orders.accepted).toBe(1);
});

test('JSON past the limits is kept as a dead letter that says why, and JSON within them is read', async () => {
  const { post, site } = await cappedServer();
  const values = [
    `${'['.repeat(8e6)}${']'.repeat(8e6)}`,
    `[${'{},'.repeat(6e6)}{}]`,
    '7'.repeat(5e6),
    `${'['.repeat(1000)}${']'.repeat(1000)}`,
    `"${'[x'.repeat(8e6)}"`,
  ];
  for (const [at, value] of values.entries()) {
    expect(await post('shop', `{"id":1234567890123456789${at},"value":${value}}`)).toMatchObject({ status: 200 });
  }
  const { items } = await site.json('jobs', 'list', 'orders');
  expect(items.reverse().map(({ state, key, reason }) => (state === 'dead' ? reason : key))).toEqual([
    expect.stringContaining('nested more than 2,000 deep'),
    expect.stringContaining('more than 1,000,000 objects and lists'),
    expect.stringContaining('more than 1000 digits'),
    '12345678901234567893',
    '12345678901234567894',
  ]);
});

test('a flood that unpacks to more than the heap is all taken, while another source is served', async () => {
  const { post } = await cappedServer();
  const packed = gzipSync(JSON.stringify({ id: 1, padding: 'x'.repeat(12 * MB) }));
  const statuses = [];
  const firstAnswer = Promise.withResolvers<void>();
  let isOtherServed = false;
  // The flood lasts until the other source has its answer, so one that had to wait for the flood would wait for ever.
  const flood = Array.from({ length: 30 }, async () => {
    while (!isOtherServed) {
      statuses.push((await post('shop', packed, { 'content-encoding': 'gzip' })).status);
      firstAnswer.resolve();
    }
  });
  await Promise.race([firstAnswer.promise, ...flood]);
  const other = await post('crm', '{"id":1}').finally(() => (isOtherServed = true));
  await Promise.all(flood);
  expect(other).toMatchObject({ status: 200 });
  expect(new Set(statuses)).toEqual(new Set([200]));
});

test('senders that stall half-way keep neither another source nor their own waiting', async () => {
  const { post, begin } = await cappedServer();
  const most = Buffer.alloc(23 * MB);
  const stalled = [];
  for (const fitsTheBudget of [true, true, false, false]) {
    const socket = begin(`content-length: ${24 * MB}`).resume();
    const written = new Promise((resolve) => socket.write(most, resolve));
    if (fitsTheBudget) await written;
    stalled.push(socket);
  }
  const firstCutOff = new Promise((resolve) => stalled[0].on('close', resolve));
  expect(await post('crm', '{"id":1}')).toMatchObject({ status: 200 });
  expect(await post('shop', '{"id":1}')).toMatchObject({ status: 200 });
  expect(await post('shop', JSON.stringify({ id: 2, padding: 'x'.repeat(20 * MB) }))).toMatchObject({ status: 200 });
  await firstCutOff;
});

test('a request whose headers take 20 seconds, or whose body takes 120, is answered 408', async () => {
  const app = await testApp({
    sources: { shop: { webhook: { provider: 'none' } } },
    flows: { orders: { from: 'shop', key: 'body.id', idempotency: 'upsert', handler() {} } },
  });
  // Node times these by a clock that cannot be moved, so the server's limits are cut to a thousandth as it starts.
  const limits = [];
  function asyncStart({ server }) {
    limits.push(server.headersTimeout, server.requestTimeout);
    for (const name of ['headersTimeout', 'requestTimeout', 'connectionsCheckingInterval']) server[name] /= 1000;
  }
  const listening = tracingChannel('net.server.listen').asyncStart;
  listening.subscribe(asyncStart);
  const listeners = await openListeners(app.context, { hooks: { host: '127.0.0.1', port: 0 }, admin: undefined });
  listening.unsubscribe(asyncStart);
  onTestFinished(() => listeners.close());
  expect(limits).toEqual([20_000, 120_000]);

  for (const rest of ['', 'content-length: 100\r\n\r\n{"id":1}']) {
    const socket = connect(listeners.addresses.hooks.port, '127.0.0.1');
    socket.write(`POST /hooks/shop HTTP/1.1\r\nhost: localhost\r\n${rest}`);
    expect(await answerOn(socket)).toMatch(/^HTTP\/1.1 408/);
  }
  expect(await app.counts('orders')).toMatchObject({ accepted: 0 });
});

test.each([
  ['2 seconds', '($f := function($n) { $f($n) }; $f(1))', /timeout/i],
  ['5,000 levels', '($f := function($n) { $n = 0 ? 0 : 1 + $f($n - 1) }; $f(5001))', /stack/i],
  ['1,000,000 items', '$count([1..1000001])', /sequence/i],
])('an expression is stopped past %s', { timeout: 60_000 }, async (_, text, cause) => {
  await expect(compileExpression(text)({})).rejects.toThrow(cause);
});

test('an event that splits into too many items is one dead letter, and a long callback is refused', async () => {
  const urls = [];
  const handler = (_, job) => (urls.push(job.callbackUrl), job.accepted());
  const app = await testApp({
    sources: { shop: { webhook: { provider: 'none' } } },
    flows: { lines: { from: 'shop', split: 'body.all', key: 'body', idempotency: 'upsert', callback: true, handler } },
  });
  await app.post('shop', { all: Array(100_001).fill(1) });
  expect((await app.jobs({ flow: 'lines' })).items).toMatchObject([
    { state: 'dead', reason: expect.stringMatching(/100,?000 items/) },
  ]);

  await app.post('shop', { all: [1] });
  await app.drain();
  const body = JSON.stringify({ status: 'failed', reason: 'x'.repeat(MB) });
  expect((await app.hooks.fetch(new Request(urls[0], { method: 'POST', body }))).status).toBe(413);
});

test('keys past 400 characters are cut, and stay apart', () => {
  const keys = ['a', 'b'].map((last) => toKey('k'.repeat(400) + last));
  expect([toKey('k'.repeat(400)).length, keys[0].length <= 400, keys[0] === keys[1]]).toEqual([400, true, false]);
});
