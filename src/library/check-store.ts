import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { RefloatError } from '../core/errors.ts';
import { SECOND } from '../core/units.ts';
import { type Store, isPostgres, openStore } from '../store/index.ts';
import { FORMAT, migrationsFrom } from '../store/migrations.ts';

async function inspectPostgres(location: string) {
  const [{ default: pg }, { readAddress }, { formatOf }, { SPELLING }] = await Promise.all([
    import('pg'),
    import('../store/postgres/backend.ts'),
    import('../store/postgres/migrate.ts'),
    import('../store/postgres/dialect.ts'),
  ]);
  const { connectionString, schema } = readAddress(location);
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 5 * SECOND, query_timeout: 5 * SECOND });
  try {
    await client.on('error', () => {}).connect();
    const format = await formatOf(client, schema);
    const needsTables = migrationsFrom(format, SPELLING).length > 0;
    const { rows } = await client.query<{ readOnly: boolean; mayCreate: boolean }>(
      `select current_setting('transaction_read_only')::boolean as "readOnly", coalesce(
         (select has_schema_privilege(oid, 'create') from pg_namespace where nspname = $1),
         has_database_privilege(current_database(), 'create')) as "mayCreate"`,
      [schema],
    );
    return { schema, format, needsTables, ...rows[0] };
  } finally {
    await client.end();
  }
}

/** Returns the store's format. */
async function tryPostgres(location: string): Promise<number> {
  const { schema, format, needsTables, readOnly, mayCreate } = await inspectPostgres(location);
  if (readOnly) throw new RefloatError('store_failed', 'This database is read-only.');
  if (needsTables && !mayCreate)
    throw new RefloatError('store_failed', `This user may not create tables in the schema "${schema}".`, {
      hint: 'Make it the owner of the database, or of that schema.',
    });
  return format;
}

function tryFile(file: string): void {
  // SQLite keeps more files beside its own, and a missing folder is made.
  let dir = dirname(file);
  while (!existsSync(dir)) dir = dirname(dir);
  for (const path of [`${dir}/.`, file].filter((each) => each !== file || existsSync(file)))
    accessSync(path, constants.R_OK | constants.W_OK);
}

/** Throws unless the store could be opened for writing. It creates nothing. */
export async function tryStore(location: string, baseDir: string): Promise<void> {
  if (isPostgres(location)) await tryPostgres(location);
  else if (location !== ':memory:') tryFile(resolve(baseDir, location));
}

async function formatOfFile(file: string): Promise<number> {
  if (!existsSync(file)) return 0;
  const { connect, disconnect, pragma } = await import('../store/transfer/sqlite.ts');
  const db = connect(file, SECOND);
  try {
    return Number(pragma(db, 'user_version'));
  } finally {
    disconnect(db);
  }
}

/** The store, if it can be opened without being created or migrated. */
export async function openExistingStore(given: string, baseDir: string): Promise<Store | undefined> {
  const location = isPostgres(given) ? given : resolve(baseDir, given);
  try {
    const format = await (isPostgres(location) ? tryPostgres : formatOfFile)(location);
    return format === FORMAT ? await openStore({ location, inline: true }) : undefined;
  } catch {
    // A config can be checked where its store is out of reach.
    return undefined;
  }
}
