import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_BODY, incoming } from '../../../test/support/senders.ts';

const SIGNATURE = '14ba47dbb0e98e8e5ace6c8ff77690acfc83f3b77edcb654e3d9c3d43ad721bf';
const FORM = new URLSearchParams({ payload: VECTOR_BODY }).toString();
const signed = { 'x-forgejo-signature': SIGNATURE };

const verify = async (request) => (await createRole('forgejo', 'sender', { secret: 'test-secret' })).verify(request, 0);

test("Gitea's headers verify, and can be read under Forgejo's names", async () => {
  const headers = { 'x-gitea-signature': SIGNATURE, 'x-gogs-signature': SIGNATURE, 'x-gitea-event': 'push' };
  expect((await verify(incoming(VECTOR_BODY, { ...headers, authorization: 'Bearer fixed' }))).headers).toEqual({
    'content-type': 'application/json',
    'x-gitea-event': 'push',
    'x-forgejo-event': 'push',
  });
});

test('a form is verified on its payload, and may hold nothing else', async () => {
  const headers = { ...signed, 'content-type': 'application/x-www-form-urlencoded' };
  expect((await verify(incoming(FORM, headers))).body.toString()).toBe(FORM);
  expect((await verify(incoming(`${FORM}&id=2`, headers))).kind).toBe('forged');
  expect((await verify(incoming('payload=%7B%7D', headers))).kind).toBe('forged');
});

test('a GET is stored as the JSON that it carried', async () => {
  const get = (query) => verify({ method: 'GET', query, headers: signed, body: Buffer.alloc(0) });
  expect(await get(`mine=1&${FORM}`)).toEqual({
    kind: 'event',
    headers: { 'content-type': 'application/json' },
    body: Buffer.from(VECTOR_BODY),
  });
  expect((await get('payload=%7B%7D')).kind).toBe('forged');
  expect((await get('')).kind).toBe('forged');
});

test('the empty signature of a hook without a secret is refused', async () => {
  const headers = { 'x-forgejo-signature': '', 'x-gitea-signature': '', 'x-hub-signature-256': 'sha256=' };
  expect((await verify(incoming(VECTOR_BODY, headers))).reason).toMatch(/empty.*secret/);
});
