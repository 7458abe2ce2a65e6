import { randomUUID } from 'node:crypto';
import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { withLease } from '../engine/upkeep/chores.ts';
import type { Engine } from '../engine/model.ts';
import { sleep, systemClock } from '../io/clock.ts';
import { isAlive, machineId, type Heartbeat } from '../io/machine.ts';
import { readRecord, writeRecord } from './records.ts';

declare module '../store/ops/records.ts' {
  interface RecordKinds {
    runner: Heartbeat & { owner: string };
    /** By flow: who has asked its runner to stop. */
    stop: { owner: string; who: string };
  }
}

const BEAT_MS = 3 * SECOND;
const HEED_MS = 100;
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

export const stoppedBy = (who: string) =>
  new RefloatError('stopped', say('error.stoppedBy', { who }), { hint: say('error.stopped.hint') });

/** Aborts when someone asks this runner to stop, until the returned function is called. */
function heedStop(engine: Engine, flow: string, owner: string, controller: AbortController): () => void {
  let isOver = false;
  let cancel = () => {};
  const look = async () => {
    const request = await readRecord(engine, 'stop', flow).catch(() => undefined);
    if (request?.owner === owner) controller.abort(stoppedBy(request.who));
    else if (!isOver) cancel = systemClock.after(HEED_MS, () => void look(), 'routine');
  };
  void look();
  return () => {
    isOver = true;
    cancel();
  };
}

/** Asks whoever is replaying or recovering the flow to stop, and waits until they have. */
export async function stopRunner(engine: Engine, flow: string, who: string): Promise<void> {
  const owner = (await runnerOf(engine, flow))?.owner;
  if (owner === undefined) return;
  await writeRecord(engine, 'stop', flow, { owner, who });
  while ((await runnerOf(engine, flow))?.owner === owner && (await isBusy(engine, flow)))
    await sleep(systemClock, HEED_MS);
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
    const asked = new AbortController();
    const stopHeeding = heedStop(engine, flow, lease.owner, asked);
    try {
      return await work(AbortSignal.any([held, asked.signal]));
    } finally {
      stopHeeding();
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
