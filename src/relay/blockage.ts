import { bodySize } from '../core/body.ts';
import { because, reasonOf, type Failure, type Outcome } from '../core/outcome.ts';
import type { Call } from '../core/ports/runtime.ts';
import { maskReason } from '../core/reason-group.ts';
import { say } from '../core/sentences/index.ts';
import { MINUTE, SECOND } from '../core/units.ts';
import { readHeaders } from '../engine/intake/entries.ts';
import type { Engine } from '../engine/model.ts';
import type { BackEnd } from './back-end.ts';
import { type Batch, TARGET } from './envelope.ts';
import type { Relay } from './options.ts';

// An answer such as 500 does not say whether the back end is in trouble or the batch is. The only proof is that the
// back end takes a later batch and then fails this one again. A later batch that overtakes a good one can have it
// refused as out of order, so they are tried only after some patience, in their own order, and few at a time.

const PATIENCE = { strikes: 3, ms: 20 * SECOND };
/** An allowance is full again long before this. */
const THROTTLED_PATIENCE_MS = 5 * MINUTE;
const TRIED_AT_ONCE = { unknownFault: 8, knownFault: 64 };
const MOST_OVERTAKEN = 256;
const MOST_KNOWN_FAULTS = 100;

/** How many times `timeout` a try can take, with the batches that are tried behind it. */
export const TIMEOUTS_IN_A_TRY = 4;

/** The batch that everything waits behind. */
interface Blocker {
  id: number;
  since: number;
  failures: number;
  /** Failures in a row that may be its own fault. */
  strikes: number;
  fault: string;
}

const faultOf = ({ reason }: Failure) => maskReason(reason).slice(0, 40);
const isFailure = (outcome: Outcome): outcome is Failure => 'reason' in outcome && outcome.kind !== 'invalid';

/** No connection, a redirect or a captive portal. */
function isAboutTheLink({ kind, status }: Failure): boolean {
  return status === undefined ? kind !== 'doubt' : status === 200 || (status >= 300 && status < 400);
}

/** No answer, or a gateway's: this is also what an ordinary outage looks like. */
const mayBeTheLink = ({ status = Infinity }: Failure) => status > 500;

/** Sees to it that no batch blocks a back end that takes others. */
export class Blockage {
  readonly #engine: Engine;
  readonly #relay: Relay;
  readonly #backEnd: BackEnd;
  #blocker: Blocker | undefined;
  /** The last id that was tried out of turn, and how many have failed so. */
  #triedUpTo = 0;
  readonly #overtaken = new Set<number>();
  /** Those that had failed when a later batch was taken. One more failure proves the fault theirs. */
  readonly #passedOver = new Set<number>();
  /** What came of the batches that were sent out of turn, so that they are not sent twice. */
  readonly #settled = new Map<number, Outcome>();
  /** Failures that have proved to be a batch's own, with the smallest such batch. A bad sender repeats itself. */
  readonly #knownFaults = new Map<string, number>();

  constructor(engine: Engine, relay: Relay, backEnd: BackEnd) {
    this.#engine = engine;
    this.#relay = relay;
    this.#backEnd = backEnd;
  }

  /** Such a batch is not joined with others. */
  wasTried(id: number): boolean {
    return this.#settled.has(id) || this.#passedOver.has(id);
  }

  /** Whether a joined request that failed so is worth taking apart at once. */
  pointsAtABatch(failure: Failure): boolean {
    if (isAboutTheLink(failure) || failure.status === undefined || failure.status === 429) return false;
    return !mayBeTheLink(failure) || this.#knownFaults.has(faultOf(failure));
  }

  /** Sends one batch. If it is shown to fail by its own fault, the outcome is `invalid`. */
  async send(batch: Batch, call: Call): Promise<Outcome> {
    const settled = this.#settled.get(batch.id);
    const wasPassedOver = this.#passedOver.has(batch.id);
    this.#forgetUpTo(batch.id);
    if (settled) return settled;

    const outcome = await this.#backEnd.send(batch, call);
    if (!isFailure(outcome)) return this.#gotThrough(batch, outcome);
    if (call.signal.aborted || isAboutTheLink(outcome)) return outcome;
    if (outcome.status === 404) return (await this.#isStray(batch)) ? { ...outcome, kind: 'invalid' } : outcome;
    if (wasPassedOver && this.#isKnown(batch, outcome)) return this.#blame(batch, outcome);
    if (!(await this.#isSuspect(batch, outcome, call))) return outcome;
    if (!(await this.#takesLaterOne(batch, this.#isKnown(batch, outcome), call))) return outcome;

    const again = await this.#backEnd.send(batch, call);
    if (!isFailure(again)) return this.#gotThrough(batch, again);
    return faultOf(again) === faultOf(outcome) ? this.#blame(batch, again) : again;
  }

  #forgetUpTo(id: number): void {
    for (const ids of [this.#settled, this.#passedOver])
      for (const each of ids.keys()) if (each <= id) ids.delete(each);
  }

  #gotThrough({ id }: Batch, outcome: Outcome): Outcome {
    // A failure that went away by itself is no sign of a bad batch.
    if (this.#blocker?.id === id) this.#knownFaults.delete(this.#blocker.fault);
    this.#blocker = undefined;
    this.#startOver();
    return outcome;
  }

  #startOver(): void {
    this.#triedUpTo = 0;
    this.#overtaken.clear();
  }

  #blame(batch: Batch, failure: Failure): Outcome {
    const fault = faultOf(failure);
    if (this.#knownFaults.size >= MOST_KNOWN_FAULTS) this.#knownFaults.clear();
    this.#knownFaults.set(fault, Math.min(bodySize(batch.body), this.#knownFaults.get(fault) ?? Infinity));
    for (const id of this.#overtaken) this.#passedOver.add(id);
    this.#overtaken.clear();
    this.#blocker = undefined;
    const { status, reply } = failure;
    return {
      kind: 'invalid',
      status,
      reply,
      ...because(say('relay.reason.takesOthers', { reason: reasonOf(failure) })),
    };
  }

  /** A smaller batch that is throttled in the same words may only have to wait. */
  #isKnown(batch: Batch, failure: Failure): boolean {
    const smallest = this.#knownFaults.get(faultOf(failure));
    return smallest !== undefined && (failure.status !== 429 || bodySize(batch.body) >= smallest);
  }

  /** Counts a failure, and says whether it is time to try later batches. */
  async #isSuspect(batch: Batch, failure: Failure, call: Call): Promise<boolean> {
    const now = this.#engine.clock.elapsed();
    const fault = faultOf(failure);
    if (this.#blocker?.id !== batch.id || this.#blocker.fault !== fault)
      this.#blocker = { id: batch.id, since: now, failures: 0, strikes: 0, fault };
    const blocker = this.#blocker;
    blocker.failures++;
    const isRepeat = this.#isKnown(batch, failure) && blocker.failures <= PATIENCE.strikes;
    const mayBeItsOwn =
      !mayBeTheLink(failure) ||
      ((isRepeat || blocker.failures > PATIENCE.strikes) &&
        (await this.#idsAfter(batch.id, 1)).length > 0 &&
        (await this.#backEnd.isThere(batch, call, this.#relay.timeout / 4)));
    blocker.strikes = mayBeItsOwn ? blocker.strikes + 1 : 0;
    if (isRepeat) return mayBeItsOwn;
    const patienceMs = failure.status === 429 ? THROTTLED_PATIENCE_MS : PATIENCE.ms;
    return blocker.strikes >= PATIENCE.strikes && now - blocker.since >= patienceMs;
  }

  /** Tries the next few behind it, going on from where the last try stopped. */
  async #takesLaterOne(blocker: Batch, isKnown: boolean, call: Call): Promise<boolean> {
    const { store, clock } = this.#engine;
    const { timeout } = this.#relay;
    const until = clock.elapsed() + timeout;
    const most = isKnown ? TRIED_AT_ONCE.knownFault : TRIED_AT_ONCE.unknownFault;
    if (this.#overtaken.size >= MOST_OVERTAKEN) this.#startOver();
    const ids = await this.#idsAfter(Math.max(blocker.id, this.#triedUpTo), most);
    if (ids.length === 0) this.#startOver();
    for (const id of ids) {
      if (clock.elapsed() > until || call.signal.aborted) break;
      this.#triedUpTo = id;
      const [stored] = this.#settled.has(id) ? [] : await store.payloads([id]);
      if (!stored?.body || stored.editedBody !== null) continue;
      const batch = { headers: readHeaders(stored.headers), body: stored.body };
      const outcome = await this.#backEnd.send(batch, call, timeout / 2);
      if (isFailure(outcome)) this.#overtaken.add(id);
      else this.#settled.set(id, outcome);
      // A refusal proves nothing: a back end may check data while it can store none.
      if (outcome.kind === 'done') return true;
    }
    return false;
  }

  async #idsAfter(id: number, limit: number): Promise<number[]> {
    const query = { flow: this.#relay.flow, oldestFirst: true, cursor: String(id), limit };
    const states = ['running', 'waiting'] as const;
    const pages = await Promise.all(states.map((state) => this.#engine.store.listJobs({ ...query, state })));
    const ids = pages.flatMap(({ items }) => items.map((item) => item.id));
    return ids.sort((a, b) => a - b).slice(0, limit);
  }

  /**
   * A 404 usually means a wrong address or a proxy whose back end is away, and is waited out. But a batch for a path
   * that has never worked must not stand in the way of others.
   */
  async #isStray({ headers }: Batch): Promise<boolean> {
    const { store } = this.#engine;
    const target = headers[TARGET] ?? '';
    if (await this.#backEnd.hasTakenDataAt(target)) return false;
    const { items } = await store.listJobs({ flow: this.#relay.flow, limit: 1 });
    const [newest] = await store.payloads(items.map(({ id }) => id));
    return newest !== undefined && readHeaders(newest.headers)[TARGET] !== target;
  }
}
