import { createHmac } from 'node:crypto';
import * as fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { createRole } from '../../test/support/connector.ts';
import { VECTOR_BODY, VECTOR_TIME, incoming } from '../../test/support/senders.ts';
import { decodeStandardSecret, isSameSecret, signStandard } from './signature.ts';

const SECRET = 'whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3';
const RUNS = { seed: 20_270_104, numRuns: 400 };

test("what is signed for a destination verifies with the specification's library, under each key", () => {
  const secrets = [SECRET, 'whsec_b3RoZXIga2V5'];
  const headers = signStandard(secrets.map(decodeStandardSecret), { id: 'msg_1', now: Date.now(), body: VECTOR_BODY });
  for (const secret of secrets)
    expect(new Webhook(secret).verify(VECTOR_BODY, headers)).toEqual({ id: 1, name: 'ñandú' });
});

test('the constant-time comparison agrees with ===', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\0', 'š'), maxLength: 3 });
  await fc.assert(
    fc.property(text, text, (a, b) => isSameSecret(a, b) === (a === b)),
    RUNS,
  );
});

const mac = (lead, encoding, key = SECRET) =>
  createHmac('sha256', key)
    .update(lead + VECTOR_BODY)
    .digest(encoding);
const standard = { 'webhook-id': 'msg_1', 'webhook-timestamp': '1700000000' };

const SCHEMES = [
  ['stripe', 'stripe-signature', 't=1700000000,v1=', mac('1700000000.', 'hex'), {}],
  ['github', 'x-hub-signature-256', 'sha256=', mac('', 'hex'), {}],
  ['shopify', 'x-shopify-hmac-sha256', '', mac('', 'base64'), {}],
  ['woocommerce', 'x-wc-webhook-signature', '', mac('', 'base64'), {}],
  ['standard', 'webhook-signature', 'v1,', mac('msg_1.1700000000.', 'base64', decodeStandardSecret(SECRET)), standard],
  ['forgejo', 'x-forgejo-signature', '', mac('', 'hex'), {}],
  ['hmac', 'x-signature', 'sha256=', mac('', 'base64'), {}],
  ['token', 'authorization', 'Bearer ', SECRET, {}],
];

test.each(SCHEMES)(
  '%s never throws on a garbled header, nor accepts one without the proof',
  async (provider, name, lead, proof, others) => {
    const sender = await createRole(provider, 'sender', { secret: SECRET });
    const verify = (value, body = VECTOR_BODY) =>
      sender.verify(incoming(body, { ...others, [name]: value }), VECTOR_TIME);
    expect(verify(lead + proof).kind).toBe('event');

    const piece = fc.oneof(
      fc.constantFrom(lead, proof, ',', ' ', '=', 't=', 'v1=', 'v1,', '-1', '9'.repeat(400), '__proto__'),
      fc.nat(proof.length - 1).map((length) => proof.slice(0, length)),
      fc.string({ unit: 'binary', maxLength: 4 }),
    );
    const garbled = fc.property(fc.array(piece, { maxLength: 6 }), fc.boolean(), (pieces, isRepeated) => {
      const result = verify(isRepeated ? pieces : pieces.join(''));
      if (result.kind === 'forged') expect(result.reason).not.toContain(proof);
      else expect(pieces.join('')).toContain(proof);
    });
    await fc.assert(garbled, RUNS);

    const header = lead + proof;
    for (let at = 0; at < header.length; at++) {
      expect(verify(`${header.slice(0, at)}${header[at] === '1' ? '2' : '1'}${header.slice(at + 1)}`).kind).toBe(
        'forged',
      );
    }
    if (provider !== 'token') expect(verify(header, `${VECTOR_BODY} `).kind).toBe('forged');
  },
);
