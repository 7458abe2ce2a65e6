import type { Finding } from '../../core/finding.ts';
import { formatDuration, plural } from '../../core/units.ts';
import { LOOKUP_REPORT, type LookupOutage, lookupsOf } from '../../engine/lookups/index.ts';
import { liveWorkers, recentCounts } from '../../engine/status.ts';
import { timeUseOf } from '../time-use.ts';
import type { FlowView, DoctorInput } from './input.ts';
import { ago, prose, sentence } from './words.ts';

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
      evidence: prose(
        `The look-up "${name}" has been down for ${ago(snapshot.now, outage.since)}: ${sentence(outage.reason)}`,
        `${failed} of ${plural(requests, 'request')} failed in the last minute.`,
      ),
      advice: parts.fallback
        ? 'Mend its source. Until then jobs go out with the fallback, and those in `latest` mode are synced again afterwards.'
        : 'Mend its source. Jobs that need it cannot go out until then, unless it is given a `fallback`.',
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
      evidence: prose(
        `The look-up "${name}" could not be preloaded: ${sentence(failure)}`,
        loaded
          ? `Its snapshot of ${plural(loaded.records, 'record')} is ${ago(snapshot.now, loaded.at)} old.`
          : 'It has 0 records so far.',
      ),
      advice: 'Mend its source or its `preload` settings. It is tried again by itself.',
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
  const each = used.map(({ name, budgetMs }) => `${name} ${formatDuration(budgetMs)}`).join(', ');
  return [
    {
      code: 'timeout-budget',
      severity: counts.failed ? 'warning' : 'notice',
      flow: flow.name,
      evidence: `With their fallbacks, its look-ups may take ${formatDuration(worstMs)} (${each}), and an attempt has ${formatDuration(timeoutMs)}.`,
      advice: 'Lower `timeout` on the look-ups, so that a slow one fails or falls back before the attempt is cut off.',
    },
  ];
}
