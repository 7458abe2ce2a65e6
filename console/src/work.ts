import { useEffect, useRef } from 'react';
import type { FlowWork } from './answers.ts';
import { ApiError, refresh } from './api.ts';
import { LIVE_MS, useApi, WORKING_MS } from './reading.ts';
import { path } from './router.ts';

const isWorking = ({ isBusy, reconcile, replay, recover }: FlowWork) =>
  isBusy || [reconcile, replay, recover].some((task) => task?.state === 'running');

/** Follows a flow's long work closely while there is any, and reads the page again when it ends. */
export function useWork(flow: string) {
  const { data: work, error } = useApi<FlowWork>(path`/flows/${flow}/work`, (now) =>
    isWorking(now) ? WORKING_MS : LIVE_MS,
  );
  const isRunning = work !== undefined && isWorking(work);
  const wasRunning = useRef(false);
  useEffect(() => {
    if (wasRunning.current && !isRunning) void refresh();
    wasRunning.current = isRunning;
  }, [isRunning]);
  return { work, isRunning, hasLeft: error instanceof ApiError && error.problem.code === 'unknown_flow' };
}
