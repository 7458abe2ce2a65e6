import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { THREADED, bothStores } from '../support/app.ts';
import { eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { startIssuer } from '../support/issuer.ts';

const ORDERS = 400;
const PER_SECOND = 40;

describe.each(bothStores(THREADED))('on $kind', ({ location }) => {
  test('two servers outlast an outage of the issuer, and a kill of the one that is renewing', async () => {
    const issuer = await startIssuer({ accessSeconds: 3 });
    const times: number[] = [];
    const stored = { '/contacts': [], '/invoices': [] };
    const erp = await serveHttp(async ({ method, url, headers }) => {
      times.push(performance.now());
      if (!(await issuer.accepts(headers))) return { status: 401 };
      const keys = stored[url.pathname];
      if (method === 'GET')
        return { body: keys.filter((id) => id === url.searchParams.get('id')).map((id) => ({ id })) };
      keys.push(headers['refloat-key']);
    });
    const destination = (url: string) => ({
      http: { api: 'erp', url },
      idempotency: 'find',
      readLag: '1s',
      timeout: '5s',
      key: 'id',
      find: { http: { api: 'erp', url: `${url}?id={key}` } },
    });
    const oauth2 = { ...issuer.client, refreshToken: await issuer.firstRefreshToken() };
    const { serve, write, run, json } = project({
      store: location(),
      apis: { erp: { url: erp.url, rateLimit: `${PER_SECOND}/s`, auth: { oauth2 } } },
      destinations: { contacts: destination('/contacts'), invoices: destination('/invoices') },
      flows: { contacts: { to: 'contacts', key: 'body.id' }, invoices: { to: 'invoices', key: 'body.id' } },
    });
    write('orders.json', JSON.stringify(Array.from({ length: ORDERS }, (_, id) => ({ id }))));
    const doomed = await serve();
    for (const flow of ['contacts', 'invoices']) await run('add', flow, 'orders.json');

    await eventually(() => expect(stored['/invoices'].length).toBeGreaterThan(20));
    let downUntil = Infinity;
    issuer.hooks.isDown = async () => {
      if (downUntil === Infinity) {
        downUntil = 0;
        await doomed.stop('SIGKILL');
        return true;
      }
      downUntil ||= Date.now() + 3000;
      return Date.now() < downUntil;
    };
    await doomed.exited;
    await Promise.all([serve(), serve()]);

    await eventually(async () => {
      await delay(1000);
      expect((await json('status')).flows).toMatchObject({ contacts: { done: ORDERS }, invoices: { done: ORDERS } });
    }, 150_000);
    for (const keys of Object.values(stored)) expect([keys.length, new Set(keys).size]).toEqual([ORDERS, ORDERS]);
    expect(issuer.seen.refusals).toBe(0);
    // Over five seconds, since a loaded machine bunches what it has let out.
    const busiest = Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + 5000).length));
    expect(busiest).toBeLessThanOrEqual(5 * PER_SECOND);
  });
});
