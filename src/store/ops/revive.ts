import type { Progress } from '../../core/job.ts';
import { type Decision, type Read, decide, withNewHeader, withoutDoubt } from '../../core/ledger.ts';
import type { FlowPolicy } from '../../core/policy.ts';
import { say } from '../../core/sentences/index.ts';
import { BEHIND, CLAIMED, QUEUE, type QueueRow, SHELF, STAGE, type ShelfRow } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { markUnread } from './differences.ts';
import { letThrough, passSharers } from './holds.ts';
import { type LedgerEntry, ledgerById } from './ledger.ts';
import { type Letter, type Signature, closeLetters, lockJobs, lockLetters, sign } from './letters.ts';
import { QUEUE_COLUMNS, countShelved, deadLetter, placeInQueue, readProgress, writeJson } from './rows.ts';
import { newestElsewhere, overtakerOf } from './shared-keys.ts';

/** A person's word on a handler's steps, by name. */
export interface StepRulings {
  /** They took effect, so the handler carries on after them. */
  stepsDone?: string[] | undefined;
  stepsAgain?: string[] | undefined;
}

export interface ReviveRequest extends Signature, StepRulings {
  ids: number[];
  /** What the destination has just shown, by job. `record` is the one to update, as JSON. */
  reads?: Record<number, Read & { record?: string | undefined }> | undefined;
  isRiskAccepted?: boolean | undefined;
  /** An incident's hold lets them through. */
  pass?: boolean | undefined;
}

export interface Revival {
  revived: number[];
  /** Closed, because the destination has them. */
  found: number[];
  /** Left as they were, because sending them could repeat an effect. */
  inDoubt: number[];
  superseded: number[];
}

/** Repairs go behind all new work. */
const REPAIR_PRIORITY = -2_000_000;
/** What a step that returned nothing has stored. */
const NO_RESULT = '[]';

function ruledSteps({ cutStep }: Progress, request: ReviveRequest) {
  const { stepsDone: done = [], stepsAgain = [], isRiskAccepted } = request;
  const isAccepted = isRiskAccepted && cutStep !== undefined && !done.includes(cutStep);
  return { done, again: isAccepted ? [...stepsAgain, cutStep] : stepsAgain };
}

function decideFor(tx: Tx, entry: LedgerEntry, request: ReviveRequest): Decision {
  const { done, again } = ruledSteps(entry.progress, request);
  const { cutStep } = entry.progress;
  // A person who rules on its steps has looked at what they did.
  const isRuled =
    cutStep === undefined ? entry.hasSteps && done.length + again.length > 0 : [...done, ...again].includes(cutStep);
  if (isRuled) return { to: 'send', isAnew: true };
  const read = request.reads?.[entry.id];
  const record = { ...entry, read, isAttended: true, isRiskAccepted: request.isRiskAccepted };
  const policy = tx.policy(entry.flow);
  const decision = decide(record, policy, tx.now);
  if (decision.to !== 'look') return decision;
  // It could not be read, so it is as if there were no way to.
  return decide(record, { ...policy, destination: { ...policy.destination, canRead: false } }, tx.now);
}

function revivedProgress(
  entry: LedgerEntry,
  decision: Decision,
  policy: FlowPolicy,
  request: ReviveRequest,
  now: number,
): Progress {
  const before = entry.progress;
  const progress = {
    ...before,
    spent: 0,
    crashes: undefined,
    unsureSince: undefined,
    cutStep: undefined,
    waitsUntil: undefined,
    replayed: true,
  };
  if (decision.to === 'update')
    return { ...withoutDoubt(progress, now), isRepair: true, record: request.reads?.[entry.id]?.record };
  if (decision.to === 'send' && decision.isAnew) return withoutDoubt(progress, now);
  // The destination may keep its refusal under the old header. Format 1 did not record what was refused.
  const isSpent = before.isHeaderWorn || (entry.cause === 'invalid' && before.refused === undefined && before.tries);
  return isSpent && (!before.doubt || policy.destination.idempotency === 'upsert')
    ? withNewHeader(progress, now)
    : progress;
}

async function ruleOnSteps(
  tx: Tx,
  { id, progress, hasSteps }: LedgerEntry,
  decision: Decision,
  request: ReviveRequest,
) {
  const { done, again } = ruledSteps(progress, request);
  const at = Math.max(tx.now, (progress.redoBefore ?? 0) + 1);
  for (const name of done) {
    await tx.run(
      `insert into steps (job, name, at, key, result) values (?, ?, ?, '', '${NO_RESULT}')
       on conflict (job, name) do update set at = excluded.at, result = coalesce(steps.result, excluded.result)`,
      id,
      name,
      at,
    );
  }
  if (again.length > 0) await tx.run('delete from steps where job = ? and name = any(?)', id, again);
  const isAccepted = request.isRiskAccepted && hasSteps && decision.to === 'send' && decision.isAnew;
  if (isAccepted) await tx.run('delete from steps where job = ? and result is null', id);
  return again.length > 0 ? again : undefined;
}

async function isOvertaken(tx: Tx, letter: Letter, key: string): Promise<boolean> {
  const { mode, sharers } = tx.policy(letter.flow);
  if (mode !== 'latest') return false;
  if (!letter.isHolder) return true;
  return (
    sharers !== undefined &&
    overtakerOf(letter.version, (await newestElsewhere(tx, letter.flow, [key])).get(key)) !== undefined
  );
}

/** Puts open dead letters back in the queue with all their attempts. Those that intake could not read go to `readmit`. */
export async function revive(tx: Tx, request: ReviveRequest): Promise<Revival> {
  const { lanes, letters } = await lockLetters(tx, request.ids);
  const entries = new Map((await ledgerById(tx, request.ids)).map((entry) => [entry.id, entry]));
  const revival: Revival = { revived: [], found: [], inDoubt: [], superseded: [] };
  const queued: QueueRow[] = [];
  const anew: QueueRow[] = [];
  const shelved: ShelfRow[] = [];
  const pass = request.pass ? 1 : 0;

  for (const letter of letters.filter(({ cause }) => cause !== 'unreadable')) {
    const { id, flow } = letter;
    const entry = entries.get(id) as LedgerEntry;
    const policy = tx.policy(flow);
    if (await isOvertaken(tx, letter, entry.key)) {
      tx.count(flow, 'dead', -1);
      tx.count(flow, 'superseded');
      shelved.push({ ...letter, status: 'superseded', at: tx.now });
      revival.superseded.push(id);
      continue;
    }
    const decision = decideFor(tx, entry, request);
    if (decision.to !== 'send' && decision.to !== 'update') {
      revival[decision.to === 'close' ? 'found' : 'inDoubt'].push(id);
      continue;
    }
    tx.count(flow, 'dead', -1);
    if (policy.mode === 'stream') tx.count(flow, 'bytesIn', letter.size);
    if (policy.mode === 'stream') countShelved(tx, flow, letter.size, -1);
    const progress = revivedProgress(entry, decision, policy, request, tx.now);
    progress.mayRun = await ruleOnSteps(tx, entry, decision, request);
    const job = { ...letter, pass };
    // A correction takes no turn in its `order` group, where it could block newer jobs.
    if (decision.to === 'update' && policy.mode === 'once')
      Object.assign(job, { lane: null, priority: REPAIR_PRIORITY });
    const place = placeInQueue(job, Math.max(tx.now, progress.quietUntil ?? 0), tx.now);
    const row = { ...job, ...place, since: tx.now, progress: writeJson(progress) };
    queued.push(row);
    if (entry.progress.doubt && !progress.doubt) anew.push(row);
    shelved.push({ ...letter, status: 'replayed', at: tx.now });
    revival.revived.push(id);
  }
  await tx.insert(QUEUE, queued);
  await tx.insert(SHELF, shelved, 'replace');
  const isAnew = new Set(anew);
  await sign(tx, anew, 'replay:absent', request);
  await sign(
    tx,
    queued.filter((row) => !isAnew.has(row)),
    'replay',
    request,
  );
  const ahead = 'lane = ? and flow = ? and (id < ? or id = (select head from lanes where lanes.lane = queue.lane))';
  for (const { id, flow, lane } of pass ? queued : []) if (lane) await letThrough(tx, ahead, lane, flow, id);
  if (pass && queued[0]) await passSharers(tx, queued[0].flow);
  await lanes.advance();
  if (revival.found.length > 0) await closeLetters(tx, { ids: revival.found, as: 'found', who: request.who });
  for (const id of revival.found) {
    const { flow, key } = entries.get(id) as LedgerEntry;
    const read = request.reads?.[id];
    if (read?.records === 1 && read.agrees !== false) await markUnread(tx, flow, [key]);
  }
  tx.hasNews = true;
  return revival;
}

/** Makes jobs that a replay had queued dead letters again. Returns how many of them a worker still holds. */
export async function putBack(tx: Tx, ids: number[]): Promise<number> {
  const { lanes, jobs } = await lockJobs(tx, ids);
  const rows = await tx.all<QueueRow>(
    `delete from queue where id = any(?) and stage < ${CLAIMED} and stage % ${BEHIND} <> ${STAGE.awaiting} returning ${QUEUE_COLUMNS}`,
    ids,
  );
  const earlier = await tx.all<ShelfRow>(`select * from shelf where id = any(?) and status = 'replayed'`, ids);
  const letters = new Map(earlier.map((letter) => [letter.id, letter]));
  const shelved = rows.map((row): ShelfRow => {
    const { mode } = tx.policy(row.flow);
    const letter = letters.get(row.id);
    const progress = readProgress(row.progress);
    if (mode === 'stream') tx.count(row.flow, 'bytesOut', row.size);
    if (mode === 'stream') countShelved(tx, row.flow, jobs.get(row.id)?.size ?? 0);
    // Only a job that failed holds up its `order` group.
    if (mode === 'latest' || !letter?.progress || !progress.tries || letter.cause === 'missing')
      lanes.leave(row.lane, row.id);
    if (!letter) return deadLetter(tx, row, 'held', say('reason.putBack'), progress);
    tx.count(row.flow, 'dead');
    const wasTried = progress.tries !== readProgress(letter.progress).tries;
    return {
      ...letter,
      status: 'pending',
      progress: wasTried ? writeJson({ ...progress, record: undefined }) : letter.progress,
    };
  });
  await tx.insert(SHELF, shelved, 'replace');
  await lanes.advance();
  const sql = `select count(*) from queue where id = any(?) and stage >= ${CLAIMED} and stage < ${CLAIMED + STAGE.awaiting}`;
  return (await tx.column<number>(sql, ids))[0] ?? 0;
}

/** What became of the letters that replays have queued since then. */
export async function countReplayed(tx: Tx, flow: string, since: number) {
  // One that was found after a try of its own was delivered by that try.
  const wasSent = `exists (select 1 from attempts where job = s.id and at >= s.at and outcome not in ('found', 'lookup-failed'))`;
  const counts = await tx.one<{ replayed: number; queued: number; delivered: number | null }>(
    `select count(*) as replayed, count(q.id) as queued, sum(case when q.id is null and ${wasSent} then 1 else 0 end) as delivered
     from shelf s left join queue q on q.id = s.id where s.flow = ? and s.status = 'replayed' and s.at >= ?`,
    flow,
    since,
  );
  const { replayed = 0, queued = 0 } = counts ?? {};
  const delivered = counts?.delivered ?? 0;
  return { queued, delivered, found: replayed - queued - delivered };
}
