import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';

const call = new AbortableCall();
const FAKE_SYSTEMCTL = `#!/bin/sh
cd "\${0%/*}"; echo "$*" >>calls; command=$2
while [ "$1" != -- ]; do shift; done; shift
for unit; do case $command,$unit in
  show,*) if [ -e "$unit" ]; then cat "$unit" "$unit.state"; else echo LoadState=not-found; fi; echo ;;
  *,denied.service) echo "Failed to $command $unit: Access denied" >&2; exit 4 ;;
  stop,*) echo ActiveState=inactive >"$unit.state" ;;
  start,*) echo ActiveState=active >"$unit.state" ;;
esac; done`;

async function systemdWith(units: Record<string, string>) {
  const dir = scratchDir();
  writeFileSync(join(dir, 'systemctl'), FAKE_SYSTEMCTL, { mode: 0o755 });
  for (const [unit, properties] of Object.entries(units)) {
    writeFileSync(join(dir, unit), `Names=${unit}\nLoadState=loaded\n${properties}\n`);
    writeFileSync(join(dir, `${unit}.state`), 'ActiveState=active\n');
  }
  const systemd = await createRole('systemd', 'switch', { systemctl: join(dir, 'systemctl') });
  return { find: (name) => systemd.find(name, call), calls: () => readFileSync(join(dir, 'calls'), 'utf8') };
}

test('stops and starts a unit, and passes on a refusal', async () => {
  const { find, calls } = await systemdWith({ 'kavita.service': '', 'denied.service': '' });
  await (await find('kavita'))[0].stop(call);
  const [stopped] = await find('kavita.service');
  await stopped.start(call);
  expect([stopped.isRunning, (await find('kavita'))[0].isRunning]).toEqual([false, true]);
  expect(calls()).toContain('--no-ask-password stop -- kavita.service\n');
  await expect((await find('denied'))[0].stop(call)).rejects.toThrow('Access denied');
});

test('finds no missing unit, and never a target', async () => {
  const { find } = await systemdWith({ 'multi-user.target': '' });
  expect([await find('ghost'), await find('multi-user.target')]).toEqual([[], []]);
});

test('lists everything that a stop would be passed on to', async () => {
  const { find } = await systemdWith({
    'db.service': 'RequiredBy=app.service\nBoundBy=',
    'app.service': 'ConsistsOf=caddy.service db.service',
    'caddy.service': '',
  });
  expect(new Set((await find('db'))[0].alsoStops)).toEqual(new Set(['db.service', 'app.service', 'caddy.service']));
});
