import { JOB_STATES } from '../core/job.ts';
import type { Worded } from '../core/sentences/index.ts';
import { formatDuration, plural } from '../core/units.ts';
import { type FlowStatus, type HoldStatus, RELAY_PREFIX, type SourceStatus, type Status } from '../engine/status.ts';
import type { Verdict } from '../library/types.ts';
import { verdictText } from './doctor-text.ts';
import { dim, plain, red, table, yellow } from './text.ts';

function holdText(flow: string, { name, since, who, reason }: Worded<HoldStatus>, now: number): string {
  const why = reason ? `: ${plain(reason).slice(0, 160)}` : '';
  const age = formatDuration(Math.max(0, now - since));
  if (name === 'retry-after') return `${flow} has waited for ${age}${why}`;
  if (name === 'breaker') return `${flow} has been held for ${age} because its destination is failing${why}`;
  const command = { person: 'resume', restore: 'recover' }[name];
  const next = command ? dim(`  refloat ${command} ${flow}`) : '';
  return `${flow} has been paused for ${age} by ${plain(who ?? name)}${name === 'person' ? '' : ` (${name})`}${why}${next}`;
}

function flowNotes(flow: string, status: Worded<FlowStatus>, now: number): string[] {
  const { openLetters, conflicts, holds, isConfigured } = status;
  return [
    ...holds.map((hold) => yellow(holdText(flow, hold, now))),
    openLetters > 0
      ? `${red(`${flow} has ${plural(openLetters, 'open dead letter')}`)}${dim(`  refloat dead groups ${flow}`)}`
      : '',
    conflicts > 0
      ? `${flow} has ${plural(conflicts, 'duplicate')} with other content${dim(`  refloat jobs list ${flow} --state conflict`)}`
      : '',
    isConfigured
      ? ''
      : yellow(`${flow} is no longer in the config. Its jobs are kept, and run again if it comes back.`),
  ];
}

function sourceNote(source: string, { forged, tooLarge, unstored }: Worded<SourceStatus>): string {
  const refusals = [
    forged > 0 && `${forged} with a bad signature (401)`,
    tooLarge > 0 && `${tooLarge} too large (413)`,
    unstored > 0 && `${unstored} not stored (503)`,
  ];
  return refusals.some(Boolean) ? `${source} refused ${refusals.filter(Boolean).join(', ')}` : '';
}

export function statusText(
  { at, flows, relays, sources, workers }: Worded<Status>,
  relayTable: string,
  verdict: Verdict | undefined,
): string {
  const all = Object.entries(flows);
  const duration = (ms: number | null) => (ms === null ? '-' : formatDuration(ms));
  const rare = ['awaiting', 'filtered', 'superseded'];
  const counts = [...JOB_STATES, 'duplicates' as const].filter(
    (name) => !rare.includes(name) || all.some(([, flow]) => flow[name] > 0),
  );
  const rows = all.map(([name, flow]) => [
    name,
    ...counts.map((count) => flow[count]),
    flow.inPerSecond,
    flow.outPerSecond,
    duration(flow.oldestAgeMs),
    duration(flow.drainsInMs),
  ]);
  const notes = [
    ...all.flatMap(([name, flow]) => flowNotes(name, flow, at)),
    ...Object.entries(relays).flatMap(([name, relay]) => flowNotes(RELAY_PREFIX + name, relay, at)),
    ...Object.entries(sources).map(([name, source]) => sourceNote(name, source)),
    workers.length === 0
      ? `${yellow('Refloat is not running.')}${dim('  refloat serve')}`
      : dim(`${plural(workers.length, 'process', 'processes')} running.`),
    dim('These are only counts. `refloat doctor` says whether anything is wrong.'),
  ];
  const counted = rows.length > 0 ? table(['flow', ...counts, 'in/s', 'out/s', 'oldest', 'drains in'], rows) : '';
  return [counted, relayTable, verdict ? verdictText(verdict) : notes.filter(Boolean).join('\n')]
    .filter(Boolean)
    .join('\n\n');
}
