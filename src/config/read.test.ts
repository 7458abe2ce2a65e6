import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { SAMPLE, configFile, refusal } from '../../test/support/config.ts';
import { parseEnvFile } from './env-file.ts';
import { openConfig } from './open.ts';
import { readConfig } from './read.ts';

const optionsOf = (config, files?) => readConfig(configFile(config, files)).options;

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ['a byte order mark', (text) => `\ufeff${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['CR', (text) => text.replaceAll('\n', '\r')],
  [
    'no-break spaces from a web page',
    (text) => text.replace(/^ +|(?<=:) | (?= *#)/gm, (spaces) => '\u00a0'.repeat(spaces.length)),
  ],
  ['trailing spaces and no last line end', (text) => text.replaceAll('\n', '  \n').trimEnd()],
  ['a leading ---', (text) => `---\n${text}`],
])('a config with %s reads the same', (_, save) => {
  const [clean, saved] = [SAMPLE, save(SAMPLE)].map((text) => readConfig(configFile(text)));
  expect(saved.options).toEqual(clean.options);
  expect(saved.hash).toBe(clean.hash);
});

test('variables and placeholders need no quotes, even inside { }', () => {
  const text =
    'a: { url: https://x.example/{key}?s=${SHOP_SECRET}&t={from:unix}, body: { id: {body.id} }, to: [${NONE:-b}] }';
  expect(optionsOf(text).a).toEqual({
    url: 'https://x.example/{key}?s=b2Zm8hV1kqXw&t={from:unix}',
    body: { id: '{body.id}' },
    to: ['b'],
  });
});

test("a variable's value is never read as YAML, or as another variable", () => {
  const files = { '.env': "ODD='a: b, ${SHOP_SECRET} #c'" };
  expect(optionsOf('a: ${ODD}\nb: $${ODD}', files)).toEqual({ a: 'a: b, ${SHOP_SECRET} #c', b: '${ODD}' });
});

test('expressions and queries keep their own $ and %', () => {
  const values = { a: '$sum($.lines.price)', b: "SELECT $1 WHERE a LIKE '%AB_C%'", c: '%USD%', d: 'ORDERS_PAID' };
  expect(optionsOf(values)).toEqual(values);
});

test('ids keep their digits', () => {
  expect(optionsOf('a: 007\nb: 9007199254740993\nc: 12')).toEqual({ a: '007', b: '9007199254740993', c: 12 });
});

test('x- settings hold anchors', () => {
  expect(optionsOf('x-api: &api { timeout: 5s }\na: { <<: *api, hold: 0 }')).toEqual({ a: { timeout: '5s', hold: 0 } });
});

test('the environment counts before .env, and the hash holds no secret', () => {
  const path = configFile(SAMPLE);
  const before = readConfig(path);
  vi.stubEnv('SHOP_SECRET', 'from-the-environment');
  expect(readConfig(path)).toMatchObject({ secrets: ['from-the-environment'], hash: before.hash });
  vi.stubEnv('SHOP_SECRET', '');
  expect(() => readConfig(path)).toThrow('counts before .env');
});

test('a command that needs one section is not stopped by the variables of another', () => {
  expect(readConfig(configFile(SAMPLE, { '.env': '' }), ['store']).options.store).toBe('refloat.db');
});

test('what Windows does to files unasked is named', () => {
  const appended = Buffer.concat([Buffer.from('A=1\r\n'), Buffer.from('B=2\r\n', 'utf16le')]);
  expect(() => readConfig(configFile('owner: ${B}', { '.env': appended }))).toThrow('UTF-16');
  const saved = configFile('', { 'shop.yml.txt': 'owner: Your Name' }).replace('refloat.yml', 'shop.yml');
  expect(() => readConfig(saved)).toThrow(expect.objectContaining({ hint: expect.stringContaining('shop.yml.txt') }));
});

test('a Python environment named .env is passed over', () => {
  const path = configFile('a: ${NONE:-b}');
  rmSync(join(dirname(path), '.env'));
  mkdirSync(join(dirname(path), '.env'));
  expect(readConfig(path).options).toEqual({ a: 'b' });
});

test.each([
  ['A=b#c', 'b#c'],
  ['A=#c', '#c'],
  ['A=b # note', 'b'],
  ['A= #note', ''],
  ['  export A = b c  ', 'b c'],
  ['A="b #c" # note', 'b #c'],
  ["A='b\\n$c'", 'b\\n$c'],
  ['A="b\\nc"', 'b\nc'],
  ['A="b\nB=c"', 'b\nB=c'],
  ['A=YQ==', 'YQ=='],
  ['A=old\n# A=no\nnot a setting\nA=b\r\n', 'b'],
])('.env: %j', (text, value) => {
  expect(parseEnvFile(text)).toEqual({ A: value });
});

test.each([
  ['SHOP_SECRET="abc\nOTHER="def"', 'opens a quote'],
  ['SHOP_SECRET=“abc”', 'curly quotes'],
])('.env: %j is refused', async (text, words) => {
  expect(await refusal(SAMPLE, { '.env': text })).toContain(words);
});

test("modules stand for handlers and flows, and the file's own settings win", async () => {
  const own = "export const send = () => {}; export default { key: 'body.id', idempotency: 'key', handler: send };";
  const flows = {
    plain: { key: 'body.id', idempotency: 'upsert', handler: './own.mjs#send' },
    whole: { module: './own.mjs', key: 'body.sku' },
  };
  const path = configFile({ store: ':memory:', flows }, { 'own.mjs': own });
  const app = await openConfig(readConfig(path));
  onTestFinished(() => app.stop());
  expect(await app.add('plain', { id: 1, sku: 'mug' })).toMatchObject({ key: '1' });
  expect(await app.add('whole', { id: 1, sku: 'mug' })).toMatchObject({ key: 'mug' });

  writeFileSync(path, 'owner: Your Name');
  await app.start({ background: false });
  expect((await app.doctor.examine()).map(({ code }) => code)).toContain('stale-config');
});
