import { RefloatError, textOf } from '../../core/errors.ts';
import type { Call, Clock } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { AbortableCall, TimeoutError } from '../../io/call.ts';
import type { Address } from '../../io/sql/address.ts';
import { SqlError } from '../../io/sql/connection.ts';
import { Database } from '../../io/sql/database.ts';

export interface AuditContext {
  baseDir: string;
  clock: Clock;
  signal?: AbortSignal | undefined;
}

interface Limits {
  url: Address;
  timezone: string;
  timeout: number;
  budget: number;
}

export const isTimeout = (error: unknown) => error instanceof SqlError && error.isTimeout;

/** Runs an audit on a read-only database. A statement that is cut off by either limit fails as `isTimeout` tells. */
export async function runAudit<T>(
  limits: Limits,
  context: AuditContext,
  audit: (database: Database, call: Call) => Promise<T>,
): Promise<T> {
  const { clock, signal } = context;
  signal?.throwIfAborted();
  const database = new Database(limits, { ...context, timeoutMs: limits.timeout });
  const call = new AbortableCall();
  const cancel = clock.after(limits.budget, () => call.abort(new TimeoutError(limits.budget)));
  const stop = () => call.abort(signal?.reason as Error);
  signal?.addEventListener('abort', stop);
  try {
    return await audit(database, call);
  } catch (cause) {
    signal?.throwIfAborted();
    if (!(cause instanceof SqlError)) throw cause;
    const hint = say(cause.isTimeout ? 'audit.raiseLimits' : 'audit.checkAccess');
    throw new RefloatError('audit_failed', textOf(cause), { hint, cause });
  } finally {
    cancel();
    signal?.removeEventListener('abort', stop);
    await database.close();
  }
}
