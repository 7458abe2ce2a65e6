import type { Finding } from '../../core/finding.ts';
import { paragraph, say, type Sentence } from '../../core/sentences/index.ts';
import { LEAST_FORGED } from '../../core/signature.ts';
import { DAY, HOUR, MINUTE } from '../../core/units.ts';
import { senderErrorsOf } from '../../engine/intake/sender-errors.ts';
import type { Source } from '../../engine/model.ts';
import { liveWorkers, recentCounts } from '../../engine/status.ts';
import { type Bucket, SPANS } from '../../store/ops/tallies.ts';
import { type DoctorInput, sumOf } from './input.ts';
import { ago } from './words.ts';

const LEAST_SILENCE_MS = HOUR;
const HISTORY = { readMs: 35 * DAY, leastMs: DAY, leastBuckets: 20, keptMs: 10 * MINUTE };
/** How many times its longest gap a source may stay silent. Under a week of history may hold no weekend. */
const GAPS = { week: 2, less: 5 };

/** A source's arrivals and refusals, by the five minutes. */
type History = () => Promise<Bucket[]>;

const sinceAuthentic = (buckets: Bucket[]) => buckets.slice(buckets.findLastIndex(({ counts }) => counts.received) + 1);

/** Junk among authentic events is not a finding. A wrong secret refuses every event from some moment on. */
async function signaturesFailing(input: DoctorInput, { name }: Source, history: History): Promise<Finding[]> {
  const { snapshot } = input;
  const scope = `source:${name}`;
  const total = snapshot.totals[scope] ?? {};
  if (!total.forged) return [];
  const hour = await input.lastHour(scope);
  const older = sumOf(hour, 'received') > 0 ? [] : await history();
  const inARow = total.received
    ? Math.max(sumOf(sinceAuthentic(hour), 'forged'), sumOf(sinceAuthentic(older), 'forged'))
    : total.forged;
  const { forged = 0, received = 0 } = recentCounts(snapshot, scope).counts;
  const isRefusingAll = inARow >= (total.received ? LEAST_FORGED : 1);
  if (!isRefusingAll && forged < Math.max(LEAST_FORGED, received)) return [];
  return [
    {
      code: 'signatures-failing',
      severity: isRefusingAll ? 'critical' : 'warning',
      flow: null,
      subject: name,
      loss: 'ongoing',
      mark: total.forged,
      evidence: isRefusingAll
        ? say('doctor.forgedInARow', { source: name, refused: inARow })
        : say('doctor.forged', { source: name, refused: sumOf(hour, 'forged'), accepted: sumOf(hour, 'received') }),
      advice: say('doctor.forged.advice'),
    },
  ];
}

async function senderErrors({ engine }: DoctorInput, source: Source): Promise<Finding[]> {
  const errors = await senderErrorsOf(engine, source);
  if (errors.length === 0) return [];
  return [
    {
      code: 'sender-errors',
      severity: 'critical',
      flow: null,
      subject: source.name,
      loss: 'ongoing',
      mark: Math.max(...errors.map(({ at }) => at)),
      evidence: paragraph(
        ...errors.map(({ topic, problem }) => say('sender.errors', { source: source.name, topic, problem })),
      ),
      advice: paragraph(...errors.map(({ advice }) => advice)),
    },
  ];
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

/** When Refloat first ran, so that a restart does not start a silence afresh. */
async function firstStart({ engine, snapshot }: DoctorInput): Promise<number> {
  const [first] = await engine.store.listRecords('uptime', { limit: 1 });
  return Math.min(first?.data.from ?? snapshot.now, ...liveWorkers(snapshot).map((each) => each.startedAt));
}

async function describeSilence(input: DoctorInput, source: Source, history: History): Promise<Sentence | undefined> {
  const { now } = input.snapshot;
  const { name, silenceMs } = source;
  const lastAt = await lastEventAt(input, source);
  if (now - (lastAt ?? 0) <= (silenceMs ?? LEAST_SILENCE_MS)) return undefined;
  // Duplicates make no job, so the counts may know of a later event.
  const heard = (await input.lastHour(`source:${name}`)).findLast(({ counts }) => counts.received);
  const times = (await history()).filter(({ counts }) => counts.received).map(({ at }) => at);
  const ends = [lastAt, heard ? heard.at + SPANS.fine : times.at(-1)].filter((at) => at !== undefined);
  const since = ends.length > 0 ? Math.max(...ends) : await firstStart(input);
  const silent = { source: name, ms: ago(now, since) };
  if (silenceMs !== undefined)
    return now - since > silenceMs ? say('doctor.silentPastLimit', { ...silent, limitMs: silenceMs }) : undefined;
  const rhythm = rhythmOf(times);
  return rhythm && now - since > rhythm.allowedMs
    ? say('doctor.silentPastHabit', { ...silent, gapMs: rhythm.longestGapMs })
    : undefined;
}

async function silence(input: DoctorInput, source: Source, history: History): Promise<Finding[]> {
  const hasHistory = input.snapshot.totals[`source:${source.name}`]?.received !== undefined;
  if (source.silenceMs === 0 || (source.silenceMs === undefined && !hasHistory)) return [];
  const evidence = await describeSilence(input, source, history);
  if (evidence === undefined) return [];
  const advice = say('doctor.silent.advice');
  return [{ code: 'source-silent', severity: 'warning', flow: null, subject: source.name, evidence, advice }];
}

/** Keeps the history for a while, since it is the longest read that the doctor makes. */
export function sourceFindings() {
  let kept: { at: number; buckets: Bucket[] } | undefined;

  async function historyOf({ engine, snapshot: { now } }: DoctorInput, { name }: Source): Promise<Bucket[]> {
    if (!kept || Math.abs(now - kept.at) > HISTORY.keptMs) {
      const query = { span: 'coarse', from: now - HISTORY.readMs } as const;
      kept = { at: now, buckets: await engine.store.series({ ...query, names: ['received', 'forged'] }) };
    }
    return kept.buckets.filter(({ scope }) => scope === `source:${name}`);
  }

  return async (input: DoctorInput, source: Source): Promise<Finding[]> => {
    const history = () => historyOf(input, source);
    return [
      ...(await signaturesFailing(input, source, history)),
      ...(await senderErrors(input, source)),
      ...(await silence(input, source, history)),
    ];
  };
}
