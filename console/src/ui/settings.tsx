import { call, setSession, useAction, useSession } from '../api.ts';
import { type Preferences, prefer, usePreferences } from '../preferences.ts';
import { t } from '../words/index.ts';
import { Field } from './forms.tsx';
import { Icon } from './icon.tsx';
import { Failure } from './loading.tsx';

function Choice({ name, label, options }: { name: keyof Preferences; label: string; options: Record<string, string> }) {
  return (
    <Field label={label}>
      <select value={usePreferences()[name]} onChange={({ target }) => prefer({ [name]: target.value })}>
        {Object.entries(options).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export const LanguageChoice = () => (
  <Choice name="language" label={t('Language')} options={{ en: 'English', es: 'Español' }} />
);

export function AccountMenu() {
  const { name, role, version } = useSession();
  const signOut = useAction(() => call('DELETE', '/session').then(() => setSession(null)));
  return (
    <>
      <button className="account" popoverTarget="account" aria-label={t('Settings for {name}', { name })}>
        <Icon name="person" />
        <span>{name}</span>
      </button>
      <div id="account" popover="auto" className="card">
        <div className="stack">
          <p>
            <strong>{name}</strong>{' '}
            <span className="muted">{role === 'operator' ? t('Operator') : t('Read-only')}</span>
          </p>
          <LanguageChoice />
          <Choice
            name="theme"
            label={t('Theme')}
            options={{ auto: t('Automatic'), light: t('Light'), dark: t('Dark') }}
          />
          <Failure error={signOut.error} />
          <button onClick={() => signOut.mutate()}>{t('Sign out')}</button>
          <small className="muted">Refloat {version}</small>
        </div>
      </div>
    </>
  );
}
