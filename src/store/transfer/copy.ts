import { setImmediate as nextTurn } from 'node:timers/promises';
import { countWithinBytes } from '../ops/pages.ts';
import type { ColumnType, Table, Value } from '../tables.ts';
import type { Tx } from '../tx.ts';

const ROWS_PER_PAGE = 5000;
const TYPES: Record<string, ColumnType> = {
  integer: 'int8',
  'double precision': 'float8',
  text: 'text',
  blob: 'bytea',
};

export interface CopiedTable extends Table {
  key: string[];
}

/** Every table that both kinds of store have, as a SQLite one describes it, so that none can be forgotten. */
export async function tablesOf(sqlite: Tx): Promise<CopiedTable[]> {
  const rows = await sqlite.all<{ owner: string; name: string; type: string; pk: number }>(
    `select t.name as owner, c.name, lower(c.type) as type, c.pk from sqlite_schema t, pragma_table_info(t.name) c
     where t.type = 'table' and t.name not in ('job_ids', 'job_keys') and t.name not glob 'sqlite_*'
       and t.name not glob '_litestream_*' order by t.name, c.pk`,
  );
  return [...new Set(rows.map(({ owner }) => owner))].map((name) => {
    const own = rows.filter(({ owner }) => owner === name);
    const columns = own.map((column) => column.name);
    const key = own.filter(({ pk }) => pk > 0).map((column) => column.name);
    return { name, columns, key, types: own.map(({ type }) => TYPES[type] as ColumnType), fields: [], replacing: '' };
  });
}

/** Replaces the rows of these tables, a page at a time. */
export async function copyTables(tables: CopiedTable[], from: Tx, to: Tx): Promise<void> {
  for (const table of tables) {
    const { name, columns, types, key } = table;
    const sizes = columns.filter((_, at) => types[at] === 'text' || types[at] === 'bytea');
    const size = sizes.map((column) => `coalesce(octet_length(${column}), 0)`).join(' + ') || '0';
    await to.run(`delete from ${name}`);
    for (let after: Value[] = []; ; await nextTurn()) {
      const past = after.length > 0 ? `where (${key.join()}) > (${key.map(() => '?').join()})` : '';
      const page = `from ${name} ${past} order by ${key.join()} limit ?`;
      const count = countWithinBytes(await from.column<number>(`select ${size} ${page}`, ...after, ROWS_PER_PAGE));
      if (count === 0) break;
      const rows = await from.tuples<Value[]>(`select ${columns.join()} ${page}`, ...after, count);
      await to.dialect.insert(table, rows.flat(), '');
      after = key.map((column) => rows.at(-1)?.[columns.indexOf(column)] ?? null);
    }
  }
}
