// Each runs in a process of its own, since V8's settings hold for the whole of it.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const SOURCE = new URL('../../src/io', import.meta.url);

async function printedBy(script: string): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);
  // V8 complains there of a setting that it no longer has.
  expect(stderr).toBe('');
  return stdout.trim();
}

test("noting garbage leaves a host program's settings alone, until it is turned on", async () => {
  const printed = await printedBy(`
    import { runInNewContext } from 'node:vm';
    import { collectGarbageEarly, noteGarbage } from '${SOURCE}/garbage.ts';
    noteGarbage(1e8);
    console.log(runInNewContext('typeof gc'));
    collectGarbageEarly();
    noteGarbage(1e8);
    console.log(runInNewContext('typeof gc'));`);
  expect(printed).toBe('undefined\nfunction');
});

test('under load the young heap grows to 32 MB, and no further', async () => {
  const printed = await printedBy(`
    import { setImmediate as nextTurn } from 'node:timers/promises';
    import { getHeapSpaceStatistics } from 'node:v8';
    import { keepHeapSmall } from '${SOURCE}/heap.ts';
    keepHeapSmall();
    const inFlight = [];
    let largest = 0;
    for (let turn = 0; turn < 1000; turn++) {
      inFlight[turn % 10] = Array.from({ length: 10_000 }, (_, id) => ({ id }));
      await nextTurn();
      largest = Math.max(largest, getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').space_size);
    }
    console.log(largest / 2 ** 20);`);
  expect(Number(printed)).toBeGreaterThan(16);
  expect(Number(printed)).toBeLessThan(40);
});
