import { RefloatError } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { describeTime } from '../../core/time.ts';
import { MINUTE } from '../../core/units.ts';
import { flowNamed } from '../../engine/flows.ts';
import type { Engine } from '../../engine/model.ts';
import type { End, FailedJobs, Period } from '../../store/ops/period.ts';
import type { Gap } from '../gaps/fate.ts';
import { firstDifferences, MOST_ROWS } from '../incident/report.ts';
import type { Incident } from '../incident/types.ts';
import type { Difference, ReconcileOptions, Run } from '../reconcile/types.ts';
import { newestRecords } from '../records.ts';
import { canBeRead } from '../settings.ts';
import type { Recovery } from '../types.ts';

export interface ReportSources {
  engine: Engine;
  recovery: Pick<Recovery, 'reconcile' | 'losses' | 'letters'>;
  doctor: { examine(question: { flow: string }): Promise<Finding[]> };
}

export interface ReportQuestion extends Pick<ReconcileOptions, 'who' | 'signal' | 'onProgress'> {
  from: number;
  /** Now, unless set. */
  to?: number | undefined;
}

export type JobsByEnd = Partial<Record<End, number>>;

/** A stretch in which deliveries failed, with what has become of the jobs that it touched. */
export interface DeliveryOutage {
  from: number;
  to: number;
  jobs: JobsByEnd;
}

export interface FlowFacts {
  flow: string;
  window: { from: number; to: number };
  madeAt: number;
  /** Both ends as they are now. Null where neither can be read. */
  run: Run | null;
  /** The first of the run's. */
  differences: Difference[];
  jobs: JobsByEnd;
  /** Those of the jobs whose attempts are no longer kept. */
  pruned: number;
  outages: DeliveryOutage[];
  gaps: Gap[];
  incidents: Pick<Incident, 'id' | 'owner' | 'state' | 'openedAt' | 'endedAt' | 'after' | 'log'>[];
  /** The first of the period's open dead letters. */
  letters: { key: string; receivedAt: number; reason: Text | null }[];
  /** What stands today, from whatever period. */
  findings: Finding[];
}

/** Failures closer together than this are one outage. */
const SAME_OUTAGE_MS = 30 * MINUTE;
const INCIDENTS_READ = 1000;

function outagesOf(failed: FailedJobs[]): DeliveryOutage[] {
  const outages: DeliveryOutage[] = [];
  for (const { end, jobs, firstFailedAt, lastFailedAt } of failed) {
    let outage = outages.at(-1);
    if (!outage || firstFailedAt - outage.to > SAME_OUTAGE_MS) {
      outage = { from: firstFailedAt, to: lastFailedAt, jobs: {} };
      outages.push(outage);
    }
    outage.to = Math.max(outage.to, lastFailedAt);
    outage.jobs[end] = (outage.jobs[end] ?? 0) + jobs;
  }
  return outages;
}

async function incidentsIn(engine: Engine, { flow, from, to }: Period): Promise<FlowFacts['incidents']> {
  const all = await newestRecords(engine, 'incident', flow, INCIDENTS_READ);
  return all
    .filter(({ window, endedAt }) => window.from <= to && (endedAt ?? Infinity) >= from)
    .map(({ id, owner, state, openedAt, endedAt, after, log }) => ({ id, owner, state, openedAt, endedAt, after, log }))
    .reverse();
}

function windowOf({ timezone }: Engine, asked: ReportQuestion, now: number): FlowFacts['window'] {
  const { from } = asked;
  const to = Math.min(asked.to ?? now, now);
  if (!Number.isFinite(from) || Number.isNaN(to))
    throw new RefloatError('window_required', say('flowReport.needsFrom'));
  if (from <= to) return { from, to };
  const ends = { from: describeTime(from, timezone), to: describeTime(to, timezone) };
  throw new RefloatError('invalid_window', say('error.window.backwards', ends), { hint: say('error.window.hint') });
}

/** Reads both ends as a dry run does, so it files nothing. */
export async function gatherFacts(sources: ReportSources, name: string, asked: ReportQuestion): Promise<FlowFacts> {
  const { engine, recovery, doctor } = sources;
  const { who, signal, onProgress } = asked;
  const flow = flowNamed(engine, name);
  const madeAt = await engine.store.now();
  const window = windowOf(engine, asked, madeAt);
  const period = { flow: name, ...window };
  const isComparable = flow.source?.reader !== undefined || canBeRead(flow);
  const run = isComparable
    ? await recovery.reconcile(name, { ...window, who, signal, onProgress, dryRun: true })
    : null;
  const ends = await engine.store.countEnds(period);
  const losses = (await recovery.losses(window)).sources.find(({ source }) => source === flow.source?.name);
  const letters = (await recovery.letters({ ...period, limit: MOST_ROWS + 1 })).items;
  return {
    flow: name,
    window,
    madeAt,
    run,
    differences: await firstDifferences(engine, run),
    jobs: Object.fromEntries(ends.map(({ end, jobs }) => [end, jobs])),
    pruned: ends.reduce((sum, { pruned }) => sum + pruned, 0),
    outages: outagesOf(await engine.store.failedJobs(period)),
    gaps: losses?.gaps.filter(({ verdict }) => verdict !== 'unlikely') ?? [],
    incidents: await incidentsIn(engine, period),
    letters: letters.map(({ key, receivedAt, reason }) => ({ key, receivedAt, reason })),
    findings: await doctor.examine({ flow: name }),
  };
}
