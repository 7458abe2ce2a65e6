import { RefloatError, messageOf } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { withFields } from '../io/oauth/issuer.ts';
import type { Grant } from './grant.ts';

const USUAL_REDIRECT = 'http://localhost:8472/callback';
const OWN_PARAMETERS = ['code', 'state', 'iss', 'scope', 'session_state'];

/** A consent that has been asked for. */
export interface Consent {
  /** For a person to open, in a browser on any machine. Undefined where the API has no `authorizeUrl`. */
  url: string | undefined;
  /** Where that browser is sent afterwards. It must be registered with the issuer. */
  redirectUrl: string;
  /**
   * Takes the address that the browser ended on, or a refresh token where there is no `url`. Resolves once the tokens
   * are stored, with what else the issuer put in that address, such as QuickBooks' `realmId`.
   */
  finish(answer: string): Promise<Record<string, string>>;
}

export async function askConsent(grant: Grant): Promise<Consent> {
  const { authorizeUrl, redirectUrl = USUAL_REDIRECT, clientId, scope, params } = grant.client;
  if (authorizeUrl === undefined) {
    const finish = async (answer: string) => {
      const token = answer.trim();
      await grant.replace(withFields({ ...params, grant_type: 'refresh_token', refresh_token: token }), token);
      return {};
    };
    return { url: undefined, redirectUrl, finish };
  }

  const oauth = await import('oauth4webapi');
  const verifier = oauth.generateRandomCodeVerifier();
  const state = oauth.generateRandomState();
  const url = new URL(authorizeUrl);
  const asked = {
    response_type: 'code',
    client_id: clientId,
    redirect_uri: redirectUrl,
    ...(scope && { scope }),
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries(asked)) url.searchParams.set(name, value);
  // Some issuers read a "+" as itself.
  url.search = url.search.replaceAll('+', '%20');

  function readAnswer(answer: string): URLSearchParams {
    const given = new URLSearchParams(/\?([^#\s"']*)/.exec(answer)?.[1]);
    if (given.get('state') !== state) {
      throw new RefloatError('wrong_answer', say('oauth.wrongAnswer'), {
        hint: say('oauth.wrongAnswer.hint', { redirectUrl }),
      });
    }
    try {
      // There is one issuer, and `state` has tied the answer to it.
      return oauth.validateAuthResponse(
        { issuer: given.get('iss') ?? url.origin },
        { client_id: clientId },
        given,
        state,
      );
    } catch (error) {
      const why = given.get('error_description') ?? given.get('error') ?? messageOf(error);
      throw new RefloatError('not_connected', say('oauth.noConsent', { why }));
    }
  }

  async function finish(answer: string): Promise<Record<string, string>> {
    const given = readAnswer(answer);
    await grant.replace((_, issuer, client, authentication, options) =>
      oauth.authorizationCodeGrantRequest(issuer, client, authentication, given, redirectUrl, verifier, {
        ...options,
        additionalParameters: params,
      }),
    );
    return Object.fromEntries([...given].filter(([name]) => !OWN_PARAMETERS.includes(name)));
  }

  return { url: url.href, redirectUrl, finish };
}
