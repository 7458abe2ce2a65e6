import { useState } from 'react';
import type { Run } from '../answers.ts';
import { post } from '../api.ts';
import { useFlows } from '../data.ts';
import { usePages } from '../reading.ts';
import { href, path } from '../router.ts';
import { ActionForm, Field, TimeField, type Values } from '../ui/forms.tsx';
import { Empty, Notice, Section, Span, Time } from '../ui/layout.tsx';
import { PagedList } from '../ui/loading.tsx';
import { t } from '../words.ts';
import { useWork } from '../work.ts';
import { RunBadge } from './differences.tsx';
import { ForFlow } from './for-flow.tsx';
import { StopButton, TaskFailure, readingText } from './progress.tsx';

const PERIODS = ['24h', '7d', '30d', 'all', 'other'] as const;
const LISTING = 'sources:\n  shop:\n    list:\n      http:\n        url: https://…?from={from}&to={to}';

function NewRun({ flow }: { flow: string }) {
  const [period, setPeriod] = useState('24h');
  const task = useWork(flow).work?.reconcile;
  const start = (times: Values) =>
    post(path`/flows/${flow}/reconcile`, { all: { all: true }, other: times }[period] ?? { from: period });
  if (task?.state === 'running') {
    return (
      <Notice
        tone="busy"
        title={task.progress ? readingText(task.progress) : t('console.comparing')}
        actions={<StopButton flow={flow} only="comparing" />}
      >
        {t('console.runsInServer')}
      </Notice>
    );
  }
  return (
    <div className="card stack">
      <ActionForm submit={t('reconcile.compareNow')} act={start}>
        <div className="columns thirds">
          <Field label={t('console.period')}>
            <select value={period} onChange={({ target }) => setPeriod(target.value)}>
              {PERIODS.map((value) => (
                <option key={value} value={value}>
                  {t(`period.${value}`)}
                </option>
              ))}
            </select>
          </Field>
          {period === 'other' && <TimeField label={t('console.from')} name="from" required />}
          {period === 'other' && <TimeField label={t('console.to')} name="to" />}
        </div>
        <p className="muted">{t('reconcile.writesNothing')}</p>
      </ActionForm>
      <TaskFailure task={task} />
    </div>
  );
}

function Runs({ flow }: { flow: string }) {
  const canList = useFlows().data?.items.find(({ name }) => name === flow)?.canListSource ?? true;
  const runs = usePages<Run>(path`/flows/${flow}/reconciliations`, { limit: 20 });
  const empty = canList ? (
    <Empty icon="compare" title={t('reconcile.neverReconciled')}>
      {t('reconcile.whyReconcile')}
    </Empty>
  ) : (
    <Empty icon="compare" title={t('reconcile.neverReconciled')} example={LISTING}>
      {t('reconcile.howToList')}
    </Empty>
  );
  return (
    <Section title={t('reconcile.pastComparisons')}>
      <PagedList
        from={runs}
        empty={empty}
        row={(run) => (
          <li key={run.id} className="spread">
            <span className="cluster">
              <a href={href(path`/reconcile/${flow}/${run.id}`)}>
                <Span window={run.window} />
              </a>
              <RunBadge run={run} />
            </span>
            <small className="muted">
              {t('reconcile.matchedCount', { n: run.counts.matched })} ·{' '}
              {run.who === 'schedule' ? t('reconcile.scheduled') : run.who} · <Time at={run.endedAt} />
            </small>
          </li>
        )}
      />
    </Section>
  );
}

export function ReconcilePage({ flow }: { flow: string | undefined }) {
  return (
    <ForFlow section="reconcile" flow={flow} title={t('console.reconcile')} lead={t('reconcile.lead')}>
      {(name) => (
        <>
          <NewRun flow={name} />
          <Runs flow={name} />
        </>
      )}
    </ForFlow>
  );
}
