import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Page, Reader, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { DAY, HOUR, SECOND } from '../../core/units.ts';
import { wholeSeconds } from '../../io/listing.ts';
import { adminApi, apiOptions } from './api.ts';
import { hookControl, hookOptions } from './hook.ts';
import { type Search, orderSearcher, term, timeOf } from './order-search.ts';
import { toWebhookOrder } from './order.ts';

/** Shopify's search can still find an order under the time that it had before a recent change. */
const SEARCH_LAG_MS = HOUR;
const SCOPES = 'query Scopes { currentAppInstallation { accessScopes { handle } } }';

interface Scopes {
  currentAppInstallation?: { accessScopes?: { handle: string }[] };
}

/** The orders that changed in the window, and those that were placed in it and have changed since. */
function searchesFor(window: Window, now: number): Search[] {
  const { from, to, holds } = wholeSeconds(window);
  const changed: Search = {
    since: from,
    terms: term('updated_at:<', to + SECOND),
    wasAskedFor: ({ updatedAt }) => holds(timeOf(updatedAt)) || timeOf(updatedAt) > Math.max(to, now - SEARCH_LAG_MS),
  };
  const placed: Search = {
    since: to + SECOND,
    terms: [...term('created_at:>=', from), ...term('created_at:<', to + SECOND)],
    wasAskedFor: ({ createdAt }) => holds(timeOf(createdAt)),
  };
  return to === Infinity ? [changed] : [changed, placed];
}

export const reader = role({
  options: apiOptions.extend({
    allOrders: z.boolean().default(false),
    omit: z.array(z.enum(['customer', 'products'])).default([]),
    hook: z.union([z.literal(false), hookOptions]).optional(),
  }),
  create(options, context): Reader {
    const { allOrders, omit, hook } = options;
    const graphql = adminApi(options, context);
    const search = orderSearcher(graphql, omit);

    async function requireScopes(subjects: string[], call: Call, attempts?: number): Promise<void> {
      const granted = (await graphql<Scopes>(SCOPES, {}, call, attempts)).currentAppInstallation?.accessScopes ?? [];
      const lacking = subjects.filter(
        (subject) => !granted.some(({ handle }) => handle.replace(/^(read|write)_/, '') === subject),
      );
      if (lacking.length === 0) return;
      throw new RefloatError(
        'missing_scope',
        `The Shopify app lacks ${lacking.map((each) => `read_${each}`).join(', ')}.`,
        {
          hint: 'Grant it, or do without it by changing omit or allOrders.',
        },
      );
    }

    async function* read(window: Window, call: Call): AsyncGenerator<Page> {
      // Without the scope, older orders are left out in silence.
      if (allOrders) await requireScopes(['all_orders'], call);
      const given = new Set<unknown>();
      for (const wanted of searchesFor(window, context.clock.now())) {
        for await (const { orders, zone } of search(wanted, call)) {
          const fresh = orders.filter(({ id }) => !given.has(id) && given.add(id));
          yield { records: fresh.map((order) => toWebhookOrder(order, zone)) };
        }
      }
    }

    const needed = ['orders'];
    if (!omit.includes('customer')) needed.push('customers');
    if (!omit.includes('products')) needed.push('products');
    if (allOrders) needed.push('all_orders');
    return {
      windowed: true,
      historyMs: allOrders ? undefined : 60 * DAY,
      read,
      hook: hook === false ? undefined : hookControl(graphql, options.apiVersion, hook, context),
      checkConnection: (call) => requireScopes(needed, call, 1),
    };
  },
});
