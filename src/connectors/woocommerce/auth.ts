import { createHmac, randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Headers } from '../../core/body.ts';
import { RefloatError } from '../../core/errors.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import { httpUrl, secret } from '../../core/schema.ts';
import { SECOND } from '../../core/units.ts';
import { basicAuth } from '../../io/http-auth.ts';

export const shopOptions = z.strictObject({
  url: httpUrl,
  key: secret,
  secret,
  auth: z.enum(['basic', 'query', 'oauth']).optional(),
});

export type ShopOptions = z.output<typeof shopOptions>;
export type Query = Record<string, string | number>;
type Authorize = (method: string, address: string, query: Query) => { url: string; headers: Headers };

/** RFC 3986, which also escapes the marks that `encodeURIComponent` leaves. */
export function encode(value: string | number): string {
  const escape = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(Buffer.from(String(value)).toString()).replace(/[!'()*]/g, escape);
}

function queryText(query: Query): string {
  const pairs = Object.entries(query).sort(([a], [b]) => (a < b ? -1 : 1));
  return pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join('&');
}

/** Gives the function that puts the shop's key on one request. It must be called afresh for each try. */
export function authorizer(options: ShopOptions, context: Pick<ConnectorContext, 'clock' | 'conceal'>): Authorize {
  const key = options.key.trim();
  const secret = options.secret.trim();
  const isHttps = new URL(options.url).protocol === 'https:';
  const auth = options.auth ?? (isHttps ? 'basic' : 'oauth');
  if (auth !== 'oauth' && !isHttps) {
    throw new RefloatError(
      'unsafe_auth',
      `WooCommerce ignores "${auth}" over http://, and the secret would travel in the clear.`,
      {
        hint: 'Use an https:// address, or leave auth out.',
      },
    );
  }
  const basic = basicAuth(key, secret);
  for (const credential of [key, secret, basic]) context.conceal(credential);

  return (method, address, query) => {
    const at = (parameters: Query) => `${address}?${queryText(parameters)}`;
    const headers: Headers = auth === 'basic' ? { authorization: basic } : {};
    if (auth === 'basic') return { url: at(query), headers };
    if (auth === 'query') return { url: at({ ...query, consumer_key: key, consumer_secret: secret }), headers };
    const signed = {
      ...query,
      oauth_consumer_key: key,
      oauth_nonce: randomBytes(16).toString('hex'),
      oauth_signature_method: 'HMAC-SHA256',
      oauth_timestamp: Math.floor(context.clock.now() / SECOND),
    };
    // OAuth is for a WordPress that believes it is on plain HTTP, as it does behind some TLS proxies.
    const base = `${method}&${encode(address.replace(/^https:/, 'http:'))}&${encode(queryText(signed))}`;
    const signature = createHmac('sha256', `${secret}&`).update(base).digest('base64');
    return { url: at({ ...signed, oauth_signature: signature }), headers };
  };
}
