import { expect, test } from 'vitest';
import { unpackBlock } from '../../src/relay/snappy.ts';
import { REMOTE_WRITE, remoteWrite, snappy } from '../support/telemetry.ts';
import { JSON_TYPE, named, namesIn, relayApp } from './support.ts';

const KB = 1024;
const names = (length) => Array.from({ length }, (_, at) => String(at));

/** A relay that has just been resumed with these remote writes waiting. */
async function withBacklog(bodies, answer, options = {}) {
  const relay = await relayApp(options);
  await relay.app.pause('relay.edge');
  for (const body of bodies) await relay.write(body);
  relay.backEnd.answer = answer;
  await relay.app.resume('relay.edge');
  await relay.app.advance('1s');
  return { ...relay, requests: relay.backEnd.requests };
}

const take = () => ({ status: 204 });

test.each([
  [{}, ['a b c']],
  [{ merge: false }, ['a', 'b', 'c']],
  [{ rateLimit: '100/s' }, ['a', 'b', 'c']],
])('with %j a backlog goes as %j', async (options, sent) => {
  const { requests } = await withBacklog([named('a'), named('b'), named('c')], take, options);
  expect(requests.map((seen) => namesIn(seen).join(' '))).toEqual(sent);
});

test('remote writes of one tenant are joined and keep their order, and a bad one is singled out', async () => {
  const { app, backEnd, send, status } = await relayApp();
  await app.pause('relay.edge');
  for (const name of ['a1', 'a2', 'b3', 'b4', 'a5', 'a6', 'a7', 'a8'])
    await send('/api/v1/write', named(name), { ...REMOTE_WRITE, 'x-scope-orgid': name[0] });
  const taken = [];
  backEnd.answer = (seen) => {
    // The second of these comes while the refused request is being taken apart.
    if ([2, 6].includes(backEnd.requests.length)) return { status: 503 };
    if (namesIn(seen).includes('a6')) return { status: 400 };
    taken.push(...namesIn(seen));
    return { status: 204 };
  };
  await app.resume('relay.edge');
  await app.advance('5s');
  expect(backEnd.requests.slice(0, 2).map(namesIn)).toEqual([
    ['a1', 'a2'],
    ['b3', 'b4'],
  ]);
  expect(taken).toEqual(['a1', 'a2', 'b3', 'b4', 'a5', 'a7', 'a8']);
  expect(await status()).toMatchObject({ done: 7, openLetters: 1 });
});

test('the second half of a refused request does not overtake a first half that has to wait', async () => {
  const answers = [400, 503];
  const { app, requests } = await withBacklog(
    names(4).map((name) => named(name)),
    () => ({ status: answers.shift() ?? 204 }),
  );
  await app.advance('3s');
  expect(requests.slice(2).flatMap(namesIn)).toEqual(names(4));
});

test('what is not a readable remote write goes alone, as it came', async () => {
  const odd = [Buffer.from('not snappy'), snappy(Buffer.from('not protobuf'))];
  const { requests } = await withBacklog([named('a'), odd[0], odd[1], named('b'), named('c')], take);
  expect(requests.map(namesIn)).toEqual([['a'], [], [], ['b', 'c']]);
  expect(requests.slice(1, 3).map(({ body }) => body)).toEqual(odd);
});

test('`rateLimit` counts the requests that `merge` makes, and each of them is full', async () => {
  const bodies = names(24).map((name) => named(name, 280));
  const { app, requests } = await withBacklog(bodies, take, { merge: '1KB', rateLimit: '2/s' });
  expect(requests).toHaveLength(2);
  await app.advance('5s');
  expect(requests.map((seen) => namesIn(seen).length)).toEqual(Array(8).fill(3));
});

test('`rateLimit` also paces what `merge` cannot join', async () => {
  const { app, backEnd, send } = await relayApp({ merge: '1MB', rateLimit: '2/s' });
  await app.pause('relay.edge');
  for (const name of names(6)) await send('/v1/logs', name, JSON_TYPE);
  await app.resume('relay.edge');
  await app.advance('1s');
  expect(backEnd.requests).toHaveLength(2);
  await app.advance('3s');
  expect(backEnd.requests.map(({ text }) => text)).toEqual(names(6));
});

test.each([413, 429])('requests shrink to what the back end takes, where a larger one gets %i', async (tooLarge) => {
  const taken = [];
  const answer = (seen) => (seen.body.length > 200 * KB ? { status: tooLarge } : void taken.push(...namesIn(seen)));
  const { app, requests, status } = await withBacklog(
    names(300).map((name) => named(name, 20 * KB)),
    answer,
  );
  await app.advance('5s');
  expect(taken).toEqual(names(300));
  expect(await status()).toMatchObject({ done: 300, dead: 0 });
  expect(requests.filter(({ body }) => body.length > 200 * KB).length).toBeOneOf([1, 2]);
  expect(requests.length).toBeLessThan(60);
});

test('a joined request that was stored in part is not sent again, and each of its batches says so', async () => {
  const answer = () => ({ status: 400, body: 'received a series with an invalid label (err-mimir-label-invalid)' });
  const { app, requests } = await withBacklog([named('a'), named('b')], answer);
  expect(requests).toHaveLength(1);
  const { items } = await app.jobs({ flow: 'relay.edge', state: 'dead' });
  const reason = expect.stringMatching(/^Stored in part: .* the 2 batches that went together/);
  expect(items).toMatchObject([{ reason }, { reason }]);
});

test.each([
  ['VictoriaMetrics', { body: '<h2>Single-node VictoriaMetrics</h2>' }, 1],
  ['its proxy before Prometheus', { status: 302, headers: { location: '/graph' } }, 2],
])('a sample out of order is joined only for a back end that keeps it: %s', async (_, frontPage, requests) => {
  const { app, backEnd, write } = await relayApp();
  backEnd.answer = ({ method }) =>
    method === 'GET' ? frontPage : { status: 204, headers: { 'x-server-hostname': 'a' } };
  await write(named('first'));
  await app.drain();
  await app.pause('relay.edge');
  for (const ms of [2000, 1000]) await write(remoteWrite('soil', [[ms, 1]]));
  await app.resume('relay.edge');
  await app.drain();
  expect(backEnd.requests.map(({ method }) => method)).toEqual(['POST', 'GET', ...Array(requests).fill('POST')]);
});

test('batches of any bytes and sizes come out of the store whole and in order', async () => {
  const bodies = names(40).map((name, at) => named(name, at * 37));
  const { requests, status } = await withBacklog(bodies, take);
  const unpacked = (blocks) => Buffer.concat(blocks.map(unpackBlock));
  expect(unpacked(requests.map(({ body }) => body))).toEqual(unpacked(bodies));
  expect(requests.length).toBeLessThan(3);
  expect(await status()).toMatchObject({ done: 40, backlogBytes: 0, usedBytes: 0 });
});
