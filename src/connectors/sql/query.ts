import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { databaseOptions } from '../../io/sql/address.ts';
import type { Bound } from '../../io/sql/connection.ts';
import type { Database } from '../../io/sql/database.ts';

export const sqlName = z.string().min(1);

/** The options of the roles that read. */
export const queryOptions = { ...databaseOptions, query: z.string().optional(), table: sqlName.optional() };

export function mistake(message: string, hint?: string): RefloatError {
  return new RefloatError('invalid_query', message, { hint });
}

export function queryOrTable({ query, table }: { query?: string | undefined; table?: string | undefined }) {
  if (query !== undefined && table === undefined) return { query };
  if (table !== undefined && query === undefined) return { table };
  throw mistake('Set either `query` or `table`.');
}

/** Has the server check a statement's names and rights without running it. */
export async function checkStatement(database: Database, { sql, values }: Bound, call: Call): Promise<void> {
  await database.query({ sql: `EXPLAIN ${sql}`, values }, call);
}
