import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openConfig } from '../../config/open.ts';
import { readConfig } from '../../config/read.ts';
import { type Order, openInvoicing, openShop } from './stand-ins.ts';

export const FLOW = 'invoices';

const configFor = (shop: string, invoicing: string) => `owner: Your Name
listen: 127.0.0.1:0
admin: 127.0.0.1:0
log: silent
sources:
  shop:
    webhook: { provider: woocommerce, secret: "\${DEMO_SHOP_SECRET}" }
    list:
      http: { url: "${shop}/orders?from={from}&to={to}", items: orders }
destinations:
  invoicing:
    http: { url: "${invoicing}/invoices" }
    timeout: 1s
    idempotency: find
    key: order_id
    find:
      http: { url: "${invoicing}/invoices?order={key}", items: invoices }
    list:
      http: { url: "${invoicing}/invoices?from={from}&to={to}", items: invoices }
flows:
  ${FLOW}:
    from: shop
    to: invoicing
    key: body.id
    retry: { attempts: 5, backoff: [200ms, 500ms, 1s] }
    reconcile: { amount: total }
`;

/** The real server, set up by a real config file in a temporary folder, between the two stand-ins. */
export async function setStage() {
  const closers: (() => Promise<unknown>)[] = [];
  const close = async () => {
    for (const closer of closers.splice(0).reverse()) await closer();
  };
  try {
    const dir = await mkdtemp(join(tmpdir(), 'refloat-demo-'));
    closers.push(() => rm(dir, { recursive: true, force: true }));
    const shop = await openShop();
    const invoicing = await openInvoicing();
    closers.push(shop.close, invoicing.close);
    const config = join(dir, 'refloat.yml');
    await writeFile(config, configFor(shop.url, invoicing.url));
    await writeFile(join(dir, '.env'), `DEMO_SHOP_SECRET=${shop.secret}\n`, { mode: 0o600 });
    const app = await openConfig(readConfig(config));
    closers.push(() => app.stop({ grace: '1s' }));
    const urls = await app.serve();
    const announce = (order: Order) => shop.announce(`${urls.hooks}/hooks/shop`, order);
    return { app, shop, invoicing, config, urls, announce, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export type Stage = Awaited<ReturnType<typeof setStage>>;
