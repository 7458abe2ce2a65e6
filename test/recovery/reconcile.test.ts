import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { bothStores, testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { DAY, HOUR, MINUTE, WHO, ends, range, running } from '../support/recovery.ts';

const NONE = {
  matched: 0,
  missing: 0,
  duplicated: 0,
  mismatched: 0,
  unexpected: 0,
  inFlight: 0,
  filtered: 0,
  discarded: 0,
};
const LIST_ONLY = { idempotency: 'key', find: undefined };

async function differences({ recovery }, run) {
  const all = [];
  for (let cursor; cursor !== null;) {
    const page = await recovery.differences(run.id, { cursor });
    all.push(...page.items);
    cursor = page.next;
  }
  return all;
}

describe.each(bothStores())('on $kind', ({ location }) => {
  test('of 50 orders 47 arrived: exactly 3 are filed, and a second run files none', async () => {
    const t = await running({}, { store: location() });
    await t.deliver(
      range(50)
        .map((id) => t.order(id))
        .slice(3),
    );
    expect(await t.reconcile({ dryRun: true })).toMatchObject({ filed: 0, counts: { missing: 3 } });
    expect(await t.reconcile()).toMatchObject({
      complete: true,
      filed: 3,
      counts: { ...NONE, matched: 47, missing: 3 },
    });
    expect(await t.reconcile()).toMatchObject({ filed: 0, counts: { missing: 3 } });
    expect((await t.letters()).map(({ key, state, cause }) => [key, state, cause])).toEqual(
      ['1', '2', '3'].map((key) => [key, 'pending', 'missing']),
    );
    expect(t.sent).toHaveLength(47);
    expect(await t.recover()).toMatchObject({ closed: true });
    expect(t.invoiced()).toEqual(range(50));
  });
});

test.each(range(8))('it finds exactly the differences that were planted (seed %i)', async (seed) => {
  let state = seed * 2_654_435_761;
  const pick = (list) =>
    list[Math.floor(((state = (state * 1_664_525 + 1_013_904_223) % 2 ** 32) / 2 ** 32) * list.length)];
  const t = await running({
    flow: { filter: 'body.status = "paid"', reconcile: { amount: 'total' } },
    destination: seed % 2 ? LIST_ONLY : {},
  });
  const from = Date.now() - 3 * DAY;
  const margin = 5 * MINUTE;
  const to = from + DAY;
  const planted = { ...NONE };
  const expected = [];
  const later = { discarded: [], inFlight: [] };
  const cents = { source: 0, destination: 0 };

  for (const id of range(400)) {
    const kind = pick([...Object.keys(NONE), 'undecided', 'outside', 'strayAtEdge']);
    const at = pick([from, to, from + 1, from + HOUR * pick(range(23))]);
    const amount = pick(range(5000));
    const order = (fields = {}) => t.order(id, { at, total: amount / 100, status: 'paid', ...fields });
    const invoice = (value = amount, when = pick([from - margin, at, to + 1, Date.now()])) => {
      t.invoice(pick([id, String(id)]), { total: (value / 100).toFixed(2), at: when });
      if (kind !== 'strayAtEdge') cents.destination += value;
    };
    if (kind === 'outside') order({ at: pick([from - 1, to + 1]) });
    else if (kind === 'strayAtEdge') invoice(amount, pick([from - 1, from + margin - 1, to - margin + 1, to + HOUR]));
    else if (kind === 'unexpected') invoice(amount, pick([from + margin, to - margin, from + HOUR]));
    else if (kind === 'filtered') order({ status: 'pending' });
    else if (kind === 'undecided') order({ status: pick(['', null, undefined]) });
    else {
      const made = order();
      later[kind]?.push(made);
      cents.source += amount;
      for (const value of { matched: [amount], duplicated: [amount, amount], mismatched: [amount + 1] }[kind] ?? [])
        invoice(value);
    }
    if (kind in NONE || kind === 'undecided') planted[kind === 'undecided' ? 'filtered' : kind]++;
    if (['missing', 'duplicated', 'mismatched', 'unexpected', 'undecided'].includes(kind))
      expected.push(`${kind} ${id}`);
  }
  await t.app.pause('invoices');
  await t.app.addMany('invoices', [...later.discarded, ...later.inFlight]);
  for (const { id } of later.discarded) await t.app.cancel('invoices', id);

  const run = await t.reconcile({ from, to });
  expect(run).toMatchObject({ complete: true, counts: planted, filed: planted.missing, unexplained: expected.length });
  expect((await differences(t, run)).map(({ kind, key }) => `${kind} ${key}`).sort()).toEqual(expected.sort());
  expect(run.totals).toMatchObject({
    source: (cents.source / 100).toFixed(2),
    destination: (cents.destination / 100).toFixed(2),
  });
});

test('a listing too long to keep is read again to file it, and its differences come in pages', async () => {
  const t = await running({ destination: LIST_ONLY });
  for (const id of range(6000)) if (t.order(id) && id % 4) t.invoice(id);
  const run = await t.reconcile();
  expect(run).toMatchObject({ filed: 1500, counts: { matched: 4500, missing: 1500 } });
  expect(new Set((await differences(t, run)).map(({ key }) => key)).size).toBe(1500);
});

test('an order replayed two days after its window is matched there, and not unexpected where it landed', async () => {
  const t = await running({ flow: { reconcile: { margin: '0' } }, destination: LIST_ONLY });
  t.order(1, { at: Date.now() - 2 * DAY });
  const window = { from: Date.now() - 3 * DAY, to: Date.now() - DAY };
  await t.reconcile(window);
  await t.replay();
  await delay(2);
  expect((await t.reconcile(window)).counts).toEqual({ ...NONE, matched: 1 });
  expect(await t.reconcile()).toMatchObject({ complete: true, counts: NONE });
});

test('a shop at UTC+2 has its order at 22:30Z found in the window 22:00Z to 23:00Z', async () => {
  const local = '2026-06-02 00:30';
  const shop = await serveHttp(({ url: { searchParams: query } }) => ({
    body: local >= query.get('after') && local <= query.get('before') ? [{ id: 1 }] : [],
  }));
  const list = {
    http: { url: `${shop.url}/?after={from:yyyy-MM-dd HH:mm}&before={to:yyyy-MM-dd HH:mm}`, timezone: 'Europe/Madrid' },
  };
  const t = await running({ source: { list } });
  const run = await t.reconcile({ from: Date.parse('2026-06-01T22:00Z'), to: Date.parse('2026-06-01T23:00Z') });
  expect(run).toMatchObject({ complete: true, filed: 1 });
});

test('250 records in pages that reshuffle make the run incomplete', async () => {
  const shop = await serveHttp(({ url }) => {
    const page = Number(url.searchParams.get('page'));
    const shuffled = range(250).map((id) => ({ id: ((id + page * 37) % 250) + 1 }));
    return { body: shuffled.slice((page - 1) * 100, page * 100) };
  });
  const t = await running({ source: { list: { http: { url: `${shop.url}/?from={from}&page={page}` } } } });
  expect(await t.reconcile()).toMatchObject({ complete: false, counts: NONE, filed: 0 });
});

describe('a run is incomplete, claims no match and files nothing', () => {
  const broken = async function* () {
    yield { id: 1, order: 1 };
    throw new Error('The connection was cut');
  };
  test.each([
    ['a source that fails midway', { source: { list: broken } }, /was cut/],
    ['a destination that fails midway', { destination: { list: broken } }, /was cut/],
    [
      'a look-up that fails',
      { destination: { find: () => Promise.reject(new Error('Down')) } },
      /Looking up 2 failed: Down/,
    ],
    ['a source record without a key', { source: { list: () => [{ id: 1 }, {}] } }, /Record 2 of the source.*body\.id/],
    ['a destination record without a key', { destination: { key: 'order_id' } }, /Record 1 of the destination/],
    ['a source that lists nothing where jobs were accepted', { source: { list: () => [] } }, /lists nothing/],
    ['a compared field that no record has', { flow: { reconcile: { compare: 'totl' } } }, /"totl"/],
    ['an amount that is text', { flow: { reconcile: { amount: { note: 'total' } } } }, /not an amount/],
  ])('for %s', async (_, changes, message) => {
    const t = await running(changes);
    await t.deliver([t.order(1, { note: 'gift' })]);
    t.order(2);
    const run = await t.reconcile();
    expect(run).toMatchObject({
      complete: false,
      counts: NONE,
      filed: 0,
      problem: { message: expect.stringMatching(message) },
    });
    expect(await t.letters()).toEqual([]);
    expect(await differences(t, run)).toEqual([]);
  });
});

test('only a record that the filter drops over an empty field needs a decision, and it can be sent', async () => {
  const t = await running({
    flow: { filter: 'body.status = "paid" and $contains(body.email, "@") and body.kind != "test"' },
  });
  t.order(1, { status: 'paid', email: '', kind: 'sale' });
  t.order(2, { status: 'pending', email: '', kind: 'sale' });
  t.order(3, { status: 'paid', email: 'a@example.com' });
  const run = await t.reconcile();
  expect(run).toMatchObject({ counts: { ...NONE, filtered: 3 }, undecided: 2, unexplained: 2, filed: 0 });
  expect(await differences(t, run)).toMatchObject([
    { key: '1', detail: expect.stringContaining('body.email') },
    { key: '3', detail: expect.stringContaining('body.kind') },
  ]);
  await t.replay({ state: 'filtered', key: '1' });
  expect(await t.recovery.explain(run.id, { keys: ['3'] }, { ...WHO, reason: 'A sample.' })).toBe(1);
  expect(t.invoiced()).toEqual([1]);
  expect(await t.reconcile()).toMatchObject({ undecided: 1, unexplained: 0 });
});

test('an explanation stops covering a difference that changes', async () => {
  const t = await running();
  t.order(1);
  range(2).forEach(() => t.invoice(1));
  await t.recovery.explain((await t.reconcile()).id, { kind: 'duplicated' }, { ...WHO, reason: 'Credited.' });
  expect(await t.reconcile()).toMatchObject({ unexplained: 0, counts: { duplicated: 1 } });
  t.invoice(1);
  expect(await t.reconcile()).toMatchObject({ unexplained: 1 });
});

test('a job that ends while the destination is being read is in flight, not missing', async () => {
  const list = async () => (await t.deliver([order]), []);
  const t = await running({ destination: { ...LIST_ONLY, list } });
  const order = t.order(1);
  expect(await t.reconcile()).toMatchObject({ counts: { ...NONE, inFlight: 1 }, filed: 0 });
});

test('an order that Refloat delivered before the window and that was edited in it is matched', async () => {
  const t = await running({ flow: { reconcile: { margin: '0' } }, destination: LIST_ONLY });
  await t.deliver([t.order(1)]);
  const from = (t.orders[0].at = Date.now());
  expect((await t.reconcile({ from })).counts).toEqual({ ...NONE, matched: 1 });
});

test('a source that ignores the window is compared with the whole destination', async () => {
  const t = await running({ source: { list: () => [{ id: 1 }] }, destination: LIST_ONLY });
  t.invoice(1, { at: Date.now() - 90 * DAY });
  expect(await t.reconcile()).toMatchObject({ window: {}, counts: { ...NONE, matched: 1 } });
});

test('keys and fields go through the split and the transform', async () => {
  const flow = {
    split: 'body.lines',
    transform: '{"id": body.id, "total": body.cents / 100}',
    reconcile: { compare: 'total' },
  };
  const t = await running({ flow });
  t.order(9, { lines: range(3).map((id) => ({ id, cents: 1050 })) });
  t.invoice(1, { total: '10.50' });
  t.invoice(2, { total: '10.51' });
  const run = await t.reconcile();
  expect(run).toMatchObject({ counts: { ...NONE, matched: 1, mismatched: 1, missing: 1 }, filed: 1 });
  expect((await differences(t, run))[1].detail).toBe('total: 10.5 by the mapping, 10.51 at the destination');
  await t.replay();
  expect(t.invoices.at(-1)).toMatchObject({ order: 3, total: 10.5 });
});

test('a transform that fails is reported as that, and never taken for an empty value', async () => {
  const flow = { transform: '{"id": body.id, "total": body.total / body.parts}', reconcile: { compare: 'total' } };
  const t = await running({ flow });
  for (const id of range(3)) t.order(id, { parts: 0 });
  t.invoice(1);
  t.invoice(2, { total: '' });
  const run = await t.reconcile();
  expect(run.counts).toEqual({ ...NONE, mismatched: 2, missing: 1 });
  const details = (await differences(t, run)).filter(({ kind }) => kind === 'mismatched').map(({ detail }) => detail);
  expect(details).toEqual(Array(2).fill(expect.stringMatching(/could not be compared.*Division by zero/)));
});

test('in latest mode a value changed at the destination is filed and put right', async () => {
  const t = await running({
    flow: { mode: 'latest', reconcile: { compare: 'total' } },
    destination: { idempotency: 'upsert' },
  });
  t.fault = () => void t.invoices.pop();
  await t.deliver([t.order(1)]);
  t.invoices[0].total = 99;
  expect(await t.recover()).toMatchObject({ closed: true, before: { filed: 1, counts: { mismatched: 1 } } });
  expect(t.invoices).toMatchObject([{ total: 10 }]);
});

test.each([
  ['only look keys up', { destination: { list: undefined } }, { verified: true, sourceListed: true }, [1, 2]],
  ['not be read', { destination: { ...LIST_ONLY, list: undefined } }, { verified: false }, [2, 1]],
  ['be read, but the source cannot', { source: { list: undefined } }, { sourceListed: false }, [1, 1]],
])('where the destination can %s', async (_, changes, labels, [matched, missing]) => {
  const t = await running(changes);
  t.fault = ({ id }) => id === 2 && 'silent';
  await t.deliver([t.order(1), t.order(2)]);
  t.order(3);
  expect(await t.reconcile()).toMatchObject({ ...labels, counts: { ...NONE, matched, missing }, filed: missing });
});

test('a flow that needs headers which listed records lack is refused, unless it is not reconciled', async () => {
  const open = (flow) =>
    createRefloat({ store: ':memory:', ...ends({ flow: { key: 'headers.x-id', ...flow } }).options });
  await expect(open({})).rejects.toThrow(/flows\.invoices\.key: This reads headers\.x-id/);
  await expect(open({ key: 'body.id', reconcile: { evry: '1d' } })).rejects.toThrow(/evry.*every/);
  const app = await open({ reconcile: false });
  expect(app.recovery.advice().map(({ code }) => code)).toEqual(['never-reconciled']);
  await app.stop();
});

test('the schedule starts after one period, and covers every moment through failures', async () => {
  let isDown = false;
  const list = (window) => (isDown ? Promise.reject(new Error('Down')) : ends().options.sources.shop.list(window));
  const app = await testApp(ends({ source: { list } }).options);
  const start = app.clock.now();
  const runs = async () => (await app.recovery.runs('invoices')).items.filter(({ complete }) => complete).reverse();
  const codes = async () => (await app.recovery.findings()).map(({ code }) => code);
  await app.drain();
  await app.advance('23h');
  expect(await runs()).toEqual([]);
  await app.advance('1h');
  await eventually(async () => expect(await runs()).toHaveLength(1));

  isDown = true;
  await app.advance('3d');
  await eventually(async () => expect(await codes()).toEqual(['reconcile-overdue', 'reconcile-incomplete']));
  isDown = false;
  await app.advance('20m');
  await eventually(async () => expect(await codes()).toEqual([]));
  const [first, second] = (await runs()).map(({ window }) => window);
  expect(first.from).toBeLessThanOrEqual(start);
  expect(second.from).toBeLessThanOrEqual(first.to);
  expect(second.to).toBe(app.clock.now() - 5 * MINUTE);
});
