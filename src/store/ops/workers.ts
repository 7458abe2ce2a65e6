import { because } from '../../core/outcome.ts';
import type { FlowPolicy } from '../../core/policy.ts';
import { say } from '../../core/sentences/index.ts';
import { CLAIMED } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { gates, saveGate } from './gates.ts';
import { Lanes } from './lanes.ts';
import { putRecords } from './records.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow } from './settle.ts';

/** What a process says about itself with each heartbeat. */
export interface WorkerReport {
  host: string;
  pid: number;
  /** Names the kernel and process namespace, where that can be told. */
  machine?: string | undefined;
  version: string;
  /** The flows that it delivers, and the sources that it receives. */
  flows: string[];
  sources: string[];
  /** By flow, how it makes keys. */
  keying?: Record<string, string> | undefined;
  commit?: string | undefined;
  configHash?: string | undefined;
  /** Over the last few seconds: its share of one core, and the longest wait of the event loop. */
  cpu?: number;
  loopDelayMs?: number;
  /** The attempts under way by flow: their time so far and where it went, and how many ignored their abort signal. */
  running?: Record<
    string,
    { count: number; oldestMs: number; ms?: number; spans: Record<string, number>; stuck: number }
  >;
  /** It runs under a test's clock. */
  skipsBeats?: boolean | undefined;
  /** Whatever other parts add, by name. */
  extras?: Record<string, unknown>;
}

export interface WorkerInfo extends WorkerReport {
  id: number;
  startedAt: number;
  seenAt: number;
}

interface WorkerRow {
  id: number;
  startedAt: number;
  seenAt: number;
  report: string;
  policies: string;
}

/** A heartbeat later than this means that the process was not answering either. */
const GAP_MS = 15_000;

async function recordUptime(tx: Tx, row: Omit<WorkerRow, 'policies'>, isClean = false): Promise<void> {
  const { sources, extras } = JSON.parse(row.report) as WorkerReport;
  if (sources.length === 0) return;
  const id = `${String(row.seenAt).padStart(15, '0')}-${row.id}`;
  await putRecords(tx, 'uptime', [
    { id, data: { from: row.startedAt, to: row.seenAt, sources, isClean, socket: extras?.socket } },
  ]);
}

export async function workers(tx: Tx): Promise<WorkerInfo[]> {
  const rows = await tx.all<WorkerRow>('select id, started_at, seen_at, report from workers order by started_at, id');
  return rows.map(({ id, startedAt, seenAt, report }) => ({
    ...(JSON.parse(report) as WorkerReport),
    id,
    startedAt,
    seenAt,
  }));
}

export async function join(tx: Tx, id: number, report: WorkerReport): Promise<void> {
  const policies = report.flows.map((flow) => tx.policy(flow));
  for (const name of [...new Set(policies.map(({ destination }) => destination.name))].sort()) {
    await tx.run(`insert into gates (name, state) values (?, '{}') on conflict do nothing`, name);
  }
  await tx.run(
    'insert into workers (id, started_at, seen_at, report, policies) values (?, ?, ?, ?, ?) on conflict do nothing',
    id,
    tx.now,
    tx.now,
    JSON.stringify(report),
    JSON.stringify(policies),
  );
}

/** Renews a worker's lease on all its claims, unless it has already been taken away. */
export async function renew(tx: Tx, id: number, report: WorkerReport) {
  const row = await tx.one<WorkerRow>('select id, started_at, seen_at, report from workers where id = ?', id);
  const hasGap = row !== undefined && tx.now - row.seenAt > GAP_MS && !report.skipsBeats;
  if (hasGap) await recordUptime(tx, row);
  const startedAt = hasGap || !row ? tx.now : row.startedAt;
  const renewed = await tx.run(
    'update workers set started_at = ?, seen_at = ?, report = ? where id = ?',
    startedAt,
    tx.now,
    JSON.stringify(report),
    id,
  );
  return { now: tx.now, isAlive: renewed > 0, others: (await workers(tx)).filter((worker) => worker.id !== id) };
}

/**
 * Ends a worker's lease, and puts every claim that it still held in doubt. Given `seenAt`, it does nothing if
 * the worker has been heard from since. Returns the number of claims.
 */
export async function retire(tx: Tx, id: number, seenAt?: number): Promise<number> {
  const row = await tx.one<WorkerRow>(
    'delete from workers where id = ? and seen_at = coalesce(?, seen_at) returning id, started_at, seen_at, report, policies',
    id,
    seenAt ?? null,
  );
  if (!row) return 0;
  await recordUptime(tx, seenAt === undefined ? { ...row, seenAt: tx.now } : row, seenAt === undefined);
  for (const [name, gate] of Object.entries(await gates(tx, true))) {
    if (gate.shares?.[id] && delete gate.shares[id]) await saveGate(tx, name, gate);
  }

  const policies = new Map((JSON.parse(row.policies) as FlowPolicy[]).map((policy) => [policy.name, policy]));
  const held = `queue where flow = any(?) and stage >= ${CLAIMED} and worker = ?`;
  const lanes = await Lanes.lock(
    tx,
    await tx.column<string | null>(`select lane from ${held}`, [...policies.keys()], id),
  );
  const claims = await tx.all<TakenRow>(`delete from ${held} returning ${TAKEN_COLUMNS}`, [...policies.keys()], id);
  const settlement = new Settlement(tx, lanes);
  const ending = { kind: 'crashed', ...because(say('reason.workerSilent')) } as const;
  for (const claim of claims) {
    // It may have been sending at any time up to now.
    settlement.add(
      claim,
      { id: claim.id, startedAt: row.seenAt, ms: Math.max(0, tx.now - row.seenAt), ending },
      {},
      policies.get(claim.flow),
    );
  }
  await settlement.write();
  await lanes.advance();
  tx.hasNews = true;
  return claims.length;
}
