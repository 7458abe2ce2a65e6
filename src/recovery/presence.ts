import { randomUUID } from 'node:crypto';
import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { withLease } from '../engine/upkeep/chores.ts';
import type { Engine } from '../engine/model.ts';
import { isAlive, machineId, type Heartbeat } from '../io/machine.ts';
import { readRecord, writeRecord } from './records.ts';

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    runner: Heartbeat & { owner: string };
  }
}

const BEAT_MS = 3 * SECOND;
const MACHINE = machineId();

export async function hasWorker({ store }: Engine, flow: string): Promise<boolean> {
  const [workers, now] = await Promise.all([store.workers(), store.now()]);
  return workers.some((worker) => worker.flows.includes(flow) && isAlive(worker, now));
}

const runnerOf = (engine: Engine, flow: string) => readRecord(engine, 'runner', flow);

export async function isBusy(engine: Engine, flow: string): Promise<boolean> {
  const runner = await runnerOf(engine, flow);
  return runner !== undefined && isAlive(runner, await engine.store.now());
}

/** Runs a flow's replay or recovery, of which there is one at a time. It takes over from a process that died. */
export async function exclusively<T>(
  engine: Engine,
  flow: string,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { store, clock } = engine;
  const lease = { name: `recovery:${flow}`, owner: randomUUID(), signal };
  const last = await runnerOf(engine, flow);
  if (last && !isAlive(last, await store.now())) await store.takeLease(lease.name, last.owner, 0);

  const beat = async () =>
    writeRecord(engine, 'runner', flow, {
      owner: lease.owner,
      machine: MACHINE,
      pid: process.pid,
      seenAt: await store.now(),
    });
  // Written first where it can be, so that a crash never leaves a lease whose owner nobody knows.
  if (!(await isBusy(engine, flow))) await beat();
  const result = await withLease(engine, lease, async (held) => {
    let cancel = () => {};
    let beating = Promise.resolve();
    const keep = () => {
      beating = beat().catch(() => {});
      cancel = clock.after(BEAT_MS, keep, 'routine');
    };
    keep();
    try {
      return await work(held);
    } finally {
      cancel();
      await beating;
      await store.deleteRecords('runner', [flow]).catch(() => {});
    }
  });
  if (result) return result.value;
  throw new RefloatError('busy', say('replay.busy', { flow }), {
    hint: say('replay.busyHint'),
  });
}
