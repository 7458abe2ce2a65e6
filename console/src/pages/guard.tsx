import type { GuardStatus, SignalStatus } from '../answers.ts';
import { useGuard } from '../data.ts';
import { Badge, Bar, Empty, Notice, Page, Prose, Section, Time } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { moment, named, number, t } from '../words.ts';
import { FindingList } from './findings.tsx';

const LEVEL_TONES = { critical: 'bad', warning: 'warning', resolved: 'good' } as const;

function Signal({ signal }: { signal: SignalStatus }) {
  const { name, unit, value, direction, threshold, emergency, lastStep, isOnMains, pastSince, problem } = signal;
  const marks = [threshold, emergency, lastStep].filter((mark) => mark !== null);
  const scale = Math.max(100, ...marks);
  const reading = (amount: number) => `${number(amount)} ${unit.trim()}`;
  const tone = pastSince === null ? 'busy' : 'bad';
  return (
    <div className="card stack tight">
      <div className="spread">
        <h3>{named('signal', name)}</h3>
        <span className={`reading ${tone}`}>{value === null ? '–' : reading(value)}</span>
      </div>
      <Bar share={(value ?? 0) / scale} tone={tone} marks={marks.map((mark) => mark / scale)} />
      <small className="muted">
        {t(direction === 'below' ? 'host.lowerLimit' : 'host.limit', { value: reading(threshold) })}
        {emergency !== null && ` · ${t('host.emergency', { value: reading(emergency) })}`}
        {lastStep !== null && ` · ${t('host.lastStep', { value: reading(lastStep) })}`}
        {isOnMains && ` · ${t('host.onMains')}`}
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

function Condition({ guard: { at, health, findings, places, restoreAt } }: { guard: GuardStatus }) {
  return (
    <>
      {findings.length > 0 && (
        <Section title={t('console.needsAttention')}>
          <FindingList findings={findings} />
        </Section>
      )}
      {restoreAt !== null && <Notice tone="plain" title={t('host.restoringBegins', { time: moment(restoreAt) })} />}
      {!health.ok && at !== null && <Notice tone="bad" title={t('host.callingWatchdog')} />}
      {places.length === 0 && <Notice tone="plain" title={t('host.onlyWatches')} />}
    </>
  );
}

function Service({ name, guard }: { name: string; guard: GuardStatus }) {
  const failure = guard.failures.find(({ service }) => service === name);
  if (failure)
    return <Badge tone="bad">{t(`host.failedTo.${failure.action}`, { name, time: moment(failure.at) })}</Badge>;
  const stopped = guard.stopped.find(({ service }) => service === name);
  if (stopped) return <Badge tone="warning">{t('host.stoppedAt', { name, time: moment(stopped.at) })}</Badge>;
  return <Badge tone="plain">{name}</Badge>;
}

function Guard({ guard }: { guard: GuardStatus }) {
  const { signals, tiers, neverDegrade, history } = guard;
  const listed = tiers.flatMap(({ services }) => services.map(({ name }) => name));
  const unlisted = guard.stopped.filter(({ service }) => !listed.includes(service));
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
                  {services.map(({ name }) => (
                    <Service key={name} name={name} guard={guard} />
                  ))}
                </span>
              </li>
            ))}
            {unlisted.length > 0 && (
              <li className="spread">
                <strong>{t('host.leftPolicy')}</strong>
                <span className="cluster badges">
                  {unlisted.map(({ service }) => (
                    <Service key={service} name={service} guard={guard} />
                  ))}
                </span>
              </li>
            )}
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
            {history.toReversed().map(({ at, level, title, message }, index) => (
              <li key={index}>
                <div className="spread">
                  <span className="cluster">
                    <Badge tone={LEVEL_TONES[level]}>
                      {level === 'resolved' ? t('host.restored') : t(`severity.${level}`)}
                    </Badge>
                    <strong>{title}</strong>
                  </span>
                  <small className="muted">
                    <Time at={at} />
                  </small>
                </div>
                {message.split('\n').map((line, at) => (
                  <p key={at} className="muted">
                    <Prose>{line}</Prose>
                  </p>
                ))}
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
