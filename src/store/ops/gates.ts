import { reserve, shutUntil, type Gate } from '../../core/gate.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import type { Tx } from '../tx.ts';
import { firstReadyAt, dueTimesOf } from './claim.ts';

export async function gates(tx: Tx, lock = false): Promise<Record<string, Gate>> {
  const rows = await tx.tuples<[string, string]>(
    `select name, state from gates order by name ${lock ? 'for update' : ''}`,
  );
  return Object.fromEntries(rows.map(([name, state]) => [name, JSON.parse(state) as Gate]));
}

export async function saveGate(tx: Tx, name: string, gate: Gate): Promise<void> {
  await tx.run('update gates set state = ? where name = ?', JSON.stringify(gate), name);
}

/** Takes a place under the destination's rate limit for a request that no claim pays for. Returns the wait for it. */
export async function reserveRequest(tx: Tx, policy: DestinationPolicy): Promise<number> {
  await tx.run(`insert into gates (name, state) values (?, '{}') on conflict do nothing`, policy.name);
  const [state = '{}'] = await tx.column<string>('select state from gates where name = ? for update', policy.name);
  const gate = JSON.parse(state) as Gate;
  const waitMs = reserve(gate, policy, tx.now);
  await saveGate(tx, policy.name, gate);
  return waitMs;
}

/** A person's word that a held destination is worth trying now. */
export async function probeNow(tx: Tx, destination: string): Promise<boolean> {
  const gate = (await gates(tx, true))[destination];
  if (!gate?.open) return false;
  gate.open = { ...gate.open, probeAt: tx.now, waitMs: 500, needsPerson: false };
  await saveGate(tx, destination, gate);
  tx.hasNews = true;
  return true;
}

/** For each destination that has work, the milliseconds until some of it may run. */
export async function peek(tx: Tx): Promise<Record<string, number>> {
  const dueTimes = await dueTimesOf(tx, [...tx.setting.policies.keys()]);
  const waits: Record<string, number> = {};
  let states: Record<string, Gate> | undefined;
  for (const [name, ofDestination] of Map.groupBy(dueTimes, ({ flow }) => tx.policy(flow).destination.name)) {
    const readyAt = firstReadyAt(ofDestination);
    if (readyAt === Infinity) continue;
    states ??= await gates(tx);
    const opensAt = Math.max(readyAt, shutUntil(states[name] ?? {}, tx.now) ?? 0);
    const at = Math.min(opensAt, firstReadyAt(ofDestination, ['awaiting']));
    if (at !== Infinity) waits[name] = Math.max(0, at - tx.now);
  }
  return waits;
}
