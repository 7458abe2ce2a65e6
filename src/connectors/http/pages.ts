import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { type Expression, isTruthy } from '../../core/expression.ts';
import { linkTarget } from '../../core/link-header.ts';
import type { ConnectorContext } from '../../core/ports/connector.ts';
import type { HttpClient } from '../../core/ports/http.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { count, expression, rate, readText } from '../../core/schema.ts';
import { OMITTED, type Scope } from '../../core/template.ts';
import { checkTimeZone } from '../../core/time.ts';
import type { Rate } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';
import { httpRead } from '../../io/http-read.ts';
import { sameOrigin } from './endpoint.ts';
import { createQuery, missingList, queryOptions, readItems } from './query.ts';
import { type Identity, identitiesOf } from './seen.ts';
import { type Signs, readSigns, wholeNumber } from './signs.ts';

const VALUES = ['from', 'to', 'page', 'offset', 'cursor'];
/** How APIs refuse a page past the last. */
const PAST_THE_END = [400, 404, 416, 422];

export const readerOptions = z.strictObject({
  ...queryOptions(VALUES),
  timezone: readText(checkTimeZone, 'Write a time zone such as Europe/Madrid.').optional(),
  firstPage: count(0, 1).default(1),
  firstOffset: count(0, 1).default(0),
  cursor: expression().optional(),
  next: expression().optional(),
  more: z.union([z.literal(false), expression()]).optional(),
  total: expression().optional(),
  id: expression().optional(),
  attempts: count(1, 20).default(5),
  rateLimit: rate.optional(),
});

export type ReaderOptions = z.output<typeof readerOptions>;

/** Where a page is: at an address that a reply named, or else at these values of the placeholders. */
export interface Place {
  values: Scope;
  url?: URL;
}

export interface FetchedPage {
  url: URL;
  records: unknown[];
  identities: Identity[];
  signs: Signs;
  /** By the user's own `more` or `total`, which unlike signs may end a read. */
  declared: { more?: boolean | undefined; total?: number | undefined };
  /** What leads to the next page, where pages are not counted. */
  lead: unknown;
}

function paced(http: Pick<HttpClient, 'request'>, limit: Rate, clock: Clock): Pick<HttpClient, 'request'> {
  let freeAt = -Infinity;
  return {
    async request(request, call) {
      const waitMs = Math.max(0, freeAt - clock.elapsed());
      freeAt = clock.elapsed() + waitMs + limit.perMs / limit.count;
      if (waitMs > 0) await sleep(clock, waitMs, call?.signal);
      return http.request(request, call);
    },
  };
}

function refuseMixedPaging(options: ReaderOptions, uses: ReadonlySet<string>): void {
  const refuse = (message: string) => {
    throw new RefloatError('invalid_paging', message);
  };
  const ways = ['page', 'offset', 'cursor'].filter((name) => uses.has(name)).map((name) => `{${name}}`);
  if (options.next) ways.push('`next`');
  if (ways.length > 1) refuse(`Choose one way of paging: ${ways.join(' or ')}.`);
  if (uses.has('cursor') && !options.cursor)
    refuse('{cursor} needs `cursor`, which says where a reply holds the next one.');
  if (options.cursor && !uses.has('cursor')) refuse('`cursor` needs {cursor} in the request.');
}

/** Fetches single pages, and knows where the next one is. */
export function createPages(options: ReaderOptions, context: ConnectorContext) {
  const query = createQuery(options, VALUES, context);
  refuseMixedPaging(options, query.uses);
  const isCounted = query.uses.has('page') || query.uses.has('offset');
  const { http } = query.context;
  const reading = { ...query.context, http: options.rateLimit ? paced(http, options.rateLimit, context.clock) : http };

  function first(from: number, to: number): Place {
    return {
      values: {
        from,
        to,
        timezone: options.timezone,
        page: options.firstPage,
        offset: options.firstOffset,
        cursor: OMITTED,
      },
    };
  }

  /** Undefined if `mayBePastTheEnd`, and the API says that it is. */
  async function fetch(place: Place, call: Call, mayBePastTheEnd = false): Promise<FetchedPage | undefined> {
    const request = query.request(place.values);
    const url = place.url ?? request.url;
    const allow = mayBePastTheEnd ? PAST_THE_END : [];
    const reply = await httpRead(reading, { ...request, url }, call, { attempts: options.attempts, allow });
    if (allow.includes(reply.status) || (mayBePastTheEnd && reply.status === 204)) return undefined;
    const { json, found } = await readItems(reply, url, options.items);
    if (!Array.isArray(found)) throw missingList(url, json, options.items);

    const { headers } = reply;
    const read = (field: Expression) => field(field.paths.some(([root]) => root === 'headers') ? { headers } : json);
    const declared: FetchedPage['declared'] = {};
    if (options.more) {
      const more = await read(options.more);
      declared.more = more === undefined ? undefined : more !== 'false' && isTruthy(more);
    }
    if (options.total) declared.total = wholeNumber(await read(options.total));
    if (options.total && declared.total === undefined && found.length > 0) {
      throw new RefloatError('unexpected_reply', `The reply has no whole number at "${options.total.text}".`);
    }
    const signs =
      options.more === false ? {} : readSigns({ json, headers, records: found.length, cursor: place.values.cursor });
    if (options.more && declared.more !== undefined) {
      Object.assign(signs, {
        more: { value: declared.more, at: options.more.text },
        pages: undefined,
        total: undefined,
      });
    }
    if (options.total && declared.total !== undefined) signs.total = { value: declared.total, at: options.total.text };

    const leader = options.cursor ?? options.next;
    const lead = leader ? await read(leader) : linkTarget(headers.link, 'next');
    return { url, records: found, identities: await identitiesOf(found, options.id), signs, declared, lead };
  }

  /** Undefined where nothing leads on from `page`. */
  function after({ values }: Place, page: FetchedPage): Place | undefined {
    const { lead, records, url } = page;
    if (isCounted) {
      const counted = { page: (values.page as number) + 1, offset: (values.offset as number) + records.length };
      return records.length > 0 ? { values: { ...values, ...counted } } : undefined;
    }
    if (lead === undefined || lead === null || lead === '' || lead === false) return undefined;
    if (options.cursor) {
      return records.length === 0 && lead === values.cursor ? undefined : { values: { ...values, cursor: lead } };
    }
    const next = typeof lead === 'string' ? sameOrigin(lead, url) : undefined;
    if (next) return { values, url: next };
    throw new RefloatError('foreign_link', `Its next page is not an address at ${url.origin}, so it is not followed.`, {
      hint: 'Page with {page}, {offset} or {cursor} instead.',
    });
  }

  /** Whether a place is a position in the list, which moves when an earlier record goes. A cursor does not. */
  function isPosition({ url }: Place): boolean {
    const names = [...(url?.searchParams.keys() ?? [])];
    return isCounted || names.some((name) => /^\W?(page|paged|offset|skip|start)$|\[(number|offset)\]$/i.test(name));
  }

  const { base, path } = query.address;
  return {
    address: base.origin + path,
    first,
    fetch,
    after,
    isPosition,
    windowed: query.uses.has('from') || query.uses.has('to'),
  };
}

export type Pages = ReturnType<typeof createPages>;
