import { textOf } from '../../core/errors.ts';
import type { Ending } from '../../core/job.ts';
import { because, OutcomeError, reasonOf, type Outcome } from '../../core/outcome.ts';
import type { InBatches } from '../../core/ports/destination.ts';
import { say } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { TimeoutError } from '../../io/call.ts';
import { takeTurn } from '../ledger/pace.ts';
import { type Attempt, SendCall } from './attempt.ts';
import type { Engine, ConfiguredDestination } from '../model.ts';
import { needsPreparing, prepare, readFor, transform } from './preparation.ts';

/** How long work that has been aborted gets to notice. */
const LONGEST_GRACE_MS = 5 * SECOND;

export interface ExecutorPorts {
  /** By the store's clock. */
  now(): number;
  /** Whether a send may start at this moment: the lease holds, and nothing has stopped the flow. */
  maySend(attempt: Attempt): Promise<boolean>;
  /** At a `pull` destination, gives the job to a worker. False if it went to nobody. */
  handOver(attempt: Attempt): boolean;
}

const NO_OUTCOME: Outcome = { kind: 'doubt', ...because(say('reason.noOutcome')) };

function endingOf(error: unknown): Outcome {
  return error instanceof OutcomeError ? error.outcome : { kind: 'doubt', ...because(textOf(error)) };
}

function mustWaitInStream({ definition, ending }: Attempt): boolean {
  return definition.policy.mode === 'stream' && ending?.kind !== 'done' && ending?.kind !== 'invalid';
}

/** Takes claimed jobs to one destination, and leaves an ending on each that it tried. */
export class Executor {
  readonly #engine: Engine;
  readonly #destination: ConfiguredDestination;
  readonly #ports: ExecutorPorts;
  /** Work that ignored its abort signal and is still going, as `flow/key`. */
  readonly stuck = new Set<string>();

  constructor(engine: Engine, destination: ConfiguredDestination, ports: ExecutorPorts) {
    this.#engine = engine;
    this.#destination = destination;
    this.#ports = ports;
  }

  /** Runs claimed jobs: one, or a batch. It never rejects. */
  async run(attempts: Attempt[]): Promise<void> {
    const first = attempts[0] as Attempt;
    if (first.progress.awaiting) return this.#poll(first, first.progress.awaiting);
    const isPlain = this.stuck.size === 0 && !attempts.some(needsPreparing);
    const ready = isPlain ? attempts : await this.#prepareAll(attempts);
    if (ready.length > 0) await this.#send(ready);
  }

  /** Gives those that are to be sent now. */
  async #prepareAll(attempts: Attempt[]): Promise<Attempt[]> {
    await Promise.all(attempts.map((attempt) => this.#prepare(attempt)));
    const ready = attempts.filter((attempt) => !attempt.ending);
    return ready[0] && (await this.#ports.maySend(ready[0])) ? ready : [];
  }

  async #send(attempts: Attempt[]): Promise<void> {
    const first = attempts[0] as Attempt;
    const { connector } = first;
    if (connector.admitsWorker && !this.#ports.handOver(first)) return;
    for (const attempt of attempts) attempt.wasSent = true;
    if (connector.batchSize !== undefined) return this.#sendBatch(connector, attempts);
    first.ending = (await this.#bounded(first, attempts, () => connector.deliver(first, first))) as Ending;
  }

  async #prepare(attempt: Attempt): Promise<void> {
    attempt.ending = this.stuck.has(`${attempt.flow}/${attempt.key}`)
      ? { kind: 'stuck', ...because(say('reason.stillGoing')) }
      : await prepare(this.#engine, attempt, this.#ports.now());
  }

  async #sendBatch(destination: InBatches<Ending>, attempts: Attempt[]): Promise<void> {
    const call = new SendCall();
    const unlink = attempts[0]?.onAbort((reason) => call.abort(reason));
    for (const attempt of attempts) attempt.batch = call;
    const answer = await this.#bounded(call, attempts, () => destination.deliverBatch(attempts, call));
    unlink?.();
    call.endSpans();
    for (const attempt of attempts) for (const [label, ms] of call.spans ?? []) attempt.record(label, ms);

    if (!Array.isArray(answer) && answer.kind === 'invalid' && attempts.length > 1) {
      const middle = Math.ceil(attempts.length / 2);
      for (const half of [attempts.slice(0, middle), attempts.slice(middle)]) {
        const hasTurn = await takeTurn(this.#engine, this.#destination).then(
          () => true,
          () => false,
        );
        if (!hasTurn) break;
        if (await this.#ports.maySend(half[0] as Attempt)) await this.#sendBatch(destination, half);
        // In a stream, nothing may overtake a job that has to wait.
        if (half.some(mustWaitInStream)) break;
      }
      return;
    }
    const miscounted: Ending = { kind: 'doubt', ...because(say('reason.miscounted')) };
    attempts.forEach((attempt, at) => {
      attempt.ending = Array.isArray(answer) ? (answer.length === attempts.length && answer[at]) || miscounted : answer;
    });
  }

  /** Only the destination's own verdict ends the wait before the deadline. A poll that fails says nothing about the job. */
  async #poll(attempt: Attempt, { receipt, deadline }: { receipt: string; deadline: number }): Promise<void> {
    const engine = this.#engine;
    const { isPulled, deadlineMs } = this.#destination.policy;
    const { connector } = attempt;
    let answer: Ending | undefined;
    if (connector.poll && !(await transform(engine, attempt))) {
      answer = await readFor(engine, attempt, async (call) => connector.poll?.(attempt, receipt, call)).catch(
        () => undefined,
      );
    }
    if (answer?.kind === 'done' || answer?.kind === 'invalid') {
      attempt.ending = answer;
    } else if (this.#ports.now() >= deadline) {
      attempt.ending = {
        kind: 'doubt',
        ...because(say(isPulled ? 'pull.workerSilent' : 'reason.notFinished', { ms: deadlineMs })),
      };
    } else {
      attempt.ending = answer?.kind === 'accepted' ? answer : { kind: 'accepted', receipt };
    }
  }

  /** Runs a send under the timeout, and gives up on it if it then ignores its signal. */
  #bounded(call: SendCall, attempts: Attempt[], send: () => Promise<Ending | Ending[]>): Promise<Ending | Ending[]> {
    const { clock } = this.#engine;
    const { timeoutMs } = this.#destination.policy;
    return new Promise((resolve) => {
      let stuckKeys: string[] | undefined;
      let cancel = call.limit(clock, timeoutMs);
      call.maySend = () => this.#ports.maySend(attempts[0] as Attempt);
      call.afterAbort = () => {
        cancel();
        if (call.reason instanceof TimeoutError) for (const attempt of attempts) attempt.timedOut = true;
        cancel = clock.after(Math.min(timeoutMs, LONGEST_GRACE_MS), () => {
          stuckKeys = attempts.map(({ flow, key }) => `${flow}/${key}`);
          for (const key of stuckKeys) this.stuck.add(key);
          resolve({ kind: 'stuck', ...because(say('reason.ignoredAbort', { reason: textOf(call.reason) })) });
        });
      };
      const end = (given: Ending | Ending[] | undefined) => {
        const answer = given ?? NO_OUTCOME;
        cancel();
        call.afterAbort = undefined;
        for (const key of stuckKeys ?? []) this.stuck.delete(key);
        const { reason } = call;
        if (!reason) resolve(answer);
        else
          resolve(
            Array.isArray(answer)
              ? answer.map((each) => afterAbort(each ?? NO_OUTCOME, reason))
              : afterAbort(answer, reason),
          );
      };
      try {
        send().then(end, (error) => end(endingOf(error)));
      } catch (error) {
        end(endingOf(error));
      }
    });
  }
}

function afterAbort(outcome: Ending, abort: Error): Ending {
  if (outcome.kind !== 'doubt') return outcome;
  if (!(abort instanceof TimeoutError)) return { kind: 'interrupted', reason: abort.message };
  const reason = outcome.reason.includes(abort.message) ? reasonOf(outcome) : textOf(abort);
  return { ...outcome, ...because(reason), stillWorking: true };
}
