import { RefloatError } from '../core/errors.ts';
import type { FlowPolicy } from '../core/policy.ts';
import { type JobRow, type Table, type Value, valuesOf } from './tables.ts';

export type Parameter = Value | readonly number[] | readonly string[];

/** The SQL that each database writes in its own way. */
export interface OwnSql {
  /** Orders the jobs of one flow and stage as the queue's index does. */
  queueOrder: string;
  /** A condition for the first jobs that are due. It takes the flow, the stage, the highest rank and how many. */
  firstDue: string;
}

/**
 * What differs between the databases. Every other query is written once, with `?` for a parameter, `= any(?)` and
 * `unnest` for a list, and `for update` where PostgreSQL needs a lock.
 */
export interface Dialect {
  readonly sql: OwnSql;
  /** Other transactions may be writing at the same time, so locks must be taken in a fixed order. */
  readonly isConcurrent: boolean;
  query(sql: string, parameters: Parameter[]): Promise<{ columns: string[]; rows: unknown[][] }>;
  /** Returns the number of rows changed. */
  run(sql: string, parameters: Parameter[]): Promise<number>;
  /** `values` holds the rows one after another. Returns the number of rows written. */
  insert(table: Table, values: Value[], onConflict: string): Promise<number>;
  /** May resolve before `write` does, so that the next statement follows at once. Its failure still fails the commit. */
  sendOn(write: Promise<unknown>): Promise<unknown>;
  readonly keys: KeyIndex;
}

export type JobKey = Pick<JobRow, 'id' | 'flow' | 'key' | 'variant'>;

/** Gives jobs their ids, and keeps each flow, key and variant to one job. */
export interface KeyIndex {
  nextIds(count: number): Promise<number[]>;
  /** Stores the rows whose variant is free; of several for one variant, the first. Returns how many. */
  insertJobs(rows: JobRow[]): Promise<number>;
  /** The jobs with these keys: in one variant, or in any. */
  find(flow: string, keys: string[], variant?: number): Promise<number[]>;
  /** Gives stored jobs another key or variant, which must be free. */
  move(jobs: JobKey[]): Promise<void>;
  /** Told of jobs that have been deleted for good. */
  forget(jobs: JobKey[]): Promise<void>;
}

export interface Setting {
  policies: Map<string, FlowPolicy>;
  random: () => number;
}

/** Another transaction changed a row between two reads of this one. The operation is run again. */
export class Contention extends Error {
  override name = 'Contention';
}

/** One transaction, as the store's operations see it. */
export class Tx {
  readonly dialect: Dialect;
  readonly setting: Setting;
  /** The store's clock. */
  readonly now: number;
  /** Counts to add, by scope and name, written once at the end. */
  readonly counts = new Map<string, Record<string, number>>();
  /** Other workers may have something to do after this commit. */
  hasNews = false;

  constructor(dialect: Dialect, setting: Setting, now: number) {
    this.dialect = dialect;
    this.setting = setting;
    this.now = now;
  }

  async all<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    const { columns, rows } = await this.dialect.query(sql, parameters);
    return rows.map((values) => {
      const row: Record<string, unknown> = {};
      for (let at = 0; at < columns.length; at++) row[columns[at] as string] = values[at];
      return row as Row;
    });
  }

  async one<Row>(sql: string, ...parameters: Parameter[]): Promise<Row | undefined> {
    return (await this.all<Row>(sql, ...parameters))[0];
  }

  /** Rows as arrays, for the hot path. */
  async tuples<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    return (await this.dialect.query(sql, parameters)).rows as Row[];
  }

  async column<T>(sql: string, ...parameters: Parameter[]): Promise<T[]> {
    return (await this.tuples<[T]>(sql, ...parameters)).map((row) => row[0]);
  }

  run(sql: string, ...parameters: Parameter[]): Promise<number> {
    return this.dialect.run(sql, parameters);
  }

  /** `run`, where nobody needs the count. */
  async send(sql: string, ...parameters: Parameter[]): Promise<void> {
    await this.dialect.sendOn(this.dialect.run(sql, parameters));
  }

  /** Where the key is taken: `fail`, `replace` the old one, or a clause of the caller's. */
  async insert<Row>(table: Table<Row>, rows: readonly Row[], onConflict = 'fail'): Promise<void> {
    if (rows.length === 0) return;
    const clauses: Record<string, string> = { fail: '', replace: table.replacing };
    await this.dialect.sendOn(this.dialect.insert(table, valuesOf(table, rows), clauses[onConflict] ?? onConflict));
  }

  count(scope: string, name: string, amount = 1): void {
    let counts = this.counts.get(scope);
    if (!counts) this.counts.set(scope, (counts = {}));
    counts[name] = (counts[name] ?? 0) + amount;
  }

  policy(flow: string): FlowPolicy {
    const policy = this.setting.policies.get(flow);
    if (policy) return policy;
    throw new RefloatError('unknown_flow', `The flow "${flow}" is not in the config.`);
  }
}
