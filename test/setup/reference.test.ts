import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { LineCounter } from 'yaml';
import { GENERATED, generate } from '../../scripts/reference/index.ts';
import { readAnswers } from '../../src/config/starter/answers.ts';
import { SENDER_NAMES } from '../../src/config/starter/senders.ts';
import { starterText } from '../../src/config/starter/text.ts';
import { parseSettings } from '../../src/config/yaml.ts';
import { destinationSchema, flowSchema, rootSchema, sourceSchema } from '../../src/library/schemas.ts';
import { pollSchema, reconcileSchema } from '../../src/recovery/settings.ts';
import { SAMPLE } from '../support/config.ts';

const read = (path) => readFileSync(path, 'utf8');
const filesIn = (dirs, pattern) =>
  dirs
    .flatMap((dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, name)))
    .filter((path) => pattern.test(path));
const PAGES = [...readdirSync('.').filter((name) => name.endsWith('.md')), ...filesIn(['docs', 'examples'], /\.md$/)];

test.each(Object.keys(GENERATED))('%s is current; if not, run `npm run generate`', async (path) => {
  expect(read(path)).toBe(await generate(path));
});

describe('the JSON Schema', () => {
  const validate = new Ajv({ strict: false }).compile(JSON.parse(read('refloat.schema.json')));
  const valuesOf = (text) => parseSettings(text, new LineCounter()).document.toJS();
  const faultsIn = (text) => (validate(valuesOf(text)) ? [] : validate.errors);

  test.each(filesIn(['examples', 'deploy', 'test/fixtures'], /refloat\.yml$/))('accepts %s', (path) => {
    expect(faultsIn(read(path))).toEqual([]);
  });

  test("accepts the manual's examples, and whatever init writes", () => {
    const isConfig = (text) =>
      Object.keys(valuesOf(text) ?? {}).some((name) =>
        /^(sources|destinations|flows|relays|alerts|guard|audits|access)$/.test(name),
      );
    const blocks = PAGES.flatMap((page) =>
      [...read(page).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => text),
    ).filter(isConfig);
    expect(blocks.length).toBeGreaterThan(10);
    const api = { http: 'https://erp.example', find: 'https://erp.example/{key}', items: 'found', recordKey: 'id' };
    const starters = [...SENDER_NAMES.map((provider) => ({ provider })), api].map((given) =>
      starterText(readAnswers(given), ''),
    );
    for (const text of [...blocks, ...starters]) expect(faultsIn(text), text).toEqual([]);
  });

  test.each([
    ['concurrency: 16', 'concurrency: ${SLOTS}', true],
    ['${SHOP_SECRET}', '[a, b]', true],
    ['margin: 5m', 'compare: [total, status]', true],
    ['concurrency: 16', 'concurrency: many', false],
    ['sources:', 'sorces:', false],
    ['secret:', 'secert:', false],
    ['woocommerce ', 'wocommerce ', false],
    ['items: orders', 'itmes: orders', false],
    ['idempotency: find', 'idempotency: maybe', false],
    ['attempts:', 'atempts:', false],
    ['every:', 'evry:', false],
    ['maxSize:', 'maxsize:', false],
  ])('%j as %j is accepted: %s', (from, to, isAccepted) => {
    expect(faultsIn(SAMPLE.replace(from, () => to)).length === 0).toBe(isAccepted);
  });
});

test('docs/config.md has a row for every core setting, with its default', () => {
  const rows = [...read('docs/config.md').matchAll(/^\| (`.*?) \|(.*?)\|/gm)];
  function* settingsOf(schema, path = '') {
    const { innerType, out, shape, defaultValue } = schema.def;
    if (defaultValue !== undefined && typeof defaultValue !== 'object') yield [path, defaultValue];
    else if (innerType ?? out) yield* settingsOf(innerType ?? out, path);
    else if (!shape) yield [path];
    else for (const [name, each] of Object.entries(shape)) yield* settingsOf(each, path ? `${path}.${name}` : name);
  }
  const sections = [
    [rootSchema],
    [sourceSchema],
    [destinationSchema],
    [flowSchema],
    [reconcileSchema, 'reconcile'],
    [pollSchema, 'list.poll'],
  ];
  const settings = sections.flatMap(([schema, path]) => [...settingsOf(schema, path)]);
  expect(settings).toContainEqual(['retry.attempts', 5]);
  const isListed = ([name, fallback]) =>
    rows.some(
      ([, names, stated]) =>
        names.includes(`\`${name}\``) && (fallback === undefined || stated.trim() === `\`${fallback}\``),
    );
  expect(settings.filter((setting) => !isListed(setting))).toEqual([]);
});

test('every relative link leads to a file, and to a heading in it', () => {
  const prose = (page) => read(page).replace(/^```[^]*?^```/gm, '');
  const anchorsOf = (page) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  const links = PAGES.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)/g)].map(([, file, anchor]) => ({
      page,
      file,
      anchor,
    })),
  );
  const isBroken = ({ page, file, anchor }) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(target) || (anchor && target.endsWith('.md') && !anchorsOf(target).includes(anchor));
  };
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter(isBroken)).toEqual([]);
});
