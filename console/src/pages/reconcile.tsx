import { useState } from 'react';
import type { Run } from '../../../src/recovery/types.ts';
import { post, usePages } from '../api.ts';
import { CALM_MS, useFlows } from '../data.ts';
import { href, path } from '../router.ts';
import { ActionForm, Field, TimeField, type Values } from '../ui/forms.tsx';
import { Empty, Notice, Section, Span, Time } from '../ui/layout.tsx';
import { PagedList } from '../ui/loading.tsx';
import { type Phrase, t } from '../words/index.ts';
import { useWork } from '../work.ts';
import { RunBadge } from './differences.tsx';
import { ForFlow } from './for-flow.tsx';
import { StopButton, TaskFailure, readingText } from './progress.tsx';

const PERIODS: Record<string, Phrase> = {
  '24h': 'The last 24 hours',
  '7d': 'The last 7 days',
  '30d': 'The last 30 days',
  all: 'Everything',
  other: 'Choose the times',
};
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
        title={task.progress ? readingText(task.progress) : t('Comparing…')}
        actions={<StopButton flow={flow} />}
      >
        {t('This runs in the server, so you can close the page.')}
      </Notice>
    );
  }
  return (
    <div className="card stack">
      <ActionForm submit={t('Compare now')} act={start}>
        <div className="columns thirds">
          <Field label={t('Period')}>
            <select value={period} onChange={({ target }) => setPeriod(target.value)}>
              {Object.entries(PERIODS).map(([value, name]) => (
                <option key={value} value={value}>
                  {t(name)}
                </option>
              ))}
            </select>
          </Field>
          {period === 'other' && <TimeField label={t('From')} name="from" required />}
          {period === 'other' && <TimeField label={t('To')} name="to" />}
        </div>
        <p className="muted">
          {t('Nothing is written to the destination. What is missing becomes a dead letter, for you to replay.')}
        </p>
      </ActionForm>
      <TaskFailure task={task} />
    </div>
  );
}

function Runs({ flow }: { flow: string }) {
  const canList = useFlows().data?.items.find(({ name }) => name === flow)?.canListSource ?? true;
  const runs = usePages<Run>(path`/flows/${flow}/reconciliations`, { limit: 20 }, CALM_MS);
  const empty = canList ? (
    <Empty icon="compare" title={t('Never reconciled')}>
      {t('An event that never arrived leaves no error behind. Comparing the two ends is the only way to find it.')}
    </Empty>
  ) : (
    <Empty icon="compare" title={t('Never reconciled')} example={LISTING}>
      {t('To find events that never arrived, tell Refloat how to list the source:')}
    </Empty>
  );
  return (
    <Section title={t('Past comparisons')}>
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
              {t('{n} matched', { n: run.counts.matched })} · {run.who === 'schedule' ? t('Scheduled') : run.who} ·{' '}
              <Time at={run.endedAt} />
            </small>
          </li>
        )}
      />
    </Section>
  );
}

export function ReconcilePage({ flow }: { flow: string | undefined }) {
  return (
    <ForFlow
      section="reconcile"
      flow={flow}
      title={t('Reconcile')}
      lead={t('Compare what the source has with what the destination has.')}
    >
      {(name) => (
        <>
          <NewRun flow={name} />
          <Runs flow={name} />
        </>
      )}
    </ForFlow>
  );
}
