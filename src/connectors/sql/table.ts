import { decimalOf } from '../../core/decimal.ts';
import { stringifyJson } from '../../core/json.ts';
import { OutcomeError } from '../../core/outcome.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { suggest } from '../../core/suggest.ts';
import { instantOfStamp, readStamp } from '../../core/time.ts';
import { storedUuid } from '../../core/uuid.ts';
import type { Dialect } from '../../io/sql/address.ts';
import { type Bound, OTHER_KEY, type ResultColumn } from '../../io/sql/connection.ts';
import { type Database, recordsOf } from '../../io/sql/database.ts';
import { parameterFor, quoteName, quoteTable } from '../../io/sql/statement.ts';
import { writeTime } from '../../io/sql/values.ts';
import { checkStatement } from './query.ts';

/** Evaluated only for a row that the database takes for another with a different key. It then fails the statement. */
const FAIL = {
  mysql: '(SELECT 1 UNION ALL SELECT 2)',
  postgres: '(SELECT true UNION ALL SELECT true)',
  sqlite: 'refloat_other_key()',
};
const MYSQL_MANY_ROWS = 1242;
const POSTGRES_MANY_ROWS = '21000';

export function metOtherKey({ cause }: OutcomeError): boolean {
  const { errno, code } = (cause ?? {}) as { errno?: number; code?: string };
  return errno === MYSQL_MANY_ROWS || code === POSTGRES_MANY_ROWS || cause === OTHER_KEY;
}

/** A collation can take `evt_1aB` for `evt_1Ab`, and `PENA` for `PEÑA`, so text is compared by its bytes. */
function isSameKey(column: ResultColumn, dialect: Dialect): string {
  const name = quoteName(column.name, dialect);
  if (dialect === 'mysql') return `CAST(${name} AS BINARY) = CAST(VALUES(${name}) AS BINARY)`;
  if (dialect === 'sqlite') return `stored.${name} = excluded.${name} COLLATE BINARY`;
  return `stored.${name}::text = excluded.${name}::text COLLATE "C"`;
}

const mayBeText = ({ kind }: ResultColumn) => kind === undefined || kind === 'padded';

/** A destination's table as the database describes it. */
export class Table {
  readonly #database: Database;
  readonly name: string;
  readonly columns: ResultColumn[];
  readonly key: ResultColumn[];
  readonly #byName: Map<string, ResultColumn>;

  private constructor(database: Database, name: string, columns: ResultColumn[], key: readonly string[]) {
    this.#database = database;
    this.name = name;
    this.columns = columns;
    this.#byName = new Map([
      ...columns.map((column) => [column.name.toLowerCase(), column] as const),
      ...columns.map((column) => [column.name, column] as const),
    ]);
    // The finder and the reader use these names as they are given.
    this.key = key.map((name) => columns.find((column) => column.name === name) ?? this.#lacks(name));
  }

  /** Throws unless the table exists, and has a unique index on exactly its key. */
  static async describe(database: Database, name: string, key: readonly string[], call: Call): Promise<Table> {
    const quoted = quoteTable(name, database.dialect);
    const { columns } = await database.query({ sql: `SELECT * FROM ${quoted} WHERE 1 = 0`, values: [] }, call);
    const table = new Table(database, name, columns, key);
    if (await table.#hasUniqueKey(call)) return table;
    const reason = `${name} has no unique index on ${key.join(', ')}, so a repeat would add a second row. Create one.`;
    throw new OutcomeError({ kind: 'misconfigured', reason });
  }

  find(field: string): ResultColumn | undefined {
    return this.#byName.get(field) ?? this.#byName.get(field.toLowerCase());
  }

  column(field: string, advice = ''): ResultColumn {
    return this.find(field) ?? this.#lacks(field, advice);
  }

  #lacks(field: string, advice = ''): never {
    const hint = suggest(
      field,
      this.columns.map(({ name }) => name),
    );
    throw new OutcomeError({
      kind: 'misconfigured',
      reason: `${this.name} has no column "${field}". ${hint}${advice}`,
    });
  }

  /** Inserts the rows, or updates these columns of those that exist. */
  upsert(columns: readonly ResultColumn[], rows: readonly (readonly unknown[])[]): Bound {
    const { dialect } = this.#database;
    const quote = ({ name }: ResultColumn) => quoteName(name, dialect);
    const offset = this.#database.presentOffset();
    const values: unknown[] = [];
    const cell = (value: unknown, column: ResultColumn) =>
      parameterFor(values, this.#stored(value, column, offset.ms), dialect);
    const tuples = rows.map((row) => `(${columns.map((column, at) => cell(row[at], column)).join(',')})`);
    const table = quoteTable(this.name, dialect);
    const inserted = `(${columns.map(quote).join(', ')}) VALUES ${tuples.join(',')}`;
    const key = this.key.map(quote);
    const others = columns.map(quote).filter((name) => !key.includes(name));
    // MySQL also comes here for a row that collides on any other unique index.
    const guarded = dialect === 'mysql' ? this.key : this.key.filter(mayBeText);
    const isSameRow = guarded.map((column) => isSameKey(column, dialect)).join(' AND ');
    if (dialect === 'mysql') {
      const guard = `${key[0]} = IF(IF(${isSameRow}, 1, ${FAIL.mysql}), ${key[0]}, ${key[0]})`;
      const changes = [guard, ...others.map((name) => `${name} = VALUES(${name})`)];
      return { sql: `INSERT INTO ${table} ${inserted} ON DUPLICATE KEY UPDATE ${changes.join(', ')}`, values, offset };
    }
    const changed = others.length > 0 ? others : guarded.map(quote);
    const guard = isSameRow && ` WHERE CASE WHEN ${isSameRow} THEN ${others.length > 0} ELSE ${FAIL[dialect]} END`;
    const update = `UPDATE SET ${changed.map((name) => `${name} = excluded.${name}`).join(', ')}${guard}`;
    const onConflict = `ON CONFLICT (${key.join(', ')}) DO ${changed.length > 0 ? update : 'NOTHING'}`;
    return { sql: `INSERT INTO ${table} AS stored ${inserted} ${onConflict}`, values };
  }

  #stored(value: unknown, { kind }: ResultColumn, sessionOffsetMs: number): unknown {
    const { dialect, zone } = this.#database;
    if (value === null) return null;
    if (kind === 'json') return typeof value === 'string' && /^\s*[[{]/.test(value) ? value : stringifyJson(value);
    if (typeof value === 'object') return kind === 'array' && Array.isArray(value) ? value : stringifyJson(value);
    if (typeof value === 'string') {
      const stamp = kind === 'time' || kind === 'instant' ? readStamp(value) : undefined;
      if (!stamp) return kind === 'uuid' ? (storedUuid(value) ?? value) : value;
      const instant = instantOfStamp(stamp, zone);
      if (kind === 'instant') return writeTime(instant + sessionOffsetMs, dialect, 'UTC', stamp.finer);
      return writeTime(instant, dialect, zone, stamp.finer);
    }
    if (typeof value === 'boolean') return dialect === 'postgres' ? value : Number(value);
    if (dialect === 'sqlite')
      return typeof value === 'bigint' && BigInt.asIntN(64, value) !== value ? String(value) : value;
    // MySQL would be sent a double, but a BIT column takes no text.
    return value === 0 || value === 1 ? value : decimalOf(value);
  }

  async #hasUniqueKey(call: Call): Promise<boolean> {
    const database = this.#database;
    const key = this.key;
    try {
      await checkStatement(database, this.upsert(key, [key.map(() => null)]), call);
    } catch (error) {
      if (error instanceof OutcomeError && error.message.includes('ON CONFLICT')) return false;
      throw error;
    }
    if (database.dialect !== 'mysql') return true;
    const shown = await database.query({ sql: `SHOW INDEX FROM ${quoteTable(this.name, 'mysql')}`, values: [] }, call);
    const parts = recordsOf(shown).filter((part) => part.Non_unique === 0);
    const columnsOf = (index: unknown) =>
      parts.filter((part) => part.Key_name === index).map((part) => part.Column_name);
    const wanted = key.map(({ name }) => name).sort();
    return parts.some((part) => String(columnsOf(part.Key_name).sort()) === String(wanted));
  }
}
