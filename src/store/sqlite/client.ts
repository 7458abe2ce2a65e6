import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { FlowPolicy } from '../../core/policy.ts';
import { moduleBeside } from '../../io/package.ts';
import type { Backend, StoreOptions } from '../backend.ts';
import { type Request, kindOf } from '../operations.ts';
import { type Answer, failureOf, valueOf } from './answer.ts';
import type { ThreadMessage } from './thread.ts';

/** Nearly all that the thread makes is garbage by the next commit, and V8's default would keep 48 MB for it. */
const LIMITS = { maxYoungGenerationSizeMb: 6 };

/** A connection on a thread of its own. The thread starts on first use, and again if it dies. */
class Thread {
  readonly #options: StoreOptions;
  /** Only the first start of the first thread may. Later, a missing file has been taken away. */
  #mayCreate: boolean;
  #worker: Worker | undefined;
  #waiters: ((answers: Answer[] | Answer) => void)[] = [];
  #policies: FlowPolicy[] = [];

  constructor(options: StoreOptions, mayCreate: boolean) {
    this.#options = options;
    this.#mayCreate = mayCreate;
  }

  configure(policies: FlowPolicy[]): void {
    this.#policies = policies;
    this.#worker?.postMessage({ policies } satisfies ThreadMessage);
  }

  submit(requests: Request[]): Promise<unknown>[] {
    const worker = this.#worker ?? this.#start();
    const { clock, random } = this.#options;
    if (clock) worker.postMessage({ now: clock.now(), chance: (random ?? Math.random)() } satisfies ThreadMessage);
    worker.ref();
    const answered = new Promise<Answer[] | Answer>((resolve) => {
      worker.postMessage(requests);
      this.#waiters.push(resolve);
    });
    return requests.map((_, at) => answered.then((answers) => valueOf(Array.isArray(answers) ? answers[at] : answers)));
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    if (!worker) return;
    worker.ref();
    worker.postMessage('close' satisfies ThreadMessage);
    await once(worker, 'exit');
  }

  #start(): Worker {
    // The host's own flags, such as a loader or --input-type, mean nothing here.
    const worker = new Worker(moduleBeside(import.meta, 'thread'), {
      workerData: { path: this.#options.location, mayCreate: this.#mayCreate },
      execArgv: [],
      resourceLimits: LIMITS,
    });
    this.#mayCreate = false;
    let failure = failureOf(new Error('its thread ended'));
    worker.once('message', ([opened]: [Answer]) => {
      if ('error' in opened) failure = opened;
      worker.on('message', (answers: Answer[]) => {
        this.#waiters.shift()?.(answers);
        // An idle store does not keep a script alive.
        if (this.#waiters.length === 0) worker.unref();
      });
    });
    worker.on('error', (error) => (failure = failureOf(error)));
    worker.on('exit', () => {
      this.#worker = undefined;
      for (const waiter of this.#waiters.splice(0)) waiter(failure);
    });
    this.#worker = worker;
    this.configure(this.#policies);
    return worker;
  }
}

/** SQLite off the main thread, so that an fsync never delays a request. Long reads get a second thread. */
export async function openThreaded(options: StoreOptions): Promise<Backend> {
  const writer = new Thread(options, true);
  const scanner = new Thread(options, false);
  await writer.submit([{ name: 'now', args: [] }])[0];
  return {
    isRemote: false,
    configure: (policies) => writer.configure(policies),
    submit(requests) {
      const isScan = ({ name }: Request) => kindOf(name) === 'scan';
      if (!requests.some(isScan)) return writer.submit(requests);
      const rest = requests.filter((request) => !isScan(request));
      const answers = rest.length > 0 ? writer.submit(rest) : [];
      return requests.map(
        (request) => (isScan(request) ? scanner.submit([request])[0] : answers.shift()) as Promise<unknown>,
      );
    },
    async close() {
      await scanner.close();
      await writer.close();
    },
  };
}
