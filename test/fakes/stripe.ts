import { serveHttp } from '../support/http.ts';

const refuse = (status, message, code?) => ({
  status,
  body: { error: { type: 'invalid_request_error', message, code } },
});
export const STRIPE_THROTTLED = refuse(400, 'Too many requests', 'rate_limit');

/** Stripe's `GET /v1/events`. `before` runs ahead of each request, and what it returns is the answer. */
export async function fakeStripe() {
  const stripe = {
    apiKey: 'rk_test_key',
    events: [],
    before: undefined,
    addEvent(time: number, type = 'invoice.paid', account?: string) {
      const event = {
        id: `evt_${stripe.events.length}`,
        object: 'event',
        type,
        created: Math.floor(time / 1000),
        data: { object: {} },
        ...(account && { account }),
      };
      stripe.events.push(event);
      return event;
    },
  };

  const { url, port, requests } = await serveHttp((seen) => {
    const early = stripe.before?.(seen);
    if (early) return early;
    if (seen.headers.authorization !== `Bearer ${stripe.apiKey}`)
      return refuse(401, `Invalid API Key provided: ${seen.headers.authorization}`);
    if (seen.url.pathname !== '/v1/events') return refuse(404, 'Unrecognized request URL');
    const query = Object.fromEntries(seen.url.searchParams);
    const types = [...seen.url.searchParams].filter(([name]) => name.startsWith('types[')).map(([, type]) => type);
    const limit = Number(query.limit ?? 10);
    if (limit > 100 || types.length > 20 || (query.type && types.length > 0)) return refuse(400, 'Invalid parameters');
    if (['created[gte]', 'created[lte]'].some((name) => !/^\d+$/.test(query[name] ?? '0')))
      return refuse(400, 'Invalid integer');

    const pattern = new RegExp(`^${(query.type ?? '*').replaceAll('*', '.*')}$`);
    const all = stripe.events
      .filter(({ account }) => account === seen.headers['stripe-account'])
      .filter(({ type }) => pattern.test(type) && (types.length === 0 || types.includes(type)))
      .filter(
        ({ created }) => created >= (query['created[gte]'] ?? 0) && created <= (query['created[lte]'] ?? Infinity),
      )
      .sort((a, b) => a.created - b.created)
      .reverse();
    const start = all.findIndex(({ id }) => id === query.starting_after) + 1;
    return {
      body: {
        object: 'list',
        url: '/v1/events',
        data: all.slice(start, start + limit),
        has_more: start + limit < all.length,
      },
    };
  });
  return Object.assign(stripe, { port, requests, options: { url, apiKey: stripe.apiKey, types: '*' } });
}
