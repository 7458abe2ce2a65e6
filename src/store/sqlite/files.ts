import { copyFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { RefloatError, codeOf } from '../../core/errors.ts';

const CHECK_EVERY_MS = 250;

/** SQLite keeps its log beside what a link points at. */
const logOf = (path: string) => `${followLinks(path)}-wal`;

/** Where a link leads, whether or not that exists yet. */
export function followLinks(path: string, hopsLeft = 8): string {
  try {
    return hopsLeft > 0 ? followLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)), hopsLeft - 1) : path;
  } catch {
    return resolve(path);
  }
}

export function isAbsent(path: string): boolean {
  try {
    return statSync(path).size === 0;
  } catch (error) {
    return codeOf(error) !== 'EACCES';
  }
}

/** SQLite deletes a log whose database is gone, and after a crash the log holds that store's last events. */
export function keepOrphanedLog(path: string): void {
  const log = logOf(path);
  if (isAbsent(log) || !isAbsent(path)) return;
  const kept = `${log}.${Date.now()}.kept`;
  copyFileSync(log, kept);
  process.emitWarning(
    `${log} was left by a store that is no longer there, and may hold its last events. It is kept as ${kept}. ` +
      "If you moved that store, put this beside it under the store's name with -wal added.",
    'Refloat',
  );
}

export function movedStore(path: string): RefloatError {
  return new RefloatError('store_failed', `${path} or its -wal was moved or deleted while Refloat was using it.`, {
    hint: 'Put it back. To carry on with the file that is there now, restart Refloat.',
  });
}

/** Returns a check that throws once the open files are no longer at their path, where no restart would find them. */
export function watchFiles(path: string): () => void {
  const files = [path, logOf(path)];
  const identify = () => files.map((file) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino).join();
  const opened = identify();
  let trustedUntil = 0;
  return () => {
    if (performance.now() < trustedUntil) return;
    if (identify() !== opened) throw movedStore(path);
    trustedUntil = performance.now() + CHECK_EVERY_MS;
  };
}
