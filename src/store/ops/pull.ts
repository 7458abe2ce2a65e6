import type { Gate } from '../../core/gate.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import { SECOND } from '../../core/units.ts';
import { CLAIMED, STAGE } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { type DueTimes, firstReadyAt } from './claim.ts';

/** To the second, so that most exchanges leave the gate as it was. */
export function noteWorker(gate: Gate, now: number): void {
  gate.workerSeenAt = now - (now % SECOND);
}

/**
 * How many jobs may go out to workers who ask for `wanted`. The gate must be locked. Slots are counted in the queue,
 * since a job stays with its worker whichever process handed it over, and after that process has gone.
 */
export async function roomForPulls(
  tx: Tx,
  gate: Gate,
  dueTimes: DueTimes[],
  { concurrency }: DestinationPolicy,
  wanted: number,
): Promise<number> {
  if (wanted === 0) return 0;
  noteWorker(gate, tx.now);
  // Jobs that are past their deadline go first, and need no worker.
  if (firstReadyAt(dueTimes, ['awaiting']) <= tx.now) return 0;
  const flows = dueTimes.map(({ flow }) => flow);
  const [out = 0] = await tx.column<number>(
    `select (select count(*) from queue where flow = any(?) and stage = ${STAGE.awaiting})
       + (select count(*) from queue where flow = any(?) and stage >= ${CLAIMED})`,
    flows,
    flows,
  );
  const slots = gate.open ? 1 : Math.min(concurrency, gate.ramp ?? Infinity);
  return Math.max(0, Math.min(wanted, slots - out));
}
