import { expect, test } from 'vitest';
import { NOW, policyOf } from '../../test/support/policy.ts';
import { rule } from './admission.ts';

const HOLDER = {
  state: 'done',
  openCause: null,
  hasPayload: true,
  digest: 'a',
  arrivedAt: 0,
  triedAt: 0,
  progress: {},
};
const dead = (openCause) => ({ state: 'dead', openCause });
const filing = { origin: 'list', arrivedAt: NOW, aside: { cause: 'missing' } };

test.each([
  ['once', 'the same content', {}, 'a', {}, 'duplicate'],
  ['once', 'other content', {}, 'b', {}, 'conflict'],
  ['once', 'other content for a refused letter', {}, 'b', dead('invalid'), 'replace'],
  ['once', 'other content for a letter in doubt', {}, 'b', dead('in-doubt'), 'conflict'],
  ['once', 'a late webhook for a filed key', {}, 'a', dead('missing'), 'replace'],
  ['once', 'a key that a read found', {}, 'b', { isRemembered: true }, 'duplicate'],
  ['once', 'a cancelled key', {}, 'a', { isCancelled: true }, 'replace'],
  ['once', 'a done job found missing', filing, 'a', {}, 'reopen'],
  ['once', 'one whose payload is pruned', filing, 'a', { hasPayload: false }, 'replace'],
  ['once', 'one that was sent during the read', filing, 'a', { triedAt: NOW }, 'duplicate'],
  ['once', 'one that was erased', filing, 'a', { isErased: true }, 'duplicate'],
  ['latest', 'a newer version', { version: '2' }, 'b', { version: '1' }, 'replace'],
  ['latest', 'an older version', { version: '1' }, 'b', { version: '2' }, 'stale'],
  ['latest', 'the same version again', { version: '1' }, 'a', { version: '1' }, 'duplicate'],
  ['latest', 'an unchanged listed record', { origin: 'list' }, 'a', {}, 'duplicate'],
  ['latest', 'a bare "this changed"', {}, 'a', {}, 'replace'],
])('%s: %s', (mode, _, entry, digest, holder, ruling) => {
  expect(rule(entry, digest, { ...HOLDER, ...holder }, policyOf({}, { mode }), NOW)).toBe(ruling);
});
