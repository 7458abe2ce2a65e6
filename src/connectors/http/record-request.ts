// Asks a configured API for the record that a notification names.
import { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import { OutcomeError, because } from '../../core/outcome.ts';
import type { EventScope } from '../../core/payload.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { expression } from '../../core/schema.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { httpRead, plainAddress } from '../../io/http-read.ts';
import { sameOrigin } from './endpoint.ts';
import { absentOption, createQuery, queryOptions, readItems } from './query.ts';

const VALUES = ['body', 'headers', 'query'];
/** A server may decode these into a step out of the path. */
const HIDDEN_STEP = /%2e|%2f|%5c|%25|;/i;

export const recordRequestOptions = z.strictObject({
  ...queryOptions(VALUES),
  api: z.string(),
  address: expression().optional(),
  absent: absentOption,
});

const invalid = (reason: Text) => new OutcomeError({ kind: 'invalid', ...because(reason) });

/** The address that a notification names, which must lie below `base`. Its query is not taken. */
function addressBelow(base: URL, named: unknown): URL {
  const folder = base.pathname.replace(/\/*$/, '/');
  const path = typeof named === 'string' ? sameOrigin(named, base)?.pathname : undefined;
  if (!path?.startsWith(folder) || path === folder || HIDDEN_STEP.test(path))
    throw invalid(say('fetch.foreignAddress', { base: base.origin + folder }));
  const url = new URL(base);
  url.pathname = path;
  return url;
}

export function createRecordRequest(options: z.output<typeof recordRequestOptions>, context: ConnectorContext) {
  const { address, items, absent = [] } = options;
  const query = createQuery(options, VALUES, context);

  async function requestFor(notification: EventScope) {
    const { body, headers, query: parameters } = notification;
    const request = query.request({ body, headers, query: parameters });
    return address ? { ...request, url: addressBelow(request.url, await address(notification)) } : request;
  }

  /** None only for a status under `absent`. Otherwise it gives a record or throws. */
  async function recordsFor(notification: EventScope, call: Call): Promise<unknown[]> {
    const request = await requestFor(notification);
    const reply = await httpRead(query.context, request, call, { attempts: 1, allow: absent });
    if (absent.includes(reply.status)) return [];
    const { found } = await readItems(reply, request.url, items);
    const records = [found].flat().filter((record) => isRecord(record) && Object.keys(record).length > 0);
    if (records.length === 0) throw invalid(say('fetch.noRecord', { address: plainAddress(request.url) }));
    return records;
  }

  return { requestFor, recordsFor };
}
