import type { Body, Headers } from '../body.ts';
import type { Outcome } from '../outcome.ts';
import type { Rate } from '../units.ts';
import type { HttpRequest } from './http.ts';
import type { Finder, Reader } from './reader.ts';
import type { Call } from './runtime.ts';

/** What makes a repeat harmless. */
export type Idempotency = 'key' | 'upsert' | 'find' | 'none';

/** One job as a destination sees it, after the flow's transform. */
export interface Delivery {
  readonly id: number;
  readonly flow: string;
  readonly key: string;
  readonly body: Body;
  readonly headers: Readonly<Headers>;
  /** Counts every try, from 1. */
  readonly attempt: number;
  /** An earlier try for this key may have taken effect. */
  readonly inDoubt: boolean;
  readonly idempotencyKey: string;
  /** Where the destination can report this job's end. Set when the destination has `callback`. */
  readonly callbackUrl: string | undefined;
  /** For `update`: what was found at the destination. */
  readonly found?: unknown;
  /** The parsed body. Throws a RefloatError if it cannot be read. */
  payload(): unknown;
}

/**
 * Where work goes. A method that throws an OutcomeError ends with that outcome; any other error is doubt.
 * Only Refloat's own destinations set `End`.
 */
export type Destination<End = Outcome> = (OneAtATime<End> | InBatches<End>) & {
  /** Set by a connector that knows its own. */
  readonly idempotency?: Idempotency;
  /** Used where the user sets nothing. `rate` counts calls of `deliver`, `deliverBatch` and `poll`. */
  readonly defaults?: { concurrency?: number; timeoutMs?: number; rate?: Rate; deadlineMs?: number };
  /** Asks after a job that was `accepted`. Still `accepted` means not finished yet. */
  poll?(job: Delivery, receipt: string, call: Call): Promise<End>;
  /** A payload equal to the last one delivered under its key is not sent again, except by a replay. */
  readonly skipsUnchanged?: boolean;
  readonly finder?: Finder;
  readonly reader?: Reader;
  /** An expression for the flow's key in a record from `finder` or `reader`. */
  readonly recordKey?: string;
  /** Fields to compare when reconciling, for a destination whose records have the shape of its payloads. */
  readonly comparedFields?: readonly string[];
  /** The payload as this destination's records would show it, for comparing the two. */
  comparable?(payload: unknown): unknown;
  /** Its own way to take a record off sale, for `whenGone`. */
  readonly withdrawal?: Withdrawal;
  /** The request that delivering this job would make. It sends nothing, and throws if the job would be refused. */
  preview?(job: Delivery): Promise<HttpRequest>;
  /** @internal Workers come for its jobs. Says whether a token is theirs. */
  admitsWorker?(token: string): boolean;
  /** Tries the credentials without writing. */
  checkConnection?(call: Call): Promise<void>;
  close?(): Promise<void>;
};

export interface Withdrawal {
  payload(key: string): unknown;
  /** The record is deleted, so a read should not find it. */
  readonly removes?: boolean;
  /** Changes the first payload of a key that has come back, where that alone would not undo the withdrawal. */
  undo?(payload: unknown): unknown;
}

export interface OneAtATime<End = Outcome> {
  readonly batchSize?: undefined;
  deliver(job: Delivery, call: Call): Promise<End>;
}

export type StoredJob = Pick<Delivery, 'id' | 'body' | 'headers'>;

export interface InBatches<End = Outcome> {
  readonly batchSize: number;
  /** The payloads of one batch stay under this together, unless one alone is larger. */
  readonly batchBytes?: number;
  /** Given a batch's first job, says of each next one whether it may still join. Jobs are as stored, untransformed. */
  packer?(first: StoredJob): (next: StoredJob) => boolean;
  /**
   * One outcome per job in order, or one for all. A lone `invalid` means that nothing was stored, and the engine
   * halves the batch until it has found the bad items.
   */
  deliverBatch(jobs: readonly Delivery[], call: Call): Promise<End[] | End>;
}
