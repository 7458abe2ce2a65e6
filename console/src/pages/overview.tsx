import type { ReactNode } from 'react';
import type { Status, Verdict } from '../answers.ts';
import { useActivity, useStatus, useVerdict } from '../data.ts';
import { useIsStale } from '../present.ts';
import { href, path } from '../router.ts';
import { Icon } from '../ui/icon.tsx';
import { Figures, Prose, Section, type Tone, useTitle } from '../ui/layout.tsx';
import { Failure, Loaded } from '../ui/loading.tsx';
import { named, t } from '../words.ts';
import { FindingList, SEVERITY_TONES, placeOf } from './findings.tsx';
import { FlowBadge, TrafficChart, mainFigures } from './flow-parts.tsx';
import { NoFlows } from './for-flow.tsx';

interface Answer {
  tone: Tone;
  text: string;
  detail?: string;
  link?: [label: string, href: string] | undefined;
}

const TONES = { ...SEVERITY_TONES, green: 'good', unknown: 'plain' } as const;

/** The verdict's three answers, each with the page that it leads to. */
function answersOf({ wrong, lost, next, findings }: Verdict): Answer[] {
  const first = findings[next.finding ?? -1];
  const loss = findings[lost.finding ?? -1];
  const worst = findings[wrong.finding ?? -1];
  const title = worst && [named('findingTitle', worst.code), worst.flows?.join(', ')].filter(Boolean).join(' · ');
  const isOfSource = !loss || loss.subject !== undefined;
  return [
    { tone: TONES[wrong.level], text: wrong.text, detail: title ?? wrong.detail },
    {
      tone: TONES[lost.level],
      text: lost.text,
      detail: lost.detail,
      link: isOfSource ? [t('overview.seeEachSource'), href('/losses')] : placeOf(loss),
    },
    first
      ? { tone: 'busy', text: next.text, detail: placeOf(first) ? '' : next.detail, link: placeOf(first) }
      : { tone: TONES[next.level], text: next.text, detail: t('overview.keepsUpToDate') },
  ];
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
          <Prose>{detail ?? ''}</Prose> {link && !isAction && <a href={link[1]}>{link[0]}</a>}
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
  const doctor = useVerdict();
  const findings = doctor.data?.findings;
  const isEmpty = status.data && Object.keys({ ...status.data.flows, ...status.data.relays }).length === 0;
  const [wrong, lost, next] = doctor.data ? answersOf(doctor.data) : [];
  const addFlow: Answer = { tone: 'busy', text: t('overview.addFlow'), detail: t('overview.nothingProtected') };
  // An answer that could not be renewed may no longer be true.
  const unknown: Answer = { tone: 'plain', text: t('overview.cannotTellRightNow') };
  const isCut = useIsStale() || status.isError;
  const isOld = isCut || doctor.isError;
  return (
    <>
      <h1 className="unseen">{t('console.overview')}</h1>
      <div className="card questions">
        <Question
          ask={t('overview.isAnythingWrong')}
          answer={doctor.error || (isCut && !findings?.length) ? unknown : wrong}
        />
        <Question ask={t('overview.wasAnythingLost')} answer={isOld ? unknown : lost} />
        <Question
          ask={t('overview.whatDoIDoNow')}
          answer={isOld ? unknown : isEmpty && next?.tone === 'good' ? addFlow : next}
          isAction
        />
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
