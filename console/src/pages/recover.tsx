import type { FlowStatus } from '../../../src/engine/status.ts';
import type { Incident, Proposal } from '../../../src/recovery/types.ts';
import { call, post, useApi, usePages, useSession } from '../api.ts';
import { LIVE_MS } from '../data.ts';
import { go, href, path, withQuery } from '../router.ts';
import { ActionForm, Check, Field, TimeField, type Values } from '../ui/forms.tsx';
import { Notice, Prose, Section, Span, Time } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loading.tsx';
import { t } from '../words/index.ts';
import { STEPS } from '../words/names.ts';
import { useWork } from '../work.ts';
import { ForFlow } from './for-flow.tsx';
import { IncidentBadge } from './incident.tsx';
import { TaskFailure } from './progress.tsx';

const DAY_MS = 86_400_000;

function StartForm({ proposal, openLetters }: { proposal: Proposal; openLetters: number }) {
  const { flow, owner, window, evidence, hook, idempotency } = proposal;
  const { name } = useSession();
  async function start({ enableHook, ...values }: Values) {
    await post(path`/flows/${flow}/recover`, { ...values, enableHook: Boolean(enableHook) });
    const [newest] = (await call<{ items: Incident[] }>('GET', withQuery('/incidents', { flow, limit: 1 }))).items;
    if (newest) go(path`/recover/${flow}/${newest.id}`);
  }
  return (
    <ActionForm submit={t('Start the recovery')} act={start}>
      {window ? (
        <ul className="bullets">
          {evidence.map((line) => (
            <li key={line}>
              <Prose>{line}</Prose>
            </li>
          ))}
        </ul>
      ) : (
        <p className="muted">{t('No trouble is on record for this flow. Choose the period that you doubt.')}</p>
      )}
      <div className="columns">
        <TimeField label={t('From')} name="from" at={window?.from ?? Date.now() - DAY_MS} required />
        <TimeField label={t('To (now, if empty)')} name="to" at={hook ? undefined : window?.to} />
      </div>
      <Field label={t('Who answers for it')} hint={t('A person, not a department. The name goes into the report.')}>
        <input name="owner" required defaultValue={owner ?? (name === 'admin' ? '' : name)} />
      </Field>
      {hook && (
        <Check name="enableHook" defaultChecked>
          {t("Turn the sender's webhook on again.")} <Prose>{hook.detail}</Prose>
        </Check>
      )}
      {idempotency === 'none' && (
        <Notice title={t('This destination is not safe from repeats')}>
          {t('The recovery will stop at step 3, and say how to fix that.')}
        </Notice>
      )}
      <p className="muted">
        {openLetters === 0
          ? t('It replays whatever reconciling finds missing.')
          : t(
              'It replays up to {n} dead letter, and whatever reconciling finds missing.|It replays up to {n} dead letters, and whatever reconciling finds missing.',
              { n: openLetters },
            )}
      </p>
    </ActionForm>
  );
}

function Start({ flow, openLetters }: { flow: string; openLetters: number }) {
  return (
    <div className="columns wide">
      <Section title={t('When did it go wrong?')}>
        <div className="card stack">
          <Loaded from={useApi<Proposal>(path`/flows/${flow}/proposal`)}>
            {(proposal) => <StartForm proposal={proposal} openLetters={openLetters} />}
          </Loaded>
          <TaskFailure task={useWork(flow).work?.recover} />
        </div>
      </Section>
      <Section
        title={t('The six steps')}
        actions={<a href={`api${path`/flows/${flow}/runbook`}`}>{t('Download the runbook')}</a>}
      >
        <ol className="card steps">
          {STEPS.map(([title, purpose], at) => (
            <li key={title} className="plain">
              <span className="disc">{at + 1}</span>
              <div>
                <strong>{t(title)}</strong>
                <p className="muted">{t(purpose)}</p>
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
  const incidents = usePages<Incident>('/incidents', { flow, limit: 10 }, LIVE_MS);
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
              title={t('An incident is open')}
              actions={
                <a className="button primary" href={linkTo(newest)}>
                  {t('Continue the recovery')}
                </a>
              }
            >
              {t('Delivery is held until it is closed or abandoned.')}
            </Notice>
          ) : (
            <Start flow={flow} openLetters={status.openLetters} />
          )}
          {newest && (
            <Section title={t('Incidents')}>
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
    <ForFlow
      section="recover"
      flow={flow}
      title={t('Recover')}
      lead={t('After an outage: find what is missing, send it once, and prove it by counting.')}
    >
      {(name, status) => <Recover flow={name} status={status} />}
    </ForFlow>
  );
}
