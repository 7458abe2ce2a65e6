import { sign } from '@octokit/webhooks-methods';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, incoming } from '../../../test/support/senders.ts';
import { readPayload } from '../../core/payload.ts';

async function verify(body, headers) {
  const sender = await createRole('github', 'sender', { secret: ['next', 'test-secret'] });
  return sender.verify(incoming(body, headers), 0);
}

test('the vector verifies, and the event headers are kept without the signatures', async () => {
  const kept = { 'content-type': 'application/json', 'x-github-event': 'push', 'x-github-delivery': 'guid-1' };
  const result = await verify(VECTOR_BODY, {
    ...kept,
    'x-hub-signature-256': 'sha256=14ba47dbb0e98e8e5ace6c8ff77690acfc83f3b77edcb654e3d9c3d43ad721bf',
    'x-hub-signature': 'sha1=00',
    'user-agent': 'GitHub-Hookshot/1',
  });
  expect(result.headers).toEqual(kept);
});

test('a form is verified as it was sent, and reads as its JSON', async () => {
  const form = new URLSearchParams({ payload: VECTOR_BODY }).toString();
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    'x-hub-signature-256': await sign('next', form),
  };
  const result = await verify(form, headers);
  expect(readPayload(result.body, result.headers)).toEqual({ id: 1, name: 'ñandú' });
});

test('a ping is a handshake only if it is signed, so a wrong secret shows at once', async () => {
  const ping = async (secret) =>
    verify('{}', { 'x-github-event': 'ping', 'x-hub-signature-256': await sign(secret, '{}') });
  expect((await ping('next')).kind).toBe('handshake');
  expect((await ping('wrong')).kind).toBe('forged');
});

test('a hook without a secret is told so', async () => {
  expect((await verify('{}', { 'x-hub-signature': 'sha1=00' })).reason).toMatch(/missing.*secret/);
});
