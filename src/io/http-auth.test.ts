import { describe, expect, test } from 'vitest';
import { connectorContext } from '../../test/support/connector.ts';
import { freePort, serveHttp } from '../../test/support/http.ts';
import { Secrets } from '../core/secrets.ts';
import { AbortableCall } from './call.ts';
import { systemClock } from './clock.ts';
import { authOptions, basicAuth, credentialsOf } from './http-auth.ts';

function credentials(auth, url = 'https://erp.example', overrides = {}) {
  const secrets = new Secrets();
  const context = connectorContext({ conceal: (text) => secrets.add(text), ...overrides });
  return { ...credentialsOf(auth && authOptions.parse(auth), new URL(url), context), redact: secrets.redact };
}

test.each([
  [{ bearer: 'Bearer hunter2\n' }, undefined, { authorization: 'Bearer hunter2' }],
  [{ header: { name: 'X-Shop', value: 'hunter2' } }, undefined, { 'x-shop': 'hunter2' }],
  [{ basic: { username: 'ana', password: 'hunter2' } }, undefined, { authorization: 'Basic YW5hOmh1bnRlcjI=' }],
  [undefined, 'https://an%40a:hunter2@erp.example', { authorization: basicAuth('an@a', 'hunter2') }],
  [undefined, 'https://hunter2@erp.example', { authorization: basicAuth('hunter2', '') }],
])('%j %s is sent and concealed', (auth, url, expected) => {
  const { headers, redact } = credentials(auth, url);
  expect(headers).toEqual(expected);
  expect(redact(`hunter2 ${Object.values(headers)}`)).toMatch(/^\[secret\] (\w+ )?\[secret\]$/);
});

test('two kinds of credentials are refused', () => {
  expect(() => credentials({ bearer: 'a' }, 'https://u:p@erp.example')).toThrow('both in the address');
  expect(() => credentials({ bearer: 'a', basic: { username: 'u', password: 'p' } })).toThrow('Choose one');
});

describe('OAuth2', () => {
  async function setUp(options = {}) {
    const state = { issued: 0, lowestValid: 1, now: 0, refusal: undefined };
    const issuer = await serveHttp(
      () => state.refusal ?? { body: { access_token: `access-${++state.issued}`, expires_in: '600' } },
    );
    const api = await serveHttp(({ headers }) => ({
      status: Number(headers.authorization.split('-')[1]) >= state.lowestValid ? 200 : 401,
    }));
    const oauth2 = { tokenUrl: issuer.url, clientId: 'shop', clientSecret: 'a:b c', scope: 'invoices', ...options };
    const { http, redact } = credentials({ oauth2 }, api.url, { clock: { ...systemClock, now: () => state.now } });
    const send = async (call = new AbortableCall()) => (await http.request({ url: api.url }, call)).status;
    return { state, issuer, api, redact, send, sendMany: () => Promise.all(Array.from({ length: 20 }, () => send())) };
  }

  test('one token serves many requests until shortly before it expires', async () => {
    const { state, issuer, redact, sendMany } = await setUp();
    expect(new Set(await sendMany())).toEqual(new Set([200]));
    expect(issuer.requests).toMatchObject([
      {
        text: 'grant_type=client_credentials&scope=invoices',
        headers: { authorization: basicAuth('shop', 'a%3Ab%20c') },
      },
    ]);
    expect(redact('access-1')).toBe('[secret]');
    state.now = 500_000;
    await sendMany();
    expect(state.issued).toBe(1);
    state.now = 590_000;
    await sendMany();
    expect(state.issued).toBe(2);
  });

  test('a 401 renews the token once, for all', async () => {
    const { state, send, sendMany } = await setUp();
    await send();
    state.lowestValid = 2;
    expect(new Set(await sendMany())).toEqual(new Set([200]));
    expect(state.issued).toBe(2);
    state.lowestValid = Infinity;
    expect(await send()).toBe(401);
    expect(state.issued).toBe(3);
  });

  test('the client can be named in the body', async () => {
    const { issuer, send } = await setUp({ credentialsIn: 'body', params: { audience: 'erp' } });
    await send();
    expect(issuer.requests[0].text).toContain('audience=erp&client_id=shop&client_secret=a%3Ab+c');
    expect(issuer.requests[0].headers.authorization).toBeUndefined();
  });

  test.each([
    [{ status: 500 }, 'unavailable'],
    [{ body: '<html>' }, 'unavailable'],
    [{ body: { access_token: 'a\r\nb' } }, 'unavailable'],
    [{ status: 400, body: { error: 'invalid_client' } }, 'misconfigured'],
  ])('no token (%j) is never doubt', async (refusal, kind) => {
    const { state, api, send } = await setUp();
    state.refusal = refusal;
    await expect(send()).rejects.toMatchObject({ outcome: { kind } });
    expect(api.requests).toEqual([]);
    state.refusal = undefined;
    expect(await send()).toBe(200);
  });

  test('an issuer that is down or hangs means not sent', async () => {
    const down = await setUp({ tokenUrl: `http://127.0.0.1:${await freePort()}` });
    await expect(down.send()).rejects.toMatchObject({ outcome: { kind: 'unavailable' } });
    const { state, send } = await setUp();
    state.refusal = 'hang';
    const call = new AbortableCall();
    const sending = send(call);
    call.abort(new Error('Timed out'));
    await expect(sending).rejects.toMatchObject({ outcome: { kind: 'unavailable' } });
  });
});
