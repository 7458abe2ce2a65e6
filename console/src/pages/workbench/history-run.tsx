import { useMutation } from '@tanstack/react-query';
import type { Bench, Draft, HistoryTrial, Trial } from '../../answers.ts';
import { post } from '../../api.ts';
import { path, useRoute } from '../../router.ts';
import { Act } from '../../ui/forms.tsx';
import { Badge, Notice, Prose, Section } from '../../ui/layout.tsx';
import { Failure } from '../../ui/loading.tsx';
import { t } from '../../words.ts';
import { TriedCard } from './outcome.tsx';

const LAST = 200;
const LISTED = 10;

function Changes({ trial: { summary, changed, same, items } }: { trial: HistoryTrial }) {
  const { changed: addressWith } = useRoute();
  const absent = t('workbench.absent');
  return (
    <>
      <Notice
        tone={changed > 0 ? 'warning' : same > 0 ? 'good' : 'plain'}
        title={t('workbench.wouldChange', { n: changed })}
      >
        <Prose>{summary}</Prose>
      </Notice>
      {items.length > 0 && (
        <ul className="card rows">
          {items.slice(0, LISTED).map(({ job, storedKey, key, changes, fields, error }) => (
            <li key={job} className="stack tight">
              <div className="cluster">
                <a className="key" href={addressWith({ job })}>
                  {storedKey ?? t('console.noKey')}
                </a>
                {changes.map((change) => (
                  <Badge key={change} tone={change === 'fails' ? 'bad' : 'warning'}>
                    {t(`change.${change}`)}
                  </Badge>
                ))}
              </div>
              {changes.includes('rekeyed') && <code>{`${storedKey} → ${key}`}</code>}
              {fields
                .filter(({ before, after }) => before !== after)
                .map(({ field, before, after }) => (
                  <code key={field}>{`${field && `${field}: `}${before ?? absent} → ${after ?? absent}`}</code>
                ))}
              {error !== null && <Prose>{error}</Prose>}
            </li>
          ))}
        </ul>
      )}
      {changed > LISTED && <p className="muted">{t('workbench.more', { n: changed - LISTED })}</p>}
    </>
  );
}

function KeptOutcome({ trial: { ready, filtered, failed, items } }: { trial: Trial }) {
  const failures = items.filter(({ error }) => error !== null).slice(0, LISTED);
  return (
    <>
      <Notice tone={failed > 0 ? 'bad' : 'good'} title={t('workbench.keptOutcome', { ready, filtered, failed })} />
      {failures.map((item, at) => (
        <TriedCard key={at} item={item} title={item.place} />
      ))}
    </>
  );
}

/** Its parent starts it afresh for each draft, so that an outcome never stands beside a draft that it is not of. */
export function HistoryRun({
  bench,
  to,
  draft,
  kept,
}: {
  bench: Bench;
  to: string | undefined;
  draft: Draft;
  kept: number;
}) {
  const { flow, source, isNew } = bench;
  const history = useMutation({
    mutationFn: () => post<HistoryTrial>(path`/flows/${flow}/try-history`, { last: LAST, draft }),
  });
  const keptRun = useMutation({
    mutationFn: () => post<Trial>('/workbench/try-kept', { ...(isNew ? { source, to } : { flow }), draft }),
  });
  if (isNew && kept === 0) return null;
  return (
    <Section title={t('workbench.history')}>
      <div className="cluster">
        {!isNew && (
          <Act aria-busy={history.isPending} onClick={() => history.isPending || history.mutate()}>
            {t('workbench.runLast', { n: LAST })}
          </Act>
        )}
        {kept > 0 && (
          <Act aria-busy={keptRun.isPending} onClick={() => keptRun.isPending || keptRun.mutate()}>
            {t('workbench.runKept', { n: kept })}
          </Act>
        )}
      </div>
      <Failure error={history.error ?? keptRun.error} />
      {history.data && <Changes trial={history.data} />}
      {keptRun.data && <KeptOutcome trial={keptRun.data} />}
    </Section>
  );
}
