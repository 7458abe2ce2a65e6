import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { RefloatError, messageOf } from '../../core/errors.ts';

/** Runs on a thread of its own, so that a server which erases goes on answering. */
const SCRIPT = `
  const { path } = require('node:worker_threads').workerData;
  const db = new (require('node:sqlite').DatabaseSync)(path, { timeout: 30000 });
  db.exec('vacuum');
  if (db.prepare('pragma wal_checkpoint(truncate)').get().busy) throw new Error('another process is still reading it');
  db.close();`;

/** Writes a SQLite file afresh and empties its log, since deleted rows linger in both. Other writers wait meanwhile. */
export async function purge(path: string): Promise<void> {
  try {
    await once(new Worker(SCRIPT, { eval: true, execArgv: [], workerData: { path } }), 'exit');
  } catch (cause) {
    const message = `The payloads are erased, but their bytes may still be in ${path}: ${messageOf(cause)}.`;
    throw new RefloatError('not_purged', message, { hint: 'Run the same command again.', cause });
  }
}
