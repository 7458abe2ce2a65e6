import { pauseFor, reserve, shutUntil, type Gate } from '../../core/gate.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import { MINUTE, type Rate } from '../../core/units.ts';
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

/** Locks them in the order of their names, as `gates` does. */
export async function lockGates(tx: Tx, names: string[]): Promise<(name: string) => Gate> {
  const lock = () =>
    tx.tuples<[string, string]>('select name, state from gates where name = any(?) order by name for update', names);
  let rows = await lock();
  if (rows.length < names.length) {
    for (const name of names)
      await tx.run(`insert into gates (name, state) values (?, '{}') on conflict do nothing`, name);
    rows = await lock();
  }
  const states = new Map(rows.map(([name, state]) => [name, JSON.parse(state) as Gate]));
  return (name) => states.get(name) ?? {};
}

/** Takes a place under the destination's rate limit for a request that no claim pays for. Returns the wait for it. */
export async function reserveRequest(tx: Tx, policy: DestinationPolicy): Promise<number> {
  const gate = (await lockGates(tx, [policy.name]))(policy.name);
  const waitMs = reserve(gate, policy, tx.now);
  await saveGate(tx, policy.name, gate);
  return waitMs;
}

/** A request waits out a shorter pause. After a longer one, it is asked for again. */
const LONGEST_PAUSE_WAITED_MS = MINUTE;

/**
 * Takes a place under an API's rate limit. A `destination` claims its next job only when that place has come, so
 * that all who use the API take turns, and few jobs wait while they are running.
 */
export async function reserveAtApi(tx: Tx, name: string, rate: Rate, destination: string | undefined) {
  const gateOf = await lockGates(tx, destination === undefined ? [name] : [name, destination]);
  const gate = gateOf(name);
  const { notBefore = 0 } = gate;
  if (notBefore - tx.now > LONGEST_PAUSE_WAITED_MS) return { waitMs: notBefore - tx.now, isPaused: true };
  gate.rateAt = Math.max(gate.rateAt ?? 0, notBefore);
  const waitMs = reserve(gate, { rate }, tx.now);
  await saveGate(tx, name, gate);
  if (destination !== undefined && (gateOf(destination).rateAt ?? 0) < tx.now + waitMs) {
    await saveGate(tx, destination, { ...gateOf(destination), rateAt: tx.now + waitMs });
  }
  return { waitMs, isPaused: false };
}

export async function pauseGate(tx: Tx, name: string, ms: number): Promise<void> {
  const gate = (await lockGates(tx, [name]))(name);
  pauseFor(gate, ms, tx.now);
  await saveGate(tx, name, gate);
}

/** A person's word that a destination or API that is held, or has asked for a pause, is worth trying now. */
export async function probeNow(tx: Tx, name: string): Promise<boolean> {
  const gate = (await gates(tx, true))[name];
  if (!gate || (!gate.open && (gate.notBefore ?? 0) <= tx.now)) return false;
  // With no job to probe with, it would stay open until the next event, whatever the person has mended.
  const flows = [...tx.setting.policies.values()].filter(({ destination }) => destination.name === name);
  const queued = await tx.one(
    'select 1 from queue where flow = any(?) limit 1',
    flows.map((flow) => flow.name),
  );
  if (flows.length > 0 && !queued) gate.open = undefined;
  gate.open &&= { ...gate.open, probeAt: tx.now, waitMs: 500, needsPerson: false };
  gate.notBefore = undefined;
  await saveGate(tx, name, gate);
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
