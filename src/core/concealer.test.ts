import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { concealer } from './concealer.ts';
import { clip } from './key.ts';
import { Secrets } from './secrets.ts';

const json = (text) => JSON.stringify(text).slice(1, -1);
const unit = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const phpJson = (text) =>
  json(text)
    .replaceAll('/', '\\/')
    .replace(/[^ -~]/g, unit);
const ENTITIES = { '&': '&amp;', '"': '&quot;', "'": '&#039;', '<': '&lt;', '/': '&#x2F;', ñ: '&ntilde;' };
const html = (text) => text.replace(/[&"'</ñ]/g, (sign) => ENTITIES[sign]);
const base64 = (text) => Buffer.from(text).toString('base64');

const ENCODINGS = {
  plain: (text) => text,
  JSON: json,
  "PHP's JSON": phpJson,
  "PHP's JSON in a log line": (text) => json(phpJson(text)),
  ".NET's JSON": (text) => text.replace(/[^a-z\d]/gi, (sign) => unit(sign).toUpperCase().replace('U', 'u')),
  address: encodeURIComponent,
  'address in lower case': (text) => encodeURIComponent(text).replace(/%../g, (escape) => escape.toLowerCase()),
  'address inside an address': (text) => encodeURIComponent(encodeURIComponent(text)),
  'whole address': encodeURI,
  'JSON in an address': (text) => encodeURIComponent(phpJson(text)),
  form: (text) => new URLSearchParams({ v: text }).toString().slice(2),
  HTML: html,
  'JSON in HTML': (text) => html(phpJson(text)),
  CSV: (text) => text.replaceAll('"', '""'),
  SQL: (text) => text.replaceAll("'", "''"),
  base64,
  base64url: (text) => Buffer.from(text).toString('base64url'),
  "base64 in PHP's JSON": (text) => phpJson(base64(text)),
  hex: (text) => Buffer.from(text).toString('hex'),
  'every byte escaped': (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
};

test.each(Object.entries(ENCODINGS))('a secret is concealed as %s', async (_, encode) => {
  const middle = fc.string({ unit: fc.constantFrom(...'aZ7/+= "\'&<\\%ñ€?-_.'), minLength: 4, maxLength: 30 });
  await fc.assert(
    fc.property(middle, (signs) => {
      const secret = `k${signs}9`;
      expect(concealer([secret])(`Bad token (${encode(secret)}), sorry`)).toBe('Bad token ([secret]), sorry');
    }),
    { seed: 19, numRuns: 25 },
  );
});

test.each(['', 'a:', 'ab:', 'abc:'])('a password is concealed inside the base64 of "%s" and itself', (user) => {
  const shown = concealer(['hunter2-hunter2'])(base64(`${user}hunter2-hunter2`));
  expect(shown).toBe(`${base64(`${user}hunter2`).slice(0, Math.ceil((user.length * 4) / 3))}[secret]`);
});

test('secrets that overlap leave nothing of either, and other text stays', () => {
  const conceal = concealer(['abcdef/gh', 'f/ghijklm']);
  expect(conceal('1 abcdef/ghijklm 2 abcdef/g 3')).toBe('1 [secret] 2 abcdef/g 3');
});

test('a long token is concealed, and a text made to look like one is no burden', () => {
  const token = base64(Array.from({ length: 200 }, (_, at) => `claim ${at}?>`).join(''));
  expect(concealer([token])(`"${phpJson(token)}"`)).toBe('"[secret]"');
  const nearMiss = `abc${'\\'.repeat(100_000)}`;
  expect(concealer(['abc\\\\\\\\\\\\/d'])(nearMiss)).toBe(nearMiss);
});

test('a text is never cut inside an escaped secret', () => {
  expect(clip('{"error":"no such token abcdef\\/gh&#x2F;ij"}', 38)).toBe('{"error":"no such token…');
});

test('the password of an address is concealed as the server would quote it', () => {
  const secrets = new Secrets();
  secrets.addFrom({ store: 'postgres://shop:p%40ss%2Fword@db/shop' });
  expect(secrets.redact('p@ss/word p%40ss%2Fword')).toBe('[secret] [secret]');
});

test('renewed tokens do not pile up, and push out no credential that is still in use', () => {
  const secrets = new Secrets();
  secrets.add('from-the-config');
  secrets.add('client-secret', 'erp');
  secrets.add('quiet-token', 'crm');
  for (let number = 0; number < 30_000; number++) {
    secrets.add(`access-${number}-x`, 'erp');
    if (number > 100) secrets.add('refresh-token', 'erp');
  }
  expect(secrets.values.length).toBe(50);
  const inUse = [
    'from-the-config',
    'client-secret',
    'quiet-token',
    'refresh-token',
    'access-29998-x',
    'access-29999-x',
  ];
  expect(inUse.map(secrets.redact)).toEqual(inUse.map(() => '[secret]'));
});

test('a credential that is quoted cut short is concealed, but not the start that many share', () => {
  const conceal = concealer(['tok/S3cr+et=Zq91xyAB']);
  expect(conceal('Bad token tok/S3cr+et=Zq91xy... (tok/S)')).toBe('Bad token [secret]... (tok/S)');
});
