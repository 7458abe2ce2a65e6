import { inherit } from '../../core/admission.ts';
import { observe, observePulled } from '../../core/breaker.ts';
import type { Gate } from '../../core/gate.ts';
import type { Ending, Result } from '../../core/job.ts';
import { type Next, isNewTry, judge } from '../../core/judge.ts';
import { DONE, reasonOf } from '../../core/outcome.ts';
import type { FlowPolicy } from '../../core/policy.ts';
import {
  ATTEMPTS,
  DELIVERED,
  QUEUE,
  SHELF,
  STAGE,
  type AttemptDetail,
  type AttemptRow,
  type QueueRow,
  type ShelfRow,
} from '../tables.ts';
import type { Tx } from '../tx.ts';
import type { Lanes } from './lanes.ts';
import { isAwaited, keepResults, park, releaseFollowers } from './links.ts';
import { dropDetails, dropJobs } from './prune.ts';
import { putRecords } from './records.ts';
import {
  QUEUE_COLUMNS,
  countShelved,
  deadLetter,
  dueAt,
  placeInQueue,
  readProgress,
  supersededBy,
  writeJson,
} from './rows.ts';

/** A row taken out of the queue. `verdict` is a callback that arrived while the job was still claimed. */
export type TakenRow = QueueRow & { verdict: string | null };

export const TAKEN_COLUMNS = `${QUEUE_COLUMNS}, verdict`;

function attemptRow(result: Result, number: number): AttemptRow {
  const { id, startedAt, ms, ending, spans, fallbacks, sent, sentDigest } = result;
  const reply = ending?.reply ?? result.reply;
  const status = ending ? ending.status : result.status;
  const reason = ending && 'reason' in ending ? reasonOf(ending) : undefined;
  const detail =
    ending || status || reply || sent || spans || fallbacks
      ? writeJson({ reason, status, reply, sent, sentDigest, spans, fallbacks })
      : null;
  return { job: id, number, at: Math.floor(startedAt), ms, outcome: ending?.kind ?? 'done', detail };
}

/** A callback or a poll ends the try that was accepted, and only that try knows what it sent. */
async function keepingSent(tx: Tx, finished: AttemptRow[]): Promise<AttemptRow[]> {
  if (finished.length === 0) return finished;
  const accepted = await tx.tuples<[job: number, number: number, detail: string | null]>(
    'select job, number, detail from attempts where job = any(?)',
    finished.map(({ job }) => job),
  );
  const details = new Map(accepted.map(([job, number, detail]) => [`${job} ${number}`, detail]));
  const read = (detail: string | null | undefined) => JSON.parse(detail ?? '{}') as AttemptDetail;
  return finished.map((row) => {
    const { sent, sentDigest } = read(details.get(`${row.job} ${row.number}`));
    return { ...row, detail: writeJson({ ...read(row.detail), sent, sentDigest }) };
  });
}

function countTry(tx: Tx, flow: string, result: Result): void {
  tx.count(flow, 'attempts');
  tx.count(flow, 'ms', result.ms);
  for (const label in result.spans) tx.count(flow, `span:${label}`, result.spans[label]);
  if (result.timedOut) tx.count(flow, 'timeouts');
  if (result.fallbacks) tx.count(flow, 'fallbacks');
  if (result.ending && 'reason' in result.ending) tx.count(flow, 'failed');
  if (result.ending?.status === 429) tx.count(flow, 'throttled');
}

function countDone(tx: Tx, flow: string): void {
  tx.count(flow, 'done');
  tx.count(flow, 'delivered');
}

export async function recordPlain(tx: Tx, results: Result[]): Promise<void> {
  const attempts: AttemptRow[] = [];
  const streamed: number[] = [];
  for (const result of results) {
    const flow = result.plainIn as string;
    countTry(tx, flow, result);
    countDone(tx, flow);
    if (result.streamedBytes === undefined) {
      attempts.push(attemptRow(result, 1));
    } else {
      tx.count(flow, 'bytesOut', result.streamedBytes);
      streamed.push(result.id);
    }
  }
  await tx.insert(ATTEMPTS, attempts);
  const awaited = results.filter(({ plainIn }) => isAwaited(tx, plainIn as string));
  if (awaited.length > 0) {
    await keepResults(tx, awaited);
    await releaseFollowers(
      tx,
      awaited.map(({ id, plainIn }) => ({ id, flow: plainIn as string })),
    );
  }
  if (streamed.length > 0) await tx.send('delete from jobs where id = any(?)', streamed);
}

/** A callback is the last word on an accepted job, and a reported success ends any doubt. */
function withVerdict(result: Result, verdict: string | null): Result {
  if (verdict === null) return result;
  const ending = JSON.parse(verdict) as Ending;
  return ending.kind === 'done' ||
    (ending.kind === 'found' && result.ending !== undefined) ||
    result.ending?.kind === 'accepted'
    ? { ...result, ending }
    : result;
}

/** Judges results and writes down where each job goes next. The rows must already be out of the queue. */
export class Settlement {
  readonly #tx: Tx;
  readonly #lanes: Lanes;
  readonly #moves: { row: TakenRow; next: Next; policy: FlowPolicy; result: Result }[] = [];
  readonly #attempts: AttemptRow[] = [];
  readonly #finishedAttempts: AttemptRow[] = [];
  readonly #refunds: number[] = [];

  constructor(tx: Tx, lanes: Lanes) {
    this.#tx = tx;
    this.#lanes = lanes;
  }

  add(row: TakenRow, reported: Result, gate: Gate, policy = this.#tx.policy(row.flow)): void {
    const { now, setting } = this.#tx;
    const { random } = setting;
    const result = withVerdict(reported, row.verdict);
    const ending = result.ending ?? DONE;
    const before = readProgress(row.progress);
    const { isPulled } = policy.destination;
    // How an accepted job ends says nothing about whether the destination takes new work, and nor does a failed update.
    const isBeside =
      (before.awaiting !== undefined && !isPulled) || (before.record !== undefined && 'reason' in ending);
    const heard: Gate = isBeside ? { notBefore: gate.notBefore } : gate;
    const { standing, refunds = [] } = isPulled
      ? observePulled(heard, result, policy, now, random)
      : observe(heard, reported, policy, now, random);
    gate.notBefore = heard.notBefore;
    const next = judge(result, before, { policy, standing, now, random });
    this.#refunds.push(...refunds);
    result.digest ??= before.awaiting?.digest;
    this.#moves.push({ row, next, policy, result });

    const attempt = attemptRow(result, next.progress.tries ?? 0);
    if (isNewTry(ending, before)) {
      countTry(this.#tx, row.flow, result);
      if (before.tries) this.#tx.count(row.flow, 'retries');
      if (policy.mode !== 'stream' || next.to === 'dead') this.#attempts.push(attempt);
    } else if (before.awaiting && next.to !== 'awaiting') {
      const acceptedAt = before.awaiting.deadline - (before.awaiting.renewedByMs ?? 0) - policy.destination.deadlineMs;
      this.#finishedAttempts.push({ ...attempt, at: acceptedAt, ms: now - acceptedAt });
    }
  }

  async write(): Promise<void> {
    const tx = this.#tx;
    const lanes = this.#lanes;
    const successors = await this.#successors();
    const queued: QueueRow[] = [];
    const shelved: ShelfRow[] = [];
    const streamed: number[] = [];
    const restreamed: number[] = [];

    for (const { row, next, policy } of this.#moves) {
      const successor = next.to === 'awaiting' ? undefined : successors.get(`${row.flow} ${row.lane}`);
      if (next.to === 'done') {
        countDone(tx, row.flow);
        lanes.leave(row.lane, row.id);
        if (policy.mode === 'stream') tx.count(row.flow, 'bytesOut', row.size);
        if (policy.mode === 'stream') (next.progress.replayed ? restreamed : streamed).push(row.id);
      } else if (successor) {
        const progress = inherit(next.progress, policy, tx.now);
        const at = Math.max(dueAt(successor), progress.quietUntil ?? 0);
        queued.push({ ...successor, ...placeInQueue(successor, at, tx.now), progress: writeJson(progress) });
        shelved.push(supersededBy(tx, row, successor.id));
        lanes.leave(row.lane, row.id);
      } else if (next.to === 'dead') {
        shelved.push(deadLetter(tx, row, next.cause, next.reason, next.progress));
        if (policy.mode === 'stream') tx.count(row.flow, 'bytesOut', row.size);
        if (policy.mode === 'stream') countShelved(tx, row.flow, row.size);
        if (policy.mode === 'latest') lanes.leave(row.lane, row.id);
      } else {
        const stage = row.pass && (next.to === 'retry' || next.to === 'delayed') ? STAGE.passed : STAGE[next.to];
        queued.push({
          ...row,
          stage,
          rank: stage === STAGE.fresh ? 0 : Math.ceil(next.at),
          progress: writeJson(next.progress),
        });
      }
    }
    await tx.insert(ATTEMPTS, this.#attempts);
    await tx.insert(ATTEMPTS, await keepingSent(tx, this.#finishedAttempts), 'replace');
    await tx.insert(QUEUE, queued, 'replace');
    await tx.insert(SHELF, shelved, 'replace');
    if (streamed.length > 0) await tx.send('delete from jobs where id = any(?)', streamed);
    if (restreamed.length > 0) for (const drop of [dropJobs, dropDetails]) await drop(tx, restreamed);
    await this.#followLinks();
    await this.#rememberDelivered();
    await this.#noteFallbacks();
    await this.#refund();
  }

  async #followLinks(): Promise<void> {
    const tx = this.#tx;
    const done = this.#moves.filter(({ next, policy }) => next.to === 'done' && policy.isAwaited);
    await keepResults(
      tx,
      done.map(({ result }) => result),
    );
    await releaseFollowers(
      tx,
      done.map(({ row }) => row),
    );
    await park(
      tx,
      this.#moves.flatMap(({ row, result: { ending } }) =>
        ending?.kind === 'early' ? { ...ending.link, job: row.id } : [],
      ),
    );
  }

  /** In `latest` mode, the newer versions that wait behind jobs which did not succeed. */
  async #successors(): Promise<Map<string, QueueRow>> {
    const lanes = this.#moves.flatMap(
      ({ row, next, policy }) => (policy.mode === 'latest' && next.to !== 'done' && row.lane) || [],
    );
    if (lanes.length === 0) return new Map();
    const rows = await this.#tx.all<QueueRow>(`select ${QUEUE_COLUMNS} from queue where lane = any(?)`, lanes);
    return new Map(rows.map((row) => [`${row.flow} ${row.lane}`, row]));
  }

  /** Anything but a success may have changed the record, so what it holds is no longer known. */
  async #rememberDelivered(): Promise<void> {
    const moves = this.#moves.filter(({ row, policy }) => policy.destination.skipsUnchanged && row.lane);
    if (moves.length === 0) return;
    await this.#tx.send(
      'delete from delivered where lane = any(?)',
      moves.map(({ row }) => row.lane as string),
    );
    const sent = moves.flatMap(({ row, next, result: { digest } }) =>
      next.to === 'done' && digest ? { lane: row.lane as string, job: row.id, digest } : [],
    );
    await this.#tx.insert(DELIVERED, sent);
  }

  /** A state that went out with a stand-in value is sent again once its look-up is back. */
  async #noteFallbacks(): Promise<void> {
    const notes = this.#moves.flatMap(({ row, policy, result }) =>
      policy.mode === 'latest' && result.fallbacks
        ? result.fallbacks.map((lookup) => ({
            id: `${lookup}/${row.flow}${row.lane?.replace(/^[^/]*/, '')}`,
            data: row.id,
          }))
        : [],
    );
    await putRecords(this.#tx, 'fallback', notes);
  }

  async #refund(): Promise<void> {
    if (this.#refunds.length === 0) return;
    const rows = await this.#tx.all<QueueRow>(
      `select ${QUEUE_COLUMNS} from queue where id = any(?) and stage in (${STAGE.retry}, ${STAGE.passed}) for update`,
      this.#refunds,
    );
    const refunded = rows.map((row) => {
      const progress = readProgress(row.progress);
      const spent = Math.max(0, (progress.spent ?? 0) - this.#refunds.filter((id) => id === row.id).length);
      return {
        ...row,
        rank: Math.max(this.#tx.now, progress.quietUntil ?? 0),
        progress: writeJson({ ...progress, spent }),
      };
    });
    await this.#tx.insert(QUEUE, refunded, 'replace');
  }
}
