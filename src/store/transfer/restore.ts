import { type Stats, statSync } from 'node:fs';
import { RefloatError, messageOf } from '../../core/errors.ts';
import type { FlowPolicy } from '../../core/policy.ts';
import { SECOND } from '../../core/units.ts';
import { isPostgres } from '../index.ts';
import { deleteRecords, getRecords } from '../ops/records.ts';
import { workers } from '../ops/workers.ts';
import { type Setting, Tx } from '../tx.ts';
import { copyTables, tablesOf } from './copy.ts';
import { type Doubted, putInDoubt } from './doubt.ts';
import type { Session } from './session.ts';
import { disconnect, markAsBackup, openForWriting, openSource, sessionOn } from './sqlite.ts';

export interface RestoreRequest {
  file: string;
  policies: FlowPolicy[];
  who: string;
  /** `file` is a stopped store. Nothing can have happened since, so nothing is put in doubt, and it is retired. */
  isMove: boolean;
  /** By the store's clock. */
  now: number;
}

export interface Restored extends Doubted {
  takenAt: number;
  jobs: number;
}

const SILENT_MS = 10 * SECOND;
/** More than a store hands out in the long run. Old ids live on in callback addresses and Idempotency-Keys. */
const IDS_PER_MS = 100;
const ROUND_IDS = 1_000_000;

async function refuseUnlessEmpty(tx: Tx): Promise<void> {
  if ((await workers(tx)).some(({ seenAt }) => tx.now - seenAt < SILENT_MS)) {
    throw new RefloatError('store_in_use', 'Refloat is running on the store.', { hint: 'Stop it, then restore.' });
  }
  if (await tx.one('select 1 from jobs limit 1')) {
    throw new RefloatError('store_not_empty', 'The store already holds jobs, which a restore would wipe out.', {
      hint: 'Stop Refloat. Then point `store` at a new file or schema, or move the old file away with its -wal and -shm.',
    });
  }
}

/** A plain copy of a store's file is as old as its newest job at most. */
async function whenTaken(tx: Tx, file: string): Promise<number> {
  const [record] = await getRecords(tx, 'backup', ['takenAt']);
  const [newest] = await tx.column<number>('select received_at from jobs order by id desc limit 1');
  const takenAt = record?.data ?? newest;
  if (takenAt !== undefined) return takenAt;
  throw new RefloatError('not_a_backup', `${file} is a plain copy of a store, and holds no job.`, {
    hint: "A running store's latest jobs are in its -wal, which must be copied with it. `refloat backup` needs no such care.",
  });
}

async function openTarget(location: string, setting: Setting): Promise<Session> {
  if (!isPostgres(location)) return sessionOn(openForWriting(location), setting);
  return (await import('./postgres.ts')).openPostgresSession(location, 'write', setting);
}

async function fill(to: Session, from: Session, { file, who, isMove, now }: RestoreRequest): Promise<Restored> {
  const tx = new Tx(to.tx.dialect, to.tx.setting, now);
  await refuseUnlessEmpty(tx);
  const takenAt = isMove ? tx.now : await whenTaken(from.tx, file);
  await copyTables(await tablesOf(from.tx), from.tx, tx);
  await deleteRecords(tx, 'backup', ['takenAt']);
  const lastId = await from.lastId();
  const skipped = Math.max(0, tx.now - takenAt) * IDS_PER_MS;
  await to.adopt(isMove ? lastId : (Math.ceil((lastId + skipped) / ROUND_IDS) + 1) * ROUND_IDS);
  const doubted = isMove ? { inDoubt: 0, held: [] } : await putInDoubt(tx, takenAt, who);
  const [jobs = 0] = await tx.column<number>('select count(*) from jobs');
  await to.commit();
  return { takenAt, jobs, ...doubted };
}

export function requireFile(file: string): Stats {
  const found = statSync(file, { throwIfNoEntry: false });
  if (found?.isFile()) return found;
  throw new RefloatError('not_a_backup', `There is no file ${file}.`);
}

/** Fills an empty store from a file, wholly or not at all. */
export async function restoreInto(location: string, request: RestoreRequest): Promise<Restored> {
  const { file, policies, isMove } = request;
  const found = requireFile(file);
  const own = isPostgres(location) ? undefined : statSync(location);
  if (own?.ino === found.ino && own.dev === found.dev) {
    throw new RefloatError('store_not_empty', `${file} is the store that the config names.`, {
      hint: 'Point `store` at the new place first.',
    });
  }
  const setting = { policies: new Map(policies.map((policy) => [policy.name, policy])), random: Math.random };
  const source = openSource(file, { alone: isMove });
  try {
    const to = await openTarget(location, setting);
    const restored = await fill(to, sessionOn(source, setting), request).finally(() => to.close());
    source.exec('rollback');
    if (isMove) markAsBackup(source);
    return restored;
  } catch (cause) {
    if (cause instanceof RefloatError) throw cause;
    throw new RefloatError('restore_failed', `The restore failed: ${messageOf(cause)}.`, { cause });
  } finally {
    disconnect(source);
  }
}
