import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PROXMOX_TOKEN, fakeProxmox, proxmoxNode } from '../../../test/fakes/proxmox.ts';
import { createRole } from '../../../test/support/connector.ts';
import { findProgram } from '../../../test/support/programs.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';

const call = new AbortableCall();
const find = async (name, options) =>
  (await createRole('proxmox', 'switch', { token: PROXMOX_TOKEN, ...options })).find(name, call);

test.for([
  [{ locked: true }, 'CT is locked (backup)'],
  [{ forbidden: true }, 'Proxmox answered 403: Permission check failed'],
])('a guest with %j gives the reason for not stopping', async ([quirk, words]) => {
  const { url } = await fakeProxmox([{ name: 'Sonarr', ...quirk }]);
  const [guest] = await find('sonarr', { url: `${url}/api2/json` });
  await expect(guest.stop(call)).rejects.toThrow(words);
});

test.for([
  [[], 'Has the token VM.Audit?'],
  [[{ name: 'sonarr', nameless: true }], 'Is pvestatd running?'],
  [[{ name: 'sonarr' }, { name: 'kavita', node: 'other' }], 'Set "node" to the host being guarded: ra or other.'],
])('a list that proves nothing is not taken for absence: %j', async ([guests, words]) => {
  await expect(find('sonarr', { url: (await fakeProxmox(guests)).url })).rejects.toThrow(words);
});

test('in a cluster it sees the guarded node only', async () => {
  const { url } = await fakeProxmox([{ name: 'sonarr' }, { name: 'kavita', node: 'other' }]);
  expect(await find('sonarr', { url, node: 'ra' })).toHaveLength(1);
  expect(await find('kavita', { url, node: 'ra' })).toHaveLength(0);
});

test.skipIf(!findProgram('openssl'))("trusts the cluster's own authority only when given it", async () => {
  const dir = scratchDir();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca -subj /CN=ra';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: dir,
    stdio: 'ignore',
  });
  const node = proxmoxNode([{ name: 'sonarr' }]);
  const server = createServer(
    { key: readFileSync(join(dir, 'key')), cert: readFileSync(join(dir, 'ca')) },
    (seen, response) => {
      const { body } = node.answer(
        { method: seen.method, headers: seen.headers, url: new URL(seen.url, 'https://ra') },
        response,
      );
      response.end(JSON.stringify(body));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `https://127.0.0.1:${server.address().port}`;

  await expect(find('sonarr', { url })).rejects.toThrow(/self.signed/);
  expect(await find('sonarr', { url, ca: join(dir, 'ca') })).toMatchObject([{ isRunning: true }]);
});
