import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { checkSetup } from '../../src/library/check.ts';
import { signInLink } from '../../src/server/admin/index.ts';
import { testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { scratchDir } from '../support/scratch.ts';
import { TOKENS } from '../support/shop.ts';

const flows = { mail: { key: 'body.id', idempotency: 'upsert', handler: () => {} } };
const access = { Accounts: { token: TOKENS.operator, role: 'operator' }, Auditor: { token: TOKENS.viewer } };
const CONSOLE = { 'refloat-console': '1', 'content-type': 'application/json' };
const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const savedToken = (dir) => /^REFLOAT_ADMIN_TOKEN=(\w+)$/m.exec(readFileSync(join(dir, '.env'), 'utf8'))[1];

async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function start(options = { access }, baseDir = scratchDir()) {
  const app = await testApp({ flows, ...options }, { baseDir });
  const url = await listen((await app.admin()).handle);
  const statusOf = async (path, init?) => (await fetch(url + path, init)).status;
  async function signIn(body, headers = {}) {
    const init = { method: 'POST', headers: { ...CONSOLE, ...headers }, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/session`, init);
    const whole = response.headers.get('set-cookie');
    return { status: response.status, whole, cookie: whole?.split(';')[0] };
  }
  return { app, url, baseDir, statusOf, signIn };
}

describe('the admin token', { timeout: 90_000 }, () => {
  test('is made at first start for its owner alone, is never printed, and lasts through a restart', async () => {
    const { dir, write, serve } = project({ flows: {} });
    write('.env', 'OTHER=kept');
    const first = await serve();
    const token = savedToken(dir);
    expect(readFileSync(join(dir, '.env'), 'utf8')).toBe(`OTHER=kept\nREFLOAT_ADMIN_TOKEN=${token}\n`);
    expect(statSync(join(dir, '.env')).mode & 0o777).toBe(0o600);
    await first.stop();
    expect(first.output.stdout + first.output.stderr).not.toContain(token);
    expect((await fetch(`${(await serve()).admin}/api/status`, bearer(token))).status).toBe(200);
  });

  test('is found again by the library, after an empty one', async () => {
    const baseDir = scratchDir();
    writeFileSync(join(baseDir, '.env'), '\ufeffREFLOAT_ADMIN_TOKEN=\r\n');
    await start({}, baseDir);
    const token = savedToken(baseDir);
    expect(await (await start({}, baseDir)).statusOf('/api/status', bearer(token))).toBe(200);
  });

  const short = () => ({ baseDir: scratchDir(), environment: { REFLOAT_ADMIN_TOKEN: 'hunter2' } });
  async function withShort(admin) {
    const app = await createRefloat({ flows, store: ':memory:', log: 'silent', listen: '0', admin }, short());
    onTestFinished(() => app.stop());
    return app;
  }

  test('may be short on loopback, where `check` advises against it and guessing is throttled', async () => {
    const { ok, warnings } = await checkSetup({ flows, owner: 'Your Name' }, short());
    expect([ok, warnings.filter(({ path }) => path[0] === 'admin')]).toMatchObject([true, [{ code: 'weak-token' }]]);
    const { admin } = await (await withShort('127.0.0.1:0')).serve();
    const statusOf = async (token) => (await fetch(`${admin}/api/status`, bearer(token))).status;
    expect(await statusOf('hunter2')).toBe(200);
    for (let guess = 0; guess < 10; guess++) expect(await statusOf(`guess${guess}`)).toBe(401);
    expect(await statusOf('hunter2')).toBe(429);
  });

  test('is refused if it is short where other machines can reach it', async () => {
    const refusal = /^REFLOAT_ADMIN_TOKEN: A token needs 16 characters or more/;
    await expect(checkSetup({ flows, admin: '0.0.0.0:8471' }, short())).rejects.toThrow(refusal);
    await expect(checkSetup({ flows, admin: '127.example.com:8471' }, short())).rejects.toThrow(refusal);
    await expect((await withShort('0.0.0.0:0')).serve()).rejects.toThrow(refusal);
    await expect((await withShort('127.0.0.1:0')).admin()).rejects.toThrow(refusal);
    expect((await checkSetup({ flows, admin: false }, short())).ok).toBe(true);
  });

  test('leaves named tokens working when it cannot be saved', async () => {
    const baseDir = scratchDir();
    mkdirSync(join(baseDir, '.env'));
    const { statusOf } = await start({ access }, baseDir);
    expect(await statusOf('/api/status', bearer(TOKENS.viewer))).toBe(200);
    expect(await statusOf('/api/status', bearer('undefined'))).toBe(401);
  });
});

test.each([
  [{ Accounts: { token: 'short' } }, /access.Accounts.token: A token needs 16/],
  [{ Accounts: { token: TOKENS.viewer, role: 'operater' } }, /Did you mean "operator"/],
  [{ One: { token: TOKENS.viewer }, Two: { token: TOKENS.viewer } }, /access.Two: One has this token too/],
  [{ admin: { token: TOKENS.viewer } }, /belongs to REFLOAT_ADMIN_TOKEN/],
])('a mistake in `access` is named (%#)', async (mistaken, message) => {
  await expect(start({ access: mistaken })).rejects.toThrow(message);
});

test('no route answers without a token, and a read-only one changes nothing', async () => {
  const { url, statusOf } = await start();
  const { paths } = await (await fetch(`${url}/api/openapi.json`, bearer(TOKENS.viewer))).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [
      method.toUpperCase(),
      path.replace('{flow}', 'mail').replace(/\{\w+\}/, '1'),
    ]),
  );
  expect(routes.length).toBeGreaterThan(30);
  for (const [method, path] of [
    ...routes,
    ['GET', '/api/openapi.json'],
    ['GET', '/api/absent'],
    ['GET', '/%61pi/status'],
  ]) {
    expect(await statusOf(path, { method }), `${method} ${path}`).toBe(401);
    if (method !== 'GET') expect(await statusOf(path, { method, ...bearer(TOKENS.viewer) }), path).toBe(403);
  }
});

describe('a session', () => {
  test('is an HttpOnly cookie without the token, which acts in its own name and ends on signing out', async () => {
    const { app, statusOf, signIn } = await start();
    const { whole, cookie } = await signIn({ token: ` ${TOKENS.operator}\n` });
    expect(whole).toMatch(/; HttpOnly; SameSite=Strict$/);
    expect(whole).not.toContain(TOKENS.operator);
    const headers = { ...CONSOLE, cookie: `other=1; ${cookie}` };
    expect(await statusOf('/api/flows/mail/pause', { method: 'POST', headers })).toBe(200);
    expect((await app.counts('mail')).holds).toMatchObject([{ who: 'Accounts' }]);
    expect(await statusOf('/api/session', { method: 'DELETE', headers })).toBe(200);
    expect(await statusOf('/api/status', { headers })).toBe(401);
  });

  test('is Secure behind https, cannot be lengthened, and expires', async () => {
    const { app, statusOf, signIn } = await start();
    const { whole, cookie } = await signIn({ token: TOKENS.viewer }, { origin: 'https://ops.example' });
    expect(whole).toMatch(/; Secure$/);
    expect(await statusOf('/api/status', { headers: { cookie } })).toBe(200);
    expect(await statusOf('/api/status', { headers: { cookie: cookie.replace('.1', '.2') } })).toBe(401);
    const later = app.clock.now() + 8 * 86_400_000;
    app.clock.now = () => later;
    expect(await statusOf('/api/status', { headers: { cookie } })).toBe(401);
  });

  test('is of no use to another site', async () => {
    const { app, statusOf, signIn } = await start();
    const { cookie } = await signIn({ token: TOKENS.operator });
    const pause = (headers) => statusOf('/api/flows/mail/pause', { method: 'POST', headers: { cookie, ...headers } });
    expect(await pause({})).toBe(403);
    expect(await pause({ ...CONSOLE, 'sec-fetch-site': 'same-site' })).toBe(403);
    expect(await statusOf('/api/status', { headers: { cookie, 'sec-fetch-site': 'cross-site' } })).toBe(403);
    expect((await signIn({ token: TOKENS.operator }, { 'sec-fetch-site': 'cross-site' })).status).toBe(403);
    expect((await app.counts('mail')).holds).toEqual([]);
  });

  test('opens from a link once, and not after its hour', async () => {
    const { app, url, signIn } = await start();
    const [link, late] = [1, 2].map(() => signInLink(app.context, url).split('link=')[1]);
    expect([(await signIn({ link })).status, (await signIn({ link })).status]).toEqual([200, 401]);
    await app.advance('61m');
    expect((await signIn({ link: late })).status).toBe(401);
  });
});

test('guessing shuts short tokens out for a minute, but not long ones or open sessions', async () => {
  const { app, baseDir, statusOf, signIn } = await start();
  const { cookie } = await signIn({ token: TOKENS.viewer });
  const read = (init) => statusOf('/api/status', init);
  for (let repeat = 0; repeat < 15; repeat++) expect(await read(bearer('an-old-token'))).toBe(401);
  for (let guess = 0; guess < 9; guess++) expect(await read(bearer(`guess-${guess}`))).toBe(401);
  expect([await read(bearer('one-more')), await read(bearer(TOKENS.viewer))]).toEqual([429, 429]);
  expect([await read(bearer(savedToken(baseDir))), await read({ headers: { cookie } })]).toEqual([200, 200]);
  await app.advance('1m');
  expect(await read(bearer(TOKENS.viewer))).toBe(200);
});

describe('mounted in another server', () => {
  test('under a prefix that the server leaves on', async () => {
    const { app } = await start();
    const url = await listen((await app.admin({ prefix: '/ops/' })).handle);
    expect((await fetch(`${url}/ops/api/status`, bearer(TOKENS.viewer))).status).toBe(200);
  });

  test('behind a body parser, it says so instead of hanging', async () => {
    const { app } = await start();
    const url = await listen(
      express()
        .use(express.json())
        .use('/ops', (await app.admin()).handle),
    );
    const headers = { ...CONSOLE, ...bearer(TOKENS.operator).headers };
    const response = await fetch(`${url}/ops/api/flows/mail/pause`, { method: 'POST', headers, body: '{}' });
    expect((await response.json()).error.hint).toMatch(/ahead of any body parser/);
  });
});
