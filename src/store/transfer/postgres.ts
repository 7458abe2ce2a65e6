import pg from 'pg';
import { SECOND } from '../../core/units.ts';
import { readAddress } from '../postgres/backend.ts';
import { CLOCK, PostgresDialect, searchIn } from '../postgres/dialect.ts';
import { type Setting, Tx } from '../tx.ts';
import type { Access, Session } from './session.ts';

/** Tables whose ids come from a sequence of their own. */
const SERIAL_TABLES = ['actions', 'tally_log'];

export async function openPostgresSession(location: string, access: Access, setting: Setting): Promise<Session> {
  const { connectionString, schema } = readAddress(location);
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 5 * SECOND, keepAlive: true });
  await client.on('error', () => {}).connect();
  try {
    await client.query(access === 'read' ? 'begin isolation level repeatable read read only' : 'begin');
    await client.query(
      'set local statement_timeout = 0; set local bytea_output = hex; set local extra_float_digits = 3',
    );
    if (access !== 'read') await client.query(`lock table ${schema}.jobs, ${schema}.workers in exclusive mode`);
    await client.query(searchIn(schema));
    const now = Number((await client.query<{ now: unknown }>(CLOCK)).rows[0]?.now);
    const tx = new Tx(new PostgresDialect(client), setting, now);
    return {
      tx,
      lastId: async () => (await tx.column<number>(`select last_value from ${schema}.job_ids`))[0] ?? 0,
      async adopt(lastId) {
        await tx.run(`select setval('${schema}.job_ids', ?, false)`, lastId + 1);
        for (const table of SERIAL_TABLES) {
          await tx.run(`select setval(pg_get_serial_sequence('${schema}.${table}', 'id'), max(id)) from ${table}`);
        }
      },
      commit: async () => void (await client.query('commit')),
      close: () => client.end(),
    };
  } catch (error) {
    await client.end();
    throw error;
  }
}
