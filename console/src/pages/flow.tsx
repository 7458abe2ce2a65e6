import type { FlowActivity, FlowStatus, JobSummary } from '../answers.ts';
import { post, useAction } from '../api.ts';
import { useIsStale } from '../present.ts';
import { usePages } from '../reading.ts';
import { backlogOf, BacklogChart, FlowBadge, TrafficChart, mainFigures } from './flow-parts.tsx';
import { flowsAndRelays, useActivity, useVerdict, useFlows, useStatus } from '../data.ts';
import { href, path, useRoute } from '../router.ts';
import { Act, ActionForm, Ask, Field } from '../ui/forms.tsx';
import { Bar, Empty, Figures, Notice, Page, Section, Tabs } from '../ui/layout.tsx';
import { Failure, Loaded, PagedList } from '../ui/loading.tsx';
import { duration, moment, named, percent, t } from '../words.ts';
import { FindingList } from './findings.tsx';
import { History } from './history.tsx';
import { JobRow, STATE_TONES, SearchForm, useSearch } from './job-list.tsx';
import { NotFound } from './not-found.tsx';

const RANGES = { '10m': '10 min', '1h': '1 h', '24h': '24 h', '7d': '7 d' };
const MOST_SPANS = 8;

function PauseButton({ flow, status }: { flow: string; status: FlowStatus }) {
  return (
    <Ask label={t('flows.pause')} title={t('flows.askPause', { flow })}>
      {(close) => (
        <ActionForm
          submit={t('flows.pause')}
          onClose={close}
          act={(values) => post(path`/flows/${flow}/pause`, values)}
        >
          <p>
            {t('flows.jobsWillWait', { n: backlogOf(status) })} {t('flows.pauseLosesNothing')}
          </p>
          <Field label={t('console.optionalReason')}>
            <input name="reason" />
          </Field>
        </ActionForm>
      )}
    </Ask>
  );
}

function Holds({ flow, status }: { flow: string; status: FlowStatus }) {
  const resume = useAction(() => post(path`/flows/${flow}/resume`));
  const actionFor = (hold: string) => {
    const isTriedByResuming = hold === 'breaker' || hold === 'retry-after';
    // Probing is done by resuming, which would lift these holds too.
    const isPaused = status.holds.some(({ name }) => name === 'person' || name === 'restore');
    if (hold === 'guard' || hold === 'config' || (isTriedByResuming && isPaused)) return undefined;
    if (hold === 'incident')
      return (
        <a className="button" href={href(path`/recover/${flow}`)}>
          {t('console.continueRecovery')}
        </a>
      );
    return (
      <Act className="primary" aria-busy={resume.isPending} onClick={() => resume.run()}>
        {isTriedByResuming ? t('flows.tryItNow') : t('flows.resume')}
      </Act>
    );
  };
  return (
    <>
      {status.holds.map(({ name, since, who, reason }) => (
        <Notice key={name} title={named('hold', name)} actions={actionFor(name)}>
          {[t('flows.since', { time: moment(since) }), who, reason].filter(Boolean).join(' · ')}
        </Notice>
      ))}
      <Failure error={resume.error} />
    </>
  );
}

function TimeSpent({ time: { attempts, ms, spans } }: { time: FlowActivity['time'] }) {
  if (attempts === 0) return <p className="muted">{t('flows.noAttempts')}</p>;
  return (
    <>
      <p className="muted">
        {t('flows.averageAttempt', {
          n: attempts,
          time: duration(ms / attempts),
        })}
      </p>
      {spans.slice(0, MOST_SPANS).map((span) => (
        <div key={span.label}>
          <div className="spread">
            <code>{span.label}</code>
            <span>
              {duration(span.ms / attempts)} · {percent(Math.min(1, span.ms / (ms || 1)))}
            </span>
          </div>
          <Bar share={span.ms / ms} />
        </div>
      ))}
    </>
  );
}

function Traffic({ flow }: { flow: string }) {
  const { query, changed } = useRoute();
  const { range = '10m' } = query;
  const ranges = Object.entries(RANGES).map(([each, text]) => ({
    text,
    href: changed({ range: each }),
    isCurrent: each === range,
  }));
  return (
    <Section title={t('flows.traffic')} actions={<Tabs label={t('console.period')} items={ranges} />}>
      <Loaded from={useActivity(range)}>
        {(activity) => {
          const of = activity.flows[flow];
          return (
            of && (
              <div className="card stack">
                <div className="columns roomy">
                  <TrafficChart title={t('flows.jobsMinute')} activity={activity} of={of} />
                  <BacklogChart title={t('flows.unfinishedJobs')} activity={activity} of={of} />
                </div>
                <h3>{t('flows.whereTimeGoes')}</h3>
                <TimeSpent time={of.time} />
              </div>
            )
          );
        }}
      </Loaded>
    </Section>
  );
}

function Jobs({ flow, status }: { flow: string; status: FlowStatus }) {
  const search = { ...useSearch(), state: useRoute().query.state };
  const jobs = usePages<JobSummary>(path`/flows/${flow}/jobs`, { ...search, limit: 20 });
  const states = Object.keys(STATE_TONES).filter((state) => state !== 'duplicate');
  const options = states.map((state): [string, string] => [state, named('state', state)]);
  const empty = Object.values(search).some(Boolean) ? (
    <Empty icon="search" title={t('console.noJobMatches')}>
      {t('flows.neverArrivedIsNotHere')}
    </Empty>
  ) : (
    <Empty icon="tray" title={t('flows.noJobsYet')} example={`refloat add ${flow} orders.csv`}>
      {t('flows.howJobsCome')}
    </Empty>
  );
  return (
    <Section title={t('flows.jobs')}>
      <SearchForm choice={['state', t('console.state'), [['', t('flows.anyState')], ...options]]} />
      <PagedList from={jobs} empty={empty} row={(job) => <JobRow key={job.id} job={job} holds={status.holds} />} />
    </Section>
  );
}

export function FlowPage({ flow }: { flow: string }) {
  const outline = useFlows().data?.items.find(({ name }) => name === flow);
  const findings =
    useVerdict().data?.findings.filter(
      (each) => (each.flow === flow || each.flows?.includes(flow)) && each.code !== 'held',
    ) ?? [];
  const isStale = useIsStale();
  const way = outline && [outline.source, outline.destination].filter(Boolean).join(' → ');
  return (
    <Loaded from={useStatus()}>
      {(all) => {
        const status = new Map(flowsAndRelays(all)).get(flow);
        if (!status) return <NotFound />;
        const { accepted, done, duplicates, drainsInMs } = status;
        return (
          <Page
            title={flow}
            back={[t('console.overview'), href('/')]}
            badge={<FlowBadge status={status} />}
            lead={[way, outline?.owner && t('console.owner', { name: outline.owner })].filter(Boolean).join(' · ')}
            actions={
              <>
                {!status.holds.some(({ name }) => name === 'person') && <PauseButton flow={flow} status={status} />}
                {outline && (
                  <>
                    <a className="button" href={href('/workbench', { flow })}>
                      {t('workbench.title')}
                    </a>
                    <a className="button" href={href(path`/reconcile/${flow}`)}>
                      {t('console.reconcile')}
                    </a>
                    <a className="button" href={href(path`/recover/${flow}`)}>
                      {t('console.recover')}
                    </a>
                  </>
                )}
              </>
            }
          >
            <Holds flow={flow} status={status} />
            {findings.length > 0 && (
              <Section title={t('console.needsAttention')}>
                <FindingList findings={findings} />
              </Section>
            )}
            <div className="card">
              <Figures
                items={[
                  ...mainFigures(flow, status),
                  { label: t('console.clearsIn'), value: isStale || drainsInMs === null ? '–' : duration(drainsInMs) },
                  { label: t('flows.received'), value: accepted },
                  { label: t('console.done'), value: done },
                  { label: t('flows.repeats'), value: duplicates },
                ]}
              />
            </div>
            <Traffic flow={flow} />
            <Jobs flow={flow} status={status} />
            <History flow={flow} />
          </Page>
        );
      }}
    </Loaded>
  );
}
