import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchDir } from '../../../test/support/scratch.ts';
import { openStore } from '../index.ts';
import { MOST_UNINDEXED, hashOf } from './key-index.ts';

const policy = { name: 'f', mode: 'once', debounceMs: 0, destination: {} };
const entry = (key, flow = 'f') => ({ flow, key: String(key), body: '{}' });

async function open(location) {
  const store = await openStore({ location, inline: true });
  store.configure([policy]);
  onTestFinished(() => store.close());
  return Object.assign(store, {
    statuses: async (...keys) => (await store.add(keys.map((key) => entry(key)))).map(({ status }) => status),
  });
}

test('two processes know each other’s keys, before and after these are written out', async () => {
  const location = join(scratchDir(), 'refloat.db');
  const one = await open(location);
  const other = await open(location);
  expect([await one.statuses('a'), await other.statuses('a', 'b'), await one.statuses('b')]).toEqual([
    ['added'],
    ['duplicate', 'added'],
    ['duplicate'],
  ]);

  await one.add(Array.from({ length: MOST_UNINDEXED }, (_, key) => entry(key)));
  expect(await other.statuses('c', 7)).toEqual(['added', 'duplicate']);
  for (const store of [one, await open(location)]) {
    expect(await store.statuses('a', 'b', 'c', 0, MOST_UNINDEXED - 1)).toEqual(Array(5).fill('duplicate'));
    expect((await store.listJobs({ flow: 'f', key: '7' })).items).toHaveLength(1);
  }
  expect(statSync(location).mode & 0o777).toBe(0o600);
});

test('ids from a transaction that was rolled back hide nobody’s keys', async () => {
  const location = join(scratchDir(), 'refloat.db');
  const one = await open(location);
  const other = await open(location);
  await expect(one.add([entry('lost'), entry('x', 'no such flow')])).rejects.toThrow('not in the config');
  await other.statuses('theirs');
  expect(await one.statuses('theirs', 'lost')).toEqual(['duplicate', 'added']);
});

test('keys with the same hash stay apart', async () => {
  const seen = new Map();
  let pair;
  for (let n = 0; !pair; n++) {
    const key = Math.imul(n, 2654435761).toString(36);
    if (seen.has(hashOf('f', key))) pair = [seen.get(hashOf('f', key)), key];
    seen.set(hashOf('f', key), key);
  }
  const store = await open(':memory:');
  expect([await store.statuses(...pair), await store.statuses(...pair)]).toEqual([
    ['added', 'added'],
    ['duplicate', 'duplicate'],
  ]);
  expect((await store.jobsByKey('f', pair)).map(({ key }) => key)).toEqual(pair);
});

test('the hash is part of the format', () => {
  expect([hashOf('invoices', '501'), hashOf('f', 'ñ')]).toMatchInlineSnapshot(`
    [
      354950087,
      1411621116,
    ]
  `);
});
