import { expect, test } from 'vitest';
import { connectorContext } from '../../test/support/connector.ts';
import { serveHttp } from '../../test/support/http.ts';
import { AbortableCall } from './call.ts';
import { systemClock } from './clock.ts';
import { httpRead } from './http-read.ts';

/** A context whose waits pass at once, and are listed in `waits`. */
function hurried(overrides = {}) {
  const waits = [];
  const clock = { ...systemClock, after: (ms, task) => (waits.push(ms), systemClock.after(0, task)) };
  return { waits, context: connectorContext({ clock, ...overrides }) };
}

test('retries with growing waits, obeys Retry-After, and builds each request afresh', async () => {
  const failures = [{ status: 500 }, { status: 502 }, { status: 403, headers: { 'retry-after': '7' } }];
  const server = await serveHttp(() => failures.shift() ?? { body: [1] });
  const { context, waits } = hurried();
  let nonce = 0;
  const reply = await httpRead(context, () => ({ url: `${server.url}/${++nonce}` }), new AbortableCall());
  expect(reply.json()).toEqual([1]);
  expect(server.requests.map(({ url }) => url.pathname)).toEqual(['/1', '/2', '/3', '/4']);
  expect(waits[1]).toBeGreaterThan(waits[0]);
  expect(waits[2]).toBe(7000);
});

test('a request that hangs times out by itself', async () => {
  const server = await serveHttp(() => 'hang');
  const read = httpRead(hurried({ timeoutMs: 20 }).context, { url: server.url }, new AbortableCall(), { attempts: 2 });
  await expect(read).rejects.toThrow(/after 2 tries.*Timed out/);
});

test.each([
  [{ status: 404 }, 'HTTP 404'],
  [{ status: 302, headers: { location: '/login' } }, 'redirected to /login'],
  [{ status: 429, headers: { 'retry-after': '3600' } }, 'a wait of 1h'],
  [{ body: 'x'.repeat(2000) }, 'longer than 1 KB'],
])('gives up at once on %#', async (answer, words) => {
  const server = await serveHttp(() => answer);
  const read = httpRead(hurried().context, { url: server.url, maxReplyBytes: 1024 }, new AbortableCall());
  await expect(read).rejects.toThrow(words);
  expect(server.requests).toHaveLength(1);
});

test('the error holds no credential, even one that the server quotes', async () => {
  const server = await serveHttp(({ url, headers }) => ({
    status: 401,
    body: `${url.search} ${headers.authorization}`,
  }));
  const request = {
    url: `${server.url}/orders?api_key=hunter2-key`,
    headers: { authorization: 'Bearer hunter2-token' },
  };
  const error = await httpRead(hurried().context, request, new AbortableCall()).catch((thrown) => thrown);
  expect(error.message).toContain('/orders failed: HTTP 401');
  expect(JSON.stringify(error.outcome)).not.toContain('hunter2');
});

test('an abort ends the wait between tries', async () => {
  const server = await serveHttp(() => ({ status: 503 }));
  const call = new AbortableCall();
  const after = () => (queueMicrotask(() => call.abort(new Error('Stopping'))), () => {});
  await expect(
    httpRead(connectorContext({ clock: { ...systemClock, after } }), { url: server.url }, call),
  ).rejects.toThrow('Stopping');
  expect(server.requests).toHaveLength(1);
});
