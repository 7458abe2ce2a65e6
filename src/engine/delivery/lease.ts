import { randomInt } from 'node:crypto';
import { messageOf } from '../../core/errors.ts';
import { SECOND } from '../../core/units.ts';
import { hasExited } from '../../io/machine.ts';
import type { WorkerInfo, WorkerReport } from '../../store/ops/workers.ts';
import type { Engine } from '../model.ts';

const BEAT_MS = 2 * SECOND;
/** A worker that has not been heard from for this long has lost its claims. */
const LEASE_MS = 10 * SECOND;
/** It stops trusting its own lease well before anyone else may take it. */
const TRUSTED_MS = 7 * SECOND;
/** How long it must have watched another worker stay silent, so that a clock jump or a store outage robs nobody. */
const WATCH_MS = 3500;

export interface LeasePorts {
  report(): WorkerReport;
  /** Others may be running its jobs. `isCertain` is false while the store merely cannot be reached. */
  onLost(isCertain: boolean): void;
  /** It is trusted again, or it has freed a dead worker's jobs. */
  onNews(): void;
}

const newId = () => randomInt(1, 2 ** 48 - 1);

/** One lease covers all of a process's claims, and is renewed for as long as the process lives. */
export class Lease {
  readonly #engine: Engine;
  readonly #ports: LeasePorts;
  id = newId();
  isOver = false;
  #hasJoined = false;
  #trustedUntil = -Infinity;
  #watched = new Map<number, { seenAt: number; since: number }>();
  #cancel: (() => void) | undefined;
  #beating: Promise<void> = Promise.resolve();

  constructor(engine: Engine, ports: LeasePorts) {
    this.#engine = engine;
    this.#ports = ports;
  }

  get isTrusted(): boolean {
    return this.isTrustedAt(this.#engine.clock.elapsed());
  }

  isTrustedAt(elapsed: number): boolean {
    return elapsed < this.#trustedUntil;
  }

  async start(): Promise<void> {
    await this.#renew();
    this.#schedule(BEAT_MS);
  }

  /** The store says that lease `id` is gone. The process carries on as a new worker. */
  lost(id: number): void {
    if (id !== this.id || !this.#hasJoined || this.isOver) return;
    this.#engine.log.warn({}, 'This worker was silent for too long, and its jobs went to others');
    this.id = newId();
    this.#hasJoined = false;
    this.#trustedUntil = -Infinity;
    this.#ports.onLost(true);
    this.#schedule(0);
  }

  /** Whatever it still holds is put in doubt at once. */
  async end(): Promise<void> {
    this.isOver = true;
    this.#cancel?.();
    await this.#beating;
    await this.#engine.store.retire(this.id);
  }

  #schedule(ms: number): void {
    this.#cancel?.();
    const beat = () => void (this.#beating = this.#beating.then(() => this.#beat()));
    if (!this.isOver) this.#cancel = this.#engine.clock.after(ms, beat, 'routine');
  }

  async #beat(): Promise<void> {
    if (this.isOver) return;
    try {
      await this.#renew();
      this.#schedule(this.#hasJoined ? BEAT_MS : 0);
    } catch (error) {
      this.#engine.log.debug({ reason: messageOf(error) }, 'The lease could not be renewed');
      this.#watched.clear();
      // A file that fails here fails for everyone. A server may be answering the others.
      if (!this.isTrusted && this.#engine.store.isRemote) this.#ports.onLost(false);
      this.#schedule(BEAT_MS / 4);
    }
  }

  async #renew(): Promise<void> {
    const { store, clock } = this.#engine;
    const { id } = this;
    const report = this.#ports.report();
    // Counted from before the request, so that a slow reply cannot lengthen the lease.
    const askedAt = clock.elapsed();
    if (!this.#hasJoined) await store.join(id, report);
    this.#hasJoined = true;
    const { now, isAlive, others } = await store.renew(id, report);
    if (!isAlive) return this.lost(id);
    if (id !== this.id) return;
    const wasTrusted = this.isTrusted;
    this.#trustedUntil = askedAt + TRUSTED_MS;

    const dead = this.#deadAmong(others, now, report.machine);
    for (const worker of dead) {
      const jobs = await store.retire(worker.id, worker.seenAt);
      if (jobs > 0)
        this.#engine.log.warn({ host: worker.host, pid: worker.pid, jobs }, 'Took over the jobs of a dead worker');
    }
    if (!wasTrusted || dead.length > 0) this.#ports.onNews();
  }

  #deadAmong(others: WorkerInfo[], now: number, machine: string | undefined): WorkerInfo[] {
    const elapsed = this.#engine.clock.elapsed();
    const before = this.#watched;
    this.#watched = new Map();
    return others.filter(({ id, seenAt, pid, machine: theirs }) => {
      const earlier = before.get(id);
      const since = earlier?.seenAt === seenAt ? earlier.since : elapsed;
      this.#watched.set(id, { seenAt, since });
      if (machine !== undefined && theirs === machine && hasExited(pid)) return true;
      return elapsed - since >= LEASE_MS || (now - seenAt >= LEASE_MS && elapsed - since >= WATCH_MS);
    });
  }
}
