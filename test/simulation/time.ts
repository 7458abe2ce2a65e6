import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import type { Clock } from '../../src/index.ts';
import { systemClock } from '../../src/io/clock.ts';

export const START = Date.UTC(2027, 2, 1, 8);

/** Any timer may fire late. Those with which a command polls the store do, or a long wait would be most of the work. */
const POLLING_SLOWDOWN = 16;

/** Far more than any story needs of turns of the event loop, or of looks at the clock. */
const ENDLESS = 100_000;

interface Timer {
  at: number;
  task: () => void;
  isRoutine: boolean;
}

/** Work in the real world, such as a database's. It gives a promise while it has some, and goes one piece at a time. */
export type RealWork = () => Promise<unknown> | undefined;

const isBusy = (resource: string) => resource === 'Immediate' || resource.startsWith('FSReq');

/**
 * Time moves only once nothing else can, and then straight to the next timer. As on the test clock, routine timers
 * (heartbeats, chores) are no reason to stop, and run at the next stop that there is.
 */
export class Time implements Clock {
  #now = START;
  #turns = 0;
  #looks = 0;
  readonly #timers = new Set<Timer>();
  readonly #outside = new Set<Promise<unknown>>();
  readonly #realWork: RealWork;
  #interruption: { turnsLeft: number; task: () => void } | undefined;

  constructor(realWork: RealWork) {
    this.#realWork = realWork;
  }

  /** Makes this the whole process's time, for the waits that the product keeps off an injected clock. */
  takeOver(): void {
    Date.now = systemClock.now = () => this.now();
    performance.now = systemClock.elapsed = () => this.elapsed();
    systemClock.after = (ms, task) => this.after(ms * POLLING_SLOWDOWN, task);
  }

  now(): number {
    this.#requireEnd(++this.#looks);
    return this.#now;
  }

  elapsed(): number {
    return this.#now - START;
  }

  after(ms: number, task: () => void, kind?: 'routine' | 'awaited'): () => void {
    const timer = { at: this.#now + Math.max(0, Math.ceil(ms)), task, isRoutine: kind === 'routine' };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  async sleep(ms: number): Promise<void> {
    if (ms > 0) await new Promise<void>((resolve) => this.after(ms, resolve));
  }

  /** Runs `task` in the middle of whatever happens next, that many turns of the event loop from now. */
  interrupt(turns: number, task: () => void): void {
    this.#interruption = { turnsLeft: turns, task };
  }

  /** Time stands still until this work, which waits for a disk or a socket, is over. */
  outside<Result>(work: Promise<Result>): Promise<Result> {
    const over: Promise<unknown> = Promise.allSettled([work]).then(() => this.#outside.delete(over));
    this.#outside.add(over);
    return work;
  }

  async advance(ms: number): Promise<void> {
    const end = this.#now + ms;
    await this.#runDue();
    while (this.#now < end) {
      this.#now = Math.min(end, this.#nextStop());
      await this.#runDue();
    }
  }

  /** Moves on for as long as `work` takes. Undefined if that is more than `patienceMs`. */
  async until<Result>(work: Promise<Result>, patienceMs: number): Promise<{ result: Result } | undefined> {
    const end = this.#now + patienceMs;
    let isOver = false;
    void Promise.allSettled([work]).then(() => (isOver = true));
    await this.#runDue();
    while (!isOver && this.#now < end) {
      this.#now = Math.min(end, this.#nextStop());
      await this.#runDue();
    }
    return isOver ? { result: await work } : undefined;
  }

  /** Work that never lets time move would hang the simulation. */
  #requireEnd(count: number): void {
    if (count % ENDLESS === 0) throw new Error('Refloat is going round in circles.');
  }

  #nextStop(): number {
    let first = Infinity;
    for (const { at, isRoutine } of this.#timers) if (!isRoutine && at < first) first = at;
    return first;
  }

  /** Routine timers go first: they stand for heartbeats that would have gone on all the while. */
  async #runDue(): Promise<void> {
    for (;;) {
      await this.#settle();
      const due = [...this.#timers].filter(({ at }) => at <= this.#now).sort((a, b) => a.at - b.at);
      if (due.length === 0) return;
      const routine = due.filter(({ isRoutine }) => isRoutine);
      for (const timer of routine.length > 0 ? routine : due) if (this.#timers.delete(timer)) timer.task();
    }
  }

  async #settle(): Promise<void> {
    for (;;) {
      await nextTurn();
      const isIdle = !process.getActiveResourcesInfo().some(isBusy);
      const real = isIdle ? this.#realWork() : undefined;
      if (isIdle && !real && this.#outside.size === 0) return;
      if (isIdle) await (real ?? Promise.race([...this.#outside, delay(1)]));
      if (this.#outside.size === 0) this.#countTurn();
    }
  }

  #countTurn(): void {
    this.#requireEnd(++this.#turns);
    const interruption = this.#interruption;
    if (!interruption || interruption.turnsLeft-- > 0) return;
    this.#interruption = undefined;
    interruption.task();
  }
}
