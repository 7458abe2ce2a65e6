import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { THREADED, bothStores } from '../support/app.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { startIssuer } from '../support/issuer.ts';

const ORDERS = 1000;
const CUSTOMERS = 100;

const configOf = (store: string, url: string, oauth2: object) => `
store: ${store}
listen: 127.0.0.1:0
admin: false
apis:
  erp: { url: ${url}, auth: { oauth2: ${JSON.stringify(oauth2)} } }
sources:
  shop: { webhook: { provider: none } }
destinations:
  contacts:
    http: { api: erp, url: /contacts }
    <<: &found { idempotency: find, timeout: 5s, key: key }
    findFirst: true
    find: { http: { api: erp, url: '/contacts?key={key}' } }
  invoices:
    http: { api: erp, url: /invoices }
    <<: *found
    find: { http: { api: erp, url: '/invoices?key={key}' } }
  messages:
    http: { api: erp, url: /messages }
    <<: *found
    find: { http: { api: erp, url: '/messages?key={key}' } }
flows:
  contacts: { from: shop, to: contacts, key: body.email, transform: '{ "key": body.email }' }
  invoices:
    from: shop
    to: invoices
    key: body.id
    after: { contacts: body.email }
    transform: '{ "key": body.id, "contact": after.contacts.id }'
  messages:
    from: shop
    to: messages
    key: body.id
    after: invoices
    transform: '{ "key": body.id, "invoice": after.invoices.id }'
`;

describe.each(bothStores(THREADED))('on $kind', ({ location }) => {
  test('a chain on two servers outlasts kills and outages, behind an issuer that rotates its tokens', async () => {
    const issuer = await startIssuer({ accessSeconds: 10 });
    const stored = { '/contacts': [], '/invoices': [], '/messages': [] };
    const early = [];
    let down = '';
    const erp = await serveHttp(async ({ method, url: { pathname, searchParams }, headers, text }) => {
      if (!(await issuer.accepts(headers))) return { status: 401 };
      if (pathname === down) return { status: 503 };
      const records = stored[pathname];
      if (method === 'GET') return { body: records.filter(({ key }) => String(key) === searchParams.get('key')) };
      const record = { ...JSON.parse(text), id: records.length };
      if (pathname === '/messages' && stored['/invoices'][record.invoice]?.key !== record.key) early.push(record);
      records.push(record);
      return record.id % 97 === 3 ? { status: 502 } : { status: 201, body: record };
    });
    const { serve, write, json } = project({});
    const oauth2 = { ...issuer.client, refreshToken: await issuer.firstRefreshToken() };
    write('refloat.yml', configOf(location(), erp.url, oauth2));
    const servers = [await serve(), await serve()];

    const emailOf = (id: number) => `customer${id % CUSTOMERS}@example.com`;
    for (let id = 0; id < ORDERS; id++) {
      const body = JSON.stringify({ id, email: emailOf(id) });
      const headers = { 'content-type': 'application/json' };
      expect((await fetch(`${servers[id % 2].listen}/hooks/shop`, { method: 'POST', headers, body })).status).toBe(200);
      if (id % 200 === 50) down = ['/contacts', '/invoices', '/messages'][id % 3];
      if (id % 200 === 120) down = '';
      if (id % 200 !== 199) continue;
      // Not during a renewal: a token that the issuer has replaced, and nobody has stored, is lost for good.
      issuer.hooks.isDown = async () => true;
      await delay(500);
      const doomed = ((id + 1) / 200) % 2;
      await servers[doomed].stop('SIGKILL');
      issuer.hooks.isDown = async () => false;
      servers[doomed] = await serve();
    }

    await eventually(async () => {
      await delay(1000);
      expect((await json('status')).flows).toMatchObject({ invoices: { done: ORDERS }, messages: { done: ORDERS } });
    }, 150_000);
    const counted = Object.values(stored).map((records) => [
      records.length,
      new Set(records.map(({ key }) => key)).size,
    ]);
    expect(counted).toEqual([CUSTOMERS, ORDERS, ORDERS].map((count) => [count, count]));
    expect(
      stored['/invoices'].filter(({ key, contact }) => stored['/contacts'][contact]?.key !== emailOf(key)),
    ).toEqual([]);
    expect(early).toEqual([]);
  });
});
