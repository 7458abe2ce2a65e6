// SQLite blocks its thread and the driver cannot interrupt it, so each connection is a process that can be killed.
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { messageOf } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { instantOf } from '../../core/time.ts';
import {
  type Bound,
  type ConnectionSettings,
  OTHER_KEY,
  ROWS_PER_PAGE,
  type Result,
  type ResultColumn,
} from './connection.ts';
import { readCells, readTime } from './values.ts';

export type Request = { open: ConnectionSettings } | { all: Bound } | { first: Bound } | { next: true };
export type Reply = { result: Result } | { message: string; code: number | undefined };

const LONGEST_WAIT_FOR_LOCK_MS = 5000;
const CONSTRAINT = 19;

let database: DatabaseSync;
let zone: string;
let cursor: { statement: StatementSync; rows: Iterator<unknown[]> };
let unreadableTime: unknown;

function readCell(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : value;
}

function open(settings: ConnectionSettings): void {
  zone = settings.zone;
  const timeout = Math.min(LONGEST_WAIT_FOR_LOCK_MS, settings.timeoutMs);
  database = new DatabaseSync(settings.address.location, { readOnly: settings.readOnly, timeout });
  database.function('refloat_time', { deterministic: true, useBigIntArguments: true }, (value: unknown) => {
    const instant = instantOf(readCell(value), zone);
    if (instant === undefined && value !== null && value !== '') unreadableTime ??= value;
    return instant ?? null;
  });
  database.function('refloat_other_key', () => {
    throw Object.assign(new Error(OTHER_KEY), { errcode: CONSTRAINT });
  });
}

function prepare(sql: string): StatementSync {
  const statement = database.prepare(sql);
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  return statement;
}

function kindOf(type: string | null): ResultColumn['kind'] {
  if (/^date$/i.test(type ?? '')) return 'date';
  return /int|real|floa|doub|num|dec/i.test(type ?? '') ? 'number' : undefined;
}

function columnOf({ name, type }: { name: string; type: string | null }): ResultColumn {
  const kind = kindOf(type);
  if (kind !== 'number') return { name, kind };
  return { name, kind, floats: /real|floa|doub/i.test(type ?? '') ? 'all' : 'non-integers' };
}

function resultOf(statement: StatementSync, rows: unknown[][]): Result {
  if (unreadableTime !== undefined) {
    throw new Error(
      `"${clip(String(readCell(unreadableTime)), 60)}" is not a time, so it cannot be placed in the window.`,
    );
  }
  const columns = statement.columns();
  const readers = columns.map(({ type }) =>
    /datetime|timestamp/i.test(type ?? '')
      ? (value: unknown) => (typeof value === 'string' ? readTime(value, zone) : readCell(value))
      : readCell,
  );
  return { columns: columns.map(columnOf), rows: readCells(rows, readers) };
}

function answer(request: Request): Result {
  unreadableTime = undefined;
  if ('open' in request) {
    open(request.open);
    return { columns: [], rows: [] };
  }
  if ('all' in request) {
    const statement = prepare(request.all.sql);
    const values = request.all.values as SQLInputValue[];
    if (statement.columns().length > 0) return resultOf(statement, statement.all(...values) as unknown as unknown[][]);
    // Only `run` gives its errors a code.
    statement.run(...values);
    return resultOf(statement, []);
  }
  if ('first' in request) {
    const statement = prepare(request.first.sql);
    const rows = statement.iterate(...(request.first.values as SQLInputValue[]));
    cursor = { statement, rows: rows as unknown as Iterator<unknown[]> };
  }
  const rows: unknown[][] = [];
  while (rows.length < ROWS_PER_PAGE) {
    const next = cursor.rows.next();
    if (next.done) break;
    rows.push(next.value);
  }
  return resultOf(cursor.statement, rows);
}

process.on('message', (request: Request) => {
  let reply: Reply;
  try {
    reply = { result: answer(request) };
  } catch (error) {
    reply = { message: messageOf(error), code: (error as { errcode?: number }).errcode };
  }
  process.send?.(reply);
});
process.on('disconnect', () => database?.close());
