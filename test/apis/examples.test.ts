import { createHmac, generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/config/read.ts';
import { fakeHolded, fakeSheets, fakeXero } from '../fakes/books.ts';
import { fakeWooCommerce } from '../fakes/woocommerce.ts';
import { testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { startIssuer } from '../support/issuer.ts';
import { scratchDir } from '../support/scratch.ts';

const ORDER = {
  total: '42.35',
  currency: 'EUR',
  billing: { first_name: '=Ana', last_name: 'O\'Neil "Jr"', email: 'ana@example.com' },
  line_items: [{ name: 'Mate', quantity: 3, total: '30.00', total_tax: '6.30' }],
  shipping_lines: [{ method_title: 'Post', total: '5.00', total_tax: '1.05' }],
  fee_lines: [],
};

/** Each gives its stand-in, and what to put in the place of the vendor's addresses and of the empty variables. */
const SERVICES = {
  async xero() {
    const issuer = await startIssuer();
    const { clientId, clientSecret, tokenUrl } = issuer.client;
    return {
      fake: fakeXero(issuer.accepts),
      variables: () => ({ XERO_CLIENT: clientId, XERO_SECRET: clientSecret, XERO_TENANT: 'tenant-1' }),
      oauth2: { ...issuer.consent, tokenUrl },
      async connect(app) {
        const consent = await app.connect('xero');
        await consent.finish(await issuer.browse(consent.url));
      },
    };
  },
  holded: async () => ({ fake: fakeHolded(), variables: () => ({ HOLDED_KEY: 'holded-key' }) }),
  'google-sheets': async () => ({
    fake: fakeSheets(),
    variables(baseDir: string, url: string) {
      const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
      const key = {
        client_email: 'shop@example.iam',
        private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
      };
      writeFileSync(join(baseDir, 'google-key.json'), JSON.stringify({ ...key, token_uri: `${url}/token` }));
      return { SHEET_ID: 'sheet-1' };
    },
  }),
};

test.each(Object.keys(SERVICES))('examples/%s makes one record for each order', { timeout: 60_000 }, async (name) => {
  const service = await SERVICES[name]();
  const { fake } = service;
  // The first write never arrives, and the answers to the next two are lost.
  const faults = ['before', 'after', 'after'];
  const vendor = await serveHttp(async (seen) => {
    const fault = seen.method !== 'GET' && seen.url.pathname !== '/token' && faults.shift();
    const answer = fault === 'before' || (await fake.answer(seen));
    return fault ? { status: 502 } : answer;
  });
  const shop = await fakeWooCommerce();
  const baseDir = scratchDir();
  const example = (file: string) => readFileSync(join(import.meta.dirname, '../../examples', name, file), 'utf8');
  const variables = {
    SHOP_URL: shop.url,
    SHOP_SECRET: 'hook-secret',
    SHOP_KEY: shop.key,
    SHOP_API_SECRET: shop.secret,
    ...service.variables(baseDir, vendor.url),
  };
  writeFileSync(join(baseDir, 'refloat.yml'), example('refloat.yml'));
  writeFileSync(
    join(baseDir, '.env'),
    example('env.example').replace(/^(\w+)=(.*)/gm, (_, each, own) => `${each}=${variables[each] ?? own}`),
  );
  const { options } = readConfig(join(baseDir, 'refloat.yml'));
  for (const api of Object.values(options.apis)) {
    api.url = vendor.url + new URL(api.url).pathname;
    if (api.auth.oauth2) Object.assign(api.auth.oauth2, service.oauth2);
  }
  const app = await testApp(options, { baseDir, now: new Date(), patienceMs: 50 });
  await service.connect?.(app);
  const [flow] = Object.keys(options.flows);
  const until = (check) => eventually(async () => (await app.advance('1s'), check()));

  const place = (fields = {}) => shop.addOrder(app.clock.now() - 3_600_000, { ...ORDER, ...fields });
  for (const order of [place(), place(), place(), place(), place({ status: 'pending' })]) {
    const body = JSON.stringify(order);
    const signature = createHmac('sha256', 'hook-secret').update(body).digest('base64');
    expect((await app.post('shop', body, { 'x-wc-webhook-signature': signature })).status).toBe(200);
  }
  await until(async () => expect(await app.counts(flow)).toMatchObject({ done: 4, filtered: 1 }));
  expect(fake.stored).toHaveLength(4);
  expect(JSON.stringify(fake.stored[0])).toContain('=Ana O\'Neil \\"Jr\\"');

  const [edited] = shop.orders;
  edited.total = '50.00';
  place();
  await app.advance('1m');
  let run;
  void app.recovery.reconcile(flow, { from: app.clock.now() - 7_200_000, dryRun: true }).then((ended) => (run = ended));
  await until(() => expect(run).toBeDefined());
  expect(run.counts).toMatchObject({ matched: 3, mismatched: 1, missing: 1, duplicated: 0 });
});
