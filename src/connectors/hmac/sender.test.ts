import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { VECTOR_TIME, incoming } from '../../../test/support/senders.ts';

const sign = (text, encoding = 'hex', algorithm = 'sha256') =>
  createHmac(algorithm, 'key').update(text).digest(encoding);

async function verify(options, headers, now = VECTOR_TIME) {
  return (await createRole('hmac', 'sender', { secret: 'key', ...options })).verify(incoming('{}', headers), now);
}

test.each([sign('{}'), sign('{}').toUpperCase(), `sha256=${sign('{}')}`, sign('{}', 'base64')])(
  'with no options, X-Signature may be %s',
  async (signature) => {
    expect((await verify({}, { 'x-signature': signature })).kind).toBe('event');
    expect((await verify({ secret: 'other' }, { 'x-signature': signature })).kind).toBe('forged');
  },
);

test('what is set is required, and the named header is not kept', async () => {
  const options = { header: 'X-Proof', algorithm: 'sha512', encoding: 'base64url', prefix: 'mac ' };
  const signature = sign('{}', 'base64url', 'sha512');
  expect((await verify(options, { 'x-proof': `mac ${signature}`, 'x-topic': 'paid' })).headers).toEqual({
    'content-type': 'application/json',
    'x-topic': 'paid',
  });
  expect((await verify(options, { 'x-proof': signature })).reason).toMatch(/does not start with "mac "/);
  expect((await verify(options, { 'x-proof': `mac ${sign('{}', 'hex', 'sha512')}` })).kind).toBe('forged');
});

test.each(['1700000000', '1700000000000'])('the timestamp %s is signed and checked', async (time) => {
  const options = { prefix: 'v0=', timestamp: { header: 'X-Time', signed: 'v0:{timestamp}:{body}' } };
  const headers = { 'x-signature': `v0=${sign(`v0:${time}:{}`)}`, 'x-time': time };
  expect((await verify(options, headers)).kind).toBe('event');
  expect((await verify(options, headers, VECTOR_TIME + 400_000)).reason).toMatch(/old/);
  expect((await verify(options, { ...headers, 'x-time': '1700000001' })).reason).toMatch(/does not match/);
  expect((await verify(options, { ...headers, 'x-time': 'now' })).reason).toMatch(/not a Unix time/);
});

test('a timestamp that would go unsigned is a mistake', async () => {
  await expect(verify({ timestamp: { header: 'X-Time', signed: '{body}' } }, {})).rejects.toThrow(/timestamp/);
});
