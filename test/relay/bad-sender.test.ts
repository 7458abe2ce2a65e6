import { describe, expect, test } from 'vitest';
import { inWords } from '../../src/core/sentences/index.ts';
import { fakeLoki, lokiPush } from '../fakes/loki.ts';
import { bothStores } from '../support/app.ts';
import { REMOTE_WRITE, field, snappy } from '../support/telemetry.ts';
import { JSON_TYPE, named, namesIn, relayApp } from './support.ts';

const LOKI = '/loki/api/v1/push';
const FARM = { ...JSON_TYPE, 'x-scope-orgid': 'farm' };
const range = (length) => Array.from({ length }, (_, at) => at);
const reasonsIn = async (app) =>
  (await app.jobs({ flow: 'relay.edge', state: 'dead' })).items.map(({ reason }) => reason);

async function lokiRelay(options = {}, limits = {}) {
  const loki = await fakeLoki({ now: () => relay.app.clock.now(), ...limits });
  const relay = await relayApp({ to: loki.url, ...options });
  return { ...relay, loki };
}

/** The back end gives `failure` to any request with a name that starts with "bad". Returns the names that it takes. */
function failBadOnes(backEnd, failure) {
  const taken = [];
  backEnd.answer = (seen) => {
    if (namesIn(seen).some((name) => name.startsWith('bad'))) return failure;
    taken.push(...namesIn(seen));
    return { status: seen.method === 'GET' ? 405 : 204 };
  };
  return taken;
}

test('a stream that Loki always refuses costs no clean push its place, and what gave way is reported', async () => {
  const { app, loki, send, status } = await lokiRelay({ maxSize: '1MB' });
  for (const number of range(40)) {
    const now = app.clock.now();
    const good = { stream: { job: 'pump' }, values: [[`${now}000000`, String(number).padEnd(50_000)]] };
    const bad = { stream: { job: 'clock' }, values: [['1000000', 'set to 1970']] };
    expect((await send(LOKI, JSON.stringify({ streams: [good, bad] }), FARM)).status).toBe(204);
    await app.advance('100ms');
  }
  expect(loki.entries('farm', { job: 'pump' })).toHaveLength(40);
  const { openLetters, dropped, refused, usedBytes } = await status();
  expect([openLetters + dropped, refused.full]).toEqual([40, 0]);
  expect(usedBytes).toBeLessThanOrEqual(1024 * 1024);
  expect(new Set(await reasonsIn(app))).toEqual(
    new Set(['Stored in part: the back end kept whatever was valid. HTTP 400: has timestamp too old']),
  );
  expect(await app.relays.findings()).toMatchObject([
    { code: 'relay-dropping', severity: 'warning', evidence: expect.stringContaining(`refused ${dropped} of them`) },
    { code: 'relay-dead-letters' },
  ]);
});

const entries = (count) => lokiPush({}, Array(count).fill([1, 'line']));
const packedEntries = (count) => snappy(field(1, field(1, '{}'), ...Array(count).fill(field(2, field(2, 'line')))));
const PROTOBUF = { 'content-type': 'application/x-protobuf' };

test.each([
  [true, LOKI, 400, 'entry too far behind; total ignored: 2 out of 3', entries(3), JSON_TYPE],
  [false, LOKI, 400, 'entry too far behind; total ignored: 3 out of 3', entries(3), JSON_TYPE],
  [true, LOKI, 400, 'entry for stream has timestamp too new', packedEntries(2), PROTOBUF],
  [false, LOKI, 400, 'entry for stream has timestamp too new', packedEntries(1), PROTOBUF],
  [false, LOKI, 400, 'loghttp.PushRequest.Streams: unmarshalerDecoder: no stream', '{"streams":', JSON_TYPE],
  [true, '/api/v1/push', 400, 'the sample has been rejected (err-mimir-sample-out-of-order)', named('a'), REMOTE_WRITE],
  [false, '/api/v1/push', 400, '(err-mimir-distributor-max-write-message-size)', named('a'), REMOTE_WRITE],
  [true, '/api/v1/receive', 409, 'store locally for endpoint: conflict', named('a'), REMOTE_WRITE],
  [false, '/api/v1/write', 400, 'out of order sample', named('a'), REMOTE_WRITE],
  [true, '/write', 422, 'partial write: field type conflict', 'a b=1 1', {}],
])('stored in part is %s where %s is answered %i %s', async (isInPart, path, status, said, body, headers) => {
  const { app, backEnd, send } = await relayApp();
  backEnd.answer = () => ({ status, body: said });
  await send(path, body, headers);
  await app.drain();
  expect((await reasonsIn(app)).map((reason) => reason.startsWith('Stored in part'))).toEqual([isInPart]);
});

test("a push over Loki's message size is a dead letter at once", async () => {
  const { app, loki, send, status } = await lokiRelay();
  const now = app.clock.now();
  await send(LOKI, lokiPush({ job: 'dump' }, Array(25).fill([now, 'x'.repeat(200_000)])), FARM);
  await send(LOKI, lokiPush({ job: 'pump' }, [[now, 'on']]), FARM);
  expect(await status()).toMatchObject({ done: 1, openLetters: 1, holds: [] });
  expect(loki.entries('farm', { job: 'pump' })).toEqual([[now, 'on']]);
  expect(await reasonsIn(app)).toEqual([expect.stringMatching(/^Larger than the back end takes\. HTTP 500/)]);
});

test("Loki's rate limit is waited out, and a push that it can never take blocks nothing", async () => {
  const { app, loki, send, status } = await lokiRelay({}, { rate: 1000, burst: 1500 });
  const lines = [900, 1400, 1400, 2000, 10, 1400, 1400].map((length, at) => [app.clock.now() + at, 'x'.repeat(length)]);
  for (const line of lines) await send(LOKI, lokiPush({ job: 'pump' }, [line]), FARM);
  await app.advance('7m');
  expect(loki.entries('farm', { job: 'pump' })).toEqual(lines.toSpliced(3, 1));
  expect(await status()).toMatchObject({ done: 6, openLetters: 1 });
});

test('a sender that names no tenant does not hold up those that do', async () => {
  const { app, loki, send, status } = await lokiRelay();
  const push = lokiPush({ job: 'pump' }, [[app.clock.now(), 'on']]);
  for (const headers of [JSON_TYPE, JSON_TYPE, FARM]) await send(LOKI, push, headers);
  await app.advance('1m');
  expect(loki.entries('farm', { job: 'pump' })).toHaveLength(1);
  expect(await status()).toMatchObject({ done: 1, openLetters: 2, waiting: 0 });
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

test.each([{ status: 500 }, { status: 502 }, { status: 503 }, { status: 403, body: 'Blocked by a rule' }, 'hang'])(
  'a batch that is always answered %j gives way, and the others arrive once and in order',
  async (failure) => {
    const { app, backEnd, write, status } = await relayApp({
      timeout: failure === 'hang' ? '400ms' : '60s',
      merge: false,
    });
    const taken = failBadOnes(backEnd, failure);
    for (const name of ['a', 'bad', 'b', 'c']) await write(named(name));
    await app.advance('3m');
    expect(taken).toEqual(['a', 'b', 'c']);
    expect(await status()).toMatchObject({ done: 3, openLetters: 1, holds: [] });
    expect(await reasonsIn(app)).toEqual([
      expect.stringMatching(/^The back end takes other batches, but not this one/),
    ]);
  },
  20_000,
);

describe.each(bothStores())('on $kind', ({ location }) => {
  test('a sender whose every batch fails, in runs, does not make the others fall behind', async () => {
    const { app, backEnd, write, status } = await relayApp({}, { store: location() });
    const taken = failBadOnes(backEnd, { status: 500, body: 'panic' });
    await app.pause('relay.edge');
    const names = range(65).map((at) => (at % 13 === 12 ? `good${at}` : `bad${at}`));
    for (const name of names) await write(named(name));
    await app.resume('relay.edge');
    await app.advance('90s');
    expect(taken).toEqual(names.filter((name) => name.startsWith('good')));
    expect(await status()).toMatchObject({ done: 5, openLetters: 60, waiting: 0 });
  });
});

test.each([500, 502, 401, 429])('a back end that answers %i to everything makes no dead letter', async (answer) => {
  const { app, backEnd, write, status, answerWith } = await relayApp();
  answerWith(answer);
  const names = range(20).map(String);
  for (const name of names) await write(named(name));
  await app.advance('8m');
  const taken = failBadOnes(backEnd, undefined);
  await app.advance('2m');
  expect(taken).toEqual(names);
  expect(await status()).toMatchObject({ done: 20, dead: 0 });
});

test('behind a gateway whose back end is away, no batch is tried out of turn', async () => {
  const { app, write, answerWith } = await relayApp();
  const sent = answerWith(502);
  for (const body of ['a', 'b']) await write(body);
  await app.advance('5m');
  expect(sent).not.toContain('b');
});

test('a back end that returns just as a later batch is tried gets the first one too, and neither twice', async () => {
  const { app, backEnd, write, status } = await relayApp();
  const taken = [];
  backEnd.answer = ({ text }) => (text === 'a' && taken.length === 0 ? { status: 500 } : void taken.push(text));
  for (const body of ['a', 'b', 'c']) await write(body);
  await app.advance('1m');
  expect(taken).toEqual(['b', 'a', 'c']);
  expect(await status()).toMatchObject({ done: 3, dead: 0 });
});

test("the relay's own reasons are sentences, and so can be read in Spanish", async () => {
  const { app, backEnd, send } = await relayApp();
  backEnd.answer = () => ({ status: 422, body: 'partial write' });
  await send('/write', 'a b=1 1');
  await app.drain();
  const { items } = await app.engine.store.listJobs({ flow: 'relay.edge', state: 'dead' });
  expect(inWords(items[0].reason, 'es')).toMatch(/^Guardado en parte: .* HTTP 422: partial write$/);
});
