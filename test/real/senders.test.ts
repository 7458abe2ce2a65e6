// Refloat and each sender's own package must agree on what is authentic. The packages come to over 100 MB.
import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { FORM, HOOK_URL, SECRET, signedBy } from '../fakes/senders.ts';
import { createRole } from '../support/connector.ts';
import { incoming } from '../support/senders.ts';

const PACKAGES = [
  '@paddle/paddle-node-sdk@3.10.0',
  '@slack/bolt@5.2.0',
  'mercadopago@3.6.1',
  'square@46.0.0',
  'twilio@6.4.0',
];
const HOME = join(tmpdir(), 'refloat-real', 'senders');
const vendor = createRequire(join(HOME, 'package.json'));
const RUNS = { seed: 1, numRuns: 200 };

beforeAll(async () => {
  mkdirSync(HOME, { recursive: true });
  await promisify(execFile)('npm', ['install', '--ignore-scripts', '--no-audit', '-E', '--prefix', HOME, ...PACKAGES]);
});

async function verifierOf(provider: string, url = HOOK_URL) {
  const sender = await createRole(provider, 'sender', { secret: SECRET }, { hookUrl: () => url });
  return ({ body, headers, query = '' }: { body?: string; headers?: object; query?: string }) =>
    sender.verify(incoming(body, headers, { query }), Date.now()).kind === 'event';
}

function passes(check: () => void): boolean {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}

const THEIRS = {
  mercadopago: ({ headers, query }) =>
    passes(() =>
      vendor('mercadopago').WebhookSignatureValidator.validate({
        xSignature: headers['x-signature'],
        xRequestId: headers['x-request-id'],
        dataId: new URLSearchParams(query).get('data.id'),
        secret: SECRET,
      }),
    ),
  paddle: ({ body, headers }) =>
    new (vendor('@paddle/paddle-node-sdk').Paddle)('no-key').webhooks.isSignatureValid(
      body,
      SECRET,
      headers['paddle-signature'],
    ),
  slack: ({ body, headers }) => vendor('@slack/bolt').isValidSlackRequest({ signingSecret: SECRET, body, headers }),
  square: ({ body, headers }) =>
    vendor('square').WebhooksHelper.verifySignature({
      requestBody: body,
      signatureHeader: headers['x-square-hmacsha256-signature'],
      signatureKey: SECRET,
      notificationUrl: HOOK_URL,
    }),
};

const text = fc.string({ unit: 'grapheme' });

test.each(Object.keys(THEIRS))('%s and Refloat accept and refuse the same requests', async (provider) => {
  const ours = await verifierOf(provider);
  const agrees = fc.asyncProperty(
    text,
    fc.stringMatching(/^[A-Za-z0-9]{1,30}$/),
    fc.boolean(),
    async (note, id, isAuthentic) => {
      const secret = isAuthentic ? SECRET : 'another';
      const request = signedBy(provider, { note, data: { id } }, { now: Date.now(), secret });
      expect(await THEIRS[provider](request)).toBe(isAuthentic);
      expect(ours(request)).toBe(isAuthentic);
    },
  );
  // Loading a package may take longer than the five seconds for which Paddle's accepts a signature.
  await THEIRS[provider](signedBy(provider, { data: { id: 1 } }, { now: Date.now() }));
  await fc.assert(agrees, RUNS);
});

test("forms that Twilio's package signs are accepted, with either algorithm, and with or without a port", async () => {
  const { getExpectedTwilioSignature } = vendor('twilio');
  const fields = fc.dictionary(text, fc.array(text, { minLength: 1, maxLength: 3 }));
  const ports = fc.constantFrom(['', ''], ['', ':443'], [':8443', ''], [':8443', ':8443']);
  const algorithms = fc.constantFrom('HMAC_SHA1', 'HMAC_SHA256');
  const accepts = fc.asyncProperty(fields, ports, algorithms, async (form, [configured, signed], algorithm) => {
    const ours = await verifierOf('twilio', `https://hooks.example.com${configured}/hooks/shop`);
    const query = 'shop=a%20b';
    const url = `https://hooks.example.com${signed}/hooks/shop?${query}`;
    const headers = {
      'content-type': FORM,
      'x-twilio-signature': getExpectedTwilioSignature(SECRET, url, form, algorithm),
      'x-twilio-webhooks-signature-settings': `key=k,algorithm=${algorithm}`,
    };
    const pairs = Object.entries(form).flatMap(([name, values]) => values.map((value) => [name, value]));
    const body = new URLSearchParams(pairs).toString();
    expect(ours({ body, headers, query })).toBe(true);
    expect(ours({ body: `${body}&Added=1`, headers, query })).toBe(false);
    expect(ours({ body, headers, query: 'shop=other' })).toBe(false);
  });
  await fc.assert(accepts, RUNS);
});

test("JSON that Twilio's package signs is accepted only with its own body", async () => {
  const { getExpectedTwilioSignature, getExpectedBodyHash } = vendor('twilio');
  const ours = await verifierOf('twilio');
  const body = '[{"id":"EZ1","text":"ñandú"}]';
  const query = `bodySHA256=${getExpectedBodyHash(body)}`;
  const headers = { 'x-twilio-signature': getExpectedTwilioSignature(SECRET, `${HOOK_URL}?${query}`, {}) };
  expect(ours({ body, headers, query })).toBe(true);
  expect(ours({ body: '[]', headers, query })).toBe(false);
});
