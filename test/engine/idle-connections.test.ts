import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

/** A router in front of `port`. After `forget`, it resets each connection that it had, once that is used again. */
async function forgetfulRouter(port) {
  const links = [];
  const router = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    near
      .on('error', () => {})
      .pipe(far.on('error', () => {}))
      .pipe(near);
    links.push({ near, far });
  });
  await once(router.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    router.close();
    for (const { near, far } of links) for (const socket of [near, far]) socket.destroy();
  });
  function forget() {
    for (const { near } of links)
      near
        .unpipe()
        .once('data', () => near.resetAndDestroy())
        .resume();
  }
  return { port: router.address().port, links, forget };
}

async function sendingTo(destination) {
  const app = await testApp({ destinations: { erp: destination }, flows: { q: { to: 'erp', key: 'body.id' } } });
  return { app, send: (id) => app.add('q', { id }).then(app.drain) };
}

test('under `none`, no request goes over a connection that has been idle', async () => {
  const erp = await serveHttp(() => {});
  const router = await forgetfulRouter(erp.port);
  const { app, send } = await sendingTo({ http: { url: `http://127.0.0.1:${router.port}` }, idempotency: 'none' });
  for (const id of [1, 2, 3]) await send(id).then(router.forget);
  expect([await app.counts('q'), erp.requests.length]).toMatchObject([{ done: 3, dead: 0 }, 3]);
});

test('where a repeat is harmless, connections are kept', async () => {
  const router = await forgetfulRouter((await serveHttp(() => {})).port);
  const { send } = await sendingTo({ http: { url: `http://127.0.0.1:${router.port}` }, idempotency: 'upsert' });
  for (const id of [1, 2, 3, 4]) await send(id);
  expect(router.links.length).toBeLessThan(4);
});
