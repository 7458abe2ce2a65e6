import { useQuery } from '@tanstack/react-query';
import type { Activity, FlowOutline, FlowStatus, GuardStatus, Status, Verdict } from './answers.ts';
import { call, hangUp } from './api.ts';
import { CALM_MS, LIVE_MS, useApi } from './reading.ts';
import { withQuery } from './router.ts';

/** Long enough for a slow phone, which meanwhile is told that what it sees is old. */
const SILENCE_MS = 12_000;

/** Rejects if the server stays silent, and then takes every other request with it. */
export async function askOrHangUp<Answer>(address: string): Promise<Answer> {
  const timer = setTimeout(hangUp, SILENCE_MS);
  return call<Answer>('GET', address).finally(() => clearTimeout(timer));
}

/** This is also how the console knows that the server is there, so it never rests longer. */
export const useStatus = () =>
  useQuery({ queryKey: ['read', '/status'], queryFn: () => askOrHangUp<Status>('/status'), refetchInterval: LIVE_MS });
export const useVerdict = () => useApi<Verdict>('/doctor?wait=false', CALM_MS);
export const useGuard = () => useApi<{ guard: GuardStatus | null }>('/guard', LIVE_MS);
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
