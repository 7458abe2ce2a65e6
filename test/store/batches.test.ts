import { describe, expect, onTestFinished, test } from 'vitest';
import { bodyBytes } from '../../src/core/body.ts';
import { bodyOfClaim } from '../../src/core/job.ts';
import { openStore } from '../../src/store/index.ts';
import { FEWEST_SPLIT } from '../../src/store/postgres/split-exchange.ts';
import { THREADED, bothStores } from '../support/app.ts';

// Large batches take other paths through the store than small ones, and must end the same.

const destination = {
  name: 'erp',
  idempotency: 'upsert',
  canFind: false,
  keyLifetimeMs: 0,
  timeoutMs: 30_000,
  concurrency: 1000,
  batchSize: 1,
  rate: null,
  holdMs: 7_200_000,
  deadlineMs: 0,
  pollEveryMs: null,
  skipsUnchanged: false,
};
const POLICY = { name: 'orders', mode: 'once', debounceMs: 0, retry: { attempts: 2, backoffMs: null }, destination };
const SIZES = [3, FEWEST_SPLIT + 50];

describe.each(bothStores(THREADED, { pooled: true }))('on $kind', ({ location }) => {
  async function storeWith(entries) {
    // A file, so that SQLite runs on its thread.
    const store = await openStore({ location: location() });
    onTestFinished(() => store.close());
    store.configure([POLICY]);
    await store.join(1, { flows: ['orders'], sources: [] });
    await store.add(entries.map((entry, at) => ({ flow: 'orders', key: `k${at}`, body: '{}', ...entry })));
    let turn = 0;
    const exchange = (asked = {}) =>
      store.exchange({
        worker: 1,
        turn: ++turn,
        isRepeat: false,
        destination: 'erp',
        results: [],
        released: [],
        busy: 0,
        held: 0,
        heldRetries: 0,
        ahead: 0,
        takesSuspect: false,
        ...asked,
      });
    return { store, exchange, totals: async () => (await store.totals()).orders };
  }
  const succeeded = (claims) => claims.map(({ id }) => ({ id, startedAt: 1, ms: 1, plainIn: 'orders' }));

  test.each(SIZES)('%i claims each get their own bytes, key and headers', async (count) => {
    const bodies = ['ñ€😀', Buffer.from([0xff, 0, 1]), '', '\ufeff{"a":"\\u0000"}', Buffer.alloc(9000, 0xfe), '"\n'];
    const entries = Array.from({ length: count }, (_, at) => ({
      key: `"ñ\\${at}`,
      body: bodies[at % bodies.length],
      headers: at % 2 ? `{"x":"é${at}"}` : undefined,
    }));
    const { exchange } = await storeWith(entries);
    const { claims } = await exchange();
    const seen = (key, body, headers) => [key, typeof body, bodyBytes(body).toString('hex'), headers ?? null];
    expect(claims.map((claim) => seen(claim.key, bodyOfClaim(claim), claim.headers))).toEqual(
      entries.map(({ key, body, headers }) => seen(key, body, headers)),
    );
  });

  test('adds that nobody waits for keep their order within each group, while others go past', async () => {
    const { store } = await storeWith([]);
    const adding = [];
    for (let at = 0; at < 200; at++) {
      const size = at % 7 === 0 ? 100_000 : 10;
      adding.push(store.add([{ flow: 'orders', key: `k${at}`, group: `g${at % 5}`, body: 'x'.repeat(size) }]));
      if (at % 2 === 0) await new Promise(setImmediate);
    }
    const ids = (await Promise.all(adding)).map(([{ id }]) => id);
    for (let group = 0; group < 5; group++) {
      const own = ids.filter((_, at) => at % 5 === group);
      expect(own).toEqual(own.toSorted((a, b) => a - b));
    }
  });

  test.each(SIZES)('of %i results, only the one whose claim is gone is refused', async (count) => {
    const { store, exchange, totals } = await storeWith(Array(count).fill({}));
    const { claims } = await exchange();
    await exchange({ released: [claims[1].id], ahead: null });
    const { late } = await exchange({ results: succeeded(claims), ahead: null });
    expect(late).toEqual([claims[1].id]);
    expect(await totals()).toMatchObject({ done: count - 1, attempts: count - 1 });
    expect((await store.listJobs({ flow: 'orders', state: 'waiting' })).items).toMatchObject([{ key: 'k1' }]);
  });

  test.each(SIZES)('%i results of a worker that has lost its lease are all refused', async (count) => {
    const { store, exchange, totals } = await storeWith(Array(count).fill({}));
    const { claims } = await exchange();
    await store.retire(1);
    const reply = await exchange({ results: succeeded(claims) });
    expect(reply).toMatchObject({ isAlive: false, late: claims.map(({ id }) => id) });
    expect((await totals()).done).toBeUndefined();
  });

  test.each(SIZES)('%i results that are sent twice count once', async (count) => {
    const { exchange, totals } = await storeWith(Array(count).fill({}));
    const results = succeeded((await exchange()).claims);
    await exchange({ results, turn: 2 });
    expect(await exchange({ results, turn: 2, isRepeat: true })).toMatchObject({ isAlive: true, late: [] });
    expect(await totals()).toMatchObject({ done: count, attempts: count });
  });

  test.each(SIZES)('when a write for %i results fails, its cause is told and none is saved', async (count) => {
    const { exchange, totals } = await storeWith(Array(count).fill({}));
    const results = succeeded((await exchange()).claims);
    const withoutTime = results.map((result) => ({ ...result, ms: null }));
    await expect(exchange({ results: withoutTime, turn: 2 })).rejects.toThrow(/not.null/i);
    expect((await totals()).done).toBeUndefined();
    await exchange({ results, turn: 2, isRepeat: true });
    expect(await totals()).toMatchObject({ done: count });
  });

  test('a row that cannot even be sent to the database leaves nothing of its commit behind', async () => {
    const { store } = await storeWith([]);
    const order = { flow: 'orders', key: 'ordinary', body: '{}' };
    const beyondAnyInteger = { ...order, key: 'never', delayMs: 1e20 };
    await store.add([order, beyondAnyInteger]).catch(() => store.add([order]));
    const { items } = await store.listJobs({ flow: 'orders' });
    expect(items.find(({ key }) => key === 'ordinary')).toMatchObject({ state: 'waiting' });
  });

  test.each(SIZES)('%i successes that are sent twice do not wipe out the failures after them', async (count) => {
    const { store, exchange } = await storeWith(Array(count + 3).fill({}));
    const { claims } = await exchange();
    const ending = { kind: 'unavailable', reason: 'No connection' };
    const [last, ...failed] = claims.splice(0, 3).map(({ id }) => ({ id, startedAt: 1, ms: 1, ending }));
    const request = { results: [...succeeded(claims), ...failed], ahead: null, turn: 2 };
    await exchange(request);
    await exchange({ ...request, isRepeat: true });
    await exchange({ results: [last], ahead: null, turn: 3 });
    expect((await store.gates()).erp.open).toMatchObject({ reason: ending.reason });
  });

  const unavailable = ({ id }) => ({
    id,
    startedAt: 1,
    ms: 1,
    ending: { kind: 'unavailable', reason: 'No connection' },
  });

  test.each([0, 1])(
    'successes that were saved apart still end a run of failures, with %i after them',
    async (after) => {
      const { store, exchange, totals } = await storeWith(Array(5 + after).fill({}));
      const { claims } = await exchange();
      await exchange({ results: claims.splice(0, 2).map(unavailable), ahead: null, turn: 2 });
      const failed = claims.splice(0, after).map(unavailable);
      const request = { worker: 1, results: [...succeeded(claims), ...failed], ahead: null, turn: 3 };
      await store.settlePlain(request);
      await exchange({ ...request, isRepeat: true });
      const gate = (await store.gates()).erp;
      expect([gate.open, gate.unavailable ?? []]).toEqual([undefined, failed.map(({ id }) => id)]);
      expect((await totals()).done).toBe(3);
    },
  );

  test('successes that only the breaker had heard of do not wipe out the failures after them', async () => {
    const { store, exchange, totals } = await storeWith(Array(5).fill({}));
    const { claims } = await exchange();
    const failed = claims.splice(0, 2).map(unavailable);
    const request = { results: [...succeeded(claims), ...failed], ahead: null, turn: 2 };
    await exchange({ ...request, isPlainSavedApart: true });
    await exchange({ ...request, isRepeat: true });
    expect((await store.gates()).erp.unavailable).toEqual(failed.map(({ id }) => id));
    expect((await totals()).done).toBe(3);
  });
});
