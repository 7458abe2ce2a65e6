import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import type { Reader, Window } from '../../core/ports/reader.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { instantOf } from '../../core/time.ts';
import { DAY } from '../../core/units.ts';
import { isShownIn, mayLieIn, readingAt } from '../../core/wall-clock.ts';
import type { Bound, ResultColumn } from '../../io/sql/connection.ts';
import { Database, recordsOf, type Row } from '../../io/sql/database.ts';
import { compileStatement, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { checkStatement, mistake, queryOptions, queryOrTable, sqlName } from './query.ts';

/** An open end stays within what a 32-bit column of seconds can hold. */
const OPEN_END_MS = 365 * DAY;

/** How one window is listed. */
interface Listing {
  statement: Bound;
  /** Where the statement had to ask for more than the window. */
  isInside?: ((row: Row) => boolean) | undefined;
}

function readerOf(
  database: Database,
  windowed: boolean,
  plan: (window: Window, call: Call) => Listing | Promise<Listing>,
): Reader {
  return {
    windowed,
    async *read(window, call) {
      const { statement, isInside } = await plan(window, call);
      for await (const page of database.stream(statement, call)) {
        const records = isInside ? recordsOf(page).filter(isInside) : recordsOf(page);
        if (records.length > 0) yield { records };
      }
    },
    checkConnection: async (call) => checkStatement(database, (await plan({ from: 0 }, call)).statement, call),
    close: database.close,
  };
}

function queryReader(database: Database, query: string, clock: Clock): Reader {
  const statement = compileStatement(query, database.dialect, ['from', 'to']);
  return readerOf(database, statement.uses('from') || statement.uses('to'), ({ from, to }) => ({
    statement: statement.bind({ from: from ?? 0, to: to ?? clock.now() + OPEN_END_MS, timezone: database.zone }),
  }));
}

/** Lists a table, by window if it has a `time` column. */
export function tableReader(database: Database, table: string, time: string | undefined): Reader {
  const { dialect, zone } = database;
  const everything = `SELECT * FROM ${quoteTable(table, dialect)}`;

  async function describe(name: string, call: Call): Promise<ResultColumn> {
    const sql = `SELECT ${quoteName(name, dialect)} FROM ${quoteTable(table, dialect)} WHERE 1 = 0`;
    const [column = { name }] = (await database.query({ sql, values: [] }, call)).columns;
    // SQLite reads any column as a time.
    if (column.kind !== 'number' || dialect === 'sqlite') return column;
    throw new RefloatError('invalid_query', say('sql.timeIsNumber', { column: name }), {
      hint: say('sql.timeIsNumberHint'),
    });
  }

  return readerOf(database, time !== undefined, async (window, call) => {
    const ends = (['from', 'to'] as const).filter((end) => window[end] !== undefined);
    if (time === undefined || ends.length === 0)
      return { statement: { sql: everything, values: [], offset: database.presentOffset() } };
    const { kind } = await describe(time, call);
    const format = kind === 'date' && dialect !== 'sqlite' ? ':date' : '';
    const limits = ends.map((end) => `${quoteName(time, dialect)} ${end === 'from' ? '>=' : '<='} {${end}${format}}`);
    const query = compileStatement(`${everything} WHERE ${limits.join(' AND ')}`, dialect, ['from', 'to']);
    // SQLite takes a day for its midnight.
    const from = kind === 'date' && !format && window.from ? window.from - 2 * DAY : window.from;
    const statement = query.bind({ from, to: window.to, timezone: zone });
    if (statement.offset) statement.offset.isNeeded = true;

    function isInside(row: Row): boolean {
      const value = row[time as string];
      const instant = instantOf(value, zone);
      if (instant === undefined || kind === 'instant' || kind === 'date')
        return mayLieIn(value, window, zone) !== false;
      return isShownIn(readingAt(instant, zone), window, zone);
    }
    return { statement, isInside: zone === 'UTC' && kind !== 'date' ? undefined : isInside };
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
