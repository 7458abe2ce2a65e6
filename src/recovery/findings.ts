import type { Finding } from '../core/finding.ts';
import { describeTime } from '../core/time.ts';
import { HOUR, MINUTE, formatDuration, plural } from '../core/units.ts';
import type { Engine, Source } from '../engine/model.ts';
import { hookFailureOf, hookStateOf } from './hooks.ts';
import { openIncident } from './incident/proposal.ts';
import { countsText } from './incident/wording.ts';
import { LOOK_BACK_MS } from './losses.ts';
import { pollStateOf } from './poll.ts';
import { UNFINISHED_RUN } from './reconcile/index.ts';
import { coverageOf } from './reconcile/schedule.ts';
import { canBeRead, flowsOf } from './settings.ts';
import { type Subject, newestRecords } from './subject.ts';
import type { Run } from './types.ts';

const FAILED_POLLS = 3;
const FAILED_INSPECTIONS = 3;
const FORGOTTEN_INCIDENT_MS = HOUR;

async function flowFindings(subject: Subject, now: number): Promise<Finding[]> {
  const { engine, settings } = subject;
  const flow = subject.flow.name;
  const findings: Finding[] = [];
  const warn = (code: string, evidence: string, advice: string) =>
    findings.push({ code, severity: 'warning', flow, evidence, advice });
  const [coverage, runs, incident] = await Promise.all([
    coverageOf(subject),
    newestRecords<Run>(engine, 'run', flow, 5),
    openIncident(engine, flow),
  ]);

  const { everyMs, marginMs } = settings;
  if (
    everyMs &&
    coverage &&
    now - coverage.until > everyMs * 1.5 + Math.min(marginMs, everyMs) + Math.min(MINUTE, everyMs)
  ) {
    const age = formatDuration(now - coverage.until);
    warn(
      'reconcile-overdue',
      `The last ${age} of ${flow} have not been reconciled, though that is due every ${formatDuration(everyMs)}.`,
      `See why with: refloat reconcile ${flow}`,
    );
  }
  if (incident) {
    if (now - incident.openedAt < FORGOTTEN_INCIDENT_MS) return findings;
    const evidence = `${incident.owner}'s incident has held ${flow} for ${formatDuration(now - incident.openedAt)}. ${incident.stop?.reason ?? ''}`;
    warn('incident-open', evidence.trim(), `Carry on with: refloat recover ${flow}`);
    return findings;
  }
  const run = runs.find(({ problem }) => problem?.message !== UNFINISHED_RUN);
  if (run?.problem && run.who === 'schedule') {
    warn(
      'reconcile-incomplete',
      `Reconciling ${flow} could not finish. ${run.problem.message}`,
      run.problem.hint ?? 'It is tried again by itself. Check that both ends can be read.',
    );
  }
  // What was filed shows as dead letters, and clears when they do.
  const filed =
    run && !run.isDryRun ? run.counts.missing + (subject.flow.policy.mode === 'latest' ? run.counts.mismatched : 0) : 0;
  if (run && run.unexplained > filed) {
    warn(
      'reconcile-differences',
      `The last reconciliation of ${flow} found ${countsText(run)}.`,
      `Correct or explain each: refloat reconcile ${flow} --last`,
    );
  }
  return findings;
}

async function sourceFindings(engine: Engine, source: Source, now: number): Promise<Finding[]> {
  const findings: Finding[] = [];
  const about = { flow: flowsOf(engine, source)[0]?.name ?? null, subject: source.name };
  const { failing, gaps } = (source.poll ? await pollStateOf(engine, source) : undefined) ?? {};
  const gap = gaps?.findLast(({ at }) => now - at < LOOK_BACK_MS);
  if (gap && !source.sender) {
    const [from, to] = [gap.from, gap.to].map((at) => describeTime(at, engine.timezone));
    findings.push({
      code: 'poll-gap',
      severity: 'warning',
      ...about,
      evidence: `${source.name} no longer listed its records from ${from} to ${to} when it was next polled.`,
      advice: `Ask it for an export of that time, and add it with \`refloat add ${about.flow} FILE\`.`,
    });
  }
  if (failing && failing.times >= FAILED_POLLS) {
    findings.push({
      code: 'poll-failing',
      severity: 'warning',
      ...about,
      evidence: `${plural(failing.times, 'poll')} of ${source.name} failed in ${formatDuration(now - failing.since)}. ${failing.message}`,
      advice:
        failing.hint ?? 'Check its `list`. Nothing is skipped: the next poll starts where the last whole one did.',
    });
  }
  const hook = source.reader?.hook && (await hookStateOf(engine, source));
  if (hook && hook.state !== 'active') {
    findings.push({
      code: `hook-${hook.state}`,
      severity: 'critical',
      ...about,
      evidence: `${source.name} no longer sends its events. ${hook.detail}`,
      advice: `Turn it on again and fetch what was missed: refloat recover ${about.flow} --enable-hook`,
    });
  }
  const unasked = source.reader?.hook && (await hookFailureOf(engine, source));
  if (unasked && unasked.times >= FAILED_INSPECTIONS) {
    findings.push({
      code: 'hook-unchecked',
      severity: 'warning',
      ...about,
      evidence: `Asking ${source.name} whether its webhook is on failed ${unasked.times} times in a row. ${unasked.message}`,
      advice: unasked.hint ?? 'Check that the credentials of its `list` may read webhooks.',
    });
  }
  return findings;
}

/** It reads only the store, so that it can be asked often. */
export async function findings(engine: Engine, subjects: Subject[]): Promise<Finding[]> {
  const now = await engine.store.now();
  const found = await Promise.all([
    ...subjects.map((subject) => flowFindings(subject, now)),
    ...[...engine.sources.values()].map((source) => sourceFindings(engine, source, now)),
  ]);
  return found.flat();
}

/** Weak spots in the set-up. */
export function advice(engine: Engine, subjects: Subject[]): Finding[] {
  const found: Finding[] = [];
  for (const source of engine.sources.values()) {
    const about = { severity: 'warning', flow: null, subject: source.name } as const;
    if (!source.reader) {
      const retries =
        source.retriesForMs > 0 ? `gives up after ${formatDuration(source.retriesForMs)}` : 'never retries';
      found.push({
        code: 'can-lose-events',
        ...about,
        evidence:
          `${source.name} ${retries} and cannot be listed, so it can lose events while Refloat is down. ${source.sender?.disablesHook ?? ''}`.trim(),
        advice: `Give it a \`list\`.${source.retriesForMs > 0 ? '' : ' If it does retry, say for how long with `retriesFor`.'}`,
      });
    } else if (!source.sender && !source.poll) {
      found.push({
        code: 'never-read',
        ...about,
        evidence: `${source.name} has no webhook and is not polled, so its records arrive only by reconciling.`,
        advice: 'Add `poll: 5m` to its `list`.',
      });
    }
  }
  for (const { flow, settings } of subjects) {
    if (settings.everyMs || !flow.source) continue;
    const needs = [
      !flow.source.reader && `\`list\` to ${flow.source.name}`,
      !canBeRead(flow) && `\`list\` or \`find\` to ${flow.destination.name}`,
    ].filter(Boolean);
    found.push({
      code: 'never-reconciled',
      severity: 'warning',
      flow: flow.name,
      evidence: `${flow.name} is never reconciled, so nobody would notice an event that did not arrive.`,
      advice: needs.length > 0 ? `Add ${needs.join(', and ')}.` : 'Set `reconcile: {every: 1d}`.',
    });
  }
  return found;
}
