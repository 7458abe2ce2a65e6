import type { Headers } from '../../core/body.ts';
import { messageOf, RefloatError, textOf } from '../../core/errors.ts';
import type { Ending } from '../../core/job.ts';
import { isRecord, stringifyJson } from '../../core/json.ts';
import { toKey } from '../../core/key.ts';
import { because, DONE, type Outcome } from '../../core/outcome.ts';
import type { Delivery, Destination } from '../../core/ports/destination.ts';
import type { Call, Logger } from '../../core/ports/runtime.ts';
import { say } from '../../core/sentences/index.ts';
import { suggest } from '../../core/suggest.ts';
import type { Attempt, SendCall } from './attempt.ts';
import { attributeTo, unattributed } from './attribution.ts';
import { PermanentError, RetryAfterError, StepInDoubtError } from './handler-errors.ts';
import type { Engine } from '../model.ts';
import { type StepContext, type StepOptions, Steps, type Stored } from './steps.ts';

export declare const RESULT: unique symbol;

/** What a handler is told about the job that it is running. */
export interface Job {
  readonly id: number;
  readonly flow: string;
  readonly key: string;
  /** Counts every try, from 1. */
  readonly attempt: number;
  /** An earlier try may have taken effect. */
  readonly inDoubt: boolean;
  /** Pass it on to an API that honours `Idempotency-Key`. */
  readonly idempotencyKey: string;
  readonly headers: Readonly<Headers>;
  /** Aborts at the timeout, on shutdown, and if the job is lost to another worker. */
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** With `callback: true`: where the far side reports how the job ended. */
  readonly callbackUrl: string | undefined;
  /** In `update`: what was found at the destination. */
  readonly record: unknown;
  /** Runs `work` and stores its result as JSON. On a retry or a replay the stored result is returned instead. */
  step<T>(name: string, work: (step: StepContext) => T | Promise<T>, options?: StepOptions<T>): Promise<Stored<T>>;
  /** Times `work` under `name`, for waits that are not HTTP. */
  span<T>(name: string, work: () => T | Promise<T>): Promise<T>;
  /** The value of one of the configured look-ups, or undefined if it has none for this key. */
  lookup<T = unknown>(name: string, key: string | number | bigint): Promise<T | undefined>;
  /** The result of the job that this one runs `after`. Give that flow itself, and not its name, to get its type. */
  after<Result = unknown>(flow: string | { readonly [RESULT]?: Result }): Stored<Result>;
  /** Return this to leave the job `awaiting` until `poll` or a callback says how it ended. */
  accepted(receipt?: string): Accepted;
}

class Accepted {
  readonly receipt: string;

  constructor(receipt: string) {
    this.receipt = receipt;
  }
}

export type Handler<Payload, Result = unknown> = (payload: Payload, job: Job) => Result | Promise<Result>;
/** Return nothing if all went well, or one item per job, where an Error fails that job. Throw to fail them all. */
export type BatchHandler<Payload> = (
  items: { payload: Payload; job: Job }[],
  batch: { signal: AbortSignal },
) => unknown;
/** Return true once it is done and false while it is not. Throw a PermanentError if it failed. */
export type Poller = (receipt: string, job: Job) => boolean | Promise<boolean>;

class HandlerJob implements Job {
  readonly #engine: Engine;
  readonly #attempt: Attempt;
  readonly #call: Call;
  #steps: Steps | undefined;

  constructor(engine: Engine, attempt: Attempt, call: Call) {
    this.#engine = engine;
    this.#attempt = attempt;
    this.#call = call;
  }

  get id() {
    return this.#attempt.id;
  }
  get flow() {
    return this.#attempt.flow;
  }
  get key() {
    return this.#attempt.key;
  }
  get attempt() {
    return this.#attempt.attempt;
  }
  get inDoubt() {
    return this.#attempt.inDoubt;
  }
  get idempotencyKey() {
    return this.#attempt.idempotencyKey;
  }
  get headers() {
    return this.#attempt.headers;
  }
  get record() {
    return this.#attempt.found;
  }
  get callbackUrl() {
    return this.#attempt.callbackUrl;
  }
  get signal() {
    return this.#call.signal;
  }
  get log() {
    return this.#engine.log.child({ flow: this.flow, job: this.id, attempt: this.attempt });
  }

  // Getters, so that a handler can destructure them and an attempt that uses none makes none.

  get step(): Job['step'] {
    return (name, work, options) => (this.#steps ??= new Steps(this.#engine, this.#attempt)).run(name, work, options);
  }

  get span(): Job['span'] {
    return async (name, work) => {
      const end = this.#call.begin(`span:${name}`);
      try {
        return await work();
      } finally {
        end();
      }
    };
  }

  get lookup(): Job['lookup'] {
    return async <T>(name: string, key: unknown) => {
      const { lookups } = this.#engine;
      const lookup = lookups.get(name);
      if (!lookup) throw new PermanentError(`There is no look-up "${name}". ${suggest(name, [...lookups.keys()])}`);
      const text = toKey(key);
      return text === undefined
        ? undefined
        : ((await unattributed(() => lookup.get(text, this.#attempt))) as T | undefined);
    };
  }

  get after(): Job['after'] {
    return <Result>(given: unknown) => {
      const { definition, after = {} } = this.#attempt;
      const earlier = definition.after?.find(({ flow }) => flow.name === given || flow.options === given);
      if (!earlier) throw new PermanentError(`${definition.name} does not run after that flow. Name it in \`after\`.`);
      return after[earlier.flow.name] as Stored<Result>;
    };
  }

  get accepted(): Job['accepted'] {
    return (receipt = '') => new Accepted(receipt);
  }
}

/** Unless the handler says that it did nothing, it may have done part of its work. */
function failureOf(error: unknown): Ending {
  const reason = messageOf(error);
  if (error instanceof PermanentError) return { kind: 'invalid', reason };
  if (error instanceof RetryAfterError) return { kind: 'unavailable', reason, retryAfterMs: error.waitMs };
  if (error instanceof StepInDoubtError) return { kind: 'unsafe', step: error.step, ...because(textOf(error)) };
  const cause = error instanceof Error && error.cause !== undefined ? `: ${messageOf(error.cause)}` : '';
  return { kind: 'doubt', reason: reason + cause, reply: error instanceof Error ? error.stack : undefined };
}

/** What a handler returns is kept as its reply, if it is plain data. */
function replyOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  const isData = typeof value === 'number' || Array.isArray(value) || (isRecord(value) && value.constructor === Object);
  try {
    return isData ? stringifyJson(value) : undefined;
  } catch {
    return undefined;
  }
}

function successOf(value: unknown): Outcome {
  if (value === undefined) return DONE;
  return value instanceof Accepted
    ? { kind: 'accepted', receipt: value.receipt }
    : { kind: 'done', reply: replyOf(value), result: value };
}

/** An item may itself be the outcome of `Promise.allSettled`. */
function outcomeOfItem(settled: PromiseSettledResult<unknown>): Ending {
  if (settled.status === 'rejected') return failureOf(settled.reason);
  const { value } = settled;
  if (value instanceof Error) return failureOf(value);
  const isSettled =
    isRecord(value) &&
    (value.status === 'rejected' ? 'reason' in value : value.status === 'fulfilled' && 'value' in value);
  return isSettled ? outcomeOfItem(value as unknown as PromiseSettledResult<unknown>) : successOf(value);
}

const CUT_SHORT: Outcome = { kind: 'doubt', ...because(say('reason.returnedLate')) };

const unreadable = (error: unknown): Outcome => ({ kind: 'invalid', reason: messageOf(error) });

function payloadOf(attempt: Attempt): unknown {
  const { validate } = attempt.definition;
  return validate ? validate(attempt.payload()) : attempt.payload();
}

export type HandlerOptions = { poll?: Poller | undefined } & (
  | { handler: Handler<unknown>; batchSize?: undefined }
  | { handler: BatchHandler<unknown>; batchSize: number; mayHalve: boolean }
);

/** The user's own code as a destination. */
export function handlerDestination(engine: Engine, options: HandlerOptions): Destination<Ending> {
  const { poll: poller } = options;
  const poll =
    poller &&
    (async (job: Delivery, receipt: string, call: Call): Promise<Ending> => {
      try {
        return (await poller(receipt, new HandlerJob(engine, job as Attempt, call)))
          ? DONE
          : { kind: 'accepted', receipt };
      } catch (error) {
        return failureOf(error);
      }
    });

  if (options.batchSize === undefined) {
    const { handler } = options;
    const deliver = async (job: Delivery, call: Call): Promise<Ending> => {
      let payload: unknown;
      try {
        payload = payloadOf(job as Attempt);
        if (payload instanceof Promise) payload = await payload;
      } catch (error) {
        return unreadable(error);
      }
      try {
        const answer = await attributeTo(call, () => handler(payload, new HandlerJob(engine, job as Attempt, call)));
        return (call as SendCall).wasToldToStop ? CUT_SHORT : successOf(answer);
      } catch (error) {
        return failureOf(error);
      }
    };
    return { deliver, ...(poll && { poll }) };
  }

  const { handler, batchSize, mayHalve } = options;
  const deliverBatch = async (jobs: readonly Delivery[], call: Call): Promise<Ending[] | Ending> => {
    const items = [];
    try {
      for (const job of jobs as Attempt[]) {
        const payload = payloadOf(job);
        items.push({
          payload: payload instanceof Promise ? ((await payload) as unknown) : payload,
          job: new HandlerJob(engine, job, call),
        });
      }
    } catch (error) {
      if (error instanceof RefloatError) return unreadable(error);
      throw error;
    }
    try {
      const all = items;
      const answer = await attributeTo(call, () => handler(all, call));
      const outcome = Array.isArray(answer) ? (await Promise.allSettled(answer)).map(outcomeOfItem) : successOf(answer);
      return (call as SendCall).wasToldToStop ? CUT_SHORT : outcome;
    } catch (error) {
      const failure = failureOf(error);
      // It may have got through some of the items first.
      const isUnknown = failure.kind === 'invalid' && jobs.length > 1 && !mayHalve;
      return isUnknown ? { kind: 'doubt', ...because(say('reason.batchFailed', { reason: failure.reason })) } : failure;
    }
  };
  return { batchSize, deliverBatch, ...(poll && { poll }) };
}
