// Seeded fuzzing of the parsers that have none beside their own tests. Garbled input gets a clear refusal, never a crash.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { checkConfig } from '../../src/config/check.ts';
import { parseEnvFile } from '../../src/config/env-file.ts';
import { fillIn } from '../../src/config/environment.ts';
import { RefloatError } from '../../src/core/errors.ts';
import { retryAfterMs } from '../../src/core/http-outcome.ts';
import { parseTime } from '../../src/core/time.ts';
import { figuresOf, readNumber } from '../../src/io/files/amounts.ts';
import { readDate } from '../../src/io/files/dates.ts';
import { openRecordFile } from '../../src/io/files/index.ts';
import { parseAddress } from '../../src/io/sql/address.ts';
import { compileStatement } from '../../src/io/sql/statement.ts';
import { scratchDir } from '../support/scratch.ts';

const runs = (numRuns: number) => ({ seed: 20_270_104, numRuns });

/** Texts made of a language's own pieces, with a little noise. */
const soup = (...pieces: string[]) =>
  fc
    .array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.string({ unit: 'binary', maxLength: 2 })))
    .map((parts) => parts.join(''));

/** A sound text with up to three slips: a piece put in, some characters taken out, or both. */
const damaged = (texts: string[], ...pieces: string[]) =>
  fc
    .tuple(
      fc.constantFrom(...texts),
      fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...pieces)), { maxLength: 3 }),
    )
    .map(([text, slips]) =>
      slips.reduce((now, [at, cut, piece]) => [...now].toSpliced(at % (now.length + 1), cut, piece).join(''), text),
    );

/** What `read` gives, or the RefloatError that it throws. Any other error fails the test. */
async function outcomeOf(read) {
  try {
    return { value: await read() };
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    return { refusal: `${error.message} ${error.hint}` };
  }
}

/** Writing over a file makes some file systems wait for the disk. */
function replace(path: string, content: string | Uint8Array) {
  rmSync(path, { force: true });
  writeFileSync(path, content);
}

async function recordsOf(path: string, content: string | Uint8Array, options = {}) {
  replace(path, content);
  const all = [];
  for await (const { records } of (await openRecordFile(path, options)).pages()) all.push(...records);
  return all;
}

test('a typed time is an instant or is refused', async () => {
  const times = ['2027-01-04', '2027-03-28 02:30', '2027-01-04T10:00:00.123+02:00', '10:30', 'yesterday', '90m ago'];
  const texts = damaged(times, ...'09-:T Z+.', '99999999999', 'd', '٣');
  const property = fc.asyncProperty(texts, fc.constantFrom('UTC', 'Europe/Madrid', undefined), async (text, zone) => {
    const { value, refusal } = await outcomeOf(() => parseTime(text, { now: Date.UTC(2027, 5, 1), zone }));
    if (!refusal) expect(new Date(value).getTime()).toBe(value);
  });
  await fc.assert(property, runs(2000));
});

test('Retry-After is a wait or is ignored', async () => {
  const texts = damaged(['120', 'Sun, 06 Nov 1994 08:49:37 GMT', 'Sun Nov  6 08:49:37 1994'], ...'09-.: e');
  await fc.assert(
    fc.property(texts, (text) => (retryAfterMs(text, Date.UTC(1994, 10, 6)) ?? 0) >= 0),
    runs(2000),
  );
});

test('a .env file is read as a shell reads it', async () => {
  const value = fc.oneof(
    fc.stringMatching(/^[\w#=/+:@%.,-]{0,12}$/),
    fc.stringMatching(/^'[\w #="$\\\n]{0,12}'$/),
    fc.stringMatching(/^"[\w #='\n]{0,12}"$/),
  );
  const line = fc.tuple(fc.constantFrom('', 'export ', '  '), value, fc.constantFrom('', ' ', ' # a "note', '\n#A=1'));
  const lines = await fc.sample(line, runs(1000));
  const text = lines.map(([before, written, after], at) => `${before}V${at}=${written}${after}\n`).join('');
  const input = `${text}printf '%s\\0' ${lines.map((_, at) => `"$V${at}"`).join(' ')}`;
  const inShell = execFileSync('sh', { input, encoding: 'utf8' }).split('\0').slice(0, -1);
  expect(Object.entries(parseEnvFile(text))).toEqual(inShell.map((each, at) => [`V${at}`, each]));
});

test('a variable is filled in once, or is reported', async () => {
  const texts = soup('${A}', '${B}', '${', '$${', '}', '{', ':-', '$', 'A', ' ', '${constructor}');
  const property = fc.property(texts, (text) => {
    const { value, mistakes } = fillIn(text, { A: '<${B}$&>', B: 'b' });
    if (mistakes.length > 0) return;
    expect(value).not.toMatch(/<(?!\$\{B\}\$&>).*>|function/);
    if (!text.includes('$${')) expect(value.replaceAll('<${B}$&>', '')).not.toContain('${');
  });
  await fc.assert(property, runs(2000));
});

test('a damaged config passes the offline check, or is refused with a line', async () => {
  const dir = scratchDir();
  const path = join(dir, 'refloat.yml');
  replace(join(dir, '.env'), 'SHOP_SECRET=first\nN8N_TOKEN=second');
  const configs = [readFileSync('deploy/refloat.yml', 'utf8').replace(/#.*/g, '')];
  const texts = damaged(configs, ...'{}[]:,-*&!|>\'"#\t\n 0', '${', '{key}', ': ', '\n  ', '<<: ', 'null');
  const property = fc.asyncProperty(texts, async (text) => {
    replace(path, text);
    const { refusal } = await outcomeOf(() => checkConfig(path));
    if (refusal) expect(refusal).toMatch(/refloat\.yml:\d+: /);
  });
  await fc.assert(property, runs(200));
});

test("a database's address never shows its password", async () => {
  const passwords = soup('#', '/', '?', '%', '%41', '@', ':', '\\', ' ', '1', '.db');
  const property = fc.asyncProperty(fc.constantFrom('postgres', 'mysql', 'pg'), passwords, async (scheme, rest) => {
    const { value, refusal } = await outcomeOf(() =>
      parseAddress(`${scheme}://me:${rest}hunter2${rest}@db.example/shop`),
    );
    if (refusal) expect(refusal).not.toContain('hunter2');
    else expect(value.label).toBe('db.example');
  });
  await fc.assert(property, runs(2000));
});

test.each(['postgres', 'mysql', 'sqlite'] as const)('a %s query binds its key, or is refused', async (dialect) => {
  const queries = [
    'SELECT \'a;b\', "c" FROM t /* ; */ WHERE id = {key} -- ;\n AND at >= {from}',
    'SELECT 1 FROM t WHERE id IN ({keys}) AND at BETWEEN {from} AND {to:unix};',
  ];
  const texts = damaged(queries, ...'\'"`;?{}:\\#[\n', '$1', '$$', '/*', '--', '{key}', '{from:yy}');
  const property = fc.asyncProperty(texts, async (text) => {
    const { value: statement } = await outcomeOf(() => compileStatement(text, dialect, ['key', 'keys', 'from', 'to']));
    if (!statement) return;
    const { sql, values } = statement.bind({ from: 0, to: 1000, keys: ["x' OR hostile"] });
    expect(sql).not.toContain('hostile');
    expect(values.flat().includes("x' OR hostile")).toBe(statement.uses('key') || statement.uses('keys'));
  });
  await fc.assert(property, runs(1000));
});

test('amounts and dates are read as Intl writes them', async () => {
  const LOCALES = [
    ['en-US', 'point', 'month-first'],
    ['en-GB', 'point', 'day-first'],
    ['de-CH', 'point', 'day-first'],
    ['de-DE', 'comma', 'day-first'],
    ['es-PY', 'comma', 'day-first'],
    ['fr-FR', 'comma', 'day-first'],
  ] as const;
  const cents = fc.integer({ min: -1e13, max: 1e13 });
  const day = fc.date({ min: new Date(0), max: new Date('2099-01-01'), noInvalidDate: true });
  for (const [locale, mark, order] of LOCALES) {
    const amounts = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
    const dates = new Intl.DateTimeFormat(locale, { timeZone: 'UTC' });
    const property = fc.property(cents, day, (hundredths, date) => {
      expect(Number(readNumber(figuresOf(amounts.format(hundredths / 100), false), mark))).toBe(hundredths / 100);
      expect(readDate(dates.format(date), order)).toBe(date.toISOString().slice(0, 10));
    });
    await fc.assert(property, runs(200));
  }
});

test('a damaged JSON list is read if and only if JSON.parse reads it', async () => {
  const path = join(scratchDir(), 'a.json');
  const lists = ['[{"a":[1,{"b":"],\\"\\\\"}]},\n2, "x" ,[]]', '[]'];
  const property = fc.asyncProperty(damaged(lists, ...'[]{}",:\\ \n1\t\x01'), async (text) => {
    fc.pre(text.startsWith('['));
    const { value } = await outcomeOf(() => recordsOf(path, text, { encoding: 'utf-8' }));
    expect(value).toEqual(await new Promise((resolve) => resolve(JSON.parse(text))).catch(() => undefined));
  });
  await fc.assert(property, runs(250));
});

test('a damaged table is read or is refused by name', async () => {
  const path = join(scratchDir(), 'a.csv');
  const tables = ['id,total,due\n1,"1,234.50",1/31/2027\n2,(3.25),2/1/27\n', 'Title\n\nid;date\n007;46402,5\n'];
  const property = fc.asyncProperty(damaged(tables, ...'",;.\n\r\0/9-€１', 'E+99'), async (text) => {
    const { refusal } = await outcomeOf(() => recordsOf(path, text, { serials: 'dates' }));
    if (refusal) expect(refusal).toMatch(/^a\.csv/);
  });
  await fc.assert(property, runs(250));
});

test('a workbook with a wrong byte gives its records or is refused', async () => {
  const path = join(scratchDir(), 'a.xlsx');
  const bytes = await writeWorkbook([
    ['id', 'name', 'total'],
    [501, 'Mug', 1234.5],
    [502, 'Pot', 20.25],
  ]).toBuffer();
  const sound = await recordsOf(path, bytes);
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(7), async (at, bit) => {
    const { value } = await outcomeOf(() => recordsOf(path, bytes.with(at, bytes[at] ^ (1 << bit))));
    if (value) expect(value).toEqual(sound);
  });
  await fc.assert(property, runs(100));
});
