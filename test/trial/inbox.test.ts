import { describe, expect, test } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { discardKept, handOver, readInbox } from '../../src/trial/inbox.ts';
import { bothStores, testApp, THREADED } from '../support/app.ts';
import { project } from '../support/cli.ts';

const SIGNED = { authorization: 'Bearer the-shops-token' };
const sources = { shop: { webhook: { provider: 'token', secret: 'the-shops-token', maxBody: '1KB' } } };
const inboxOf = async (app) => worded(await readInbox(app.engine, 'shop'));
const keptFinding = async (app) => (await app.doctor.verdict()).findings.find(({ code }) => code === 'events-kept');
const who = 'ana';

describe.each(bothStores(THREADED))('a source with no flow, on $kind', ({ location }) => {
  async function keeping(...payloads) {
    const store = location();
    const app = await testApp({ store, sources, retention: { payloads: '1m' } });
    for (const payload of payloads) expect((await app.post('shop', payload, SIGNED)).status).toBe(200);
    async function addFlow(flow) {
      const sent = [];
      await app.stop();
      const orders = {
        from: 'shop',
        key: 'body.id',
        idempotency: 'upsert',
        handler: (order) => void sent.push(order),
        ...flow,
      };
      return { sent, app: await testApp({ store, sources, flows: { orders } }, { now: '2027-01-05T10:00:00Z' }) };
    }
    return { app, addFlow };
  }

  test('keeps its events past their retention, and hands them to a new flow once', async () => {
    const first = await keeping({ id: 1 }, { id: 2, skip: true }, { id: 1 }, {});
    await first.app.advance('3m');
    expect(await inboxOf(first.app)).toMatchObject({ flows: [], kept: { count: 4 } });
    expect((await inboxOf(first.app)).events[1]).toMatchObject({ state: 'kept', excerpt: '{"id":1}' });
    expect(await keptFinding(first.app)).toMatchObject({
      severity: 'notice',
      evidence: expect.stringContaining('4 events'),
    });
    expect((await first.app.status()).flows).toEqual({});
    await expect(handOver(first.app.engine, { source: 'shop', who })).rejects.toMatchObject({ code: 'no_flow' });

    const { app, sent } = await first.addFlow({ filter: 'body.skip != true or $not($exists(body.skip))' });
    expect(await app.try('orders', { kept: true })).toMatchObject({ records: 4, ready: 2, filtered: 1, failed: 1 });
    await app.drain();
    expect([sent, (await keptFinding(app)).severity]).toEqual([[], 'warning']);
    const handed = await handOver(app.engine, { source: 'shop', who });
    expect(handed).toMatchObject({ events: 4, added: 1, duplicate: 1, filtered: 1, dead: 1 });
    expect((await handOver(app.engine, { source: 'shop', who })).events).toBe(0);
    await app.drain();
    expect([sent, await keptFinding(app)]).toEqual([[{ id: 1 }], undefined]);
  });

  test('a state that came back is the last, and none replaces a newer one', async () => {
    const stocks = [5, 4, 5].map((stock) => ({ id: 'A', stock }));
    const { app, sent } = await (await keeping(...stocks, { id: 'B', stock: 1 })).addFlow({ mode: 'latest' });
    await app.post('shop', { id: 'B', stock: 9 }, SIGNED);
    await handOver(app.engine, { source: 'shop', who });
    await app.drain();
    expect(Object.fromEntries(sent.map(({ id, stock }) => [id, stock]))).toEqual({ A: 5, B: 9 });
  });

  test('discarding leaves what came after the person looked, and erasing finds a kept event', async () => {
    const { app } = await keeping({ id: 1 });
    const { kept } = await inboxOf(app);
    await app.post('shop', { id: 2, email: 'ana@example.com' }, SIGNED);
    expect(await discardKept(app.engine, { source: 'shop', upTo: kept.newest, who })).toBe(1);
    expect((await app.erase({ text: 'ana@example.com' })).jobs).toBe(1);
    expect(await inboxOf(app)).toMatchObject({ kept: { count: 0 }, events: [] });
  });

  test('says why requests were refused, and keeps nothing of them', async () => {
    const { app } = await keeping();
    for (let n = 0; n < 3; n++)
      await app.post('shop', { card: 'unasked-for' }, { authorization: 'Bearer a-wrong-guess' });
    await app.advance('2s');
    await app.post('shop', { note: 'unasked-for'.repeat(200) }, SIGNED);
    await app.advance('2s');
    const inbox = await inboxOf(app);
    expect(inbox.refusals).toMatchObject([
      { kind: 'tooLarge', count: 1, reason: expect.stringContaining('1 KB') },
      { kind: 'forged', count: 3 },
    ]);
    expect(worded(await readInbox(app.engine, 'shop'), 'es').refusals[1].reason).toBe('El token no coincide.');
    expect(inbox.events).toEqual([]);
    expect(JSON.stringify(inbox)).not.toMatch(/unasked-for|a-wrong-guess/);
  });
});

test('from a bare source to a queued order, on the command line', async () => {
  const { configure, run, json, serve } = project({ sources });
  expect((await json('check')).warnings.map(({ code }) => code)).toContain('unused-source');
  const server = await serve();
  await fetch(`${server.listen}/hooks/shop`, { method: 'POST', headers: SIGNED, body: '{"id":501}' });
  await server.stop();
  expect((await run('inbox', 'show', 'shop')).stdout).toMatch(/kept +\{"id":501\}/);

  const destinations = { erp: { http: { url: 'http://127.0.0.1:9' }, idempotency: 'key' } };
  configure({ sources, destinations, flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id' } } });
  expect((await json('try', 'invoices', '--kept')).items).toMatchObject([{ key: '501' }]);
  expect((await json('inbox', 'hand', 'shop')).error.code).toBe('not_confirmed');
  expect((await run('inbox', 'hand', 'shop', '--yes')).stdout).toBe('1 event handed over: 1 job added.\n');
});
