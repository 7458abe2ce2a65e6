import { expect, test } from 'vitest';
import { FINDS, NOW, policyOf } from '../../test/support/policy.ts';
import { decide } from './ledger.ts';

const terms = (idempotency) => ({ address: 'books', idempotency, keyLifetimeMs: 86_400_000 });
const sent = (idempotency, agoMs = 1000) => ({
  doubt: 'sent',
  terms: terms(idempotency),
  firstSentAt: NOW - agoMs,
  lastSentAt: NOW - agoMs,
});
const absent = { beganAt: NOW, records: 0 };
const present = { beganAt: NOW, records: 1 };
const repair = { doubt: 'filed', isRepair: true };
const UPDATES = { ...FINDS, canUpdate: true };

test.each([
  ['a first try', { progress: {} }, { idempotency: 'none' }, { to: 'send', isAnew: false }],
  ['doubt under a remembered header', { progress: sent('key') }, {}, { to: 'send', isAnew: false }],
  ['doubt under a forgotten header', { progress: sent('key', 86_400_000) }, {}, { to: 'ask', why: 'expired' }],
  ['doubt under `none`', { progress: sent('none') }, { idempotency: 'none' }, { to: 'ask', why: 'harmful' }],
  ['doubt from before `key` was set', { progress: sent('none') }, {}, { to: 'ask', why: 'otherTerms' }],
  ['doubt at another address', { progress: sent('key') }, { address: 'other' }, { to: 'ask', why: 'otherTerms' }],
  ['doubt under `find`', { progress: sent('find') }, FINDS, { to: 'look' }],
  ['a record that is there', { progress: sent('find'), read: present }, FINDS, { to: 'close' }],
  ['an early absence', { progress: sent('find'), read: absent }, FINDS, { to: 'wait', until: NOW + 29_000 }],
  ['a proved absence', { progress: sent('find', 30_000), read: absent }, FINDS, { to: 'send', isAnew: true }],
  [
    'an unclear absence',
    { progress: sent('find', 60_000), read: { ...absent, isUnclear: true } },
    FINDS,
    { to: 'ask', why: 'unclear' },
  ],
  ['a filed key that cannot be read', { progress: { doubt: 'filed' } }, {}, { to: 'ask', why: 'unrecorded' }],
  ['an accepted risk', { progress: { doubt: 'filed' }, isRiskAccepted: true }, {}, { to: 'send', isAnew: true }],
  ['a record with steps left', { progress: sent('find'), read: present, hasSteps: true }, FINDS, { to: 'ask' }],
  ['a wrong record', { progress: repair, read: { ...present, agrees: false } }, UPDATES, { to: 'update' }],
  [
    'two wrong records, whatever risk is accepted',
    { progress: repair, read: { ...present, records: 2, agrees: false }, isRiskAccepted: true },
    UPDATES,
    { to: 'ask', why: 'copies' },
  ],
])('%s', (_, record, destination, decision) => {
  expect(decide(record, policyOf(destination), NOW)).toMatchObject(decision);
});
