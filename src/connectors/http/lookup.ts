import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { LookupSource } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { count, expression } from '../../core/schema.ts';
import { httpRead, plainAddress } from '../../io/http-read.ts';
import { TRIAL_KEY } from './finder.ts';
import { absentOption, createQuery, missingList, queryOptions, readItems } from './query.ts';
import { readSigns, signOfMore } from './signs.ts';

const VALUES = ['key', 'keys'];

export default role({
  options: z.strictObject({
    ...queryOptions(VALUES),
    key: expression().optional(),
    value: expression().optional(),
    absent: absentOption,
    batchSize: count(1, 10_000).default(100),
  }),
  create({ absent = [], ...options }, context): LookupSource {
    const query = createQuery(options, VALUES, context);
    const isBatched = query.uses.has('keys');
    if (isBatched === query.uses.has('key')) {
      throw new RefloatError('invalid_query', 'The request must use either {keys} or {key}.', {
        hint: 'With {keys}, one request serves many jobs: https://shop.example/prices?skus={keys}.',
      });
    }
    const unexpected = (url: URL, what: string, hint: string) =>
      new RefloatError('unexpected_reply', `The reply of ${plainAddress(url)} ${what}.`, { hint });

    /** The records in a reply, by key. */
    async function entriesOf(
      found: unknown,
      keys: readonly string[],
      url: URL,
    ): Promise<[string | undefined, unknown][]> {
      const { key } = options;
      if (key) {
        const records: unknown[] = Array.isArray(found) ? found : [found];
        return Promise.all(records.map(async (record) => [toKey(await key(record)), record]));
      }
      if (Array.isArray(found) && found.length === 0) return [];
      if (!isBatched) return [[keys[0], found]];
      if (isRecord(found)) return Object.entries(found);
      throw unexpected(url, 'is not an object with a field per key', 'For a list, set `key` to the key of a record.');
    }

    async function fetch(keys: readonly string[], call: Call): Promise<Map<string, unknown>> {
      const values = new Map<string, unknown>();
      const request = query.request({ key: keys[0], keys });
      const reply = await httpRead(query.context, request, call, { attempts: 1, allow: absent });
      if (absent.includes(reply.status)) return values;
      const { json, found } = await readItems(reply, request.url, options.items);
      if (found === undefined) throw missingList(request.url, json, options.items);

      const wanted = new Set<string | undefined>(keys);
      const entries = found === null ? [] : await entriesOf(found, keys, request.url);
      const asked = entries.filter(([key]) => wanted.has(key)) as [string, unknown][];
      if (entries.length > 0 && asked.length === 0) {
        throw unexpected(request.url, 'holds none of the keys asked for', 'Check `items` and `key`.');
      }
      if (asked.length < keys.length) {
        const signs = readSigns({ json, headers: reply.headers, records: entries.length });
        const sign = signOfMore(signs, { records: entries.length, pages: 1 });
        if (sign) throw unexpected(request.url, `is one page of several: ${sign}`, 'Lower `batchSize`.');
      }
      for (const [key, record] of asked) {
        const value = options.value ? await options.value(record) : record;
        // Without `key`, nothing else shows that the reply is a record and not an error.
        if (value === undefined && !isBatched && !options.key) {
          throw unexpected(request.url, `has no value at "${options.value?.text}"`, 'Check `value`.');
        }
        if (value !== undefined && value !== null && !values.has(key)) values.set(key, value);
      }
      return values;
    }

    const checkConnection = async (call: Call) => {
      await httpRead(query.context, query.request({ key: TRIAL_KEY, keys: [TRIAL_KEY] }), call, {
        attempts: 1,
        allow: absent,
      });
    };
    return { batchSize: isBatched ? options.batchSize : 1, fetch, checkConnection };
  },
});
