import type { Call, Clock } from '../core/ports/runtime.ts';
import { inWords, say, type Text } from '../core/sentences/index.ts';
import { systemClock } from './clock.ts';

/** Labels can come from a destination's own headers. */
const MOST_LABELS = 32;

export class TimeoutError extends Error {
  override name = 'TimeoutError';
  /** For `textOf`. */
  readonly texts: { message: Text };

  constructor(ms: number) {
    const message = say('reason.timedOut', { ms });
    super(inWords(message));
    this.texts = { message };
  }
}

/** A Call that its owner can abort. It allocates nothing until it is used, since most attempts use little of it. */
export class AbortableCall implements Call {
  spans: Map<string, number> | undefined;
  reason: Error | undefined;
  #open: { label: string; startedAt: number }[] | undefined;
  #controller: AbortController | undefined;
  #allowanceMs = 0;
  #listeners: Set<(reason: Error) => void> | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.reason) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }

  /** It was aborted after someone took its signal, so work that ends quietly may have been cut short. */
  get wasToldToStop(): boolean {
    return this.reason !== undefined && this.#controller !== undefined;
  }

  onAbort(listener: (reason: Error) => void): () => void {
    if (this.reason) listener(this.reason);
    else (this.#listeners ??= new Set()).add(listener);
    return () => this.#listeners?.delete(listener);
  }

  record(label: string, ms: number): void {
    const spans = (this.spans ??= new Map<string, number>());
    if (spans.size < MOST_LABELS || spans.has(label)) spans.set(label, (spans.get(label) ?? 0) + ms);
  }

  begin(label: string): () => void {
    const open = { label, startedAt: performance.now() };
    (this.#open ??= []).push(open);
    return () => {
      const at = this.#open?.indexOf(open) ?? -1;
      if (at < 0) return;
      this.#open?.splice(at, 1);
      this.record(label, performance.now() - open.startedAt);
    };
  }

  /** Includes the waits that have not ended. */
  spansSoFar(): [label: string, ms: number][] {
    const now = performance.now();
    return [
      ...(this.spans ?? []),
      ...(this.#open ?? []).map(({ label, startedAt }): [string, number] => [label, now - startedAt]),
    ];
  }

  /** Ends the waits that were given up on, so that their time still shows. */
  endSpans(): void {
    for (const { label, startedAt } of this.#open?.splice(0) ?? []) this.record(label, performance.now() - startedAt);
  }

  allowMore(ms: number): void {
    this.#allowanceMs += ms;
  }

  /** Aborts it after `timeoutMs` and whatever more it is allowed. Returns a function that cancels this. */
  limit(clock: Clock, timeoutMs: number): () => void {
    const expire = () => {
      const moreMs = this.#allowanceMs;
      this.#allowanceMs = 0;
      if (moreMs > 0) cancel = clock.after(moreMs, expire);
      else this.abort(new TimeoutError(timeoutMs));
    };
    let cancel = clock.after(timeoutMs, expire);
    return () => cancel();
  }

  abort(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    this.#controller?.abort(reason);
    for (const listener of this.#listeners ?? []) listener(reason);
  }
}

export interface CallLimits {
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
  clock?: Clock | undefined;
}

/** Runs `work` under a Call, and rejects when the limit is reached even if `work` ignores it. */
export async function withCall<T>(limits: CallLimits, work: (call: Call) => Promise<T>): Promise<T> {
  const { timeoutMs, signal, clock = systemClock } = limits;
  signal?.throwIfAborted();
  const call = new AbortableCall();
  const abort = () => call.abort(signal?.reason as Error);
  const cancel = timeoutMs === undefined ? undefined : call.limit(clock, timeoutMs);
  signal?.addEventListener('abort', abort);
  try {
    return await Promise.race([work(call), new Promise<never>((_, reject) => call.onAbort(reject))]);
  } finally {
    cancel?.();
    signal?.removeEventListener('abort', abort);
  }
}
