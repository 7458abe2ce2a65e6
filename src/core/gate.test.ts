import { expect, test } from 'vitest';
import { NOW, policyOf } from '../../test/support/policy.ts';
import { grant, requestSpacingMs, reserve } from './gate.ts';

const open = (probeAt) => ({ since: 0, reason: 'Down', probeAt, waitMs: 1000 });
const TEN_A_SECOND = { rate: { count: 10, perMs: 1000 } };

test.each([
  ['a lone worker gets every slot', {}, {}, { slots: 10, jobs: 10 }],
  ['two workers share them', { shares: { other: { slots: 2 } } }, {}, { slots: 5 }],
  ['slots in use are not given twice', { shares: { other: { slots: 10 } } }, {}, { slots: 0, jobs: 0 }],
  ['a worker that was turned away is left room', { shares: { other: { slots: 0, starvedAt: NOW } } }, {}, { slots: 5 }],
  ['a slot takes a batch', {}, { batchSize: 20 }, { jobs: 200 }],
  ['a rate limit lets one go now', {}, TEN_A_SECOND, { jobs: 1 }],
  ['and none once it is spent', { rateAt: NOW + 500 }, TEN_A_SECOND, { jobs: 0, opensAt: NOW + 475 }],
  ['a Retry-After shuts it', { notBefore: NOW + 5000 }, {}, { isShut: true, opensAt: NOW + 5000 }],
  ['an open breaker shuts it', { open: open(NOW + 1) }, {}, { isShut: true, isProbe: false }],
  ['until one probe is due', { open: open(NOW) }, {}, { isShut: false, isProbe: true, jobs: 1 }],
  ['but no second one', { open: open(NOW), shares: { other: { slots: 1 } } }, {}, { isShut: true }],
  ['recovery ramps up', { ramp: 2 }, {}, { slots: 2, jobs: 2 }],
])('%s', (_, gate, destination, granted) => {
  const demand = { worker: 'own', busy: 0, held: 0, ahead: 0 };
  expect(grant(gate, demand, policyOf(destination).destination, NOW)).toMatchObject(granted);
});

test('reads take their places under the rate limit one after another', () => {
  const { destination } = policyOf(TEN_A_SECOND);
  const gate = {};
  const spacingMs = requestSpacingMs(destination);
  expect([1, 2, 3].map(() => reserve(gate, destination, NOW))).toEqual([0, spacingMs, 2 * spacingMs]);
});
