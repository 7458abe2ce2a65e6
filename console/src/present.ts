// Whether what is on screen is still true.
import { createContext, useContext, useEffect, useRef, useState } from 'react';
import type { FlowStatus, Status } from './answers.ts';
import { isPassing, queries, refresh } from './api.ts';
import { flowsAndRelays, useStatus } from './data.ts';
import { catchUp } from './reading.ts';
import { t } from './words.ts';

/** A frozen server gives no error, so the age of its last answer decides. */
const OVERDUE_MS = 8000;
const TICK_MS = 500;

export interface Staleness {
  reason: string;
  /** When the oldest thing on screen was read. */
  readAt: number;
  ageMs: number;
}

export const StaleContext = createContext(false);
export const useIsStale = () => useContext(StaleContext);

function stalenessAt(now: number): Staleness | undefined {
  const shown = queries
    .getQueryCache()
    .findAll({ queryKey: ['read'], type: 'active' })
    .map(({ state }) => state)
    .filter(({ data }) => data !== undefined);
  const failure = shown.find(({ error }) => isPassing(error))?.error;
  const heardAt = queries.getQueryState(['read', '/status'])?.dataUpdatedAt;
  if (!failure && (!heardAt || now - heardAt < OVERDUE_MS)) return undefined;
  const readAt = Math.min(...shown.map(({ dataUpdatedAt }) => dataUpdatedAt));
  return { reason: failure?.message ?? t('console.noAnswer'), readAt, ageMs: now - readAt };
}

export function useStaleness(): Staleness | undefined {
  const [staleness, setStaleness] = useState<Staleness>();
  useEffect(() => {
    let timer: number | undefined;
    // A hidden tab reads nothing, and gets one tick to catch up when it is shown again.
    function watch() {
      clearInterval(timer);
      if (!document.hidden) timer = window.setInterval(() => setStaleness(stalenessAt(Date.now())), TICK_MS);
    }
    watch();
    document.addEventListener('visibilitychange', watch);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', watch);
    };
  }, []);
  return staleness;
}

const COUNTS = ['accepted', 'duplicates', 'waiting', 'done', 'dead', 'openLetters', 'workers', 'isConfigured'] as const;

function countsOf(status: Status): string {
  const counts = (flow: FlowStatus) => [...COUNTS.map((name) => flow[name]), ...flow.holds.map(({ name }) => name)];
  return JSON.stringify(flowsAndRelays(status).map(([name, flow]) => [name, counts(flow)]));
}

/** Lists and open pages follow the counts beside them, and everything is read again when an outage ends. */
export function useFollowingCounts(): void {
  const { data, isError } = useStatus();
  const counts = data && countsOf(data);
  const before = useRef({ counts, isError });
  useEffect(() => {
    if (before.current.isError && !isError) void refresh();
    else if (before.current.counts && before.current.counts !== counts) catchUp();
    before.current = { counts, isError };
  }, [counts, isError]);
}
