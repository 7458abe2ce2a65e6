import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';
import { freePort } from './port.ts';

const DAY_SECONDS = 86_400;

/** A real OAuth 2 issuer. Each refresh token works once, and using one twice ends its whole grant. */
export async function startIssuer({ accessSeconds = 3600 } = {}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  const url = `http://127.0.0.1:${server.address().port}`;
  const redirectUrl = `http://127.0.0.1:${await freePort()}/callback`;
  const client = { clientId: 'corner-shop', clientSecret: 'a-client-secret_of.the+shop' };
  const provider = new Provider(url, {
    clients: [
      {
        client_id: client.clientId,
        client_secret: client.clientSecret,
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: [redirectUrl],
      },
    ],
    rotateRefreshToken: true,
    pkce: { required: () => true },
    clockTolerance: 0,
    features: { devInteractions: { enabled: false } },
    cookies: { keys: ['a-cookie-key'] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: accessSeconds, ...lasting('RefreshToken', 'Grant', 'Session', 'Interaction', 'IdToken') },
  });
  const scope = 'openid offline_access';
  const seen = { renewals: 0, refusals: 0, tokens: [] as string[] };
  const hooks = { isDown: async () => false, beforeAnswer: async (_context) => {} };
  provider.use(async (context, next) => {
    if (await hooks.isDown()) return void (context.status = 503);
    await next();
    if (context.path !== '/token') return;
    if (context.status === 200) seen.tokens.push(context.body.refresh_token, context.body.access_token);
    seen[context.status === 200 ? 'renewals' : 'refusals']++;
    await hooks.beforeAnswer(context);
  });

  const grantIds: string[] = [];
  async function newGrant() {
    const grant = new provider.Grant({ accountId: 'owner', clientId: client.clientId });
    grant.addOIDCScope(scope);
    grantIds.push(await grant.save());
    return grantIds.at(-1);
  }
  const handle = provider.callback();
  server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return handle(request, response);
    const result = { login: { accountId: 'owner' }, consent: { grantId: await newGrant() } };
    return provider.interactionFinished(request, response, result);
  });

  return {
    seen,
    hooks,
    redirectUrl,
    /** For `auth.oauth2`. */
    client: { ...client, tokenUrl: `${url}/token` },
    consent: { authorizeUrl: `${url}/auth?prompt=consent`, redirectUrl, scope },

    async firstRefreshToken(): Promise<string> {
      const known = await provider.Client.find(client.clientId);
      const fields = { client: known, accountId: 'owner', scope, gty: 'authorization_code' };
      return new provider.RefreshToken({ ...fields, grantId: await newGrant() }).save();
    },

    /** As a person would, in the issuer's own settings. */
    async revoke() {
      for (const id of grantIds.splice(0)) {
        await provider.AccessToken.revokeByGrantId(id);
        await provider.RefreshToken.revokeByGrantId(id);
      }
    },

    accepts: async ({ authorization = '' }) => Boolean(await provider.AccessToken.find(authorization.slice(7))),

    /** Gives consent as a browser would, and returns the address that it is sent on to. */
    async browse(address: string): Promise<string> {
      const cookies = new Map();
      while (!address.startsWith(redirectUrl)) {
        const reply = await fetch(address, {
          redirect: 'manual',
          headers: { cookie: [...cookies.values()].join('; ') },
        });
        for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
        if (!reply.headers.has('location')) throw new Error(await reply.text());
        address = new URL(reply.headers.get('location'), address).href;
      }
      return address;
    },
  };
}

const lasting = (...kinds: string[]) => Object.fromEntries(kinds.map((kind) => [kind, 60 * DAY_SECONDS]));
