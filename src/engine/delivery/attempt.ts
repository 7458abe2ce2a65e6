import type { Body, Headers } from '../../core/body.ts';
import { type Claim, type Ending, type Progress, bodyOfClaim } from '../../core/job.ts';
import { parseJson } from '../../core/json.ts';
import { idempotencyKeyOf } from '../../core/key.ts';
import { headersOfEdit } from '../../core/payload-edit.ts';
import { readPayload } from '../../core/payload.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import { AbortableCall } from '../../io/call.ts';
import type { Callbacks } from './callbacks.ts';
import { asJsonHeaders, readHeaders } from '../intake/entries.ts';
import type { Flow, JobCall } from '../model.ts';

const NO_PROGRESS: Progress = Object.freeze({});

/** A call whose owner is told of an abort without the cost of a listener. */
export class SendCall extends AbortableCall {
  afterAbort: (() => void) | undefined;
  maySend: (() => Promise<boolean>) | undefined;

  override abort(reason: Error): void {
    if (this.reason) return;
    super.abort(reason);
    this.afterAbort?.();
  }
}

/** One try at one job: what the destination is handed, and what came of it. */
export class Attempt extends SendCall implements Delivery, JobCall {
  readonly claim: Claim;
  readonly definition: Flow;
  /** The worker whose claim this is. */
  readonly worker: number;
  readonly #callbacks: Callbacks | undefined;
  readonly id: number;
  readonly flow: string;
  readonly key: string;
  readonly progress: Progress;
  body: Body;
  /** Left unset if it was never tried, and then its claim is handed back. */
  ending: Ending | undefined;
  /** Its body is not the payload as it came. */
  isRewritten: boolean;
  /** The destination was handed it. */
  wasSent = false;

  /** The call that is sending it with others. */
  batch: SendCall | undefined;
  timedOut = false;
  digest: string | undefined;
  fallbacks: string[] | undefined;
  /** By flow, the results of the jobs that it runs after. */
  after: Record<string, unknown> | undefined;
  #headers: Readonly<Headers> | undefined;

  constructor(claim: Claim, definition: Flow, worker: number, callbacks: Callbacks | undefined) {
    super();
    this.claim = claim;
    this.definition = definition;
    this.worker = worker;
    this.#callbacks = callbacks;
    this.id = claim.id;
    this.flow = claim.flow;
    this.key = claim.key;
    this.body = bodyOfClaim(claim);
    // A slow job must not keep its neighbours' texts in memory.
    claim.body = '';
    this.progress = claim.progress ?? NO_PROGRESS;
    this.isRewritten = this.progress.edited === true;
  }

  get headers(): Readonly<Headers> {
    const { headers } = this.claim;
    return (this.#headers ??= this.progress.edited
      ? headersOfEdit(readHeaders(headers), this.body)
      : readHeaders(headers));
  }

  get attempt(): number {
    return (this.progress.tries ?? 0) + (this.progress.awaiting ? 0 : 1);
  }

  get ageMs(): number | undefined {
    return this.claim.ageMs;
  }

  get inDoubt(): boolean {
    return this.progress.doubt !== undefined;
  }

  get idempotencyKey(): string {
    // Each version of a state is an operation of its own.
    const key = this.progress.sentAs ?? this.key;
    const subject = this.definition.policy.mode === 'once' ? key : `${key}\n${this.id}`;
    return idempotencyKeyOf(this.flow, subject, this.progress.generation ?? 0);
  }

  get found(): unknown {
    const { record } = this.progress;
    return record === undefined ? undefined : parseJson(record);
  }

  /** The destination's `update` for a repair, and else the destination itself. */
  get connector(): Destination<Ending> {
    const { connector, updater } = this.definition.destination;
    return (this.progress.record === undefined ? undefined : updater) ?? connector;
  }

  get callbackUrl(): string | undefined {
    return this.definition.destination.hasCallback ? this.#callbacks?.urlFor(this.id, this.attempt) : undefined;
  }

  payload(): unknown {
    return readPayload(this.body, this.headers);
  }

  replaceBody(json: string): void {
    this.body = json;
    this.isRewritten = true;
    this.#headers = asJsonHeaders(this.headers);
  }

  usedFallback(lookup: string): void {
    if (!this.fallbacks?.includes(lookup)) (this.fallbacks ??= []).push(lookup);
  }
}
