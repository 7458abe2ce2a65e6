import { decide } from '../../core/ledger.ts';
import { because } from '../../core/outcome.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { BEHIND, CLAIMED, STAGE } from '../tables.ts';
import type { Parameter, Tx } from '../tx.ts';
import { recordActions, storedNote } from './actions.ts';
import { INCIDENT_HOLD } from './claim.ts';
import { gates } from './gates.ts';
import { Lanes } from './lanes.ts';
import { FRESH_RANK, readProgress, readReason, writeJson } from './rows.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow } from './settle.ts';

export const RESTORE_HOLD = 'restore';

export interface Hold {
  flow: string;
  /** `person`, `incident`, `guard`, `restore` or `config`. Each is lifted on its own. */
  name: string;
  at: number;
  who: string;
  reason: Text | null;
}

export async function holds(tx: Tx): Promise<Hold[]> {
  type Row = Hold & { reason: string | null; sentence: string | null };
  const rows = await tx.all<Row>('select * from holds order by flow, at');
  return rows.map(({ sentence, ...row }) => ({ ...row, reason: readReason({ reason: row.reason, sentence }) }));
}

/** Returns false if that hold was already there. */
export async function hold(tx: Tx, { flow, name, who, reason }: Omit<Hold, 'at'>): Promise<boolean> {
  // Waits for any claim that is being made without knowing of this hold.
  await gates(tx, true);
  const sql =
    'insert into holds (flow, name, at, who, reason, sentence) values (?, ?, ?, ?, ?, ?) on conflict do nothing';
  const { note, sentence } = storedNote(reason);
  if ((await tx.run(sql, flow, name, tx.now, who, note, sentence)) === 0) return false;
  await recordActions(tx, [{ flow, job: null, who, action: `hold:${name}`, note: reason }]);
  tx.hasNews = true;
  return true;
}

export async function lift(tx: Tx, { flow, name, who }: Pick<Hold, 'flow' | 'name' | 'who'>): Promise<boolean> {
  if ((await tx.run('delete from holds where flow = ? and name = ?', flow, name)) === 0) return false;
  await recordActions(tx, [{ flow, job: null, who, action: `lift:${name}`, note: null }]);
  tx.hasNews = true;
  return true;
}

/** Marks the queued jobs that match `where` as let through by an incident's hold. */
export function letThrough(tx: Tx, where: string, ...parameters: Parameter[]): Promise<number> {
  const own = `stage % ${BEHIND}`;
  tx.hasNews = true;
  return tx.run(
    `update queue set pass = 1, rank = case when ${own} = ${STAGE.fresh} then 0 else rank end,
       stage = case when ${own} = ${STAGE.awaiting} then stage else stage - ${own} + ${STAGE.passed} end
     where pass = 0 and ${where}`,
    ...parameters,
  );
}

/** Flows that share their keys' turns would wait for one another, if each had an incident of its own. */
export async function passSharers(tx: Tx, flow: string): Promise<void> {
  const isAhead = `exists (select 1 from queue q where q.lane = queue.lane and q.flow = ? and q.pass = 1 
    and (q.id > queue.id or queue.id = (select head from lanes where lanes.lane = queue.lane)))`;
  const { sharers = [] } = tx.policy(flow);
  for (const other of sharers.filter((each) => each !== flow)) {
    const names = await tx.column<string>('select name from holds where flow = ?', other);
    if (names.join() === INCIDENT_HOLD) await letThrough(tx, `flow = ? and ${isAhead}`, other, flow);
  }
}

export async function isBeingRecovered(tx: Tx, flow: string): Promise<boolean> {
  const sql = `select 1 from holds where flow = ? and name in ('${RESTORE_HOLD}', '${INCIDENT_HOLD}')`;
  return (await tx.one(sql, flow)) !== undefined;
}

/** Lets the jobs received up to `receivedBy`, or these `ids` of them, through an incident's hold. Returns how many are still unfinished. */
export async function passBacklog(tx: Tx, flow: string, receivedBy: number, ids?: number[]): Promise<number> {
  const received = 'flow = ? and (select received_at from jobs where jobs.id = queue.id) <= ?';
  if (ids) await letThrough(tx, `${received} and id = any(?)`, flow, receivedBy, ids);
  else await letThrough(tx, received, flow, receivedBy);
  await passSharers(tx, flow);
  return (await tx.column<number>('select count(*) from queue where flow = ? and pass = 1', flow))[0] ?? 0;
}

/** Takes back what an incident's hold had let through. Returns how many of those jobs a worker still holds. */
export async function holdBack(tx: Tx, flow: string): Promise<number> {
  await gates(tx, true);
  const isPassed = `stage % ${BEHIND} = ${STAGE.passed}`;
  await tx.run(
    `update queue set pass = 0, rank = case when ${isPassed} and rank = 0 then ${FRESH_RANK} else rank end,
       stage = case when not ${isPassed} then stage when rank = 0 then stage - ${STAGE.passed - STAGE.fresh}
         else stage - ${STAGE.passed - STAGE.retry} end
     where flow = ? and pass = 1`,
    flow,
  );
  return countRunning(tx, flow);
}

/** How many of a flow's jobs are being sent, or are claimed and about to be. */
export async function countRunning(tx: Tx, flow: string): Promise<number> {
  const sql = `select count(*) from queue where flow = ? and stage >= ${CLAIMED} and stage < ${CLAIMED + STAGE.awaiting}`;
  return (await tx.column<number>(sql, flow))[0] ?? 0;
}

/** Turns jobs that the breaker has held for longer than `hold` into dead letters. Returns how many. */
export async function expireHeld(tx: Tx): Promise<number> {
  const states = await gates(tx);
  let expired = 0;
  for (const { name: flow, destination, mode } of tx.setting.policies.values()) {
    const open = states[destination.name]?.open;
    const heldBefore = tx.now - destination.holdMs;
    if (!open || mode === 'stream' || destination.holdMs === 0 || open.since > heldBefore) continue;

    const held = `flow = ? and stage in (${STAGE.fresh}, ${STAGE.retry}, ${STAGE.passed}) and since <= ?
      and not exists (select 1 from holds where holds.flow = queue.flow)`;
    const found = await tx.tuples<[number, string | null]>(
      `select id, lane from queue where ${held} limit 1000`,
      flow,
      heldBefore,
    );
    const lanes = await Lanes.lock(
      tx,
      found.map(([, lane]) => lane),
    );
    const rows = await tx.all<TakenRow>(
      `delete from queue where id = any(?) and stage < ${CLAIMED} returning ${TAKEN_COLUMNS}`,
      found.map(([id]) => id),
    );
    const reason = say('reason.held', { ms: destination.holdMs, reason: open.reason });
    const ending = { kind: 'held', ...because(reason) } as const;
    const settlement = new Settlement(tx, lanes);
    for (const row of rows) settlement.add(row, { id: row.id, startedAt: tx.now, ms: 0, ending }, {});
    await settlement.write();
    await lanes.advance();
    expired += rows.length;
  }
  return expired;
}

/** Has each waiting job looked for before it is sent, where that can be done, since a person may have entered it by hand. */
export async function doubtBacklog(tx: Tx, flow: string): Promise<void> {
  const policy = tx.setting.policies.get(flow);
  if (policy?.mode !== 'once') return;
  const isWaiting = `stage < ${CLAIMED} and stage % ${BEHIND} <> ${STAGE.awaiting}`;
  const jobs = await tx.tuples<[number, string | null]>(
    `select id, progress from queue where flow = ? and ${isWaiting} for update`,
    flow,
  );
  for (const [json, alike] of Map.groupBy(jobs, ([, progress]) => progress)) {
    const before = readProgress(json);
    const progress = { ...before, doubt: 'filed' } as const;
    if (before.record !== undefined || decide({ progress }, policy, tx.now).to !== 'look') continue;
    const ids = alike.map(([id]) => id);
    await tx.run('update queue set progress = ? where id = any(?)', writeJson(progress), ids);
  }
}
