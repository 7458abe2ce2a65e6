import type { Finding } from '../../core/finding.ts';
import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { liveWorkers } from '../../engine/status.ts';
import { EMPTY_BACKLOG } from '../../store/ops/snapshot.ts';
import type { WorkerInfo } from '../../store/ops/workers.ts';
import { commitFindings, shortCommit } from '../commit.ts';
import type { DoctorInput } from './input.ts';
import { ago, waitingText, workerNames } from './words.ts';

export interface ConfigFile {
  path: string;
  hash: string;
  /** Reads the file again, for a process that has been running for a while. */
  currentHash?: (() => string) | undefined;
}

function groupBy<Key>(workers: WorkerInfo[], keyOf: (worker: WorkerInfo) => Key): [Key, WorkerInfo[]][] {
  return [...new Set(workers.map(keyOf))].map((key) => [key, workers.filter((worker) => keyOf(worker) === key)]);
}

const runIn = (what: Text, workers: WorkerInfo[]) => say('health.runIn', { what, workers: workerNames(workers) });

export function noWorker({ engine, snapshot }: DoctorInput): Finding[] {
  const { now, workers, backlogs } = snapshot;
  const live = liveWorkers(snapshot);
  const unserved = [...engine.flows.values()].filter(({ name }) => !live.some(({ flows }) => flows.includes(name)));
  return unserved.map(({ name, source }) => {
    const { waiting, running, oldestSince } = backlogs[name] ?? EMPTY_BACKLOG;
    const last = workers.findLast(({ flows }) => flows.includes(name));
    const isRefusing = live.length === 0 && source?.sender !== undefined;
    return {
      code: 'no-worker',
      flow: name,
      subject: 'workers',
      severity: waiting + running > 0 || isRefusing ? 'critical' : 'warning',
      ...(isRefusing && { loss: 'ongoing' }),
      evidence: paragraph(
        say('health.noWorker', { flow: name, running: live.length }),
        last && say('health.noWorker.last', { worker: workerNames([last]), ms: ago(now, last.seenAt) }),
        waitingText(waiting + running, now - (oldestSince ?? now)),
      ),
      advice: say(live.length === 0 ? 'health.noWorker.start' : 'health.noWorker.startAnother'),
    };
  });
}

/** Where no process runs at all, `no-worker` says so. A program may also mount the hooks and never start. */
export async function notReceiving({ engine, snapshot }: DoctorInput): Promise<Finding[]> {
  const live = liveWorkers(snapshot);
  const takes =
    (name: string) =>
    ({ sources }: { sources: string[] }) =>
      sources.includes(name);
  const unheard = [...engine.sources.values()].filter(({ name, sender }) => sender && !live.some(takes(name)));
  if (live.length === 0 || unheard.length === 0) return [];
  const past = (await engine.store.listRecords('uptime', { descending: true, limit: 100 })).map(({ data }) => data);
  return unheard
    .filter(({ name }) => [...snapshot.workers, ...past].some(takes(name)))
    .map(({ name }) => ({
      code: 'not-receiving',
      severity: 'critical',
      flow: null,
      subject: name,
      loss: 'ongoing',
      evidence: say('health.notReceiving', { source: name }),
      advice: say('health.notReceiving.advice'),
    }));
}

export function stuckHandlers({ snapshot }: DoctorInput): Finding[] {
  return liveWorkers(snapshot).flatMap((worker) =>
    Object.entries(worker.running ?? {})
      .filter(([, { stuck }]) => stuck > 0)
      .map(([flow, { stuck }]) => ({
        code: 'handler-stuck',
        severity: 'warning',
        flow,
        evidence: say('health.stuck', { worker: workerNames([worker]), runs: stuck, flow }),
        advice: say('health.stuck.advice'),
      })),
  );
}

export function staleConfig({ snapshot }: DoctorInput, config: ConfigFile | undefined): Finding[] {
  if (!config) return [];
  const about = { code: 'stale-config', severity: 'warning', flow: null } as const;
  let hash: string;
  try {
    hash = config.currentHash?.() ?? config.hash;
  } catch {
    const evidence = say('health.configUnreadable', { path: config.path, hash: config.hash });
    return [{ ...about, evidence, advice: say('health.configUnreadable.advice') }];
  }
  const live = liveWorkers(snapshot);
  const stale = live.filter(({ configHash = hash }) => configHash !== hash);
  if (stale.length === 0) return [];
  const loaded = groupBy(stale, ({ configHash = hash }) => configHash).map(([what, all]) => runIn(what, all));
  return [
    {
      ...about,
      evidence: say('health.staleConfig', { path: config.path, hash, stale: stale.length, live: live.length, loaded }),
      advice: say('health.staleConfig.advice'),
    },
  ];
}

export function mixedVersions({ snapshot }: DoctorInput): Finding[] {
  const live = liveWorkers(snapshot);
  // Programs that share a store but no flow have histories of their own.
  const differ = (a: WorkerInfo, b: WorkerInfo) =>
    a.version !== b.version ||
    (a.commit && b.commit && a.commit !== b.commit && a.flows.some((flow) => b.flows.includes(flow)));
  if (!live.some((a) => live.some((b) => differ(a, b)))) return [];
  const builds = groupBy(live, ({ version, commit = '' }) => `${version} ${commit}`).map(([, all]) => {
    const { version, commit } = all[0] as WorkerInfo;
    return runIn(commit ? say('health.build', { version, commit: shortCommit(commit) }) : version, all);
  });
  return [
    {
      code: 'mixed-versions',
      severity: 'warning',
      flow: null,
      evidence: say('health.mixedVersions', { count: builds.length, builds }),
      advice: say('health.mixedVersions.advice'),
    },
  ];
}

export async function missingCommit(
  { engine, snapshot }: DoctorInput,
  required: string | undefined,
): Promise<Finding[]> {
  if (required === undefined) return [];
  const found = groupBy(liveWorkers(snapshot), ({ commit }) => commit).map(([commit, all]) =>
    commitFindings(engine.baseDir, required, { code: say('health.codeIn', { workers: workerNames(all) }), commit }),
  );
  return (await Promise.all(found)).flat();
}

export function removedFlows({ engine, snapshot }: DoctorInput): Finding[] {
  const isRun = (flow: string) => liveWorkers(snapshot).some(({ flows }) => flows.includes(flow));
  return Object.entries(snapshot.backlogs).flatMap(([flow, { waiting, running, awaiting, openLetters }]) => {
    const unfinished = waiting + running + awaiting;
    if (engine.flows.has(flow) || isRun(flow) || unfinished + openLetters === 0) return [];
    return {
      code: 'flow-removed',
      severity: 'warning',
      flow,
      evidence: say('health.flowRemoved', { flow, jobs: unfinished, letters: openLetters }),
      advice: say('health.flowRemoved.advice'),
    };
  });
}
