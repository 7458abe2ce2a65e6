import { textOf } from '../core/errors.ts';
import type { Finding, Severity } from '../core/finding.ts';
import { mapWords, say } from '../core/sentences/index.ts';
import { HOUR, SECOND } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import { withCall } from '../io/call.ts';
import type { Snapshot } from '../store/ops/snapshot.ts';
import type { Bucket } from '../store/ops/tallies.ts';
import { checkCommitId } from './commit.ts';
import { failureFindings } from './findings/failures.ts';
import { bareStarts, blockedGroups, conflicts, deadLetters } from './findings/letters.ts';
import { failedPreloads, lookupsDown, timeoutBudget } from './findings/lookups.ts';
import { paceFindings } from './findings/pace.ts';
import { type FlowView, type DoctorInput, flowViews } from './findings/input.ts';
import { refusalFindings, silentSources } from './findings/sources.ts';
import { diskFindings, storeFailure } from './findings/store.ts';
import { quote } from './findings/words.ts';
import * as workers from './findings/workers.ts';

const ANSWER_WITHIN_MS = 5 * SECOND;
const SEVERITIES: Severity[] = ['critical', 'warning', 'notice'];
const HOURLY_COUNTS = ['died', 'received', 'forged', 'tooLarge', 'unstored'];

type Found = Finding[] | Promise<Finding[]>;
type Check = (input: DoctorInput, requireCommit: string | undefined) => Found;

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
const eachFlow = (check: (input: DoctorInput, view: FlowView) => Found) => (input: DoctorInput) =>
  all(flowViews(input).map((view) => check(input, view)));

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
    workers.noWorker,
    workers.missingCommit,
    workers.mixedVersions,
    workers.stuckHandlers,
    workers.removedFlows,
    (input) => workers.staleConfig(input, config),
    eachFlow(({ snapshot }, view) => [...paceFindings(view, snapshot), ...failureFindings(view, snapshot)]),
    lookupsDown,
    failedPreloads,
    eachFlow(timeoutBudget),
    blockedGroups,
    eachFlow(deadLetters),
    eachFlow(conflicts),
    eachFlow(bareStarts()),
    async (input) => {
      const findings: Finding[] = [];
      for (const source of input.engine.sources.values())
        findings.push(...(await refusalFindings(input, source)), ...(await silence(input, source)));
      return findings;
    },
    ...checks.map((check) => () => check()),
  ];
}

function inputOf(engine: Engine, snapshot: Snapshot): DoctorInput {
  let hour: Promise<Bucket[]> | undefined;
  const read = () => engine.store.series({ span: 'fine', from: snapshot.now - HOUR, names: HOURLY_COUNTS });
  return { engine, snapshot, lastHour: async (scope) => (await (hour ??= read())).filter((b) => b.scope === scope) };
}

export function createExaminer(engine: Engine, ports: ExaminerPorts) {
  const checks = checksOf(ports);
  const lastFound = new Map<Check, Finding[]>();

  /** A check that fails has not shown that its findings are over. */
  async function run(check: Check, input: DoctorInput, requireCommit: string | undefined, failed: number[]) {
    try {
      const found = await withCall({ timeoutMs: 2 * ANSWER_WITHIN_MS }, async () => check(input, requireCommit));
      lastFound.set(check, found);
      return found;
    } catch (error) {
      failed.push(checks.indexOf(check));
      const reason = quote(textOf(error));
      const evidence = say('health.checkFailed', { check: checks.indexOf(check) + 1, checks: checks.length, reason });
      const advice = say('health.checkFailed.advice');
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
      const input = inputOf(engine, (snapshot = await inTime(() => engine.store.snapshot())));
      found = await Promise.all(checks.map((check) => run(check, input, requireCommit, provenance.failed)));
    } catch (error) {
      failure = error;
      found = [[storeFailure('store-down', error)]];
    }
    const rank = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
    for (const [check, findings] of found.entries()) {
      for (const finding of findings)
        provenance.of.set({ ...finding, evidence: mapWords(finding.evidence, engine.secrets.redact) }, check);
    }
    const findings = [...provenance.of.keys()].sort((a, b) => rank(a) - rank(b));
    return { snapshot, failure, findings, checks: provenance };
  };
}
