import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { serveHttp } from '../../../test/support/http.ts';
import { AbortableCall } from '../../io/call.ts';
import { systemClock } from '../../io/clock.ts';

const numbered = (count) => Array.from({ length: count }, (_, at) => ({ id: at + 1 }));
const ORDERS = numbered(250);
const pageOf = (list, page, size = 100) => list.slice((page - 1) * size, page * size);

/** `answer` gets the query's numbers. Waits pass at once, on a clock of their own. */
async function setUp(query, answer, options = {}) {
  const server = await serveHttp((seen) =>
    answer(Object.fromEntries([...seen.url.searchParams].map(([name, value]) => [name, Number(value)])), seen),
  );
  const time = { ms: 0 };
  const clock = {
    now: () => 0,
    elapsed: () => time.ms,
    after: (ms, task) => ((time.ms += ms), systemClock.after(0, task)),
  };
  const reader = await createRole('http', 'reader', { url: `${server.url}/orders${query}`, ...options }, { clock });
  async function all(window = {}) {
    const records = [];
    for await (const page of reader.read(window, new AbortableCall())) records.push(...page.records);
    return records;
  }
  return { ...server, reader, time, all };
}

const readAll = async (query, answer, options) => (await setUp(query, answer, options)).all();

test('an address and `items` are enough', async () => {
  const answer = () => ({ body: { orders: ORDERS } });
  const { all, reader, requests } = await setUp('?from={from}&to={to}', answer, { items: 'orders' });
  expect(await all({ from: 1000, to: 2000 })).toEqual(ORDERS);
  await all();
  expect(requests.map(({ url }) => [...url.searchParams.values()])).toEqual([
    ['1970-01-01T00:00:01.000Z', '1970-01-01T00:00:02.000Z'],
    ['1970-01-01T00:00:00.000Z', '1970-01-01T00:05:00.000Z'],
  ]);
  expect(reader.windowed).toBe(true);
  expect((await setUp('', answer)).reader.windowed).toBe(false);
});

describe.each([0, 1, 100, 200, 250])('%i records', (count) => {
  const list = numbered(count);
  const last = Math.max(1, Math.ceil(count / 100));
  const items = 'data';
  const after = (id = 0) => list.slice(id, id + 100);
  const nextOf = (page) => (page < last ? `/orders?page=${page + 1}` : null);

  test.each([
    ['page', '?page={page}', ({ page }) => ({ body: pageOf(list, page) })],
    ['page from 0', '?page={page}', ({ page }) => ({ body: pageOf(list, page + 1) }), { firstPage: 0 }],
    ['offset, with a capped size', '?skip={offset}&limit=500', ({ skip }) => ({ body: after(skip) })],
    [
      'page, with an error past the end',
      '?page={page}',
      ({ page }) =>
        page > last ? { status: 400 } : { body: pageOf(list, page), headers: { 'x-wp-total': `${count}` } },
    ],
    [
      'page, with the last one repeated past the end',
      '?page={page}',
      ({ page }) => ({ body: { data: pageOf(list, Math.min(page, last)), meta: { last_page: last } } }),
      { items },
    ],
    [
      'page, where `total` and `count` are the size of the page',
      '?page={page}',
      ({ page }) => ({ body: { data: pageOf(list, page), total: pageOf(list, page).length } }),
      { items },
    ],
    [
      'cursor',
      '?after={cursor}',
      ({ after: id = 0 }) => ({ body: { data: after(id), next_cursor: id + 100 < count ? `${id + 100}` : '' } }),
      { items, cursor: 'next_cursor' },
    ],
    [
      'the last id as cursor',
      '?after={cursor}',
      ({ after: id = 0 }) => ({ body: { data: after(id), has_more: id + 100 < count } }),
      { items, cursor: 'data[-1].id', more: 'has_more' },
    ],
    [
      'a cursor in a body and a header',
      '',
      (_, { text }) => {
        const id = Number(JSON.parse(text).after ?? 0);
        return { body: after(id), headers: { 'x-resume': `${id + after(id).length}` } };
      },
      { body: { after: '{cursor}' }, cursor: 'headers.x-resume' },
    ],
    [
      'Link',
      '?per_page=100',
      ({ page = 1 }) => ({
        body: pageOf(list, page),
        headers: { link: nextOf(page) ? `<${nextOf(page)}>; rel="next"` : '</orders?page=1>; rel="first"' },
      }),
    ],
    [
      'an address in the body',
      '',
      ({ page = 1 }) => ({ body: { data: pageOf(list, page), count, links: { next: nextOf(page) } } }),
      { items, next: 'links.next' },
    ],
  ])('by %s', async (_, query, answer, options) => {
    expect(await readAll(query, answer, options)).toEqual(list);
  });
});

test('with `total`, each page is asked for once, as it is needed, within the rate limit', async () => {
  const answer = ({ page }) => ({ body: { data: pageOf(ORDERS, page), n: 250 } });
  const { reader, requests, time } = await setUp('?page={page}', answer, {
    items: 'data',
    total: 'n',
    rateLimit: '2/s',
  });
  const asked = [];
  for await (const { records } of reader.read({}, new AbortableCall())) asked.push([records.length, requests.length]);
  expect(asked.join(' ')).toBe('100,1 100,2 50,3');
  expect(requests).toHaveLength(3);
  expect(time.ms).toBe(1000);
});

describe('a read that cannot be whole', () => {
  test.each([
    [{ has_more: true }],
    [{ next: '/orders?page=2' }],
    [{ meta: { pagination: { total: 250 } } }],
    [{ count: 250 }],
    [{ totalPages: 3 }],
    [{ nextPageToken: 'abc' }],
    [{ '@odata.nextLink': '/x' }],
    [{ pageInfo: { hasNextPage: true } }],
    [{ paging: { next: { after: '100' } } }],
    [{ links: [{ rel: 'next', href: '/x' }] }],
    [{ offset: 'itr/rec' }],
    [{ last: false }],
    [{}, { 'x-total-count': '250' }],
    [{}, { 'x-next-page': '2' }],
    [{}, { 'content-range': '0-99/250' }],
    [{}, {}, '?limit=100'],
  ])('does not stop at page one in silence: %j %j %s', async (envelope, headers = {}, query = '') => {
    const answer = () => ({ headers, body: { orders: pageOf(ORDERS, 1), ...envelope } });
    await expect(readAll(query, answer, { items: 'orders' })).rejects.toThrow(/Page 1 .*othing leads to a next page/);
    expect(await readAll(query, answer, { items: 'orders', more: false })).toHaveLength(100);
  });

  test('is not inferred from signs that agree, or from the records themselves', async () => {
    const orders = [{ id: 1, total: 4500, next: 'x' }];
    const body = { orders, total: 1, count: 1, has_more: false, next: null, total_pages: 1, offset: 0 };
    expect(await readAll('?limit=100', () => ({ body }), { items: 'orders' })).toEqual(orders);
  });

  test.each([
    [{ status: 500 }, /Page 2 of .*\/orders, after 100 records: .*after 5 tries: HTTP 500/],
    [{ status: 404 }, /Page 2 .*HTTP 404/],
    [{ body: { error: 'busy' } }, /Page 2 .*no list at "data". Its fields are: error/],
    [{ body: '{"data":[{"id":101},' }, /Page 2 .*not JSON/],
    [{ body: { data: [] } }, /Page 2 .*total says 250 records, and 100 were read/],
    [{ body: { data: pageOf(ORDERS, 1), total: 250 } }, /Page 2 .*only repeats/],
  ])('says where, when page two is %#', async (second, words) => {
    const answer = ({ page }) => (page === 2 ? second : { body: { data: pageOf(ORDERS, page), total: 250 } });
    await expect(readAll('?page={page}', answer, { items: 'data' })).rejects.toThrow(words);
  });

  test('pages that count from 0 are noticed by their total', async () => {
    const answer = ({ page }) => ({ body: { data: pageOf(ORDERS, page + 1), total: 250 } });
    await expect(readAll('?page={page}', answer, { items: 'data' })).rejects.toThrow('150 were read');
  });

  test('empty pages that lead on for ever end in an error', async () => {
    const answer = ({ after = 0 }) => ({ body: { data: [], next: after + 1 } });
    await expect(readAll('?after={cursor}', answer, { items: 'data', cursor: 'next' })).rejects.toThrow('do not end');
  });

  test('sends nothing to another origin', async () => {
    const other = await serveHttp(() => ({ body: [] }));
    const answer = () => ({ body: [{ id: 1 }], headers: { link: `<${other.url}/orders?page=2>; rel="next"` } });
    await expect(readAll('', answer, { auth: { bearer: 'token' } })).rejects.toThrow('not followed');
    expect(other.requests).toEqual([]);
  });
});

describe('a list that moves', () => {
  test('250 records that share a second and reshuffle are an error', async () => {
    const shuffles = await fc.sample(fc.shuffledSubarray(ORDERS, { minLength: 250 }), { seed: 1, numRuns: 100 });
    let reads = 0;
    const shuffled = () => shuffles[reads++ % shuffles.length];
    await expect(readAll('?page={page}', ({ page }) => ({ body: pageOf(shuffled(), page) }))).rejects.toThrow(
      'repeats',
    );
  });

  test('real duplicates come through, within a page and across pages', async () => {
    const invoices = [{ order: 1 }, { order: 1 }, { number: 7, order: 2 }, { number: 8, order: 2 }];
    expect(await readAll('?page={page}', ({ page }) => ({ body: pageOf(invoices, page, 3) }))).toEqual(invoices);
  });

  test('records added at the end, and a failure that passes, do no harm', async () => {
    const list = numbered(5);
    const answer = ({ page }) => {
      if (list.length < 9) list.push({ id: list.length + 1 });
      return list.length === 7 ? { status: 503 } : { body: { data: pageOf(list, page, 4), total: list.length } };
    };
    expect(await readAll('?page={page}', answer, { items: 'data' })).toEqual(numbered(9));
  });

  test('whatever changes meanwhile, each lasting record is read once, or the read fails', async () => {
    const world = { list: [], hasTotal: false, change: undefined, requests: 0 };
    const changes = {
      none: () => {},
      remove: (at) => world.list.splice(at, 1),
      insert: (at) => world.list.splice(at, 0, { id: 99 }),
      edit: (at) => world.list.push({ ...world.list.splice(at, 1)[0], edited: true }),
      reverse: () => world.list.reverse(),
    };
    const answer = ({ page, skip = (page - 1) * 4 }) => {
      if (++world.requests === world.change.when) changes[world.change.kind](world.change.at % world.list.length);
      return {
        body: { data: world.list.slice(skip, skip + 4), total: world.hasTotal ? world.list.length : undefined },
      };
    };
    const readers = await Promise.all(
      ['?page={page}', '?skip={offset}'].map((query) => setUp(query, answer, { items: 'data' })),
    );
    const kind = fc.constantFrom(...Object.keys(changes));
    const change = fc.record({ kind, at: fc.nat(20), when: fc.integer({ min: 2, max: 6 }) });
    const size = fc.integer({ min: 1, max: 14 });
    const property = fc.asyncProperty(size, fc.boolean(), change, fc.nat(1), async (size, hasTotal, change, way) => {
      Object.assign(world, { list: numbered(size), hasTotal, change, requests: 0 });
      const records = await readers[way].all().catch((error) => error);
      if (records instanceof Error) return records.code === 'incomplete_list' && change.kind !== 'none';
      const lasting = world.list.filter(({ id }) => id <= size);
      return lasting.every(({ id }) => records.filter((record) => record.id === id).length === 1);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test.each([
  ['?page={page}&skip={offset}', {}, 'Choose one way'],
  ['?after={cursor}', {}, 'needs `cursor`'],
  ['', { cursor: 'next' }, 'needs {cursor}'],
  ['', { timezone: 'Mars/Olympus' }, 'not a time zone'],
])('%s with %j is refused', async (query, options, words) => {
  await expect(setUp(query, () => {}, options)).rejects.toThrow(words);
});
