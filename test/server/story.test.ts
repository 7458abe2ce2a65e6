import { describe, expect, test } from 'vitest';
import { FLOW, startApi } from '../support/api.ts';
import { bothStores } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { ERP_SECRET } from '../support/shop.ts';

describe.each(bothStores())('one order in every flow, on $kind', ({ location }) => {
  const start = () =>
    startApi({
      store: location(),
      flows: { labels: { from: 'shop', key: '"#" & body.id', idempotency: 'upsert', handler() {} } },
    });

  test('its story has each reply, what reconciling saw and who did what', async () => {
    const { app, get, post, order, invoices } = await start();
    await order(1);
    await order(1, { total: -5, complaint: `No total for ${ERP_SECRET}` });
    await post(`${FLOW}/dead/discard`, { reason: 'A test order' });
    invoices.push({ order: 1001, total: 19.9 }, { order: 77, total: 1 });
    await app.recovery.reconcile('invoices', { who: 'ana' });

    const { jobs, differences } = await get('/api/story?key=%20%231001');
    expect(jobs.map(({ flow, key }) => `${flow} ${key}`).sort()).toEqual(['invoices 1001', 'labels #1001']);
    const invoice = jobs.find(({ flow }) => flow === 'invoices');
    expect(invoice).toMatchObject({ tries: [{ status: 201, reply: '{"invoice":1}' }], seen: { records: 2 } });
    expect(differences).toMatchObject([{ flow: 'invoices', key: '1001', kind: 'duplicated' }]);
    expect((await get('/api/story?key=77')).differences).toMatchObject([{ kind: 'unexpected' }]);

    const refused = await get('/api/story?key=1002');
    expect(refused.jobs.flatMap(({ actions }) => actions)).toMatchObject([{ who: 'Accounts', note: 'A test order' }]);
    expect(JSON.stringify(refused)).not.toContain(ERP_SECRET);
    expect((await app.story(1002)).jobs).toHaveLength(2);
    expect(await app.story('100')).toEqual({ jobs: [], differences: [], shortened: [] });
  });

  test('a search pages through all flows, and gives each job once', async () => {
    const { app, call, get, order } = await start();
    await order(3, { city: 'Ávila' });
    await app.add('labels', { id: 9, city: 'ÁVILA' });
    await eventually(async () => expect((await app.search({ text: 'ávila' })).items).toHaveLength(7));
    const found = [];
    for (let next = ''; next !== null;) {
      const page = await get(
        `/api/jobs?${new URLSearchParams({ text: 'ávila', limit: '1', ...(next && { cursor: next }) })}`,
      );
      found.push(...page.items.map(({ key }) => key));
      next = page.next;
    }
    expect(found.sort()).toEqual(['#1001', '#1002', '#1003', '#9', '1001', '1002', '1003']);
    expect((await call('GET', '/api/jobs?text=a&cursor=nonsense')).status).toBe(400);
  });
});

test('a story follows a chain back to a job with another key, and says what a link waits for', async () => {
  const done = { from: 'shop', idempotency: 'upsert', handler: () => ({ id: 'CON-7' }) };
  const { app, get, webhook } = await startApi({
    flows: {
      notices: { ...done, key: 'body.id', after: 'invoices' },
      invoices: { from: 'shop', to: 'erp', key: 'body.id', after: { contacts: 'body.email' } },
      contacts: { ...done, key: 'body.email' },
    },
  });
  await webhook('{"id":500,"email":"ana@example.com","total":1}');
  await webhook('{"id":501,"email":"ana@example.com","total":-1}');
  await eventually(async () => {
    expect((await get('/api/story?key=501')).jobs).toMatchObject([
      { flow: 'contacts', key: 'ana@example.com', state: 'done' },
      { flow: 'invoices', key: '501', state: 'dead' },
      { flow: 'notices', key: '501', state: 'waiting', reason: expect.stringContaining('invoices') },
    ]);
  });
  expect((await app.search({ text: 'con-7' })).items.map(({ flow }) => flow)).toContain('contacts');
});
