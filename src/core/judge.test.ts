import { expect, test } from 'vitest';
import { FINDS, NOW, policyOf } from '../../test/support/policy.ts';
import { judge } from './judge.ts';

const failure = (kind, more = {}) => ({ kind, reason: 'It failed', ...more });
const NONE = { idempotency: 'none' };
const LAST = { spent: 4, tries: 4 };

test.each([
  ['a success', { ending: { kind: 'done' } }, { to: 'done', progress: { tries: 1 } }],
  ['a refusal', { ending: failure('invalid') }, { to: 'dead', cause: 'invalid' }],
  ['a wrong set-up', { ending: failure('misconfigured') }, { to: 'dead', cause: 'misconfigured' }],
  ['no connection', { ending: failure('unavailable') }, { to: 'retry', at: NOW + 10_000, progress: { spent: 1 } }],
  ['a Retry-After', { ending: failure('unavailable', { retryAfterMs: 2000 }) }, { to: 'retry', at: NOW + 2000 }],
  ['the last attempt', { ending: failure('unavailable'), before: LAST }, { to: 'dead', cause: 'exhausted' }],
  [
    'a 429 at the last attempt',
    { ending: failure('unavailable', { status: 429 }), before: LAST },
    { to: 'retry', progress: { spent: 4 } },
  ],
  [
    'an outage at the last attempt',
    { ending: failure('unavailable'), before: LAST, standing: 'held' },
    { to: 'retry', at: NOW, progress: { spent: 4 } },
  ],
  ['doubt under `key`', { ending: failure('doubt') }, { to: 'retry', progress: { doubt: 'sent', lastSentAt: NOW } }],
  ['doubt under `none`', { ending: failure('doubt'), destination: NONE }, { to: 'dead', cause: 'in-doubt' }],
  ['a timeout', { ending: failure('doubt', { stillWorking: true }) }, { to: 'retry', at: NOW + 30_000 }],
  ['a crash', { ending: failure('crashed') }, { to: 'retry', at: NOW, progress: { crashes: 1 } }],
  ['a crash under `find`', { ending: failure('crashed'), destination: FINDS }, { to: 'retry', at: NOW + 30_000 }],
  ['a second crash', { ending: failure('crashed'), before: { crashes: 1 } }, { to: 'suspect' }],
  ['a fifth crash', { ending: failure('crashed'), before: { crashes: 4 } }, { to: 'dead', cause: 'crashed' }],
  ['an acceptance', { ending: { kind: 'accepted', receipt: 'r' } }, { to: 'awaiting', at: NOW + 3_600_000 }],
])('%s', (_, { ending, before = {}, destination = {}, standing = 'ordinary' }, next) => {
  const circumstances = { policy: policyOf(destination), standing, now: NOW, random: () => 0 };
  expect(judge({ id: 1, startedAt: NOW, ms: 0, ending }, before, circumstances)).toMatchObject(next);
});
