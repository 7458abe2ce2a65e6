import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { role } from '../../core/ports/connector.ts';
import type { Finder } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpRead } from '../../io/http-read.ts';
import { absentOption, createQuery, missingList, queryOptions, readItems } from './query.ts';

const VALUES = ['key'];

/** A key that is a valid id almost anywhere, and that hardly any record has. */
export const TRIAL_KEY = '999999999';

export default role({
  options: z.strictObject({ ...queryOptions(VALUES), absent: absentOption }),
  create({ absent = [], ...options }, context): Finder {
    const query = createQuery(options, VALUES, context);
    if (!query.uses.has('key')) {
      throw new RefloatError('invalid_query', 'The request does not use {key}, so it cannot look a job up.', {
        hint: 'Put it in the address, as in https://erp.example/invoices?order={key}.',
      });
    }

    async function find(key: string, call: Call): Promise<unknown[]> {
      const request = query.request({ key });
      const reply = await httpRead(query.context, request, call, { attempts: 1, allow: absent });
      if (absent.includes(reply.status)) return [];
      const { json, found } = await readItems(reply, request.url, options.items);
      finder.givesAll ||= Array.isArray(found);
      if (Array.isArray(found)) return found as unknown[];
      if (isRecord(found) && Object.keys(found).length > 0) return [found];
      throw missingList(request.url, json, options.items);
    }

    const finder: Finder = { find, checkConnection: async (call) => void (await find(TRIAL_KEY, call)) };
    return finder;
  },
});
