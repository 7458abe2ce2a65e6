import { messageOf } from '../core/errors.js';
import type { Finding, Severity } from '../core/finding.js';
import { HOUR, SECOND } from '../core/units.js';
import type { Engine } from '../engine/model.js';
import { withCall } from '../io/call.js';
import type { Snapshot } from '../store/ops/snapshot.js';
import type { Bucket } from '../store/ops/tallies.js';
import { checkCommitId } from './commit.js';
import { failureFindings } from './findings/failures.js';
import { bareStarts, blockedGroups, conflicts, deadLetters } from './findings/letters.js';
import { failedPreloads, lookupsDown, timeoutBudget } from './findings/lookups.js';
import { paceFindings } from './findings/pace.js';
import { type FlowView, type Scene, flowViews } from './findings/scene.js';
import { refusalFindings, silentSources } from './findings/sources.js';
import { diskFindings, storeFailure } from './findings/store.js';
import { sentence } from './findings/words.js';
import * as workers from './findings/workers.js';

const ANSWER_WITHIN_MS = 5 * SECOND;
const SEVERITIES: Severity[] = ['critical', 'warning', 'notice'];
const HOURLY_COUNTS = ['died', 'received', 'forged', 'tooLarge', 'unstored'];

type Found = Finding[] | Promise<Finding[]>;
type Check = (scene: Scene, requireCommit: string | undefined) => Found;

export interface ExaminerPorts {
  /** The other features' own findings. */
  checks: (() => Promise<Finding[]>)[];
  config: workers.ConfigFile | undefined;
}

export interface Provenance {
  of: Map<Finding, number>;
  failed: number[];
}

export interface Examination {
  findings: Finding[];
  /** The number of the check that gave each finding, and of those that could not be made. */
  checks: Provenance;
  /** Undefined if the store did not answer. */
  snapshot: Snapshot | undefined;
  failure: unknown;
}

/** By the real clock: it bounds a wait for the store, which no test's clock governs. */
export const inTime = <T>(work: () => T | Promise<T>) => withCall({ timeoutMs: ANSWER_WITHIN_MS }, async () => work());

const all = async (found: Found[]) => (await Promise.all(found.map(async (each) => each))).flat();
const eachFlow = (check: (scene: Scene, view: FlowView) => Found) => (scene: Scene) =>
  all(flowViews(scene).map((view) => check(scene, view)));

/** Outside in: the store, workers, flows, dependencies and sources. Findings of one severity keep this order. */
function checksOf({ checks, config }: ExaminerPorts): Check[] {
  const silence = silentSources();
  return [
    ({ engine }) =>
      inTime(() => engine.store.takeLease('doctor', 'doctor', 0)).then(
        () => [],
        (error) => [storeFailure('store-unwritable', error)],
      ),
    ({ engine }) => diskFindings(engine.store),
    ...[workers.noWorker, workers.missingCommit, workers.mixedVersions, workers.stuckHandlers, workers.removedFlows],
    (scene) => workers.staleConfig(scene, config),
    eachFlow(({ snapshot }, view) => [...paceFindings(view, snapshot), ...failureFindings(view, snapshot)]),
    ...[lookupsDown, failedPreloads, eachFlow(timeoutBudget)],
    ...[blockedGroups, eachFlow(deadLetters), eachFlow(conflicts), eachFlow(bareStarts())],
    async (scene) => {
      const findings: Finding[] = [];
      for (const source of scene.engine.sources.values())
        findings.push(...(await refusalFindings(scene, source)), ...(await silence(scene, source)));
      return findings;
    },
    ...checks.map((check) => () => check()),
  ];
}

function sceneOf(engine: Engine, snapshot: Snapshot): Scene {
  let hour: Promise<Bucket[]> | undefined;
  const read = () => engine.store.series({ span: 'fine', from: snapshot.now - HOUR, names: HOURLY_COUNTS });
  return { engine, snapshot, lastHour: async (scope) => (await (hour ??= read())).filter((b) => b.scope === scope) };
}

export function createExaminer(engine: Engine, ports: ExaminerPorts) {
  const checks = checksOf(ports);
  const lastFound = new Map<Check, Finding[]>();

  /** A check that fails has not shown that its findings are over. */
  async function run(check: Check, scene: Scene, requireCommit: string | undefined, failed: number[]) {
    try {
      const found = await withCall({ timeoutMs: 2 * ANSWER_WITHIN_MS }, async () => check(scene, requireCommit));
      lastFound.set(check, found);
      return found;
    } catch (error) {
      failed.push(checks.indexOf(check));
      const evidence = `Check ${checks.indexOf(check) + 1} of ${checks.length} could not be made: ${sentence(messageOf(error))}`;
      const advice = 'If it lasts, check the load on the store.';
      return [
        ...(lastFound.get(check) ?? []),
        { code: 'check-failed', severity: 'warning', flow: null, evidence, advice } satisfies Finding,
      ];
    }
  }

  return async (requireCommit?: string): Promise<Examination> => {
    if (requireCommit !== undefined) checkCommitId(requireCommit);
    let snapshot: Snapshot | undefined;
    let failure: unknown;
    let found: Finding[][];
    const provenance: Provenance = { of: new Map(), failed: [] };
    try {
      const scene = sceneOf(engine, (snapshot = await inTime(() => engine.store.snapshot())));
      found = await Promise.all(checks.map((check) => run(check, scene, requireCommit, provenance.failed)));
    } catch (error) {
      failure = error;
      found = [[storeFailure('store-down', error)]];
    }
    const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
    for (const [check, findings] of found.entries()) {
      for (const finding of findings)
        provenance.of.set({ ...finding, evidence: engine.secrets.redact(finding.evidence) }, check);
    }
    const findings = [...provenance.of.keys()].sort((a, b) => rank(a) - rank(b));
    return { snapshot, failure, findings, checks: provenance };
  };
}
