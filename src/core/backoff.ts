import type { RetryPolicy } from './policy.ts';
import { DAY, HOUR, SECOND } from './units.ts';

const FIRST_WAIT_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 6 * HOUR;
export const LONGEST_RETRY_AFTER_MS = HOUR;
const JITTER = 0.2;

/** Only ever lengthens a wait, so that a stated one is never cut short. */
export function withJitter(ms: number, random: () => number): number {
  return Math.round(ms * (1 + JITTER * random()));
}

/** The wait after `spent` failed attempts. */
export function backoffMs({ backoffMs: waits }: RetryPolicy, spent: number, random: () => number): number {
  const step = Math.max(0, spent - 1);
  const listed = waits?.[Math.min(step, waits.length - 1)];
  return withJitter(listed ?? Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** step), random);
}

/** A 429, or a handler's own word, may be a daily limit. A maintenance page that asks for a day seldom means it. */
export function honouredWaitMs({
  retryAfterMs = 0,
  status,
}: {
  retryAfterMs?: number | undefined;
  status?: number | undefined;
}): number {
  return Math.ceil(Math.min(retryAfterMs, status === undefined || status === 429 ? DAY : LONGEST_RETRY_AFTER_MS)) || 0;
}
