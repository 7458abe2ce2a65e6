import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Page, Reader, Window } from '../../core/ports/reader.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { httpUrl, oneOrMany } from '../../core/schema.ts';
import { HOUR, MINUTE, SECOND } from '../../core/units.ts';
import { wholeSeconds } from '../../io/listing.ts';
import { type Row, ShopApi } from './api.ts';
import { type Query, shopOptions } from './auth.ts';
import { hookControl } from './hook.ts';

/** Baskets that were never placed. They send no webhook either. */
const UNPLACED = new Set<unknown>(['checkout-draft', 'auto-draft']);
/** How far the shop's clock may be behind ours. */
const CLOCK_SKEW_MS = 5 * MINUTE;

/** With a zone suffix, some versions shift the time by the shop's own offset. */
const bareUtc = (time: number) => new Date(time).toISOString().slice(0, 19);
const timeOf = (row: Row, field: string) => Date.parse(`${String(row[field])}Z`);

/**
 * WordPress reads a bound in the shop's own zone first, and so moves one that the shop's clocks skip an hour on.
 * Its zone is not known here, but clocks go forward only from Friday to Sunday, between 23:00 and 04:00.
 */
function mayMoveBy(bound: number): number {
  const time = new Date(bound);
  return [5, 6, 0].includes(time.getUTCDay()) && (time.getUTCHours() === 23 || time.getUTCHours() < 4) ? HOUR : 0;
}

const lowerBound = (time: number) => time - mayMoveBy(time);

/** The shop leaves out both ends of a range. */
function rangeQuery(prefix: string, from: number, to: number): Query {
  return {
    ...(from > 0 && { [`${prefix}after`]: bareUtc(lowerBound(from - SECOND)) }),
    ...(to < Infinity && { [`${prefix}before`]: bareUtc(to + SECOND) }),
  };
}

export const reader = role({
  options: shopOptions.extend({
    resource: z.enum(['orders', 'products']).default('orders'),
    status: oneOrMany(z.string().regex(/^[\w-]+$/, 'Write a status such as processing.')).optional(),
    hook: z.union([z.literal(false), httpUrl], { error: "Write the webhook's delivery URL, or false." }).optional(),
  }),
  create(options, context): Reader {
    const { resource, status } = options;
    const api = new ShopApi(options, context);
    // Products take only one status under `status`.
    const statusQuery = status && resource === 'orders' ? { status: status.join(',') } : undefined;
    const isWanted = (row: Row) =>
      status ? status.some((each) => each === 'any' || each === row.status) : !UNPLACED.has(row.status);

    async function* read(window: Window, call: Call): AsyncGenerator<Page> {
      const { from, to, holds } = wholeSeconds(window);
      const common = { dates_are_gmt: 'true', ...statusQuery };
      const earliest = lowerBound(from - SECOND);
      const latest = to + SECOND + mayMoveBy(to + SECOND);
      const isLive = latest >= context.clock.now() - CLOCK_SKEW_MS;
      const given = new Set<number>();

      for await (const rows of api.list(resource, { ...common, ...rangeQuery('modified_', from, to) }, call, {
        isLive,
      })) {
        for (const row of rows) {
          const time = timeOf(row, 'date_modified_gmt');
          if (!(time >= earliest && time <= latest) && (from > 0 || to < Infinity)) throw outside(row);
        }
        const records = rows.filter(
          (row) => isWanted(row) && (holds(timeOf(row, 'date_modified_gmt')) || !row.date_modified_gmt),
        );
        for (const { id } of records) given.add(id);
        yield { records };
      }
      if (to === Infinity) return;

      // A lost order that was completed the next day is no longer "modified" in the window that lost it.
      const changedSince = { ...common, ...rangeQuery('', from, to), modified_after: bareUtc(lowerBound(to)) };
      for await (const rows of api.list(resource, changedSince, call, { isLive: true })) {
        yield {
          records: rows.filter((row) => !given.has(row.id) && isWanted(row) && holds(timeOf(row, 'date_created_gmt'))),
        };
      }
    }

    function outside(row: Row): RefloatError {
      const where = `WooCommerce ${resource}, record ${row.id}`;
      const problem = `it was changed at ${String(row.date_modified_gmt)} UTC, outside the window that was asked for.`;
      return new RefloatError('incomplete_read', `${where}: ${problem}`, {
        hint: 'The shop ignores or shifts modified_after. Update WooCommerce, or check its plugins and cache.',
      });
    }

    return {
      windowed: true,
      read,
      hook: options.hook === false ? undefined : hookControl(api, options.hook, context),
      checkConnection: (call) => api.checkConnection(resource, call),
    };
  },
});
