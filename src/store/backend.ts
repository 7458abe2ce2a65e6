import type { FlowPolicy } from '../core/policy.ts';
import type { Request } from './operations.ts';

export interface Backend {
  readonly kind: 'sqlite' | 'postgres';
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
