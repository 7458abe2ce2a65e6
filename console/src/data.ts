import type { Activity, Finding, FlowOutline, FlowStatus, GuardStatus, Status } from './answers.ts';
import { useApi } from './api.ts';
import { withQuery } from './router.ts';

export const LIVE_MS = 3000;
export const CALM_MS = 10_000;
export const WORKING_MS = 500;

export const useStatus = () => useApi<Status>('/status', LIVE_MS);
export const useFindings = () => useApi<{ findings: Finding[] }>('/doctor?wait=false', CALM_MS);
export const useGuard = (everyMs = LIVE_MS) => useApi<{ guard: GuardStatus | null }>('/guard', everyMs);
export const useFlows = () => useApi<{ items: FlowOutline[] }>('/flows');
export const useActivity = (range = '10m') =>
  useApi<Activity>(withQuery('/activity', { range }), ({ stepMs }) => Math.min(stepMs, 60_000));

export const sum = <Item>(items: Item[], amount: (item: Item) => number) =>
  items.reduce((total, item) => total + amount(item), 0);

export const RELAY_PREFIX = 'relay.';

/** Flows and relays, by the name that their jobs are kept under. */
export const flowsAndRelays = ({ flows, relays }: Status): [string, FlowStatus][] => [
  ...Object.entries(flows),
  ...Object.entries(relays).map(([name, status]): [string, FlowStatus] => [RELAY_PREFIX + name, status]),
];
