import { codeOf } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { Listing } from '../../io/listing.ts';
import type { Connection, Graphql } from './api.ts';
import { type Omission, orderQueries } from './order-query.ts';
import type { Node } from './order.ts';

/** Shopify pages through 25,000 results at most, so a longer search starts again from where it is. */
const RESTART_AFTER = 24_000;

interface Reply {
  shop?: { ianaTimezone?: string };
  orders?: Connection<Node>;
}

export interface Search {
  /** Changed at this time or later. */
  since: number;
  /** More terms, in Shopify's search syntax. */
  terms: string[];
  /** Shopify ignores a filter that it does not understand, so each order is tested against what was asked. */
  wasAskedFor(order: Node): boolean;
}

/** A bound in Shopify's search syntax, or nothing for an open end. */
export function term(comparison: string, time: number): string[] {
  return time > 0 && time < Infinity ? [`${comparison}'${new Date(time).toISOString().replace('.000', '')}'`] : [];
}

export const timeOf = (time: unknown) => Date.parse(String(time));

/** Gives the function that pages through orders, each with all of its lines. An order that changes may come twice. */
export function orderSearcher(graphql: Graphql, omit: readonly Omission[]) {
  const queries = orderQueries(omit);
  let first = 100;

  async function fetchPage(variables: object, call: Call): Promise<Reply> {
    try {
      return await graphql<Reply>(queries.orders, { ...variables, first }, call);
    } catch (error) {
      if (codeOf(error) !== 'too_costly' || first === 1) throw error;
      first = Math.floor(first / 2);
      return fetchPage(variables, call);
    }
  }

  async function completeLines(order: Node, name: 'lineItems' | 'shippingLines', call: Call): Promise<void> {
    const lines = order[name] as Connection<Node> | undefined;
    if (!lines?.pageInfo?.hasNextPage) return;
    const listing = new Listing(`Shopify order ${String(order.name)}, ${name}`);
    for (const { id } of lines.nodes ?? []) listing.add(id);
    while (lines.pageInfo?.hasNextPage) {
      const variables: object = { id: order.id, after: lines.pageInfo.endCursor };
      type More = { order?: Record<string, Connection<Node> | undefined> | null };
      const more = (await listing.next(() => graphql<More>(queries[name], variables, call))).order?.[name];
      if (!more?.nodes?.length || !more.pageInfo) return listing.fail('The rest of the lines is missing.');
      for (const { id } of more.nodes) listing.add(id);
      lines.nodes?.push(...more.nodes);
      lines.pageInfo = more.pageInfo;
    }
  }

  return async function* search(wanted: Search, call: Call): AsyncGenerator<{ orders: Node[]; zone: string }> {
    const listing = new Listing('Shopify orders');
    let since = wanted.since;
    let countAtStart = 0;
    let after: string | null | undefined;
    for (;;) {
      const q = [...term('updated_at:>=', since), ...wanted.terms].join(' AND ');
      const reply = await listing.next(() => fetchPage({ q, after }, call));
      const { nodes: orders, pageInfo } = reply.orders ?? {};
      if (!Array.isArray(orders) || !orders.every(isRecord) || typeof pageInfo?.hasNextPage !== 'boolean') {
        return listing.fail('The reply is not a list of orders.');
      }
      for (const order of orders) {
        listing.add(`${String(order.id)} of ${String(order.updatedAt)}${countAtStart ? ` after ${countAtStart}` : ''}`);
        if (!wanted.wasAskedFor(order))
          listing.fail(`Order ${String(order.name)} is outside the window that was asked for.`);
        await completeLines(order, 'lineItems', call);
        await completeLines(order, 'shippingLines', call);
      }
      yield { orders, zone: reply.shop?.ianaTimezone ?? 'UTC' };
      if (!pageInfo.hasNextPage) return;
      after = pageInfo.endCursor;
      if (orders.length === 0 || !after) listing.fail('It says that more follow, but not where.');
      if (listing.count - countAtStart < RESTART_AFTER) continue;

      // The earliest on the page, since an order that has just changed still sits at its old place.
      const reached = Math.min(...orders.map((order) => timeOf(order.updatedAt)));
      if (!(reached > since)) listing.fail('More orders changed in one second than Shopify can list.');
      since = reached;
      countAtStart = listing.count;
      after = undefined;
    }
  };
}
