// Requests as each sender signs them. test/real/senders.test.ts holds these against the senders' own packages.
import { createHmac } from 'node:crypto';

export const SECRET = 'the-senders-secret';
export const PUBLIC_URL = 'https://hooks.example.com';
export const HOOK_URL = `${PUBLIC_URL}/hooks/shop`;
export const FORM = 'application/x-www-form-urlencoded';

export interface SignedRequest {
  body?: string;
  headers?: Record<string, string>;
  query?: string;
  method?: string;
}

interface Signer {
  secret: string;
  seconds: number;
  url: string;
}

const mac = ({ secret }: Signer, text: string, encoding, algorithm = 'sha256') =>
  createHmac(algorithm, secret).update(text).digest(encoding);

const meta = (body: string, by: Signer) => ({ headers: { 'x-hub-signature-256': `sha256=${mac(by, body, 'hex')}` } });

const SIGNERS: Record<string, (body: string, by: Signer) => SignedRequest> = {
  mercadopago(body, by) {
    const { id } = JSON.parse(body).data;
    const requestId = crypto.randomUUID();
    const signature = mac(by, `id:${id};request-id:${requestId};ts:${by.seconds};`, 'hex');
    const headers = { 'x-request-id': requestId, 'x-signature': `ts=${by.seconds},v1=${signature}` };
    return { headers, query: `data.id=${id}&type=payment` };
  },
  meta,
  paddle: (body, by) => ({
    headers: { 'paddle-signature': `ts=${by.seconds};h1=${mac(by, `${by.seconds}:${body}`, 'hex')}` },
  }),
  quickbooks: (body, by) => ({ headers: { 'intuit-signature': mac(by, body, 'base64') } }),
  slack: (body, by) => ({
    headers: {
      'content-type': body.startsWith('{') ? 'application/json' : FORM,
      'x-slack-request-timestamp': String(by.seconds),
      'x-slack-signature': `v0=${mac(by, `v0:${by.seconds}:${body}`, 'hex')}`,
    },
  }),
  square: (body, by) => ({ headers: { 'x-square-hmacsha256-signature': mac(by, by.url + body, 'base64') } }),
  twilio(body, by) {
    const fields = new URLSearchParams(body);
    fields.sort();
    const signature = mac(by, by.url + [...fields].flat().join(''), 'base64', 'sha1');
    return { headers: { 'content-type': FORM, 'x-twilio-signature': signature } };
  },
  typeform: (body, by) => ({ headers: { 'typeform-signature': `sha256=${mac(by, body, 'base64')}` } }),
  whatsapp: meta,
  xero: (body, by) => ({ headers: { 'x-xero-signature': mac(by, body, 'base64') } }),
};

export function signedBy(provider: string, payload: unknown, by: Partial<Signer> & { now: number }): SignedRequest {
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const signer = { secret: SECRET, url: HOOK_URL, seconds: Math.floor(by.now / 1000), ...by };
  return { body, ...SIGNERS[provider](body, signer) };
}

/** Sends a request to the source `shop` of an app. */
export async function sendTo(app, { body, headers, query = '', method = 'POST' }: SignedRequest) {
  const init = { method, body, headers: { ...(body && { 'content-type': 'application/json' }), ...headers } };
  const response = await app.hooks.fetch(new Request(`http://localhost/hooks/shop?${query}`, init));
  return { status: response.status, type: response.headers.get('content-type'), text: await response.text() };
}
