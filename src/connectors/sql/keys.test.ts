import { describe, expect, test } from 'vitest';
import { testApp } from '../../../test/support/app.ts';
import { createRole, delivery } from '../../../test/support/connector.ts';
import { DATABASES, useDatabases } from '../../../test/support/databases.ts';
import { calling, readAll } from '../../../test/support/listing.ts';

const create = useDatabases();
const UUID = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11';

describe.for(DATABASES)('$name', ({ name, available }) => {
  const it = test.skipIf(!available);

  async function open(columns, before = '') {
    const { url, run } = await create(name, `${before} CREATE TABLE t (${columns})`);
    const table = await createRole('sql', 'destination', { url, table: 't', key: 'id' });
    const send = (...rows) =>
      calling((call) =>
        table.deliverBatch(
          rows.map((row) => delivery(String(row.id), row)),
          call,
        ),
      );
    return { url, run, table, send, find: (key) => calling((call) => table.finder.find(key, call)) };
  }

  const LOOSE = {
    MariaDB: ['VARCHAR(20) CHARACTER SET utf8mb4'],
    SQLite: ['TEXT COLLATE NOCASE'],
    PostgreSQL: [
      'text COLLATE loose',
      "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);",
    ],
  }[name];

  it('a key that the collation takes for another overwrites nothing', async () => {
    const { table, send, find } = await open(`id ${LOOSE[0]} PRIMARY KEY, total INT`, LOOSE[1]);
    const refused = expect.objectContaining({
      kind: 'invalid',
      reason: expect.stringContaining('collation ignores case or accents'),
    });
    const done = { kind: 'done' };
    expect(await send({ id: 'evt_1aB', total: 1 }, { id: 'evt_1Ab', total: 2 }, { id: 'PENA', total: 3 })).toEqual([
      done,
      refused,
      done,
    ]);
    expect(await send({ id: 'evt_1Ab' }, { id: 'evt_1aB' }, { id: 'PENA', total: 4 })).toEqual([refused, done, done]);
    expect(await send({ id: 'PEÑA', total: 5 })).toEqual([name === 'SQLite' ? done : refused]);
    expect(await readAll(table.reader)).toEqual(
      expect.arrayContaining([
        { id: 'evt_1aB', total: 1 },
        { id: 'PENA', total: 4 },
      ]),
    );
    expect(await find('evt_1Ab')).toEqual([]);
  });

  it('a key that a column of numbers would respell is refused', async () => {
    const { send, table } = await open('id INT PRIMARY KEY, total INT');
    expect(await send({ id: '7', total: 1 }, { id: '007', total: 2 })).toEqual([
      { kind: 'done' },
      expect.objectContaining({ kind: 'invalid', reason: expect.stringContaining('the key "007" as "7"') }),
    ]);
    expect(await readAll(table.reader)).toEqual([{ id: 7, total: 1 }]);
  });

  /** Sends each total as it is written here, through a flow. Gives how each job ended and what the column holds. */
  async function storeTotals(type, totals, flow = {}) {
    const { url } = await open(`id INT PRIMARY KEY, total ${type}`);
    const app = await testApp({
      sources: { shop: { webhook: { provider: 'none' } } },
      destinations: { t: { sql: { url, table: 't', key: 'id' } } },
      flows: { rows: { from: 'shop', to: 't', key: 'body.id', ...flow } },
    });
    for (const [id, total] of totals.entries()) await app.post('shop', `{"id":${id},"total":${total}}`);
    await app.drain();
    const query = `SELECT CONCAT('=', total) AS total FROM t ORDER BY id`;
    const rows = await readAll(await createRole('sql', 'reader', { url, query }));
    const letters = (await app.jobs({ flow: 'rows', state: 'dead' })).items;
    return { stored: rows.map(({ total }) => total.slice(1)), reasons: letters.map(({ reason }) => reason) };
  }

  const EXACT = name === 'SQLite' ? 'TEXT' : 'DECIMAL(30,2)';
  const LONG = ['99999999999999.99', '-12345678901234567890.12'];

  it.for([{}, { transform: '{ "id": body.id, "total": body.total + 0 }' }])(
    'long decimals keep every digit, as numbers or as text (%o)',
    async (flow) => {
      const sent = [...LONG, ...LONG.map((total) => `"${total}"`)];
      expect(await storeTotals(EXACT, sent, flow)).toEqual({ stored: [...LONG, ...LONG], reasons: [] });
    },
  );

  it('digits that floating point would lose are refused', async () => {
    const type = name === 'SQLite' ? 'DECIMAL(30,2)' : 'DOUBLE PRECISION';
    expect(await storeTotals(type, [...LONG, '19.899999999999999', '"29.35"'])).toEqual({
      stored: ['19.9', '29.35'],
      reasons: Array(2).fill(expect.stringContaining('would lose digits')),
    });
  });

  if (name === 'SQLite') return;

  it('a long decimal is a number in a JSON column', async () => {
    expect((await storeTotals('JSON', LONG)).stored).toEqual(LONG);
  });

  it('the last digit of a large amount is not taken for noise', async () => {
    expect(await storeTotals(EXACT, ['1234567890123.456'])).toEqual({
      stored: [],
      reasons: [expect.stringContaining('would round 1234567890123.456')],
    });
  });

  it('an amount that its column would round is refused', async () => {
    const { send, table } = await open('id INT PRIMARY KEY, total DECIMAL(12,2), units INT');
    const totals = ['19.9900', 19.9 + 4.7, 19.999, '0.005'].map((total, id) => ({ id, total }));
    const outcomes = await send(...totals, { id: 9, units: 1.5 });
    expect(outcomes.map(({ kind }) => kind)).toEqual(['done', 'done', 'invalid', 'invalid', 'invalid']);
    expect(outcomes[2].reason).toContain('would round 19.999 to 2 decimals');
    expect((await readAll(table.reader)).map(({ total }) => total)).toEqual([19.99, 24.6]);
  });

  it('a column of numbers is not taken for one of times', async () => {
    const { url } = await open('id INT PRIMARY KEY, at INT');
    const reader = await createRole('sql', 'reader', { url, table: 't', time: 'at' });
    await expect(readAll(reader, { from: 1 })).rejects.toThrow('holds numbers, not times');
  });

  it.for([
    ['CHAR(10)', 'A-1'],
    ['UUID', UUID],
    ['UUID', UUID.replaceAll('-', '').toLowerCase()],
  ])('a %s row written as %s is found, looked up and reconciled', async ([type, id]) => {
    const { url, find } = await open(`id ${type} PRIMARY KEY, code CHAR(5), customer UUID`);
    const row = { id, code: 'ab', customer: UUID };
    const app = await testApp({
      destinations: { t: { sql: { url, table: 't', key: 'id', columns: ['code', 'customer'] } } },
      flows: { rows: { to: 't', key: 'body.id' } },
    });
    await app.add('rows', row);
    await app.drain();
    expect(await find(id)).toMatchObject([{ id, code: 'ab' }]);
    const codes = await createRole('sql', 'lookup', { url, table: 't', key: 'id', value: 'code' });
    expect(await calling((call) => codes.fetch([id], call))).toEqual(new Map([[id, 'ab']]));
    expect((await app.recovery.reconcile('rows', { from: 0 })).counts).toMatchObject({
      matched: 1,
      missing: 0,
      unexpected: 0,
      mismatched: 0,
    });
  });
});
