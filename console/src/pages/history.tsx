import type { HistoryEntry } from '../answers.ts';
import { usePages } from '../reading.ts';
import { href, path } from '../router.ts';
import { Section, Time } from '../ui/layout.tsx';
import { PagedList } from '../ui/loading.tsx';
import { named, t } from '../words.ts';

function Touched({ entry: { flow, job, count, keys } }: { entry: HistoryEntry }) {
  if (job === null) return null;
  if (count === 1)
    return (
      <a className="key" href={href(path`/jobs/${job}`)}>
        {keys[0] || t('flows.job', { id: String(job) })}
      </a>
    );
  const shown = keys.filter(Boolean);
  return (
    <>
      <span>{t('flows.jobCount', { n: count })}</span>
      {shown.map((key) => (
        <a key={key} className="key" href={href(path`/flows/${flow}`, { key })}>
          {key}
        </a>
      ))}
      {shown.length > 0 && count > shown.length && <span>…</span>}
    </>
  );
}

function Row({ entry }: { entry: HistoryEntry }) {
  return (
    <li className="spread">
      <span className="cluster">
        <strong>{named('action', entry.action)}</strong>
        <Touched entry={entry} />
        {entry.note && <span className="muted">{entry.note}</span>}
      </span>
      <small className="muted">
        {entry.who} · <Time at={entry.at} />
      </small>
    </li>
  );
}

export function History({ flow }: { flow: string }) {
  const entries = usePages<HistoryEntry>(path`/flows/${flow}/history`, { limit: 10, grouped: true });
  const empty = <p className="muted">{t('flows.whatHistoryHolds')}</p>;
  return (
    <Section title={t('console.history')}>
      <PagedList from={entries} empty={empty} row={(entry) => <Row key={entry.id} entry={entry} />} />
    </Section>
  );
}
