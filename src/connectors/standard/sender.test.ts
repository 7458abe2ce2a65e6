import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, VECTOR_TIME, incoming } from '../../../test/support/senders.ts';

const SECRET = 'whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3';
const VECTOR = 'v1,r+WT2s4YQo0T9Ve7Jv0l8nifisJ6i0kfQmNbfJviJZg=';

const signed = (signature = VECTOR, family = 'webhook', id = 'msg_1') => ({
  [`${family}-id`]: id,
  [`${family}-timestamp`]: '1700000000',
  [`${family}-signature`]: signature,
});

async function verify(headers, { now = VECTOR_TIME, secret = SECRET, body = VECTOR_BODY } = {}) {
  return (await createRole('standard', 'sender', { secret })).verify(incoming(body, headers), now);
}

test.each(['webhook', 'svix'])('the vector verifies under %s- headers, with the id in one place', async (family) => {
  const { headers } = await verify(signed(VECTOR, family));
  expect(headers).toEqual({ 'content-type': 'application/json', 'webhook-id': 'msg_1', [`${family}-id`]: 'msg_1' });
});

test('the id that is stored is the one that was signed', async () => {
  expect((await verify({ ...signed(VECTOR, 'svix'), 'webhook-id': 'other' })).headers['webhook-id']).toBe('msg_1');
  expect((await verify(signed(VECTOR, 'webhook', 'msg_2'))).kind).toBe('forged');
});

test('any v1 may match any secret, over bytes that are not text', async () => {
  const body = Buffer.from([0xff, 0, 0x80]);
  const signature = new Webhook(SECRET).sign('msg_1', new Date(VECTOR_TIME), body);
  const secret = ['whsec_bmV3', SECRET.slice(6)];
  expect((await verify(signed(`v1a,AAAA ${VECTOR} ${signature}`), { body, secret })).kind).toBe('event');
  expect((await verify(signed(signature.replace('v1', 'v2')), { body })).reason).toMatch(/no v1/);
});

test('the time may be off by five minutes either way', async () => {
  const at = (offset) => verify(signed(), { now: VECTOR_TIME + offset });
  expect([(await at(300_000)).kind, (await at(-300_000)).kind]).toEqual(['event', 'event']);
  expect((await at(301_000)).reason).toMatch(/5m 1s old/);
  expect((await at(-301_000)).reason).toMatch(/in the future/);
});

test("a challenge is answered as the specification's library expects", async () => {
  expect(await verify({ 'webhook-challenge': 'abc' })).toEqual({
    kind: 'handshake',
    headers: { 'webhook-challenge-response': new Webhook(SECRET).endpointVerificationResponse('abc') },
  });
});

test.each(['whsec_', 'whsec_not base64!', 'whsk_AAAA'])('the secret "%s" stops the start', async (secret) => {
  await expect(createRole('standard', 'sender', { secret })).rejects.toThrow(/not a Standard Webhooks secret/);
});
