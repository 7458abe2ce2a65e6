import { hostname } from 'node:os';
import { SECOND } from '../../core/units.ts';
import { machineId } from '../../io/machine.ts';
import { VERSION } from '../../io/package.ts';
import type { WorkerReport } from '../../store/ops/workers.ts';
import { keyingOfFlows } from '../ledger/config-changes.ts';
import type { Callbacks } from './callbacks.ts';
import { type InFlight, type WorkerContext, Dispatcher } from './dispatcher.ts';
import { Lease } from './lease.ts';
import type { Engine, Flow } from '../model.ts';
import type { Pulls } from './pulls.ts';
import { Vitals } from './vitals.ts';

/** Polling is what makes it correct. A notification only shortens the wait. */
const POLL_MS = 250;
const SAVE_WITHIN_MS = 6 * SECOND;

export interface WorkerOptions {
  /** Empty for a process that only receives. */
  flows: Flow[];
  sources: string[];
  callbacks: Callbacks | undefined;
  commit: string | undefined;
  configHash: string | undefined;
}

/** One process's presence on the store, and the delivery of its flows. */
export class Worker {
  readonly #engine: Engine;
  readonly #options: WorkerOptions;
  readonly #lease: Lease;
  readonly #dispatchers = new Map<string, Dispatcher>();
  readonly #byFlow = new Map<string, Dispatcher>();
  readonly #keying: Record<string, string>;
  readonly #vitals = new Vitals();
  readonly #identity = { host: hostname(), pid: process.pid, machine: machineId(), version: VERSION };
  #cancelPoll: (() => void) | undefined;
  #unwatch: (() => void) | undefined;
  #poll: 'idle' | 'running' | 'again' = 'idle';

  constructor(engine: Engine, options: WorkerOptions) {
    this.#engine = engine;
    this.#options = options;
    this.#keying = keyingOfFlows(engine);
    this.#lease = new Lease(engine, {
      report: () => this.#report(),
      onNews: () => void this.lookForWork(),
      onLost: (isCertain) => {
        for (const dispatcher of this.#dispatchers.values()) {
          dispatcher.abortAll(new Error('The worker lost touch with the store'));
          if (isCertain) dispatcher.forget();
        }
      },
    });
    const context: WorkerContext = { engine, lease: this.#lease, callbacks: options.callbacks, suspectTurn: {} };
    for (const { name, destination } of options.flows) {
      const dispatcher = this.#dispatchers.get(destination.name) ?? new Dispatcher(context, destination);
      this.#dispatchers.set(destination.name, dispatcher);
      this.#byFlow.set(name, dispatcher);
    }
  }

  get running(): InFlight[] {
    return [...this.#dispatchers.values()].flatMap((dispatcher) => [...dispatcher.running]);
  }

  async start(): Promise<void> {
    await this.#lease.start();
    if (this.#dispatchers.size === 0) return;
    this.#unwatch = this.#engine.store.watch(() => void this.lookForWork());
    this.#schedulePoll();
  }

  wake(flow: string): void {
    if (this.#lease.isTrusted) this.#byFlow.get(flow)?.wake();
  }

  pullsAt(destination: string): Pulls | undefined {
    return this.#lease.isTrusted ? this.#dispatchers.get(destination)?.pulls : undefined;
  }

  /** Sends the results that are waiting for a commit to share. Returns whether there were any. */
  saveResults(): boolean {
    return [...this.#dispatchers.values()].filter((dispatcher) => dispatcher.saveResults()).length > 0;
  }

  async lookForWork(): Promise<void> {
    if (this.#dispatchers.size === 0 || this.#lease.isOver) return;
    if (this.#poll !== 'idle') return void (this.#poll = 'again');
    this.#poll = 'running';
    for (const dispatcher of this.#dispatchers.values()) dispatcher.tick();
    // A store that is failing is reported by the heartbeat and by the exchanges.
    const waits = await this.#engine.store.peek().catch(() => ({}));
    for (const [name, ms] of this.#lease.isOver ? [] : Object.entries<number>(waits)) {
      if (ms > 0) this.#dispatchers.get(name)?.exchanges.within(ms);
      else if (this.#lease.isTrusted) this.#dispatchers.get(name)?.wake();
    }
    const isWanted = (this.#poll as string) === 'again';
    this.#poll = 'idle';
    if (isWanted) void this.lookForWork();
  }

  /** Takes no more work, waits `graceMs` for what is running, aborts the rest, and saves what came of it. */
  async stop(graceMs: number): Promise<void> {
    const dispatchers = [...this.#dispatchers.values()];
    this.#unwatch?.();
    for (const dispatcher of dispatchers) dispatcher.close();
    if (!(await this.#drain(graceMs))) {
      for (const dispatcher of dispatchers)
        dispatcher.abortAll(new Error('Refloat was stopped while it was being sent'));
      await this.#drain(SAVE_WITHIN_MS);
    }
    this.#cancelPoll?.();
    const ending = this.#lease.end();
    for (const dispatcher of dispatchers) dispatcher.exchanges.end();
    await ending;
  }

  async #drain(ms: number): Promise<boolean> {
    let isLate = false;
    let cancel = () => {};
    const deadline = new Promise<void>((resolve) => (cancel = this.#engine.clock.after(ms, resolve))).then(
      () => (isLate = true),
    );
    for (const dispatcher of this.#dispatchers.values()) {
      while (!isLate && (dispatcher.running.size > 0 || !dispatcher.isSettled))
        await Promise.race([dispatcher.exchanges.next(), deadline]);
    }
    cancel();
    return !isLate;
  }

  #schedulePoll(): void {
    const dueAt = performance.now() + POLL_MS;
    const poll = () => {
      this.#vitals.noteDelay(performance.now() - dueAt);
      void this.lookForWork();
      this.#schedulePoll();
    };
    this.#cancelPoll = this.#engine.clock.after(POLL_MS, poll, 'routine');
  }

  #report(): WorkerReport {
    const { flows, sources, commit, configHash } = this.#options;
    const running: NonNullable<WorkerReport['running']> = {};
    const of = (flow: string) => (running[flow] ??= { count: 0, oldestMs: 0, stuck: 0, spans: {} });
    const elapsed = this.#engine.clock.elapsed();
    for (const { attempts, startedAt } of this.running) {
      for (const attempt of attempts) {
        const entry = of(attempt.flow);
        entry.count++;
        entry.oldestMs = Math.max(entry.oldestMs, Math.round(elapsed - startedAt));
        entry.ms = (entry.ms ?? 0) + Math.round(elapsed - startedAt);
        for (const [label, ms] of (attempt.batch ?? attempt).spansSoFar())
          entry.spans[label] = (entry.spans[label] ?? 0) + Math.round(ms);
      }
    }
    for (const { executor } of this.#dispatchers.values())
      for (const key of executor.stuck) of(key.slice(0, key.indexOf('/'))).stuck++;
    const extras = Object.fromEntries([...this.#engine.reporters].map(([name, report]) => [name, report()]));
    return {
      ...this.#identity,
      ...this.#vitals.read(),
      flows: flows.map(({ name }) => name),
      sources,
      keying: this.#keying,
      commit,
      configHash,
      running,
      extras,
      skipsBeats: this.#engine.clock.skipsRoutines,
    };
  }
}
