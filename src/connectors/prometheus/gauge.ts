import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Gauge } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, oneOrMany, positiveDuration, secret } from '../../core/schema.ts';
import { type Text, say } from '../../core/sentences/index.ts';
import { MINUTE, SECOND } from '../../core/units.ts';
import { accepted, authorization, below } from '../../io/service-api.ts';
import { hostQueries, windowOf } from './queries.ts';

/** The age of the samples behind a free-form query cannot be asked for, so one default scrape interval is assumed. */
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

const noReading = (reason: Text) => new RefloatError('no_reading', reason);

/** Prometheus, VictoriaMetrics or anything else with their query API. */
export const gauge = role({
  options,
  create(given, { http, clock }): Gauge {
    const queries = hostQueries(given.labels, given.disks);
    const headers = authorization(given);

    async function evaluate(expression: string, call: Call): Promise<number> {
      const url = below(given.url, 'api/v1/query');
      url.searchParams.set('query', expression);
      // Without this VictoriaMetrics answers for 30 s ago, and does not say so.
      url.searchParams.set('nocache', '1');
      const reply = answer.safeParse(accepted(await http.request({ url, headers }, call), clock).json());
      if (!reply.success) throw noReading(say('guard.noInstantValue'));
      const { result } = reply.data.data;
      const values = result.flatMap((each) => (typeof each === 'number' ? [] : [each]));
      const [only, ...more] = values.map((each) => (typeof each === 'string' ? each : each.value[1]));
      if (only === undefined) throw noReading(say('guard.noSeries'));
      if (more.length > 0) throw noReading(say('guard.manySeries', { count: values.length }));
      if (!Number.isFinite(Number(only))) throw noReading(say('guard.notANumber', { value: only }));
      return Number(only);
    }

    return {
      async read(signal, call) {
        const { value, age } = queries[signal];
        const askedAt = clock.now();
        // The age comes first, so that a scrape between the two can only make the value newer than stated.
        const ageMs = Math.max(0, await evaluate(age, call)) * SECOND;
        if (ageMs > given.maxAge) throw noReading(say('guard.staleSample', { ms: ageMs }));
        return { at: askedAt - ageMs - windowOf(value), value: await evaluate(value, call) };
      },
      query: async (expression, call) => ({
        at: clock.now() - ASSUMED_AGE_MS - windowOf(expression),
        value: await evaluate(expression, call),
      }),
    };
  },
});
