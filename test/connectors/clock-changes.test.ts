import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fakeWooCommerce } from '../fakes/woocommerce.ts';
import { createRole, delivery } from '../support/connector.ts';
import { DATABASES, useDatabases } from '../support/databases.ts';
import { serveHttp } from '../support/http.ts';
import { calling, readAll, skippingClock } from '../support/listing.ts';
import { scratchDir } from '../support/scratch.ts';

const MINUTE = 60_000;
const CHANGES = [
  { zone: 'Europe/Madrid', change: '2026-10-25T01:00Z' },
  { zone: 'Europe/Madrid', change: '2026-03-29T01:00Z' },
  { zone: 'America/Santiago', change: '2026-04-05T03:00Z' },
  { zone: 'America/Santiago', change: '2026-09-06T04:00Z' },
];
/** In minutes from the change. The last ones are a poll's, with no end. */
const WINDOWS = [[-10, 10], [-50, -20], [10, 40], [-90, 0], [30, 100], [-100, 100], [-10], [10]];

const readingOf = (instant, zone) =>
  Temporal.Instant.fromEpochMilliseconds(instant)
    .toZonedDateTimeISO(zone)
    .toPlainDateTime()
    .toString()
    .replace('T', ' ');

/** A record every five minutes, for five hours either side. */
function recordsAround({ zone, change }) {
  return Array.from({ length: 121 }, (_, id) => {
    const instant = Date.parse(change) + (id - 60) * 5 * MINUTE;
    return { id, instant, reading: readingOf(instant, zone) };
  });
}

/** No record of a window is left out, and none is more than `slack` minutes outside it. */
async function expectWholeWindows(reader, scene, slack, windows = WINDOWS) {
  const records = recordsAround(scene);
  for (const minutes of windows) {
    const [from, to] = minutes.map((each) => Date.parse(scene.change) + each * MINUTE);
    const within = (margin) =>
      records
        .filter(({ instant }) => instant >= from - margin && instant <= (to ?? Infinity) + margin)
        .map(({ id }) => id);
    const listed = (await readAll(reader, { from, to })).map(({ id }) => Number(id));
    expect(listed, `all of ${minutes}`).toEqual(expect.arrayContaining(within(0)));
    expect(within(slack * MINUTE), `little but ${minutes}`).toEqual(expect.arrayContaining(listed));
  }
}

const create = useDatabases();

describe.for(CHANGES)('when the clocks change in $zone at $change', (scene) => {
  const { zone: timezone } = scene;
  const records = recordsAround(scene);

  describe.for(DATABASES)('$name', ({ name, available }) => {
    const it = test.skipIf(!available);
    const between = (column, format = '') =>
      `SELECT id FROM t WHERE ${column} BETWEEN {from${format}} AND {to${format}}`;

    it('lists a column of local times', async () => {
      const type = name === 'PostgreSQL' ? 'timestamp' : 'DATETIME';
      const rows = records.map(({ id, reading }) => `(${id}, '${reading}')`);
      const { url } = await create(name, `CREATE TABLE t (id INT, at ${type}); INSERT INTO t VALUES ${rows}`);
      const reader = (options) => createRole('sql', 'reader', { url, timezone, ...options });
      await expectWholeWindows(await reader({ table: 't', time: 'at' }), scene, 60);
      await expectWholeWindows(await reader({ query: between('at') }), scene, 120);
      await expectWholeWindows(await reader({ query: between('at', ':yyyy-MM-dd HH:mm:ss') }), scene, 120);
    });

    async function writesAndListsInstants(prepare) {
      const type = name === 'PostgreSQL' ? 'timestamptz' : 'TIMESTAMP NULL';
      const database = await create(
        name,
        `CREATE TABLE t (id INT PRIMARY KEY, at ${type}); CREATE INDEX by_at ON t (at)`,
      );
      const { url } = database;
      await prepare?.(database);
      const table = await createRole('sql', 'destination', { url, timezone, table: 't', key: 'id', time: 'at' });
      const rows = records.map(({ id, instant }) => ({ id, at: new Date(instant).toISOString() }));
      await calling((call) =>
        table.deliverBatch(
          rows.map((row) => delivery(String(row.id), row)),
          call,
        ),
      );
      expect(await readAll(await createRole('sql', 'reader', { url, query: 'SELECT * FROM t ORDER BY id' }))).toEqual(
        rows,
      );
      await expectWholeWindows(table.reader, scene, name === 'MariaDB' ? 0 : 60);
      const query = await createRole('sql', 'reader', { url, timezone, query: between('at') });
      await expectWholeWindows(query, scene, name === 'MariaDB' ? 60 : 0);
    }

    if (name !== 'SQLite') it('writes and lists a column of instants', () => writesAndListsInstants());
    if (name === 'MariaDB' && timezone === 'America/Santiago') {
      it('does so too with its time zone tables', () =>
        writesAndListsInstants(({ run }) => {
          const tables = execFileSync('mariadb-tzinfo-to-sql', [
            `/usr/share/zoneinfo/${timezone}`,
            timezone,
          ]).toString();
          const inserts = tables.match(/^(INSERT INTO time_zone|SET @time_zone_id)[^;]*;/gm).join('');
          return run(`USE mysql; DELETE FROM time_zone_name; ${inserts}`);
        }));
    }
  });

  test('an API that takes local times is asked for all of them', async () => {
    const { url } = await serveHttp(({ url: { searchParams: asked } }) => ({
      body: records.filter(({ reading }) => reading >= asked.get('from') && reading <= asked.get('to')),
    }));
    const options = { url: `${url}?from={from:yyyy-MM-dd HH:mm:ss}&to={to:yyyy-MM-dd HH:mm:ss}`, timezone };
    await expectWholeWindows(await createRole('http', 'reader', options), scene, 120);
  });

  test('a file of local times gives each record that can lie in the window', async () => {
    const path = join(scratchDir(), 'orders.csv');
    writeFileSync(path, `id,at\n${records.map(({ id, reading }) => `${id},${reading}\n`).join('')}`);
    await expectWholeWindows(await createRole('file', 'reader', { path, time: 'at', timezone }), scene, 60);
  });

  test('WooCommerce gives exactly the window, also from or to an hour that its clocks skip', async () => {
    const shop = await fakeWooCommerce();
    shop.settings.timezone = timezone;
    for (const { id, instant } of records) shop.addOrder(instant, { id });
    const reader = await createRole('woocommerce', 'reader', shop.options, { clock: skippingClock() });
    await expectWholeWindows(reader, scene, 0, [[75, 135], [15, 75], [75], [-225, -160], [-280, -225]]);
  });
});

describe('a day without a time lies in each window that touches it', () => {
  const window = { from: Date.parse('2027-01-02T10:00Z'), to: Date.parse('2027-01-02T10:05Z') };
  const days = ['2027-01-01', '2027-01-02', '2027-01-03'];

  test.for(DATABASES.filter(({ available }) => available))('in $name', async ({ name }) => {
    const { url } = await create(
      name,
      `CREATE TABLE t (day DATE); INSERT INTO t VALUES ${days.map((day) => `('${day}')`)}`,
    );
    expect(await readAll(await createRole('sql', 'reader', { url, table: 't', time: 'day' }), window)).toEqual([
      { day: days[1] },
    ]);
  });

  test('in a file', async () => {
    const path = join(scratchDir(), 'days.json');
    writeFileSync(path, JSON.stringify(days.map((day) => ({ day }))));
    expect(await readAll(await createRole('file', 'reader', { path, time: 'day' }), window)).toEqual([
      { day: days[1] },
    ]);
  });
});
