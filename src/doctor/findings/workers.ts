import type { Finding } from '../../core/finding.ts';
import { plural } from '../../core/units.ts';
import { liveWorkers } from '../../engine/status.ts';
import { EMPTY_BACKLOG } from '../../store/ops/snapshot.ts';
import type { WorkerInfo } from '../../store/ops/workers.ts';
import { commitFindings, shortCommit } from '../commit.ts';
import type { DoctorInput } from './input.ts';
import { ago, prose, waitingText, workerNames } from './words.ts';

export interface ConfigFile {
  path: string;
  hash: string;
  /** Reads the file again, for a process that has been running for a while. */
  currentHash?: (() => string) | undefined;
}

function groupBy<Key>(workers: WorkerInfo[], keyOf: (worker: WorkerInfo) => Key): [Key, WorkerInfo[]][] {
  return [...new Set(workers.map(keyOf))].map((key) => [key, workers.filter((worker) => keyOf(worker) === key)]);
}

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
      evidence: prose(
        `No process delivers ${name} (${live.length} running).`,
        last && `${workerNames([last])} did, and has been silent for ${ago(now, last.seenAt)}.`,
        waitingText(waiting + running, now - (oldestSince ?? now)),
      ),
      advice:
        live.length === 0
          ? 'Start it with `refloat serve`, or with app.start() in your own program. If it is running, it is frozen: restart it.'
          : 'Start a process that delivers it, with `refloat serve --role worker`. If the flow is new, reload the running ones.',
    };
  });
}

export function stuckHandlers({ snapshot }: DoctorInput): Finding[] {
  return liveWorkers(snapshot).flatMap((worker) =>
    Object.entries(worker.running ?? {})
      .filter(([, { stuck }]) => stuck > 0)
      .map(([flow, { stuck }]) => ({
        code: 'handler-stuck',
        severity: 'warning',
        flow,
        evidence: `In ${workerNames([worker])}, ${plural(stuck, 'run')} of ${flow} ignored the abort signal and went on.`,
        advice: 'Pass job.signal to whatever the handler waits for. Restart that process before you replay those jobs.',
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
    const evidence = `${config.path} can no longer be read, so a restart would fail. Config ${config.hash} is running.`;
    return [{ ...about, evidence, advice: '`refloat check` says what is wrong with it.' }];
  }
  const live = liveWorkers(snapshot);
  const stale = live.filter(({ configHash = hash }) => configHash !== hash);
  if (stale.length === 0) return [];
  const loaded = groupBy(stale, ({ configHash }) => configHash).map(([own, all]) => `${own} in ${workerNames(all)}`);
  return [
    {
      ...about,
      evidence: `${config.path} is ${hash}, and ${stale.length} of ${plural(live.length, 'process', 'processes')} loaded another: ${loaded.join('; ')}.`,
      advice: 'Run `refloat check`, then send each a SIGHUP or restart it.',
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
  const builds = groupBy(live, ({ version, commit }) => (commit ? `${version} at ${shortCommit(commit)}` : version));
  return [
    {
      code: 'mixed-versions',
      severity: 'warning',
      flow: null,
      evidence: `${builds.length} builds are running: ${builds.map(([build, all]) => `${build} in ${workerNames(all)}`).join('; ')}.`,
      advice: 'Finish the deploy: restart the processes that run the older one.',
    },
  ];
}

export async function missingCommit(
  { engine, snapshot }: DoctorInput,
  required: string | undefined,
): Promise<Finding[]> {
  if (required === undefined) return [];
  const found = groupBy(liveWorkers(snapshot), ({ commit }) => commit).map(([commit, all]) =>
    commitFindings(engine.baseDir, required, { who: `The code in ${workerNames(all)}`, commit }),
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
      evidence: `${flow} is no longer in the config, and has ${plural(unfinished, 'unfinished job')} and ${plural(openLetters, 'open dead letter')}.`,
      advice: 'Put it back under that name until they are dealt with. They are kept until then.',
    };
  });
}
