import type { RefloatError } from '../core/errors.ts';
import type { FlowPolicy } from '../core/policy.ts';
import type { Clock } from '../core/ports/runtime.ts';
import type { Request } from './operations.ts';

export interface StoreOptions {
  /** A SQLite file, `:memory:`, or a `postgres://` address. */
  location: string;
  /** Replaces the store's own clock, for tests. */
  clock?: Clock | undefined;
  random?: (() => number) | undefined;
  /** Keeps SQLite on this thread, which starts sooner. For short commands, and the default under a test's clock. */
  inline?: boolean | undefined;
  /** What to do where there is no store yet, in place of creating one. A function is told, and an empty one stands in. */
  ifMissing?: 'refuse' | ((missing: RefloatError) => void) | undefined;
}

export interface Backend {
  /** Across a network: an operation is several round trips, and others may reach it while this process cannot. */
  readonly isRemote: boolean;
  configure(policies: FlowPolicy[]): void;
  /** SQLite commits these together and in order. PostgreSQL runs them side by side. */
  submit(requests: Request[]): Promise<unknown>[];
  /** Runs a request inside a transaction that the caller has open on `client`. */
  within?(client: SqlClient, request: Request): Promise<unknown>;
  /** Calls `listener` when another process may have left work. Returns a function that stops it. */
  watch?(listener: () => void): () => void;
  /** Housekeeping that cannot run inside a transaction. */
  maintain?(): Promise<void>;
  close(): Promise<void>;
}

/** A `pg` Client or PoolClient. */
export interface SqlClient {
  query(config: { text: string; values?: unknown[] }): Promise<unknown>;
}
