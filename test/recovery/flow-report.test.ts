import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { FLOW, apiClient, startApi } from '../support/api.ts';
import { bothStores, testApp } from '../support/app.ts';
import { project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { ERP_SECRET, TOKENS } from '../support/shop.ts';

const START = Date.parse('2027-01-04T10:00Z');

describe.each(bothStores())('a report on $kind', ({ location }) => {
  async function shop() {
    const orders = [];
    const invoices = [];
    const erp = { isDown: false, cannotList: false };
    const { url } = await serveHttp(({ text }) => {
      const order = JSON.parse(text);
      if (erp.isDown) return { status: 503 };
      if (order.total < 0) return { status: 422, body: `<b>Negative</b> for ${ERP_SECRET}` };
      invoices.push(order);
    });
    const list = () => (erp.cannotList ? Promise.reject(new Error('The ERP is closed')) : invoices);
    const app = await testApp({
      name: 'Corner Shop',
      store: location(),
      sources: { shop: { webhook: { provider: 'none' }, list: () => orders } },
      destinations: { erp: { http: { url, auth: { bearer: ERP_SECRET } }, idempotency: 'upsert', key: 'id', list } },
      flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', reconcile: { amount: 'total' } } },
    });
    async function place(...placed) {
      orders.push(...placed);
      for (const order of placed) await app.post('shop', order);
      await app.advance('1m');
    }
    return { app, erp, orders, place, report: (more = {}) => app.report('invoices', { from: START, ...more }) };
  }

  test('an outage that is over shows how it ended, and the totals agree', async () => {
    const { app, erp, place, report } = await shop();
    await place({ id: 1, total: 19.9 });
    erp.isDown = true;
    await place({ id: 2, total: 0.1 }, { id: 3, total: 0.2 });
    erp.isDown = false;
    await app.advance('10m');
    const { markdown, outages } = await report();
    expect(outages).toEqual([{ from: START + 60_000, to: expect.any(Number), jobs: { done: 2 } }]);
    expect(markdown).toMatch(/^# Corner Shop.*Report on invoices/);
    expect(markdown).toContain(
      'The two ends agree. Keys: 3 matched. total: 20.20 at the source, 20.20 at the destination.',
    );
    expect(markdown).toContain('| Deliveries failed | Delivered: 2. |');
    expect(markdown).toContain('## Still open\n\nNothing.');

    await app.engine.store.prunePayloads('invoices', app.engine.clock.now());
    const later = await report();
    expect(later.jobs).toEqual({ done: 3 });
    expect(later.markdown).toContain('Jobs whose attempts are no longer kept: 3.');
  });

  test('it lists what is open, as text and without secrets, and files nothing', async () => {
    const { app, orders, place, report } = await shop();
    await place({ id: 1, total: 10 }, { id: '<i>2', total: -1 });
    orders.push({ id: 3, total: 5 });
    const { html, jobs, outages, differences } = await report({ language: 'es' });
    expect([jobs, outages]).toEqual([{ done: 1, pending: 1 }, []]);
    expect(differences.map(({ kind, key }) => `${kind} ${key}`)).toEqual(['missing 3', 'missing <i>2']);
    expect(html).toContain('<html lang="es">');
    expect(html).toContain('Los dos extremos no cuadran. Diferencias sin justificar: 2.');
    expect(html).toContain('Negative');
    expect(html).not.toMatch(new RegExp(`<[bi]>|${ERP_SECRET}`));
    expect(await app.recovery.countLetters({ flow: 'invoices' })).toBe(1);
  });

  test('an end that cannot be read is never taken for agreement', async () => {
    const { app, erp, place, report } = await shop();
    await place({ id: 1, total: 10 });
    erp.cannotList = true;
    const [{ markdown }] = await Promise.all([report(), app.advance('5m')]);
    expect(markdown).toMatch(/could not be compared.*The ERP is closed/);
    expect(markdown).not.toMatch(/ends agree|Nothing\.\n/);
    await expect(report({ from: undefined })).rejects.toThrow('needs the time');
    await expect(report({ to: START - 1 })).rejects.toMatchObject({ code: 'invalid_window' });
  });
});

test('the API gives the page to an operator, with how a recovery ended', async () => {
  const { call, post, url, order } = await startApi();
  await order(2);
  await order(1, { isLost: true });
  await post(`${FLOW}/recover`, { from: '1h', wait: true });
  const page = await call('POST', `${FLOW}/report`, { from: '1h' });
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
  expect(page.text).toMatch(/Recovery, led by Your Name.*Closed on counts at the destination: 3 matched/);
  const spanish = await call('POST', `${FLOW}/report`, { from: '1h', format: 'markdown', language: 'es' });
  expect(spanish.text).toMatch(/^# Informe de invoices/);
  expect((await call('POST', `${FLOW}/report`, {})).status).toBe(400);
  expect((await apiClient(url, TOKENS.viewer).call('POST', `${FLOW}/report`, { from: '1h' })).status).toBe(403);
});

test('the command prints the page and writes it in both formats', async () => {
  const site = project({
    sources: { shop: { webhook: { provider: 'none' }, list: { file: 'shop.csv' } } },
    destinations: {
      erp: {
        http: { url: (await serveHttp(() => {})).url },
        idempotency: 'upsert',
        key: 'id',
        list: { file: 'erp.csv' },
      },
    },
    flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', reconcile: { amount: 'total' } } },
  });
  site.write('shop.csv', 'id,total\n1,19.90\n2,5.50\n');
  site.write('erp.csv', 'id,total\n1,19.90\n');
  const { code, stdout, stderr } = await site.run('report', 'invoices', '--from', '30d', '--language', 'es');
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/en el origen \| 25.40? \|\n.*en el destino \| 19.90? \|/);
  const [, markdown, html] = /Report: (.*) and (.*)/.exec(stdout);
  expect(stdout).toContain(readFileSync(markdown, 'utf8'));
  expect(readFileSync(html, 'utf8')).toContain('<h1>Informe de invoices</h1>');
});
