import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { compileExpression } from './expression.ts';
import { parseJson, stringifyJson } from './json.ts';
import { EventScope } from './payload.ts';

/** The JSON that a transform sends for a body. */
async function sent(text: string, body = '{}'): Promise<string> {
  const scope = new EventScope(body, { 'content-type': 'application/json' });
  return stringifyJson(await compileExpression(text, { buildsPayload: true })(scope));
}
/** The compiler knows no function of the user's own, so this goes to the library. */
const byLibrary = (text: string) => `function() { ${text} }()`;

const ORDER = `{
  "id": 9007199254740993, "ref": "9007199254740993", "total": "29.35", "free": "0.00", "limit": "100.00", "code": "007", "coupons": [],
  "huge": 99999999999999.99, "vast": 1e400, "count": 2.0, "none": 0.00, "grid": [[1.10], [2.50]],
  "lines": [{ "sku": "A", "price": 19.90, "quantity": 3 }, { "sku": "B", "price": 4.70, "quantity": 1 }],
  "texts": [{ "price": "100.10" }, { "price": "9.20" }, { "price": "-3.5" }, { "price": "-20" }]
}`;

test.each([
  ['$sum(body.lines.price)', '24.6'],
  ['$sum(body.lines.(price * quantity))', '64.4'],
  ['0.1 + 0.2 = 0.3', 'true'],
  ['1.1 * 1.1', '1.21'],
  ['4.35 * 100', '435'],
  ['0.3 / 0.1', '3'],
  ['0.3 % 0.1', '0'],
  ['[10 / 3 * 3, $floor(1 / 3 * 3), 1 / 3]', '[10,1,0.3333333333333333]'],
  ['[$round(1.005 * 1000) / 1000, $round(2.675, 2), $round(2.665, 2), $round(1250, -2)]', '[1.005,2.68,2.66,1200]'],
  ['$round(body.total / 1.1 * 0.1, 2)', '2.67'],
  ['$power(1.1, 2)', '1.21'],
  ['body.huge + 0.01', '100000000000000'],
  ['body.huge / 7', '14285714285714.2842857143'],
  ['[body.huge > 99999999999999.98, body.huge = 99999999999999.98]', '[true,false]'],
  ['[body.id + 1, -body.id, body.id > 9007199254740992]', '[9007199254740994,-9007199254740993,true]'],
  ['$number("99999999999999.99")', '99999999999999.99'],
  ['$average([0.1, 0.2])', '0.15'],

  ['body.total > 0 and body.free = 0', 'true'],
  ['body.total < body.limit', 'true'],
  ['body.total * 2', '58.7'],
  ['[$sum(body.texts.price), $max(body.texts.price), $min(body.texts.price)]', '[85.8,100.1,-20]'],
  ['$formatNumber(body.total, "0.000")', '"29.350"'],
  ['body.texts^(price).price', '["-20","-3.5","9.20","100.10"]'],
  ['$sort(body.lines.price)', '[4.70,19.90]'],
  ['[body.code = 7, "1.10" = "1.1", body.total in [29.35]]', '[false,false,true]'],

  ['body.huge', '99999999999999.99'],
  ['{ "byCode": body.coupons{ code: amount }, "all": body.coupons }', '{"byCode":{},"all":[]}'],
  ['{ "a": body.vast, "b": body.lines[0].price, "c": body.total }', '{"a":1e400,"b":19.90,"c":"29.35"}'],
  ['[body.grid, body.grid[1][0]]', '[[1.10],[2.50],2.50]'],
  ['$merge([body.lines[0], { "id": body.id }])', '{"sku":"A","price":19.90,"quantity":3,"id":9007199254740993}'],
  ['body.lines[1] ~> |$|{ "sku": "C" }|', '{"sku":"C","price":4.70,"quantity":1}'],
  ['$map(body.lines, function($line) { $line.price })', '[19.90,4.70]'],
  ['$filter(body.lines, function($line) { $line.price }).sku', '["A","B"]'],
  ['$distinct([body.lines.price, 19.9])', '[19.90,4.70]'],
  ['$eval("[0.1 + 0.2, 99999999999999.99]")', '[0.3,99999999999999.99]'],
  ['[body.none ? 1 : 0, body.count ? 1 : 0, $type(body.count), [1..body.count]]', '[0,1,"number",[1,2]]'],
  ['body.lines[0].price & "/" & body.huge & "/" & 1 / 3', '"19.9/99999999999999.99/0.333333333333333"'],

  ['[body.id, body.ref, $string(body.id)]', '[9007199254740993,"9007199254740993","9007199254740993"]'],
  [
    '[body.id = "9007199254740993", $substring(body.id, 12), $join([body.id, "x"])]',
    '[true,"0993","9007199254740993x"]',
  ],
  ['{ body.id: 1 }', '{"9007199254740993":1}'],
])('%s gives %s, compiled or not', async (text, expected) => {
  expect([await sent(text, ORDER), await sent(byLibrary(text), ORDER)]).toEqual([expected, expected]);
});

test('the examples in the docs work on orders as WooCommerce and Shopify write them', async () => {
  const docs = readFileSync('docs/config.md', 'utf8').split('## Expressions')[1];
  const { filter, transform } = parseYaml(/```yaml\n(.*?)```/s.exec(docs)[1]);
  const woo = `{"id":727,"status":"processing","total":"29.35","line_items":[
    {"quantity":3,"price":6.633333333333333,"total":"19.90"},{"quantity":1,"price":4.7,"total":"4.70"}]}`;
  expect([await sent(filter, woo), await sent(transform, woo)]).toEqual(['true', '{"order":727,"total":24.6}']);

  const [, shopifyFilter, shopifySum] = /For Shopify's, write `(.*?)`, and\s`(.*?)`/.exec(docs);
  const shopify = `{"id":820982911946154508,"financial_status":"paid","total_price":"64.40","line_items":[
    {"quantity":3,"price":"19.90"},{"quantity":1,"price":"4.70"}]}`;
  expect([await sent(shopifyFilter, shopify), await sent(shopifySum, shopify)]).toEqual(['true', '64.4']);
});

test('outside a payload, a lone number is a double, a bigint, or text if it is too long for either', () => {
  const body = parseJson(ORDER);
  const texts = ['body.lines[0].price', 'body.id', 'body.huge'];
  expect(texts.map((text) => compileExpression(text)({ body }))).toEqual([
    19.9,
    9007199254740993n,
    '99999999999999.99',
  ]);
});

test('the usual expressions answer at once', () => {
  const body = { id: 501, status: 'paid', 'odd name': 1, null: 2, lines: [{ sku: 'a', price: '2.50' }] };
  const event = { body, headers: { 'x-github-event': 'push' } };
  const answers = {
    'body.id': 501,
    'body.status = "paid" and body.id > 0': true,
    'headers.X-GitHub-Event': 'push',
    'headers.X-GitHub-Event = "push"': true,
    'body.`odd name`': 1,
    'body.null': 2,
    'body.constructor': undefined,
    'body.id.x': undefined,
    'body.note ?? "none"': 'none',
    '($n := $count(body.lines); body.lines[price > $n].{ "sku": sku ~> $uppercase() })': { sku: 'A' },
  };
  for (const [text, answer] of Object.entries(answers)) expect(compileExpression(text)(event), text).toEqual(answer);
});

test.each([
  ['body.id +', /not a valid expression/],
  ['headers.x-topic = "a" and body.id', /would never match/],
])('%s is refused', (text, message) => {
  expect(() => compileExpression(text)).toThrow(message);
});

test.each([
  ['{ "a": body.code * 2 }', /left side of the "\*" operator.*at character 18/, 18],
  ['body.total / body.none', /Division by zero/, 12],
  ['$sum(body.lines.sku)', /"sum" must be an array of "numbers"/, 5],
  ['$formatNumber(body.huge, "0.00")', /99999999999999.99 has too many digits/, 14],
  ['1e300 * body.vast * body.vast', /more than 1000 digits/, 19],
])('%s fails, and says where', async (text, message, position) => {
  const failure = { code: 'expression_failed', message: expect.stringMatching(message), expression: text, position };
  await expect(sent(text, ORDER)).rejects.toMatchObject(failure);
});

test('a compiled expression that would take hours is stopped', { timeout: 60_000 }, async () => {
  const nested = compileExpression('$count(body.all[$count($$.body.all[$count($$.body.all[$ < 0]) > 0]) > 0])');
  const all = Array.from({ length: 5000 }, (_, at) => at);
  await expect(nested({ body: { all } })).rejects.toThrow('2 seconds of processor time');
});

test('evaluations by the library that start together run one after another', async () => {
  const expression = compileExpression('$sum($map(body, function($n) { $n * 0.1 }))');
  const finished = [];
  const sizes = [1000, 10, 1];
  await Promise.all(sizes.map(async (size) => finished.push(await expression({ body: Array(size).fill(1) }))));
  expect(finished).toEqual([100, 1, 0.1]);
});

test('a table of a thousand fields is not taken for endless recursion', async () => {
  const table = JSON.stringify(Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`k${at}`, at])));
  expect(await sent(byLibrary(`$lookup(${table}, "k999")`))).toBe('999');
});
