import { QueryClient, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';
import { createContext, useContext } from 'react';
import type { Problem, Session } from './answers.ts';
import { preferences } from './preferences.ts';
import { type Query, withQuery } from './router.ts';
import { t } from './words.ts';

export const queries = new QueryClient({
  // Refloat is often on the local network, which works when the browser thinks that it is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export class ApiError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export async function call<Answer>(method: string, address: string, body?: unknown): Promise<Answer> {
  const unreachable = (): never => {
    throw new ApiError({ code: 'unreachable', message: t('console.noAnswer') });
  };
  const headers = {
    'refloat-console': '1',
    'refloat-language': preferences.language,
    'content-type': 'application/json',
  };
  const response = await fetch(`api${address}`, { method, headers, body: JSON.stringify(body) }).catch(unreachable);
  const answer: unknown = await response.json().catch(unreachable);
  if (response.ok) return answer as Answer;
  if (response.status === 401) setSession(null);
  throw new ApiError((answer as { error?: Problem }).error ?? unreachable());
}

export const post = <Answer>(address: string, body?: unknown) => call<Answer>('POST', address, body);

export function setSession(session: Session | null): void {
  queries.setQueryData(['session'], session);
  if (!session) queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'session' });
}

export const SessionContext = createContext<Session | undefined>(undefined);
export const useSession = () => useContext(SessionContext) as Session;

/** A slow answer is asked for less often, so that an open console takes little from a busy server. */
const REST_PER_WORK = 20;
const tookMs = new Map<string, number>();

/** Reads an address, and again every `everyMs` while the tab is in view. */
export function useApi<Answer>(address: string | undefined, everyMs?: number | ((answer: Answer) => number | false)) {
  return useQuery({
    queryKey: ['read', address],
    enabled: address !== undefined,
    async queryFn() {
      const began = performance.now();
      const answer = await call<Answer>('GET', address as string);
      tookMs.set(address as string, performance.now() - began);
      return answer;
    },
    refetchInterval({ state: { data } }) {
      const wanted = typeof everyMs === 'function' ? data !== undefined && everyMs(data) : everyMs;
      return wanted ? Math.max(wanted, Math.min(30_000, REST_PER_WORK * (tookMs.get(address ?? '') ?? 0))) : false;
    },
  });
}

export function usePages<Item>(address: string, query: Query = {}, everyMs: number | false = false) {
  const pages = useInfiniteQuery({
    queryKey: ['pages', withQuery(address, query)],
    queryFn: ({ pageParam }) =>
      call<{ items: Item[]; next: string | null }>('GET', withQuery(address, { ...query, cursor: pageParam })),
    refetchInterval: everyMs,
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
  });
  return { ...pages, items: pages.data?.pages.flatMap(({ items }) => items) };
}
export type Pages<Item> = ReturnType<typeof usePages<Item>>;

export const refresh = () => queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'session' });

/** Something that changes the server, after which whatever is on screen is read again. */
export function useAction<Input = void, Answer = unknown>(act: (input: Input) => Promise<Answer>) {
  return useMutation({ mutationFn: act, onSettled: () => void refresh() });
}
