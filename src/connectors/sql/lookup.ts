import { z } from 'zod';
import { clip, toKey } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { LookupSource } from '../../core/ports/reader.ts';
import { count, expression } from '../../core/schema.ts';
import { suggest } from '../../core/suggest.ts';
import { queryByAnyKeys } from '../../io/sql/by-keys.ts';
import type { Result } from '../../io/sql/connection.ts';
import { Database, type Row, recordsOf } from '../../io/sql/database.ts';
import { compileStatement, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { keyAsStored } from './columns.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** A key is matched by its text, so a row that the database matched more loosely (`7abc` as 7) is left out. */
function groupByKey(result: Result, name: string, keys: readonly string[]): Map<string, Row[]> {
  const names = result.columns.map((column) => column.name);
  const column = result.columns[names.indexOf(name)];
  if (result.rows.length > 0 && !column) throw mistake(`The query gives no column "${name}".`, suggest(name, names));
  const byStoredKey = Map.groupBy(recordsOf(result), (row) => toKey(row[name]));
  return new Map(keys.map((key) => [key, byStoredKey.get(keyAsStored(key, column)) ?? []]));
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
        const result = await queryByAnyKeys(database, bind, keys, call);
        const groups = column ? groupByKey(result, column, keys) : new Map([[keys[0] as string, recordsOf(result)]]);
        for (const [key, found] of groups) {
          if (found.length > 1 && !many) {
            const hint = 'Narrow the query, or set `many: true` to get a list.';
            throw mistake(`The query gives ${found.length} rows for the key "${clip(key, 60)}".`, hint);
          }
          const all = await Promise.all(found.map(valueOf));
          const given = many && all.length > 0 ? all : all[0];
          if (given !== undefined && given !== null) values.set(key, given);
        }
        return values;
      },
      checkConnection: (call) => checkStatement(database, bind([null]), call),
      close: database.close,
    };
  },
});
