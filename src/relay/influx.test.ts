import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stampLines, timestampOf } from './influx.ts';

const stamp = (text) => stampLines(Buffer.from(text), '77').toString();

test.each([
  ['soil moisture=41', 'soil moisture=41 77'],
  ['soil moisture=41\r\nhive kg=38i 5\r\n', 'soil moisture=41 77\r\nhive kg=38i 5\r\n'],
  ['  soil  moisture=41  \n', '  soil  moisture=41 77  \n'],
  ['# a note\n\nsoil moisture=41\n', '# a note\n\nsoil moisture=41 77\n'],
  ['north\\ field,bed=a\\ 1 wet\\ pct=41', 'north\\ field,bed=a\\ 1 wet\\ pct=41 77'],
  ['pump note="ran for 12",on=t', 'pump note="ran for 12",on=t 77'],
  ['pump note="say \\"go 1\\" \\\\"', 'pump note="say \\"go 1\\" \\\\" 77'],
  ['pump note="two\nlines 5"\npump on=t', 'pump note="two\nlines 5" 77\npump on=t 77'],
  ['pipe,size="2 flow=3\npipe,size="2 flow=4', 'pipe,size="2 flow=3 77\npipe,size="2 flow=4 77'],
  ['broken\npump note="open\nsoil año=1', 'broken\npump note="open 77\nsoil año=1 77'],
])('%j is stamped', (given, stamped) => expect(stamp(given)).toBe(stamped));

test('lines that have timestamps come back untouched', () => {
  const text = Buffer.from('soil moisture=41 1767225600000000001\nsoil note="a b" -5\n');
  expect(stampLines(text, '77')).toBe(text);
});

test('only lines with no timestamp change, whatever their names and texts hold', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 ,="\\#é'), minLength: 1 });
  const name = text.map((given) => `n${given.replace(/[ ,=\\]/g, '\\$&')}`);
  const value = fc.oneof(fc.nat(), text.map(JSON.stringify));
  const line = fc.tuple(name, name, name, value, fc.option(fc.integer()));
  const write = (lines, fallback) =>
    lines.map(([m, tag, key, v, at]) => `${m},t=${tag} ${key}=${v}${at === null ? fallback : ` ${at}`}`).join('\n');
  await fc.assert(
    fc.property(fc.array(line), (lines) => stamp(write(lines, '')) === write(lines, ' 77')),
    { seed: 1, numRuns: 500 },
  );
});

test.each([Buffer.from('{"soil":41}'), Buffer.from('soil moisture=41', 'utf16le')])('other text is refused', (body) =>
  expect(() => stampLines(body, '77')).toThrow('not line protocol'),
);

test('a timestamp is in the unit of the request', () => {
  const units = ['', 'us', 'ms', 's', 'h'].map((unit) => timestampOf(1767225600123000001n, unit));
  expect(units).toEqual(['1767225600123000001', '1767225600123000', '1767225600123', '1767225600', '490896']);
  expect(() => timestampOf(1n, 'weeks')).toThrow('precision');
});
