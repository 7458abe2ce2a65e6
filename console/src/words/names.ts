import type { Cause, LetterState } from '../../../src/core/job.ts';
import type { StoredState } from '../../../src/store/ops/rows.ts';
import type { Tone } from '../ui/layout.tsx';
import type { Phrase } from './index.ts';

export const STATES: Record<StoredState, [Phrase, Tone]> = {
  waiting: ['Waiting', 'plain'],
  running: ['Running', 'busy'],
  awaiting: ['Awaiting an answer', 'busy'],
  done: ['Done', 'good'],
  dead: ['Dead letter', 'bad'],
  filtered: ['Filtered out', 'plain'],
  superseded: ['Superseded', 'plain'],
  conflict: ['Conflict', 'warning'],
  duplicate: ['Duplicate', 'plain'],
};

export const LETTERS: Record<LetterState, Phrase> = {
  pending: 'Open',
  replayed: 'Replayed',
  resolved: 'Resolved',
  discarded: 'Discarded',
};

export const CAUSES: Record<Cause, [title: Phrase, advice: Phrase]> = {
  invalid: ['The destination refused the data', 'Correct the payload, or discard it.'],
  unreadable: ['The event could not be read', 'Correct the payload, or discard it.'],
  misconfigured: ['The set-up is wrong', 'Fix the address or the credential, then replay.'],
  exhausted: ['Ran out of attempts', 'Once the destination is back, replay them as they are.'],
  'in-doubt': ['May or may not have arrived', 'Look at the destination. Resolve what is there, and replay the rest.'],
  held: ['The destination was down too long', 'Once the destination is back, replay them as they are.'],
  crashed: ['Crashed its worker', 'Fix the handler, then replay.'],
  stuck: ['The handler never returned', 'Fix the handler, then replay.'],
  missing: ['Missing at the destination', 'Reconciling found these. Replay them.'],
  mismatched: ['Different at the destination', 'Reconciling found these. Replay them.'],
  cancelled: ['Cancelled', 'Somebody cancelled these before they ran.'],
};

export const HOLDS: Record<string, Phrase> = {
  person: 'Paused',
  breaker: 'Destination down',
  incident: 'Being recovered',
  guard: 'Held by the guard',
  restore: 'Held after a restore',
};

export const OUTCOMES: Record<string, Phrase> = {
  done: 'Delivered',
  found: 'Found at the destination',
  unchanged: 'Skipped: nothing had changed',
  accepted: 'Accepted, to be finished later',
  unavailable: 'The destination was unavailable',
  doubt: 'May or may not have arrived',
  invalid: 'The destination refused the data',
  misconfigured: 'The set-up is wrong',
  'lookup-failed': 'The look-up failed',
  unsafe: 'Not sent: it could be done twice',
  unreadable: 'The event could not be read',
  stuck: 'The handler never returned',
  interrupted: 'Interrupted by a shutdown',
  crashed: 'Crashed its worker',
  held: 'The destination was down too long',
};

export const ACTIONS: Record<string, Phrase> = {
  'hold:person': 'Paused',
  'lift:person': 'Resumed',
  'hold:incident': 'Held for a recovery',
  'lift:incident': 'Released after a recovery',
  'hold:guard': 'Held by the guard',
  'lift:guard': 'Released by the guard',
  'hold:restore': 'Held after a restore',
  'lift:restore': 'Resumed',
  replay: 'Replayed',
  'replay:absent': 'Replayed, as absent from the destination',
  resolve: 'Resolved',
  discard: 'Discarded',
  edit: 'Payload edited',
  cancel: 'Cancelled',
  erase: 'Erased',
};

export const FINDINGS: Record<string, Phrase> = {
  'no-worker': 'Nothing is delivering',
  held: 'Delivery is on hold',
  'blocked-on-io': 'Jobs are waiting on something slow',
  'cpu-bound': 'The processor is the limit',
  timeouts: 'Attempts are timing out',
  'timeout-budget': 'Look-ups can outlast the job',
  'retry-storm': 'Most attempts are retries',
  'rate-limited': 'A rate limit is slowing delivery',
  'blocked-group': 'A dead letter is blocking other jobs',
  'dead-letters': 'Some jobs need a person',
  'source-silent': 'A source has gone quiet',
  'signatures-failing': 'Webhooks are being refused',
  'reconcile-overdue': 'Reconciling is overdue',
  'stale-config': 'A worker runs an old config',
  'mixed-versions': 'Workers run different versions',
  'disk-low': 'The disk is nearly full',
  'store-down': 'The store does not answer',
  'check-failed': 'A check could not run',
  conflicts: 'One key came with different content',
  'events-refused': 'Webhooks are being refused',
  'flow-removed': 'A removed flow still has jobs',
  'handler-stuck': 'The handler never returned',
  'lookup-down': 'A look-up is failing',
  'preload-failed': 'A look-up is failing',
  'missing-commit': 'A worker runs old code',
  'unconfirmed-start': 'Workflows start, but nothing confirms them',
  'poll-gap': 'Some records may never have been read',
  'store-unwritable': 'The store cannot be written',
  'poll-failing': 'A source cannot be read',
  'hook-disabled': 'The sender has turned its webhook off',
  'hook-deleted': 'The sender has turned its webhook off',
  'hook-unchecked': 'The webhook cannot be checked',
  'incident-open': 'An incident is open',
  'reconcile-incomplete': 'Reconciling could not finish',
  'reconcile-differences': 'The two ends differ',
  'relay-full': 'A relay is full',
  'relay-dropping': 'A relay is dropping old data',
  'relay-filling': 'A relay is filling up',
  'relay-held': 'A relay cannot send',
  'relay-behind': 'A relay is falling behind',
  'relay-dead-letters': 'The back end refused some batches',
  'relay-refusing': 'A relay is refusing requests',
  'relay-removed': 'A removed relay still has data',
  'guard-failing': 'The guard cannot do its work',
  'guard-stopped': 'The guard has stopped services',
  'audit-drift': 'An audit found differences',
  'audit-failed': 'An audit could not run',
};

export const STEPS: [title: Phrase, purpose: Phrase][] = [
  ['Hold delivery', 'New events are kept, and wait until this is over.'],
  ['Fix the window', 'From when to when it went wrong, with a margin.'],
  ['Confirm that repeats are harmless', 'Nothing is replayed if it could be done twice.'],
  ['Reconcile', 'The source is compared with the destination.'],
  ['Replay, a few first', 'The rest follow once those are seen at the destination.'],
  ['Count at both ends', 'It closes only when the numbers agree. Then delivery resumes.'],
];
