import { MINUTE } from '../core/units.ts';
import type { State } from './state.ts';

export type Action = 'stop' | 'start';

/** What fails to turn, or comes back twice by itself, is passed over for this long. */
export const PASS_OVER_MS = 30 * MINUTE;
export const MOST_TRIES = 2;
/** Stands for the operator's own command. No service has a space in its name. */
export const LAST_STEP = 'last step';

const keyOf = (action: Action, service: string) => (action === 'stop' ? service : `start ${service}`);

export function triesAt(state: State, action: Action, service: string): number {
  return state.tries[keyOf(action, service)]?.count ?? 0;
}

export function noteTries(state: State, action: Action, service: string, count: number, now: number): void {
  state.tries[keyOf(action, service)] = { count, at: now };
}

/** Undefined if it may be tried now. */
export function passedOverUntil(state: State, action: Action, service: string): number | undefined {
  const tries = state.tries[keyOf(action, service)];
  return tries && tries.count >= MOST_TRIES ? tries.at + PASS_OVER_MS : undefined;
}

export function forgetOldTries(state: State, now: number): void {
  state.tries = Object.fromEntries(Object.entries(state.tries).filter(([, { at }]) => now - at < PASS_OVER_MS));
}
