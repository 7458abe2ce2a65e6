import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { RefloatError, codeOf, messageOf } from '../../core/errors.ts';
import { FORMAT, migrationsFrom } from '../migrations.ts';
import { type Request, kindOf, perform } from '../operations.ts';
import { logCounts } from '../ops/tallies.ts';
import { type Setting, Tx } from '../tx.ts';
import { type Answer, failureOf } from './answer.ts';
import { SPELLING, SqliteDialect } from './dialect.ts';
import { followLinks, watchFiles } from './files.ts';

/** Marks the file as Refloat's: "RFLT". */
export const APPLICATION_ID = 0x52464c54;
/** "RFLB": a backup, which would send its jobs again if it were run. */
export const BACKUP_ID = 0x52464c42;
const BUSY_TIMEOUT_MS = 5000;

function migrate(db: DatabaseSync, path: string): void {
  const pragma = (name: string) => Number((db.prepare(`pragma ${name}`).get() as Record<string, unknown>)[name]);
  const pending = () => {
    if (pragma('application_id') === BACKUP_ID) {
      throw new RefloatError('not_a_store', `${path} is a backup, or a store that has been moved.`, {
        hint: 'Running it would send its jobs again. Point `store` at a new file, and use `refloat restore`.',
      });
    }
    if (pragma('application_id') !== APPLICATION_ID && db.prepare('select 1 from sqlite_schema').get()) {
      throw new RefloatError('not_a_store', `${path} is some other program's database.`, {
        hint: 'It was left untouched. Point `store` at a file of its own.',
      });
    }
    return migrationsFrom(pragma('user_version'), SPELLING);
  };
  db.exec('begin');
  const isCurrent = pending().length === 0;
  db.exec('commit; pragma page_size = 8192; pragma journal_mode = wal; pragma synchronous = full');
  // A read makes the log, in a copy that had none.
  if (isCurrent) return db.exec('select 1 from sqlite_schema');
  // Read again under the lock, since another process may be doing the same.
  db.exec('begin immediate');
  for (const script of pending()) db.exec(script);
  db.exec(`pragma application_id = ${APPLICATION_ID}; pragma user_version = ${FORMAT}; commit`);
}

function connect(path: string): DatabaseSync {
  let db: DatabaseSync | undefined;
  try {
    if (path !== ':memory:') {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      createPrivately(path);
      requireAccess(path);
    }
    db = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
    migrate(db, path);
    db.exec(`pragma wal_autocheckpoint = 2000; pragma journal_size_limit = ${128 * 1024 * 1024};
      pragma cache_size = -4000; pragma temp_store = memory`);
    return db;
  } catch (cause) {
    // The driver keeps a connection's locks until its statements are collected.
    if (db?.isTransaction) db.exec('rollback');
    db?.close();
    if (cause instanceof RefloatError) throw cause;
    const hint =
      codeOf(cause) === 'EACCES'
        ? 'Run Refloat as the user that owns the store, or give this user its folder and files with chown.'
        : undefined;
    throw new RefloatError('store_failed', `The store ${path} cannot be opened: ${messageOf(cause)}`, { hint, cause });
  }
}

/** SQLite does not say which file it was refused, and opens one that it may not write as read-only. */
function requireAccess(path: string): void {
  const log = `${path}-wal`;
  for (const needed of [path, existsSync(log) ? log : dirname(path), `${path}-shm`]) {
    try {
      accessSync(needed, constants.R_OK | constants.W_OK);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  }
}

/** SQLite gives its other files the mode of this one. An existing file is not opened: closing it would drop its locks. */
function createPrivately(path: string): void {
  try {
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** One connection. Call `execute` only once the last call has finished. */
export class SqliteDatabase {
  readonly setting: Setting;
  readonly #now: () => number;
  readonly #db: DatabaseSync;
  readonly #dialect: SqliteDialect;
  readonly #requireFiles: (() => void) | undefined;
  #hasWritten = false;

  constructor(path: string, setting: Setting, now: () => number) {
    this.setting = setting;
    this.#now = now;
    const isFile = path !== ':memory:';
    this.#db = connect(isFile ? followLinks(path) : path);
    this.#dialect = new SqliteDialect(this.#db);
    if (isFile) this.#requireFiles = watchFiles(path);
  }

  /** Runs the requests in one transaction. If one of them fails, each is run again alone. */
  async execute(requests: Request[]): Promise<Answer[]> {
    const db = this.#db;
    const answers: Answer[] = [];
    let hasBegun = false;
    try {
      this.#requireFiles?.();
      const writes = requests.some(({ name }) => kindOf(name) === 'write');
      this.#hasWritten ||= writes;
      db.exec(writes ? 'begin immediate' : 'begin');
      hasBegun = true;
      this.#dialect.keys.begin();
      const tx = new Tx(this.#dialect, this.setting, Math.floor(this.#now()));
      for (const request of requests) answers.push({ value: await perform(tx, request) });
      await logCounts(tx);
      db.exec('commit');
      return answers;
    } catch (error) {
      if (db.isTransaction) db.exec('rollback');
      if (hasBegun) this.#dialect.keys.rolledBack();
      // Waiting for another process's lock once more per request would only make everyone later.
      if (requests.length === 1 || !hasBegun) return requests.map(() => failureOf(error));
    }
    answers.length = 0;
    for (const request of requests) answers.push(...(await this.execute([request])));
    return answers;
  }

  close(): void {
    try {
      // So that after a clean stop the file alone holds everything.
      if (this.#hasWritten) this.#db.exec('pragma wal_checkpoint(passive)');
    } catch {
      // On a full disk it all stays safe in the log.
    }
    this.#db.close();
  }
}
