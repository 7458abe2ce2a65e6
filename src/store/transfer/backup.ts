import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { backup as copyPages } from 'node:sqlite';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { isPostgres } from '../index.ts';
import { FORMAT, migrationsFrom } from '../migrations.ts';
import { putRecords } from '../ops/records.ts';
import { SPELLING } from '../sqlite/dialect.ts';
import type { Setting } from '../tx.ts';
import { copyTables, tablesOf } from './copy.ts';
import type { Session } from './session.ts';
import { connect, markAsBackup, openForWriting, sessionOn } from './sqlite.ts';

// A backup of either kind of store is a SQLite store, marked so that it can only be restored.

export interface BackedUp {
  file: string;
  takenAt: number;
  jobs: number;
  bytes: number;
}

const NO_FLOWS: Setting = { policies: new Map(), random: Math.random };
const ALL_PAGES = 2 ** 31 - 1;

async function copySqlite(location: string, path: string): Promise<void> {
  const db = connect(location);
  // In one step, since a copy in several starts again whenever the store is written.
  await copyPages(db, path, { rate: ALL_PAGES }).finally(() => db.close());
}

async function copyPostgres(location: string, path: string): Promise<void> {
  const from = await (await import('./postgres.ts')).openPostgresSession(location, 'read', NO_FLOWS);
  let to: Session | undefined;
  try {
    const db = openForWriting(path);
    to = sessionOn(db, NO_FLOWS);
    db.exec(`${migrationsFrom(0, SPELLING).join(';')}; pragma user_version = ${FORMAT}`);
    await copyTables(await tablesOf(to.tx), from.tx, to.tx);
    await to.adopt(await from.lastId());
    await to.commit();
  } finally {
    await Promise.all([from.close(), to?.close()]);
  }
}

/** Returns the number of jobs. */
async function seal(path: string, takenAt: number): Promise<number> {
  const db = connect(path);
  try {
    const { tx } = sessionOn(db, NO_FLOWS);
    await putRecords(tx, 'backup', [{ id: 'takenAt', data: takenAt }]);
    markAsBackup(db);
    return (await tx.column<number>('select count(*) from jobs'))[0] ?? 0;
  } finally {
    db.close();
  }
}

async function flush(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/** Copies the store as it is at one moment, while it goes on running. `file` appears only once it is whole. */
export async function writeBackup(location: string, file: string, takenAt: number): Promise<BackedUp> {
  const refuseExisting = () => {
    if (!existsSync(file)) return;
    throw new RefloatError('file_exists', `${file} already exists.`, { hint: 'Name a new file: none is overwritten.' });
  };
  refuseExisting();
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    await writeFile(partial, '', { flag: 'wx', mode: 0o600 });
    await (isPostgres(location) ? copyPostgres : copySqlite)(location, partial);
    const jobs = await seal(partial, takenAt);
    refuseExisting();
    await rename(partial, file);
    if (process.platform !== 'win32') await Promise.all([flush(file), flush(dirname(file))]);
    return { file, takenAt, jobs, bytes: (await stat(file)).size };
  } catch (cause) {
    for (const suffix of ['', '-wal', '-shm', '-journal']) await rm(partial + suffix, { force: true });
    if (cause instanceof RefloatError) throw cause;
    const reason = codeOf(cause) === 'ENOENT' ? `there is no folder ${dirname(file)}` : messageOf(cause);
    throw new RefloatError('backup_failed', `No backup was written: ${reason}.`, { cause });
  }
}
