import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE, configFile, refusal } from '../../test/support/config.ts';
import { readConfig } from './read.ts';

const SECRET = '${SHOP_SECRET}';
const URL_LINE = '      url: https://erp.example/invoices\n';
const edited = (from, to) => SAMPLE.replace(from, () => to);

describe('a mistake gives the line, the cause and the fix', () => {
  test.each([
    // Mistyped names, at every level
    ['sources:', 'sorces:', 6, 'sorces: There is no such setting.', 'Did you mean "sources"?'],
    ['webhook:', 'webhok:', 8, 'sources.shop.webhok: There is no such setting.', 'Did you mean "webhook"?'],
    ['provider:', 'provder:', 9, 'webhook.provder: There is no such setting.', 'Did you mean "provider"?'],
    ['woocommerce ', 'WooCommerce ', 9, 'There is no provider "WooCommerce".', 'Did you mean "woocommerce"?'],
    ['secret:', 'secert:', 10, 'webhook.secert: There is no such setting.', 'Did you mean "secret"?'],
    ['http: ', 'htp: ', 12, 'list.htp: There is no such setting.', 'Did you mean "http"?'],
    [URL_LINE, URL_LINE.replace('url', 'ulr'), 18, 'http.ulr: There is no such setting.', 'Did you mean "url"?'],
    ['concurrency: 16', 'rate_limit: 2/s', 20, 'There is no such setting.', 'Did you mean "rateLimit"?'],
    ['idempotency: find', 'idempotency: Find', 21, '"Find" is not a choice here.', 'Did you mean "find"?'],
    ['to: invoicing', 'to: invoicng', 34, 'There is no destination "invoicng".', 'Did you mean "invoicing"?'],
    ['attempts:', 'atempts:', 37, 'retry.atempts: There is no such setting.', 'Did you mean "attempts"?'],
    ['every:', 'evry:', 40, 'reconcile.evry: There is no such setting.', 'Did you mean "every"?'],
    ['maxSize:', 'maxsize:', 45, 'metrics.maxsize: There is no such setting.', 'Did you mean "maxSize"?'],
    // Wrong types
    ['timeout: 10s', 'timeout: 10', 19, '"10" cannot be read.', 'such as 30s'],
    ['timeout: 10s', 'timeout:', 19, 'This has no value.', 'Put one after the colon'],
    ['concurrency: 16', 'concurrency: 1.5', 20, 'concurrency:', 'must be a whole number'],
    ['concurrency: 16', 'callback: yes', 20, 'callback:', 'must be true or false'],
    ['[1m, 5m, 15m]', '[1m, 5, 15m]', 38, 'backoff.1: "5" cannot be read.', 'such as 30s'],
    ['admin: 127.0.0.1:8471', 'log: verbose', 5, 'log:', 'Choose from: debug, info'],
    ['key: body.id', 'key: {"id": body.id}', 35, 'Write an expression', 'in single quotes'],
    ['key: body.id', 'key: id', 35, 'would always be missing', 'Did you mean body.id?'],
    // Secrets
    [SECRET, '${SHOP_SECERT}', 10, 'The variable SHOP_SECERT is not set.', 'Did you mean "SHOP_SECRET"?'],
    [SECRET, '', 10, 'webhook.secret: This has no value.', 'Put one after the colon'],
    [SECRET, '" "', 10, 'webhook.secret:', 'This secret is empty.'],
    [SECRET, '123456', 10, 'webhook.secret:', 'Put this secret in quotes.'],
    [SECRET, '$SHOP_SECRET', 10, 'would be taken as text', 'Write ${SHOP_SECRET}.'],
    [SECRET, '$OTHER_SECRET', 10, 'would be taken as text', 'Write ${OTHER_SECRET}.'],
    [SECRET, 'SHOP_SECRET', 10, 'would be taken as text', 'Write ${SHOP_SECRET}.'],
    [SECRET, '"{{ SHOP_SECRET }}"', 10, 'would be taken as text', 'Write ${SHOP_SECRET}.'],
    [SECRET, '${SHOP_SECRET', 10, 'A variable here cannot be read.', 'Write ${NAME}'],
    [SECRET, '${env:SHOP_SECRET}', 10, 'is not a variable', 'Write ${NAME}'],
    [SECRET, `“${SECRET}”`, 10, 'curly quotes', 'Use straight ones'],
    [SECRET, '*starred', 10, 'starts with *', 'single quotes'],
    // Placeholders
    ['{key}', '${key}', 25, 'is not a variable', 'write {key}'],
    ['{key}', '{{key}}', 25, 'single braces', 'Write {key}'],
    // Layout
    ['    timeout', '\ttimeout', 19, 'indented with a tab', 'Indent with spaces.'],
    ['    timeout', '     timeout', 19, 'same column', 'Line it up'],
    ['    timeout', '      timeout', 19, 'There is no such setting.', 'directly under destinations.invoicing'],
    ['every:', 'filter:', 40, 'reconcile.filter: There is no such setting.', 'there it applies to all of "invoices"'],
    ['every:', 'timezone:', 40, 'There is no such setting.', 'there it applies to the whole config'],
    [URL_LINE, URL_LINE.slice(2), 18, 'There is no such setting.', 'under the name of a connector'],
    ['timeout: 10s', 'timeout:10s', 19, 'is not "name: value"', 'a colon and a space'],
    ['timeout: 10s', 'timeout: 10s\n    timeout: 5s', 20, 'is here twice', 'Remove one'],
    ['15m]', '15m', 39, 'not valid YAML', 'Close the bracket'],
    ['relays:', '---\nrelays:', 42, 'A second document', 'Remove the ---'],
    ['# refloat.yml', '```yaml', 1, 'not valid YAML', 'Remove any ``` line'],
    ['relays:', 'x-loop: &a [*a]\nrelays:', 42, 'refers to an anchor', 'single quotes'],
  ])('%j as %j', async (from, to, line, cause, fix) => {
    const said = await refusal(edited(from, to));
    expect(said.match(/^refloat\.yml:\d+/gm)).toEqual([`refloat.yml:${line}`]);
    expect(said).toContain(cause);
    expect(said).toContain(fix);
  });
});

test('a setting is not sent to a place that has one of its name already', async () => {
  const said = await refusal(edited('every:', 'key:'));
  expect(said).toContain('reconcile.key: There is no such setting.');
  expect(said).not.toContain('directly under');
});

test('an empty secret stops the start', async () => {
  expect(await refusal(SAMPLE, { '.env': 'SHOP_SECRET= # later\n' })).toContain('The variable SHOP_SECRET is empty.');
});

test('several mistakes come together, in the order of the file', async () => {
  const said = await refusal(edited('timeout: 10s', 'timeout: soon').replace('woocommerce ', 'woo '));
  expect(said.match(/^refloat\.yml:\d+/gm)).toEqual(['refloat.yml:9', 'refloat.yml:19']);
});

test('a message does not repeat a secret', async () => {
  expect(await refusal(edited('10s', SECRET))).toContain('timeout: "[secret]" cannot be read.');
});

test.each([
  ['empty', '# nothing yet\n', 'The file holds no settings.'],
  ['UTF-16', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le'), 'is not UTF-8 text.'],
  ['too large', `# ${'x'.repeat(1 << 20)}`, 'is larger than 1 MB'],
  ['nested without end', '['.repeat(20_000), 'not valid YAML'],
])('a file that is %s is refused', async (_, content, words) => {
  expect(await refusal(content)).toContain(words);
});

test('a missing file points to init, or to the one that is there', () => {
  const path = configFile(SAMPLE);
  const hintFor = (wanted) => expect.objectContaining({ hint: expect.stringContaining(wanted) });
  expect(() => readConfig(join(dirname(path), 'other.yml'))).toThrow(hintFor('refloat init'));
  renameSync(path, path.replace('.yml', '.yaml'));
  expect(() => readConfig(path)).toThrow(hintFor('refloat.yaml'));
  mkdirSync(path);
  expect(() => readConfig(path)).toThrow('is a folder');
});

describe('handler modules', () => {
  const files = {
    'own.mjs': 'export const send = () => {}; export const five = 5;',
    'broken.mjs': 'throw new Error("no database");',
  };
  test.each([
    ['handler: ./own.mjs#sned', 'has no export "sned"', 'Did you mean "send"?'],
    ['handler: ./own.mjs', 'has no export "default"', 'Write ./own.mjs#name.'],
    ['handler: ./own.mjs#five', 'handler:', 'must be a function'],
    ['handler: ./own', 'does not name a module', './file.js#name'],
    ['handler: ./absent.mjs', './absent.mjs cannot be loaded', 'absent.mjs'],
    ['handler: ./broken.mjs', './broken.mjs cannot be loaded', 'no database'],
    ['module: ./own.mjs#five', 'module:', 'neither a flow nor a handler'],
  ])('%s', async (setting, cause, detail) => {
    const said = await refusal(`flows:\n  own:\n    key: body.id\n    idempotency: key\n    ${setting}\n`, files);
    expect(said).toMatch(/^refloat\.yml:5: flows\.own\./);
    expect(said).toContain(cause);
    expect(said).toContain(detail);
  });
});
