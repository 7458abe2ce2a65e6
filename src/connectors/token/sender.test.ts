import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { incoming } from '../../../test/support/senders.ts';

async function verify(options, request) {
  return (await createRole('token', 'sender', { secret: ['new-token', 'old+token'], ...options })).verify(request, 0);
}

test.each([
  ['Bearer new-token', 'event'],
  ['bearer  old+token', 'event'],
  ['Bearer new-toke', 'forged'],
  ['Bearer new-token2', 'forged'],
  ['Bearer ', 'forged'],
  [undefined, 'forged'],
])('Authorization: %s gives %s', async (authorization, kind) => {
  expect((await verify({}, incoming('{}', { authorization }))).kind).toBe(kind);
});

test('a named header replaces Authorization, and is not kept even if asked for', async () => {
  const options = { header: 'X-Door', headers: ['X-Door'] };
  expect((await verify(options, incoming('{}', { 'x-door': 'new-token' }))).headers).toEqual({
    'content-type': 'application/json',
  });
  expect((await verify(options, incoming('{}', { authorization: 'Bearer new-token' }))).reason).toMatch(/x-door/);
});

test('a token in the address is left out of the event that the address carries', async () => {
  const get = (query) => verify({ query: 't' }, incoming('', {}, { method: 'GET', query }));
  expect((await get('id=5&t=old+token')).body.toString()).toBe('id=5');
  expect((await get('id=5&t=new-token&was=%3Ft%3Dnew-token')).body.toString()).toBe('id=5');
  expect((await get('t=old%2Btoken')).kind).toBe('handshake');
  expect((await get('id=5&t=wrong')).kind).toBe('forged');
});

test('header and query together are a mistake', async () => {
  await expect(verify({ header: 'a', query: 'b' }, incoming(''))).rejects.toThrow(/not both/);
});

test.each([
  ['a/long+token', '/hooks/shop?t=a%2Flong%2Btoken'],
  ['a/long+token', 'GET https%3A%2F%2Fshop.example%2Fhooks%3Ft%3Da%252Flong%252Btoken'],
  ['abc', '/hooks/shop?t=abc'],
])('a header into which a proxy copied the token %s as %s is not kept', async (secret, copy) => {
  const headers = { 'x-request-uri': copy, 'x-seen': copy, 'x-topic': 'abcdef' };
  const request = incoming('{}', headers, { query: `t=${encodeURIComponent(secret)}` });
  expect((await verify({ secret, query: 't', headers: ['X-Seen'] }, request)).headers).toEqual({
    'content-type': 'application/json',
    'x-topic': 'abcdef',
  });
});
