import type { ReactNode } from 'react';
import type { Finding } from '../../../src/library/types.ts';
import type { Status } from '../../../src/engine/status.ts';
import type { Incident, Losses, Run } from '../../../src/recovery/types.ts';
import { useApi } from '../api.ts';
import { CALM_MS, sum, useActivity, useFindings, useGuard, useStatus } from '../data.ts';
import { href, path } from '../router.ts';
import { Icon } from '../ui/icon.tsx';
import { Figures, Section, type Tone, useTitle } from '../ui/layout.tsx';
import { Failure, Loaded } from '../ui/loading.tsx';
import { moment, named, t } from '../words/index.ts';
import { FINDINGS } from '../words/names.ts';
import { FindingList, SEVERITIES, placeOf } from './findings.tsx';
import { FlowBadge, TrafficChart, backlogOf, mainFigures } from './flow-parts.tsx';
import { NoFlows } from './for-flow.tsx';
import { guardFindings } from './guard.tsx';

const SLOW_MS = 60_000;

interface Answer {
  tone: Tone;
  text: string;
  detail?: string;
  link?: [label: string, href: string] | undefined;
}

const rankOf = ({ severity }: Finding) => Object.keys(SEVERITIES).indexOf(severity);
const titleOf = ({ code, flow }: Finding) => [named(FINDINGS, code), flow].filter(Boolean).join(' · ');

function whatIsWrong(findings: Finding[]): Answer {
  const [worst] = findings;
  if (!worst) return { tone: 'good', text: t('Nothing is wrong'), detail: t('The doctor has no findings.') };
  const text = t('{n} thing needs attention|{n} things need attention', { n: findings.length });
  return { tone: SEVERITIES[worst.severity][1], text, detail: titleOf(worst) };
}

/** A source that is only polled is `listable` too, with no gap to worry about. */
const sourcesWith = ({ sources }: Losses, ...verdicts: string[]) =>
  sources.filter(({ verdict, gaps }) => gaps.length > 0 && verdicts.includes(verdict));

/** One flow's run says nothing of another's, so the oldest counts, and only once every source has been compared. */
function confirmation({ sources }: Losses, runs: Run[]): string {
  const flows = sources.flatMap((source) => source.flows);
  const whole = runs.filter((run) => flows.includes(run.flow) && run.complete && run.verified && run.sourceListed);
  if (whole.length < flows.length) return t('Not yet confirmed by reconciling.');
  if (whole.length === 0) return '';
  return t('Last reconciled {time}.', { time: moment(Math.min(...whole.map(({ endedAt }) => endedAt))) });
}

function whatWasLost(losses: Losses, runs: Run[], status: Status, findings: Finding[]): Answer {
  const link: Answer['link'] = [t('See each source'), href('/losses')];
  const names = (...verdicts: string[]) =>
    sourcesWith(losses, ...verdicts)
      .map(({ source }) => source)
      .join(', ');
  const gone = names('gone');
  const findable = names('listable', 'retrying');
  // What a run finds missing is filed as dead letters, and dealt with once they are gone. A dry run files nothing.
  const lacking = runs.filter(
    ({ flow, counts, isDryRun, unexplained }) =>
      counts.missing > 0 && (isDryRun ? unexplained : status.flows[flow]?.openLetters),
  );
  const dropping = findings.find(({ code }) => code === 'relay-dropping' || code === 'poll-gap');
  if (gone) {
    const detail = t('Refloat could not take events from {names} for a time, and they cannot be asked for again.', {
      names: gone,
    });
    return { tone: 'bad', text: t('Some events may be gone'), detail, link };
  }
  if (dropping) return { tone: 'bad', text: named(FINDINGS, dropping.code), link: placeOf(dropping) };
  if (lacking[0]) {
    const found = lacking[0].isDryRun
      ? 'Found by a dry run, {time}. Reconcile again so that they can be replayed.'
      : 'Found by reconciling, {time}. They can be replayed.';
    return {
      tone: 'warning',
      text: t('{n} record was missing|{n} records were missing', { n: sum(lacking, ({ counts }) => counts.missing) }),
      detail: t(found, { time: moment(lacking[0].endedAt) }),
      link: [t('See the differences'), href(path`/reconcile/${lacking[0].flow}/${lacking[0].id}`)],
    };
  }
  if (findable) {
    const detail = t('Some events from {names} may not have arrived. They can be recovered.', { names: findable });
    return { tone: 'warning', text: t('Not for good'), detail, link };
  }
  const kept = sum(Object.values(status.flows), (flow) => backlogOf(flow) + flow.openLetters);
  const detail = [
    kept > 0 && t('{n} unfinished job is safe on disk.|{n} unfinished jobs are safe on disk.', { n: kept }),
    confirmation(losses, runs),
  ];
  return { tone: 'good', text: t('No sign of a loss'), detail: detail.filter(Boolean).join(' '), link };
}

function whatToDo(findings: Finding[], losses: Losses | undefined, incidents: Incident[], isEmpty = false): Answer {
  const [open] = incidents;
  if (open) {
    const link: Answer['link'] = [t('Continue the recovery'), href(path`/recover/${open.flow}/${open.id}`)];
    return { tone: 'busy', text: t('Finish recovering {flow}', { flow: open.flow }), link };
  }
  const [worst] = findings;
  const flow = losses && sourcesWith(losses, 'listable')[0]?.flows[0];
  if (flow && worst?.severity !== 'critical') {
    const detail = t('Six guided steps find what is missing and send it once.');
    const link: Answer['link'] = [t('Go to the recovery'), href(path`/recover/${flow}`)];
    return { tone: 'busy', text: t('Recover {flow}', { flow }), detail, link };
  }
  if (!worst && isEmpty)
    return { tone: 'busy', text: t('Add a flow'), detail: t('Nothing is protected until there is one.') };
  if (!worst) return { tone: 'good', text: t('Nothing'), detail: t('This page keeps itself up to date.') };
  const link = placeOf(worst);
  return {
    tone: 'busy',
    text: t('Start with the first finding'),
    link,
    ...(!link && { detail: t('Its next step is below.') }),
  };
}

function Question({ ask, answer, isAction }: { ask: string; answer: Answer | undefined; isAction?: boolean }) {
  const { tone = 'plain', text = '…', detail, link } = answer ?? {};
  let mark: ReactNode = answer && <Icon name={tone === 'good' ? 'check' : 'alert'} />;
  if (tone === 'busy') mark = <Icon name="buoy" />;
  return (
    <div className={`question ${tone}`}>
      <span className="disc">{mark}</span>
      <div>
        <h2>{ask}</h2>
        <p className="answer">{text}</p>
        <p className="muted">
          {detail} {link && !isAction && <a href={link[1]}>{link[0]}</a>}
        </p>
        {link && isAction && (
          <a className="button primary" href={link[1]}>
            {link[0]}
          </a>
        )}
      </div>
    </div>
  );
}

function Flows({ status }: { status: Status }) {
  const activity = useActivity().data;
  const flows = Object.entries(status.flows);
  if (flows.length === 0) return <NoFlows />;
  return (
    <div className="columns wide">
      {flows.map(([flow, counts]) => (
        <article key={flow} className="card stack">
          <div className="spread">
            <h3>
              <a href={href(path`/flows/${flow}`)}>{flow}</a>
            </h3>
            <FlowBadge status={counts} />
          </div>
          <Figures items={mainFigures(flow, counts)} />
          {activity?.flows[flow] && (
            <TrafficChart title={t('Last 10 minutes')} activity={activity} of={activity.flows[flow]} isSmall />
          )}
        </article>
      ))}
    </div>
  );
}

export function OverviewPage() {
  useTitle(t('Overview'));
  const status = useStatus();
  const doctor = useFindings();
  const losses = useApi<Losses>('/losses', SLOW_MS);
  const runs = useApi<{ items: Run[] }>('/reconciliations', SLOW_MS);
  const incidents = useApi<{ items: Incident[] }>('/incidents?open=true', CALM_MS).data?.items;
  const guard = guardFindings(useGuard(CALM_MS).data?.guard);
  const findings = doctor.data && [...doctor.data.findings, ...guard].sort((a, b) => rankOf(a) - rankOf(b));
  const isEmpty = status.data && Object.keys({ ...status.data.flows, ...status.data.relays }).length === 0;
  // An answer that could not be renewed may no longer be true.
  const unknown: Answer = { tone: 'plain', text: t('Cannot tell right now') };
  const lost =
    losses.data && runs.data && status.data && whatWasLost(losses.data, runs.data.items, status.data, findings ?? []);
  const toDo = findings && !losses.isPending ? whatToDo(findings, losses.data, incidents ?? [], isEmpty) : undefined;
  const isCut = Boolean(status.error);
  return (
    <>
      <h1 className="unseen">{t('Overview')}</h1>
      <div className="card questions">
        <Question
          ask={t('Is anything wrong?')}
          answer={doctor.error || (isCut && !findings?.length) ? unknown : findings && whatIsWrong(findings)}
        />
        <Question ask={t('Was anything lost?')} answer={isCut || losses.error || runs.error ? unknown : lost} />
        <Question ask={t('What do I do now?')} answer={isCut || doctor.error ? unknown : toDo} isAction />
      </div>
      {!isCut && <Failure error={doctor.error} />}
      {findings && findings.length > 0 && (
        <Section title={t('Needs attention')}>
          <FindingList findings={findings} />
        </Section>
      )}
      <Section title={t('Flows')}>
        <Loaded from={status}>{(now) => <Flows status={now} />}</Loaded>
      </Section>
    </>
  );
}
