import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { AbortableCall } from '../../src/io/call.ts';
import { createRole, delivery } from '../support/connector.ts';
import { serveHttp } from '../support/http.ts';

const RECORDS = [{ id: 7, name: 'Peña €' }];
const JSON_TEXT = JSON.stringify({ items: RECORDS });
const WINDOWS_1252 = Buffer.from(JSON_TEXT.replace('€', '\x80'), 'latin1');
const html = (level, words) => `<br />\n<b>${level}</b>:  ${words} in <b>/var/www/a.php</b> on line <b>12</b><br />\n`;
const plain = (level, words) => `\n${level}: ${words} in /var/www/a.php on line 12\n`;
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const page = (body) => typed('text/html; charset=UTF-8', body);
const packed = (coding, body) => ({
  headers: { 'content-type': 'application/json', 'content-encoding': coding },
  body,
});

const READABLE = {
  'a byte order mark': typed('application/json', `\ufeff${JSON_TEXT}`),
  'a mark from each included file': page(`\ufeff\r\n\ufeff\n${JSON_TEXT}\n\n`),
  'Windows-1252': typed('application/json; Charset="ISO-8859-1"', WINDOWS_1252),
  'UTF-8 under the default label of the server': typed('text/html; charset=ISO-8859-1', JSON_TEXT),
  'UTF-16 with a mark': typed('application/json', Buffer.from(`\ufeff${JSON_TEXT}`, 'utf16le')),
  'UTF-16 by its label': typed('application/json; charset=utf-16be', Buffer.from(JSON_TEXT, 'utf16le').swap16()),
  gzip: packed('GZIP', gzipSync(JSON_TEXT)),
  deflate: packed('deflate', deflateSync(JSON_TEXT)),
  'bare deflate': packed('deflate', deflateRawSync(JSON_TEXT)),
  zstd: packed('zstd', zstdCompressSync(JSON_TEXT)),
  'two compressions': packed('gzip, br', brotliCompressSync(gzipSync(JSON_TEXT))),
  'a charset as its compression': packed('UTF-8', JSON_TEXT),
  'notices in HTML': page(html('Deprecated', 'PDO::x() [old] {"a":1}') + html('Warning', 'Undefined key') + JSON_TEXT),
  'notices in plain text': page(plain('Notice', 'Undefined index') + JSON_TEXT + plain('PHP Warning', 'Too late')),
  'a notice at shutdown': typed('application/json', JSON_TEXT + html('Notice', 'ob_end_flush(): failed')),
  "a cache's comment": page(`${JSON_TEXT}\n<!-- Page cached by LiteSpeed -->`),
  'many cookies': { headers: { 'set-cookie': `a=${'x'.repeat(40_000)}` }, body: JSON_TEXT },
};

const REFUSED = {
  'Windows-1252 with no label': [typed('application/json', WINDOWS_1252), /not utf-8 text/],
  'an unknown charset': [typed('application/json; charset=klingon', WINDOWS_1252), /klingon, is not a known one/],
  'gzip that is cut short': [packed('gzip', gzipSync(JSON_TEXT).subarray(0, 30)), /gzip, but cannot be unpacked/],
  'gzip that unpacks past the limit': [packed('gzip', gzipSync(' '.repeat(200_000))), /once it is unpacked/],
  'a fatal error': [page(JSON_TEXT + html('Fatal error', 'Out of memory')), /PHP failed: Fatal error : Out of memory/],
  'a failed query': [page(`${plain('Warning', 'mysqli_query(): gone away')}{"items":[]}`), /PHP failed: mysqli_query/],
  'stray output': [page(`array(0) {}\n${JSON_TEXT}`), /not JSON \(text\/html/],
};

async function rolesFor(answer) {
  const { url } = await serveHttp(() => answer);
  const call = new AbortableCall();
  const http = (role, options) => createRole('http', role, { url, maxReply: '100KB', ...options });
  const byKey = { url: `${url}/{key}`, items: 'items' };
  return {
    deliver: async (rules) => (await http('destination', rules)).deliver(delivery('7', {}), call),
    find: async () => (await http('finder', byKey)).find('7', call),
    list: async () => Array.fromAsync((await http('reader', { items: 'items' })).read({}, call)),
    lookUp: async () => (await http('lookup', { ...byKey, key: 'id' })).fetch(['7'], call),
  };
}

test.each(Object.entries(READABLE))('a reply with %s is read as it was meant', async (_, answer) => {
  const { deliver, find, list, lookUp } = await rolesFor(answer);
  expect((await deliver({ success: 'body.items[0].name = "Peña €"' })).kind).toBe('done');
  expect((await deliver({ failed: '$not($exists(body.items))' })).kind).toBe('done');
  expect(await find()).toEqual(RECORDS);
  expect(await list()).toEqual([{ records: RECORDS }]);
  expect((await lookUp()).get('7')).toEqual(RECORDS[0]);
});

test.each(Object.entries(REFUSED))('a reply with %s is refused by name', async (_, [answer, words]) => {
  const { deliver, find, list, lookUp } = await rolesFor(answer);
  for (const rules of [{ success: 'body.ok' }, { failed: '$not($exists(body.items))' }, { failed: 'body.error' }]) {
    expect(await deliver(rules)).toMatchObject({ kind: 'doubt', reason: expect.stringMatching(words) });
  }
  for (const read of [find, list, lookUp]) await expect(read()).rejects.toThrow(words);
});

describe('where only the status counts', () => {
  const tooLate = html('Warning', 'Cannot modify header information - headers already sent by (output started at a:1)');
  test.each([
    ['a body that cannot be read', packed('gzip', 'not gzip'), 'done'],
    ['a notice', page(html('Notice', 'Undefined index') + JSON_TEXT), 'done'],
    ["a customer's note about an error", { body: { note: '\nFatal error: x in a.php on line 1' } }, 'done'],
    ['a fatal error under 200', page(plain('Fatal error', 'Uncaught Exception')), 'doubt'],
    ['a status that came too late', page(`${tooLate}{"error":"no such customer"}`), 'doubt'],
    ["a cache's 503 for a request that it passed on", { status: 503, body: 'Backend fetch failed' }, 'doubt'],
    ['a 503 for maintenance', { status: 503, body: 'Back soon<script>setTimeout(go)</script>' }, 'unavailable'],
  ])('%s is judged rightly', async (_, answer, kind) => {
    const { deliver } = await rolesFor(answer);
    expect((await deliver({})).kind).toBe(kind);
    expect((await deliver({ success: 'status = 200' })).kind).toBe(kind);
  });
});

test('a refusal is quoted in its own charset, and unpacked', async () => {
  const headers = { 'content-type': 'text/html; charset=iso-8859-1', 'content-encoding': 'gzip' };
  const { deliver } = await rolesFor({ status: 422, headers, body: gzipSync(Buffer.from('Falta el año', 'latin1')) });
  expect(await deliver({})).toMatchObject({ kind: 'invalid', reason: 'HTTP 422: Falta el año' });
});

test('a rule about plain text sees it without what PHP printed around it', async () => {
  const { deliver } = await rolesFor(page(`\ufeff${html('Notice', 'Undefined index')}OK\n`));
  expect((await deliver({ success: 'body = "OK"' })).kind).toBe('done');
  expect((await deliver({ failed: 'body.error' })).kind).toBe('done');
});

test.each(['', 'Created'])('a 2xx that says "%s" is no refusal for lacking a field', async (body) => {
  const { deliver } = await rolesFor({ status: 201, body });
  expect((await deliver({ failed: '$not($exists(body.id))' })).kind).toBe('doubt');
  expect((await deliver({ success: 'status = 201 or body.ok' })).kind).toBe('done');
});
