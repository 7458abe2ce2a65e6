import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { Spelling } from '../migrations.ts';
import { type Table, type Value, camelCase } from '../tables.ts';
import type { Dialect, Parameter } from '../tx.ts';
import { Inserter } from './inserter.ts';
import { KEY_INDEX_TABLES, SqliteKeyIndex } from './key-index.ts';

export const SPELLING: Spelling = {
  int: 'integer',
  text: 'text',
  bytes: 'blob',
  serial: 'integer',
  clustered: 'without rowid',
  churning: '',
  tieBreaker: 'id',
  byTimeOnly: '',
  keyIndex: KEY_INDEX_TABLES,
};

function translate(sql: string): string {
  return (
    sql
      .replaceAll('= any(array(', 'in (select * from (')
      .replaceAll('ctid', 'id')
      // SQLite would compile the statement again for each value of a bare limit.
      .replaceAll('limit ?', 'limit +?')
      // As for an insert.
      .replace(/^update /, 'update or fail ')
      .replaceAll('= any(?)', 'in (select value from json_each(?))')
      .replaceAll('unnest(?::text[]) as f(value)', 'json_each(?) as f')
      .replace(/\bfor (update( of \w+)?( skip locked)?|key share)/g, '')
  );
}

const bindable = (parameters: Parameter[]) =>
  parameters.map((parameter) => (Array.isArray(parameter) ? JSON.stringify(parameter) : (parameter as Value)));

export class SqliteDialect implements Dialect {
  readonly #db: DatabaseSync;
  readonly isConcurrent = false;
  readonly keys: SqliteKeyIndex = new SqliteKeyIndex(this);
  readonly #statements = new Map<string, { statement: StatementSync; columns: string[] }>();
  readonly #inserter: Inserter;

  constructor(db: DatabaseSync) {
    this.#db = db;
    this.#inserter = new Inserter(db);
  }

  query(sql: string, parameters: Parameter[]) {
    const { statement, columns } = this.#prepare(sql);
    return Promise.resolve({ columns, rows: statement.all(...bindable(parameters)) as unknown as unknown[][] });
  }

  run(sql: string, parameters: Parameter[]) {
    return Promise.resolve(Number(this.#prepare(sql).statement.run(...bindable(parameters)).changes));
  }

  insert(table: Table, values: Value[], onConflict: string) {
    return Promise.resolve(this.#inserter.insert(table, values, onConflict));
  }

  sendOn(write: Promise<unknown>) {
    return write;
  }

  #prepare(sql: string) {
    let prepared = this.#statements.get(sql);
    if (!prepared) {
      const statement = this.#db.prepare(translate(sql));
      statement.setReturnArrays(true);
      prepared = { statement, columns: statement.columns().map(({ name }) => camelCase(name)) };
      this.#statements.set(sql, prepared);
    }
    return prepared;
  }
}
