import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { SAMPLE, configFile, refusal } from '../../test/support/config.ts';
import { serveHttp } from '../../test/support/http.ts';
import { postgresAvailable, startPostgres } from '../../test/support/postgres.ts';
import { worded } from '../core/sentences/index.ts';
import { checkConfig } from './check.ts';

const edited = (...pairs) => pairs.reduce((text, [from, to]) => text.replace(from, () => to), SAMPLE);
const warningsOf = async (config) =>
  (await checkConfig(configFile(config))).warnings.map(({ code, at }) => `${code}:${at.split(':').at(-1)}`);

test('a sound config has no warning, and checking it leaves no file behind', async () => {
  const path = configFile(SAMPLE);
  expect(await checkConfig(path)).toMatchObject({
    ok: true,
    warnings: [],
    connections: [],
    flows: [{ name: 'invoices', from: 'shop', to: 'invoicing', idempotency: 'find' }],
    relays: ['metrics'],
  });
  expect(readdirSync(dirname(path)).sort()).toEqual(['.env', 'refloat.yml']);
});

test('settings that the check itself replaces are still checked', async () => {
  expect(await refusal(edited(['refloat.db', '[a]']))).toContain('refloat.yml:3: store:');
  expect(await refusal(`${SAMPLE}access:\n  Your Name: { token: short }`)).toContain('refloat.yml:47: access.');
});

describe('advice', () => {
  const keyAdvice = async (key) => {
    const flows = { own: { to: 'api', key } };
    const destinations = { api: { http: { url: 'https://erp.example' }, idempotency: 'key' } };
    const { warnings } = await checkConfig(configFile({ flows, destinations }));
    return warnings.map(({ code }) => code).filter((code) => code.startsWith('key-'));
  };

  test.each([
    [
      'key-timestamp',
      [
        'body.timestamp',
        'body.createdAt',
        'body.date_created_gmt',
        'body.created',
        'body.id & $millis()',
        '[body.id, headers.`x-sent-at`]',
      ],
    ],
    ['key-counter', ['body.counter', 'body.seq', 'body.sequenceNumber', 'body.id & headers.`x-attempt`']],
    ['key-delivery-id', ['headers.x-wc-webhook-delivery-id']],
    [
      undefined,
      [
        'body.id',
        'hash',
        'body.account',
        'body.update_id',
        'body.mandate',
        'body.time_entry_id',
        'body.number',
        '[body.id, body.updated_at]',
        'headers.x-github-delivery',
      ],
    ],
  ])('%s: %j', async (code, keys) => {
    for (const key of keys) expect(await keyAdvice(key), key).toEqual(code ? [code] : []);
  });

  const open = [/woocommerce .*\n.*\n/, 'none\n\n'];
  const keyed = [/idempotency: find[^]*?(?=\n {4}list:)/, 'idempotency: key\n    key: order_id'];
  const secret = (setting) => ['invoices\n    timeout', `invoices\n      ${setting}\n    timeout`];

  test.each([
    ['no-owner:1', [[/owner: .*/, '']]],
    ['no-idempotency:21', [['idempotency: find', 'idempotency: none']]],
    ['callback-unreachable:20', [['concurrency: 16', 'callback: true']]],
    ['open-source:9', [open, ['listen: 127.0.0.1', 'listen: 0.0.0.0']]],
    ['open-source:9', [open, [/admin: .*/, 'publicUrl: https://hooks.example']]],
    ['retries-outlast-key:32', [keyed, ['[1m, 5m, 15m]', '[1h, 12h]']]],
    [
      'unused-destination:16',
      [['destinations:\n', 'destinations:\n  idle: { http: { url: https://a.example }, idempotency: key }\n']],
    ],
    ['secret-in-file:10', [['${SHOP_SECRET}', 'written-here']]],
    ['secret-in-file:10', [['${SHOP_SECRET}', '${OTHER:-written-here}']]],
    ['secret-in-file:3', [['refloat.db', 'postgres://refloat:written-here@db.example/refloat']]],
    ['secret-in-file:19', [secret('auth: { bearer: written-here }')]],
    ['secret-in-file:19', [secret('headers: { X-Api-Key: written-here }')]],
  ])('%s', async (expected, edits) => {
    expect(await warningsOf(edited(...edits))).toContain(expected);
  });

  test.each([
    ['no secret on loopback', [open]],
    ['short retries under a key', [keyed]],
    [
      'long retries where a key can be looked up',
      [
        ['idempotency: find', 'idempotency: key'],
        ['[1m, 5m, 15m]', '[1d]'],
      ],
    ],
    ['a password from a variable', [['refloat.db', 'postgres://refloat:${SHOP_SECRET}@db.example/refloat']]],
    ['a header around a variable', [secret('headers: { Authorization: Bearer ${SHOP_SECRET} }')]],
  ])('none for %s', async (_, edits) => {
    expect(await warningsOf(edited(...edits))).toEqual([]);
  });

  test('a variable that the environment overrides with another value is named, without either value', async () => {
    const path = configFile('owner: ${OWNER} ${SAME} $${ESCAPED}', { '.env': 'OWNER=newer\nSAME=x\nESCAPED=y' });
    for (const [name, value] of Object.entries({ OWNER: 'older', SAME: 'x', ESCAPED: 'z' })) vi.stubEnv(name, value);
    const warnings = (await checkConfig(path)).warnings.filter(({ code }) => code === 'variable-overridden');
    expect(warnings).toMatchObject([{ path: ['owner'], evidence: expect.stringMatching(/^OWNER has/) }]);
    expect(JSON.stringify(warnings)).not.toMatch(/\b(newer|older)\b/);
  });

  test("it includes the features' own, and notices a config that does nothing", async () => {
    const unlisted = await checkConfig(configFile(edited([/ {4}list: .*\n.*\n.*\n.*\n/, ''])));
    expect(unlisted.warnings.map(({ path }) => path)).toContainEqual(['sources', 'shop']);
    expect(await warningsOf('owner: Your Name')).toEqual(['nothing-to-do:1']);
  });
});

describe('connect', () => {
  const connect = async (config) => {
    const { ok, connections } = await checkConfig(configFile(config), { connect: true }).then(worded);
    return {
      ok,
      ...Object.fromEntries(
        connections.map(({ name, skipped, problem }) => [name, skipped ? 'skipped' : (problem ?? 'ok')]),
      ),
    };
  };

  test('reads from every part, writes to none, and names the one that fails', async () => {
    let refused = 'nothing yet';
    const server = await serveHttp(({ url }) =>
      url.search.startsWith(refused)
        ? { status: 401, body: 'b2Zm8hV1kqXw is wrong' }
        : { body: { orders: [], invoices: [] } },
    );
    const extras = `lookups:\n  prices: { http: { url: ${server.url}/prices?sku={key} } }\nalerts:\n  ntfy: { url: ${server.url}/ops }\n`;
    const config = SAMPLE.replace(/https:\/\/\w+\.example|http:\/\/victoria.lan:8428/g, server.url) + extras;
    await checkConfig(configFile(config));
    expect(server.requests).toEqual([]);

    expect(await connect(config)).toEqual({
      ok: true,
      store: 'ok',
      'sources.shop.list': 'ok',
      'destinations.invoicing': 'skipped',
      'destinations.invoicing.find': 'ok',
      'destinations.invoicing.list': 'ok',
      'relays.metrics': 'ok',
      'lookups.prices': 'ok',
      'alerts.ntfy': 'ok',
    });
    refused = '?order';
    const failed = await connect(config);
    expect(failed).toMatchObject({
      ok: false,
      'destinations.invoicing.find': expect.stringContaining('401'),
      'destinations.invoicing.list': 'ok',
    });
    expect(JSON.stringify(failed)).not.toContain('b2Zm8hV1kqXw');
    expect(new Set(server.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  });

  test('a store under something that is not a folder fails', async () => {
    expect(await connect({ store: 'new/folder/refloat.db' })).toEqual({ ok: true, store: 'ok' });
    expect(await connect({ store: '.env/refloat.db' })).toEqual({
      ok: false,
      store: expect.stringContaining('ENOTDIR'),
    });
  });

  describe.runIf(postgresAvailable)('to a PostgreSQL store', () => {
    let server;
    beforeAll(async () => void (server = await startPostgres()));
    afterAll(() => server?.stop());

    test('creates nothing, and tells a user who could not', async () => {
      expect(await connect({ store: server.url })).toEqual({ ok: true, store: 'ok' });
      expect(await server.query("select 1 from pg_namespace where nspname = 'refloat'")).toEqual([]);

      const as = (user) => ({ store: Object.assign(new URL(server.url), { username: user }).href });
      await server.query('create role visitor login');
      expect(await connect(as('visitor'))).toEqual({ ok: false, store: expect.stringContaining('may not create') });
      expect(await connect(as('nobody'))).toEqual({
        ok: false,
        store: expect.stringContaining('"nobody" does not exist'),
      });
    });
  });
});

test('a required commit has to be in the checkout', async () => {
  const path = configFile(SAMPLE);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Your Name', '-c', 'user.email=you@example.com', ...args], {
      cwd: dirname(path),
      encoding: 'utf8',
    }).trim();
  const commit = (message) => (git('commit', '--allow-empty', '-qm', message), git('rev-parse', 'HEAD'));
  git('init', '-q');
  const [first, second, fix] = ['first', 'second', 'fix'].map(commit);
  git('checkout', '-q', second);
  expect(await checkConfig(path, { requireCommit: first })).toMatchObject({ ok: true, findings: [] });
  expect(await checkConfig(path, { requireCommit: fix })).toMatchObject({
    ok: false,
    findings: [{ code: 'missing-commit' }],
  });
});
