import { randomUUID } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { SECOND } from '../../core/units.ts';
import type { Chore, Engine } from '../model.ts';

const CHORE_LEASE_MS = 15 * SECOND;

/** Runs `work` while holding a named lease. Returns undefined without running it if someone else has that. */
export async function withLease<T>(
  engine: Pick<Engine, 'store' | 'clock'>,
  lease: { name: string; owner?: string; signal?: AbortSignal | undefined },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T } | undefined> {
  const { store, clock } = engine;
  const { name, owner = randomUUID(), signal } = lease;
  if (!(await store.takeLease(name, owner, CHORE_LEASE_MS))) return undefined;
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  let isOver = false;
  let cancel = () => {};
  const keep = () => {
    if (!isOver) cancel = clock.after(CHORE_LEASE_MS / 4, () => void renew(), 'routine');
  };
  const renew = async () => {
    const isHeld = await store.takeLease(name, owner, CHORE_LEASE_MS).catch(() => true);
    if (isHeld) keep();
    else controller.abort(new Error('Another process has taken this work over.'));
  };
  keep();
  try {
    return { value: await work(controller.signal) };
  } finally {
    isOver = true;
    cancel();
    signal?.removeEventListener('abort', abort);
    // If this fails, the lease runs out by itself.
    await store.takeLease(name, owner, 0).catch(() => {});
  }
}

/** Runs chores until the returned function is called. There is no leader: each run takes its chore's lease. */
export function startChores(engine: Engine, chores: Chore[]): () => Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;
  const owner = randomUUID();
  const cancels = new Map<Chore, () => void>();
  const runs = new Set<Promise<void>>();

  async function run(chore: Chore, lastFailure?: string): Promise<void> {
    let hasMore: boolean | void = false;
    let failure: string | undefined;
    try {
      if (chore.everywhere) hasMore = await chore.run(signal);
      else
        hasMore = (await withLease(engine, { name: `chore:${chore.name}`, owner, signal }, (held) => chore.run(held)))
          ?.value;
    } catch (error) {
      failure = messageOf(error);
      if (!signal.aborted && failure !== lastFailure)
        engine.log.error({ chore: chore.name, reason: failure }, 'A chore failed');
    }
    if (!signal.aborted) schedule(chore, hasMore ? 0 : chore.everyMs, failure);
  }

  function schedule(chore: Chore, ms: number, lastFailure?: string): void {
    const start = () => {
      const running: Promise<void> = run(chore, lastFailure).finally(() => runs.delete(running));
      runs.add(running);
    };
    cancels.set(chore, engine.clock.after(ms, start, 'routine'));
  }

  for (const chore of chores) schedule(chore, 0);
  return async () => {
    controller.abort(new Error('Refloat is stopping.'));
    for (const cancel of cancels.values()) cancel();
    await Promise.all(runs);
  };
}
