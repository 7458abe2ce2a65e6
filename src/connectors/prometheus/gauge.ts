import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Gauge, Reading } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, oneOrMany, positiveDuration, secret } from '../../core/schema.ts';
import { type Text, say } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { accepted, authorization, below } from '../../io/service-api.ts';
import { hostQueries, selectorsOf, windowOf } from './queries.ts';

/** Where the series behind a query cannot be told, one default scrape interval is assumed. */
const ASSUMED_AGE_MS = MINUTE;

const options = z.strictObject({
  url: httpUrl,
  /** The labels that pick one host's series, such as `instance`. */
  labels: z.record(z.string().regex(/^[a-z_]\w*$/i, 'This is not a label name.'), z.string()).default({}),
  disks: oneOrMany(z.string()).default(['/']),
  maxAge: positiveDuration.prefault('2m'),
  token: secret.optional(),
  user: z.string().optional(),
  password: secret.optional(),
});

const sample = z.tuple([z.number(), z.string()]);
const answer = z.object({ data: z.object({ result: z.union([sample, z.array(z.object({ value: sample }))]) }) });

const history = z.object({ data: z.object({ result: z.array(z.object({ values: z.array(sample) })) }) });

const noReading = (reason: Text) => new RefloatError('no_reading', reason);

/** Prometheus, VictoriaMetrics or anything else with their query API. */
export const gauge = role({
  options,
  create(given, { http, clock }): Gauge {
    const queries = hostQueries(given.labels, given.disks);
    const headers = authorization(given);

    async function ask(expression: string, call: Call): Promise<unknown> {
      const url = below(given.url, 'api/v1/query');
      url.searchParams.set('query', expression);
      // Without this VictoriaMetrics answers for 30 s ago, and does not say so.
      url.searchParams.set('nocache', '1');
      return accepted(await http.request({ url, headers }, call), clock).json();
    }

    /** Undefined if no series matches. */
    async function evaluateIfAny(expression: string, call: Call): Promise<number | undefined> {
      const reply = answer.safeParse(await ask(expression, call));
      if (!reply.success) throw noReading(say('guard.noInstantValue'));
      const { result } = reply.data.data;
      const values = result.flatMap((each) => (typeof each === 'number' ? [] : [each]));
      const [only, ...more] = values.map((each) => (typeof each === 'string' ? each : each.value[1]));
      if (only === undefined) return undefined;
      if (more.length > 0) throw noReading(say('guard.manySeries', { count: values.length }));
      if (!Number.isFinite(Number(only))) throw noReading(say('guard.notANumber', { value: only }));
      return Number(only);
    }

    async function evaluate(expression: string, call: Call): Promise<number> {
      const value = await evaluateIfAny(expression, call);
      if (value === undefined) throw noReading(say('guard.noSeries'));
      return value;
    }

    /** Since the newest sample of these series. Undefined if there are none. */
    async function ageOf(selector: string, call: Call): Promise<number | undefined> {
      const seconds = await evaluateIfAny(`min(time() - timestamp(${selector}))`, call);
      return seconds === undefined ? undefined : Math.max(0, seconds) * SECOND;
    }

    /** The usual time between the samples of these series. */
    async function intervalOf(selector: string, call: Call): Promise<number | undefined> {
      const [series] = history.parse(await ask(`${selector}[10m]`, call)).data.result;
      const times = series?.values.map(([seconds]) => seconds * SECOND) ?? [];
      const gaps = times.slice(1).map((time, before) => time - (times[before] ?? time));
      return gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
    }

    /** The age is asked for first, so that a scrape in between can only make the value newer than stated. */
    async function readingOf(expression: string, sampledAt: number, call: Call): Promise<Reading> {
      const windowMs = windowOf(expression);
      return { at: sampledAt - windowMs, isAverage: windowMs > 0, value: await evaluate(expression, call) };
    }

    return {
      async read(signal, call) {
        const { value, age, onMains } = queries[signal];
        const askedAt = clock.now();
        const ageMs = Math.max(0, await evaluate(age, call)) * SECOND;
        if (ageMs > given.maxAge) throw noReading(say('guard.staleSample', { ms: ageMs }));
        const reading = await readingOf(value, askedAt - ageMs, call);
        return onMains ? { ...reading, isOnMains: (await evaluateIfAny(onMains, call)) !== undefined } : reading;
      },

      async query(expression, call) {
        const askedAt = clock.now();
        const selectors = selectorsOf(expression);
        if (!selectors) return readingOf(expression, askedAt - ASSUMED_AGE_MS, call);
        // `timestamp` refuses a selector over several metrics whose labels are alike.
        const asked = selectors.map((selector) => ageOf(selector, call).catch(() => ASSUMED_AGE_MS));
        const ages = (await Promise.all(asked)).filter((ms) => ms !== undefined);
        const reading = await readingOf(expression, askedAt - Math.max(0, ...ages), call);
        const isSilent = ages.length > 0 && ages.every((ms) => ms > given.maxAge + windowOf(expression));
        if (isSilent) throw noReading(say('guard.staleSample', { ms: Math.min(...ages) }));
        return reading;
      },

      async sampling(of, call) {
        const expression = 'signal' in of ? queries[of.signal].value : of.expression;
        const windowMs = windowOf(expression);
        const selectors = selectorsOf(expression);
        if (!selectors) return { everyMs: 0, delayMs: ASSUMED_AGE_MS, windowMs };
        const seen = selectors.map(async (selector) => {
          const everyMs = await intervalOf(selector, call);
          const ageMs = (await ageOf(selector, call)) ?? Infinity;
          if (everyMs === undefined || ageMs > given.maxAge + windowMs) return undefined;
          // Only a sample that is older than the interval shows that they arrive late.
          return { everyMs, delayMs: ageMs > everyMs ? ageMs - everyMs / 2 : 0, windowMs };
        });
        const known = (await Promise.all(seen.map((each) => each.catch(() => undefined)))).filter((each) => !!each);
        const [slowest] = known.sort((a, b) => b.everyMs + b.delayMs - a.everyMs - a.delayMs);
        return slowest ?? { everyMs: undefined, delayMs: 0, windowMs };
      },
    };
  },
});
