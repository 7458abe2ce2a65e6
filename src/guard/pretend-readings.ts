import { RefloatError } from '../core/errors.ts';
import { HOST_SIGNALS, type Sampling } from '../core/ports/host.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { suggest } from '../core/suggest.ts';
import { MINUTE, SECOND, parseDuration } from '../core/units.ts';
import { withCall } from '../io/call.ts';
import type { Parts } from './parts.ts';
import type { Policy } from './policy.ts';
import { READ_TIMEOUT_MS, type Readings } from './readings.ts';

const USUAL_SCRAPE_MS = 15 * SECOND;
/** No sample can be read in the instant in which it is taken. */
const LEAST_DELAY_MS = 100;

interface Phase {
  /** A signal that is left out is unknown. */
  values: Map<string, { from: number; to: number; isOnMains: boolean }>;
  startsAt: number;
  endsAt: number;
}

/** By signal. One that is absent is measured in the round itself. */
type Samplings = Map<string, Sampling & { everyMs: number }>;

/** Reads `ram=94,cpu=40@5m`. Without a duration it lasts a minute. */
function parsePhase(text: string, policy: Policy, startsAt: number): Phase {
  const refusal = (reason: Text, hint: Text = say('guard.howToWritePhase')) =>
    new RefloatError('invalid_readings', say('guard.about', { subject: `"${text}"`, reason }), { hint });
  const [readings = '', ...duration] = text.split('@');
  const durationMs = duration.length > 0 ? parseDuration(duration.join('@')) : MINUTE;
  if (!durationMs) throw refusal(say('guard.badDuration'));

  const values: Phase['values'] = new Map();
  for (const part of readings.split(',')) {
    const [, signal, from, to = from] =
      /^\s*(\w+)=(?:(\d+(?:\.\d+)?)(?:\.\.(\d+(?:\.\d+)?))?%?|unknown)\s*$/.exec(part) ?? [];
    if (!signal) throw refusal(say('guard.notAReading', { text: part }));
    if (!policy.limits.has(signal)) {
      throw refusal(say('guard.noSuchSignal', { signal }), suggest(signal, [...policy.limits.keys()]));
    }
    const isOnMains = signal === 'battery' && !policy.queries.has(signal) && Number(to) > Number(from);
    if (from) values.set(signal, { from: Number(from), to: Number(to), isOnMains });
  }
  return { values, startsAt, endsAt: startsAt + durationMs };
}

export function parsePhases(series: readonly string[], policy: Policy): Phase[] {
  const phases: Phase[] = [];
  for (const text of series) phases.push(parsePhase(text, policy, phases.at(-1)?.endsAt ?? 0));
  return phases;
}

/** Asks the real gauge how the samples of each signal in these phases arrive. */
export async function samplingsOf(
  phases: Phase[],
  policy: Policy,
  { gauge, limits, settings }: Pick<Parts, 'gauge' | 'limits' | 'settings'>,
): Promise<{ samplings: Samplings; notes: Text[] }> {
  const samplings: Samplings = new Map();
  const signals = new Set(phases.flatMap(({ values }) => [...values.keys()]));
  const asked = [...signals].map(async (signal): Promise<Text | undefined> => {
    const expression = policy.queries.get(signal);
    const builtIn = HOST_SIGNALS.find((each) => each === signal);
    if (!gauge.sampling) return builtIn ? undefined : say('guard.wouldNeverBeRead', { signal });
    if (signal === 'battery' && expression === undefined && settings.ups) return undefined;

    const of = expression === undefined && builtIn ? { signal: builtIn } : { expression: expression ?? '' };
    const seen = await withCall({ ...limits, timeoutMs: READ_TIMEOUT_MS }, async (call) =>
      gauge.sampling?.(of, call),
    ).catch(() => undefined);
    const { everyMs = USUAL_SCRAPE_MS, delayMs = 0, windowMs = 0 } = seen ?? {};
    samplings.set(signal, { everyMs, delayMs: Math.max(delayMs, LEAST_DELAY_MS), windowMs });
    if (seen?.everyMs === undefined) return say('guard.samplingUnseen', { signal, everyMs });
    if (everyMs === 0) return say('guard.ageAssumed', { signal, ms: delayMs });
    return say('guard.sampled', { signal, everyMs, lateMs: delayMs + windowMs });
  });
  return { samplings, notes: (await Promise.all(asked)).filter((note) => note !== undefined) };
}

/** The time of the newest sample that can be read. The first phase begins halfway between two. */
function sampleTime({ everyMs, delayMs }: Sampling & { everyMs: number }, now: number): number {
  const readable = now - delayMs;
  return everyMs === 0 ? readable : (Math.floor(readable / everyMs - 0.5) + 0.5) * everyMs;
}

/** What a round at `now` would read. */
export function readingsAt(phases: Phase[], samplings: Samplings, now: number, lastRoundAt: number): Readings {
  const readings: Readings['readings'] = {};
  for (const signal of new Set(phases.flatMap(({ values }) => [...values.keys()]))) {
    const sampling = samplings.get(signal);
    const sampledAt = sampling ? sampleTime(sampling, now) : now;
    // The kernel gives CPU as the average since the round before.
    const windowMs = sampling?.windowMs ?? (signal === 'cpu' ? now - lastRoundAt : 0);
    // Where an age is only assumed, the value is the present one all the same.
    const valueAt = sampling?.everyMs === 0 ? now : sampledAt;
    const phase = phases.findLast(({ startsAt }) => startsAt <= valueAt);
    const course = phase?.values.get(signal);
    if (!phase || !course) continue;
    const progress = (valueAt - phase.startsAt) / (phase.endsAt - phase.startsAt);
    const value = course.from + (course.to - course.from) * progress;
    readings[signal] = { value, at: sampledAt - windowMs, isAverage: windowMs > 0, isOnMains: course.isOnMains };
  }
  return { readings, unknown: {} };
}
