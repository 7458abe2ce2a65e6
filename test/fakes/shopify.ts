import { serveHttp } from '../support/http.ts';

const DAY = 86_400_000;
const iso = (time) => new Date(time).toISOString().replace(/\.\d+/, '');

export const graphqlError = (code, message = code, rest = {}) => ({
  body: { errors: [{ message, extensions: { code } }], ...rest },
});

function connection(all, first, after) {
  const start = Number(after ?? 0);
  return {
    nodes: all.slice(start, start + first),
    pageInfo: { hasNextPage: start + first < all.length, endCursor: String(start + first) },
  };
}

/** Shopify's Admin GraphQL API. `before` runs ahead of each query, and what it returns is the answer. */
export async function fakeShopify() {
  let tokens = 0;
  const shopify = {
    token: 'fixed-token',
    scopes: ['write_orders', 'read_customers', 'read_products'],
    orders: [],
    subscriptions: [],
    /** A larger page costs too much. */
    largestPage: 100,
    ignoresFilter: false,
    before: undefined,
    addOrder(time: number, fields = {}) {
      const id = String(2n ** 53n + BigInt(shopify.orders.length));
      const order = {
        id: `gid://shopify/Order/${id}`,
        legacyResourceId: id,
        name: `#${1001 + shopify.orders.length}`,
        createdAt: iso(time),
        updatedAt: iso(time),
        lineItems: [],
        ...fields,
      };
      shopify.orders.push(order);
      return order;
    },
  };

  let last = { key: '', found: [] };
  function search(q, isFirstPage) {
    if (!isFirstPage && last.key === q) return last.found;
    const oldest = shopify.scopes.includes('read_all_orders') ? '' : iso(Date.now() - 60 * DAY);
    let found = shopify.orders.filter(({ createdAt }) => createdAt >= oldest);
    // A term that it does not understand is ignored.
    for (const [, field, operator, time] of shopify.ignoresFilter
      ? []
      : q.matchAll(/\b(created|updated)_at:(>=|<)'([^']+)'/g)) {
      found = found.filter((order) => order[`${field}At`] >= time === (operator === '>='));
    }
    last = {
      key: q,
      found: found.sort((a, b) => (a.updatedAt < b.updatedAt ? -1 : Number(a.updatedAt > b.updatedAt))),
    };
    return last.found;
  }

  function orders(query, { q, first, after }) {
    if (first > shopify.largestPage)
      return graphqlError(
        'MAX_COST_EXCEEDED',
        'Query cost is 2000, which exceeds the single query max cost limit (1000).',
      );
    if (Number(after ?? 0) + first > 25_000)
      return graphqlError('BAD_REQUEST', 'Pagination is limited to 25,000 objects.');
    const page = connection(search(q, !after), first, after);
    const linesFirst = Number(/lineItems\(first: (\d+)/.exec(query)[1]);
    page.nodes = page.nodes.map((order) => ({ ...order, lineItems: connection(order.lineItems, linesFirst) }));
    const data = { shop: { ianaTimezone: 'Africa/Johannesburg' }, orders: page };
    const isDenied = query.includes('customer {') && !shopify.scopes.includes('read_customers');
    return isDenied ? graphqlError('ACCESS_DENIED', 'Access denied for customer field.', { data }) : { body: { data } };
  }

  /** It gives only the fields that were asked for. */
  function subscriptions(query, { after }, version) {
    const asked = query.match(/\w+/g);
    if (asked.includes('name') && version < '2026-04')
      return graphqlError('undefinedField', "Field 'name' doesn't exist");
    const trim = (each) => Object.fromEntries(Object.entries(each).filter(([field]) => asked.includes(field)));
    return { body: { data: { webhookSubscriptions: connection(shopify.subscriptions.map(trim), 250, after) } } };
  }

  function subscribe({ topic, input }) {
    if (!input.uri.startsWith('https:'))
      return { webhookSubscription: null, userErrors: [{ message: 'Address protocol http:// is not supported' }] };
    return { webhookSubscription: { id: shopify.subscriptions.push({ topic, ...input }) }, userErrors: [] };
  }

  const { url, requests } = await serveHttp((seen) => {
    if (seen.url.pathname === '/admin/oauth/access_token') {
      const form = Object.fromEntries(new URLSearchParams(seen.text));
      if (form.grant_type !== 'client_credentials' || form.client_secret !== 'client-secret')
        return { status: 400, body: { error: 'invalid_client' } };
      return { body: { access_token: (shopify.token = `token-${++tokens}`), expires_in: 86_399 } };
    }
    if (!/^\/admin\/api\/\d{4}-\d\d\/graphql\.json$/.test(seen.url.pathname)) return { status: 404 };
    if (seen.headers['x-shopify-access-token'] !== shopify.token)
      return { status: 401, body: { errors: 'Invalid API key or access token' } };
    const { query, variables } = JSON.parse(seen.text);
    const early = shopify.before?.(variables);
    if (early) return early;
    const data = (value) => ({ body: { data: value } });
    switch (/\w+ (\w+)/.exec(query)[1]) {
      case 'Orders':
        return orders(query, variables);
      case 'Lines':
        return data({
          order: {
            lineItems: connection(shopify.orders.find(({ id }) => id === variables.id).lineItems, 40, variables.after),
          },
        });
      case 'Scopes':
        return data({ currentAppInstallation: { accessScopes: shopify.scopes.map((handle) => ({ handle })) } });
      case 'Subscriptions':
        return subscriptions(query, variables, seen.url.pathname.split('/')[3]);
      case 'Subscribe':
        return data({ webhookSubscriptionCreate: subscribe(variables) });
    }
  });
  return Object.assign(shopify, {
    requests,
    options: { shop: url, clientId: 'client-id', clientSecret: 'client-secret' },
  });
}
