import { messageOf } from '../../core/errors.ts';
import { parseJson, stringifyJson } from '../../core/json.ts';
import { digestOf, storableText } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import type { StoredStep } from '../../store/ops/steps.ts';
import type { Attempt } from './attempt.ts';
import { PermanentError, RetryAfterError, StepInDoubtError } from './handler-errors.ts';
import type { Engine } from '../model.ts';

export interface StepOptions<T> {
  /** Asked when the step was cut off mid-way. Return its result if it took effect, or undefined to run it again. */
  find?: () => T | undefined | null | Promise<T | undefined | null>;
  /** `none`: never run it again unasked once it has been cut off. Left out, it follows the flow. */
  idempotency?: 'none';
}

export interface StepContext {
  /** The same each time that this step of this job runs. */
  idempotencyKey: string;
  signal: AbortSignal;
}

/** A value as it comes back from JSON, where a Date is text. */
export type Stored<T> = T extends { toJSON(): infer Json }
  ? Json
  : T extends object
    ? { [Field in keyof T]: Stored<T[Field]> }
    : T;

/** In a list, so that a step which returns nothing is told from one that never finished. */
const pack = (result: unknown) => stringifyJson(result === undefined ? [] : [result]);
const unpack = <T>(json: string) => (parseJson(json) as [T])[0];

/** The steps of one attempt. */
export class Steps {
  readonly #engine: Engine;
  readonly #attempt: Attempt;
  #stored: Promise<Map<string, StoredStep>> | undefined;
  readonly #used = new Set<string>();

  constructor(engine: Engine, attempt: Attempt) {
    this.#engine = engine;
    this.#attempt = attempt;
  }

  /** Always gives the result as it comes back from the store, so that a first run and a retry see the same. */
  async run<T>(
    given: string,
    work: (step: StepContext) => T | Promise<T>,
    options: StepOptions<T> = {},
  ): Promise<Stored<T>> {
    const engine = this.#engine;
    const attempt = this.#attempt;
    const { store } = engine;
    const name = storableText(given.slice(0, 200));
    if (this.#used.has(name))
      throw new PermanentError(`The step name "${name}" is used twice in one run. Give each its own.`);
    this.#used.add(name);

    this.#stored ??= attempt.claim.progress ? this.#load() : Promise.resolve(new Map());
    const stored = (await this.#stored).get(name);
    const { redoBefore, hasUnknownSteps, mayRun } = attempt.progress;
    const isOnce = !options.find && options.idempotency === 'none';
    // The destination has lost what the job made. A step that must not be repeated, such as an email, stays done.
    const isUndone = stored !== undefined && stored.at <= (redoBefore ?? -1) && !isOnce;
    if (typeof stored?.result === 'string' && !isUndone) return unpack(stored.result);
    const mayHaveRun = stored !== undefined || (hasUnknownSteps && !mayRun?.includes(name));
    if (mayHaveRun && isOnce)
      throw new StepInDoubtError(name, say(stored ? 'reason.cutStep' : 'reason.unknownStep', { step: name }));
    const found = mayHaveRun ? await options.find?.() : undefined;

    const key = digestOf(`${attempt.idempotencyKey}\n${name}`);
    const idempotencyKey = await store.beginStep({ job: attempt.id, worker: attempt.worker, name, key, redoBefore });
    if (idempotencyKey === undefined) throw new Error('The job now belongs to another worker.');
    if (found !== undefined && found !== null) return this.#finish(name, found);
    const endSpan = attempt.begin(`step:${name}`);
    let hasStarted = false;
    let result: T;
    try {
      attempt.signal.throwIfAborted();
      hasStarted = true;
      result = await work({ idempotencyKey, signal: attempt.signal });
    } catch (error) {
      const didNothing = !hasStarted || error instanceof PermanentError || error instanceof RetryAfterError;
      if (didNothing && (stored === undefined || isUndone))
        await store.endStep({ job: attempt.id, name, result: null });
      this.#stored = this.#load();
      this.#stored.catch(() => {});
      this.#used.delete(name);
      // The destination may keep a refusal under the key of the run that was cut off, and only a person can give that up.
      if (error instanceof PermanentError && idempotencyKey !== key)
        throw new StepInDoubtError(name, say('reason.refusedStep', { step: name, reason: error.message }));
      throw error;
    } finally {
      endSpan();
    }
    return this.#finish(name, result);
  }

  async #load(): Promise<Map<string, StoredStep>> {
    return new Map((await this.#engine.store.steps(this.#attempt.id)).map((step) => [step.name, step]));
  }

  async #finish<T>(name: string, result: unknown): Promise<T> {
    let json: string;
    try {
      json = pack(result);
    } catch (error) {
      await this.#engine.store.endStep({ job: this.#attempt.id, name, result: pack(undefined) });
      const problem = messageOf(error).split('\n')[0];
      throw new PermanentError(
        `The step "${name}" finished, but its result is not JSON (${problem}). On a replay it gives undefined.`,
      );
    }
    await this.#engine.store.endStep({ job: this.#attempt.id, name, result: json });
    return unpack(json);
  }
}
