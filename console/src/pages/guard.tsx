import type { Finding } from '../../../src/library/types.ts';
import type { GuardStatus, SignalStatus } from '../../../src/guard/status.ts';
import { useGuard } from '../data.ts';
import { Badge, Bar, Empty, Notice, Page, Prose, Section, Time } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { type Phrase, moment, named, number, prose, t } from '../words/index.ts';

const SIGNALS: Record<string, Phrase> = { ram: 'Memory', cpu: 'Processor', temperature: 'Temperature', disk: 'Disk' };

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
        <h3>{named(SIGNALS, name)}</h3>
        <span className={`reading ${tone}`}>{value === null ? '–' : reading(value)}</span>
      </div>
      <Bar
        share={(value ?? 0) / scale}
        tone={tone}
        marks={[threshold, emergency ?? threshold].map((mark) => mark / scale)}
      />
      <small className="muted">
        {t('Limit {value}', { value: reading(threshold) })}
        {emergency !== null && ` · ${t('Emergency {value}', { value: reading(emergency) })}`}
        {pastSince !== null && ` · ${t('Past it since {time}', { time: moment(pastSince) })}`}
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
        <Notice tone="bad" title={t('The guard is calling the watchdog')}>
          <Prose>{health.reason ?? ''}</Prose>
        </Notice>
      )}
      {policy.problem && (
        <Notice title={t('The policy could not be read')}>
          <Prose>{policy.problem}</Prose>
        </Notice>
      )}
      {stopped.length > 0 && (
        <Notice title={t('{n} service is stopped|{n} services are stopped', { n: stopped.length })}>
          {restoreAt !== null && t('Restoring begins at {time} if the host stays calm.', { time: moment(restoreAt) })}
        </Notice>
      )}
      {places.length === 0 && (
        <Notice tone="plain" title={t('It only watches: it has been given nowhere to stop services.')} />
      )}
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
          title={t('Readings')}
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
        <Section title={t('Tiers, first to stop at the top')}>
          <ul className="card rows">
            {tiers.map(({ tier, label, services }) => (
              <li key={tier} className="spread">
                <span>
                  <strong>{t('Tier {n}', { n: tier })}</strong> <span className="muted">{label}</span>
                </span>
                <span className="cluster badges">
                  {services.map(({ name, stoppedAt }) => (
                    <Badge key={name} tone={stoppedAt === null ? 'plain' : 'warning'}>
                      {stoppedAt === null ? name : t('{name}: stopped {time}', { name, time: moment(stoppedAt) })}
                    </Badge>
                  ))}
                </span>
              </li>
            ))}
            {neverDegrade.length > 0 && (
              <li className="spread">
                <strong>{t('Never stopped')}</strong>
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
        <Section title={t('History')}>
          <ul className="card rows">
            {history.toReversed().map(({ at, title, message }, index) => (
              <li key={index}>
                <div className="spread">
                  <strong>{prose(title)}</strong>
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
    <Page title={t('Guard')} lead={t('When the host runs short, the guard stops the least important services first.')}>
      <Loaded from={useGuard()}>
        {({ guard }) =>
          guard ? (
            <Guard guard={guard} />
          ) : (
            <Empty icon="shield" title={t('No guard is set up')} example={'guard:\n  policy: degradation_policy.yml'}>
              {t('List your services by tier in a policy, and name it in refloat.yml:')}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
