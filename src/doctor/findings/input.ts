import type { Gate } from '../../core/gate.ts';
import type { Engine, Flow } from '../../engine/model.ts';
import { RELAY_PREFIX, liveWorkers, recentCounts } from '../../engine/status.ts';
import { type Backlog, EMPTY_BACKLOG, type Snapshot } from '../../store/ops/snapshot.ts';
import type { Bucket, Counts } from '../../store/ops/tallies.ts';
import type { WorkerInfo } from '../../store/ops/workers.ts';

/** What one examination looks at. */
export interface DoctorInput {
  engine: Engine;
  snapshot: Snapshot;
  /** A scope's deaths, arrivals and refusals over the last hour. They are read once, and only if asked for. */
  lastHour(scope: string): Promise<Bucket[]>;
}

/** One flow's part of a snapshot. */
export interface FlowView {
  flow: Flow;
  backlog: Backlog;
  gate: Gate;
  /** Over the last minute, of which `seconds` have had any. */
  counts: Counts;
  seconds: number;
  /** How long its oldest job has waited. */
  ageMs: number;
  workers: WorkerInfo[];
  isHeld: boolean;
}

/** Relays are left out: they have findings of their own. */
export function flowViews({ engine, snapshot }: DoctorInput): FlowView[] {
  const flows = [...engine.flows.values()].filter(({ name }) => !name.startsWith(RELAY_PREFIX));
  return flows.map((flow) => {
    const backlog = snapshot.backlogs[flow.name] ?? EMPTY_BACKLOG;
    const gate = snapshot.gates[flow.destination.name] ?? {};
    return {
      flow,
      backlog,
      gate,
      ...recentCounts(snapshot, flow.name),
      ageMs: Math.max(0, snapshot.now - (backlog.oldestSince ?? snapshot.now)),
      workers: liveWorkers(snapshot).filter((worker) => worker.flows.includes(flow.name)),
      isHeld: gate.open !== undefined || snapshot.holds.some((hold) => hold.flow === flow.name),
    };
  });
}

export function sumOf(buckets: Bucket[], name: string): number {
  return buckets.reduce((sum, { counts }) => sum + (counts[name] ?? 0), 0);
}
