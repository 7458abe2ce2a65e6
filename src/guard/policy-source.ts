import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { accepted } from '../io/service-api.ts';
import { RefloatError, textOf } from '../core/errors.ts';
import type { ConnectorContext } from '../core/ports/connector.ts';
import { say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { plainAddress } from '../io/http-read.ts';
import { MOST_POLICY_BYTES, parsePolicy } from './policy-text.ts';
import type { Policy } from './policy.ts';

const FETCH_TIMEOUT_MS = 5 * SECOND;

export interface PolicySource {
  /** Throws a RefloatError if it cannot be read or is not a valid policy. */
  load(): Promise<{ policy: Policy; text: string }>;
}

export function isAddress(location: string): boolean {
  return /^https?:\/\//.test(location) && URL.canParse(location);
}

/** For messages: an address may hold a token. */
export function nameOfSource(location: string): string {
  return isAddress(location) ? plainAddress(location) : location;
}

/** A policy in a file, or at an address such as Forgejo's raw file API. */
export function policySource(
  { policy: location, policyToken }: { policy: string; policyToken?: string | undefined },
  { baseDir, http, clock }: Pick<ConnectorContext, 'baseDir' | 'http' | 'clock'>,
): PolicySource {
  const name = nameOfSource(location);
  let last: { policy: Policy; text: string } | undefined;

  /** One byte past the limit at most, which is enough to refuse it. */
  async function read(): Promise<Buffer> {
    if (!isAddress(location)) return buffer(createReadStream(resolve(baseDir, location), { end: MOST_POLICY_BYTES }));
    const headers = { 'cache-control': 'no-cache', ...(policyToken && { authorization: `token ${policyToken}` }) };
    const limits = { timeoutMs: FETCH_TIMEOUT_MS, maxReplyBytes: MOST_POLICY_BYTES + 1 };
    return accepted(await http.request({ url: location, headers, ...limits }), clock).body;
  }

  return {
    async load() {
      const text = await read().then(String, (cause: unknown) => {
        throw new RefloatError(
          'unreadable_policy',
          say('guard.unreadablePolicy', { source: name, reason: textOf(cause) }),
          { cause },
        );
      });
      if (last?.text !== text) last = { policy: parsePolicy(text, name), text };
      return last;
    },
  };
}
