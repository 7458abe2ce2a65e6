import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseServerTiming } from './server-timing.ts';

test.each([
  ['db;dur=53, app;dur=47.2', { db: 53, app: 47.2 }],
  ['cache;desc="Read, then; dur=9";dur=23.2', { cache: 23.2 }],
  [' db ; DUR = "5" ; dur=7', { db: 5 }],
  ['miss, total;dur=1e3', { total: 1000 }],
  ['a;dur=-1, b;dur=NaN, c;dur=1e99, d;dur=, e;dur=0x10, f g;dur=1, ;dur=2', {}],
  ['a;dur=1, b;desc="never closed, c;dur=2', { a: 1 }],
])('%s', (header, timings) => {
  expect(Object.fromEntries(parseServerTiming(header))).toEqual(timings);
});

const noise = fc.string({ unit: fc.constantFrom(...';,="\\ a1.e-\0é', 'dur', ';dur='), maxLength: 30 });

test('nothing in a description changes the timings', async () => {
  const metric = fc.tuple(fc.stringMatching(/^[a-z][\w.-]{0,20}$/), fc.nat(100_000), noise);
  const property = fc.property(fc.array(metric), (metrics) => {
    const header = metrics.map(([name, ms, text]) => `${name};desc=${JSON.stringify(text)};dur=${ms / 10}`).join(', ');
    expect(parseServerTiming(header)).toEqual(metrics.map(([name, ms]) => [name, ms / 10]));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any text gives only short plain names and finite times', async () => {
  const isSound = ([name, ms]) => /^[!-~]{1,64}$/.test(name) && Number.isFinite(ms) && ms >= 0;
  const property = fc.property(noise, (header) => parseServerTiming(header).every(isSound));
  await fc.assert(property, { seed: 2, numRuns: 3000 });
});
