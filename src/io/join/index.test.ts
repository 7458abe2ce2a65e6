import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { scratchDir } from '../../../test/support/scratch.ts';
import { KeyJoin } from './index.ts';

afterEach(() => vi.unstubAllEnvs());

async function drain(join) {
  const found = new Map();
  for await (const page of join.groups()) {
    for (const { key, left, right } of page) found.set(key, found.has(key) ? 'given twice' : { left, right });
  }
  return found;
}

test('gives each key once, with the values of both sides in order', async () => {
  const text = fc.oneof(
    fc.constantFrom('', 'a', 'ñ', 'x'.repeat(70_000)),
    fc.string({ unit: 'binary', maxLength: 50 }),
  );
  const entries = fc.array(fc.tuple(fc.constantFrom('left', 'right'), text, text), { maxLength: 60, size: 'max' });
  const agreesWithMap = fc.asyncProperty(entries, async (all) => {
    const join = new KeyJoin();
    const expected = new Map();
    for (const [side, key, value] of all) {
      join.add(side, key, value);
      if (!expected.has(key)) expected.set(key, { left: [], right: [] });
      expected.get(key)[side].push(value);
    }
    expect(await drain(join)).toEqual(expected);
  });
  await fc.assert(agreesWithMap, { seed: 1, numRuns: 40 });
});

test('a small input needs no disk', async () => {
  const join = new KeyJoin();
  for (let id = 0; id < 20_000; id++) join.add('left', String(id), 'value');
  expect(join.spilledBytes).toBe(0);
  expect((await drain(join)).size).toBe(20_000);
});

test('a large input goes to a file that has no name, and keys with one hash stay apart', async () => {
  const dir = scratchDir();
  vi.stubEnv('TMPDIR', dir);
  const join = new KeyJoin();
  const valueOf = (id) => String(id).padEnd(100, '.');
  const ids = Array.from({ length: 100_000 }, (_, id) => id);
  for (const id of ids) join.add('left', `order-${id}`, valueOf(id));
  for (const id of ids.toReversed()) if (id % 1000 !== 0) join.add('right', `order-${id}`, valueOf(id));
  // A known collision of FNV-1a.
  join.add('left', 'costarring');
  join.add('right', 'liquid');
  expect(join.spilledBytes).toBeGreaterThan(0);
  expect(readdirSync(dir)).toEqual([]);

  const found = await drain(join);
  const differing = ids.filter((id) => {
    const { left, right } = found.get(`order-${id}`);
    return left.join() !== valueOf(id) || right.join() !== valueOf(id);
  });
  expect(differing).toEqual(ids.filter((id) => id % 1000 === 0));
  expect(found.get('liquid')).toEqual({ left: [], right: [''] });
});

test('says what to do when there is nowhere to write', () => {
  vi.stubEnv('TMPDIR', `${scratchDir()}/absent`);
  expect(() => new KeyJoin().add('left', 'key', 'x'.repeat(100_000))).toThrow(
    expect.objectContaining({ code: 'no_scratch_space', hint: expect.stringContaining('TMPDIR') }),
  );
});
