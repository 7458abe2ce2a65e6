import { bodyOfClaim, type Claim } from '../../core/job.ts';
import type { DestinationPolicy } from '../../core/policy.ts';
import type { StoredJob } from '../../core/ports/destination.ts';
import { readHeaders } from '../intake/entries.ts';
import type { ConfiguredDestination } from '../model.ts';

/** Claim as many ahead as would finish in about this long. */
const AHEAD_MS = 100;
/** A few quick jobs say little about the next thousand. */
const MOST_GROWTH = 4;
const MOST_AHEAD = { jobs: 4000, bytes: 4 * 1024 * 1024 };
/** One slot, such as a relay's, has less use for a deep buffer than for the memory. */
const MOST_AHEAD_OF_ONE_SLOT = { jobs: 2000, bytes: 2 * 1024 * 1024 };

const storedJob = (claim: Claim) => ({ id: claim.id, body: bodyOfClaim(claim), headers: readHeaders(claim.headers) });

/** Jobs that are claimed and not yet started. */
export class ClaimBuffer {
  /** When one last started, or came to an empty buffer. */
  movedAt = 0;
  #claims: Claim[] = [];
  #next = 0;
  /** Of the claims that came last. */
  #meanBytes = 1;
  /** How many jobs a connector's packer is expected to take. */
  #packed = Infinity;
  #recentlyFinished = 0;
  #recentSlotMs = 0;
  #measuredAt = 0;

  get size(): number {
    return this.#claims.length - this.#next;
  }

  push(claims: Claim[]): void {
    if (claims.length === 0) return;
    this.#meanBytes = claims.reduce((sum, { size }) => sum + size, 0) / claims.length || 1;
    this.#claims = this.#claims.slice(this.#next).concat(claims);
    this.#next = 0;
  }

  /** Going by the claims that came last. Under a rate limit a guess could waste a request, and the store counts exactly. */
  jobsPerRequest({ batchSize, batchBytes = Infinity, rate }: DestinationPolicy): number {
    return rate ? batchSize : Math.max(1, Math.min(batchSize, this.#packed, Math.floor(batchBytes / this.#meanBytes)));
  }

  /** The next request's jobs. A poll, an update or a suspect goes alone. */
  take({ policy, connector }: ConfiguredDestination): Claim[] {
    const { batchSize: most, batchBytes: mostBytes = Infinity } = policy;
    let joins: ((next: StoredJob) => boolean) | undefined;
    const taken: Claim[] = [];
    let bytes = 0;
    for (let claim = this.#claims[this.#next]; claim && taken.length < most; claim = this.#claims[this.#next]) {
      const goesAlone = claim.isSuspect || (claim.progress?.awaiting ?? claim.progress?.record) !== undefined;
      if (taken.length > 0 && (goesAlone || bytes + claim.size > mostBytes)) break;
      if (taken[0] && connector.batchSize !== undefined) joins ??= connector.packer?.(storedJob(taken[0]));
      if (joins?.(storedJob(claim)) === false) {
        this.#packed = taken.length;
        break;
      }
      taken.push(claim);
      bytes += claim.size;
      this.#next++;
      if (goesAlone) break;
    }
    if (this.size === 0) {
      this.#packed = Math.max(this.#packed, 4 * taken.length);
      this.#claims = [];
      this.#next = 0;
    }
    return taken;
  }

  remove(isUnwanted: (claim: Claim) => boolean): Claim[] {
    const waiting = this.#claims.slice(this.#next);
    this.#claims = [];
    this.#next = 0;
    this.push(waiting.filter((claim) => !isUnwanted(claim)));
    return waiting.filter(isUnwanted);
  }

  /** A request with `count` jobs has ended after `ms`. */
  finished(count: number, ms: number): void {
    this.#recentlyFinished += count;
    this.#recentSlotMs += ms;
  }

  /** How many it is worth holding, at the pace that its slots could keep if they never had to wait for the store. */
  worthHolding(elapsed: number, policy: DestinationPolicy): number {
    const slots = policy.concurrency;
    const fading = Math.exp((this.#measuredAt - elapsed) / AHEAD_MS);
    this.#recentlyFinished *= fading;
    this.#recentSlotMs *= fading;
    this.#measuredAt = elapsed;
    const idleness = Math.min(MOST_GROWTH, Math.max(1, (slots * AHEAD_MS) / (this.#recentSlotMs || 1)));
    const most = slots > 1 ? MOST_AHEAD : MOST_AHEAD_OF_ONE_SLOT;
    // A large batch must be ready when the one before it ends.
    const room = Math.max(Math.min(most.jobs, most.bytes / this.#meanBytes), this.jobsPerRequest(policy));
    return Math.floor(Math.min(room, this.#recentlyFinished * idleness));
  }
}
