import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { type Table, type Value, varyingColumns } from '../tables.ts';

/** Rows per statement. */
const CHUNKS = [64, 8, 1];
/** Past this many, a table's columns are all taken to vary, which needs no new statement. */
const MOST_STATEMENTS = 200;

/**
 * Inserts many rows. Crossing into SQLite costs more than the rows themselves, so a statement takes several, and a
 * value that they all share, as most are, is bound once.
 */
export class Inserter {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(db: DatabaseSync) {
    this.#db = db;
  }

  insert(table: Table, values: Value[], onConflict: string): number {
    const width = table.columns.length;
    let changes = 0;
    let start = 0;
    let varying: boolean[] | undefined;
    for (const rows of CHUNKS) {
      if (values.length - start < rows * width) continue;
      const shares = rows > 1 && this.#statements.size < MOST_STATEMENTS;
      const varies = shares ? (varying ??= varyingColumns(values, width)) : undefined;
      const statement = this.#statementOf(table, rows, onConflict, varies);
      for (let end = start + rows * width; end <= values.length; start = end, end += rows * width) {
        const bound = values.slice(start, start + width);
        for (let at = start + width; at < end; at++) if (varies?.[at % width] ?? true) bound.push(values[at] as Value);
        changes += Number(statement.run(...bound).changes);
      }
    }
    return changes;
  }

  #statementOf({ name, columns }: Table, rows: number, onConflict: string, varies: boolean[] | undefined) {
    const id = `${name} ${rows} ${onConflict} ${varies?.join() ?? ''}`;
    let statement = this.#statements.get(id);
    if (!statement) {
      const later = columns.map((_, column) => ((varies?.[column] ?? true) ? '?' : `?${column + 1}`));
      const tuples = [columns.map(() => '?'), ...Array<string[]>(rows - 1).fill(later)].map((row) => `(${row.join()})`);
      // `or fail` spares SQLite a statement journal; any failure rolls the whole transaction back anyway.
      statement = this.#db.prepare(
        `insert or fail into ${name} (${columns.join()}) values ${tuples.join()} ${onConflict}`,
      );
      this.#statements.set(id, statement);
    }
    return statement;
  }
}
