import type { Body, Headers } from '../core/body.js';
import { type Claim, type Ending, type Progress, bodyOfClaim } from '../core/job.js';
import { idempotencyKeyOf } from '../core/key.js';
import { readPayload } from '../core/payload.js';
import type { Delivery } from '../core/ports/destination.js';
import { AbortableCall } from '../io/call.js';
import type { Callbacks } from './callbacks.js';
import { asJsonHeaders, readHeaders } from './intake.js';
import type { Flow, JobCall } from './model.js';

const NO_PROGRESS: Progress = Object.freeze({});

/** A call whose owner is told of an abort without the cost of a listener. */
export class Run extends AbortableCall {
  afterAbort: (() => void) | undefined;

  override abort(reason: Error): void {
    if (this.reason) return;
    super.abort(reason);
    this.afterAbort?.();
  }
}

/** One try at one job: what the destination is handed, and what came of it. */
export class Attempt extends Run implements Delivery, JobCall {
  readonly id: number;
  readonly flow: string;
  readonly key: string;
  readonly progress: Progress;
  body: Body;
  /** Left unset if it was never tried, and then its claim is handed back. */
  ending: Ending | undefined;
  clearedAs: number | undefined;

  /** The call that is sending it with others. */
  batch: Run | undefined;
  timedOut = false;
  digest: string | undefined;
  fallbacks: string[] | undefined;
  #headers: Readonly<Headers> | undefined;

  constructor(
    readonly claim: Claim,
    readonly definition: Flow,
    /** The worker whose claim this is. */
    readonly worker: number,
    private readonly callbacks: Callbacks | undefined,
  ) {
    super();
    this.id = claim.id;
    this.flow = claim.flow;
    this.key = claim.key;
    this.body = bodyOfClaim(claim);
    // A slow job must not keep its neighbours' texts in memory.
    claim.body = '';
    this.progress = claim.progress ?? NO_PROGRESS;
  }

  get headers(): Readonly<Headers> {
    const { headers } = this.claim;
    return (this.#headers ??= this.progress.edited ? asJsonHeaders(readHeaders(headers)) : readHeaders(headers));
  }

  get attempt(): number {
    return (this.progress.tries ?? 0) + (this.progress.awaiting ? 0 : 1);
  }

  get ageMs(): number | undefined {
    return this.claim.ageMs;
  }

  get inDoubt(): boolean {
    return this.progress.doubt !== undefined && this.clearedAs === undefined;
  }

  get idempotencyKey(): string {
    // Each version of a state is an operation of its own.
    const subject = this.definition.policy.mode === 'once' ? this.key : `${this.key}\n${this.id}`;
    return idempotencyKeyOf(this.flow, subject, this.clearedAs ?? this.progress.generation ?? 0);
  }

  get callbackUrl(): string | undefined {
    return this.definition.target.hasCallback ? this.callbacks?.urlFor(this.id, this.attempt) : undefined;
  }

  payload(): unknown {
    return readPayload(this.body, this.headers);
  }

  replaceBody(json: string): void {
    this.body = json;
    this.#headers = asJsonHeaders(this.headers);
  }

  usedFallback(lookup: string): void {
    if (!this.fallbacks?.includes(lookup)) (this.fallbacks ??= []).push(lookup);
  }
}
