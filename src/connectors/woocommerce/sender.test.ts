import { getHmac } from '@shopify/shopify-api/test-helpers';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, incoming } from '../../../test/support/senders.ts';

async function verify(body, headers = {}, secret = 'test-secret') {
  return (await createRole('woocommerce', 'sender', { secret })).verify(incoming(body, headers), 0);
}

test('the vector verifies, and the topic is kept without the signature', async () => {
  const kept = { 'content-type': 'application/json', 'x-wc-webhook-topic': 'order.created' };
  const signature = { 'x-wc-webhook-signature': 'FLpH27Dpjo5azmyP93aQrPyD87d+3LZU49nD1DrXIb8=' };
  expect((await verify(VECTOR_BODY, { ...kept, ...signature })).headers).toEqual(kept);
});

test('the unsigned ping is a handshake, and nothing else unsigned is', async () => {
  expect((await verify('webhook_id=12')).kind).toBe('handshake');
  for (const body of ['{"id":501}', 'webhook_id=12&id=501', 'webhook_id=', 'webhook_id=12\n', '']) {
    expect((await verify(body)).kind).toBe('forged');
  }
});

test('escapes and number formats are verified and kept byte for byte', async () => {
  const body = String.raw`{"id":1,"n":"A\u0026B\/C","p":1.50}`;
  const result = await verify(body, { 'x-wc-webhook-signature': getHmac(body, 'test-secret') });
  expect(result.body.toString()).toBe(body);
});

test.each([
  ['a&amp;b&lt;c&gt;&quot;&#039;', `a&b<c>"'`],
  ['a&b<c', 'a&b<c'],
  ['&amp;lt;&eacute;', '&lt;&eacute;'],
])('the secret %s signs as %s', async (secret, key) => {
  expect((await verify('{}', { 'x-wc-webhook-signature': getHmac('{}', key) }, secret)).kind).toBe('event');
});

test('the delivery id, which collides, is not offered as the event id', async () => {
  expect((await createRole('woocommerce', 'sender', { secret: 's' })).eventId).toBeUndefined();
});
