import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { Call } from '../../core/ports/runtime.ts';

// Gives the time of a handler's own HTTP calls to its attempt, through the events that undici and fetch publish.
// Carrying the context slows every promise in the process, so it rests while handlers make no calls.

const REST_AFTER_ATTEMPTS = 200;

const current = new AsyncLocalStorage<Call>();
const open = new WeakMap<object, () => void>();
let attemptsSinceCall = 0;
let carried = 0;
let isSubscribed = false;

interface Message {
  request: { origin: string | URL };
}

function listen(): void {
  isSubscribed = true;
  subscribe('undici:request:create', (message) => {
    const { request } = message as Message;
    attemptsSinceCall = 0;
    const call = current.getStore();
    if (call) open.set(request, call.begin(`http:${new URL(request.origin).host}`));
  });
  const end = (message: unknown) => open.get((message as Message).request)?.();
  subscribe('undici:request:trailers', end);
  subscribe('undici:request:error', end);
}

export function attributeTo<T>(call: Call, work: () => T | Promise<T>): T | Promise<T> {
  if (!isSubscribed) listen();
  if (attemptsSinceCall >= REST_AFTER_ATTEMPTS) return work();
  attemptsSinceCall++;
  carried++;
  return current
    .run(call, async () => work())
    .finally(() => {
      if (--carried === 0 && attemptsSinceCall >= REST_AFTER_ATTEMPTS) current.disable();
    });
}

/** For work that many jobs share, or that records its own time. */
export function unattributed<T>(work: () => T): T {
  return current.getStore() ? current.run(undefined as unknown as Call, work) : work();
}
