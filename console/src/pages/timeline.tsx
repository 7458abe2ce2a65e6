import type { ReactNode } from 'react';
import type { JobView, Story } from '../answers.ts';
import { indented } from '../json-text.ts';
import { Time, type Tone } from '../ui/layout.tsx';
import { duration, named, t } from '../words.ts';

interface Moment {
  at: number;
  title: string;
  tone: Tone;
  aside?: string;
  detail?: ReactNode;
}

const TONES: Partial<Record<string, Tone>> = {
  done: 'good',
  found: 'good',
  unchanged: 'good',
  accepted: 'busy',
  unavailable: 'warning',
  doubt: 'warning',
  interrupted: 'warning',
};

function momentOfTry(attempt: JobView['tries'][number]): Moment {
  const { at, ms, outcome, status, reason, sent, reply, spans = {}, fallbacks } = attempt;
  const parts = Object.entries(spans).map(([label, spent]) => `${label} ${duration(spent)}`);
  return {
    at,
    title: named('outcome', outcome),
    tone: TONES[outcome] ?? 'bad',
    aside: [t('flows.attempt', { n: attempt.number }), status && `HTTP ${status}`, duration(ms)]
      .filter(Boolean)
      .join(' · '),
    detail: (
      <>
        {reason && !(reply && reason.endsWith(reply)) && <p>{reason}</p>}
        {fallbacks && <p>{t('flows.fallbackUsed', { names: fallbacks.join(', ') })}</p>}
        {sent && (
          <figure>
            <figcaption className="muted">{t('flows.whatWasSent')}</figcaption>
            <pre>{indented(sent)}</pre>
          </figure>
        )}
        {reply && (
          <figure>
            <figcaption className="muted">{t('flows.whatDestinationSaid')}</figcaption>
            <pre>{indented(reply)}</pre>
          </figure>
        )}
        {parts.length > 0 && <small className="muted">{parts.join(' · ')}</small>}
      </>
    ),
  };
}

export function Timeline({ job }: { job: Story['jobs'][number] }) {
  const past = [
    ...job.tries.map(momentOfTry),
    ...job.actions.map(({ at, who, action, note }): Moment => {
      return { at, title: named('action', action), tone: 'busy', aside: who, detail: note && <p>{note}</p> };
    }),
  ];
  if (job.seen) {
    const { at, records } = job.seen;
    past.push({ at, title: t('flows.lastSeen', { n: records }), tone: records === 1 ? 'good' : 'warning' });
  }
  const moments: Moment[] = [
    { at: job.receivedAt, title: t('flows.received'), tone: 'plain' },
    ...past.sort((a, b) => a.at - b.at),
  ];
  if (job.nextAt !== null) moments.push({ at: job.nextAt, title: t('flows.nextAttempt'), tone: 'plain' });
  return (
    <ol className="card timeline">
      {moments.map(({ at, title, tone, aside, detail }, index) => (
        <li key={index} className={tone}>
          <strong>{title}</strong>
          <small className="muted">
            <Time at={at} seconds />
            {aside && ` · ${aside}`}
          </small>
          {detail}
        </li>
      ))}
    </ol>
  );
}
