import type { Admission, Entry } from '../../core/job.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { CLAIMED, HOLDER, QUEUE, type QueueRow, SHELF, STAGE, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { recordActions } from './actions.ts';
import { add } from './add.ts';
import { letThrough } from './holds.ts';
import { Lanes } from './lanes.ts';
import { releaseFollowers } from './links.ts';
import { countShelved, placeInQueue, QUEUE_COLUMNS, readExtra, readProgress, shelfReason, writeJson } from './rows.ts';
import { jobsById } from './summaries.ts';

export type Letter = ShelfRow & {
  lane: string | null;
  priority: number;
  version: string | undefined;
  size: number;
  isHolder: boolean;
};

/** Who did something, and why. */
export interface Signature {
  who: string;
  note?: Text | undefined;
}

export async function lockJobs(tx: Tx, ids: number[]) {
  const rows = await tx.all<{ id: number; variant: number; extra: string | null; size: number | null }>(
    'select id, variant, extra, coalesce(octet_length(body), octet_length(bytes)) as size from jobs where id = any(?)',
    ids,
  );
  const jobs = new Map(
    rows.map(({ id, variant, extra, size }) => {
      const { lane = null, priority = 0, version } = readExtra(extra);
      return [id, { lane, priority, version, size: size ?? 0, isHolder: variant === HOLDER }];
    }),
  );
  return {
    jobs,
    lanes: await Lanes.lock(
      tx,
      [...jobs.values()].map(({ lane }) => lane),
    ),
  };
}

export async function lockLetters(tx: Tx, ids: number[], statuses = ['pending']) {
  const { jobs, lanes } = await lockJobs(tx, ids);
  const rows = await tx.all<ShelfRow>(
    'select * from shelf where id = any(?) and status = any(?) order by id for update',
    ids,
    statuses,
  );
  return { lanes, letters: rows.map((row) => ({ ...row, ...jobs.get(row.id) }) as Letter) };
}

export async function sign(
  tx: Tx,
  jobs: { id: number; flow: string }[],
  action: string,
  { who, note }: Signature,
): Promise<void> {
  await recordActions(
    tx,
    jobs.map(({ id, flow }) => ({ flow, job: id, who, action, note: note ?? null })),
  );
}

/** In `latest` mode, sends finished jobs again if they are still their key's newest. Returns those that were. */
export async function resync(tx: Tx, ids: number[]): Promise<number[]> {
  const { jobs, lanes } = await lockJobs(tx, ids);
  const queued: QueueRow[] = [];
  for (const { id, flow, state, kept, attempts, isEdited } of await jobsById(tx, ids)) {
    const job = jobs.get(id);
    if (!job?.isHolder || state !== 'done' || kept !== 'whole' || tx.policy(flow).mode !== 'latest') continue;
    tx.count(flow, 'done', -1);
    const progress = writeJson({ tries: attempts, generation: tx.now, edited: isEdited || undefined });
    queued.push({
      id,
      flow,
      ...job,
      ...placeInQueue({ ...job, pass: 0 }, tx.now, tx.now),
      since: tx.now,
      pass: 0,
      progress,
    });
  }
  await tx.insert(QUEUE, queued);
  await tx.run(
    'delete from steps where job = any(?)',
    queued.map(({ id }) => id),
  );
  await lanes.advance();
  tx.hasNews = true;
  return queued.map(({ id }) => id);
}

export interface ReadmitRequest extends Signature {
  id: number;
  entries: Entry[];
  pass?: boolean | undefined;
}

/** Replays what never got a key of its own (a filtered event, a conflict, an unreadable one) as new entries. */
export async function readmit(tx: Tx, request: ReadmitRequest): Promise<Admission[] | undefined> {
  const [letter] = (await lockLetters(tx, [request.id], ['pending', 'filtered', 'conflict'])).letters;
  if (!letter || (letter.status === 'pending' && letter.cause !== 'unreadable')) return undefined;
  const admissions = await add(tx, request.entries);
  const ids = admissions.map(({ id }) => id);
  if (request.pass) await letThrough(tx, 'id = any(?)', ids);
  if (letter.status !== 'conflict') {
    tx.count(letter.flow, letter.status === 'filtered' ? 'filtered' : 'dead', -1);
    tx.count(letter.flow, 'superseded');
  }
  const status = letter.status === 'conflict' ? 'duplicate' : 'superseded';
  await tx.insert(
    SHELF,
    [{ ...letter, status, at: tx.now, ...shelfReason(say('reason.replayedAs', { ids: ids.slice(0, 5).join(', ') })) }],
    'replace',
  );
  await sign(tx, [letter], 'replay', request);
  return admissions;
}

/**
 * `resolved`: a person says that its effect exists, so the job is done. `found`: a read says so. `discarded`: it stays
 * dead. Returns the ids that were open.
 */
export async function closeLetters(
  tx: Tx,
  request: Signature & { ids: number[]; as: 'resolved' | 'found' | 'discarded' },
): Promise<number[]> {
  const { lanes, letters } = await lockLetters(tx, request.ids);
  for (const { id, flow, lane } of letters) {
    lanes.leave(lane, id);
    if (request.as === 'discarded') continue;
    tx.count(flow, 'dead', -1);
    tx.count(flow, 'done');
  }
  await tx.insert(
    SHELF,
    letters.map((letter): ShelfRow => {
      if (request.as !== 'found') return { ...letter, status: request.as, at: tx.now };
      const progress = writeJson({ ...readProgress(letter.progress), wasFound: true });
      return { ...letter, status: 'resolved', at: tx.now, progress };
    }),
    'replace',
  );
  const note = request.note ?? (request.as === 'found' ? say('note.found') : undefined);
  await sign(tx, letters, request.as === 'discarded' ? 'discard' : 'resolve', { who: request.who, note });
  await releaseFollowers(tx, letters);
  await lanes.advance();
  tx.hasNews = true;
  return letters.map(({ id }) => id);
}

/** Discards jobs that are still waiting. Returns the ids that were. */
export async function cancel(tx: Tx, request: Signature & { ids: number[] }): Promise<number[]> {
  const { lanes } = await lockJobs(tx, request.ids);
  const rows = await tx.all<QueueRow>(
    `delete from queue where id = any(?) and stage < ${CLAIMED} and stage <> ${STAGE.awaiting} returning ${QUEUE_COLUMNS}`,
    request.ids,
  );
  const shelved = rows.map(({ id, flow, lane, size, progress }): ShelfRow => {
    lanes.leave(lane, id);
    tx.count(flow, 'dead');
    if (tx.setting.policies.get(flow)?.mode === 'stream') {
      tx.count(flow, 'bytesOut', size);
      countShelved(tx, flow, size);
    }
    return {
      id,
      flow,
      status: 'discarded',
      at: tx.now,
      cause: 'cancelled',
      ...shelfReason(request.note ?? say('reason.cancelled')),
      reasonGroup: 'cancelled',
      progress,
    };
  });
  await tx.insert(SHELF, shelved, 'replace');
  await sign(tx, rows, 'cancel', request);
  await releaseFollowers(tx, rows);
  await lanes.advance();
  tx.hasNews = true;
  return rows.map(({ id }) => id);
}
