import type { Finding } from '../core/finding.ts';
import { paragraph, say, type Text } from '../core/sentences/index.ts';
import { HOUR, MINUTE, formatDuration } from '../core/units.ts';
import { readAcknowledgements, topicOf } from '../engine/acknowledgements.ts';
import type { Engine, Source } from '../engine/model.ts';
import { INCIDENT_HOLD } from '../store/ops/claim.ts';
import { UNREAD } from '../store/ops/differences.ts';
import type { FlowContext } from './flow-context.ts';
import { gapFindings } from './gaps/findings.ts';
import { hookFailureOf, hookStateOf } from './hooks.ts';
import { inStepFindings } from './in-step/findings.ts';
import { leftInIncident, openIncident, openIncidents } from './incident/proposal.ts';
import { laterStateFindings } from './later-states.ts';
import { pollStateOf } from './poll.ts';
import { countOpen } from './reconcile/open-differences.ts';
import { isUnfinishedRun } from './reconcile/runs.ts';
import { coverageOf } from './reconcile/schedule.ts';
import type { DifferenceKind, Run } from './reconcile/types.ts';
import { newestRecords } from './records.ts';
import { holdsOn } from './replay/watch.ts';
import { canBeRead, flowsOf } from './settings.ts';

const FAILED_POLLS = 3;
const FAILED_INSPECTIONS = 3;
const FORGOTTEN_INCIDENT_MS = HOUR;

async function flowFindings(context: FlowContext, now: number): Promise<Finding[]> {
  const { engine, settings } = context;
  const flow = context.flow.name;
  const findings: Finding[] = [];
  const warn = (code: string, evidence: Text, advice: Text) =>
    findings.push({ code, severity: 'warning', flow, evidence, advice });
  const [coverage, runs, incident] = await Promise.all([
    coverageOf(context),
    newestRecords(engine, 'run', flow, 5),
    openIncident(engine, flow),
  ]);

  const { everyMs, marginMs } = settings;
  if (
    everyMs &&
    coverage &&
    now - coverage.until > everyMs * 1.5 + Math.min(marginMs, everyMs) + Math.min(MINUTE, everyMs)
  ) {
    const span = formatDuration(now - coverage.until);
    warn(
      'reconcile-overdue',
      say('reconcile.overdue', { span, flow, period: formatDuration(everyMs) }),
      say('reconcile.overdueAdvice', { flow }),
    );
  }
  if (incident) {
    const isHeld = (await holdsOn(context)).includes(INCIDENT_HOLD);
    const held = say(isHeld ? 'incident.forgotten' : 'incident.openUnheld', {
      owner: incident.owner,
      flow,
      span: formatDuration(now - incident.openedAt),
    });
    const severity = now - incident.openedAt < FORGOTTEN_INCIDENT_MS ? 'notice' : 'warning';
    const evidence = paragraph(held, incident.stop?.reason);
    return [
      ...findings,
      {
        code: 'incident-open',
        severity,
        flow,
        subject: incident.id,
        evidence,
        advice: say('incident.forgottenAdvice', { flow }),
      },
    ];
  }
  const run = runs.find((each) => !isUnfinishedRun(each));
  if (run?.problem && run.who === 'schedule') {
    warn(
      'reconcile-incomplete',
      say('reconcile.incomplete', { flow, problem: run.problem.message }),
      run.problem.hint ?? say('reconcile.incompleteAdvice'),
    );
  }
  // What a dead letter stands for shows as that.
  const open = (await countOpen(engine, flow)).filter(({ kind, unattended }) => kind !== UNREAD && unattended > 0);
  if (open.length > 0) {
    const parts = open.map(({ kind, unattended: count }) => say(`counts.${kind as DifferenceKind}`, { count }));
    findings.push({
      code: 'reconcile-differences',
      severity: 'warning',
      flow,
      loss: open.some(({ kind }) => kind === 'missing') ? 'findable' : undefined,
      evidence: say('reconcile.stillOpen', { flow, parts }),
      advice: say('reconcile.stillOpenAdvice', { flow, needsAll: open.some(({ kind }) => kind === 'unexpected') }),
    });
  }
  return findings;
}

async function sourceFindings(engine: Engine, source: Source, now: number): Promise<Finding[]> {
  const findings: Finding[] = [];
  const flows = flowsOf(engine, source).map(({ name }) => name);
  const about = { flow: flows[0] ?? null, flows, subject: source.name };
  const { failing } = (source.poll ? await pollStateOf(engine, source) : undefined) ?? {};
  if (failing && failing.times >= FAILED_POLLS) {
    findings.push({
      code: 'poll-failing',
      severity: 'warning',
      ...about,
      evidence: say('poll.failing', {
        times: failing.times,
        source: source.name,
        span: formatDuration(now - failing.since),
        problem: failing.message,
      }),
      advice: failing.hint ?? say('poll.failingAdvice'),
    });
  }
  const hook = source.reader?.hook && (await hookStateOf(engine, source));
  if (hook && hook.state !== 'active') {
    findings.push({
      code: `hook-${hook.state}`,
      severity: 'critical',
      loss: 'ongoing',
      ...about,
      evidence: say('hook.off', { source: source.name, detail: hook.detail }),
      advice: say('hook.offAdvice', { flow: about.flow ?? '' }),
    });
  }
  const unasked = source.reader?.hook && (await hookFailureOf(engine, source));
  if (unasked && unasked.times >= FAILED_INSPECTIONS) {
    findings.push({
      code: 'hook-unchecked',
      severity: 'warning',
      ...about,
      evidence: say('hook.unchecked', { source: source.name, times: unasked.times, problem: unasked.message }),
      advice: unasked.hint ?? say('hook.uncheckedAdvice'),
    });
  }
  return findings;
}

async function leftBehindFindings(engine: Engine, now: number): Promise<Finding[]> {
  return (await openIncidents(engine, await leftInIncident(engine))).map(({ id, flow, owner, openedAt }) => ({
    code: 'incident-open',
    severity: 'warning',
    flow,
    subject: id,
    evidence: say('incident.forgotten', { owner, flow, span: formatDuration(now - openedAt) }),
    advice: say('incident.flowLeft', { flow }),
  }));
}

/** It reads only the store, so that it can be asked often. */
export async function findings(engine: Engine, contexts: FlowContext[]): Promise<Finding[]> {
  const now = await engine.store.now();
  const acknowledgements = await readAcknowledgements(engine.store);
  const markOf = ({ flow }: FlowContext) => acknowledgements.get(topicOf({ code: 'conflicts', flow: flow.name }))?.mark;
  const found = await Promise.all([
    gapFindings(engine, contexts, now),
    leftBehindFindings(engine, now),
    ...contexts.map((context) => laterStateFindings(context, markOf(context))),
    ...contexts.map((context) => flowFindings(context, now)),
    ...contexts.map(inStepFindings),
    ...[...engine.sources.values()].map((source) => sourceFindings(engine, source, now)),
  ]);
  return found.flat();
}

/** One flow's run says nothing of another's, so the oldest counts, and only once each has been compared. */
export async function confirmation(engine: Engine, contexts: FlowContext[]): Promise<Text | undefined> {
  const fed = contexts.filter(({ flow }) => flow.source);
  if (fed.length === 0) return undefined;
  const latest = await Promise.all(fed.map(({ flow }) => newestRecords(engine, 'run', flow.name, 5)));
  const isWhole = ({ complete, verified, sourceListed }: Run) => complete && verified && sourceListed;
  const times = latest.flatMap((runs) => runs.find(isWhole)?.endedAt ?? []);
  if (times.length < fed.length) return say('verdict.notYetConfirmed');
  return say('verdict.lastReconciled', { ms: Math.max(0, (await engine.store.now()) - Math.min(...times)) });
}

/** Weak spots in the set-up. */
export function advice(engine: Engine, contexts: FlowContext[]): Finding[] {
  const found: Finding[] = [];
  for (const source of engine.sources.values()) {
    const about = { severity: 'warning', flow: null, subject: source.name } as const;
    if (!source.reader) {
      const retries =
        source.retriesForMs > 0
          ? say('hook.givesUp', { period: formatDuration(source.retriesForMs) })
          : say('hook.neverRetries');
      found.push({
        code: 'can-lose-events',
        ...about,
        evidence: paragraph(say('hook.canLose', { source: source.name, retries }), source.sender?.disablesHook),
        advice: paragraph(say('hook.giveList'), source.retriesForMs === 0 && say('hook.sayRetries')),
      });
    } else if (!source.sender && !source.poll) {
      found.push({
        code: 'never-read',
        ...about,
        evidence: say('poll.never', { source: source.name }),
        advice: say('poll.neverAdvice'),
      });
    }
  }
  for (const { flow, settings } of contexts) {
    if (settings.everyMs || !flow.source) continue;
    const needs = [
      !flow.source.reader && say('reconcile.needsList', { source: flow.source.name }),
      !canBeRead(flow) && say('reconcile.needsRead', { destination: flow.destination.name }),
    ].filter((need) => need !== false);
    found.push({
      code: 'never-reconciled',
      severity: 'warning',
      flow: flow.name,
      evidence: say('reconcile.never', { flow: flow.name }),
      advice: needs.length > 0 ? say('reconcile.add', { needs }) : say('reconcile.setEvery'),
    });
  }
  return found;
}
