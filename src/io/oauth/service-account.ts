// The signed JWT grant (RFC 7523), from a key file as Google gives it out.
import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { RefloatError, codeOf } from '../../core/errors.ts';
import type { TokenSource } from '../../core/ports/api.ts';
import { httpUrl } from '../../core/schema.ts';
import { SECOND } from '../../core/units.ts';
import { type IssuerContext, type TokenRequest, accessTokenFrom } from './issuer.ts';

const GRANT_TYPE = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
/** The longest that Google accepts. */
const ASSERTION_SECONDS = 3600;

export const serviceAccountOptions = z.strictObject({
  keyFile: z.string().min(1),
  scope: z.string().min(1),
  /** The user to act as, where the domain allows that. */
  subject: z.string().min(1).optional(),
});

const keyFile = z.object({
  client_email: z.string(),
  private_key: z.string().transform((pem) => createPrivateKey(pem)),
  private_key_id: z.string().optional(),
  token_uri: httpUrl,
});

function readKey(path: string): z.output<typeof keyFile> {
  try {
    return keyFile.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    // A parser's own words may quote the key.
    const problem = error instanceof Error && 'syscall' in error ? `cannot be read (${codeOf(error)})` : 'is not a key';
    throw new RefloatError('no_credentials', `The file ${path} ${problem}.`, {
      hint: 'Name the JSON key that was downloaded for the service account. It has client_email, private_key and token_uri.',
    });
  }
}

export function serviceAccount(
  { keyFile: file, scope, subject }: z.output<typeof serviceAccountOptions>,
  context: IssuerContext & { baseDir: string },
): { source: TokenSource; tokenUrl: string } {
  const key = readKey(resolve(context.baseDir, file));
  const tokenUrl = key.token_uri;

  const request: TokenRequest = async (oauth, issuer, client, _authentication, options) => {
    const { SignJWT } = await import('jose/jwt/sign');
    const iat = Math.floor(context.clock.now() / SECOND);
    const claims = { iss: key.client_email, aud: tokenUrl, scope, iat, exp: iat + ASSERTION_SECONDS };
    const assertion = await new SignJWT({ ...claims, ...(subject && { sub: subject }) })
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT', ...(key.private_key_id && { kid: key.private_key_id }) })
      .sign(key.private_key);
    context.conceal(assertion);
    // The assertion is all that names the client.
    return oauth.genericTokenEndpointRequest(issuer, client, () => {}, GRANT_TYPE, { assertion }, options);
  };
  const client = { tokenUrl, clientId: key.client_email, credentialsIn: 'body' } as const;
  return { source: () => accessTokenFrom(client, request, context), tokenUrl };
}
