import type pg from 'pg';

/**
 * A pooler such as PgBouncer may run each transaction in another session, so nothing can be left in one: no setting,
 * prepared statement or LISTEN. It gives itself away by greeting the client with a process id of its own making.
 */
export async function isBehindPooler(client: pg.ClientBase): Promise<boolean> {
  const { rows } = await client.query<{ pid: unknown }>('select pg_backend_pid() as pid');
  return Number(rows[0]?.pid) !== (client as pg.ClientBase & { processID: number }).processID;
}
