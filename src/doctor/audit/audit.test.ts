import { describe, expect, test } from 'vitest';
import { DATABASES, numbers, useDatabases } from '../../../test/support/databases.ts';
import { parseOptions } from '../../core/schema.ts';
import { worded } from '../../core/sentences/index.ts';
import { systemClock } from '../../io/clock.ts';
import { memoryNotes } from '../../io/memory-notes.ts';
import { auditEquivalence } from './equivalence.ts';
import { equivalenceOptions, queryAuditOptions } from './options.ts';
import { factsOfMysqlPlan } from './plan/mysql.ts';
import { auditQuery } from './query.ts';
import { auditFindings, scheduledAuditOptions } from './scheduled.ts';

const create = useDatabases();
const context = { baseDir: '.', clock: systemClock };
const query = (options) =>
  auditQuery(parseOptions(queryAuditOptions, { slow: '1h', ...options }), context).then(worded);
const compare = (options) => auditEquivalence(parseOptions(equivalenceOptions, options), context);
const codes = ({ problems }) => problems.map(({ code }) => code);

const JOINED = 'FROM products p JOIN stock s ON s.product_id = p.id WHERE p.active = 1';
const SCOPED = `SELECT p.id, p.sku, SUM(s.units) AS units ${JOINED} AND p.id = {key} GROUP BY p.id, p.sku`;

describe.for(DATABASES)('$name', ({ name, available }) => {
  const it = test.skipIf(!available);
  const shop = (size = 3000) =>
    create(
      name,
      `CREATE TABLE products (id INT PRIMARY KEY, sku VARCHAR(20), active INT);
      CREATE TABLE stock (product_id INT, site INT, units INT, PRIMARY KEY (product_id, site));
      CREATE TABLE rates (site INT, rate INT);
      INSERT INTO rates VALUES (1, 10), (2, 21);
      INSERT INTO products SELECT n, n + 50000, 1 FROM ${numbers(name, size)};
      INSERT INTO stock SELECT id, 1, id FROM products;
      INSERT INTO stock SELECT id, 2, 3 FROM products;
      CREATE VIEW good AS SELECT p.id, p.sku, SUM(s.units) AS units ${JOINED} GROUP BY p.id, p.sku;
      CREATE VIEW late AS SELECT MIN(p.id) AS id, p.sku, SUM(s.units) AS units ${JOINED} GROUP BY p.sku;
      CREATE VIEW limited AS SELECT p.id, SUM(s.units) AS units ${JOINED} GROUP BY p.id LIMIT 1000000;
      CREATE VIEW ranked AS SELECT p.id, RANK() OVER (ORDER BY SUM(s.units)) AS place ${JOINED} GROUP BY p.id;
      ${name === 'MariaDB' ? 'ANALYZE TABLE products, stock, rates' : 'ANALYZE'}`,
    );
  const sleep = {
    PostgreSQL: 'pg_sleep(600)',
    MariaDB: 'SLEEP(600)',
    SQLite: `(SELECT count(*) FROM ${numbers(name, 1e15)})`,
  }[name];

  it('flags the views that are built whole, and passes those that are not', async () => {
    const { url } = await shop();
    const audit = (sql) => query({ url, query: sql, keys: '1, 77, 404404', literal: true });
    for (const [view, cause] of [
      ['late', /GROUP BY lists/],
      ['limited', /LIMIT/],
      ['ranked', /window function/],
    ]) {
      expect((await audit(`SELECT * FROM ${view} WHERE id = {key}`)).problems, view).toEqual([
        {
          code: 'filter-not-pushed',
          evidence: expect.stringMatching(/does not reach inside the GROUP BY.*[36],000 rows/),
          advice: expect.stringMatching(cause),
        },
      ]);
    }
    const withRates =
      'SELECT s.units, r.rate FROM stock s JOIN (SELECT site, MAX(rate) AS rate FROM rates GROUP BY site) r ON r.site = s.site WHERE s.product_id = {key}';
    for (const sql of [SCOPED, 'SELECT * FROM good WHERE id IN ({keys})', withRates]) {
      const { problems, keys, ms } = await audit(sql);
      expect({ problems, keys }, sql).toEqual({ problems: [], keys: { sampled: 3, timed: 3, empty: 1 } });
      expect(ms.p50).toBeGreaterThan(0);
      expect(ms.p95).toBeGreaterThanOrEqual(ms.p50);
    }
    expect(codes(await audit('SELECT * FROM products WHERE sku = {key}'))).toEqual(['full-scan']);
    await expect(query({ url, query: SCOPED, keys: '404404' })).rejects.toThrow(/No key gave a row/);
    const unindexed = await audit('SELECT * FROM good WHERE sku = {key}');
    expect(unindexed.problems[0].evidence).toMatch(
      name === 'SQLite' ? /or finds no index there/ : /reads all of products/,
    );
  });

  if (name === 'MariaDB')
    it('tells when only the binding of the key keeps it out of a view', async () => {
      const { url, run } = await shop();
      const [, { type }] = await run("EXECUTE IMMEDIATE 'EXPLAIN SELECT * FROM good WHERE id = ?' USING 77");
      const audit = (sql, more) => query({ url, query: sql, keys: ['77'], ...more });
      const { problems } = await audit('SELECT * FROM good WHERE id = ?');
      expect(problems).toMatchObject(
        type === 'const' ? [] : [{ advice: expect.stringContaining('prepared statement') }],
      );
      expect((await audit('SELECT * FROM limited WHERE id = ?')).problems).toMatchObject([
        { advice: expect.stringContaining('LIMIT') },
      ]);
      expect(codes(await audit(SCOPED))).toEqual([]);
      const quoted = await audit('SELECT * FROM products WHERE sku = ?', { keys: ["x' OR 1 #", 'x\\'], literal: true });
      expect(quoted.keys.empty).toBe(2);
    });

  it('still gives the plan when a look-up runs out of time', async () => {
    const { url } = await shop(50);
    const sql = `SELECT id, ${sleep} AS endless FROM late WHERE id = {key}`;
    const audit = await query({ url, query: sql, keys: 'SELECT id FROM products', samples: 5, timeout: '1s' });
    expect(codes(audit)).toEqual(['filter-not-pushed', 'timed-out']);
    expect(audit).toMatchObject({ ms: null, keys: { sampled: 5, timed: 0 } });
  });

  it('passes a true rewrite, however the view is asked', async () => {
    const { url } = await shop(100);
    const sampled = { url, rewrite: SCOPED, keys: 'SELECT id FROM products', samples: 10 };
    for (const asked of [
      { original: 'SELECT * FROM late WHERE id = {key}' },
      { original: 'SELECT * FROM late WHERE id IN {keys}', by: 'id' },
      { original: 'late', by: 'id' },
    ]) {
      expect(await compare({ ...sampled, ...asked })).toMatchObject({
        equivalent: true,
        keys: 10,
        counts: { same: 10 },
      });
    }
    expect(await compare({ url, original: 'late', rewrite: 'good', by: 'id' })).toMatchObject({
      keys: null,
      counts: { same: 100 },
    });
    await expect(compare({ ...sampled, original: 'late', by: 'id', keys: '404' })).rejects.toThrow(
      /nothing was compared/,
    );
  });

  it('finds differences in presence, in values and in columns', async () => {
    const { url, run } = await shop(10);
    await run(
      'UPDATE products SET active = 0 WHERE id = 2; UPDATE stock SET units = -1 WHERE product_id IN (3, 4) AND (site = 2 OR product_id = 4)',
    );
    const options = { url, original: 'late', by: 'id', keys: [1, 2, 3, 4] };
    const audit = await compare({ ...options, rewrite: SCOPED.replace('p.active = 1', 's.units > 0') });
    expect(audit.counts).toEqual({ same: 1, onlyOriginal: 1, onlyRewrite: 1, different: 1 });
    expect(audit.examples.toSorted((a, b) => a.row[0] - b.row[0])).toEqual([
      { kind: 'onlyRewrite', row: ['2'], fields: [] },
      { kind: 'different', row: ['3'], fields: [{ field: 'units', original: '2', rewrite: '3' }] },
      { kind: 'onlyOriginal', row: ['4'], fields: [] },
    ]);
    const twice = await compare({ ...options, rewrite: `${SCOPED} UNION ALL ${SCOPED}` });
    expect(twice.counts).toEqual({ same: 3, onlyOriginal: 0, onlyRewrite: 3, different: 0 });
    const narrower = { ...options, rewrite: SCOPED.replace('p.sku, ', '') };
    expect(await compare(narrower)).toMatchObject({
      equivalent: false,
      columns: { onlyOriginal: ['sku'], onlyRewrite: [] },
    });
    expect((await compare({ ...narrower, ignore: 'sku' })).equivalent).toBe(true);
  });

  it('a scheduled audit keeps its finding until the drift is mended, whatever it samples', async () => {
    const { url, run } = await shop(10);
    const notes = memoryNotes();
    const settings = { url, original: 'late', by: 'id', rewrite: SCOPED.replace('p.active = 1 AND', '') };
    const check = (more) =>
      auditFindings('items', parseOptions(scheduledAuditOptions, { ...settings, ...more }), { ...context, notes }).then(
        worded,
      );
    await run('UPDATE products SET active = 0 WHERE id = 2');
    const drift = {
      code: 'audit-drift',
      subject: 'items',
      evidence: expect.stringMatching(/1 row only in the rewrite.*example: 2\./),
    };
    expect(await check({ keys: [1, 2] })).toMatchObject([drift]);
    expect(await check({ keys: [3] })).toMatchObject([drift]);
    expect(await check({ keys: [3], original: 'gone' })).toMatchObject([{ code: 'audit-failed' }]);
    await run('UPDATE products SET active = 1');
    expect(await check({ keys: [3] })).toEqual([]);
  });
});

test('a scheduled audit that could never run is a mistake in the config', () => {
  const parse = (more) => () =>
    parseOptions(scheduledAuditOptions, { url: 'sqlite:a.db', original: 'late', rewrite: SCOPED, ...more });
  expect(parse({ by: 'id' })).toThrow(/^keys: /);
  expect(parse({ keys: '1' })).toThrow(/^by: /);
  expect(parse({ rewrite: 'DELETE FROM products' })).toThrow(/^rewrite: .*must be a SELECT/);
  expect(parse({ url: 'nowhere' })).toThrow(/^url: /);
});

test('reads the plan of an older MariaDB, which repeats a name, and of MySQL', () => {
  const tables = (rows) => [
    `{"table_name":"p","access_type":"ALL","${rows}":5000}`,
    `{"table_name":"s","access_type":"ref","${rows}":1}`,
  ];
  const older = `"<derived2>","materialized":{"query_block":{${tables('rows').map((table) => `"table":${table}`)}}}`;
  const loop = tables('rows_examined_per_scan').map((table) => `{"table":${table}}`);
  const mysql = `"late","materialized_from_subquery":{"query_block":{"grouping_operation":{"nested_loop":[${loop}]}}}`;
  for (const view of [older, mysql]) {
    const { scans, groupings } = factsOfMysqlPlan(`{"query_block":{"table":{"table_name":${view}}}}`, () => false);
    expect(scans.map(({ table, rows }) => [table, rows])).toEqual([
      ['p', 5000],
      ['s', 1],
    ]);
    expect(groupings).toMatchObject([{ isNarrowed: false }]);
  }
});
