import { QueryClient, useMutation } from '@tanstack/react-query';
import { createContext, useContext, useRef } from 'react';
import type { Problem, Session } from './answers.ts';
import { preferences } from './preferences.ts';
import { withQuery, type Query } from './router.ts';
import { t } from './words.ts';

export const queries = new QueryClient({
  // Refloat is often on the local network, which works when the browser thinks that it is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export class ApiError extends Error {
  readonly problem: Problem;
  readonly status: number;

  constructor(problem: Problem, status = 409) {
    super(problem.message);
    this.problem = problem;
    this.status = status;
  }
}

/** Trying again may mend it, unlike a refusal. */
export const isPassing = (error: Error | null) => error instanceof ApiError && error.status >= 500;

/** A browser would wait for minutes, and keeps only a few connections. */
const PATIENCE_MS = 60_000;
let pending = new AbortController();

/** Gives up on every request, so that none is left waiting on a connection that has gone silent. */
export function hangUp(): void {
  pending.abort();
  pending = new AbortController();
}

export async function call<Answer>(method: string, address: string, body?: unknown): Promise<Answer> {
  const unreachable = (): never => {
    const mayBeDone = method !== 'GET' && address !== '/session';
    const hint = mayBeDone ? t('console.mayBeDone') : undefined;
    throw new ApiError({ code: 'unreachable', message: t('console.noAnswer'), hint }, 504);
  };
  const headers = {
    'refloat-console': '1',
    'refloat-language': preferences.language,
    'content-type': 'application/json',
  };
  const signal = AbortSignal.any([pending.signal, AbortSignal.timeout(PATIENCE_MS)]);
  const request = { method, headers, signal, body: JSON.stringify(body) };
  const response = await fetch(`api${address}`, request).catch(unreachable);
  const answer: unknown = await response.json().catch(unreachable);
  if (response.ok) return answer as Answer;
  // Anything else is a proxy's own answer.
  const problem = (answer as { error?: Problem } | null)?.error;
  if (typeof problem?.code !== 'string' || !problem.message) return unreachable();
  // A wrong token or a used link says nothing of the session that the browser already has.
  const isSigningIn = method === 'POST' && address === '/session';
  if (problem.code === 'unauthorized' && !isSigningIn) setSession(null);
  throw new ApiError(problem, response.status);
}

export const post = <Answer>(address: string, body?: unknown) => call<Answer>('POST', address, body);

/** A link cannot set a header, so it names the language itself. */
export const fileLink = (address: string, query?: Query) =>
  `api${withQuery(address, { ...query, language: preferences.language })}`;

export function setSession(session: Session | null): void {
  queries.setQueryData(['session'], session);
  if (!session) queries.removeQueries({ queryKey: ['read'] });
}

export const SessionContext = createContext<Session | undefined>(undefined);
export const useSession = () => useContext(SessionContext) as Session;

/** Reads again whatever is on screen. */
export const refresh = () => queries.invalidateQueries({ queryKey: ['read'] });

/** A slow list must not keep a dialog open. */
const SETTLING_MS = 2000;

/** Something that changes the server. It cannot be done again until the page shows what came of it. */
export function useAction<Input = void>(act: (input: Input) => Promise<unknown>, onDone?: () => void) {
  // State would change only at the next render, which a second press can beat.
  const isBusy = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: act,
    onSuccess: () => Promise.race([refresh(), new Promise((resolve) => setTimeout(resolve, SETTLING_MS))]),
    onError: () => void refresh(),
    onSettled: () => void (isBusy.current = false),
  });
  function run(input: Input): void {
    if (isBusy.current) return;
    isBusy.current = true;
    mutate(input, { onSuccess: onDone });
  }
  return { run, isPending, error };
}
