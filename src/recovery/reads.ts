import { RefloatError, textOf } from '../core/errors.ts';
import { requestSpacingMs } from '../core/gate.ts';
import type { Page, Reader, Window } from '../core/ports/reader.ts';
import { say } from '../core/sentences/index.ts';
import { findRecords } from '../engine/delivery/outgoing.ts';
import type { ConfiguredDestination, Engine } from '../engine/model.ts';
import { AbortableCall, withCall } from '../io/call.ts';
import { sleep } from '../io/clock.ts';
import { hintOf } from './problem.ts';

const MOST_LOOKUPS_AT_ONCE = 8;

export async function* readPages(reader: Reader, window: Window, signal?: AbortSignal): AsyncGenerator<Page> {
  signal?.throwIfAborted();
  const call = new AbortableCall();
  const abort = () => call.abort(signal?.reason as Error);
  signal?.addEventListener('abort', abort);
  try {
    for await (const page of reader.read(window, call)) {
      signal?.throwIfAborted();
      yield page;
    }
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** Looks keys up within the destination's concurrency and rate. It throws if any of them cannot be told. */
export async function findAll(
  { clock }: Engine,
  destination: ConfiguredDestination,
  keys: string[],
  signal?: AbortSignal,
): Promise<Map<string, unknown[]>> {
  const { timeoutMs, concurrency } = destination.policy;
  const spacingMs = requestSpacingMs(destination.policy);
  const found = new Map<string, unknown[]>();
  const left = [...keys].reverse();
  const work = async () => {
    for (let key: string | undefined; (key = left.pop()) !== undefined;) {
      const wanted = key;
      if (spacingMs > 0) await sleep(clock, spacingMs, signal);
      const records = await withCall({ timeoutMs, signal, clock }, (call) =>
        findRecords(destination, wanted, call),
      ).catch((cause: unknown) => {
        left.length = 0;
        const message = say('reconcile.findFailed', { key: wanted, problem: textOf(cause) });
        throw new RefloatError('lookup_failed', message, { hint: hintOf(cause), cause });
      });
      found.set(key, records);
    }
  };
  await Promise.all(Array.from({ length: spacingMs > 0 ? 1 : Math.min(concurrency, MOST_LOOKUPS_AT_ONCE) }, work));
  return found;
}
