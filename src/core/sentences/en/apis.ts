import { formatDuration } from '../../units.ts';

export const APIS = {
  'api.noTurn': ({ api, why }: { api: string; why: string }) =>
    `Not sent: there was no turn under the rate limit of ${api}. ${why}`,
  'api.stoppedWaiting': ({ api }: { api: string }) =>
    `Not sent: it was stopped while it waited for the rate limit of ${api}.`,
  'api.paused': ({ api, ms }: { api: string; ms: number }) =>
    `${api} has asked for a pause, which ends in ${formatDuration(ms)}.`,
  'api.askedToWait': ({ destination, ms }: { destination: string; ms: number }) =>
    `${destination} has asked for a pause with Retry-After. Delivery goes on by itself in ${formatDuration(ms)}.`,
  'api.notConnected': ({ api }: { api: string }) => `Refloat cannot sign in to ${api}.`,
  'api.flowsWait': ({ flows }: { flows: string[] }) => `The jobs of ${flows.join(', ')} wait until it can.`,
  'api.nothingToConnect': ({ api }: { api: string }) => `${api} has no consent to ask for.`,
  'api.nothingToConnect.hint': 'This is for an API whose `auth.oauth2` has `authorizeUrl` or `refreshToken`.',
  'oauth.noToken': ({ address, why }: { address: string; why: string }) => `No OAuth2 token from ${address}: ${why}`,
  'oauth.noAccessToken': 'the reply holds no access_token.',
  'oauth.noRefreshToken': 'The issuer gave no refresh token, so nothing was stored.',
  'oauth.noRefreshToken.hint':
    'Add offline_access to `scope`. For Google and Zoho, end `authorizeUrl` with ?access_type=offline&prompt=consent.',
  'oauth.neverConnected': 'Nobody has given consent yet.',
  'oauth.cannotDecrypt': 'The stored tokens were encrypted under another `clientSecret` or `storeSecret`.',
  'oauth.orOldSecret': 'Or add the earlier secret to `storeSecret`.',
  'oauth.wasCutOff': 'The renewal before was cut off, and its answer was lost.',
  'oauth.connect': ({ api }: { api: string }) => `Run \`refloat connect ${api}\`.`,
  'oauth.replaceToken': 'Put a new `refreshToken` in the config.',
  'oauth.checkClient': 'Check `tokenUrl`, `clientId`, `clientSecret` and `credentialsIn`.',
  'oauth.notTried':
    'Its refresh token may work only once, and there is no store yet to keep the next one. Try after `refloat serve` has run.',
  'oauth.wrongAnswer': 'This is not the answer to the consent that was just asked for.',
  'oauth.wrongAnswer.hint': ({ redirectUrl }: { redirectUrl: string }) =>
    `Paste the whole address that the browser ended on. It starts with ${redirectUrl}`,
  'oauth.noConsent': ({ why }: { why: string }) => `Consent was not given: ${why}`,
  'query.needsQuotes': ({ label }: { label: string }) =>
    `${label} stands in a query without quotes, and is more than a plain word. Put it in quotes there.`,
  'query.needsEscape': ({ label }: { label: string }) =>
    `${label} holds a quote or a backslash, which could end its quotes in the query. Say how this API escapes them, with \`escape: double\` or \`escape: backslash\`.`,
  'list.noKey': ({ key }: { key: string }) =>
    `A listed record has no key at "${key}", so the list cannot show what is absent.`,
  'form.needsFields': 'A form is made from an object with a field for each value, and this payload is not one.',
};
