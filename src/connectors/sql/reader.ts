import { z } from 'zod';
import { role } from '../../core/ports/connector.ts';
import type { Reader, Window } from '../../core/ports/reader.ts';
import type { Clock } from '../../core/ports/runtime.ts';
import { DAY } from '../../core/units.ts';
import type { Bound } from '../../io/sql/connection.ts';
import { Database, recordsOf } from '../../io/sql/database.ts';
import { compileStatement, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** An open end stays within what a 32-bit column of seconds can hold. */
const OPEN_END_MS = 365 * DAY;

function readerOf(database: Database, windowed: boolean, bind: (window: Window) => Bound): Reader {
  return {
    windowed,
    async *read(window, call) {
      for await (const page of database.stream(bind(window), call)) {
        if (page.rows.length > 0) yield { records: recordsOf(page) };
      }
    },
    checkConnection: (call) => checkStatement(database, bind({ from: 0 }), call),
    close: database.close,
  };
}

function queryReader(database: Database, query: string, clock: Clock): Reader {
  const statement = compileStatement(query, database.dialect, ['from', 'to']);
  return readerOf(database, statement.uses('from') || statement.uses('to'), ({ from, to }) =>
    statement.bind({ from: from ?? 0, to: to ?? clock.now() + OPEN_END_MS, timezone: database.zone }),
  );
}

/** Lists a table, by window if it has a `time` column. */
export function tableReader(database: Database, table: string, time: string | undefined): Reader {
  const { dialect, zone: timezone } = database;
  return readerOf(database, time !== undefined, ({ from, to }) => {
    const column = time && quoteName(time, dialect);
    const limits = column ? [from !== undefined && `${column} >= {from}`, to !== undefined && `${column} <= {to}`] : [];
    const where = limits.filter(Boolean).join(' AND ');
    const query = `SELECT * FROM ${quoteTable(table, dialect)}${where && ` WHERE ${where}`}`;
    return compileStatement(query, dialect, ['from', 'to']).bind({ from, to, timezone });
  });
}

export const reader = role({
  options: z.strictObject({ ...queryOptions, time: sqlName.optional() }),
  create(options, context): Reader {
    const { query, table } = queryOrTable(options);
    const database = new Database(options, context);
    if (table !== undefined) return tableReader(database, table, options.time);
    if (options.time) throw mistake('`time` goes with `table`.', 'In a query, use {from} and {to}.');
    return queryReader(database, query, context.clock);
  },
});
