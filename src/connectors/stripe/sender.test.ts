import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, VECTOR_TIME, incoming } from '../../../test/support/senders.ts';

const sign = (payload, secret = 'whsec_test') =>
  Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: VECTOR_TIME / 1000 });

async function verify(body, header, { now = VECTOR_TIME, ...options } = {}) {
  const sender = await createRole('stripe', 'sender', { secret: 'whsec_test', ...options });
  return sender.verify(incoming(body, { 'stripe-signature': header }), now);
}

test('the vector verifies, and only the content type is kept', async () => {
  const header = 't=1700000000,v1=b0e7beb56fd7bd57297435590b908e350e59ef4f67ee185d7e71fd8e60a9082d';
  expect(await verify(VECTOR_BODY, header)).toEqual({
    kind: 'event',
    headers: { 'content-type': 'application/json' },
    body: Buffer.from(VECTOR_BODY),
  });
});

test('any v1 may match any secret, and other keys are ignored', async () => {
  const right = sign('{}', 'whsec_old').split(',')[1];
  const header = `${sign('{}', 'whsec_other')},v0=00,secret=x,${right}`;
  expect((await verify('{}', header, { secret: ['whsec_new', 'whsec_old'] })).kind).toBe('event');
  expect((await verify('{}', header, { secret: 'whsec_new' })).kind).toBe('forged');
  expect((await verify('{}', sign('{}').replace('v1=', 'v0='))).reason).toMatch(/lacks/);
});

test.each([
  [300_999, '5m', 'event'],
  [301_000, '5m', 'forged'],
  [-3_600_000, '5m', 'event'],
  [86_400_000, 0, 'event'],
])("a signature %i ms old with a tolerance of %s is judged as Stripe's library does", async (age, tolerance, kind) => {
  const now = VECTOR_TIME + age;
  expect((await verify('{}', sign('{}'), { now, tolerance })).kind).toBe(kind);
  const theirs = () =>
    Stripe.webhooks.signature.verifyHeader('{}', sign('{}'), 'whsec_test', tolerance && 300, undefined, now);
  if (kind === 'event') expect(theirs()).toBe(true);
  else expect(theirs).toThrow(/tolerance/);
});

test('a signed ping is a handshake, and an event that only mentions one is not', async () => {
  const type = 'v2.core.event_destination.ping';
  const ping = JSON.stringify({ id: 'evt_1', object: 'v2.core.event', type }, null, 2);
  const event = JSON.stringify({ id: 'evt_2', object: 'event', data: { object: { metadata: { type } } } });
  expect((await verify(ping, sign(ping))).kind).toBe('handshake');
  expect((await verify(ping, sign('{}'))).kind).toBe('forged');
  expect((await verify(event, sign(event))).kind).toBe('event');
});
