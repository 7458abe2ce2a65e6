import type { JobSummary } from '../../../src/store/ops/search.ts';
import { href, path, useRoute } from '../router.ts';
import { Field, TimeField, withValues } from '../ui/forms.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, Time } from '../ui/layout.tsx';
import { t, why } from '../words/index.ts';
import { LETTERS, STATES } from '../words/names.ts';

export function JobBadges({ job: { state, letter, doubt, isEdited } }: { job: JobSummary }) {
  const [name, tone] = letter === 'discarded' ? ([LETTERS[letter], 'plain'] as const) : STATES[state];
  return (
    <span className="cluster badges">
      <Badge tone={tone}>{t(name)}</Badge>
      {(letter === 'replayed' || letter === 'resolved') && <Badge>{t(LETTERS[letter])}</Badge>}
      {doubt && <Badge tone="warning">{t('In doubt')}</Badge>}
      {isEdited && <Badge>{t('Edited')}</Badge>}
    </span>
  );
}

export function JobRow({ job }: { job: JobSummary }) {
  return (
    <li className="job-row">
      <a className="key" href={href(path`/jobs/${job.id}`)}>
        {job.key || t('No key')}
      </a>
      <JobBadges job={job} />
      <span className="muted reason">{why(job.reason)}</span>
      <small className="muted">
        <Time at={job.receivedAt} seconds />
      </small>
    </li>
  );
}

/** The part of the address that narrows a list of jobs. */
export function useSearch() {
  const { text, key, from, to } = useRoute().query;
  return { text, key, from, to };
}

/** `choice` is a select that the list adds, named as its query is. */
export function SearchForm({ choice }: { choice: [name: string, label: string, options: [string, string][]] }) {
  const { query, changed } = useRoute();
  const { text, key, from, to } = useSearch();
  const [name, label, options] = choice;
  const cleared = { text: '', key: '', from: '', to: '', [name]: '' };
  return (
    <form
      role="search"
      className="search"
      onSubmit={withValues((values) => location.assign(changed({ ...cleared, ...values })))}
    >
      <div className="search-line">
        <input
          key={text}
          type="search"
          name="text"
          defaultValue={text}
          aria-label={t('Search')}
          placeholder={t('Key, reason or payload')}
        />
        <select
          name={name}
          aria-label={label}
          value={query[name] ?? ''}
          onChange={({ target }) => target.form?.requestSubmit()}
        >
          {options.map(([value, title]) => (
            <option key={value} value={value}>
              {title}
            </option>
          ))}
        </select>
        <button aria-label={t('Search')}>
          <Icon name="search" />
        </button>
      </div>
      <details open={Boolean(key ?? from ?? to)}>
        <summary>{t('By exact key or time')}</summary>
        <div className="columns" key={[key, from, to].join()}>
          <Field label={t('Key')}>
            <input name="key" defaultValue={key} autoCapitalize="off" />
          </Field>
          <TimeField label={t('From')} name="from" at={from} />
          <TimeField label={t('To')} name="to" at={to} />
        </div>
      </details>
    </form>
  );
}
