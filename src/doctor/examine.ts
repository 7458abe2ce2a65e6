import { textOf } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { mapWords, say, type Text } from '../core/sentences/index.ts';
import { HOUR, SECOND } from '../core/units.ts';
import type { Engine } from '../engine/model.ts';
import { withCall } from '../io/call.ts';
import type { Snapshot } from '../store/ops/snapshot.ts';
import type { Bucket } from '../store/ops/tallies.ts';
import { acknowledgementOf, idOf, readAcknowledgements } from '../engine/acknowledgements.ts';
import { checkCommitId } from './commit.ts';
import { failureFindings } from './findings/failures.ts';
import { bareStarts, blockedGroups, deadLetters } from './findings/letters.ts';
import { failedPreloads, lookupsDown, timeoutBudget } from './findings/lookups.ts';
import { paceFindings } from './findings/pace.ts';
import { type FlowView, type DoctorInput, flowViews } from './findings/input.ts';
import { pullFindings } from './findings/pulls.ts';
import { sourceFindings } from './findings/sources.ts';
import { splitsThatFindNothing } from './findings/split.ts';
import { diskFindings, storeFailure } from './findings/store.ts';
import { quote } from './findings/words.ts';
import * as workers from './findings/workers.ts';
import { unprovedFindings } from './unproved.ts';
import { verdictOf, verdictWithout, type Verdict } from './verdict.ts';

const ANSWER_WITHIN_MS = 5 * SECOND;
const HOURLY_COUNTS = ['died', 'received', 'forged'];

type Found = Finding[] | Promise<Finding[]>;
type Check = (input: DoctorInput, requireCommit: string | undefined) => Found;

export interface ExaminerPorts {
  /** The other features' own findings. */
  checks: (() => Promise<Finding[]>)[];
  /** What reconciling has shown of these flows. */
  confirmation: (flows: string[]) => Promise<Text | undefined>;
  config: workers.ConfigFile | undefined;
}

export interface Provenance {
  of: Map<Finding, number>;
  failed: number[];
}

export interface Question {
  /** Leaves out what does not touch this flow. */
  flow?: string | undefined;
  /** Every running process must have code that contains it. */
  requireCommit?: string | undefined;
}

export interface Examination {
  verdict: Verdict;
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
  const ofSource = sourceFindings();
  return [
    ({ engine }) =>
      inTime(() => engine.store.takeLease('doctor', 'doctor', 0)).then(
        () => [],
        (error) => [storeFailure('store-unwritable', error)],
      ),
    ({ engine }) => diskFindings(engine.store),
    workers.noWorker,
    workers.notReceiving,
    workers.missingCommit,
    workers.mixedVersions,
    workers.stuckHandlers,
    workers.removedFlows,
    (input) => workers.staleConfig(input, config),
    eachFlow(({ snapshot }, view) => [...paceFindings(view, snapshot), ...failureFindings(view, snapshot)]),
    eachFlow(pullFindings),
    lookupsDown,
    failedPreloads,
    eachFlow(timeoutBudget),
    blockedGroups,
    eachFlow(deadLetters),
    eachFlow(bareStarts()),
    eachFlow(splitsThatFindNothing()),
    async (input) => {
      const findings: Finding[] = [];
      for (const source of input.engine.sources.values()) findings.push(...(await ofSource(input, source)));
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

/** A finding about a source touches the flows that take from it, and one about Refloat itself touches all. */
function flowsTouched(engine: Engine, { code, flow, flows, subject }: Finding): string[] {
  if (flows ?? flow) return flows ?? [flow as string];
  if (code.startsWith('guard-') || code.startsWith('audit-')) return [];
  const all = [...engine.flows.values()];
  const own = all.filter(({ source, lookups }) => subject && (source?.name === subject || lookups?.[subject]));
  return (own.length > 0 ? own : all).map(({ name }) => name);
}

function completed(engine: Engine, finding: Finding): Finding {
  return {
    ...finding,
    evidence: mapWords(finding.evidence, engine.secrets.redact),
    flows: flowsTouched(engine, finding),
    ...(finding.mark !== undefined && { id: idOf(finding) }),
  };
}

function unfinishedIn({ backlogs }: Snapshot, flows: string[]): number {
  const own = flows.flatMap((flow) => backlogs[flow] ?? []);
  return own.reduce((sum, each) => sum + each.waiting + each.running + each.awaiting + each.openLetters, 0);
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

  async function examine({ flow, requireCommit }: Question): Promise<Examination> {
    const snapshot = await inTime(() => engine.store.snapshot());
    const input = inputOf(engine, snapshot);
    const flows = flow === undefined ? [...engine.flows.keys()] : [flow];
    const provenance: Provenance = { of: new Map(), failed: [] };
    const [acknowledgements, confirmation, found] = await Promise.all([
      inTime(() => readAcknowledgements(engine.store)),
      inTime(() => ports.confirmation(flows)),
      Promise.all(checks.map((check) => run(check, input, requireCommit, provenance.failed))),
    ]);
    found.push(await inTime(() => unprovedFindings(input, found.flat(), acknowledgements)));
    for (const [check, findings] of found.entries())
      for (const finding of findings) provenance.of.set(completed(engine, finding), check);

    const asked = [...provenance.of.keys()].filter((finding) => flow === undefined || finding.flows?.includes(flow));
    const verdict = verdictOf({
      name: engine.name ?? null,
      at: snapshot.now,
      findings: asked.filter((finding) => !acknowledgementOf(finding, acknowledgements)),
      acknowledged: asked.flatMap((finding) => acknowledgementOf(finding, acknowledgements) ?? []),
      unfinished: unfinishedIn(snapshot, flows),
      confirmation,
    });
    return { verdict, snapshot, failure: undefined, checks: provenance };
  }

  return async (question: Question = {}): Promise<Examination> => {
    if (question.requireCommit !== undefined) checkCommitId(question.requireCommit);
    return examine(question).catch((failure: unknown) => {
      const finding = completed(engine, storeFailure('store-down', failure));
      const verdict = verdictWithout(finding, engine.name ?? null, engine.clock.now());
      return { verdict, snapshot: undefined, failure, checks: { of: new Map(), failed: [] } };
    });
  };
}
