import { call, refresh, setSession, useAction, useSession } from '../api.ts';
import { type Preferences, prefer, usePreferences } from '../preferences.ts';
import { t } from '../words.ts';
import { Field } from './forms.tsx';
import { Icon } from './icon.tsx';
import { Failure } from './loading.tsx';

function Choice({ name, label, options }: { name: keyof Preferences; label: string; options: Record<string, string> }) {
  function choose(value: string) {
    prefer({ [name]: value });
    // The server words its own answers.
    if (name === 'language') void refresh();
  }
  return (
    <Field label={label}>
      <select value={usePreferences()[name]} onChange={({ target }) => choose(target.value)}>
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
  <Choice name="language" label={t('console.language')} options={{ en: 'English', es: 'Español' }} />
);

export function AccountMenu() {
  const { name, role, version } = useSession();
  const signOut = useAction(() => call('DELETE', '/session').then(() => setSession(null)));
  return (
    <>
      <button className="account" popoverTarget="account" aria-label={t('console.settingsFor', { name })}>
        <Icon name="person" />
        <span>{name}</span>
      </button>
      <div id="account" popover="auto" className="card">
        <div className="stack">
          <p>
            <strong>{name}</strong>{' '}
            <span className="muted">{role === 'operator' ? t('console.operator') : t('console.readOnly')}</span>
          </p>
          <LanguageChoice />
          <Choice
            name="theme"
            label={t('console.theme')}
            options={{ auto: t('console.automatic'), light: t('console.light'), dark: t('console.dark') }}
          />
          <Failure error={signOut.error} />
          <button onClick={() => signOut.run()}>{t('console.signOut')}</button>
          <small className="muted">Refloat {version}</small>
        </div>
      </div>
    </>
  );
}
