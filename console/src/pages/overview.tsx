import type { ReactNode } from 'react';
import type { Finding, Incident, Losses, Run, Status } from '../answers.ts';
import { sum, useActivity, useFindings, useStatus } from '../data.ts';
import { useIsStale } from '../present.ts';
import { useApi } from '../reading.ts';
import { href, path } from '../router.ts';
import { Icon } from '../ui/icon.tsx';
import { Figures, Section, type Tone, useTitle } from '../ui/layout.tsx';
import { Failure, Loaded } from '../ui/loading.tsx';
import { moment, named, t } from '../words.ts';
import { unexplainedOf } from './differences.tsx';
import { FindingList, SEVERITY_TONES, placeOf } from './findings.tsx';
import { FlowBadge, TrafficChart, backlogOf, mainFigures } from './flow-parts.tsx';
import { NoFlows } from './for-flow.tsx';

interface Answer {
  tone: Tone;
  text: string;
  detail?: string;
  link?: [label: string, href: string] | undefined;
}

const titleOf = ({ code, flow }: Finding) => [named('findingTitle', code), flow].filter(Boolean).join(' · ');

function whatIsWrong(findings: Finding[]): Answer {
  const [worst] = findings;
  if (!worst) return { tone: 'good', text: t('overview.nothingIsWrong'), detail: t('overview.noFindings') };
  const text = t('overview.thingsNeedAttention', { n: findings.length });
  return { tone: SEVERITY_TONES[worst.severity], text, detail: titleOf(worst) };
}

/** A source that is only polled is `listable` too, with no gap to worry about. */
const sourcesWith = ({ sources }: Losses, ...verdicts: string[]) =>
  sources.filter(({ verdict, gaps }) => gaps.length > 0 && verdicts.includes(verdict));

/** One flow's run says nothing of another's, so the oldest counts, and only once every source has been compared. */
function confirmation({ sources }: Losses, runs: Run[]): string {
  const flows = sources.flatMap((source) => source.flows);
  const whole = runs.filter((run) => flows.includes(run.flow) && run.complete && run.verified && run.sourceListed);
  if (whole.length < flows.length) return t('overview.notYetConfirmed');
  if (whole.length === 0) return '';
  return t('overview.lastReconciled', { time: moment(Math.min(...whole.map(({ endedAt }) => endedAt))) });
}

function whatWasLost(losses: Losses, runs: Run[], status: Status, findings: Finding[]): Answer {
  const link: Answer['link'] = [t('overview.seeEachSource'), href('/losses')];
  const names = (...verdicts: string[]) =>
    sourcesWith(losses, ...verdicts)
      .map(({ source }) => source)
      .join(', ');
  const gone = names('gone');
  const findable = names('listable', 'retrying');
  // What a run finds missing is filed as dead letters, and dealt with once they are gone. A dry run files nothing.
  const missingIn = (run: Run) => unexplainedOf(run, 'missing');
  const lacking = runs.filter(
    (run) => missingIn(run) > 0 && (run.isDryRun ? run.unexplained : status.flows[run.flow]?.openLetters),
  );
  const dropping = findings.find(({ code }) => code === 'relay-dropping' || code === 'poll-gap');
  if (gone) {
    const detail = t('overview.goneFrom', {
      names: gone,
    });
    return { tone: 'bad', text: t('overview.mayBeGone'), detail, link };
  }
  if (dropping) return { tone: 'bad', text: named('findingTitle', dropping.code), link: placeOf(dropping) };
  if (lacking[0]) {
    const found = lacking[0].isDryRun ? 'overview.foundByDryRun' : 'overview.foundByReconciling';
    return {
      tone: 'warning',
      text: t('overview.recordsMissing', { n: sum(lacking, missingIn) }),
      detail: t(found, { time: moment(lacking[0].endedAt) }),
      link: [t('console.seeDifferences'), href(path`/reconcile/${lacking[0].flow}/${lacking[0].id}`)],
    };
  }
  if (findable) {
    const detail = t('overview.findableFrom', { names: findable });
    return { tone: 'warning', text: t('overview.notForGood'), detail, link };
  }
  const kept = sum(Object.values(status.flows), (flow) => backlogOf(flow) + flow.openLetters);
  const detail = [kept > 0 && t('overview.safeOnDisk', { n: kept }), confirmation(losses, runs)];
  return { tone: 'good', text: t('overview.noSignOfLoss'), detail: detail.filter(Boolean).join(' '), link };
}

function whatToDo(findings: Finding[], losses: Losses | undefined, incidents: Incident[], isEmpty = false): Answer {
  const [open] = incidents;
  if (open) {
    const link: Answer['link'] = [t('console.continueRecovery'), href(path`/recover/${open.flow}/${open.id}`)];
    return { tone: 'busy', text: t('overview.finishRecovering', { flow: open.flow }), link };
  }
  const [worst] = findings;
  const flow = losses && sourcesWith(losses, 'listable')[0]?.flows[0];
  if (flow && worst?.severity !== 'critical') {
    const detail = t('overview.whatRecoveryDoes');
    const link: Answer['link'] = [t('overview.goToRecovery'), href(path`/recover/${flow}`)];
    return { tone: 'busy', text: t('overview.recoverFlow', { flow }), detail, link };
  }
  if (!worst && isEmpty) return { tone: 'busy', text: t('overview.addFlow'), detail: t('overview.nothingProtected') };
  if (!worst) return { tone: 'good', text: t('overview.nothing'), detail: t('overview.keepsUpToDate') };
  const link = placeOf(worst);
  return {
    tone: 'busy',
    text: t('overview.startWithFirst'),
    link,
    ...(!link && { detail: t('overview.nextStepIsBelow') }),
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
            <TrafficChart title={t('console.lastTenMinutes')} activity={activity} of={activity.flows[flow]} isSmall />
          )}
        </article>
      ))}
    </div>
  );
}

export function OverviewPage() {
  useTitle(t('console.overview'));
  const status = useStatus();
  const doctor = useFindings();
  const losses = useApi<Losses>('/losses');
  const runs = useApi<{ items: Run[] }>('/reconciliations');
  const incidents = useApi<{ items: Incident[] }>('/incidents?open=true').data?.items;
  const findings = doctor.data?.findings;
  const isEmpty = status.data && Object.keys({ ...status.data.flows, ...status.data.relays }).length === 0;
  // An answer that could not be renewed may no longer be true.
  const unknown: Answer = { tone: 'plain', text: t('overview.cannotTellRightNow') };
  const lost =
    losses.data && runs.data && status.data && whatWasLost(losses.data, runs.data.items, status.data, findings ?? []);
  const toDo = findings && !losses.isPending ? whatToDo(findings, losses.data, incidents ?? [], isEmpty) : undefined;
  const isCut = useIsStale() || status.isError;
  return (
    <>
      <h1 className="unseen">{t('console.overview')}</h1>
      <div className="card questions">
        <Question
          ask={t('overview.isAnythingWrong')}
          answer={doctor.error || (isCut && !findings?.length) ? unknown : findings && whatIsWrong(findings)}
        />
        <Question ask={t('overview.wasAnythingLost')} answer={isCut || losses.error || runs.error ? unknown : lost} />
        <Question ask={t('overview.whatDoIDoNow')} answer={isCut || doctor.error ? unknown : toDo} isAction />
      </div>
      {!isCut && <Failure error={doctor.error} />}
      {findings && findings.length > 0 && (
        <Section title={t('console.needsAttention')}>
          <FindingList findings={findings} />
        </Section>
      )}
      <Section title={t('overview.flows')}>
        <Loaded from={status}>{(now) => <Flows status={now} />}</Loaded>
      </Section>
    </>
  );
}
