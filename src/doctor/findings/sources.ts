import type { Finding } from '../../core/finding.ts';
import { paragraph, say, type Sentence } from '../../core/sentences/index.ts';
import { DAY, HOUR, MINUTE } from '../../core/units.ts';
import type { Source } from '../../engine/model.ts';
import { liveWorkers, recentCounts } from '../../engine/status.ts';
import { type Bucket, SPANS } from '../../store/ops/tallies.ts';
import { type DoctorInput, sumOf } from './input.ts';
import { ago } from './words.ts';

const LEAST_FORGED = 3;
const LEAST_SILENCE_MS = HOUR;
const HISTORY = { readMs: 35 * DAY, leastMs: DAY, leastBuckets: 20, keptMs: 10 * MINUTE };
/** How many times its longest gap a source may stay silent. Under a week of history may hold no weekend. */
const GAPS = { week: 2, less: 5 };

/** Junk among authentic events is not a finding. A wrong secret refuses every event from some moment on. */
async function signaturesFailing(input: DoctorInput, { name }: Source): Promise<Finding[]> {
  const { snapshot } = input;
  const scope = `source:${name}`;
  const total = snapshot.totals[scope] ?? {};
  if (!total.forged) return [];
  const hour = await input.lastHour(scope);
  const sinceAuthentic = sumOf(hour.slice(hour.findLastIndex(({ counts }) => counts.received) + 1), 'forged');
  const { forged = 0, received = 0 } = recentCounts(snapshot, scope).counts;
  const isRefusingAll = sinceAuthentic >= (total.received ? LEAST_FORGED : 1);
  if (!isRefusingAll && forged < Math.max(LEAST_FORGED, received)) return [];
  return [
    {
      code: 'signatures-failing',
      severity: isRefusingAll ? 'critical' : 'warning',
      flow: null,
      subject: name,
      evidence: say('doctor.forged', {
        source: name,
        refused: sumOf(hour, 'forged'),
        accepted: sumOf(hour, 'received'),
      }),
      advice: say('doctor.forged.advice'),
    },
  ];
}

async function eventsRefused(input: DoctorInput, { name, maxBodyBytes }: Source): Promise<Finding[]> {
  const scope = `source:${name}`;
  const total = input.snapshot.totals[scope] ?? {};
  if (!total.tooLarge && !total.unstored) return [];
  const hour = await input.lastHour(scope);
  const tooLarge = sumOf(hour, 'tooLarge');
  const unstored = sumOf(hour, 'unstored');
  if (tooLarge + unstored === 0) return [];
  return [
    {
      code: 'events-refused',
      severity: 'warning',
      flow: null,
      subject: name,
      evidence: paragraph(
        tooLarge > 0 && say('doctor.tooLarge', { source: name, requests: tooLarge, bytes: maxBodyBytes }),
        unstored > 0 && say('doctor.unstored', { source: name, events: unstored }),
      ),
      advice: paragraph(tooLarge > 0 && say('doctor.tooLarge.advice'), say('doctor.refused.advice')),
    },
  ];
}

export async function refusalFindings(input: DoctorInput, source: Source): Promise<Finding[]> {
  return [...(await signaturesFailing(input, source)), ...(await eventsRefused(input, source))];
}

/** From the last minute's counts, or else the newest job, which an index gives at once. A job that reconciling filed is no sign of life. */
async function lastEventAt({ engine, snapshot }: DoctorInput, source: Source): Promise<number | undefined> {
  const heard = snapshot.recent.findLast(({ scope, counts }) => scope === `source:${source.name}` && counts.received);
  if (heard) return heard.at + SPANS.fine;
  const flows = [...engine.flows.values()].filter((flow) => flow.source === source);
  const pages = await Promise.all(flows.map(({ name }) => engine.store.listJobs({ flow: name, limit: 1 })));
  const times = pages.flatMap(({ items }) =>
    items.filter(({ doubt }) => doubt !== 'filed').map((job) => job.receivedAt),
  );
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The silence that would be out of character, or undefined if there is too little history to say. */
function rhythmOf(times: number[]): { longestGapMs: number; allowedMs: number } | undefined {
  const spanMs = (times.at(-1) ?? 0) - (times[0] ?? 0);
  if (times.length < HISTORY.leastBuckets || spanMs < HISTORY.leastMs) return undefined;
  const longestGapMs = times.reduce((longest, at, index) => Math.max(longest, at - (times[index - 1] ?? at)), 0);
  const allowedMs = longestGapMs * (spanMs >= 7 * DAY ? GAPS.week : GAPS.less);
  return { longestGapMs, allowedMs: Math.max(LEAST_SILENCE_MS, allowedMs) };
}

/** Keeps the history for a while, since it is the longest read that the doctor makes. */
export function silentSources() {
  let history: { at: number; buckets: Bucket[] } | undefined;

  async function activeTimes({ engine, snapshot: { now } }: DoctorInput, { name }: Source): Promise<number[]> {
    if (!history || Math.abs(now - history.at) > HISTORY.keptMs) {
      const buckets = await engine.store.series({ span: 'coarse', from: now - HISTORY.readMs, names: ['received'] });
      history = { at: now, buckets };
    }
    return history.buckets.filter(({ scope }) => scope === `source:${name}`).map(({ at }) => at);
  }

  async function describeSilence(input: DoctorInput, source: Source): Promise<Sentence | undefined> {
    const { snapshot } = input;
    const { now } = snapshot;
    const { name, silenceMs } = source;
    const lastAt = await lastEventAt(input, source);
    if (now - (lastAt ?? 0) <= (silenceMs ?? LEAST_SILENCE_MS)) return undefined;
    // Duplicates make no job, so the counts may know of a later event.
    const heard = (await input.lastHour(`source:${name}`)).findLast(({ counts }) => counts.received);
    const times = await activeTimes(input, source);
    const ends = [lastAt, heard && heard.at + SPANS.fine, heard ? undefined : times.at(-1)].filter(
      (at) => at !== undefined,
    );
    const since =
      ends.length > 0 ? Math.max(...ends) : Math.min(now, ...liveWorkers(snapshot).map((each) => each.startedAt));
    const silent = { source: name, ms: ago(now, since) };
    if (silenceMs !== undefined)
      return now - since > silenceMs ? say('doctor.silentPastLimit', { ...silent, limitMs: silenceMs }) : undefined;
    const rhythm = rhythmOf(times);
    return rhythm && now - since > rhythm.allowedMs
      ? say('doctor.silentPastHabit', { ...silent, gapMs: rhythm.longestGapMs })
      : undefined;
  }

  return async (input: DoctorInput, source: Source): Promise<Finding[]> => {
    const hasHistory = input.snapshot.totals[`source:${source.name}`]?.received !== undefined;
    if (source.silenceMs === 0 || (source.silenceMs === undefined && !hasHistory)) return [];
    const evidence = await describeSilence(input, source);
    if (evidence === undefined) return [];
    const advice = say('doctor.silent.advice');
    return [{ code: 'source-silent', severity: 'warning', flow: null, subject: source.name, evidence, advice }];
  };
}
