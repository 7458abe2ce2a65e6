// Stored tokens are a JWE, under a key that comes from the config and so is in neither the store nor its backups.
import { hkdfSync } from 'node:crypto';

const keyOf = (secret: string) => new Uint8Array(hkdfSync('sha256', secret, '', 'refloat oauth2 tokens', 32));

export async function seal(value: unknown, secret: string): Promise<string> {
  const { CompactEncrypt } = await import('jose/jwe/compact/encrypt');
  return new CompactEncrypt(Buffer.from(JSON.stringify(value)))
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .encrypt(keyOf(secret));
}

/** Undefined if none of the secrets opens it. */
export async function unseal<T>(sealed: string, secrets: readonly string[]): Promise<T | undefined> {
  const { compactDecrypt } = await import('jose/jwe/compact/decrypt');
  for (const secret of secrets) {
    const opened = await compactDecrypt(sealed, keyOf(secret)).catch(() => undefined);
    if (opened) return JSON.parse(Buffer.from(opened.plaintext).toString()) as T;
  }
  return undefined;
}
