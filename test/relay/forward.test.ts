import { describe, expect, test } from 'vitest';
import { fakeLoki, lokiPush } from '../fakes/loki.ts';
import { bothStores } from '../support/app.ts';
import { REMOTE_WRITE, field, snappy } from '../support/telemetry.ts';
import { relayApp } from './support.ts';

const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => String(from + at));
const JSON_TYPE = { 'content-type': 'application/json' };

describe.each(bothStores())('on $kind', ({ location }) => {
  test('the backlog goes before live data, in order, through a back end that keeps failing', async () => {
    const { app, backEnd, write, status, answerWith } = await relayApp({}, { store: location() });
    answerWith(503);
    for (const body of numbers(0, 60)) await write(body);
    const taken = [];
    let requests = 0;
    backEnd.answer = ({ text }) => (++requests % 23 === 0 ? { status: 502 } : (taken.push(text), { status: 204 }));
    for (const body of numbers(60, 68)) {
      await app.advance('1s');
      await write(body);
    }
    await app.advance('3s');
    expect(taken).toEqual(numbers(0, 68));
    expect(await status()).toMatchObject({ accepted: 68, done: 68, waiting: 0, usedBytes: 0, holds: [] });
    expect((await app.jobs({ flow: 'relay.edge' })).items).toEqual([]);
  });

  test('a refused batch is a dead letter that blocks nothing, and leaves no trace once replayed', async () => {
    const { app, backEnd, write, status, codes, answerWith } = await relayApp({}, { store: location() });
    backEnd.answer = ({ text }) => (text === 'bad' ? { status: 400, body: 'out of bounds' } : { status: 204 });
    for (const body of ['a', 'bad', 'b']) await write(body);
    expect(await status()).toMatchObject({ done: 2, openLetters: 1, backlogBytes: 0, letterBytes: 3 });
    expect(await codes()).toEqual(['relay-dead-letters']);
    const { items } = await app.jobs({ flow: 'relay.edge', state: 'dead' });
    expect(items).toMatchObject([{ reason: 'HTTP 400: out of bounds' }]);

    const sent = answerWith(204);
    await app.engine.store.revive({ ids: [items[0].id], who: 'Your Name' });
    await app.advance('1s');
    expect(sent).toEqual(['bad']);
    expect(await status()).toMatchObject({ done: 3, dead: 0, usedBytes: 0 });
    expect(await app.engine.store.countJobs({ flow: 'relay.edge', letter: 'any' })).toBe(0);
  });
});

test('waits double up to a minute, there is no attempt limit, and a long outage is a finding', async () => {
  const { app, backEnd, write, codes, answerWith } = await relayApp();
  const times = [];
  backEnd.answer = () => (times.push(app.clock.now()), { status: 401, body: 'wrong password' });
  await write('a');
  await app.advance('30s');
  expect(await codes()).toEqual([]);
  await app.advance('10m');
  const waits = times.slice(1).map((at, index) => Math.round((at - times[index]) / 1000));
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, ...Array(9).fill(60)]);
  expect(await app.relays.findings()).toMatchObject([
    { code: 'relay-held', flow: 'relay.edge', evidence: expect.stringContaining('wrong password') },
  ]);
  const sent = answerWith(204);
  await app.advance('1m');
  expect(sent).toEqual(['a']);
  expect(await codes()).toEqual([]);
});

test('Retry-After is honoured, and `rateLimit` paces the catch-up', async () => {
  const { app, backEnd, write, answerWith } = await relayApp({ rateLimit: '5/s' });
  backEnd.answer = () => ({ status: 429, headers: { 'retry-after': '10' } });
  for (const body of numbers(0, 20)) await write(body);
  await app.drain();
  const sent = answerWith(204);
  await app.advance('9900ms');
  expect(sent).toEqual([]);
  await app.advance('2s');
  expect(sent.length).toBeGreaterThanOrEqual(8);
  expect(sent.length).toBeLessThanOrEqual(10);
  await app.advance('3s');
  expect(sent).toEqual(numbers(0, 20));
});

const PAGE = { headers: { 'content-type': 'text/html' }, body: '<h1>Error</h1><hr>nginx' };
const partly = (rejected) => field(1, field(1, rejected), field(2, 'too old'));

test.each([
  ['/api/v1/write', { status: 500 }, 'waiting'],
  ['/api/v1/write', { status: 403 }, 'waiting'],
  ['/api/v1/write', { status: 404 }, 'waiting'],
  ['/api/v1/write', { status: 400, body: 'unsupported path requested: "/x"' }, 'waiting'],
  ['/api/v1/write', { status: 302, headers: { location: '/login' } }, 'waiting'],
  ['/api/v1/write', { headers: { 'content-type': 'text/html' }, body: '<h1>Top up your SIM</h1>' }, 'waiting'],
  ['/api/v1/write', { status: 400, ...PAGE }, 'waiting'],
  ['/v1/metrics', { status: 500, ...PAGE }, 'waiting'],
  ['/api/v1/write', { status: 413, ...PAGE }, 'dead'],
  ['/api/v1/write', { status: 413 }, 'dead'],
  ['/api/v1/write', { status: 500, body: 'too old sample' }, 'dead'],
  ['/loki/api/v1/push', { status: 260 }, 'waiting'],
  ['/v1/metrics', { status: 502 }, 'waiting'],
  ['/v1/metrics', { status: 500 }, 'dead'],
  ['/v1/metrics', { body: partly(300) }, 'dead'],
  ['/v1/metrics', { body: partly(0) }, 'done'],
  ['/v1/logs', { body: { partialSuccess: { rejectedLogRecords: '2' } } }, 'dead'],
  ['/v1/logs', { body: { partialSuccess: {} } }, 'done'],
])('%s answered %j leaves the batch %s', async (path, answer, state) => {
  const { backEnd, send, status } = await relayApp();
  backEnd.answer = () => answer;
  await send(path, '{}', JSON_TYPE);
  expect(await status()).toMatchObject({ accepted: 1, [state]: 1 });
  expect(backEnd.requests).toHaveLength(1);
});

test('a batch for a path that never worked gives way, and one for a path that did waits', async () => {
  const { app, backEnd, send, write, status, answerWith } = await relayApp();
  backEnd.answer = ({ url }) => ({ status: url.pathname === '/api/v1/write' ? 204 : 404 });
  await send('/v1/logs', '{}', JSON_TYPE);
  await write('a');
  await app.advance('5s');
  expect(await status()).toMatchObject({ dead: 1, done: 1 });

  answerWith(404);
  await write('b');
  await send('/v1/logs', '{}', JSON_TYPE);
  await app.advance('5s');
  expect(await status()).toMatchObject({ dead: 1, waiting: 2 });
});

test("Loki's rate limit is waited out, and a push that it can never take blocks nothing", async () => {
  const loki = await fakeLoki({ now: () => app.clock.now(), rate: 1000, burst: 1500 });
  const { app, send, status } = await relayApp({ to: loki.url });
  const entries = [900, 1400, 1400, 2000, 10].map((length, at) => [app.clock.now() + at, 'x'.repeat(length)]);
  for (const entry of entries)
    await send('/loki/api/v1/push', lokiPush({ job: 'pump' }, [entry]), { ...JSON_TYPE, 'x-scope-orgid': 'farm' });
  await app.advance('7m');
  expect(loki.entries('farm', { job: 'pump' })).toEqual(entries.toSpliced(3, 1));
  expect(await status()).toMatchObject({ done: 4, openLetters: 1 });
});

test('`rateLimit` counts the requests that `merge` makes, and each of them is full', async () => {
  const { app, backEnd, write } = await relayApp({ merge: '1KB', rateLimit: '2/s' });
  await app.pause('relay.edge');
  for (let at = 0; at < 24; at++) await write(snappy(Buffer.from(`<${at}>`.padEnd(300))));
  await app.resume('relay.edge');
  await app.advance('1s');
  expect(backEnd.requests).toHaveLength(2);
  await app.advance('5s');
  expect(backEnd.requests.map(({ text }) => text.match(/<\d+>/g).length)).toEqual(Array(8).fill(3));
});

test('`merge` joins remote writes of one tenant, keeps their order, and singles out a bad one', async () => {
  const { app, backEnd, send, status } = await relayApp({ merge: '1MB' });
  await app.pause('relay.edge');
  for (const name of ['a1', 'a2', 'b3', 'b4', 'a5', 'a6', 'a7']) {
    const body = snappy(Buffer.from(`<${name}>`.padEnd(100)));
    await send('/api/v1/write', body, { ...REMOTE_WRITE, 'x-scope-orgid': name[0] });
  }
  const sent = [];
  backEnd.answer = ({ text }) => {
    sent.push(text.match(/(?<=<)\w+/g).join(' '));
    return { status: sent.length === 2 ? 503 : text.includes('<a6>') ? 400 : 204 };
  };
  await app.resume('relay.edge');
  await app.advance('3s');
  expect(sent).toEqual(['a1 a2', 'b3 b4', 'b3', 'b4', 'a5 a6 a7', 'a5', 'a6', 'a7']);
  // 200 as a varint.
  expect([...backEnd.requests[0].body.subarray(0, 2)]).toEqual([0xc8, 1]);
  expect(await status()).toMatchObject({ done: 6, openLetters: 1 });
});
