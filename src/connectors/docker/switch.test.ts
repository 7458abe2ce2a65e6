import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { worded } from '../../core/sentences/index.ts';
import { AbortableCall } from '../../io/call.ts';

const call = new AbortableCall();

/** A daemon on a scratch socket. */
async function dockerWith(containers) {
  const socket = join(scratchDir(), 'fake.sock');
  const server = createServer(({ method, url }, response) => {
    const [, , id, action] = url.split('/');
    const found = containers.find(({ Id, Name }) => Name === `/${id}` || Id.startsWith(id));
    if (!found) return response.writeHead(404).end(`{"message":"No such container: ${id}"}`);
    if (method === 'GET') return response.end(JSON.stringify(found));
    if (found.isStuck) return response.writeHead(500).end('{"message":"did not receive an exit event"}');
    const wanted = action === 'stop' ? 'exited' : 'running';
    response.writeHead(found.State.Status === wanted ? 304 : 204).end();
    found.State.Status = wanted;
  });
  await once(server.listen(socket), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const docker = await createRole('docker', 'switch', { socket });
  return (name) => docker.find(name, call);
}

const container = (name, Status, more = {}) => ({ Id: `db${name}`, Name: `/${name}`, State: { Status }, ...more });

test('stops and starts a container, also when it is already so', async () => {
  const find = await dockerWith([container('kavita', 'running')]);
  const [kavita] = await find('kavita');
  const states = [kavita.isRunning];
  for (const action of ['stop', 'stop', 'start', 'start']) {
    await kavita[action](call);
    states.push((await find('kavita'))[0].isRunning);
  }
  expect(states).toEqual([true, false, false, true, true]);
});

test("a name is not matched against the start of another container's id", async () => {
  const find = await dockerWith([container('caddy', 'running')]);
  expect([await find('db'), await find('other')]).toEqual([[], []]);
});

test('leaves paused and self-deleting containers alone, and passes on a failure', async () => {
  const find = await dockerWith([
    container('paused', 'paused'),
    container('once', 'running', { HostConfig: { AutoRemove: true } }),
    container('stuck', 'restarting', { isStuck: true }),
  ]);
  expect(await find('paused')).toMatchObject([{ isRunning: false }]);
  expect(worded(await find('once'))).toMatchObject([{ refusal: expect.stringContaining('--rm') }]);
  await expect((await find('stuck'))[0].stop(call)).rejects.toThrow('did not receive an exit event');
});
