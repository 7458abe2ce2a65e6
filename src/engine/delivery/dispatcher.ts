import type { Claim } from '../../core/job.ts';
import { isDoubtFree } from '../../core/policy.ts';
import { Roster } from '../../core/roster.ts';
import type { ExchangeReply, ExchangeRequest } from '../../store/ops/exchange.ts';
import { Attempt } from './attempt.ts';
import type { Callbacks } from './callbacks.ts';
import { ClaimBuffer } from './claim-buffer.ts';
import { Exchanges } from './exchanges.ts';
import { Executor } from './executor.ts';
import type { Lease } from './lease.ts';
import type { Engine, Flow, ConfiguredDestination } from '../model.ts';
import { Outbox, cannotLinger } from './outbox.ts';
import { Permit, PERMIT_MS } from './permit.ts';
import { Pulls } from './pulls.ts';
import { resultOf } from './results.ts';
import { SpecialClaims, type SuspectTurn } from './special-claims.ts';
import { TimeSlices } from './time-slices.ts';

/** How long results wait for a commit that is happening anyway. */
const LINGER_MS = 10;

export interface WorkerContext {
  engine: Engine;
  lease: Lease;
  callbacks: Callbacks | undefined;
  suspectTurn: SuspectTurn;
}

export interface InFlight {
  attempts: Attempt[];
  startedAt: number;
}

/** Keeps one destination's slots filled: each exchange with the store saves what ended and claims what is next. */
export class Dispatcher {
  readonly #worker: WorkerContext;
  readonly #destination: ConfiguredDestination;
  readonly running = new Roster<InFlight>();
  readonly executor: Executor;
  readonly exchanges: Exchanges;
  /** Only at a `pull` destination, and until it closes. */
  pulls: Pulls | undefined;
  readonly #buffer = new ClaimBuffer();
  readonly #outbox = new Outbox();
  readonly #permit = new Permit();
  readonly #special: SpecialClaims;
  readonly #slices: TimeSlices;
  #hasMore = false;
  #isClosing = false;

  constructor(worker: WorkerContext, destination: ConfiguredDestination) {
    const { engine, lease, suspectTurn } = worker;
    this.#worker = worker;
    this.#destination = destination;
    this.#special = new SpecialClaims(suspectTurn);
    this.#slices = new TimeSlices(engine.clock, () => this.#fillSlots(this.#elapsed()));
    this.exchanges = new Exchanges(engine, lease, {
      prepare: (turn) => this.#prepareExchange(turn),
      proceed: () => this.#proceed(),
    });
    this.executor = new Executor(engine, destination, {
      now: () => this.#permit.storeTime(this.#elapsed()),
      maySend: (attempt) => this.#maySend(attempt),
      handOver: (attempt) => this.pulls?.handOver(attempt) ?? false,
    });
    const { isPulled, timeoutMs } = destination.policy;
    if (isPulled) this.pulls = new Pulls(engine.clock, timeoutMs, () => this.exchanges.soon());
  }

  /** Nothing is left to tell the store. */
  get isSettled(): boolean {
    return this.exchanges.state === 'idle' && this.#buffer.size + this.#outbox.size === 0;
  }

  /** There may be new work. */
  wake(): void {
    this.#hasMore = true;
    if (this.#hasRoom()) this.exchanges.soon();
  }

  /** Called at each poll. Claims that cannot start go back, so that other workers can have them. */
  tick(): void {
    if (this.#buffer.size > 0 && this.#elapsed() - this.#buffer.movedAt > PERMIT_MS / 2) this.#release(() => true);
    if (this.#buffer.size + this.#outbox.size > 0) this.exchanges.soon();
  }

  saveResults(): boolean {
    const isDue = this.#outbox.results.length > 0 && this.exchanges.state === 'idle';
    if (isDue) this.exchanges.soon();
    return isDue;
  }

  /** Takes no more work. */
  close(): void {
    this.#isClosing = true;
    this.pulls?.answerAll();
    this.pulls = undefined;
    this.#release(() => true);
    this.tick();
  }

  abortAll(reason: Error): void {
    for (const { attempts } of this.running) for (const attempt of attempts) attempt.abort(reason);
  }

  /** The lease is gone, and with it every claim. */
  forget(): void {
    this.#release(() => true);
    this.#outbox.clear();
    this.#permit.slots = 0;
  }

  #elapsed(): number {
    return this.#worker.engine.clock.elapsed();
  }

  /** In whole batches, since part of one would go out as a request of its own. */
  #aheadTarget(): number {
    const { policy } = this.#destination;
    const jobs = isDoubtFree(policy) && !policy.isPulled ? this.#buffer.worthHolding(this.#elapsed(), policy) : 0;
    return jobs - (jobs % this.#buffer.jobsPerRequest(policy));
  }

  #hasRoom(): boolean {
    if (this.#isClosing) return false;
    if (this.#buffer.size === 0 && this.running.size < this.#destination.policy.concurrency) return true;
    return this.#buffer.size < this.#aheadTarget() / 2;
  }

  #request(turn: number): ExchangeRequest {
    const worker = this.#worker;
    const destination = this.#destination;
    const jobsPerRequest = this.#buffer.jobsPerRequest(destination.policy);
    const buffered = this.#buffer.size;
    const held = this.running.size + Math.ceil(buffered / jobsPerRequest);
    // Under an incident's hold each answer hands the buffer back, and filling it again at once would never end.
    const aheadTarget = this.#outbox.released.length > 0 ? 0 : this.#aheadTarget();
    // Half at a time, so that the store claims one half while this thread runs the other.
    const half = Math.ceil(aheadTarget / 2 / jobsPerRequest) * jobsPerRequest;
    const mayClaim = !this.#isClosing && worker.lease.isTrusted;
    return {
      worker: worker.lease.id,
      turn,
      isRepeat: false,
      destination: destination.name,
      results: this.#outbox.results.splice(0),
      released: this.#outbox.released.splice(0),
      busy: buffered > 0 ? Math.max(this.running.size, this.#permit.slots) : this.running.size,
      held,
      heldRetries: this.#special.retries,
      ahead: mayClaim ? Math.min(aheadTarget, buffered + half) : null,
      jobsPerRequest,
      takesSuspect: mayClaim && this.#special.askForSuspect(),
      pulled: this.pulls && Math.max(0, this.pulls.wanted - held),
    };
  }

  #prepareExchange(turn: number) {
    this.#hasMore = false;
    const request = this.#request(turn);
    const failures = this.#outbox.unheardFailures;
    const accept = (reply: ExchangeReply, askedAt: number) => {
      for (const result of request.results) if (reply.deferred.includes(result.id)) this.#outbox.results.push(result);
      this.#outbox.unheardFailures -= failures;
      this.#permit.renew(reply, askedAt, this.#elapsed());
      this.#accept(reply);
    };
    return { request, accept };
  }

  #accept({ claims, stopped, late, isProbe, hasMore, wakeInMs }: ExchangeReply): void {
    if (late.length > 0) this.#worker.engine.log.warn({ jobs: late }, 'Late results were refused');
    // Claims that were handed back meanwhile are older than these, which must not overtake them.
    const isOutOfTurn = this.#outbox.released.length > 0 && this.#destination.policy.concurrency === 1;
    if (stopped.length > 0) this.#release((claim) => stopped.includes(claim.flow));
    for (const claim of claims) this.#special.take(claim, isProbe);
    if (this.#buffer.size === 0) this.#buffer.movedAt = this.#elapsed();
    this.#buffer.push(claims);
    if (this.#isClosing || isOutOfTurn) this.#release(() => true);
    this.#hasMore ||= hasMore;
    if (hasMore && claims.length > 0 && this.#buffer.size <= this.#aheadTarget() * 0.75) this.exchanges.isWanted = true;
    if (wakeInMs !== null) this.exchanges.within(wakeInMs);
  }

  /** After an answer: asks again first if that is due, so that the store works while the jobs run. */
  #proceed(): void {
    this.#special.afterExchange();
    if (this.exchanges.isWanted || this.#outbox.released.length > 0) {
      this.exchanges.soon();
      if (this.#buffer.size > this.#permit.slots) this.#worker.engine.store.flush();
    } else if (this.#outbox.results.length > 0) {
      this.exchanges.within(LINGER_MS);
    }
    this.#fillSlots(this.#elapsed());
    if (this.pulls && this.running.size === 0 && this.isSettled) this.pulls.answerThoseWhoWaited();
  }

  #fillSlots(elapsed: number): void {
    while (this.#buffer.size > 0 && this.running.size < this.#permit.slots && this.#outbox.unheardFailures === 0) {
      if (this.#permit.hasExpired(elapsed)) return this.exchanges.soon();
      if (!this.#worker.lease.isTrustedAt(elapsed) || this.#givesWayToStore(elapsed)) return;
      this.#start(this.#buffer.take(this.#destination), elapsed);
      // The rate limit granted one request for them all, and what the packer left out would be another.
      if (this.#destination.policy.rate && 'packer' in this.#destination.connector) this.#release(() => true);
      // A handler may have kept the thread.
      if (this.running.size < this.#permit.slots) elapsed = this.#elapsed();
    }
  }

  #givesWayToStore(elapsed: number): boolean {
    const isAwaited = this.exchanges.state === 'exchanging' && this.#worker.engine.store.isRemote;
    if (isAwaited && this.#buffer.size > this.#permit.slots) this.#slices.giveWayIfDue(elapsed);
    return this.#slices.isGivingWay;
  }

  #start(claims: Claim[], startedAt: number): void {
    const { engine, lease, callbacks } = this.#worker;
    const attempts = claims.map(
      (claim) => new Attempt(claim, engine.flows.get(claim.flow) as Flow, lease.id, callbacks),
    );
    const inFlight = { attempts, startedAt };
    this.running.add(inFlight);
    this.#buffer.movedAt = startedAt;
    void this.executor.run(attempts).then(() => this.#finish(inFlight));
  }

  #finish(inFlight: InFlight): void {
    const { attempts, startedAt } = inFlight;
    const { engine, lease } = this.#worker;
    const elapsed = this.#elapsed();
    let isUrgent = this.#isClosing;
    this.running.delete(inFlight);
    this.#buffer.finished(attempts.length, elapsed - startedAt);
    for (const attempt of attempts) {
      const { claim, ending } = attempt;
      const isProbe = this.#special.isProbe(claim);
      this.#special.letGo(claim);
      if (attempt.worker !== lease.id) continue;
      if (!ending) {
        this.#outbox.released.push(claim.id);
        isUrgent = true;
        continue;
      }
      const result = resultOf(engine, attempt, ending, this.#permit.storeTime(startedAt), elapsed - startedAt);
      if (isProbe) result.isProbe = true;
      this.#outbox.add(result);
      isUrgent ||= cannotLinger(claim, result);
    }
    this.#fillSlots(elapsed);
    if (this.exchanges.state === 'scheduled' || this.exchanges.isWanted) return;
    if (isUrgent || (this.#hasMore && this.#hasRoom())) this.exchanges.soon();
    else if (this.exchanges.state === 'idle') this.exchanges.within(LINGER_MS);
  }

  #release(isUnwanted: (claim: Claim) => boolean): void {
    for (const claim of this.#buffer.remove(isUnwanted)) {
      this.#special.letGo(claim);
      this.#outbox.released.push(claim.id);
    }
  }

  async #maySend(attempt: Attempt): Promise<boolean> {
    const isOurs = () => attempt.worker === this.#worker.lease.id && !attempt.reason && !this.#worker.lease.isOver;
    while (isOurs() && this.#permit.hasExpired(this.#elapsed())) {
      this.exchanges.soon();
      await this.exchanges.next();
    }
    const isLetThrough = attempt.claim.isPassed === true || this.#special.isProbe(attempt.claim);
    return isOurs() && this.#worker.lease.isTrusted && (isLetThrough || !this.#permit.stops(attempt.flow));
  }
}
