import { nextGeneration, wayToSend, withoutDoubt } from '../../core/doubt.ts';
import type { Admission, Entry, Progress } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import { ACTIONS, CLAIMED, HOLDER, QUEUE, type QueueRow, SHELF, STAGE, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { add } from './add.ts';
import { letThrough } from './holds.ts';
import { Lanes } from './lanes.ts';
import { countShelved, placeInQueue, QUEUE_COLUMNS, readExtra, readProgress, shelfReason, writeJson } from './rows.ts';
import { jobsById } from './search.ts';

type Letter = ShelfRow & { lane: string | null; priority: number; size: number; isHolder: boolean };

/** Who did something, and why. */
export interface Signature {
  who: string;
  note?: string | undefined;
}

async function lockJobs(tx: Tx, ids: number[]) {
  const rows = await tx.all<{ id: number; variant: number; extra: string | null; size: number | null }>(
    'select id, variant, extra, coalesce(octet_length(body), octet_length(bytes)) as size from jobs where id = any(?)',
    ids,
  );
  const jobs = new Map(
    rows.map(({ id, variant, extra, size }) => {
      const { lane = null, priority = 0 } = readExtra(extra);
      return [id, { lane, priority, size: size ?? 0, isHolder: variant === HOLDER }];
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

async function lockLetters(tx: Tx, ids: number[], statuses = ['pending']) {
  const { jobs, lanes } = await lockJobs(tx, ids);
  const rows = await tx.all<ShelfRow>(
    'select * from shelf where id = any(?) and status = any(?) order by id for update',
    ids,
    statuses,
  );
  return { lanes, letters: rows.map((row) => ({ ...row, ...jobs.get(row.id) }) as Letter) };
}

async function sign(
  tx: Tx,
  jobs: { id: number; flow: string }[],
  action: string,
  { who, note }: Signature,
): Promise<void> {
  await tx.insert(
    ACTIONS,
    jobs.map(({ id, flow }) => ({ flow, job: id, at: tx.now, who, action, note: note ?? null })),
  );
}

export interface ReviveRequest extends Signature {
  ids: number[];
  /** It has been established that the destination has none of them. */
  clearDoubt?: boolean | undefined;
  /** An incident's hold lets them through. */
  pass?: boolean | undefined;
}

export interface Revival {
  revived: number[];
  /** Left as they were, because sending them could repeat an effect. */
  inDoubt: number[];
  superseded: number[];
}

/** Puts open dead letters back in the queue with all their attempts. Those that intake could not read go to `readmit`. */
export async function revive(tx: Tx, request: ReviveRequest): Promise<Revival> {
  const { lanes, letters } = await lockLetters(tx, request.ids);
  const revival: Revival = { revived: [], inDoubt: [], superseded: [] };
  const queued: QueueRow[] = [];
  const shelved: ShelfRow[] = [];
  const pass = request.pass ? 1 : 0;

  for (const letter of letters.filter(({ cause }) => cause !== 'unreadable')) {
    const { id, flow } = letter;
    const policy = tx.policy(flow);
    let progress: Progress = {
      ...readProgress(letter.progress),
      spent: 0,
      crashes: undefined,
      unsureSince: undefined,
      replayed: true,
    };
    // Even an upsert may honour the header, and would answer with what it remembers instead of writing.
    const isCleared = request.clearDoubt || (progress.doubt === 'filed' && policy.destination.idempotency === 'upsert');
    if (progress.doubt && isCleared) progress = withoutDoubt(progress, nextGeneration(progress, tx.now));
    if (wayToSend(progress, policy.destination, tx.now) === 'ask') {
      revival.inDoubt.push(id);
      continue;
    }
    tx.count(flow, 'dead', -1);
    if (policy.mode === 'latest' && !letter.isHolder) {
      tx.count(flow, 'superseded');
      shelved.push({ ...letter, status: 'superseded', at: tx.now });
      revival.superseded.push(id);
      continue;
    }
    if (policy.mode === 'stream') tx.count(flow, 'bytesIn', letter.size);
    if (policy.mode === 'stream') countShelved(tx, flow, letter.size, -1);
    const place = placeInQueue({ ...letter, pass }, Math.max(tx.now, progress.quietUntil ?? 0), tx.now);
    queued.push({ ...letter, ...place, pass, since: tx.now, progress: writeJson(progress) });
    shelved.push({ ...letter, status: 'replayed', at: tx.now });
    revival.revived.push(id);
  }
  await tx.insert(QUEUE, queued);
  await tx.insert(SHELF, shelved, 'replace');
  await sign(tx, queued, request.clearDoubt ? 'replay:absent' : 'replay', request);
  // A step that was cut off is part of the doubt.
  if (request.clearDoubt) await tx.run('delete from steps where job = any(?) and result is null', revival.revived);
  for (const { id, lane } of pass ? queued : []) {
    if (lane)
      await letThrough(
        tx,
        'lane = ? and (id < ? or id = (select head from lanes where lanes.lane = queue.lane))',
        lane,
        id,
      );
  }
  await lanes.advance();
  tx.hasNews = true;
  return revival;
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

/** `resolved`: its effect exists, so the job is done. `discarded`: it stays dead. Returns the ids that were open. */
export async function closeLetters(
  tx: Tx,
  request: Signature & { ids: number[]; as: 'resolved' | 'discarded' },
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
    letters.map((letter) => ({ ...letter, status: request.as, at: tx.now })),
    'replace',
  );
  await sign(tx, letters, request.as === 'resolved' ? 'resolve' : 'discard', request);
  await lanes.advance();
  tx.hasNews = true;
  return letters.map(({ id }) => id);
}

/** Gives an open dead letter another payload to send. The original stays. */
export async function editLetter(tx: Tx, request: Signature & { id: number; body: string }): Promise<boolean> {
  const { lanes, letters } = await lockLetters(tx, [request.id]);
  for (const letter of letters) {
    const before = readProgress(letter.progress);
    const progress = before.doubt ? before : withoutDoubt(before, nextGeneration(before, tx.now));
    await tx.run(
      'insert into edits (job, body) values (?, ?) on conflict (job) do update set body = excluded.body',
      letter.id,
      request.body,
    );
    await tx.insert(SHELF, [{ ...letter, progress: writeJson({ ...progress, edited: true }) }], 'replace');
  }
  await sign(tx, letters, 'edit', request);
  await lanes.advance();
  return letters.length > 0;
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
  await lanes.advance();
  tx.hasNews = true;
  return rows.map(({ id }) => id);
}
