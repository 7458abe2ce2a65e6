import { once } from 'node:events';
import { connect } from 'node:net';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { basicAuth } from '../../src/io/http-auth.ts';
import { serveHttp } from '../support/http.ts';
import { REMOTE_WRITE } from '../support/telemetry.ts';
import { TOKEN, relayApp } from './support.ts';

const BYTES = Buffer.from([0xff, 0, 0xfe, 1]);
const PROTOBUF = { 'content-type': 'application/x-protobuf' };
const JSON_TYPE = { 'content-type': 'application/json' };

test.each([
  ['/api/v1/write', REMOTE_WRITE, BYTES, 204, null, ''],
  ['/insert/0:1/prometheus/api/v1/write?extra_label=site%3Dfarm', REMOTE_WRITE, BYTES, 204, null, ''],
  ['/loki/api/v1/push', { ...PROTOBUF, 'x-scope-orgid': 'farm' }, BYTES, 204, null, ''],
  ['/v1/metrics', { ...PROTOBUF, 'content-encoding': 'gzip' }, gzipSync(BYTES), 200, 'application/x-protobuf', ''],
  ['/otlp/v1/logs', JSON_TYPE, Buffer.from('\ufeff{"resourceLogs":[ ]}'), 200, 'application/json', '{}'],
  [
    '/api/v2/write?org=a&bucket=b',
    { 'content-encoding': 'gzip' },
    gzipSync('soil wet=1 5', { level: 1 }),
    204,
    null,
    '',
  ],
])(
  '%s is answered as its protocol expects, and goes out as it came',
  async (path, headers, body, status, type, text) => {
    const { app, backEnd, send } = await relayApp();
    const answer = await send(path, body, headers);
    expect([answer.status, await answer.text()]).toEqual([status, text]);
    if (type) expect(answer.headers.get('content-type')).toBe(type);
    await app.drain();
    expect(backEnd.requests).toMatchObject([{ method: 'POST', headers, body }]);
    expect(backEnd.requests[0].url.href).toBe(backEnd.url + path);
  },
);

test('Influx lines with no timestamp get the time of arrival, not of delivery', async () => {
  const { app, backEnd, send } = await relayApp();
  const ms = app.clock.now();
  await app.pause('relay.edge');
  await send('/write?db=farm', 'soil wet=1');
  await send('/write?db=farm', 'soil wet=2');
  await send('/api/v2/write?precision=s', gzipSync('soil wet=3\nsoil wet=4 9\n'), { 'content-encoding': 'gzip' });
  await app.advance('5s');
  await app.resume('relay.edge');
  await app.advance('1s');
  const [first, second, packed] = backEnd.requests;
  expect([first.text, second.text]).toEqual([`soil wet=1 ${ms}000000`, `soil wet=2 ${ms}000001`]);
  expect(gunzipSync(packed.body).toString()).toBe(`soil wet=3 ${ms / 1000}\nsoil wet=4 9\n`);
});

test.each([
  ['/api/v1/write', { 'content-type': 'application/x-protobuf;proto=io.prometheus.write.v2.Request' }, BYTES, 415],
  ['/api/v1/write', { ...REMOTE_WRITE, 'x-prometheus-remote-write-version': '2.0.0' }, BYTES, 415],
  ['/api/v1/write', { ...REMOTE_WRITE, 'content-encoding': 'zstd' }, BYTES, 415],
  ['/v1/traces', { 'content-type': 'application/grpc' }, BYTES, 415],
  ['/write', { 'content-encoding': 'snappy' }, BYTES, 415],
  ['/write', {}, gzipSync('soil wet=1'), 400],
  ['/write', { 'content-encoding': 'gzip' }, BYTES, 400],
  ['/write?precision=weeks', {}, 'soil wet=1', 400],
  ['/write', { 'content-encoding': 'gzip' }, gzipSync('soil wet=1\n'.repeat(1000)), 413],
  ['/api/v1/write', REMOTE_WRITE, Buffer.alloc(5000), 413],
])('%s with %j is refused at the door, and counted', async (path, headers, body, refusal) => {
  const { send, status, codes } = await relayApp({ maxBody: '4KB' });
  expect((await send(path, body, headers)).status).toBe(refusal);
  expect(await status()).toMatchObject({ accepted: 0, refused: { [refusal === 413 ? 'tooLarge' : 'unsupported']: 1 } });
  expect(await codes()).toEqual(['relay-refusing']);
});

test.each([
  ['too large', REMOTE_WRITE, Buffer.alloc(5000), 'gone'],
  ['without the token', { ...REMOTE_WRITE, authorization: 'Bearer wrong' }, BYTES, 'gone'],
  ['in zstd, which is sent again as snappy', { ...REMOTE_WRITE, 'content-encoding': 'zstd' }, BYTES, undefined],
])('only a person ends the finding where data is lost: a request %s', async (_, headers, body, loss) => {
  const { app, send, write } = await relayApp({ maxBody: '4KB' });
  const standing = async () => (await app.doctor.examine()).filter(({ code }) => code === 'relay-refusing');
  await send('/api/v1/write', body, headers);
  await app.advance('1s');
  expect((await standing()).map((finding) => finding.loss)).toEqual([loss]);
  await app.advance('11m');
  await write(BYTES);
  await app.drain();
  const left = await standing();
  expect(left).toHaveLength(loss ? 1 : 0);
  for (const { id } of left) await app.doctor.acknowledge(id);
  expect(await standing()).toEqual([]);
  await send('/api/v1/write', body, headers);
  await app.advance('1s');
  expect(await standing()).toHaveLength(1);
});

test('only writes are relayed', async () => {
  const { send, status } = await relayApp();
  for (const path of ['', '/api/v1/admin/tsdb/delete_series', '/a%2Fb/write', '//other/write'])
    expect((await send(path, 'a b=1')).status).toBe(404);
  expect((await send('/write', undefined, {}, 'GET')).status).toBe(405);
  // An older vmagent asks this, and uses zstd only if the answer is "1".
  expect(await (await send('/api/v1/write?get_vm_proto_version=1')).text()).toBe('');
  expect((await status()).accepted).toBe(0);
});

test('an OTLP refusal is a Status in the type of the request', async () => {
  const { send } = await relayApp();
  const why = "The relay's token is missing or wrong.";
  const stranger = { authorization: 'Bearer wrong' };
  expect(await (await send('/v1/logs', '{}', { ...JSON_TYPE, ...stranger })).json()).toEqual({ message: why });
  const binary = await (await send('/v1/logs', BYTES, { ...PROTOBUF, ...stranger })).arrayBuffer();
  expect(Buffer.from(binary)).toEqual(Buffer.concat([Buffer.from([0x12, why.length]), Buffer.from(why)]));
});

test('a store that cannot write is answered 503', async () => {
  const { app, write, status } = await relayApp();
  app.engine.store.add = () => Promise.reject(new Error('disk I/O error'));
  expect(await write('a')).toBe(503);
  expect(await status()).toMatchObject({ accepted: 0, refused: { unstored: 1 } });
});

test("the back end gets the config's credentials, and neither side's are stored", async () => {
  const auth = { basic: { username: 'farm', password: 'back-end-password' } };
  const { app, backEnd, send } = await relayApp({ auth, headers: { 'X-Scope-OrgID': 'default' } });
  backEnd.answer = () => ({ status: 400, body: 'farm:back-end-password may not write this' });
  await send(`/write?db=farm&u=me&p=${TOKEN}`, 'a b=1 1', { authorization: '', cookie: `id=${TOKEN}` });
  await send('/write', 'a b=2 2', { authorization: basicAuth('me', TOKEN), 'x-scope-orgid': 'hives' });
  await send('/api/v2/write', 'a b=3 3', { authorization: `Token ${TOKEN}` });
  await app.drain();
  const seen = backEnd.requests.map(({ url, headers }) => [
    url.search,
    headers['x-scope-orgid'],
    headers.authorization,
  ]);
  const login = basicAuth('farm', 'back-end-password');
  expect(seen).toEqual([
    ['?db=farm', 'default', login],
    ['', 'hives', login],
    ['', 'default', login],
  ]);
  const { items } = await app.jobs({ flow: 'relay.edge' });
  const stored = JSON.stringify(await Promise.all(items.map(({ id }) => app.engine.store.showJob(id))));
  expect(stored).toContain('may not write this');
  expect(stored).not.toMatch(new RegExp(`${TOKEN}|back-end-password|Basic `));
});

describe('on its own loopback listener', () => {
  async function listening(options, publicUrl?) {
    const { url: to } = await serveHttp(() => ({ status: 204 }));
    const settings = { store: ':memory:', log: 'silent', listen: '127.0.0.1:0', admin: false, publicUrl };
    const app = await createRefloat({ ...settings, relays: { edge: { to, ...options } } });
    onTestFinished(() => app.stop());
    const { port, host } = new URL((await app.serve()).hooks);
    return async (headers = {}, version = '1.1') => {
      const lines = Object.entries({ host, 'content-length': 1, ...headers }).map((pair) => `${pair.join(': ')}\r\n`);
      const socket = connect(Number(port), '127.0.0.1');
      socket.write(`POST /relay/edge/api/v1/write HTTP/${version}\r\n${lines.join('')}\r\nx`);
      const [answer] = await once(socket, 'data');
      socket.destroy();
      return Number(String(answer).split(' ')[1]);
    };
  }
  const bearer = { authorization: `Bearer ${TOKEN}` };

  test.each([{}, { token: TOKEN }])('with %j a direct request needs no token, and any other does', async (options) => {
    const post = await listening(options);
    expect(await post()).toBe(204);
    for (const trace of [
      { 'x-forwarded-for': '192.0.2.1' },
      { host: 'edge.example' },
      { origin: 'https://a.example' },
    ]) {
      expect(await post(trace)).toBe(401);
      expect(await post({ ...trace, ...bearer })).toBe(options.token ? 204 : 401);
    }
    expect(await post({}, '1.0')).toBe(401);
  });

  test('a `publicUrl` means a proxy, which may leave no trace, so everyone is asked', async () => {
    const publicUrl = 'https://hooks.example.com';
    const post = await listening({ token: TOKEN }, publicUrl);
    expect([await post(), await post(bearer)]).toEqual([401, 204]);
    const postTrusted = await listening({ trustLoopback: true }, publicUrl);
    expect(await postTrusted()).toBe(204);
  });

  test('`trustLoopback: false` asks everyone', async () => {
    const post = await listening({ token: ['an0older0token', TOKEN], trustLoopback: false });
    expect([await post(), await post(bearer)]).toEqual([401, 204]);
  });
});

test.each([
  [{ to: 'http://127.0.0.1:8428/api/v1/write' }, /relays\.edge\.to: .*without the write path/],
  [{ to: 'victoria.lan' }, /relays\.edge\.to: Write a full address/],
  [{ to: 'http://a:b@127.0.0.1:8428', auth: { bearer: 'x' } }, /relays\.edge\.auth: .*both/],
  [{ maxSize: 2000 }, /relays\.edge\.maxSize: .*unit/],
  [{ whenFull: 'drop' }, /drop-oldest/],
])('%j is a mistake', (options, message) => expect(relayApp(options)).rejects.toThrow(message));
