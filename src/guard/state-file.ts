import { mkdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { parseJson, stringifyJson } from '../core/json.ts';
import { say } from '../core/sentences/index.ts';
import { MINUTE } from '../core/units.ts';
import { type State, stateSchema } from './state.ts';

/** A round saves, and so touches its lock, well within this. */
const ABANDONED_MS = 5 * MINUTE;
const heldHere = new Set<string>();

/** Undefined if there is no such file. */
export async function readState(path: string): Promise<State | undefined> {
  try {
    return stateSchema.parse(parseJson(await readFile(path, 'utf8')));
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ENOTDIR') return undefined;
    const why = codeOf(cause)
      ? say('guard.unreadableState', { path, reason: messageOf(cause) })
      : say('guard.damagedState', { path });
    throw new RefloatError('unreadable_state', why, { cause });
  }
}

export async function writeState(path: string, state: State): Promise<void> {
  await writeFile(`${path}.new`, stringifyJson(state, 2), { flush: true });
  await rename(`${path}.new`, path);
  await utimes(`${path}.lock`, new Date(), new Date()).catch(() => {});
}

async function isAbandoned(lock: string): Promise<boolean> {
  try {
    if (Date.now() - (await stat(lock)).mtimeMs > ABANDONED_MS) return true;
    const pid = Number(await readFile(lock, 'utf8'));
    // A restarted container gives the new process the old one's id.
    if (pid === process.pid) return true;
    if (pid > 0) process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) !== 'EPERM';
  }
}

/** Runs `work` unless another guard is in a round on this file. Says whether it ran. */
export async function whileLocked(path: string, work: () => Promise<void>): Promise<boolean> {
  const lock = `${path}.lock`;
  // A full or read-only disk is no reason to stop guarding, so only a lock that exists is in the way.
  const take = () =>
    writeFile(lock, String(process.pid), { flag: 'wx' }).then(
      () => true,
      (error: unknown) => codeOf(error) !== 'EEXIST',
    );
  const release = () => rm(lock, { force: true }).catch(() => {});

  if (heldHere.has(lock)) return false;
  heldHere.add(lock);
  try {
    await mkdir(dirname(path), { recursive: true }).catch(() => {});
    if (!(await take()) && !((await isAbandoned(lock)) && (await release().then(take)))) return false;
    await work().finally(release);
    return true;
  } finally {
    heldHere.delete(lock);
  }
}
