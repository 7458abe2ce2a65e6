import { generateKeyPairSync, verify } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { checkSetup } from '../../src/library/check.ts';
import { THREADED, bothStores, testApp } from '../support/app.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { startIssuer } from '../support/issuer.ts';
import { scratchDir } from '../support/scratch.ts';

async function setUp({ accessSeconds = 3600, byConsent = false } = {}) {
  const issuer = await startIssuer({ accessSeconds });
  const stored: string[] = [];
  const erp = await serveHttp(async ({ headers, method }) => {
    if (!(await issuer.accepts(headers))) return { status: 401 };
    if (method === 'GET') return { body: [] };
    stored.push(headers['refloat-key']);
  });
  const oauth2 = {
    ...issuer.client,
    ...(byConsent ? issuer.consent : { refreshToken: await issuer.firstRefreshToken() }),
  };
  const config = (store: string, changes = {}) => ({
    store,
    apis: { erp: { url: `${erp.url}/v2`, auth: { oauth2: { ...oauth2, ...changes } } } },
    destinations: {
      invoicing: {
        http: { api: 'erp', url: '/invoices' },
        idempotency: 'upsert',
        key: 'id',
        find: { http: { api: 'erp', url: '/invoices?order={key}' } },
      },
    },
    flows: { invoices: { to: 'invoicing', key: 'body.id', reconcile: false } },
  });
  return { issuer, erp, stored, oauth2, config };
}

const orders = (from: number, count: number) => Array.from({ length: count }, (_, at) => ({ id: from + at }));
const start = (options) => testApp(options, { patienceMs: 20_000 });
const findingOf = async (app) => (await app.doctor.examine()).find(({ code }) => code === 'api-not-connected');

async function deliver(app, id: number) {
  await app.add('invoices', { id });
  await app.drain();
}

describe.each(bothStores(THREADED))('on $kind', ({ location }) => {
  test('two servers share one chain of single-use tokens, and one is stopped', { timeout: 90_000 }, async () => {
    const { issuer, stored, config } = await setUp({ accessSeconds: 2 });
    const settings = config(location());
    settings.apis.erp.rateLimit = '40/s';
    const { serve, write, run, json } = project(settings);
    write('orders.json', JSON.stringify(orders(1, 160)));
    const [first] = [await serve(), await serve()];
    await run('add', 'invoices', 'orders.json');
    await eventually(() => expect(issuer.seen.renewals).toBeGreaterThanOrEqual(3));
    await first.stop();
    await eventually(() => expect(new Set(stored).size).toBe(160), 60_000);
    expect(issuer.seen.refusals).toBe(0);
    await eventually(async () => expect((await json('status')).flows.invoices).toMatchObject({ done: 160, dead: 0 }));
  });

  test('many that need a token at once cause one renewal', async () => {
    const { issuer, stored, config } = await setUp();
    const store = location();
    issuer.hooks.beforeAnswer = () => delay(150);
    const apps = [await start(config(store)), await start(config(store))];
    await apps[0].addMany('invoices', orders(1, 40));
    await Promise.all(apps.map((app) => app.advance('2s')));
    await eventually(() => expect(stored).toHaveLength(40));
    expect(issuer.seen).toMatchObject({ renewals: 1, refusals: 0 });
  });
});

test('a restart and a renamed API go on from the stored token, which no file holds in the clear', async () => {
  const { issuer, stored, config } = await setUp();
  const store = THREADED.location();
  const first = await start(config(store));
  await deliver(first, 1);
  await first.backup(`${store}.backup`);
  await first.stop();
  const files = ['', '-wal', '.backup']
    .filter((end) => existsSync(store + end))
    .map((end) => readFileSync(store + end));
  for (const secret of [...issuer.seen.tokens, issuer.client.clientSecret]) {
    expect(files.some((file) => file.includes(secret))).toBe(false);
  }

  const second = await start(JSON.parse(JSON.stringify(config(store)).replaceAll('"erp"', '"books"')));
  await second.advance('2h');
  await deliver(second, 2);
  expect(stored).toEqual(['1', '2']);
  expect(issuer.seen).toMatchObject({ renewals: 2, refusals: 0 });
});

test('a new token is not used until it is stored, and is kept while the store is down', async () => {
  const { issuer, stored, config } = await setUp();
  const app = await start(config(':memory:'));
  await deliver(app, 1);
  await app.advance('2h');
  const { store } = app.engine;
  const { swapRecord } = store;
  let failures = 0;
  issuer.hooks.beforeAnswer = async () => {
    store.swapRecord = () => Promise.reject(new Error(`The disk is full (${++failures})`));
  };
  await app.add('invoices', { id: 2 });
  const draining = app.drain();
  await eventually(() => expect(failures).toBeGreaterThan(2));
  expect(stored).toEqual(['1']);
  issuer.hooks.beforeAnswer = async () => {};
  store.swapRecord = swapRecord;
  await draining;
  await app.advance('2h');
  await deliver(app, 3);
  expect(stored).toEqual(['1', '2', '3']);
  expect(issuer.seen.refusals).toBe(0);
});

test('stopping waits for a renewal that is under way', async () => {
  const { issuer, stored, config } = await setUp();
  const store = THREADED.location();
  const asked = Promise.withResolvers<void>();
  issuer.hooks.beforeAnswer = () => (asked.resolve(), delay(300));
  const first = await start(config(store));
  await first.drain();
  await asked.promise;
  await first.stop();
  const second = await start(config(store));
  await second.advance('2h');
  await deliver(second, 1);
  expect(stored).toEqual(['1']);
  expect(issuer.seen.refusals).toBe(0);
});

test('an idle grant is renewed daily', async () => {
  const { issuer, config } = await setUp();
  const app = await start(config(':memory:'));
  for (const renewals of [1, 2, 3]) {
    await eventually(async () => {
      await app.advance('1m');
      expect(issuer.seen.renewals).toBe(renewals);
    });
    await eventually(async () => expect((await app.engine.store.listRecords('grant'))[0].data.renewal).toBeUndefined());
    await app.advance('20h');
    expect(issuer.seen.renewals).toBe(renewals);
    await app.advance('4h');
  }
});

test('a dead grant holds the jobs and names the command, which releases them', async () => {
  const { issuer, stored, config } = await setUp();
  const app = await start(config(':memory:', issuer.consent));
  await deliver(app, 1);
  await issuer.revoke();
  await deliver(app, 2);
  expect(await app.counts('invoices')).toMatchObject({ holds: [{ name: 'breaker' }] });
  await app.addMany('invoices', orders(3, 8));
  await app.advance('10m');
  expect(await app.counts('invoices')).toMatchObject({
    waiting: 9,
    dead: 0,
    holds: [{ name: 'breaker', reason: expect.stringContaining('refloat connect erp') }],
  });
  expect(issuer.seen.refusals).toBe(1);
  expect(await findingOf(app)).toMatchObject({ severity: 'critical', advice: 'Run `refloat connect erp`.' });

  const consent = await app.connect('erp');
  const answer = await issuer.browse(consent.url);
  await expect(consent.finish(answer.replace('state=', 'state=x'))).rejects.toMatchObject({ code: 'wrong_answer' });
  await consent.finish(answer);
  await app.advance('1s');
  expect(stored).toHaveLength(10);
  expect(await findingOf(app)).toBeUndefined();
});

test('an answer that is lost ends a strict grant, and that is said', async () => {
  const { issuer, config } = await setUp();
  issuer.hooks.beforeAnswer = async ({ req }) =>
    void (issuer.seen.renewals + issuer.seen.refusals === 1 && req.socket.destroy());
  const app = await start(config(':memory:'));
  await eventually(async () => {
    await app.advance('1m');
    expect((await findingOf(app))?.evidence).toContain('its answer was lost');
  });
  const consent = await app.connect('erp');
  await expect(consent.finish('mistyped')).rejects.toThrow('invalid_grant');
  await consent.finish(` ${await issuer.firstRefreshToken()}\r`);
  expect(await findingOf(app)).toBeUndefined();
});

test('tokens under another key are left alone, and the spent first one is not tried', async () => {
  const { issuer, stored, config } = await setUp();
  const store = THREADED.location();
  const first = await start(config(store, { storeSecret: 'the-earlier-secret' }));
  await deliver(first, 1);
  await first.stop();
  const second = await start(config(store));
  await deliver(second, 2);
  expect((await findingOf(second)).advice).toContain('storeSecret');
  await second.stop();
  const third = await start(config(store, { storeSecret: ['the-later-secret', 'the-earlier-secret'] }));
  await third.advance('1m');
  expect(stored).toEqual(['1', '2']);
  expect(issuer.seen.refusals).toBe(0);
});

test.each(['apis', 'params'])('check --connect spends no token that it cannot follow up (%s)', async (form) => {
  const { issuer, erp, stored, oauth2, config } = await setUp();
  const options = config(THREADED.location());
  if (form === 'params') {
    const auth = {
      oauth2: { ...issuer.client, params: { grant_type: 'refresh_token', refresh_token: oauth2.refreshToken } },
    };
    options.apis = {};
    options.destinations.invoicing.http = { url: erp.url, auth };
    options.destinations.invoicing.find.http = { url: `${erp.url}?order={key}`, auth };
  }
  const tried = async () => (await checkSetup(options, {}, { connect: true })).connections.slice(1);
  const skipped = { skipped: true, problem: expect.stringContaining('no store yet') };
  expect(await tried()).toMatchObject([skipped, skipped]);
  expect(issuer.seen.renewals).toBe(0);

  await (await start({ store: options.store })).stop();
  expect(await tried()).toEqual([
    { name: 'destinations.invoicing', ok: true },
    { name: 'destinations.invoicing.find', ok: true },
  ]);
  const app = await testApp(options, { patienceMs: 20_000, now: new Date(Date.now() + 7_200_000) });
  await deliver(app, 1);
  expect(stored).toEqual(['1']);
  expect(issuer.seen).toMatchObject({ renewals: 2, refusals: 0 });
});

test.each(['pasted', 'browser'])('refloat connect, with the answer %s', { timeout: 60_000 }, async (way) => {
  const { issuer, config } = await setUp({ byConsent: true });
  const { start: begin, json } = project(config('refloat.db'));
  const { child, output, exited } = begin('connect', 'erp');
  await eventually(() => expect(output.stderr).toContain('paste'));
  const answer = await issuer.browse(/^http\S+/m.exec(output.stderr)[0]);
  if (way === 'pasted') child.stdin.end(`not this\n${answer}\n`);
  else expect(await (await fetch(answer)).text()).toContain('connected');
  expect((await exited)[0]).toBe(0);
  expect(output.stdout).toContain('erp is connected');
  expect(await json('check', '--connect')).toMatchObject({ ok: true });
  expect(issuer.seen).toMatchObject({ renewals: 2, refusals: 0 });
  await issuer.revoke();
  expect((await json('check', '--connect')).connections).toContainEqual({
    name: 'destinations.invoicing',
    ok: false,
    problem: expect.stringContaining('refloat connect erp'),
  });
});

test('a token that ends early with a 403 is renewed, and a real 403 does not spend tokens', async () => {
  const state = { issued: 0, lowestValid: 1 };
  const issuer = await serveHttp(() => ({ body: { access_token: `access-${++state.issued}`, expires_in: 3600 } }));
  const erp = await serveHttp(({ headers }) => ({
    status: Number(headers.authorization.split('-')[1]) >= state.lowestValid ? 200 : 403,
  }));
  const auth = { oauth2: { tokenUrl: issuer.url, clientId: 'shop', clientSecret: 'secret' } };
  const app = await start({
    destinations: { invoicing: { http: { url: erp.url, auth }, idempotency: 'none', concurrency: 1 } },
    flows: { invoices: { to: 'invoicing', key: 'body.id' } },
  });
  await deliver(app, 1);
  state.lowestValid = 2;
  for (const { id } of orders(2, 9)) await deliver(app, id);
  expect(await app.counts('invoices')).toMatchObject({ done: 10, dead: 0 });
  expect(state.issued).toBe(2);
  state.lowestValid = Infinity;
  for (const { id } of orders(11, 3)) await deliver(app, id);
  expect(await app.counts('invoices')).toMatchObject({ dead: 3 });
  expect(state.issued).toBe(3);
});

test('a service account signs its own assertion', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const issuer = await serveHttp(() => ({ body: { access_token: 'ya29.token', expires_in: 3599 } }));
  const sheets = await serveHttp(() => {});
  const keyFile = join(scratchDir(), 'key.json');
  const key = { client_email: 'shop@example.iam', private_key_id: 'k1', token_uri: issuer.url };
  writeFileSync(keyFile, JSON.stringify({ ...key, private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }) }));
  const options = {
    apis: { sheets: { url: sheets.url, auth: { serviceAccount: { keyFile, scope: 'sheets' } } } },
    destinations: { sheet: { http: { api: 'sheets', url: '/rows' }, idempotency: 'none' } },
    flows: { invoices: { to: 'sheet', key: 'body.id' } },
  };
  const app = await start(options);
  await deliver(app, 1);
  expect(sheets.requests[0].headers.authorization).toBe('Bearer ya29.token');
  const { assertion, ...others } = Object.fromEntries(new URLSearchParams(issuer.requests[0].text));
  expect(others).toEqual({ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer' });
  const [header, claims, signature] = assertion.split('.');
  expect(verify('sha256', Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, 'base64url'))).toBe(
    true,
  );
  const iat = app.clock.now() / 1000;
  const decoded = [header, claims].map((part) => JSON.parse(Buffer.from(part, 'base64url').toString()));
  expect(decoded).toEqual([
    { alg: 'RS256', typ: 'JWT', kid: 'k1' },
    { iss: 'shop@example.iam', aud: issuer.url, scope: 'sheets', iat, exp: iat + 3600 },
  ]);

  writeFileSync(keyFile, '{"private_key": "-----BEGIN hunter2');
  await expect(checkSetup(options)).rejects.toThrow(/^apis.sheets.auth: The file \S+ is not a key\. (?!.*hunter2)/);
});
