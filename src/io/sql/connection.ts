import { messageOf } from '../../core/errors.ts';
import { clip } from '../../core/key.ts';
import { type Failure, OutcomeError } from '../../core/outcome.ts';
import { SECOND } from '../../core/units.ts';
import type { Address } from './address.ts';

export const CONNECT_TIMEOUT_MS = 5 * SECOND;
export const ROWS_PER_PAGE = 1000;

/** The offset at which MySQL is to read and write `TIMESTAMP` columns. */
export interface SessionOffset {
  ms: number;
  /** Otherwise a server that knows the zone by name uses that. */
  isNeeded: boolean;
}

/** SQL with the values of its parameters. */
export interface Bound {
  sql: string;
  values: unknown[];
  offset?: SessionOffset | undefined;
}

export interface ResultColumn {
  name: string;
  /** Set for the types that need care. `instant` is MySQL's `TIMESTAMP`, and `padded` is `CHAR(n)`. */
  kind?: 'time' | 'instant' | 'date' | 'number' | 'uuid' | 'padded' | 'json' | 'array' | undefined;
  /** The decimals to which the database would round a number. */
  scale?: number | undefined;
  /** It keeps numbers in floating point: all of them, or, as SQLite does, those that are no 64-bit integer. */
  floats?: 'all' | 'non-integers' | undefined;
}

/** Cells are JSON values: exact numbers, times as ISO 8601 in UTC, and bytes as hex. */
export interface Result {
  columns: ResultColumn[];
  rows: unknown[][];
}

export interface ConnectionSettings {
  address: Address;
  readOnly: boolean;
  /** The zone of columns that store a time without one. */
  zone: string;
  /** For one statement, or one page of a stream. */
  timeoutMs: number;
}

/** What differs between the drivers. It does one thing at a time, and rejects with an SqlError. */
export interface Connection {
  readonly isOpen: boolean;
  /** Starts a use. With `snapshot`, everything up to `finish` sees the same data. */
  start(snapshot: boolean): Promise<void>;
  finish(snapshot: boolean): Promise<void>;
  query(statement: Bound): Promise<Result>;
  /** At least one page, which may be empty. A connection whose stream is left unfinished must be closed. */
  stream(statement: Bound): AsyncIterator<Result>;
  /** With `interrupt`, also stops what the server is doing for it. Never rejects. */
  close(interrupt: boolean): Promise<void>;
}

export class SqlError extends OutcomeError {
  override name = 'SqlError';
  isTimeout = false;
  /** The server could not read a bound value as its column's type. */
  isBadParameter = false;

  constructor(kind: Failure['kind'], address: Address, cause: unknown) {
    super({ kind, reason: `${address.label}: ${clip(messageOf(cause), 500)}` }, { cause });
  }
}

/** What a standard SQLSTATE says about trying again. */
export function kindOfState(state: string): Failure['kind'] {
  if (/^(2[1237]|44|45|54|P0)/.test(state)) return 'invalid';
  if (/^(0A|28|3D|3F|42)/.test(state)) return 'misconfigured';
  return /^(08|57P0[12])/.test(state) ? 'doubt' : 'unavailable';
}

/** What SQLite says when an upsert meets a row whose key is spelled otherwise. */
export const OTHER_KEY = 'The row has another key.';
