import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Session } from '../answers.ts';
import { ApiError, post, setSession } from '../api.ts';
import logo from '../logo.svg';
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

export function SignInPage({ link }: { link: string | undefined }) {
  useTitle(t('console.signIn'));
  const { mutate, error, isPending, variables } = useMutation({
    mutationFn: (credential: Values) => post<Session>('/session', credential),
    onSuccess: setSession,
    onSettled: (_session, _error, credential) => credential.link && location.replace(href('/')),
  });
  useEffect(() => void (link && mutate({ link })), [link, mutate]);

  return (
    <main className="sign-in">
      <form className="card stack" onSubmit={withValues(mutate)}>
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
