import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { Spelling } from '../migrations.ts';
import { type Table, type Value, camelCase } from '../tables.ts';
import type { Dialect, OwnSql, Parameter } from '../tx.ts';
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
  keyedTables: ['jobs', 'job_keys'],
};

const OWN_SQL: OwnSql = {
  queueOrder: 'rank, id',
  firstDue: 'id in (select id from queue where flow = ? and stage = ? and rank <= ? order by rank, id limit ?)',
};

/** The forms that shared queries may use, as SQLite spells them. */
const FORMS: [shared: string | RegExp, own: string][] = [
  ['= any(?)', 'in (select value from json_each(?))'],
  ['unnest(?::text[]) as f(value)', 'json_each(?) as f'],
  // A writer has the whole file to itself.
  [/\bfor (update( of \w+)?( skip locked)?|key share)/g, ''],
  // SQLite would compile the statement again for each value of a bare limit.
  ['limit ?', 'limit +?'],
  // As for an insert.
  [/^update /g, 'update or fail '],
];

const spelled = (sql: string) => FORMS.reduce((text, [shared, own]) => text.replaceAll(shared, own), sql);

const bindable = (parameters: Parameter[]) =>
  parameters.map((parameter) => (Array.isArray(parameter) ? JSON.stringify(parameter) : (parameter as Value)));

export class SqliteDialect implements Dialect {
  readonly #db: DatabaseSync;
  readonly sql = OWN_SQL;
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
      const statement = this.#db.prepare(spelled(sql));
      statement.setReturnArrays(true);
      prepared = { statement, columns: statement.columns().map(({ name }) => camelCase(name)) };
      this.#statements.set(sql, prepared);
    }
    return prepared;
  }
}
