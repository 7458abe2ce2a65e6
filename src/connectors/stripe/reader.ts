import { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import { role } from '../../core/ports/connector.ts';
import type { HttpReply } from '../../core/ports/http.ts';
import type { Page, Reader, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, oneOrMany } from '../../core/schema.ts';
import { DAY, SECOND } from '../../core/units.ts';
import { headerSecret } from '../../io/http-auth.ts';
import { httpRead } from '../../io/http-read.ts';
import { Listing, restating, wholeSeconds } from '../../io/listing.ts';
import { below } from '../../io/service-api.ts';

const MOST_TYPES = 20;

const eventType = z.string().regex(/^[a-z0-9_.*]+$/, 'Write an event type, such as invoice.paid or "invoice.*".');

/** Stripe takes one pattern or a short list of whole names. Anything else is sorted out here. */
function typeFilter(types: readonly string[]): [string, string][] {
  const [first = '*'] = types;
  if (types.length === 1) return first === '*' ? [] : [['type', first]];
  return types.length > MOST_TYPES || types.some((type) => type.includes('*'))
    ? []
    : types.map((type) => ['types[]', type]);
}

const isThrottled = (reply: HttpReply) => reply.status === 400 && /"code":\s*"rate_limit"/.test(reply.text());

export const reader = role({
  options: z.strictObject({
    apiKey: headerSecret.refine(
      (key) => !/^(whsec|pk)_/.test(key),
      'This must be a restricted (rk_) or secret (sk_) API key.',
    ),
    // The account has more events than the endpoint subscribes to, and those must not be called missing.
    types: oneOrMany(eventType),
    account: z
      .string()
      .regex(/^acct_\w+$/, 'Write the id of a connected account, starting with acct_.')
      .optional(),
    url: httpUrl.default('https://api.stripe.com'),
  }),
  create({ apiKey, types, account, url }, context): Reader {
    const stripe = restating(context, (reply) => (isThrottled(reply) ? { status: 429 } : undefined));
    const headers = { authorization: `Bearer ${apiKey}`, ...(account && { 'stripe-account': account }) };
    const wanted = new RegExp(`^(${types.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`);

    async function fetch(query: URLSearchParams, call: Call, attempts?: number): Promise<unknown> {
      const request = { url: below(url, `v1/events?${query.toString()}`), headers };
      return (await httpRead(stripe, request, call, { attempts })).json();
    }

    async function* read(window: Window, call: Call): AsyncGenerator<Page> {
      const { from, to, holds } = wholeSeconds(window);
      const query = new URLSearchParams([['limit', '100'], ...typeFilter(types)]);
      if (from > 0) query.set('created[gte]', String(from / SECOND));
      if (to < Infinity) query.set('created[lte]', String(to / SECOND));
      const listing = new Listing('Stripe events');
      for (;;) {
        const reply = await listing.next(() => fetch(query, call));
        const { data: events, has_more: hasMore } = isRecord(reply) ? reply : {};
        if (!Array.isArray(events) || !events.every(isRecord) || typeof hasMore !== 'boolean') {
          return listing.fail('The reply is not a list of events.');
        }
        for (const { id, created } of events) {
          listing.add(id);
          if (!holds(Number(created) * SECOND))
            listing.fail(`Event ${String(id)} is outside the window that was asked for.`);
        }
        yield { records: events.filter(({ type }) => wanted.test(String(type))) };
        if (!hasMore) return;
        if (events.length === 0) listing.fail('The page is empty, yet says that more follow.');
        query.set('starting_after', String(events.at(-1)?.id));
      }
    }

    return {
      windowed: true,
      historyMs: 30 * DAY,
      read,
      checkConnection: async (call) => void (await fetch(new URLSearchParams({ limit: '1' }), call, 1)),
    };
  },
});
