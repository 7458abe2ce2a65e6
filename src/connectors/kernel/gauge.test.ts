import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';

async function read(signal, files) {
  const baseDir = scratchDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(baseDir, path)), { recursive: true });
    writeFileSync(join(baseDir, path), text);
  }
  const gauge = await createRole('kernel', 'gauge', { proc: 'proc', sys: '.', disks: 'disk' }, { baseDir });
  return (await gauge.read(signal, new AbortableCall())).value;
}

test('without a CPU sensor it takes the hottest believable one, and then a thermal zone', async () => {
  const zone = { 'class/thermal/thermal_zone0/temp': '51000\n' };
  const chip = { 'class/hwmon/hwmon0/temp1_input': '127000\n', 'class/hwmon/hwmon0/temp2_input': '43500\n' };
  expect([await read('temperature', { ...zone, ...chip }), await read('temperature', zone)]).toEqual([43.5, 51]);
});

test.for([
  ['temperature', {}, 'no temperature sensor'],
  ['ram', { 'proc/meminfo': 'MemTotal: 0 kB\nMemAvailable: 0 kB\n' }, 'lacks MemTotal or MemAvailable'],
  ['cpu', { 'proc/stat': 'cpu  1 0 1 5 0 0 0 0\n' }, 'stand still'],
  ['disk', {}, 'ENOENT'],
])('a %s that cannot be read is not zero', async ([signal, files, words]) => {
  await expect(read(signal, files)).rejects.toThrow(words);
});
