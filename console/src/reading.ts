// Whatever is on screen is read again and again while the tab is in view.
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { call, isPassing, queries } from './api.ts';
import { preferences } from './preferences.ts';
import { type Query, withQuery } from './router.ts';

export const LIVE_MS = 3000;
export const CALM_MS = 10_000;
export const WORKING_MS = 500;

/** A slow answer is asked for less often, so that an open console takes little from a busy server. */
const REST_PER_WORK = 20;
const LONGEST_REST_MS = 30_000;
const tookMs = new Map<unknown, number>();

async function timed<Answer>(name: string, address: string): Promise<Answer> {
  const began = performance.now();
  const answer = await call<Answer>('GET', address);
  tookMs.set(name, performance.now() - began);
  return answer;
}

function restMs(name: string, wantedMs: number, error: Error | null, pages = 1): number {
  if (isPassing(error)) return LIVE_MS;
  return Math.max(wantedMs, Math.min(LONGEST_REST_MS, REST_PER_WORK * pages * (tookMs.get(name) ?? 0)));
}

export function useApi<Answer>(address: string, everyMs: number | ((answer: Answer) => number) = CALM_MS) {
  return useQuery({
    queryKey: ['read', address],
    queryFn: () => timed<Answer>(address, address),
    refetchInterval({ state: { data, error } }) {
      if (typeof everyMs === 'number') return restMs(address, everyMs, error);
      return restMs(address, data === undefined ? LIVE_MS : everyMs(data), error);
    },
  });
}

/** What a person is asked to agree to. It is read afresh when they are asked, and does not change under their hand. */
export function useOnce<Answer>(address: string) {
  return useQuery({
    queryKey: ['once', address, preferences.language],
    queryFn: () => call<Answer>('GET', address),
    gcTime: 0,
    staleTime: Infinity,
    refetchInterval: ({ state }) => isPassing(state.error) && LIVE_MS,
  });
}

export function usePages<Item>(address: string, query: Query = {}) {
  const name = withQuery(address, query);
  const pages = useInfiniteQuery({
    queryKey: ['read', name, 'pages'],
    queryFn: ({ pageParam }) =>
      timed<{ items: Item[]; next: string | null }>(name, withQuery(address, { ...query, cursor: pageParam })),
    refetchInterval: ({ state }) => restMs(name, LIVE_MS, state.error, state.data?.pages.length),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
  });
  return { ...pages, items: pages.data?.pages.flatMap(({ items }) => items) };
}
export type Pages<Item> = ReturnType<typeof usePages<Item>>;

/** Reads what is on screen ahead of its turn, except for what is slow to answer. */
export function catchUp(): void {
  const isQuick = (name: unknown) => name !== '/status' && REST_PER_WORK * (tookMs.get(name) ?? 0) < LIVE_MS;
  void queries.refetchQueries(
    { queryKey: ['read'], type: 'active', predicate: ({ queryKey }) => isQuick(queryKey[1]) },
    { cancelRefetch: false },
  );
}
