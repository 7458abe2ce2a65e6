import type { Headers } from '../body.ts';
import type { Escape } from '../query-language.ts';
import type { Rate } from '../units.ts';
import type { HttpClient } from './http.ts';
import type { Call } from './runtime.ts';

/** One of the config's `apis`, as one source, destination or look-up uses it. */
export interface Api {
  url: string;
  /** To add to every request. They include a fixed credential. */
  headers: Readonly<Headers>;
  /** To send every request through. It waits for the rate limit, and adds a token where there is one. */
  http: Pick<HttpClient, 'request'>;
  rate: Rate | undefined;
  escape: Escape | undefined;
  /** Set where the credentials can be tried by themselves. */
  check?: ((call: Call) => Promise<void>) | undefined;
}

/** How Refloat names itself to an OAuth 2 issuer. */
export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret?: string | undefined;
  scope?: string | undefined;
  /** More fields for each token request. */
  params: Record<string, string>;
  credentialsIn: 'header' | 'body';
  refreshToken?: string | undefined;
  authorizeUrl?: string | undefined;
  redirectUrl?: string | undefined;
  storeSecret?: string[] | undefined;
}

export interface AccessToken {
  value: string;
  askedAt: number;
  /** When to stop using it, which is shortly before it expires. */
  staleAt: number;
}

/** Gets a token that is not the one that was `refused`. It throws an OutcomeError that is never doubt. */
export type TokenSource = (refused: string | undefined) => Promise<AccessToken>;

export interface Apis {
  /** `http` is the user's own client. Throws a RefloatError for an unknown name. */
  named(name: string, http: Pick<HttpClient, 'request'>): Api;
  /** Tokens from a refresh token, which all processes on the store share. */
  grantOf(client: OAuthClient): TokenSource;
}
