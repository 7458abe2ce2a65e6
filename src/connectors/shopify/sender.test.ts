import { getHmac } from '@shopify/shopify-api/test-helpers';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, incoming } from '../../../test/support/senders.ts';
import { compileExpression } from '../../core/expression.ts';

test.each(['x-shopify', 'shopify'])('the %s headers verify, and one path finds the id', async (family) => {
  const sender = await createRole('shopify', 'sender', { secret: ['rotated', 'test-secret'] });
  const headers = {
    [`${family}-webhook-id`]: 'w-1',
    [`${family}-event-id`]: 'e-1',
    [`${family}-topic`]: 'orders/paid',
  };
  const verify = (signature) =>
    sender.verify(incoming(VECTOR_BODY, { ...headers, [`${family}-hmac-sha256`]: signature }), 0);

  const event = verify('FLpH27Dpjo5azmyP93aQrPyD87d+3LZU49nD1DrXIb8=');
  expect(compileExpression(sender.eventId)(event)).toBe('w-1');
  expect(event.headers).toMatchObject({ ...headers, 'x-shopify-topic': 'orders/paid' });
  expect(Object.keys(event.headers).join()).not.toMatch(/hmac/);
  expect(verify(getHmac(VECTOR_BODY, 'rotated')).kind).toBe('event');
  expect(verify(getHmac(VECTOR_BODY, 'wrong')).kind).toBe('forged');
});
