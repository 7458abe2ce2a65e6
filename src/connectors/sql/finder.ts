import { z } from 'zod';
import { toKey } from '../../core/key.ts';
import { role } from '../../core/ports/connector.ts';
import type { Finder } from '../../core/ports/reader.ts';
import { oneOrMany } from '../../core/schema.ts';
import { queryByKeys } from '../../io/sql/by-keys.ts';
import type { Bound, Result } from '../../io/sql/connection.ts';
import { Database, recordsOf, type Row } from '../../io/sql/database.ts';
import { compileStatement, parameterFor, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { keyAsStored } from './columns.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** The parts of a key that `toKey` joined. */
export function partsOfKey(key: string, count: number): string[] | undefined {
  if (count === 1) return [key];
  const parts = key.match(/(?:\\[^]|[^:\\])+/g)?.map((part) => part.replace(/\\([^])/g, '$1'));
  return parts?.length === count ? parts : undefined;
}

/** The rows, with each UUID or padded text that is a part of the key spelled as it was asked for. */
function asAsked(result: Result, parts: readonly string[]): Row[] {
  const records = recordsOf(result);
  for (const column of result.columns) {
    for (const part of parts) {
      const stored = keyAsStored(part, column);
      if (stored === part) continue;
      for (const record of records) if (record[column.name] === stored) record[column.name] = part;
    }
  }
  return records;
}

function finderOf(database: Database, parts: number, bind: (parts: readonly unknown[]) => Bound): Finder {
  return {
    givesAll: true,
    async find(key, call) {
      const values = partsOfKey(key, parts);
      if (!values) throw mistake(`The flow's key does not have ${parts} parts, as the table's has.`, 'Make it a list.');
      return asAsked(await queryByKeys(database, bind, values, call), values);
    },
    checkConnection: (call) => checkStatement(database, bind(Array.from({ length: parts }, () => null)), call),
    close: database.close,
  };
}

function tableFinder(database: Database, table: string, key: readonly string[]): Finder {
  const { dialect } = database;
  return finderOf(database, key.length, (parts) => {
    const values: unknown[] = [];
    const where = key.map(
      (column, at) => `${quoteName(column, dialect)} = ${parameterFor(values, parts[at], dialect)}`,
    );
    const sql = `SELECT * FROM ${quoteTable(table, dialect)} WHERE ${where.join(' AND ')}`;
    return { sql, values, offset: database.presentOffset() };
  });
}

/**
 * For a table that Refloat writes. A row that only the collation takes for this key is another record's, and the
 * upsert will say so. Elsewhere it may be this record as an application respelled it, so it is no proof of absence.
 */
export function ownRowsFinder(database: Database, table: string, key: readonly string[]): Finder {
  const finder = tableFinder(database, table, key);
  return {
    ...finder,
    async find(wanted, call) {
      const parts = partsOfKey(wanted, key.length) ?? [];
      const isOwn = (row: Row) => key.every((column, at) => toKey(row[column]) === parts[at]);
      return ((await finder.find(wanted, call)) as Row[]).filter(isOwn);
    },
  };
}

export const finder = role({
  options: z.strictObject({ ...queryOptions, key: oneOrMany(sqlName).optional() }),
  create(options, context): Finder {
    const { query, table } = queryOrTable(options);
    const database = new Database(options, context);
    if (table !== undefined) {
      if (!options.key) throw mistake('`table` needs `key`, the column that holds the key.');
      return tableFinder(database, table, options.key);
    }
    const statement = compileStatement(query, database.dialect, ['key']);
    if (!statement.uses('key')) throw mistake('The query must use {key}.', 'For example: WHERE order_id = {key}.');
    return finderOf(database, 1, (keys) => statement.bind({ keys }));
  },
});
