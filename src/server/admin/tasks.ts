import { setTimeout as delay } from 'node:timers/promises';
import { RefloatError } from '../../core/errors.ts';
import { inWords, say, type Text } from '../../core/sentences/index.ts';
import type { Engine } from '../../engine/model.ts';
import type { Incident, ReconcileProgress, Replay, Run } from '../../recovery/types.ts';
import { type Problem, problemOf } from './problem.ts';

/** Long enough for a refusal to reach whoever asked. */
const FIRST_WORD_MS = 200;

export interface Task<Result = unknown, Progress = unknown> {
  state: 'running' | 'finished' | 'failed';
  who: string;
  startedAt: number;
  progress: Progress | null;
  result: Result | null;
  error: Problem | null;
}

export interface FlowWork {
  /** Some process is replaying or recovering the flow. */
  isBusy: boolean;
  lastReplay: Replay | null;
  /** The latest of each that was started through this process. */
  reconcile: Task<Run, ReconcileProgress> | null;
  replay: Task<Replay> | null;
  recover: Task<Incident, ReconcileProgress> | null;
}

type Work<Result, Progress> = (
  signal: AbortSignal,
  report: (progress: Progress | undefined) => void,
) => Promise<Result>;

const BUSY = {
  reconciling: 'error.alreadyReconciling',
  replaying: 'error.alreadyReplaying',
  recovering: 'error.alreadyRecovering',
} as const;

/** One kind of long work, which goes on when its request has gone. Each flow's latest is remembered. */
class Tasks<Result, Progress = never> {
  readonly #doing: keyof typeof BUSY;
  readonly #latest = new Map<string, { task: Task<Result, Progress>; stop: AbortController; ended: Promise<void> }>();

  constructor(doing: keyof typeof BUSY) {
    this.#doing = doing;
  }

  of(flow: string): Task<Result, Progress> | null {
    return this.#latest.get(flow)?.task ?? null;
  }

  /** Resolves once the work is under way or, with `wait`, over. Rejects if it has failed by then. */
  async start(
    { clock, log }: Engine,
    flow: string,
    { who, wait }: { who: string; wait?: boolean | undefined },
    work: Work<Result, Progress>,
  ) {
    const before = this.of(flow);
    if (before?.state === 'running') throw new RefloatError('busy', say(BUSY[this.#doing], { who: before.who, flow }));
    const startedAt = clock.now();
    const task: Task<Result, Progress> = {
      state: 'running',
      who,
      startedAt,
      progress: null,
      result: null,
      error: null,
    };
    const stop = new AbortController();
    const working = work(stop.signal, (progress) => (task.progress = progress ?? null));
    const ended = working.then(
      (result) => void Object.assign(task, { state: 'finished', result }),
      (thrown: unknown) => {
        const [status, error] = problemOf(stop.signal.aborted ? stop.signal.reason : thrown);
        Object.assign(task, { state: 'failed', error });
        if (status >= 500) log.error({ flow, reason: inWords(error.message) }, `There was a fault in ${this.#doing}`);
      },
    );
    this.#latest.set(flow, { task, stop, ended });
    await (wait ? working : Promise.race([working, delay(FIRST_WORD_MS)]));
    return task;
  }

  async stop(flow: string, why: Text): Promise<void> {
    const latest = this.#latest.get(flow);
    latest?.stop.abort(new RefloatError('stopped', why, { hint: say('error.stopped.hint') }));
    await latest?.ended;
  }

  running(): [flow: string, ended: Promise<void>][] {
    return [...this.#latest]
      .filter(([, { task }]) => task.state === 'running')
      .map(([flow, { ended }]) => [flow, ended]);
  }
}

/** All the long work that was started through this process. */
export class LongWork {
  readonly reconciles = new Tasks<Run, ReconcileProgress>('reconciling');
  readonly replays = new Tasks<Replay>('replaying');
  readonly recoveries = new Tasks<Incident, ReconcileProgress>('recovering');
  readonly #all = [this.reconciles, this.replays, this.recoveries];

  /** The end of each task that is running now. */
  running(): Promise<void>[] {
    return this.#all.flatMap((tasks) => tasks.running().map(([, ended]) => ended));
  }

  async stop(flow: string, why: Text, only?: 'comparing' | 'sending'): Promise<void> {
    const kinds = { comparing: [this.reconciles], sending: [this.replays, this.recoveries] };
    await Promise.all((only ? kinds[only] : this.#all).map((tasks) => tasks.stop(flow, why)));
  }

  async close(): Promise<void> {
    const flows = this.#all.flatMap((tasks) => tasks.running().map(([flow]) => flow));
    await Promise.all(flows.map((flow) => this.stop(flow, say('error.stopping'))));
  }
}
