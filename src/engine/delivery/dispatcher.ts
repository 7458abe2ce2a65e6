import { messageOf } from '../../core/errors.ts';
import type { Claim } from '../../core/job.ts';
import { isDoubtFree } from '../../core/policy.ts';
import { Roster } from '../../core/roster.ts';
import { SECOND } from '../../core/units.ts';
import type { ExchangeReply, ExchangeRequest } from '../../store/ops/exchange.ts';
import { Attempt } from './attempt.ts';
import type { Callbacks } from './callbacks.ts';
import { ClaimBuffer } from './claim-buffer.ts';
import { Executor } from './executor.ts';
import type { Lease } from './lease.ts';
import type { Engine, Flow, ConfiguredDestination } from '../model.ts';
import { Outbox, cannotLinger } from './outbox.ts';
import { resultOf } from './results.ts';

/** A claim may start for this long after the store last agreed. It bounds how soon a hold is in force. */
export const PERMIT_MS = SECOND;
/** How long results wait for a commit that is happening anyway. */
const LINGER_MS = 10;
const STORE_RETRY_MS = 500;
const SLICE_MS = 0.2;

export interface WorkerContext {
  engine: Engine;
  lease: Lease;
  callbacks: Callbacks | undefined;
  /** The dispatcher that holds, or is asking for, this process's one suspect. */
  suspectWith: Dispatcher | undefined;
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
  readonly #buffer = new ClaimBuffer();
  readonly #outbox = new Outbox();
  #slots = 0;
  #retries = 0;
  #hasSuspect = false;
  #probe: number | undefined;
  #stopped: string[] = [];
  #turn = 0;
  #permitUntil = -Infinity;
  #lastStartAt = 0;
  #storeOffset = 0;
  /** Null while it is giving way. */
  #sliceEndsAt: number | null = 0;
  #hasMore = false;
  #isClosing = false;
  #state: 'idle' | 'scheduled' | 'exchanging' = 'idle';
  #isWanted = false;
  #timer: { at: number; cancel: () => void } | undefined;
  #listeners: (() => void)[] = [];

  constructor(worker: WorkerContext, destination: ConfiguredDestination) {
    this.#worker = worker;
    this.#destination = destination;
    this.executor = new Executor(worker.engine, destination, {
      now: () => Math.floor(this.#elapsed() + this.#storeOffset),
      maySend: (attempt) => this.#maySend(attempt),
    });
  }

  /** Nothing is left to tell the store. */
  get isSettled(): boolean {
    return this.#state === 'idle' && this.#buffer.size + this.#outbox.size === 0;
  }

  /** There may be new work. */
  wake(): void {
    this.#hasMore = true;
    if (this.#hasRoom()) this.#exchangeSoon();
  }

  wakeIn(ms: number): void {
    const at = this.#elapsed() + ms;
    if (this.#timer && this.#timer.at <= at) return;
    this.#timer?.cancel();
    const cancel = this.#worker.engine.clock.after(ms, () => {
      this.#timer = undefined;
      this.#exchangeSoon();
    });
    this.#timer = { at, cancel };
  }

  /** Called at each poll. Claims that cannot start go back, so that other workers can have them. */
  tick(): void {
    if (this.#buffer.size > 0 && this.#elapsed() - this.#lastStartAt > PERMIT_MS / 2) this.#release(() => true);
    if (this.#buffer.size + this.#outbox.size > 0) this.#exchangeSoon();
  }

  saveResults(): boolean {
    const isDue = this.#outbox.results.length > 0 && this.#state === 'idle';
    if (isDue) this.#exchangeSoon();
    return isDue;
  }

  /** Takes no more work. */
  close(): void {
    this.#isClosing = true;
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
    this.#slots = 0;
  }

  /** Resolves after the next answer from the store, or the next failure to get one. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#listeners.push(resolve));
  }

  dispose(): void {
    this.#timer?.cancel();
    this.#state = 'exchanging';
    this.#announce();
  }

  #elapsed(): number {
    return this.#worker.engine.clock.elapsed();
  }

  #announce(): void {
    for (const listener of this.#listeners.splice(0)) listener();
  }

  /** In whole batches, since part of one would go out as a request of its own. */
  #aheadTarget(): number {
    const { policy } = this.#destination;
    const jobs = isDoubtFree(policy) ? this.#buffer.destination(this.#elapsed(), policy) : 0;
    return jobs - (jobs % this.#buffer.jobsPerRequest(policy));
  }

  #hasRoom(): boolean {
    if (this.#isClosing) return false;
    if (this.#buffer.size === 0 && this.running.size < this.#destination.policy.concurrency) return true;
    return this.#buffer.size < this.#aheadTarget() / 2;
  }

  #exchangeSoon(): void {
    if (this.#state === 'exchanging') this.#isWanted = true;
    if (this.#state !== 'idle') return;
    this.#state = 'scheduled';
    this.#worker.engine.store.soon(() => this.#state === 'scheduled' && void this.#exchange());
  }

  #request(): ExchangeRequest {
    const worker = this.#worker;
    const destination = this.#destination;
    const jobsPerRequest = this.#buffer.jobsPerRequest(destination.policy);
    const buffered = this.#buffer.size;
    const held = this.running.size + Math.ceil(buffered / jobsPerRequest);
    const aheadTarget = this.#aheadTarget();
    // Half at a time, so that the store claims one half while this thread runs the other.
    const half = Math.ceil(aheadTarget / 2 / jobsPerRequest) * jobsPerRequest;
    const mayClaim = !this.#isClosing && worker.lease.isTrusted;
    if (mayClaim) worker.suspectWith ??= this;
    return {
      worker: worker.lease.id,
      turn: ++this.#turn,
      isRepeat: false,
      destination: destination.name,
      results: this.#outbox.results.splice(0),
      released: this.#outbox.released.splice(0),
      busy: buffered > 0 ? Math.max(this.running.size, this.#slots) : this.running.size,
      held,
      heldRetries: this.#retries,
      ahead: mayClaim ? Math.min(aheadTarget, buffered + half) : null,
      jobsPerRequest,
      takesSuspect: worker.suspectWith === this && !this.#hasSuspect,
    };
  }

  async #exchange(): Promise<void> {
    const { engine, lease } = this.#worker;
    this.#state = 'exchanging';
    this.#isWanted = this.#hasMore = false;
    const request = this.#request();
    const failures = this.#outbox.unheardFailures;
    while (request.worker === lease.id && !lease.isOver) {
      const askedAt = this.#elapsed();
      try {
        const reply = await engine.store.exchange(request);
        if (!reply.isAlive) lease.lost(request.worker);
        if (request.worker !== lease.id) break;
        for (const result of request.results) if (reply.deferred.includes(result.id)) this.#outbox.results.push(result);
        this.#accept(reply, askedAt, failures);
        break;
      } catch (error) {
        // The results are kept until they are saved.
        if (!request.isRepeat)
          engine.log.error({ destination: this.#destination.name, reason: messageOf(error) }, 'The store is failing');
        request.isRepeat = true;
        this.#announce();
        await new Promise<void>((resolve) => engine.clock.after(STORE_RETRY_MS, resolve));
      }
    }
    if (lease.isOver) return;
    if (this.#worker.suspectWith === this && !this.#hasSuspect) this.#worker.suspectWith = undefined;
    this.#state = 'idle';
    this.#announce();
    this.#proceed();
  }

  #accept(reply: ExchangeReply, askedAt: number, failures: number): void {
    const { claims, stopped } = reply;
    if (reply.late.length > 0) this.#worker.engine.log.warn({ jobs: reply.late }, 'Late results were refused');
    this.#storeOffset = reply.now - askedAt;
    // Counted from before the request, but a slow store must still let its own claims start.
    this.#permitUntil = Math.max(askedAt + PERMIT_MS, this.#elapsed() + PERMIT_MS / 10);
    this.#outbox.unheardFailures -= failures;
    // Claims that were handed back meanwhile are older than these, which must not overtake them.
    const isOutOfTurn = this.#outbox.released.length > 0 && this.#destination.policy.concurrency === 1;
    this.#slots = reply.slots;
    this.#stopped = stopped;
    if (stopped.length > 0) this.#release((claim) => stopped.includes(claim.flow));
    for (const claim of claims) {
      if (claim.isRetry) this.#retries++;
      if (claim.isSuspect) this.#hasSuspect = true;
      if (reply.isProbe) this.#probe = claim.id;
    }
    if (this.#buffer.size === 0) this.#lastStartAt = this.#elapsed();
    this.#buffer.push(claims);
    if (this.#isClosing || isOutOfTurn) this.#release(() => true);
    this.#hasMore ||= reply.hasMore;
    if (reply.hasMore && claims.length > 0 && this.#buffer.size <= this.#aheadTarget() * 0.75) this.#isWanted = true;
    if (reply.wakeInMs !== null) this.wakeIn(reply.wakeInMs);
  }

  /** After an answer: asks again first if that is due, so that the store works while the jobs run. */
  #proceed(): void {
    if (this.#isWanted || this.#outbox.released.length > 0) {
      this.#exchangeSoon();
      if (this.#buffer.size > this.#slots) this.#worker.engine.store.flush();
    } else if (this.#outbox.results.length > 0) {
      this.wakeIn(LINGER_MS);
    }
    this.#fillSlots(this.#elapsed());
  }

  #fillSlots(elapsed: number): void {
    while (this.#buffer.size > 0 && this.running.size < this.#slots && this.#outbox.unheardFailures === 0) {
      if (elapsed > this.#permitUntil) return this.#exchangeSoon();
      if (!this.#worker.lease.isTrustedAt(elapsed) || this.#pausesForStore(elapsed)) return;
      this.#start(this.#buffer.take(this.#destination), elapsed);
      // The rate limit granted one request for them all, and what the packer left out would be another.
      if (this.#destination.policy.rate && 'packer' in this.#destination.connector) this.#release(() => true);
      // A handler may have kept the thread.
      if (this.running.size < this.#slots) elapsed = this.#elapsed();
    }
  }

  /** A PostgreSQL exchange is several round trips, which quick handlers would keep waiting until the buffer is empty. */
  #pausesForStore(elapsed: number): boolean {
    if (this.#sliceEndsAt === null) return true;
    if (this.#state !== 'exchanging' || this.#worker.engine.store.kind !== 'postgres') return false;
    if (this.#buffer.size <= this.#slots || elapsed < this.#sliceEndsAt) return false;
    this.#sliceEndsAt = null;
    setImmediate(() => {
      this.#sliceEndsAt = this.#elapsed() + SLICE_MS;
      this.#fillSlots(this.#elapsed());
    });
    return true;
  }

  #start(claims: Claim[], startedAt: number): void {
    const { engine, lease, callbacks } = this.#worker;
    const attempts = claims.map(
      (claim) => new Attempt(claim, engine.flows.get(claim.flow) as Flow, lease.id, callbacks),
    );
    const inFlight = { attempts, startedAt };
    this.running.add(inFlight);
    this.#lastStartAt = startedAt;
    void this.executor.carry(attempts).then(() => this.#finish(inFlight));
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
      this.#letGo(claim);
      if (attempt.worker !== lease.id) continue;
      if (!ending) {
        this.#outbox.released.push(claim.id);
        isUrgent = true;
        continue;
      }
      const result = resultOf(engine, attempt, ending, Math.floor(startedAt + this.#storeOffset), elapsed - startedAt);
      if (claim.id === this.#probe) {
        result.isProbe = true;
        this.#probe = undefined;
      }
      this.#outbox.add(result);
      isUrgent ||= cannotLinger(claim, result);
    }
    this.#fillSlots(elapsed);
    if (this.#state === 'scheduled' || this.#isWanted) return;
    if (isUrgent || (this.#hasMore && this.#hasRoom())) this.#exchangeSoon();
    else if (this.#state === 'idle') this.wakeIn(LINGER_MS);
  }

  #letGo(claim: Claim): void {
    if (claim.isRetry) this.#retries--;
    if (claim.isSuspect) {
      this.#hasSuspect = false;
      this.#worker.suspectWith = undefined;
    }
  }

  #release(isUnwanted: (claim: Claim) => boolean): void {
    for (const claim of this.#buffer.remove(isUnwanted)) {
      this.#letGo(claim);
      this.#outbox.released.push(claim.id);
      if (claim.id === this.#probe) this.#probe = undefined;
    }
  }

  async #maySend(attempt: Attempt): Promise<boolean> {
    const isOurs = () => attempt.worker === this.#worker.lease.id && !attempt.reason && !this.#worker.lease.isOver;
    while (isOurs() && this.#elapsed() > this.#permitUntil) {
      this.#exchangeSoon();
      await this.changed();
    }
    const isLetThrough = attempt.claim.isPassed === true || attempt.id === this.#probe;
    return isOurs() && this.#worker.lease.isTrusted && (isLetThrough || !this.#stopped.includes(attempt.flow));
  }
}
