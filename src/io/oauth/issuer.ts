import type * as OAuth from 'oauth4webapi';
import { z } from 'zod';
import { honouredWaitMs } from '../../core/backoff.ts';
import { textOf } from '../../core/errors.ts';
import { FORM_TYPE } from '../../core/form.ts';
import { failureOfReply } from '../../core/http-outcome.ts';
import { clip } from '../../core/key.ts';
import { because, type Failure, OutcomeError, reasonOf } from '../../core/outcome.ts';
import type { AccessToken, OAuthClient } from '../../core/ports/api.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { HOUR, MINUTE, SECOND } from '../../core/units.ts';
import { plainAddress } from '../http-read.ts';

export type IssuerContext = Pick<ConnectorContext, 'http' | 'clock' | 'timeoutMs' | 'conceal'>;
export type Client = Pick<OAuthClient, 'tokenUrl' | 'clientId' | 'clientSecret' | 'credentialsIn'>;

/** What came of asking for a token. A refresh token may come with a failure, and must be kept all the same. */
export type Issued = { refreshToken?: string | undefined; refreshLifeMs?: number | undefined } & (
  | { access: AccessToken; failure?: undefined }
  /** `code` is the issuer's own, such as `invalid_grant`. */
  | { access?: undefined; failure: Failure; code?: string | undefined }
);

/** One of the library's requests to a token endpoint. */
export type TokenRequest = (
  oauth: typeof OAuth,
  issuer: OAuth.AuthorizationServer,
  client: OAuth.Client,
  authentication: OAuth.ClientAuth,
  options: OAuth.TokenEndpointRequestOptions,
) => Promise<Response>;

const MAX_REPLY_BYTES = 256 * 1024;

const optional = <T extends z.ZodType>(field: T) => field.optional().catch(undefined);
const seconds = optional(z.coerce.number().positive());

// The library's own reading throws on a reply that bends the standard, and the refresh token in it would be lost.
const tokenReply = z
  .object({
    access_token: optional(z.string().regex(/^[ -~]+$/)),
    expires_in: seconds,
    refresh_token: optional(z.string().min(1)),
    refresh_token_expires_in: seconds,
    error: optional(z.string()),
  })
  .catch({});

function fieldsOf(reply: HttpReply): z.output<typeof tokenReply> {
  try {
    return tokenReply.parse(reply.json());
  } catch {
    return {};
  }
}

function failureOf(reply: HttpReply, error: string | undefined, now: number): Failure {
  // Zoho and GitHub refuse with a 200.
  if (reply.status < 300 && error) return { kind: 'misconfigured', reason: clip(error, 200) };
  return failureOfReply(reply, now) ?? { kind: 'unavailable', ...because(say('oauth.noAccessToken')) };
}

function authenticationOf(oauth: typeof OAuth, client: Client, context: IssuerContext): OAuth.ClientAuth {
  const { clientId, clientSecret, credentialsIn } = client;
  if (clientSecret === undefined) return oauth.None();
  if (credentialsIn === 'body') return oauth.ClientSecretPost(clientSecret);
  // The library's Basic also escapes "-", "_" and ".", which Google and others do not decode.
  const login = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
  context.conceal(login);
  return (_issuer, _client, _body, headers) => headers.set('authorization', `Basic ${login}`);
}

/** Sends one token request through Refloat's own HTTP client. It does not throw. */
export async function askIssuer(client: Client, request: TokenRequest, context: IssuerContext): Promise<Issued> {
  const { http, clock, timeoutMs } = context;
  const oauth = await import('oauth4webapi');
  const askedAt = clock.now();
  let reply!: HttpReply;
  try {
    const issuer = { issuer: client.tokenUrl, token_endpoint: client.tokenUrl };
    await request(oauth, issuer, { client_id: client.clientId }, authenticationOf(oauth, client, context), {
      [oauth.allowInsecureRequests]: true,
      async [oauth.customFetch](url, { headers: { accept = '', authorization }, body }) {
        const headers = { accept, 'content-type': FORM_TYPE, ...(authorization && { authorization }) };
        reply = await http.request({ url, headers, body: String(body), maxReplyBytes: MAX_REPLY_BYTES, timeoutMs });
        return new Response();
      },
    });
  } catch (error) {
    return { failure: error instanceof OutcomeError ? error.outcome : { kind: 'invalid', ...because(textOf(error)) } };
  }

  const fields = fieldsOf(reply);
  for (const token of [fields.access_token, fields.refresh_token]) if (token) context.conceal(token);
  const refresh = {
    refreshToken: fields.refresh_token,
    refreshLifeMs: fields.refresh_token_expires_in && fields.refresh_token_expires_in * SECOND,
  };
  if (reply.status >= 300 || fields.access_token === undefined) {
    return { ...refresh, failure: failureOf(reply, fields.error, clock.now()), code: fields.error };
  }
  const lifeMs = fields.expires_in === undefined ? HOUR : fields.expires_in * SECOND;
  const staleAt = askedAt + lifeMs - Math.min(MINUTE, lifeMs / 2);
  return { ...refresh, access: { value: fields.access_token, askedAt, staleAt } };
}

/** A request with these fields, one of which is `grant_type`. */
export function withFields(fields: Record<string, string> & { grant_type: string }): TokenRequest {
  return (oauth, issuer, client, authentication, options) =>
    oauth.genericTokenEndpointRequest(issuer, client, authentication, fields.grant_type, fields, options);
}

/** The issuer understood, and said no. */
export function isRefusal({ kind }: Failure): boolean {
  return kind === 'invalid' || kind === 'misconfigured';
}

export function noToken(tokenUrl: string, why: Text): Text {
  return say('oauth.noToken', { address: plainAddress(tokenUrl), why });
}

/** Whatever became of the token request, the request that needed the token was not sent. */
export function notSent(tokenUrl: string, failure: Failure): OutcomeError {
  const why = because(noToken(tokenUrl, reasonOf(failure)));
  if (isRefusal(failure)) return new OutcomeError({ kind: 'misconfigured', ...why });
  const retryAfterMs = 'retryAfterMs' in failure ? honouredWaitMs(failure) || undefined : undefined;
  return new OutcomeError({ kind: 'unavailable', ...why, retryAfterMs });
}

/** For grants that keep nothing between one token and the next. */
export async function accessTokenFrom(client: Client, request: TokenRequest, context: IssuerContext) {
  // It must give up before the attempt that waits for it does.
  const issued = await askIssuer(client, request, { ...context, timeoutMs: context.timeoutMs / 2 });
  if (issued.failure) throw notSent(client.tokenUrl, issued.failure);
  return issued.access;
}
