import { setImmediate as nextTurn } from 'node:timers/promises';
import { sleep, systemClock } from '../../io/clock.ts';
import type { FlowContext } from '../flow-context.ts';

export interface Tries {
  /** In real time, whatever clock the engine has: it is waiting for workers. */
  wait: (ms: number, signal?: AbortSignal) => Promise<void>;
  close: () => void;
}

/** Follows this process's tries at some jobs, so that a wait for them ends as soon as each has had one. */
export function followTries({ engine, flow }: FlowContext, ids: number[]): Tries {
  const untried = new Set(ids);
  let isNews = false;
  let onNews = () => {};
  const note = ({ job }: { job: number }) => {
    if (!untried.delete(job) || untried.size > 0) return;
    isNews = true;
    onNews();
  };
  engine.tryListeners.add(note);

  return {
    async wait(ms, signal) {
      signal?.throwIfAborted();
      if (!isNews) await Promise.race([sleep(systemClock, ms, signal), new Promise<void>((done) => (onNews = done))]);
      if (!isNews) return;
      isNews = false;
      // The worker would keep its results a little longer, for a commit to share. They must be stored before we ask.
      engine.wake(flow.name);
      await nextTurn();
    },
    close: () => void engine.tryListeners.delete(note),
  };
}
