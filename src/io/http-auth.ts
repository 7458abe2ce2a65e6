import { unescape } from 'node:querystring';
import { z } from 'zod';
import type { Headers } from '../core/body.ts';
import { RefloatError, messageOf } from '../core/errors.ts';
import { headerName } from '../core/event-headers.ts';
import { failureOfReply } from '../core/http-outcome.ts';
import { OutcomeError } from '../core/outcome.ts';
import type { ConnectorContext } from '../core/ports/connector.ts';
import type { HttpClient, HttpRequest } from '../core/ports/http.ts';
import type { Call } from '../core/ports/runtime.ts';
import { httpUrl, secret } from '../core/schema.ts';
import { HOUR, MINUTE, SECOND } from '../core/units.ts';
import { plainAddress } from './http-read.ts';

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
  clientSecret: secret,
  scope: z.string().optional(),
  /** More fields for the token request, such as `audience`. */
  params: z.record(z.string(), z.string()).default({}),
  credentialsIn: z.enum(['header', 'body']).default('header'),
});

export const authOptions = z
  .strictObject({
    bearer: headerSecret.optional(),
    basic: z.strictObject({ username: z.string(), password: z.string() }).optional(),
    header: z.strictObject({ name: requestHeaderName, value: headerSecret }).optional(),
    oauth2: oauth2Options.optional(),
  })
  .refine((auth) => Object.values(auth).filter(Boolean).length === 1, 'Choose one of: bearer, basic, header, oauth2.');

type AuthContext = Pick<ConnectorContext, 'http' | 'clock' | 'timeoutMs' | 'conceal'>;
type OAuth2Options = z.output<typeof oauth2Options>;

export interface Credentials {
  /** To add to every request. */
  headers: Headers;
  /** To send every request through. */
  http: Pick<HttpClient, 'request'>;
  /** Set where the credentials can be tried by themselves. */
  check?: (call: Call) => Promise<void>;
}

/** The value of an `Authorization` header. */
export function basicAuth(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

function tokenRequest({ tokenUrl, clientId, clientSecret, scope, params, credentialsIn }: OAuth2Options): HttpRequest {
  const inBody = credentialsIn === 'body';
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...params,
    ...(inBody && { client_id: clientId, client_secret: clientSecret }),
  });
  const headers = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
    ...(!inBody && { authorization: basicAuth(encodeURIComponent(clientId), encodeURIComponent(clientSecret)) }),
  };
  return { url: tokenUrl, headers, body: form.toString(), maxReplyBytes: 256 * 1024 };
}

const tokenReply = z.object({
  access_token: z.string().regex(HEADER_SAFE),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});

/** OAuth2 client credentials: one token at a time, fetched once however many requests wait for it. */
class Tokens {
  readonly #request: HttpRequest;
  readonly #context: AuthContext;
  #current: { header: string; staleAt: number } | undefined;
  #flight: Promise<string> | undefined;

  constructor(request: HttpRequest, context: AuthContext) {
    this.#request = request;
    this.#context = context;
  }

  header(call: Call | undefined): string | Promise<string> {
    if (this.#current && this.#context.clock.now() < this.#current.staleAt) return this.#current.header;
    const flight = (this.#flight ??= this.#fetch().finally(() => (this.#flight = undefined)));
    const startedAt = this.#context.clock.elapsed();
    return new Promise<string>((resolve, reject) => {
      const unsubscribe = call?.onAbort((reason) => reject(this.#error('unavailable', reason.message)));
      flight.finally(unsubscribe).then(resolve, reject);
    }).finally(() =>
      call?.record(`http:${new URL(this.#request.url).host}`, this.#context.clock.elapsed() - startedAt),
    );
  }

  forget(header: string): void {
    if (this.#current?.header === header) this.#current = undefined;
  }

  /** Whatever became of the token request, the request that needed the token was not sent. */
  #error(kind: 'unavailable' | 'misconfigured', words: string, retryAfterMs?: number): OutcomeError {
    const reason = `No OAuth2 token from ${plainAddress(this.#request.url)}: ${words}`;
    return new OutcomeError(kind === 'unavailable' ? { kind, reason, retryAfterMs } : { kind, reason });
  }

  async #fetch(): Promise<string> {
    const { http, clock, timeoutMs } = this.#context;
    const askedAt = clock.now();
    // It must give up before the attempt that waits for it does.
    const reply = await http.request({ ...this.#request, timeoutMs: timeoutMs / 2 }).catch((error: unknown) => {
      throw this.#error('unavailable', messageOf(error));
    });
    const failure = failureOfReply(reply, clock.now());
    if (failure?.kind === 'invalid' || failure?.kind === 'misconfigured') {
      throw this.#error('misconfigured', failure.reason);
    }
    if (failure) throw this.#error('unavailable', failure.reason, failure.retryAfterMs);
    let token;
    try {
      token = tokenReply.parse(reply.json());
    } catch {
      throw this.#error('unavailable', 'the reply holds no access_token.');
    }
    this.#context.conceal(token.access_token);
    const lifeMs = token.expires_in === undefined ? HOUR : token.expires_in * SECOND;
    this.#current = {
      header: `Bearer ${token.access_token}`,
      staleAt: askedAt + lifeMs - Math.min(MINUTE, lifeMs / 2),
    };
    return this.#current.header;
  }
}

function oauth2(options: OAuth2Options, context: AuthContext): Credentials {
  const forToken = tokenRequest(options);
  for (const text of [options.clientSecret, forToken.headers?.authorization]) if (text) context.conceal(text);
  const tokens = new Tokens(forToken, context);

  async function request(wanted: HttpRequest, call?: Call) {
    const send = (authorization: string) =>
      context.http.request({ ...wanted, headers: { ...wanted.headers, authorization } }, call);
    const header = await tokens.header(call);
    const reply = await send(header);
    if (reply.status !== 401) return reply;
    tokens.forget(header);
    return send(await tokens.header(call));
  }

  return { headers: {}, http: { request }, check: async (call) => void (await tokens.header(call)) };
}

/** The credentials of an `auth` option, or else those in the address. Each is concealed from logs. */
export function credentialsOf(
  auth: z.output<typeof authOptions> | undefined,
  url: URL,
  context: AuthContext,
): Credentials {
  const inAddress =
    url.username || url.password ? { username: unescape(url.username), password: unescape(url.password) } : undefined;
  if (inAddress && auth && !auth.header) {
    throw new RefloatError('two_credentials', 'There are credentials both in the address and in `auth`.', {
      hint: 'Keep one of them.',
    });
  }
  if (auth?.oauth2) return oauth2(auth.oauth2, context);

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
