import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Session } from '../../../src/server/admin/sign-in.ts';
import { ApiError, post, setSession } from '../api.ts';
import logo from '../logo.svg';
import { href } from '../router.ts';
import { Field, type Values, withValues } from '../ui/forms.tsx';
import { useTitle } from '../ui/layout.tsx';
import { Failure } from '../ui/loading.tsx';
import { LanguageChoice } from '../ui/settings.tsx';
import { t } from '../words/index.ts';

function explained(error: Error | null, byLink: boolean): Error | null {
  const code = error instanceof ApiError && error.problem.code;
  if (code === 'too_many_guesses') return new Error(t('Too many wrong tokens. Wait a minute.'));
  if (code !== 'unauthorized') return error;
  return new Error(byLink ? t('That link has been used, or has expired.') : t('That token is not valid.'));
}

export function SignInPage({ link }: { link: string | undefined }) {
  useTitle(t('Sign in'));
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
        <h1>{t('Sign in to Refloat')}</h1>
        <Field
          label={t('Token')}
          hint={t('Your own token, or REFLOAT_ADMIN_TOKEN from the .env file beside refloat.yml.')}
        >
          <input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        <Failure error={explained(error, Boolean(variables?.link))} />
        <button className="primary" aria-busy={isPending}>
          {t('Sign in')}
        </button>
      </form>
      <LanguageChoice />
    </main>
  );
}
