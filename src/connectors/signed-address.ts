// Square and Twilio sign the address that they call. Behind a proxy, a request no longer shows it.
import type { ConnectorContext } from '../core/ports/connector.ts';
import type { Incoming, Verification } from '../core/ports/sender.ts';
import { httpUrl } from '../core/schema.ts';
import { say } from '../core/sentences/index.ts';
import { forged } from '../core/signature.ts';

export const addressOptions = { url: httpUrl.optional() };

export function signedAddress(url: string | undefined, context: ConnectorContext) {
  const base = () => (url ?? context.hookUrl?.() ?? '').replace(/[?#].*/s, '');
  return {
    of: ({ query }: Pick<Incoming, 'query'>) => (query === '' ? base() : `${base()}?${query}`),
    mismatch: (): Verification => {
      const shown = base().replace(/\/\/[^/]*@/, '//');
      return forged(say('forged.otherAddress', { address: shown }));
    },
  };
}
