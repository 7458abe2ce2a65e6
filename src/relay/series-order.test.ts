import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { field, remoteWrite, snappy } from '../../test/support/telemetry.ts';
import { SeriesOrder } from './series-order.ts';
import { joinBlocks, unpackBlock } from './snappy.ts';

const NOW = 1_767_225_600_000;
const label = (name, value) => field(1, field(1, name), field(2, value));

function followEachOther(...writes) {
  const order = new SeriesOrder();
  return writes.every((write) => order.add(write));
}

test('writes are in order unless a sample is behind its series, or gives its last time another value', async () => {
  const sample = fc.tuple(fc.constantFrom('soil', 'hive', 'tank'), fc.nat(4), fc.nat(1));
  const agrees = fc.property(fc.array(sample, { maxLength: 5 }), (samples) => {
    const isInOrder = samples.every(([name, ms, value], at) => {
      const last = samples.slice(0, at).findLast(([other]) => other === name);
      return !last || ms > last[1] || (ms === last[1] && value === last[2]);
    });
    const writes = samples.map(([name, ms, value]) => remoteWrite(name, [[NOW + ms, value]]));
    expect(followEachOther(...writes)).toBe(isInOrder);
    if (writes.length > 0) expect(followEachOther(joinBlocks(writes))).toBe(isInOrder);
  });
  await fc.assert(agrees, { seed: 1, numRuns: 500 });
});

test('histograms count, and the order of labels does not', () => {
  const histogram = (ms, ...labels) => snappy(field(1, ...labels, field(4, field(1, 7), field(15, ms))));
  const first = histogram(NOW, label('a', '1'), label('b', '2'));
  expect(followEachOther(first, histogram(NOW - 1, label('b', '2'), label('a', '1')))).toBe(false);
  expect(followEachOther(first, histogram(NOW + 1, label('b', '2'), label('a', '1')))).toBe(true);
  expect(followEachOther(first, histogram(NOW - 1, label('a', '2'), label('b', '1')))).toBe(true);
});

test('any bytes get an answer, and leave the next write readable', async () => {
  const good = remoteWrite('soil', [[NOW, 1]]);
  const unpacked = unpackBlock(good);
  const survives = fc.property(fc.uint8Array({ minLength: 1, maxLength: 60 }), (bytes) => {
    for (const write of [bytes, snappy(Buffer.from(bytes))]) expect(followEachOther(write)).toBeTypeOf('boolean');
    expect(unpackBlock(good)).toEqual(unpacked);
  });
  await fc.assert(survives, { seed: 1, numRuns: 2000 });
});
