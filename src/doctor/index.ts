import { codeOf, RefloatError, textOf } from '../core/errors.ts';
import type { Finding } from '../core/finding.ts';
import { isRecord } from '../core/json.ts';
import type { Call } from '../core/ports/runtime.ts';
import { mapWords, paragraph, type Text } from '../core/sentences/index.ts';
import { SECOND } from '../core/units.ts';
import { checkFlowName } from '../engine/flows.ts';
import { lookupsOf } from '../engine/lookups/index.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { withCall } from '../io/call.ts';
import { currentUser } from '../io/machine.ts';
import { acknowledge, type Acknowledgement } from '../engine/acknowledgements.ts';
import type { Audit } from './audits.ts';
import type { ExaminerPorts, Question, createExaminer } from './examine.ts';
import { type TimeUse, timeUseOf } from './time-use.ts';
import { startTracing } from './tracing.ts';
import type { Verdict } from './verdict.ts';

export type { Acknowledgement } from '../engine/acknowledgements.ts';
export type { TimeUse } from './time-use.ts';
export type { Answer, Verdict } from './verdict.ts';

const CONNECT_WITHIN_MS = 10 * SECOND;

export interface Connection {
  /** Its place in the config, such as `alerts.ntfy`. */
  name: string;
  ok: boolean;
  /** It cannot be tried without sending something. */
  skipped?: boolean;
  problem?: Text;
}

export interface Doctor {
  /** @internal */
  chores: Chore[];
  /** How things stand: whether anything is wrong, whether anything was lost, and what to do now. */
  verdict(question?: Question): Promise<Verdict>;
  /** Ends a finding that nothing can mend, by its `id`. It refuses if the finding has changed since it had that id. */
  acknowledge(id: string, by?: { who?: string | undefined; reason?: string | undefined }): Promise<Acknowledgement>;
  /** The verdict's findings, worst first. A healthy system gives none, and a store that does not answer gives one. */
  examine(question?: Question): Promise<Finding[]>;
  /** Where each flow's time went over the last minute. */
  timeUse(): Promise<Record<string, TimeUse>>;
  /** The config's `audits`, by name. */
  audits: ReadonlyMap<string, Audit>;
  /** In the Prometheus text format. */
  metrics(): Promise<string>;
  /** Tries the credentials of the notifiers and look-ups. It sends no alert. */
  checkConnections(): Promise<Connection[]>;
}

export type DoctorPorts = ExaminerPorts;

export async function tryConnection(
  engine: Engine,
  name: string,
  part: { checkConnection?(call: Call): Promise<void> },
): Promise<Connection> {
  if (!part.checkConnection) return { name, ok: true, skipped: true };
  try {
    await withCall({ timeoutMs: CONNECT_WITHIN_MS }, async (call) => part.checkConnection?.(call));
    return { name, ok: true };
  } catch (error) {
    const problem = paragraph(textOf(error), error instanceof RefloatError && error.texts.hint);
    if (codeOf(error) === 'not_tried') return { name, ok: true, skipped: true, problem };
    return { name, ok: false, problem: mapWords(problem, engine.secrets.redact) };
  }
}

/** Each part is loaded when it is first needed, and nothing is examined in the background unless `alerts` is set. */
export async function createDoctor(
  engine: Engine,
  sections: { alerts: unknown; audits: unknown },
  ports: DoctorPorts,
): Promise<Doctor> {
  const audits = sections.audits ? (await import('./audits.ts')).scheduleAudits(engine, sections.audits) : undefined;
  const checks = [...ports.checks, ...(audits ? [audits.findings] : [])];
  let examiner: Promise<ReturnType<typeof createExaminer>> | undefined;
  const examine = async (question?: Question) => {
    examiner ??= import('./examine.ts').then((loaded) => loaded.createExaminer(engine, { ...ports, checks }));
    return (await examiner)(question);
  };
  const { alerts } = sections;
  const hasAlerts = isRecord(alerts) && Object.keys(alerts).length > 0;
  const watch = hasAlerts ? await (await import('./alerts/watch.ts')).createWatch(engine, alerts, examine) : undefined;

  return {
    chores: [...(audits?.chores ?? []), ...(watch ? [watch.chore] : []), ...(await startTracing(engine))],
    audits: audits?.onDemand ?? new Map(),
    async verdict(question) {
      if (question?.flow !== undefined) await checkFlowName(engine, question.flow);
      return (await examine(question)).verdict;
    },
    examine: async (question) => (await examine(question)).verdict.findings,
    async acknowledge(id, { who = currentUser(), reason } = {}) {
      return acknowledge(engine.store, (await examine()).verdict.findings, id, { who, reason });
    },
    async timeUse() {
      const snapshot = await engine.store.snapshot();
      return Object.fromEntries([...engine.flows.keys()].map((flow) => [flow, timeUseOf(snapshot, flow)]));
    },
    metrics: async () => (await import('./metrics.ts')).renderMetrics(engine, await examine()),
    checkConnections() {
      const notifiers = [...(watch?.postman.notifiers ?? [])];
      const sources = [...lookupsOf(engine).values()].flatMap((lookup) => lookup.connections());
      return Promise.all([
        ...notifiers.map(([name, notifier]) => tryConnection(engine, `alerts.${name}`, notifier)),
        ...sources.flatMap(([name, source]) => (source ? tryConnection(engine, `lookups.${name}`, source) : [])),
      ]);
    },
  };
}
