import type { ReactNode } from 'react';
import type { FlowWork, Incident, IncidentStep } from '../answers.ts';
import { fileLink, post } from '../api.ts';
import { useVerdict } from '../data.ts';
import { preferences } from '../preferences.ts';
import { LIVE_MS, useApi, WORKING_MS } from '../reading.ts';
import { href, path } from '../router.ts';
import { ActionForm, Ask, Field, type Values } from '../ui/forms.tsx';
import { Icon } from '../ui/icon.tsx';
import { Badge, Notice, Page, Prose, Section, Span, Time, type Tone } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { periodInZone, t } from '../words.ts';
import { useWork } from '../work.ts';
import { Differences, RunCounts, hasDifferences } from './differences.tsx';
import { FindingList } from './findings.tsx';
import { AcceptDuplicates } from './letter-actions.tsx';
import { ReplayProgress, StopButton, Stopped, TaskFailure, readingText } from './progress.tsx';

export const STEPS = ['hold', 'window', 'repeats', 'reconcile', 'replay', 'count'] as const;
const INCIDENT_TONES = { open: 'warning', closed: 'good', abandoned: 'plain' } as const;
const STEP_TONES: Record<IncidentStep['state'], Tone> = {
  todo: 'plain',
  running: 'busy',
  done: 'good',
  stopped: 'warning',
};

export function IncidentBadge({ incident }: { incident: Incident }) {
  return <Badge tone={INCIDENT_TONES[incident.state]}>{t(`incidentState.${incident.state}`)}</Badge>;
}

function Steps({ incident, work }: { incident: Incident; work: FlowWork | undefined }) {
  const { steps, before, flow, window, replay } = incident;
  const reading = work?.recover?.progress;
  return (
    <ol className="card steps">
      {STEPS.map((name, at) => {
        const step = steps[at];
        const state = step?.state ?? 'todo';
        const hasFigures = name === 'replay' && replay && replay.total > 0;
        let text: ReactNode = t(`stepPurpose.${name}`);
        if (state === 'running' && reading) text = readingText(reading);
        // The server's summary names the config's zone, and this page is in the browser's.
        else if (name === 'window' && state === 'done') text = periodInZone(window.from, window.to);
        else if (step?.summary && !(hasFigures && state === 'done')) text = <Prose>{step.summary}</Prose>;
        return (
          <li
            key={name}
            className={STEP_TONES[state]}
            aria-current={state === 'running' || state === 'stopped' ? 'step' : undefined}
          >
            <span className="disc">{state === 'done' ? <Icon name="check" /> : at + 1}</span>
            <div className="stack tight">
              <div>
                <strong>{t(`step.${name}`)}</strong>
                {state === 'done' && <span className="unseen">{t('console.done')}</span>}
                <p className="muted">
                  {text}{' '}
                  {name === 'reconcile' && before && (
                    <a href={href(path`/reconcile/${flow}/${before.id}`)}>{t('console.seeDifferences')}</a>
                  )}
                </p>
              </div>
              {hasFigures && <ReplayProgress replay={replay} />}
            </div>
          </li>
        );
      })}
    </ol>
  );
}

function CarryOn({ incident: { id, flow, stop, replay } }: { incident: Incident }) {
  const carryOn = ({ acceptDuplicates, checked }: Values) =>
    post(path`/flows/${flow}/recover`, { incident: id, checked, acceptDuplicates: Boolean(acceptDuplicates) });
  return (
    <ActionForm submit={t('recover.carryOn')} act={carryOn}>
      {stop ? <Stopped stop={stop} /> : <Notice title={t('recover.interrupted')} />}
      {(stop?.code === 'in-doubt' || stop?.code === 'differences') && (
        <a href={href(path`/dead/${flow}`)}>{t('console.reviewDeadLetters')}</a>
      )}
      {(Boolean(replay?.inDoubt) || stop?.code === 'in-doubt' || stop?.code === 'empty-destination') && (
        <AcceptDuplicates />
      )}
      {stop?.code === 'unverified' && (
        <Field label={t('recover.whatYouCounted')}>
          <input name="checked" required />
        </Field>
      )}
    </ActionForm>
  );
}

function Abandon({ incident: { id, flow } }: { incident: Incident }) {
  return (
    <Ask label={t('recover.abandon')} title={t('recover.askAbandon')}>
      {(close) => (
        <ActionForm
          submit={t('recover.abandon')}
          isDangerous
          onClose={close}
          act={(values) => post(path`/flows/${flow}/abandon`, { ...values, incident: id })}
        >
          <p>{t('recover.whatAbandoningDoes')}</p>
          <Field label={t('console.reason')}>
            <input name="reason" required />
          </Field>
        </ActionForm>
      )}
    </Ask>
  );
}

function Ending({ incident: { id, closed } }: { incident: Incident }) {
  const theme = preferences.theme === 'auto' ? undefined : preferences.theme;
  const report = (format: string) => fileLink(path`/incidents/${id}/report`, { format, theme });
  return (
    <Notice
      tone={closed ? 'good' : 'plain'}
      title={closed ? t('recover.recovered') : t('recover.abandoned')}
      actions={
        <>
          <a className="button primary" href={report('html')} target="_blank">
            {t('recover.openReport')}
          </a>
          <a className="button" href={report('markdown')}>
            Markdown
          </a>
        </>
      }
    >
      {closed && t('recover.allAccountedFor')}
    </Notice>
  );
}

/** A recovery proves its own window. What is still wrong with the flow is for the verdict to say. */
function StillWrong({ flow }: { flow: string }) {
  const findings = useVerdict().data?.findings.filter(({ flows }) => flows?.includes(flow)) ?? [];
  if (findings.length === 0) return null;
  return (
    <Section title={t('console.needsAttention')}>
      <FindingList findings={findings} />
    </Section>
  );
}

function Guided({ incident }: { incident: Incident }) {
  const { flow, owner, state, stop, after, log } = incident;
  const differences = after && hasDifferences(after) && <Differences run={after} />;
  const { work, isRunning, hasLeft } = useWork(flow);
  // A flow that has left the config has no work to ask about, and its incident can only be abandoned.
  const isWaiting = state === 'open' && !isRunning && (work !== undefined || hasLeft);
  const task = state === 'open' ? work?.recover : undefined;
  return (
    <Page
      title={t('recover.recoveryOf', { flow })}
      back={[t('console.recover'), href(path`/recover/${flow}`)]}
      badge={<IncidentBadge incident={incident} />}
      lead={
        <>
          <Span window={incident.window} /> · {t('console.owner', { name: owner })}
        </>
      }
    >
      {state !== 'open' && <Ending incident={incident} />}
      {state !== 'open' && <StillWrong flow={flow} />}
      {state === 'open' && isRunning && (
        <Notice
          tone="busy"
          title={t('recover.working')}
          actions={work?.isBusy && <StopButton flow={flow} only="sending" />}
        >
          {t('console.runsInServer')}
        </Notice>
      )}
      <TaskFailure task={task} />
      {isWaiting && !hasLeft && <CarryOn incident={incident} />}
      {isWaiting && stop?.code === 'differences' && differences}
      <Section title={t('recover.sixSteps')}>
        <Steps incident={incident} work={work} />
      </Section>
      {after && (
        <Section title={t('recover.count')}>
          <div className="card">
            <RunCounts run={after} />
          </div>
        </Section>
      )}
      {state !== 'open' && differences}
      <Section title={t('console.history')}>
        <ul className="card rows">
          {log.map(({ at, who, text }, index) => (
            <li key={index} className="spread finding">
              <Prose>{text}</Prose>
              <small className="muted">
                {who} · <Time at={at} seconds />
              </small>
            </li>
          ))}
        </ul>
      </Section>
      {isWaiting && (
        <div>
          <Abandon incident={incident} />
        </div>
      )}
    </Page>
  );
}

export function IncidentPage({ id }: { id: string }) {
  const pace = ({ state, stop }: Incident) => (state === 'open' && !stop ? WORKING_MS : LIVE_MS);
  return (
    <Loaded from={useApi<Incident>(path`/incidents/${id}`, pace)}>
      {(incident) => <Guided incident={incident} />}
    </Loaded>
  );
}
