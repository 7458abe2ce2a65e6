import type { FlowStatus, Incident, Proposal } from '../answers.ts';
import { call, fileLink, post, useSession } from '../api.ts';
import { useOnce, usePages } from '../reading.ts';
import { go, href, path, withQuery } from '../router.ts';
import { ActionForm, Check, Field, TimeField, type Values } from '../ui/forms.tsx';
import { Notice, Prose, Section, Span, Time } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loading.tsx';
import { t } from '../words.ts';
import { useWork } from '../work.ts';
import { ForFlow } from './for-flow.tsx';
import { IncidentBadge, STEPS } from './incident.tsx';
import { TaskFailure } from './progress.tsx';

const DAY_MS = 86_400_000;

function StartForm({ proposal, openLetters }: { proposal: Proposal; openLetters: number }) {
  const { flow, owner, window, evidence, hook, idempotency } = proposal;
  const { name } = useSession();
  async function start({ enableHook, ...values }: Values) {
    await post(path`/flows/${flow}/recover`, { ...values, incident: null, enableHook: Boolean(enableHook) });
    const [newest] = (await call<{ items: Incident[] }>('GET', withQuery('/incidents', { flow, limit: 1 }))).items;
    if (newest) go(path`/recover/${flow}/${newest.id}`);
  }
  return (
    <ActionForm submit={t('recover.startRecovery')} act={start}>
      {window ? (
        <ul className="bullets">
          {evidence.map((line) => (
            <li key={line}>
              <Prose>{line}</Prose>
            </li>
          ))}
        </ul>
      ) : (
        <p className="muted">{t('recover.noTroubleOnRecord')}</p>
      )}
      <div className="columns">
        <TimeField label={t('console.from')} name="from" at={window?.from ?? Date.now() - DAY_MS} required />
        {/* Left empty: the end that was proposed is in the past by the time the button is pressed. */}
        <TimeField label={t('recover.toOrNow')} name="to" />
      </div>
      <Field label={t('recover.owner')} hint={t('recover.ownerHint')}>
        <input name="owner" required defaultValue={owner ?? (name === 'admin' ? '' : name)} />
      </Field>
      {hook && (
        <Check name="enableHook" defaultChecked>
          {t('recover.enableHook')} <Prose>{hook.detail}</Prose>
        </Check>
      )}
      {idempotency === 'none' && (
        <Notice title={t('recover.notSafeFromRepeats')}>{t('recover.stopsAtStepThree')}</Notice>
      )}
      <p className="muted">
        {openLetters === 0 ? t('recover.replaysMissing') : t('recover.replaysLetters', { n: openLetters })}
      </p>
    </ActionForm>
  );
}

function Start({ flow, openLetters }: { flow: string; openLetters: number }) {
  return (
    <div className="columns wide">
      <Section title={t('recover.when')}>
        <div className="card stack">
          <Loaded from={useOnce<Proposal>(path`/flows/${flow}/proposal`)}>
            {(proposal) => <StartForm proposal={proposal} openLetters={openLetters} />}
          </Loaded>
          <TaskFailure task={useWork(flow).work?.recover} />
        </div>
      </Section>
      <Section
        title={t('recover.sixSteps')}
        actions={<a href={fileLink(path`/flows/${flow}/runbook`)}>{t('recover.downloadRunbook')}</a>}
      >
        <ol className="card steps">
          {STEPS.map((name, at) => (
            <li key={name} className="plain">
              <span className="disc">{at + 1}</span>
              <div>
                <strong>{t(`step.${name}`)}</strong>
                <p className="muted">{t(`stepPurpose.${name}`)}</p>
              </div>
            </li>
          ))}
        </ol>
      </Section>
    </div>
  );
}

function Recover({ flow, status }: { flow: string; status: FlowStatus }) {
  const linkTo = ({ id }: Incident) => href(path`/recover/${flow}/${id}`);
  const incidents = usePages<Incident>('/incidents', { flow, limit: 10 });
  const row = (incident: Incident) => (
    <li key={incident.id} className="spread">
      <span className="cluster">
        <a href={linkTo(incident)}>
          <Span window={incident.window} />
        </a>
        <IncidentBadge incident={incident} />
      </span>
      <small className="muted">
        {incident.owner} · <Time at={incident.openedAt} />
      </small>
    </li>
  );
  return (
    <Loaded from={{ data: incidents.items, error: incidents.error }}>
      {([newest]) => (
        <>
          {newest?.state === 'open' ? (
            <Notice
              tone="busy"
              title={t('console.incidentIsOpen')}
              actions={
                <a className="button primary" href={linkTo(newest)}>
                  {t('console.continueRecovery')}
                </a>
              }
            >
              {t('recover.heldUntilEnded')}
            </Notice>
          ) : (
            <Start flow={flow} openLetters={status.openLetters} />
          )}
          {newest && (
            <Section title={t('recover.incidents')}>
              <PagedList from={incidents} empty={null} row={row} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

export function RecoverPage({ flow }: { flow: string | undefined }) {
  return (
    <ForFlow section="recover" flow={flow} title={t('console.recover')} lead={t('recover.lead')}>
      {(name, status) => <Recover flow={name} status={status} />}
    </ForFlow>
  );
}
