import { bodySize } from '../core/body.ts';
import { because, reasonOf, type Failure, type Outcome } from '../core/outcome.ts';
import type { Delivery, InBatches } from '../core/ports/destination.ts';
import type { Call, Clock } from '../core/ports/runtime.ts';
import { say } from '../core/sentences/index.ts';
import type { Engine } from '../engine/model.ts';
import { BackEnd } from './back-end.ts';
import { Blockage } from './blockage.ts';
import type { Batch } from './envelope.ts';
import { RequestMaker, joinerOf } from './merge.ts';
import type { Relay } from './options.ts';
import { RequestSize } from './request-size.ts';
import { isStoredInPart } from './stored-in-part.ts';
import { isAboutSize } from './verdict.ts';

const MOST_JOINED = 2000;
/** Also how Prometheus refuses what it holds already. */
const BEHIND = /out.of.order|duplicate sample/i;

/** Sends a relay's batches to its back end, in one request for each call. */
export class Forwarder implements InBatches {
  readonly batchSize: number;
  readonly batchBytes: number;
  readonly #clock: Clock;
  readonly #backEnd: BackEnd;
  readonly #blockage: Blockage;
  readonly #size: RequestSize;
  readonly #requests = new RequestMaker();

  constructor(engine: Engine, relay: Relay) {
    this.batchSize = relay.merge ? MOST_JOINED : 1;
    this.batchBytes = relay.merge || relay.maxBody;
    this.#clock = engine.clock;
    this.#backEnd = new BackEnd(engine, relay);
    this.#blockage = new Blockage(engine, relay, this.#backEnd);
    this.#size = new RequestSize(this.batchBytes, relay.timeout);
  }

  packer(first: Batch): (next: Batch) => boolean {
    if (this.#blockage.wasTried(first.id)) return () => false;
    const joins = joinerOf(first, this.#size, this.#backEnd.takesAnyOrder);
    return (next) => !this.#blockage.wasTried(next.id) && joins(next);
  }

  async deliverBatch(batches: readonly Delivery[], call: Call): Promise<Outcome[] | Outcome> {
    const request = this.#requests.of(batches);
    const isJoined = batches.length > 1;
    const startedAt = this.#clock.elapsed();
    const outcome = await (isJoined ? this.#backEnd : this.#blockage).send(request, call);
    const bytes = bodySize(request.body);
    if (!('reason' in outcome)) {
      this.#size.taken(bytes, this.#clock.elapsed() - startedAt);
      return outcome;
    }
    if (outcome.kind === 'invalid' && !isAboutSize(outcome)) {
      this.#size.refused();
      return this.#refusalOf(batches, request, outcome);
    }
    if (!isJoined) {
      if (outcome.kind !== 'invalid') this.#size.singleFailed();
      return outcome;
    }
    this.#size.joinedFailed(bytes);
    // The engine halves what is invalid, down to the batch at fault, which then fails in its own right.
    return this.#blockage.pointsAtABatch(outcome) ? { ...outcome, kind: 'invalid' } : outcome;
  }

  checkConnection(call: Call): Promise<void> {
    return this.#backEnd.checkConnection(call);
  }

  #refusalOf(batches: readonly Delivery[], request: Batch, refusal: Failure): Outcome[] | Outcome {
    const reason = reasonOf(refusal);
    const count = batches.length;
    if (isStoredInPart(request, refusal)) {
      const why =
        count > 1 ? say('relay.reason.joinedInPart', { count, reason }) : say('relay.reason.inPart', { reason });
      // One each, so that the engine does not halve them: what was stored would now be refused as out of order.
      const outcome = { ...refusal, ...because(why) };
      return batches.map(() => outcome);
    }
    const mayBeRepeat = count === 1 && (batches[0] as Delivery).attempt > 1 && BEHIND.test(refusal.reply ?? '');
    return mayBeRepeat ? { ...refusal, ...because(say('relay.reason.mayBeRepeat', { reason })) } : refusal;
  }
}
