import { RefloatError } from '../../core/errors.ts';
import { exactAt, isRecord, jsonAt } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { because, DONE, OutcomeError, type Failure, type Outcome } from '../../core/outcome.ts';
import type { Delivery } from '../../core/ports/destination.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import type { ResultColumn } from '../../io/sql/connection.ts';
import type { Database } from '../../io/sql/database.ts';
import { changeOfAmount, changeOfKey } from './columns.ts';
import { partsOfKey } from './finder.ts';
import { type Table, metOtherKey } from './table.ts';

/** SQLite's limit, which is the lowest of the three. */
const MOST_PARAMETERS = 32_766;

export type Cells = Map<ResultColumn, unknown>;

/** Rows that one statement can write: they have the same columns, and no key twice. */
interface Group {
  columns: ResultColumn[];
  rows: { at: number; values: unknown[] }[];
}

const invalid = (why: Text) => new OutcomeError({ kind: 'invalid', ...because(why) });

function refuseIf(problem: Text | undefined): void {
  if (problem) throw invalid(problem);
}

/** A job's payload by column, or why it cannot be written. `only` names the fields to write, if not all. */
export function cellsOf(job: Delivery, table: Table, only: readonly string[] | undefined): Cells | Failure {
  try {
    const payload = job.payload();
    if (!isRecord(payload)) throw invalid('A row must be a JSON object.');
    const wanted = only && [...only.map((name) => table.column(name)), ...table.key];
    const cells: Cells = new Map();
    for (const field of Object.keys(payload)) {
      const value = exactAt(payload, field);
      const column = wanted
        ? table.find(field)
        : table.column(field, ' To write only some fields, list them in `columns`.');
      if (!column || value === undefined || wanted?.includes(column) === false) continue;
      if (cells.has(column)) throw invalid(`Two fields are named like the column "${column.name}".`);
      refuseIf(changeOfAmount(value, column));
      // As text, a long decimal would be a string in JSON.
      const isJsonNumber = column.kind === 'json' && typeof payload[field] === 'number';
      cells.set(column, isJsonNumber ? JSON.rawJSON(jsonAt(payload, field)) : value);
    }
    table.key.forEach((column, at) => {
      if (!cells.has(column)) cells.set(column, partsOfKey(job.key, table.key.length)?.[at]);
      // A NULL conflicts with nothing, so each repeat would add a row.
      if (toKey(cells.get(column)) === undefined) throw invalid(`The key column "${column.name}" has no usable value.`);
      refuseIf(changeOfKey(cells.get(column), column) ?? changeOfAmount(cells.get(column), column));
    });
    return cells;
  } catch (error) {
    if (error instanceof OutcomeError) return error.outcome;
    if (error instanceof RefloatError) return { kind: 'invalid', ...because(error.texts.message) };
    throw error;
  }
}

/** A key's second row goes into a later round, so that the newest is written last. */
function groupsOf(table: Table, rows: readonly (Cells | Failure)[]): Group[] {
  const rounds: Map<string, Group>[] = [];
  const repeats = new Map<string | undefined, number>();
  rows.forEach((cells, at) => {
    if (!(cells instanceof Map)) return;
    const key = toKey(table.key.map((column) => cells.get(column)));
    const round = repeats.get(key) ?? 0;
    repeats.set(key, round + 1);
    const columns = table.columns.filter((column) => cells.has(column));
    const shape = columns.map(({ name }) => name).join('\0');
    const groups = (rounds[round] ??= new Map<string, Group>());
    const group = groups.getOrInsert(shape, { columns, rows: [] });
    group.rows.push({ at, values: columns.map((column) => cells.get(column)) });
  });
  return rounds.flatMap((groups) => [...groups.values()]);
}

function failureOf(error: OutcomeError, table: Table): Failure {
  if (!metOtherKey(error)) return error.outcome;
  return { kind: 'invalid', ...because(say('sql.otherKey', { table: table.name })) };
}

/** Writes the rows, and halves a statement that is refused for its data until the bad rows stand alone. */
export async function upsertRows(
  database: Database,
  table: Table,
  rows: readonly (Cells | Failure)[],
  call: Call,
): Promise<Outcome[]> {
  const outcomes = rows.map((row): Outcome | undefined => (row instanceof Map ? undefined : row));
  let outage: Failure | undefined;

  async function write({ columns, rows }: Group): Promise<void> {
    let outcome: Outcome | undefined = outage;
    if (!outcome && rows.length * columns.length <= MOST_PARAMETERS) {
      outcome = await database
        .query(
          table.upsert(
            columns,
            rows.map((row) => row.values),
          ),
          call,
        )
        .then(
          () => DONE,
          (error: unknown) => {
            if (error instanceof OutcomeError) return failureOf(error, table);
            throw error;
          },
        );
    }
    if (rows.length > 1 && (!outcome || outcome.kind === 'invalid')) {
      await write({ columns, rows: rows.slice(0, rows.length >> 1) });
      return write({ columns, rows: rows.slice(rows.length >> 1) });
    }
    // The rest are not sent, so they are in no doubt.
    if (outcome?.kind === 'doubt' || outcome?.kind === 'unavailable')
      outage = { kind: 'unavailable', reason: outcome.reason };
    for (const { at } of rows) outcomes[at] = outcome;
  }

  for (const group of groupsOf(table, rows)) await write(group);
  return outcomes as Outcome[];
}
