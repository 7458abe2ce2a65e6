import type pg from 'pg';
import { RefloatError } from '../../core/errors.ts';
import { FORMAT, migrationsFrom, missingStore } from '../migrations.ts';
import { SPELLING } from './dialect.ts';
import type { Session } from './pool.ts';

export async function formatOf(client: pg.ClientBase, schema: string): Promise<number> {
  const { rowCount } = await client.query(`select from pg_tables where schemaname = $1 and tablename = 'format'`, [
    schema,
  ]);
  if (!rowCount) return 0;
  return Number((await client.query<{ format: unknown }>(`select format from ${schema}.format`)).rows[0]?.format);
}

/** Safe when several machines start at once: one migrates while the others wait. */
export async function migrate(
  client: pg.ClientBase,
  session: Session,
  schema: string,
  mayCreate: boolean,
): Promise<void> {
  const found = await formatOf(client, schema);
  if (found === 0 && !mayCreate) throw missingStore(`in the schema "${schema}" of that database`);
  if (migrationsFrom(found, SPELLING).length === 0) return;
  const { rows } = await client.query<{ server_encoding: string }>('show server_encoding');
  const encoding = rows[0]?.server_encoding;
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new RefloatError('store_failed', `The database's encoding is ${encoding}, which cannot hold every payload.`, {
      hint: 'Create one with `createdb --encoding=UTF8 --template=template0`.',
    });
  }
  await client.query(`begin; ${session.setUp}`);
  await client.query('select pg_advisory_xact_lock(hashtext($1))', [`refloat ${schema}`]);
  const format = await formatOf(client, schema);
  if (format === 0) {
    const { rowCount } = await client.query('select from pg_namespace where nspname = $1', [schema]);
    if (!rowCount) await client.query(`create schema ${schema}`);
    await client.query(`create table ${schema}.format as select 0 as format`);
  }
  await client.query(`set local search_path = ${schema}`);
  for (const script of migrationsFrom(format, SPELLING)) await client.query(script);
  await client.query(`update format set format = ${FORMAT}; commit`);
}
