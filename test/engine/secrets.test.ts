import { expect, test } from 'vitest';
import { testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';

const BEARER = 'erp/token+4f9a==';
const SOURCE_TOKEN = 'shop/token+77c1';

test('a token that a destination quotes or a proxy copies is neither stored nor sent on', async () => {
  const erp = await serveHttp(({ headers }) => ({
    status: 422,
    body: `{"refused":"${headers.authorization.replaceAll('/', '\\/')}","at":"${encodeURIComponent(BEARER)}"}`,
  }));
  const app = await testApp({
    sources: { shop: { webhook: { provider: 'token', secret: SOURCE_TOKEN, query: 't' } } },
    destinations: { erp: { http: { url: erp.url, auth: { bearer: BEARER } }, idempotency: 'upsert' } },
    flows: { orders: { from: 'shop', to: 'erp', key: 'body.id' } },
  });
  const address = `?t=${encodeURIComponent(SOURCE_TOKEN)}&branch=north`;
  const copy = `/hooks/shop${address}`;
  await app.post(`shop${address}&was=${encodeURIComponent(copy)}`, { id: 1 }, { 'x-request-uri': copy });
  await app.drain();

  const stored = JSON.stringify(await app.job(1));
  expect(stored).toContain('Bearer [secret]');
  expect(stored).toContain('north');
  expect(stored).not.toMatch(/4f9a|77c1/);
  expect(erp.requests).toHaveLength(1);
  expect(JSON.stringify([erp.requests[0].headers, erp.requests[0].url])).not.toContain('77c1');
});
