import { observe } from '../../core/breaker.ts';
import { type Gate, grant, take } from '../../core/gate.ts';
import type { Claim, Result } from '../../core/job.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import { CLAIMED } from '../tables.ts';
import type { Tx } from '../tx.ts';
import { Claimer, RELEASE, firstReadyAt, dueTimesOf, promoteDelayed } from './claim.ts';
import { Lanes } from './lanes.ts';
import { roomForPulls } from './pull.ts';
import { Settlement, TAKEN_COLUMNS, type TakenRow, recordPlain } from './settle.ts';

/**
 * One worker's turn at one destination. `worker` and `turn` are the token of the claims that it makes. A request
 * whose answer was lost is sent again with the same turn, and then does no more than the first one did.
 */
export interface ExchangeRequest {
  worker: number;
  turn: number;
  isRepeat: boolean;
  destination: string;
  results: Result[];
  /** Claims handed back without a try. */
  released: number[];
  /** The most slots that it may use before the answer comes. */
  busy: number;
  /** Slots' worth of jobs that it still holds. */
  held: number;
  heldRetries: number;
  /** Jobs that it would take beyond its slots; null to take none at all. */
  ahead: number | null;
  /** How many jobs it expects to fit in a request, where their size is what limits that. */
  jobsPerRequest?: number;
  takesSuspect: boolean;
  /** At a `pull` destination, the jobs that workers are asking it for, beyond those it holds. */
  pulled?: number | undefined;
  /** The caller runs `settlePlain` itself. */
  isPlainSavedApart?: boolean;
}

export interface ExchangeReply {
  now: number;
  /** False once its lease has been taken away. */
  isAlive: boolean;
  /** Results that were refused, because the claim was no longer this worker's. */
  late: number[];
  /** Results to send again, because someone else has their lane for now. */
  deferred: number[];
  claims: Claim[];
  slots: number;
  isProbe: boolean;
  /** Flows whose claims must be handed back unless they have started. */
  stopped: string[];
  /** There may be more work than it was given. */
  hasMore: boolean;
  /** When to ask again, if nothing else happens first. */
  wakeInMs: number | null;
}

const TAKE = 'delete from queue where id = any(?) and turn < ? and worker =';
/** Keeps the lease from being taken away until the commit. */
const LIVE_WORKER = '(select id from workers where id = ? for key share)';

/** From this many on, reading their ids back costs more than a savepoint. */
const FEWEST_COUNTED = 100;

/** Deletes the worker's claims among `ids`, and returns the others. There are hardly ever any. */
async function takeClaims(tx: Tx, ids: number[], turn: number, worker: number): Promise<Set<number>> {
  const sql = `${TAKE} ${LIVE_WORKER}`;
  if (ids.length >= FEWEST_COUNTED) {
    await tx.send('savepoint taking');
    const isAll = (await tx.run(sql, ids, turn, worker)) === ids.length;
    if (!isAll) await tx.send('rollback to taking');
    await tx.send('release taking');
    if (isAll) return new Set();
  }
  const others = new Set(ids);
  for (const id of await tx.column<number>(`${sql} returning id`, ids, turn, worker)) others.delete(id);
  return others;
}

/**
 * A first try that succeeded, outside any lane, needs nothing from its row or from the gate, so other workers need
 * not wait while it is saved. Nearly every result is one. Returns the ids of those that it did not take.
 */
export async function settlePlain(tx: Tx, { worker, turn, results }: ExchangeRequest): Promise<number[]> {
  const plain = results.filter(({ plainIn }) => plainIn !== undefined);
  if (plain.length === 0) return [];
  const late = await takeClaims(
    tx,
    plain.map(({ id }) => id),
    turn,
    worker,
  );
  await recordPlain(tx, late.size > 0 ? plain.filter(({ id }) => !late.has(id)) : plain);
  return [...late];
}

async function settleRest(tx: Tx, gate: Gate, request: ExchangeRequest, latePlain: Set<number>) {
  const { worker, turn, results: all } = request;
  if (all.length === 0) return { late: [], deferred: [] };
  const rest = all.filter(({ plainIn }) => plainIn === undefined);
  // A caller's own transaction may keep a lane for long, and this one has the whole destination locked.
  const lanes = await Lanes.lockFree(
    tx,
    rest.map(({ lane }) => lane),
  );
  const deferred = rest.filter(({ lane }) => lanes.isBusy(lane)).map(({ id }) => id);
  const ids = rest.filter(({ lane }) => !lanes.isBusy(lane)).map(({ id }) => id);
  const rows = ids.length > 0 ? await tx.all<TakenRow>(`${TAKE} ? returning ${TAKEN_COLUMNS}`, ids, turn, worker) : [];
  const taken = new Map(rows.map((row) => [row.id, row]));

  // The plain results of a repeat may have been saved apart, whether or not the breaker heard of them. It did if the
  // others are gone too. With no others, hearing twice wipes out no failure of this worker's.
  const isUnheard = ids.length === 0 || rows.length > 0;
  const isNews = ({ id }: Result) => (request.isRepeat ? isUnheard : !latePlain.has(id));

  const settlement = new Settlement(tx, lanes);
  const late: number[] = [];
  // In the order in which they ended, since the breaker counts failures in a row.
  for (const result of all) {
    const row = taken.get(result.id);
    if (row) settlement.add(row, result, gate);
    else if (result.plainIn !== undefined && isNews(result))
      observe(gate, result, tx.policy(result.plainIn), tx.now, tx.setting.random);
    else if (!lanes.isBusy(result.lane)) late.push(result.id);
  }
  await settlement.write();
  await lanes.advance();
  return { late, deferred };
}

async function claimMore(tx: Tx, gate: Gate, request: ExchangeRequest, flows: string[], policy: DestinationPolicy) {
  const { worker, turn, busy, held, ahead, takesSuspect, jobsPerRequest = policy.batchSize } = request;
  const demand = { worker: String(worker), busy, held, ahead: ahead ?? 0 };
  const granted = grant(gate, demand, { ...policy, batchSize: jobsPerRequest }, tx.now);
  const dueTimes = await dueTimesOf(tx, flows);
  const room = policy.isPulled ? await roomForPulls(tx, gate, dueTimes, policy, request.pulled ?? 0) : Infinity;
  const pollsOnly = granted.isShut || room === 0;
  if (!pollsOnly) granted.jobs = Math.min(granted.jobs, room);
  const readyAt = firstReadyAt(dueTimes, pollsOnly ? ['awaiting'] : undefined);
  const isReady = ahead !== null && readyAt <= tx.now;

  // With a single slot, or a single probe, retries and fresh jobs take turns.
  const isPaced = policy.rate !== null && !granted.isProbe;
  const lone = isPaced ? 1 : turn % 2;
  const retrySlots = granted.isProbe || granted.slots < 2 ? lone : Math.floor(granted.slots / 2) * jobsPerRequest;
  // A rate limit lets requests out one by one, and each would find the retries' slots free.
  const isFreshFirst = isPaced && gate.retriedLast === true;
  const retries = isFreshFirst ? 0 : Math.max(0, retrySlots - request.heldRetries);
  const claimer = new Claimer(tx, dueTimes, {
    worker,
    turn,
    jobs: granted.jobs,
    requests: Math.ceil(granted.jobs / jobsPerRequest),
    batching: policy,
    retries,
    takesSuspect,
    pollsOnly,
  });
  if (isReady && granted.jobs > 0) await promoteDelayed(tx, dueTimes);
  const claims = isReady && granted.jobs > 0 ? await claimer.claim() : [];

  if (policy.rate && claims.length > 0) gate.retriedLast = claims.some(({ isRetry }) => isRetry) || undefined;
  const { requests } = claimer;
  const slots = take(gate, demand, { granted, requests, isStarved: isReady && granted.slots === 0 }, policy, tx.now);
  const hasMore = isReady && claimer.isFull;
  if (hasMore && policy.rate && granted.opensAt !== undefined) {
    for (const { flow } of dueTimes.filter((due) => firstReadyAt([due]) <= tx.now)) tx.count(flow, 'paced');
  }

  const wakeAt = Math.min(
    readyAt > tx.now ? readyAt : Infinity,
    (hasMore || granted.isShut ? granted.opensAt : undefined) ?? Infinity,
  );
  const isStopped = granted.isShut || granted.isProbe || granted.slots === 0;
  return {
    claims,
    slots,
    isProbe: granted.isProbe && !pollsOnly,
    stopped: dueTimes.filter(({ holds }) => isStopped || holds > 0).map(({ flow }) => flow),
    hasMore,
    wakeInMs: wakeAt === Infinity ? null : wakeAt - tx.now,
  };
}

/** Saves results, takes back unused claims and makes new ones, under the destination's lock. */
export async function exchange(tx: Tx, request: ExchangeRequest): Promise<ExchangeReply> {
  const { worker, turn, destination, released } = request;
  const policies = [...tx.setting.policies.values()].filter((policy) => policy.destination.name === destination);
  const flows = policies.map(({ name }) => name);
  const latePlain = request.isPlainSavedApart ? [] : await settlePlain(tx, request);
  const locked = await tx.one<{ state: string; worker: number | null }>(
    `select state, ${LIVE_WORKER} as worker from gates where name = ? for update`,
    worker,
    destination,
  );
  if (!locked?.worker || !policies[0]) {
    const late = request.results.map(({ id }) => id);
    return {
      now: tx.now,
      isAlive: false,
      late,
      deferred: [],
      claims: [],
      slots: 0,
      isProbe: false,
      stopped: flows,
      hasMore: false,
      wakeInMs: null,
    };
  }

  const gate = JSON.parse(locked.state) as Gate;
  if (request.isRepeat)
    await tx.send(`${RELEASE} and turn = ? and flow = any(?) and stage >= ${CLAIMED}`, worker, turn, flows);
  if (released.length > 0) await tx.send(`${RELEASE} and id = any(?)`, worker, released);
  const { late, deferred } = await settleRest(tx, gate, request, new Set(latePlain));
  const claimed = await claimMore(tx, gate, request, flows, policies[0].destination);
  const state = JSON.stringify(gate);
  if (state !== locked.state) await tx.send('update gates set state = ? where name = ?', state, destination);
  return { now: tx.now, isAlive: true, late: request.isRepeat ? [] : late, deferred, ...claimed };
}
