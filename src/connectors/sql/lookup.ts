import { z } from 'zod';
import { clip, toKey } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { LookupSource } from '../../core/ports/reader.ts';
import { count, expression } from '../../core/schema.ts';
import { suggest } from '../../core/suggest.ts';
import { queryByAnyKeys } from '../../io/sql/by-keys.ts';
import { Database, type Row, recordsOf } from '../../io/sql/database.ts';
import { compileStatement, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** A key is matched by its text, so a row that the database matched more loosely (`7abc` as 7) is left out. */
function groupByKey(rows: Row[], column: string, keys: readonly string[]): Map<string, Row[]> {
  const [first] = rows;
  if (first && !(column in first))
    throw mistake(`The query gives no column "${column}".`, suggest(column, Object.keys(first)));
  const groups = new Map(keys.map((key): [string, Row[]] => [key, []]));
  for (const row of rows) groups.get(toKey(row[column]) ?? '')?.push(row);
  return groups;
}

export const lookup = role({
  options: z.strictObject({
    ...queryOptions,
    key: sqlName.optional(),
    value: expression().optional(),
    many: z.boolean().default(false),
    batchSize: count(1, 10_000).default(500),
  }),
  create({ key: column, value, many, ...options }, context): LookupSource {
    const { query, table } = queryOrTable(options);
    const database = new Database(options, context);
    const { dialect } = database;
    const text =
      query ?? `SELECT * FROM ${quoteTable(table, dialect)} WHERE ${quoteName(column ?? '', dialect)} IN ({keys})`;
    const statement = compileStatement(text, dialect, ['key', 'keys']);
    const isBatched = statement.uses('keys');
    if (!isBatched && !statement.uses('key')) {
      throw mistake('The query must use {keys} or {key}.', 'With WHERE sku IN ({keys}), one query serves many jobs.');
    }
    if (isBatched && !column) throw mistake('Set `key` to the column that holds the key.');
    const bind = (keys: readonly unknown[]) => statement.bind({ keys });
    const valueOf = (row: Row) => (value ? value(row) : row);

    return {
      batchSize: isBatched ? options.batchSize : 1,
      async fetch(keys, call) {
        const values = new Map<string, unknown>();
        if (keys.length === 0) return values;
        const rows = recordsOf(await queryByAnyKeys(database, bind, keys, call));
        for (const [key, found] of column ? groupByKey(rows, column, keys) : [[keys[0] as string, rows] as const]) {
          if (found.length > 1 && !many) {
            const hint = 'Narrow the query, or set `many: true` to get a list.';
            throw mistake(`The query gives ${found.length} rows for the key "${clip(key, 60)}".`, hint);
          }
          const all = await Promise.all(found.map(valueOf));
          const result = many && all.length > 0 ? all : all[0];
          if (result !== undefined && result !== null) values.set(key, result);
        }
        return values;
      },
      checkConnection: (call) => checkStatement(database, bind([null]), call),
      close: database.close,
    };
  },
});
