import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Finder } from '../../core/ports/reader.ts';
import { oneOrMany } from '../../core/schema.ts';
import { queryByKeys } from '../../io/sql/by-keys.ts';
import type { Bound } from '../../io/sql/connection.ts';
import { Database, recordsOf } from '../../io/sql/database.ts';
import { compileStatement, parameterFor, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** The parts of a key that `toKey` joined. */
export function partsOfKey(key: string, count: number): string[] | undefined {
  if (count === 1) return [key];
  const parts = key.match(/(?:\\[^]|[^:\\])+/g)?.map((part) => part.replace(/\\([^])/g, '$1'));
  return parts?.length === count ? parts : undefined;
}

function finderOf(database: Database, parts: number, bind: (parts: readonly unknown[]) => Bound): Finder {
  return {
    async find(key, call) {
      const values = partsOfKey(key, parts);
      if (!values) throw mistake(`The flow's key does not have ${parts} parts, as the table's has.`, 'Make it a list.');
      return recordsOf(await queryByKeys(database, bind, values, call));
    },
    checkConnection: (call) => checkStatement(database, bind(Array.from({ length: parts }, () => null)), call),
    close: database.close,
  };
}

export function tableFinder(database: Database, table: string, key: readonly string[]): Finder {
  const { dialect } = database;
  return finderOf(database, key.length, (parts) => {
    const values: unknown[] = [];
    const where = key.map(
      (column, at) => `${quoteName(column, dialect)} = ${parameterFor(values, parts[at], dialect)}`,
    );
    return { sql: `SELECT * FROM ${quoteTable(table, dialect)} WHERE ${where.join(' AND ')}`, values };
  });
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
