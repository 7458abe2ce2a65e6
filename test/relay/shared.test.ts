import { expect, test } from 'vitest';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { REMOTE_WRITE } from '../support/telemetry.ts';

test('two processes on one store send a backlog in order, one request at a time, and one takes over', async () => {
  const sockets = new Set();
  let open = 0;
  let mostOpen = 0;
  const backEnd = await serveHttp(async (_, { socket }) => {
    sockets.add(socket);
    mostOpen = Math.max(mostOpen, ++open);
    await new Promise(setImmediate);
    open--;
    return { status: 204 };
  });
  const site = project({ admin: false, relays: { metrics: { to: backEnd.url } } });
  const servers = [await site.serve(), await site.serve()];
  const bodies = Array.from({ length: 200 }, (_, at) => String(at));
  async function write(from, to) {
    for (let at = from; at < to; at++) {
      const url = `${servers[at % servers.length].listen}/relay/metrics/api/v1/write`;
      expect((await fetch(url, { method: 'POST', headers: REMOTE_WRITE, body: bodies[at] })).status).toBe(204);
    }
  }

  await write(0, 140);
  await servers.pop().stop();
  await write(140, 200);
  await eventually(() => expect(backEnd.requests.length).toBeGreaterThanOrEqual(bodies.length));
  expect(backEnd.requests.map(({ text }) => text)).toEqual(bodies);
  expect(mostOpen).toBe(1);
  expect(sockets.size).toBeLessThanOrEqual(2);
}, 60_000);
