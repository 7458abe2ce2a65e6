import { describe, expect, test } from 'vitest';
import { bothStores } from '../support/app.ts';
import { field } from '../support/telemetry.ts';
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
