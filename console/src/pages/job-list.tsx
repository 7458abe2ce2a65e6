import type { FlowStatus, JobSummary } from '../answers.ts';
import { refresh } from '../api.ts';
import { href, path, useRoute } from '../router.ts';
import { Field, TimeField, withValues } from '../ui/forms.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, Time, type Tone } from '../ui/layout.tsx';
import { moment, named, t } from '../words.ts';

export const STATE_TONES: Record<JobSummary['state'], Tone> = {
  waiting: 'plain',
  running: 'busy',
  awaiting: 'busy',
  done: 'good',
  dead: 'bad',
  filtered: 'plain',
  superseded: 'plain',
  conflict: 'warning',
  duplicate: 'plain',
};

export function JobBadges({ job: { state, letter, doubt, isEdited } }: { job: JobSummary }) {
  return (
    <span className="cluster badges">
      {letter === 'discarded' ? (
        <Badge>{t('letter.discarded')}</Badge>
      ) : (
        <Badge tone={STATE_TONES[state]}>{t(`state.${state}`)}</Badge>
      )}
      {(letter === 'replayed' || letter === 'resolved') && <Badge>{t(`letter.${letter}`)}</Badge>}
      {doubt && <Badge tone="warning">{t('console.inDoubt')}</Badge>}
      {isEdited && <Badge>{t('flows.edited')}</Badge>}
    </span>
  );
}

export function JobRow(props: { job: JobSummary; holds?: FlowStatus['holds']; namesFlow?: boolean }) {
  const { job, holds = [], namesFlow } = props;
  const { state, reason, nextAt } = job;
  const waitsFor = state === 'waiting' ? holds.map(({ name }) => named('hold', name)) : [];
  const isDueLater = waitsFor.length === 0 && nextAt !== null && nextAt > Date.now();
  // A letter keeps its reason after it has been delivered, where it would read as today's trouble.
  const isPast = state === 'done' && job.letter !== null;
  const reasons = [...waitsFor, !isPast && reason, isDueLater && t('flows.dueAt', { time: moment(nextAt, true) })];
  return (
    <li className="job-row">
      <a className="key" href={href(path`/jobs/${job.id}`)}>
        {job.key || t('console.noKey')}
      </a>
      <JobBadges job={job} />
      <span className="muted reason">{reasons.filter(Boolean).join(' · ')}</span>
      <small className="muted">
        {namesFlow && `${job.flow} · `}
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

/** The same search again changes no address, so nothing else would run it. */
export function search(address: string): void {
  if (address === location.hash) void refresh();
  else location.assign(address);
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
      onSubmit={withValues((values) => search(changed({ ...cleared, ...values })))}
    >
      <div className="search-line">
        <input
          key={text}
          type="search"
          name="text"
          defaultValue={text}
          aria-label={t('flows.search')}
          placeholder={t('flows.searchHint')}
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
        <button aria-label={t('flows.search')}>
          <Icon name="search" />
        </button>
      </div>
      <details open={Boolean(key ?? from ?? to)}>
        <summary>{t('flows.byKeyOrTime')}</summary>
        <div className="columns" key={[key, from, to].join()}>
          <Field label={t('flows.key')}>
            <input name="key" defaultValue={key} autoCapitalize="off" />
          </Field>
          <TimeField label={t('console.from')} name="from" at={from} />
          <TimeField label={t('console.to')} name="to" at={to} isInclusive />
        </div>
      </details>
    </form>
  );
}
