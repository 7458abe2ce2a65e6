import { type ChildProcess, fork } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { MINUTE, SECOND } from '../../core/units.ts';
import { moduleBeside } from '../../io/package.ts';
import type { Answer, Question } from './process.ts';

const MOST_MS = 5 * SECOND;
const MOST_HEAP_MB = 256;
const IDLE_MS = 10 * MINUTE;

/** The child's next message, or undefined if it ends first. */
function nextMessage<Message>(child: ChildProcess): Promise<Message | undefined> {
  return new Promise((resolve) => {
    const finish = (message?: Message) => {
      child.off('message', finish).off('close', end).off('error', end);
      resolve(message);
    };
    const end = () => finish();
    child.on('message', finish).on('close', end).on('error', end);
  });
}

/**
 * Puts questions to the draft process, one at a time. A pattern that backtracks cannot be interrupted, and a huge
 * string ends its process, so neither may happen in the one that takes webhooks.
 */
export class Evaluator {
  #child: ChildProcess | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** Starts the process ahead of the first question. */
  warmUp(): void {
    this.#inTurn(() => this.#started()).catch(() => {});
  }

  ask(question: Question, signal: AbortSignal | undefined): Promise<Answer> {
    return this.#inTurn(async () => {
      signal?.throwIfAborted();
      const child = await this.#started();
      const timer = setTimeout(() => this.#end(), MOST_MS);
      const answering = nextMessage<Answer>(child);
      child.send(question);
      const answer = await answering;
      clearTimeout(timer);
      return answer ?? { isTooCostly: true };
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#end();
  }

  #end(): void {
    clearTimeout(this.#idle);
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #started(): Promise<ChildProcess> {
    if (this.#isClosed) throw new Error('Refloat is stopping.');
    if (this.#child?.connected) {
      this.#idle?.refresh();
      return this.#child;
    }
    this.#end();
    const child = fork(moduleBeside(import.meta, 'process'), {
      env: { TZ: process.env.TZ },
      execArgv: [`--max-old-space-size=${MOST_HEAP_MB}`],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child = child.on('error', () => {});
    this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
    if (child.pid !== undefined) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    if (!(await nextMessage(child))) throw new Error('The process for drafts could not be started.');
    return child;
  }
}
