import type { Gate } from '../../core/gate.ts';
import { BEHIND, STAGE } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { gates } from './gates.ts';
import { type Hold, holds } from './holds.ts';
import { stateOf } from './rows.ts';
import { type Bucket, type Counts, series, totals } from './tallies.ts';
import { type WorkerInfo, workers } from './workers.ts';

export interface Backlog {
  waiting: number;
  running: number;
  awaiting: number;
  /** Of those waiting: could run now, wait to retry, wait for a time of their own, or stand behind another job. */
  ready: number;
  retrying: number;
  delayed: number;
  behind: number;
  /** When the longest-waiting job that is due or retrying joined the queue. */
  oldestSince: number | null;
  openLetters: number;
  conflicts: number;
}

/** The whole store at one moment. */
export interface Snapshot {
  now: number;
  totals: Record<string, Counts>;
  /** The last minute, in fine buckets. */
  recent: Bucket[];
  backlogs: Record<string, Backlog>;
  holds: Hold[];
  gates: Record<string, Gate>;
  workers: WorkerInfo[];
}

export const EMPTY_BACKLOG: Backlog = {
  waiting: 0,
  running: 0,
  awaiting: 0,
  ready: 0,
  retrying: 0,
  delayed: 0,
  behind: 0,
  oldestSince: null,
  openLetters: 0,
  conflicts: 0,
};

async function backlogs(tx: Tx, flows: string[]): Promise<Record<string, Backlog>> {
  const all: Record<string, Backlog> = Object.fromEntries(flows.map((flow) => [flow, { ...EMPTY_BACKLOG }]));
  const of = (flow: string) => (all[flow] ??= { ...EMPTY_BACKLOG });
  const stages = await tx.tuples<[string, number, number]>(
    'select flow, stage, count(*) from queue group by flow, stage',
  );
  for (const [flow, stage, count] of stages) {
    const backlog = of(flow);
    const state = stateOf(stage, null) as 'waiting' | 'running' | 'awaiting';
    backlog[state] += count;
    if (state !== 'waiting') continue;
    if (stage >= BEHIND) {
      backlog.behind += count;
      continue;
    }
    const [first] = await tx.tuples<[number, number]>(
      `select since, rank from queue where flow = ? and stage = ? order by ${tx.dialect.sql.queueOrder} limit 1`,
      flow,
      stage,
    );
    const [since = tx.now, rank = tx.now] = first ?? [];
    let ready = count;
    if (stage !== STAGE.fresh) {
      [ready = 0] = await tx.column<number>(
        'select count(*) from queue where flow = ? and stage = ? and rank <= ?',
        flow,
        stage,
        tx.now,
      );
      backlog[stage === STAGE.delayed ? 'delayed' : 'retrying'] += count - ready;
    }
    backlog.ready += ready;
    if (stage !== STAGE.delayed || ready > 0) {
      backlog.oldestSince = Math.min(backlog.oldestSince ?? Infinity, stage === STAGE.delayed ? rank : since);
    }
  }
  const shelved = await tx.tuples<[string, number, number]>(
    `select f.value, (select count(*) from shelf where flow = f.value and status = 'pending'),
       (select count(*) from shelf where flow = f.value and status = 'conflict') from unnest(?::text[]) as f(value)`,
    flows,
  );
  for (const [flow, openLetters, conflicts] of shelved) Object.assign(of(flow), { openLetters, conflicts });
  return all;
}

export async function snapshot(tx: Tx): Promise<Snapshot> {
  const lifetime = await totals(tx);
  return {
    now: tx.now,
    totals: lifetime,
    recent: await series(tx, { span: 'fine', from: tx.now - 60_000 }),
    backlogs: await backlogs(
      tx,
      Object.keys(lifetime).filter((scope) => !scope.includes(':')),
    ),
    holds: await holds(tx),
    gates: await gates(tx),
    workers: await workers(tx),
  };
}

export interface BlockedGroup {
  flow: string;
  group: string;
  /** The dead letter at its head. */
  letter: number;
  since: number;
  waiting: number;
}

/** `order` groups in which jobs wait behind an open dead letter. */
export async function blockedGroups(tx: Tx, limit = 100): Promise<BlockedGroup[]> {
  const rows = await tx.all<BlockedGroup>(
    `select s.flow, l.lane as "group", s.id as letter, s.at as since, (select count(*) from queue where lane = l.lane) as waiting
     from lanes l join shelf s on s.id = l.head
     where s.status = 'pending' and exists (select 1 from queue where lane = l.lane) order by s.id limit ?`,
    limit,
  );
  return rows.map((row) => ({ ...row, group: row.group.slice(row.flow.length + 1) }));
}
