import { createRefloat } from '../../src/index.ts';

export const TOKENS = {
  admin: 'admin-token-0123456789-0123456789-abc',
  operator: 'operator-token-0123',
  viewer: 'viewer-token-012345',
};
export const ERP_SECRET = 'erp-secret-8d41c7';

/** A served Refloat between a shop that can lose its webhooks and an ERP that can fail. `serve` is `serveHttp`. */
export async function startShop(serve, baseDir: string, more = {}) {
  const orders = [];
  const invoices = [];
  const erp = { isDown: false, dropsWrites: false, gate: undefined as Promise<void> | undefined };
  const { url } = await serve(async ({ text }) => {
    await erp.gate;
    const order = JSON.parse(text);
    if (erp.isDown) return { status: 500, body: { error: 'The database is locked' } };
    if (order.total < 0) return { status: 422, body: { error: order.complaint ?? 'The total cannot be negative' } };
    if (!erp.dropsWrites) invoices.push({ order: order.id, total: order.total });
    return { status: 201, body: { invoice: invoices.length } };
  });

  const app = await createRefloat(
    {
      owner: 'Your Name',
      store: ':memory:',
      log: 'silent',
      listen: '127.0.0.1:0',
      admin: '127.0.0.1:0',
      access: { Accounts: { token: TOKENS.operator, role: 'operator' }, Auditor: { token: TOKENS.viewer } },
      ...more,
      sources: { shop: { webhook: { provider: 'none' }, list: () => orders }, ...more.sources },
      destinations: {
        erp: {
          http: { url, auth: { bearer: ERP_SECRET } },
          idempotency: 'find',
          key: 'order',
          hold: 0,
          timeout: '20s',
          readLag: '100ms',
          find: (key) => invoices.find(({ order }) => String(order) === key),
          list: () => invoices,
        },
        ...more.destinations,
      },
      flows: {
        invoices: { from: 'shop', to: 'erp', key: 'body.id', retry: { attempts: 1 }, reconcile: { amount: 'total' } },
        ...more.flows,
      },
    },
    { baseDir, environment: { REFLOAT_ADMIN_TOKEN: TOKENS.admin } },
  );
  const urls = await app.serve();

  const webhook = (body: string) =>
    fetch(`${urls.hooks}/hooks/shop`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });

  /** Places orders, and waits until their jobs have ended. */
  async function order(count: number, { isLost = false, ...fields } = {}) {
    const placed = Array.from({ length: count }, (_, at) => ({
      id: 1001 + orders.length + at,
      total: 19.9,
      ...fields,
    }));
    orders.push(...placed);
    if (!isLost) await Promise.all(placed.map((each) => webhook(JSON.stringify(each))));
    await settled();
  }

  async function settled() {
    for (let counts; !counts || counts.waiting + counts.running > 0; await new Promise((go) => setTimeout(go, 10)))
      counts = (await app.status()).flows.invoices;
  }

  /** 10 orders are invoiced, 8 fail while the ERP is down, and 3 webhooks are lost. */
  async function badDay() {
    await order(10);
    erp.isDown = true;
    await order(8);
    erp.isDown = false;
    await order(3, { isLost: true });
  }

  return { app, url: urls.admin as string, orders, invoices, erp, webhook, order, settled, badDay };
}
