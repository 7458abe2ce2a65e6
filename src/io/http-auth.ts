import { unescape } from 'node:querystring';
import { z } from 'zod';
import type { Headers } from '../core/body.ts';
import { RefloatError } from '../core/errors.ts';
import { headerName } from '../core/event-headers.ts';
import type { OAuthClient } from '../core/ports/api.ts';
import type { ConnectorContext } from '../core/ports/connector.ts';
import type { HttpClient } from '../core/ports/http.ts';
import type { Call } from '../core/ports/runtime.ts';
import { httpUrl, oneOrMany, secret } from '../core/schema.ts';
import { type IssuerContext, accessTokenFrom, withFields } from './oauth/issuer.ts';
import { serviceAccount, serviceAccountOptions } from './oauth/service-account.ts';
import { Tokens } from './oauth/tokens.ts';

const HEADER_SAFE = /^[ -~]+$/;

/** A header that a user may add to a request. */
export const requestHeaderName = headerName.refine(
  (name) => !/^(content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/.test(name),
  'Refloat manages this header itself.',
);

export const headerSecret = secret.trim().regex(HEADER_SAFE, 'This secret must be one line of ASCII text.');

const oauth2Options = z.strictObject({
  tokenUrl: httpUrl,
  clientId: secret,
  clientSecret: secret.optional(),
  scope: z.string().optional(),
  /** More fields for the token request, such as `audience`. */
  params: z.record(z.string(), z.string()).default({}),
  credentialsIn: z.enum(['header', 'body']).default('header'),
  /** The first one. Its successors are kept in the store. */
  refreshToken: secret.trim().optional(),
  /** Where `refloat connect` asks for consent, and where the browser is sent afterwards. */
  authorizeUrl: httpUrl.optional(),
  redirectUrl: httpUrl.optional(),
  /** Encrypts the stored tokens, in place of `clientSecret`. The first one is written with. */
  storeSecret: oneOrMany(secret).optional(),
});

export const authOptions = z
  .strictObject({
    bearer: headerSecret.optional(),
    basic: z.strictObject({ username: z.string(), password: z.string() }).optional(),
    header: z.strictObject({ name: requestHeaderName, value: headerSecret }).optional(),
    oauth2: oauth2Options.optional(),
    serviceAccount: serviceAccountOptions.optional(),
  })
  .refine(
    (auth) => Object.values(auth).filter(Boolean).length === 1,
    'Choose one of: bearer, basic, header, oauth2, serviceAccount.',
  );

type AuthContext = IssuerContext & Pick<ConnectorContext, 'baseDir' | 'apis'>;
type AuthOptions = z.output<typeof authOptions>;

export interface Credentials {
  /** To add to every request. */
  headers: Headers;
  /** To send every request through. */
  http: Pick<HttpClient, 'request'>;
  /** Set where the credentials can be tried by themselves. */
  check?: (call: Call) => Promise<void>;
  /** Set where `http` adds a token. */
  tokens?: Tokens;
}

/** The value of an `Authorization` header. */
export function basicAuth(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The client, if it works from a refresh token. That may also be written among its `params`. */
export function refreshingClient(client: OAuthClient): OAuthClient | undefined {
  if (client.refreshToken ?? client.authorizeUrl) return client;
  const { grant_type: grantType, refresh_token: refreshToken, ...params } = client.params;
  if (grantType !== 'refresh_token' || !refreshToken) return undefined;
  return { ...client, refreshToken, params: { ...(client.scope && { scope: client.scope }), ...params } };
}

function oauth2Tokens(client: OAuthClient, context: AuthContext): Tokens {
  const { tokenUrl, clientSecret, scope, params } = client;
  if (clientSecret) context.conceal(clientSecret);
  const refreshing = refreshingClient(client);
  if (refreshing) {
    if (!context.apis) throw new RefloatError('no_credentials', 'A refresh token cannot be kept here.');
    return new Tokens(context.apis.grantOf(refreshing), tokenUrl, context.clock);
  }
  if (!clientSecret) throw new RefloatError('no_credentials', '`oauth2` needs `clientSecret`.');
  const request = withFields({ grant_type: 'client_credentials', ...(scope && { scope }), ...params });
  return new Tokens(() => accessTokenFrom(client, request, context), tokenUrl, context.clock);
}

function tokensOf(auth: AuthOptions | undefined, context: AuthContext): Tokens | undefined {
  if (auth?.oauth2) return oauth2Tokens(auth.oauth2, context);
  if (!auth?.serviceAccount) return undefined;
  const { source, tokenUrl } = serviceAccount(auth.serviceAccount, context);
  return new Tokens(source, tokenUrl, context.clock);
}

/** The credentials of an `auth` option, or else those in the address. Each is concealed from logs. */
export function credentialsOf(auth: AuthOptions | undefined, url: URL, context: AuthContext): Credentials {
  const inAddress =
    url.username || url.password ? { username: unescape(url.username), password: unescape(url.password) } : undefined;
  if (inAddress && auth && !auth.header) {
    throw new RefloatError('two_credentials', 'There are credentials both in the address and in `auth`.', {
      hint: 'Keep one of them.',
    });
  }
  const tokens = tokensOf(auth, context);
  if (tokens) {
    return {
      headers: {},
      http: { request: (wanted, call) => tokens.request(context.http, wanted, call) },
      check: (call) => tokens.check(call),
      tokens,
    };
  }

  const headers: Headers = {};
  const basic = auth?.basic ?? inAddress;
  if (basic) {
    headers.authorization = basicAuth(basic.username, basic.password);
    // Some services take their key as the user name.
    context.conceal(basic.password || basic.username);
  }
  if (auth?.bearer) headers.authorization = `Bearer ${auth.bearer.replace(/^bearer /i, '')}`;
  if (auth?.header) headers[auth.header.name] = auth.header.value;
  for (const value of Object.values(headers)) context.conceal(value);
  return { headers, http: context.http };
}
