import { describe, expect, test, vi } from 'vitest';
import { connectorContext, createRole, delivery } from '../../../test/support/connector.ts';
import { DATABASES, numbers, useDatabases } from '../../../test/support/databases.ts';
import { freePort } from '../../../test/support/port.ts';
import { compileExpression } from '../../core/expression.ts';
import { toKey } from '../../core/key.ts';
import { AbortableCall } from '../../io/call.ts';
import { parseAddress } from '../../io/sql/address.ts';
import { Database } from '../../io/sql/database.ts';

const create = useDatabases();
const call = () => new AbortableCall();
const BIG = 9007199254740993n;

async function pagesOf(reader, window = {}, under = call()) {
  const pages = [];
  for await (const { records } of reader.read(window, under)) pages.push(records);
  return pages;
}
const list = async (options, window, context) =>
  (await pagesOf(await createRole('sql', 'reader', options, context), window)).flat();
const kinds = (outcomes) => [outcomes].flat().map((outcome) => outcome.kind);

describe.for(DATABASES)('$name', ({ name, available }) => {
  const it = test.skipIf(!available);
  const pick = (choices) => choices[name];
  const time = pick({ PostgreSQL: 'timestamp', MariaDB: 'DATETIME(6)', SQLite: 'DATETIME' });
  const ORDERS = `CREATE TABLE orders (id BIGINT PRIMARY KEY, sku VARCHAR(20) UNIQUE, total DECIMAL(12,2) CHECK (total >= 0), at ${time});`;
  const FILLED = `${ORDERS} INSERT INTO orders VALUES (1, '007', 10.50, '2027-01-02 22:59:59.999'), (2, 'B', 2, '2027-01-02 23:00:00'),
    (${BIG}, 'it''s', 3, '2027-01-03 00:00:00'), (${BIG - 1n}, 'D', NULL, '2027-01-03 00:00:00.001001');`;
  const ENDLESS = pick({
    PostgreSQL: 'SELECT pg_sleep(600) AS endless',
    MariaDB: 'SELECT SLEEP(600) AS endless',
    SQLite: `SELECT count(*) AS endless FROM ${numbers(name, 1e15)}`,
  });
  const RUNNING = pick({
    PostgreSQL: "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    MariaDB: "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
  });

  it('lists a window of local times, both ends included, with exact values', async () => {
    const { url } = await create(name, FILLED);
    const window = { from: Date.parse('2027-01-02T22:00Z'), to: Date.parse('2027-01-02T23:00Z') };
    const inside = [
      { id: 2, sku: 'B', total: 2, at: '2027-01-02T22:00:00.000Z' },
      { id: BIG, sku: "it's", total: 3, at: '2027-01-02T23:00:00.000Z' },
    ];
    const local = { url, timezone: 'Europe/Madrid' };
    const query = "SELECT * FROM orders o WHERE o.at BETWEEN {from} AND '{to}' /* {not} */ ORDER BY id; -- done";
    expect(await list({ ...local, query }, window)).toEqual(inside);
    expect(await list({ ...local, table: 'orders', time: 'at' }, window)).toEqual(inside);
    expect((await list({ url, query })).map(({ total, at }) => [total, at])).toEqual([
      [10.5, '2027-01-02T22:59:59.999Z'],
      [2, '2027-01-02T23:00:00.000Z'],
      [null, '2027-01-03T00:00:00.001001Z'],
      [3, '2027-01-03T00:00:00.000Z'],
    ]);
  });

  it('streams in pages, records its time, and can be left half way', async () => {
    const { url } = await create(name, ORDERS);
    const reader = await createRole('sql', 'reader', { url, query: `SELECT n FROM ${numbers(name, 3000)}` });
    expect(reader.windowed).toBe(false);
    for await (const page of reader.read({}, call())) if (page) break;
    const timed = call();
    expect((await pagesOf(reader, {}, timed)).map((page) => page.length)).toEqual([1000, 1000, 1000]);
    expect([...timed.spans.keys()]).toEqual([expect.stringMatching(/^sql:(127\.0\.0\.1:\d+|shop\.db)$/)]);
  });

  it('a snapshot does not see what is written meanwhile', async () => {
    const { url, run } = await create(name, `${name === 'SQLite' ? 'PRAGMA journal_mode = WAL;' : ''} ${FILLED}`);
    const database = new Database({ url: parseAddress(url), timezone: 'UTC' }, connectorContext());
    const count = async (querier) =>
      (await querier.query({ sql: 'SELECT count(*) FROM orders', values: [] }, call())).rows[0][0];
    const during = await database.snapshot(call(), async (session) => {
      await count(session);
      await run('DELETE FROM orders');
      return count(session);
    });
    expect([during, await count(database).finally(database.close)]).toEqual([4, 0]);
  });

  it('cannot write through a query', async () => {
    const wipe = pick({
      PostgreSQL: "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1';",
      MariaDB: 'CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM orders; RETURN 1; END;',
      SQLite: '',
    });
    const { url, run } = await create(name, FILLED + wipe);
    const query = wipe ? 'SELECT wipe()' : 'WITH x AS (SELECT 1) DELETE FROM orders RETURNING id';
    await expect(list({ url, query })).rejects.toThrow(/read.?only/i);
    await expect(list({ url, query: 'DELETE FROM orders' })).rejects.toThrow(/must be a SELECT/);
    await expect(list({ url, query: 'SELECT 1; DELETE FROM orders' })).rejects.toThrow(/single statement/);
    expect(await run('SELECT sku FROM orders')).toHaveLength(4);
  });

  it('stops a query at its time limit, and on the server too when it is aborted', async () => {
    const { url, run } = await create(name, ORDERS);
    await expect(list({ url, query: ENDLESS }, {}, { timeoutMs: 200 })).rejects.toMatchObject({ isTimeout: true });
    if (!RUNNING) return;
    const running = (count) => vi.waitFor(async () => expect(await run(RUNNING)).toHaveLength(count), 15_000);
    await running(0);
    const aborted = call();
    const reading = pagesOf(await createRole('sql', 'reader', { url, query: ENDLESS }), {}, aborted);
    await running(1);
    aborted.abort(new Error('Stopping'));
    await expect(reading).rejects.toThrow('Stopping');
    await running(0);
  });

  it('finds by a bound key, from many callers at once', async () => {
    const { url } = await create(name, FILLED);
    const bySku = await createRole('sql', 'finder', { url, query: 'SELECT id FROM orders WHERE sku = {key}' });
    const keys = ["it's", "x' OR '1'='1", '7', ...Array(20).fill('007')];
    expect(await Promise.all(keys.map((key) => bySku.find(key, call())))).toEqual([
      [{ id: BIG }],
      [],
      [],
      ...Array(20).fill([{ id: 1 }]),
    ]);
    const byId = await createRole('sql', 'finder', { url, table: 'orders', key: 'id' });
    expect(await byId.find(String(BIG), call())).toMatchObject([{ id: BIG }]);
    const computed = await createRole('sql', 'finder', { url, query: 'SELECT sku FROM orders WHERE id - 1 = {key}' });
    expect(await computed.find('1', call())).toEqual([{ sku: 'B' }]);
    await byId.checkConnection(call());
    const mistyped = await createRole('sql', 'finder', { url, table: 'orders', key: 'idd' });
    await expect(mistyped.checkConnection(call())).rejects.toThrow(/idd/);
  });

  it('looks up a batch, in which a key of the wrong type spoils no other', async () => {
    const { url } = await create(name, FILLED);
    const prices = await createRole('sql', 'lookup', { url, table: 'orders', key: 'id', value: 'total' });
    await prices.checkConnection(call());
    expect(await prices.fetch(['1', '2abc', '404', String(BIG)], call())).toEqual(
      new Map([
        ['1', 10.5],
        [String(BIG), 3],
      ]),
    );
    const several = { url, query: 'SELECT sku FROM orders WHERE id <= {key} ORDER BY id', value: 'sku' };
    await expect((await createRole('sql', 'lookup', several)).fetch(['2'], call())).rejects.toThrow(
      /2 rows for the key "2"/,
    );
    const lists = await createRole('sql', 'lookup', { ...several, many: true });
    expect(await lists.fetch(['2'], call())).toEqual(new Map([['2', ['007', 'B']]]));
  });

  it('upserts: a repeat changes nothing, the newest wins, and a field that is left out is left alone', async () => {
    const { url } = await create(name, ORDERS);
    const orders = await createRole('sql', 'destination', {
      url,
      table: 'orders',
      key: 'id',
      time: 'at',
      timezone: 'Asia/Tokyo',
    });
    await orders.checkConnection(call());
    const jobs = [
      delivery('1', { id: 1, sku: 501, total: 1 }),
      delivery(String(BIG), { id: BIG, SKU: "'); --", total: '10.50', at: '2027-01-02T23:30:00+01:00' }),
      delivery('1', { total: 2 }),
      delivery('1', { id: 1, sku: 501, total: 3.25 }),
      delivery('1', { at: null }),
    ];
    for (const _ of ['first', 'again'])
      expect(kinds(await orders.deliverBatch(jobs, call())), _).toEqual(Array(5).fill('done'));
    const [big] = await orders.finder.find(String(BIG), call());
    expect(big).toEqual({ id: BIG, sku: "'); --", total: 10.5, at: '2027-01-02T22:30:00.000Z' });
    expect(new Set((await pagesOf(orders.reader)).flat())).toEqual(
      new Set([{ id: 1, sku: '501', total: 3.25, at: null }, big]),
    );
    expect((await pagesOf(orders.reader, { from: Date.parse(big.at) })).flat()).toEqual([big]);
  });

  it('isolates bad rows, and never lets one overwrite another key through a second unique column', async () => {
    const { url, run } = await create(name, FILLED);
    const orders = await createRole('sql', 'destination', { url, table: 'orders', key: 'id' });
    const rows = Array.from({ length: 20 }, (_, at) => ({ id: 100 + at, sku: `S${at}`, total: 1 }));
    Object.assign(rows, {
      3: { ...rows[3], total: -1 },
      7: { ...rows[7], sku: '007' },
      8: { id: null },
      9: [1],
      10: '{"id":',
    });
    const outcomes = await orders.deliverBatch(
      rows.map((row, at) => delivery(String(100 + at), row)),
      call(),
    );
    expect(kinds(outcomes)).toEqual(rows.map((_, at) => ([3, 7, 8, 9, 10].includes(at) ? 'invalid' : 'done')));
    expect(await run('SELECT sku FROM orders')).toHaveLength(4 + 15);
    expect(await orders.finder.find('1', call())).toMatchObject([{ sku: '007', total: 10.5 }]);
  });

  it('takes a key of several columns, and only the listed fields', async () => {
    const { url } = await create(
      name,
      'CREATE TABLE stock (sku VARCHAR(9), site INT, units INT, PRIMARY KEY (site, sku))',
    );
    const stock = await createRole('sql', 'destination', {
      url,
      table: 'stock',
      key: ['sku', 'site'],
      columns: ['units'],
    });
    const key = toKey(['A:1', 2]);
    expect(kinds(await stock.deliverBatch([delivery(key, { units: 5, other: 1 })], call()))).toEqual(['done']);
    const [row] = await stock.finder.find(key, call());
    expect(row).toEqual({ sku: 'A:1', site: 2, units: 5 });
    expect(toKey(await compileExpression(stock.recordKey)(row))).toBe(key);
  });

  it('names a wrong set-up, and carries on once it is mended', async () => {
    const { url, run } = await create(name, 'CREATE TABLE loose (id INT)');
    const loose = await createRole('sql', 'destination', { url, table: 'loose', key: 'id' });
    const send = async () => [await loose.deliverBatch([delivery('1', { note: 'a' })], call())].flat()[0];
    expect(await send()).toEqual({ kind: 'misconfigured', reason: expect.stringContaining('no unique index on id') });
    await run('CREATE UNIQUE INDEX by_id ON loose (id)');
    expect(await send()).toEqual({ kind: 'misconfigured', reason: expect.stringContaining('no column "note"') });
    await run('ALTER TABLE loose ADD note TEXT');
    expect(await send()).toEqual({ kind: 'done' });
    const elsewhere = await createRole('sql', 'destination', { url: `${url}x`, table: 'loose', key: 'id' });
    expect(kinds(await elsewhere.deliverBatch([delivery('1', {})], call()))).toEqual(['misconfigured']);
  });

  if (name === 'SQLite') {
    it('reads a time however it is written, and refuses one that is none', async () => {
      const { url, run } = await create(
        name,
        `CREATE TABLE t (at); INSERT INTO t VALUES ('2027-01-02 23:00:00'),
        ('2027-01-03T00:00:00+01:00'), (1798930800), (1798930800000), ('2027-01-02T21:00:00Z'), (NULL)`,
      );
      const read = () =>
        list({ url, query: 'SELECT * FROM t WHERE at >= {from}' }, { from: Date.parse('2027-01-02T22:00Z') });
      expect(await read()).toHaveLength(4);
      await run("INSERT INTO t VALUES ('02/01/2027')");
      await expect(read()).rejects.toThrow('"02/01/2027" is not a time');
    });
    return;
  }

  it('writes and reads the richer types without loss', async () => {
    const own = pick({
      PostgreSQL: 'at timestamptz, tags bigint[], ratio real',
      MariaDB: 'at TIMESTAMP NULL, tags JSON, ratio FLOAT',
    });
    const { url } = await create(
      name,
      `CREATE TABLE t (id INT PRIMARY KEY, ${own}, doc JSON, day DATE, exact DECIMAL(40,20))`,
    );
    const t = await createRole('sql', 'destination', { url, table: 't', key: 'id', timezone: 'America/Sao_Paulo' });
    const row = {
      id: 1,
      at: '2027-01-02T22:30:00.000Z',
      tags: [BIG, 2],
      ratio: 19.9,
      doc: { n: BIG, s: '😀' },
      day: '2027-01-02',
      exact: '1.00000000000000000001',
    };
    expect(await t.deliverBatch([delivery('1', row)], call())).toEqual([{ kind: 'done' }]);
    expect(await t.finder.find('1', call())).toEqual([row]);
    expect(await list({ url, table: 't' })).toEqual([row]);
  });

  it('an outage fails a stream instead of ending it, holds deliveries, and is outlived', async () => {
    const { url, server } = await create(name, ORDERS);
    const orders = await createRole('sql', 'destination', { url, table: 'orders', key: 'id' });
    const send = async () => kinds(await orders.deliverBatch([delivery('1', { total: 1 })], call()));
    expect(await send()).toEqual(['done']);
    const reader = await createRole('sql', 'reader', {
      url,
      query: `SELECT n, repeat('x', 1000) AS pad FROM ${numbers(name, 100_000)}`,
    });
    const pages = reader.read({}, call());
    await pages.next();
    await server.halt({ mode: 'immediate' });
    try {
      await expect(pagesOf({ read: () => pages })).rejects.toMatchObject({ name: 'SqlError', isTimeout: false });
      expect(await send()).toEqual(['unavailable']);
    } finally {
      await server.start();
    }
    expect(await send()).toEqual(['done']);
  });
});

test.each([
  ['reader', { query: 'SELECT * FROM t WHERE at > {form}' }, /\{form\} has no meaning/],
  ['reader', { url: 'shop.db', query: 'SELECT * FROM t WHERE datetime(at) > {from}' }, /compare this time as text/],
  ['reader', {}, /either `query` or `table`/],
  ['finder', { query: 'SELECT * FROM t' }, /must use \{key\}/],
  ['finder', { query: "SELECT * FROM t WHERE a LIKE '%{key}'" }, /part of a quoted text/],
  ['lookup', { query: 'SELECT * FROM t WHERE a IN ({keys})' }, /Set `key`/],
  ['reader', { query: "SELECT * FROM t INTO OUTFILE 'x'" }, /only reads/],
])('a mistaken %s is refused without connecting: %j', async (role, options, cause) => {
  await expect(createRole('sql', role, { url: 'mysql://127.0.0.1/shop', ...options })).rejects.toThrow(cause);
});

test('no error shows the password, and a wish for TLS is never ignored', async () => {
  const host = `127.0.0.1:${await freePort()}`;
  const errorOf = (url) => list({ url, table: 't' }).catch((error) => error.message);
  for (const url of [`postgres://u:hunter2@${host}/a`, `mysql://u:hunter2/x@${host}/a`, `oracle://u:hunter2@${host}`]) {
    expect(await errorOf(url)).toMatch(/^(?![^]*hunter2)[^]*(ECONNREFUSED|address)/);
  }
  expect(await errorOf(`mysql://${host}/a?ssl-mode=REQUIRED`)).toContain('ssl=true');
});
