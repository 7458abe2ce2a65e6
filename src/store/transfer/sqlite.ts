import { DatabaseSync } from 'node:sqlite';
import { RefloatError, messageOf } from '../../core/errors.ts';
import { SECOND } from '../../core/units.ts';
import { migrationsFrom } from '../migrations.ts';
import { APPLICATION_ID, BACKUP_ID } from '../sqlite/database.ts';
import { SPELLING, SqliteDialect } from '../sqlite/dialect.ts';
import { hashOf } from '../sqlite/key-index.ts';
import { type Setting, Tx } from '../tx.ts';
import type { Session } from './session.ts';

export const connect = (path: string, waitMs = 30 * SECOND) => new DatabaseSync(path, { timeout: waitMs });

export function pragma(db: DatabaseSync, statement: string): unknown {
  return Object.values(db.prepare(`pragma ${statement}`).get() as object)[0];
}

/** The driver keeps a connection, and so its locks, until its statements have been collected as garbage. */
export function disconnect(db: DatabaseSync): void {
  if (db.isTransaction) db.exec('rollback');
  db.close();
}

/** From here on the file stands alone, and can be restored but not run. */
export function markAsBackup(db: DatabaseSync): void {
  db.exec(`pragma application_id = ${BACKUP_ID}; pragma journal_mode = delete`);
  // An exclusive lock goes at the next read.
  db.exec('pragma locking_mode = normal; select 1 from sqlite_schema');
}

/** The caller has begun the transaction. */
export function sessionOn(db: DatabaseSync, setting: Setting): Session {
  const tx = new Tx(new SqliteDialect(db), setting, Date.now());
  return {
    tx,
    lastId: async () => (await tx.column<number>('select last from job_ids'))[0] ?? 0,
    async adopt(lastId) {
      db.function('key_hash', (flow, key) => hashOf(flow as string, key as string));
      db.exec(`delete from job_keys;
        insert into job_keys select key_hash(flow, key), variant, id from jobs where key <> '' or variant <> id order by 1, 2, 3`);
      await tx.run('update job_ids set last = ?, indexed = ?', lastId, lastId);
    },
    commit: () => Promise.resolve(db.exec('commit')),
    close: () => Promise.resolve(disconnect(db)),
  };
}

export function openForWriting(path: string): DatabaseSync {
  const db = connect(path);
  db.exec('pragma synchronous = full; pragma cache_size = -64000; begin immediate');
  return db;
}

/**
 * Opens a backup or a store's file, and begins a transaction in which it has this release's format. With `alone`, no
 * other process may have the file open, or open it until this connection closes.
 */
export function openSource(path: string, { alone }: { alone: boolean }): DatabaseSync {
  let db: DatabaseSync | undefined;
  try {
    db = connect(path, SECOND);
    db.exec(alone ? 'pragma locking_mode = exclusive; begin exclusive' : 'begin');
    const kind = pragma(db, 'application_id');
    if (kind !== APPLICATION_ID && kind !== BACKUP_ID) {
      throw new RefloatError('not_a_backup', `${path} cannot be restored: it was not written by Refloat.`, {
        hint:
          kind === 0
            ? 'If it is a copy of a young store, all of that is in the -wal, which must come with it.'
            : undefined,
      });
    }
    if (alone && kind === BACKUP_ID) {
      throw new RefloatError('not_a_store', `${path} is a backup, and jobs may have been sent since it was taken.`, {
        hint: 'Restore it without --move.',
      });
    }
    // Never committed, so the file stays as it is.
    for (const script of migrationsFrom(Number(pragma(db, 'user_version')), SPELLING)) db.exec(script);
    if (pragma(db, 'quick_check') !== 'ok') throw new Error('it is damaged');
    return db;
  } catch (cause) {
    if (db) disconnect(db);
    if (cause instanceof RefloatError) throw cause;
    if (!messageOf(cause).includes('locked'))
      throw new RefloatError('not_a_backup', `${path} cannot be restored: ${messageOf(cause)}.`, { cause });
    throw new RefloatError('store_in_use', `${path} is in use.`, { hint: 'Stop every Refloat that runs on it first.' });
  }
}
