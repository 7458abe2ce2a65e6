import { describe, expect, test } from 'vitest';
import { bothStores, testApp } from '../support/app.ts';

const flow = 'mail';
const by = { who: 'Accounts', reason: 'Test orders' };

describe.each(bothStores())('what happened, on $kind', ({ location }) => {
  async function withFailures(count: number, attempts = 1) {
    const handler = () => {
      throw new Error('The mail server is full');
    };
    const mail = { key: 'body.id', idempotency: 'upsert', hold: 0, retry: { attempts }, handler };
    const app = await testApp({ store: location(), flows: { mail } });
    for (let id = 1; id <= count; id++) await app.add(flow, { id });
    await app.advance('1ms');
    return app;
  }

  test('a bulk action is one entry of the history, on whichever page it falls', async () => {
    const app = await withFailures(6);
    await app.pause(flow);
    await app.recovery.discardLetters({ flow, key: '1' }, by);
    await app.advance('2h');
    await app.recovery.discardLetters({ flow, key: '2' }, { ...by, reason: 'Cancelled' });
    await app.recovery.discardLetters({ flow }, by);
    const { store } = app.engine;
    const first = await store.listHistory({ flow, limit: 1, grouped: true });
    expect(first.items).toMatchObject([{ action: 'discard', count: 4, keys: ['4', '5', '6'] }]);
    expect(await store.listHistory({ flow, limit: 3, grouped: true, before: Number(first.next) })).toMatchObject({
      items: [
        { count: 1, keys: ['2'] },
        { count: 1, keys: ['1'] },
        { action: 'hold:person', count: 0, keys: [] },
      ],
      next: null,
    });
    expect((await store.listHistory({ flow, limit: 50 })).items).toHaveLength(7);
  });

  test('an export says who closed each letter and why', async () => {
    const app = await withFailures(2);
    const [{ id }] = (await app.recovery.letters({ flow, key: '2' })).items;
    await app.recovery.editLetter(id, '{"id":2}', by);
    await app.recovery.discardLetters({ flow, key: '1' }, by);
    const lines = await Array.fromAsync(app.recovery.exportLetters({ flow, state: 'any' }, 'jsonl'));
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      { key: '1', closedBy: 'Accounts', closedBecause: 'Test orders' },
      { key: '2', closedBy: null, closedBecause: null },
    ]);
  });

  test('a waiting job gives the reason of its last attempt', async () => {
    const app = await withFailures(1, 5);
    const [job] = (await app.jobs({ flow })).items;
    expect(job).toMatchObject({ state: 'waiting', reason: expect.stringContaining('The mail server is full') });
    expect((await app.job(job.id)).reason).toBe(job.reason);
  });

  test('refusals that reach past both ends of a window are given whole', async () => {
    const app = await testApp({
      store: location(),
      sources: { shop: { webhook: { provider: 'woocommerce', secret: 'the-shop-secret' } } },
      flows: { mail: { from: 'shop', key: 'body.id', idempotency: 'upsert', handler: () => {} } },
    });
    const began = app.clock.now();
    for (let request = 0; request < 5; request++) {
      await app.post('shop', { id: 1 });
      await app.advance('5s');
    }
    await app.advance('1m');
    const { sources } = await app.recovery.losses({ from: began + 11_000, to: began + 12_000 });
    expect(sources[0].gaps).toMatchObject([{ cause: 'forged', from: began, to: began + 25_000, requests: 5 }]);
  });
});
