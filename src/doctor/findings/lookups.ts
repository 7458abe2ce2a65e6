import type { Finding } from '../../core/finding.ts';
import { paragraph, say } from '../../core/sentences/index.ts';
import { formatDuration } from '../../core/units.ts';
import { LOOKUP_REPORT, type LookupOutage, lookupsOf } from '../../engine/lookups/index.ts';
import { liveWorkers, recentCounts } from '../../engine/status.ts';
import { timeUseOf } from '../time-use.ts';
import type { FlowView, DoctorInput } from './input.ts';
import { ago, quote } from './words.ts';

export function lookupsDown({ engine, snapshot }: DoctorInput): Finding[] {
  const outages = liveWorkers(snapshot).flatMap(({ extras }) => (extras?.[LOOKUP_REPORT] ?? []) as LookupOutage[]);
  return [...lookupsOf(engine).values()].flatMap(({ name, parts }) => {
    const outage = outages.find(({ lookup }) => lookup === name);
    if (!outage) return [];
    const { failed = 0, requests = 0 } = recentCounts(snapshot, `lookup:${name}`).counts;
    return {
      code: 'lookup-down',
      severity: 'warning',
      flow: null,
      subject: name,
      evidence: paragraph(
        say('doctor.lookupDown', { name, ms: ago(snapshot.now, outage.since), reason: quote(outage.reason) }),
        say('doctor.lookupDown.requests', { failed, requests }),
      ),
      advice: say(parts.fallback ? 'doctor.lookupDown.fallback' : 'doctor.lookupDown.noFallback'),
    };
  });
}

export async function failedPreloads({ engine, snapshot }: DoctorInput): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { name, parts } of lookupsOf(engine).values()) {
    const { failure, loaded } = (await parts.preload?.state()) ?? {};
    if (failure === undefined) continue;
    findings.push({
      code: 'preload-failed',
      severity: 'warning',
      flow: null,
      subject: name,
      evidence: paragraph(
        say('doctor.preloadFailed', { name, reason: quote(failure) }),
        loaded
          ? say('doctor.preloadFailed.snapshot', { records: loaded.records, ms: ago(snapshot.now, loaded.at) })
          : say('doctor.preloadFailed.empty'),
      ),
      advice: say('doctor.preloadFailed.advice'),
    });
  }
  return findings;
}

/** A transform's look-ups run side by side. A handler's are known only from its attempts, and may run in turn. */
export function timeoutBudget({ engine, snapshot }: DoctorInput, { flow, counts }: FlowView): Finding[] {
  const labels = timeUseOf(snapshot, flow.name).parts.map(({ label }) => label);
  const used = [...lookupsOf(engine).values()].filter(({ name }) => labels.includes(`lookup:${name}`));
  const budgets = used.map(({ budgetMs }) => budgetMs);
  const worstMs = flow.lookups ? Math.max(0, ...budgets) : budgets.reduce((sum, ms) => sum + ms, 0);
  const { timeoutMs } = flow.destination.policy;
  if (worstMs < timeoutMs) return [];
  const each = used.map(({ name, budgetMs }) => `${name} ${formatDuration(budgetMs)}`);
  return [
    {
      code: 'timeout-budget',
      severity: counts.failed ? 'warning' : 'notice',
      flow: flow.name,
      evidence: say('doctor.timeoutBudget', { ms: worstMs, each, timeoutMs }),
      advice: say('doctor.timeoutBudget.advice'),
    },
  ];
}
