import type { Claim } from '../../core/job.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import { CLAIMED, STAGE } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { loadPayloads } from './claim-payloads.ts';
import { FRESH_RANK, readProgress } from './rows.ts';

type StageName = keyof typeof STAGE;

/** For one flow, the lowest rank in each stage, and its holds. */
export type DueTimes = Record<StageName, number | null> & { flow: string; holds: number; hardHolds: number };

/** The one hold that lets marked jobs through. */
export const INCIDENT_HOLD = 'incident';

const STAGE_NAMES = Object.keys(STAGE) as StageName[];
const MOST_BYTES = 16 * 1024 * 1024;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

const DUE_TIMES = `select f.value as flow,
  ${STAGE_NAMES.map((name) => `(select min(rank) from queue where flow = f.value and stage = ${STAGE[name]}) as "${name}"`).join(',')},
  (select count(*) from holds where flow = f.value) as holds,
  (select count(*) from holds where flow = f.value and name <> '${INCIDENT_HOLD}') as hard_holds
  from unnest(?::text[]) as f(value)`;

export function dueTimesOf(tx: Tx, flows: string[]): Promise<DueTimes[]> {
  return tx.all<DueTimes>(DUE_TIMES, flows);
}

/** When the first job of a stage may run as far as time and holds go; Infinity if there is none. */
function readyAt(due: DueTimes, stage: StageName): number {
  const rank = due[stage];
  const holds = stage === 'awaiting' ? 0 : stage === 'passed' ? due.hardHolds : due.holds;
  return rank === null || holds > 0 ? Infinity : stage === 'fresh' ? 0 : rank;
}

export function firstReadyAt(dueTimes: DueTimes[], stages: readonly StageName[] = STAGE_NAMES): number {
  return dueTimes.reduce((first, due) => Math.min(first, ...stages.map((stage) => readyAt(due, stage))), Infinity);
}

/** Makes delayed jobs whose time has come fresh, so that they take their place by priority. */
export async function promoteDelayed(tx: Tx, dueTimes: DueTimes[]): Promise<void> {
  for (const due of dueTimes) {
    if (readyAt(due, 'delayed') > tx.now) continue;
    const promoted = await tx.run(
      `update queue set stage = ${STAGE.fresh}, since = case when lane is null then rank else since end, rank = ${FRESH_RANK}
       where id in (
         select id from queue where flow = ? and stage = ${STAGE.delayed} and rank <= ?
         order by ${tx.dialect.sql.queueOrder} limit 5000 for update skip locked)`,
      due.flow,
      tx.now,
    );
    if (promoted > 0) due.fresh ??= 0;
  }
}

export const RELEASE = `update queue set stage = stage - ${CLAIMED}, worker = null, turn = null where worker = ?`;

type Candidate = [id: number, size: number, lane: string | null, progress: string | null, rank: number];

export interface ClaimRequest {
  worker: number;
  turn: number;
  jobs: number;
  /** How many retries it may take while fresh jobs wait. */
  retries: number;
  /** The most batches that they may make, and the most polls, each of which is a request of its own. */
  requests: number;
  batching: Pick<DestinationPolicy, 'batchSize' | 'batchBytes'>;
  takesSuspect: boolean;
  pollsOnly: boolean;
}

/** Claims jobs for one worker, sharing them out among a destination's flows. */
export class Claimer {
  readonly #tx: Tx;
  readonly #dueTimes: DueTimes[];
  readonly #request: ClaimRequest;
  readonly claims: Claim[] = [];
  #bytes = 0;
  #polls = 0;
  #batches = 0;
  #roomInBatch = { jobs: 0, bytes: 0 };
  #hasNoRoom = false;

  constructor(tx: Tx, dueTimes: DueTimes[], request: ClaimRequest) {
    this.#tx = tx;
    this.#dueTimes = dueTimes;
    this.#request = request;
  }

  get isFull(): boolean {
    return this.claims.length >= this.#request.jobs || this.#hasNoRoom;
  }

  /** How many it takes to send the claims. */
  get requests(): number {
    return this.#polls + this.#batches;
  }

  async claim(): Promise<Claim[]> {
    const request = this.#request;
    this.#polls = await this.#from('awaiting', request.requests);
    if (!request.pollsOnly) {
      if (request.takesSuspect) await this.#from('suspect', 1);
      await this.#from('passed', request.jobs);
      const retried = await this.#from('retry', request.retries);
      await this.#from('fresh', request.jobs);
      if (retried >= request.retries) await this.#from('retry', request.jobs);
    }
    await loadPayloads(this.#tx, this.claims);
    return this.claims;
  }

  async #from(stage: StageName, most: number): Promise<number> {
    const before = this.claims.length;
    const limit = Math.min(this.#request.jobs, before + most);
    let ready = this.#dueTimes.filter((due) => readyAt(due, stage) <= this.#tx.now);
    // Not `turn % length`: a stage that gets every second turn would always start with the same flow.
    const first = Math.floor(((this.#request.turn * GOLDEN_RATIO) % 1) * ready.length);
    ready = [...ready.slice(first), ...ready.slice(0, first)];

    while (ready.length > 0 && this.claims.length < limit && !this.isFull) {
      const share = Math.ceil((limit - this.claims.length) / ready.length);
      const withMore: DueTimes[] = [];
      for (const due of ready) {
        const wanted = Math.min(share, limit - this.claims.length);
        if (wanted > 0 && (await this.#take(due.flow, stage, wanted)) === wanted) withMore.push(due);
      }
      ready = withMore;
    }
    return this.claims.length - before;
  }

  /** False if a job of this size would need one request too many. */
  #pack(size: number): boolean {
    const room = this.#roomInBatch;
    if (room.jobs === 0 || size > room.bytes) {
      if (this.#batches === this.#request.requests) return false;
      this.#batches++;
      room.jobs = this.#request.batching.batchSize;
      room.bytes = this.#request.batching.batchBytes ?? Infinity;
    }
    room.jobs--;
    room.bytes -= size;
    return true;
  }

  async #take(flow: string, stage: StageName, wanted: number): Promise<number> {
    const tx = this.#tx;
    const request = this.#request;
    const candidates = await tx.tuples<Candidate>(
      `update queue set stage = stage + ${CLAIMED}, worker = ?, turn = ? where ${tx.dialect.sql.firstDue}
       returning id, size, lane, progress, rank`,
      request.worker,
      request.turn,
      flow,
      STAGE[stage],
      stage === 'fresh' ? Number.MAX_SAFE_INTEGER : tx.now,
      wanted,
    );
    candidates.sort((a, b) => a[4] - b[4] || a[0] - b[0]);
    const ids: number[] = [];
    for (const [id, size, lane, progress] of candidates) {
      this.#hasNoRoom ||= this.#bytes >= MOST_BYTES || (stage !== 'awaiting' && !this.#pack(size));
      if (this.#hasNoRoom) break;
      this.#bytes += size;
      ids.push(id);
      const claim: Claim = {
        id,
        flow,
        key: '',
        body: '',
        size,
        headers: null,
        lane,
        progress: progress ? readProgress(progress) : null,
      };
      if (stage === 'retry') claim.isRetry = true;
      if (stage === 'suspect') claim.isSuspect = true;
      if (stage === 'passed') claim.isPassed = true;
      this.claims.push(claim);
    }
    const tooMany = candidates.slice(ids.length).map(([id]) => id);
    if (tooMany.length > 0) await tx.run(`${RELEASE} and id = any(?)`, request.worker, tooMany);
    return ids.length;
  }
}
