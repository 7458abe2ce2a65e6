import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { incoming } from '../../../test/support/senders.ts';
import { readPayload } from '../../core/payload.ts';

const verify = async (request, options = {}) => (await createRole('none', 'sender', options)).verify(request, 0);
const headersNamed = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, 'v']));

test('custom headers are kept; credentials, proxies and the connection are not', async () => {
  const kept = headersNamed('content-type content-encoding x-event-id x-author x-assignee ce-id idempotency-key');
  const dropped = headersNamed(`authorization proxy-authorization cookie x-api-key apikey x-auth-user x-gitlab-token
    x-hub-signature x-webhook-secret x-app-key host connection content-length transfer-encoding expect user-agent accept
    accept-encoding referer x-forwarded-for x-original-uri x-real-ip cf-connecting-ip x-http-method-override`);
  expect((await verify(incoming('{}', { ...kept, ...dropped }))).headers).toEqual(kept);
});

test('a header that is asked for by name is kept', async () => {
  const headers = headersNamed('content-type user-agent x-routing-key');
  expect((await verify(incoming('{}', headers), { headers: ['User-Agent', 'X-Routing-Key'] })).headers).toEqual(
    headers,
  );
});

test.each(['Authorization', 'Cookie', 'Stripe-Signature', 'Content-Length'])('%s cannot be asked for', async (name) => {
  await expect(verify(incoming('{}'), { headers: [name] })).rejects.toThrow(/forwarded/);
});

test('a bare GET only tests the address, and one with a query is an event', async () => {
  const get = (query) => verify(incoming('', {}, { method: 'GET', query }));
  expect((await get('')).kind).toBe('handshake');
  const { body, headers } = await get('id=5&name=a+b');
  expect(readPayload(body, headers)).toEqual({ id: '5', name: 'a b' });
});
