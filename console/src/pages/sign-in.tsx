import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Session } from '../answers.ts';
import { ApiError, isPassing, post, queries, setSession } from '../api.ts';
import logo from '../logo.svg';
import { LIVE_MS } from '../reading.ts';
import { href } from '../router.ts';
import { Field, type Values, withValues } from '../ui/forms.tsx';
import { useTitle } from '../ui/layout.tsx';
import { Failure } from '../ui/loading.tsx';
import { LanguageChoice } from '../ui/settings.tsx';
import { t } from '../words.ts';

function explained(error: Error | null, byLink: boolean): Error | null {
  const code = error instanceof ApiError && error.problem.code;
  if (code === 'too_many_guesses') return new Error(t('console.tooManyGuesses'));
  if (code !== 'unauthorized') return error;
  return new Error(byLink ? t('console.linkUsed') : t('console.wrongToken'));
}

/** Until the server says whether there is a session. */
export function WaitingPage({ error }: { error: Error | null }) {
  // A token needs no store, unlike a session that this process has not seen before.
  const isStoreDown = error instanceof ApiError && error.status === 503;
  function signInByToken() {
    void queries.cancelQueries({ queryKey: ['session'] }).then(() => setSession(null));
    if (location.hash.startsWith(href('/sign-in'))) location.replace(href('/'));
  }
  return (
    <main className="sign-in">
      <div className="card stack">
        <img src={logo} alt="" width="44" height="44" />
        <h1>Refloat</h1>
        <Failure error={error} />
        <p className="muted">{error ? t('console.tryingAgain') : t('console.loading')}</p>
        {isStoreDown && <button onClick={signInByToken}>{t('console.signInMeanwhile')}</button>}
      </div>
    </main>
  );
}

export function SignInPage({ link }: { link: string | undefined }) {
  useTitle(t('console.signIn'));
  const { mutate, error, failureReason, isPending, variables } = useMutation({
    mutationFn: (credential: Values) => post<Session>('/session', credential),
    // A link cannot be typed again.
    retry: (_count, failure) => Boolean(link) && isPassing(failure),
    retryDelay: LIVE_MS,
    onSuccess: setSession,
    onSettled: (_session, _error, credential) => credential.link && location.replace(href('/')),
  });
  useEffect(() => void (link && mutate({ link })), [link, mutate]);

  if (link) return <WaitingPage error={isPassing(failureReason) ? failureReason : null} />;
  return (
    <main className="sign-in">
      <form className="card stack" onSubmit={withValues((values) => isPending || mutate(values))}>
        <img src={logo} alt="" width="44" height="44" />
        <h1>{t('console.signInToRefloat')}</h1>
        <Field label={t('console.token')} hint={t('console.whichToken')}>
          <input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        <Failure error={explained(error, Boolean(variables?.link))} />
        <button className="primary" aria-busy={isPending}>
          {t('console.signIn')}
        </button>
      </form>
      <LanguageChoice />
    </main>
  );
}
