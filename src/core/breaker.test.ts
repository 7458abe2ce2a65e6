import { expect, test } from 'vitest';
import { NOW, policyOf } from '../../test/support/policy.ts';
import { observe } from './breaker.ts';

const times = (count, kind) => Array.from({ length: count }, (_, id) => ({ id, kind }));
const DOWN = times(3, 'unavailable');
const probe = (kind) => ({ id: 9, kind, isProbe: true });

function gateAfter(results, destination = {}) {
  const gate = {};
  for (const { kind, ...result } of results) {
    const ending = kind === 'done' ? { kind } : { kind, reason: 'It failed' };
    observe(gate, { ...result, startedAt: NOW, ms: 0, ending }, policyOf(destination), NOW, () => 0);
  }
  return gate;
}

test.each([
  ['two failed connections', times(2, 'unavailable'), false],
  ['three failed connections', DOWN, true],
  ['three with a success between', [...times(2, 'unavailable'), ...times(1, 'done'), DOWN[2]], false],
  ['five jobs in doubt', times(5, 'doubt'), true],
  ['one job in doubt five times', Array(5).fill({ id: 1, kind: 'doubt' }), false],
  ['any number of refusals', times(20, 'invalid'), false],
  ['a late success that was no probe', [...DOWN, ...times(1, 'done')], true],
  ['a probe that succeeds', [...DOWN, probe('done')], false],
  ['a probe that is refused', [...DOWN, probe('invalid')], true],
])('after %s, held: %s', (_, results, isHeld) => {
  expect(gateAfter(results).open !== undefined).toBe(isHeld);
});

test('probes grow further apart, and recovery starts small', () => {
  expect(gateAfter([...DOWN, probe('unavailable'), probe('unavailable')]).open.probeAt).toBe(NOW + 4000);
  expect(gateAfter([...DOWN, probe('done')]).ramp).toBe(2);
});

test('under `none`, a probe in doubt waits for a person', () => {
  expect(gateAfter([...DOWN, probe('doubt')], { idempotency: 'none' }).open.needsPerson).toBe(true);
});

test('`hold: 0` turns it off', () => {
  expect(gateAfter(times(9, 'unavailable'), { holdMs: 0 }).open).toBeUndefined();
});
