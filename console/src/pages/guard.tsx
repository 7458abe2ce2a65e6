import type { Finding, GuardStatus, SignalStatus } from '../answers.ts';
import { useGuard } from '../data.ts';
import { Badge, Bar, Empty, Notice, Page, Prose, Section, Time } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { moment, named, number, t } from '../words.ts';

/** The guard has alerts of its own, so the doctor does not report on it. */
export function guardFindings(guard: GuardStatus | null | undefined): Finding[] {
  if (!guard) return [];
  const { at, health, policy, stopped } = guard;
  // A process that only receives has a guard that never runs.
  const failure = policy.problem ?? (at === null ? undefined : health.reason);
  const found = (code: string, severity: Finding['severity'], evidence: string | undefined) =>
    evidence ? [{ code, severity, flow: null, evidence, advice: '' }] : [];
  return [
    ...found('guard-failing', health.ok ? 'warning' : 'critical', failure),
    ...found('guard-stopped', 'warning', stopped.map(({ service }) => service).join(', ')),
  ];
}

function Signal({ signal }: { signal: SignalStatus }) {
  const { name, unit, value, threshold, emergency, pastSince, problem } = signal;
  const scale = Math.max(100, threshold, emergency ?? 0);
  const reading = (amount: number) => `${number(amount)} ${unit.trim()}`;
  const tone = pastSince === null ? 'busy' : 'bad';
  return (
    <div className="card stack tight">
      <div className="spread">
        <h3>{named('signal', name)}</h3>
        <span className={`reading ${tone}`}>{value === null ? '–' : reading(value)}</span>
      </div>
      <Bar
        share={(value ?? 0) / scale}
        tone={tone}
        marks={[threshold, emergency ?? threshold].map((mark) => mark / scale)}
      />
      <small className="muted">
        {t('host.limit', { value: reading(threshold) })}
        {emergency !== null && ` · ${t('host.emergency', { value: reading(emergency) })}`}
        {pastSince !== null && ` · ${t('host.pastLimitSince', { time: moment(pastSince) })}`}
      </small>
      {problem && (
        <small>
          <Prose>{problem}</Prose>
        </small>
      )}
    </div>
  );
}

function Condition({ guard: { health, policy, places, stopped, restoreAt } }: { guard: GuardStatus }) {
  return (
    <>
      {!health.ok && (
        <Notice tone="bad" title={t('host.callingWatchdog')}>
          <Prose>{health.reason ?? ''}</Prose>
        </Notice>
      )}
      {policy.problem && (
        <Notice title={t('host.policyUnreadable')}>
          <Prose>{policy.problem}</Prose>
        </Notice>
      )}
      {stopped.length > 0 && (
        <Notice title={t('host.servicesStopped', { n: stopped.length })}>
          {restoreAt !== null && t('host.restoringBegins', { time: moment(restoreAt) })}
        </Notice>
      )}
      {places.length === 0 && <Notice tone="plain" title={t('host.onlyWatches')} />}
    </>
  );
}

function Guard({ guard }: { guard: GuardStatus }) {
  const { signals, tiers, neverDegrade, history } = guard;
  return (
    <>
      <Condition guard={guard} />
      {signals.length > 0 && (
        <Section
          title={t('host.readings')}
          actions={
            guard.at !== null && (
              <small className="muted">
                <Time at={guard.at} seconds />
              </small>
            )
          }
        >
          <div className="columns narrow">
            {signals.map((signal) => (
              <Signal key={signal.name} signal={signal} />
            ))}
          </div>
        </Section>
      )}
      {tiers.length > 0 && (
        <Section title={t('host.tiers')}>
          <ul className="card rows">
            {tiers.map(({ tier, label, services }) => (
              <li key={tier} className="spread">
                <span>
                  <strong>{t('host.tier', { n: tier })}</strong> <span className="muted">{label}</span>
                </span>
                <span className="cluster badges">
                  {services.map(({ name, stoppedAt }) => (
                    <Badge key={name} tone={stoppedAt === null ? 'plain' : 'warning'}>
                      {stoppedAt === null ? name : t('host.stoppedAt', { name, time: moment(stoppedAt) })}
                    </Badge>
                  ))}
                </span>
              </li>
            ))}
            {neverDegrade.length > 0 && (
              <li className="spread">
                <strong>{t('host.neverStopped')}</strong>
                <span className="cluster badges">
                  {neverDegrade.map((name) => (
                    <Badge key={name} tone="good">
                      {name}
                    </Badge>
                  ))}
                </span>
              </li>
            )}
          </ul>
        </Section>
      )}
      {history.length > 0 && (
        <Section title={t('console.history')}>
          <ul className="card rows">
            {history.toReversed().map(({ at, title, message }, index) => (
              <li key={index}>
                <div className="spread">
                  <strong>{title}</strong>
                  <small className="muted">
                    <Time at={at} />
                  </small>
                </div>
                <p className="muted">
                  <Prose>{message}</Prose>
                </p>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

export function GuardPage() {
  return (
    <Page title={t('host.guard')} lead={t('host.guardLead')}>
      <Loaded from={useGuard()}>
        {({ guard }) =>
          guard ? (
            <Guard guard={guard} />
          ) : (
            <Empty icon="shield" title={t('host.noGuard')} example={'guard:\n  policy: degradation_policy.yml'}>
              {t('host.howToAddGuard')}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
