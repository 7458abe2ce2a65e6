import type { ReactNode } from 'react';
import type { JobView } from '../../../src/engine/jobs.ts';
import { indented } from '../json-text.ts';
import { Time, type Tone } from '../ui/layout.tsx';
import { duration, named, t, why } from '../words/index.ts';
import { ACTIONS, OUTCOMES } from '../words/names.ts';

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
  const { at, ms, outcome, status, reason, reply, spans = {}, fallbacks } = attempt;
  const parts = Object.entries(spans).map(([label, spent]) => `${label} ${duration(spent)}`);
  return {
    at,
    title: named(OUTCOMES, outcome),
    tone: TONES[outcome] ?? 'bad',
    aside: [t('Attempt {n}', { n: attempt.number }), status && `HTTP ${status}`, duration(ms)]
      .filter(Boolean)
      .join(' · '),
    detail: (
      <>
        {reason && !(reply && reason.endsWith(reply)) && <p>{why(reason)}</p>}
        {fallbacks && <p>{t('A fallback stood in for: {names}', { names: fallbacks.join(', ') })}</p>}
        {reply && (
          <figure>
            <figcaption className="muted">{t('What the destination said')}</figcaption>
            <pre>{indented(reply)}</pre>
          </figure>
        )}
        {parts.length > 0 && <small className="muted">{parts.join(' · ')}</small>}
      </>
    ),
  };
}

export function Timeline({ job }: { job: JobView }) {
  const past = [
    ...job.tries.map(momentOfTry),
    ...job.actions.map(({ at, who, action, note }): Moment => {
      return { at, title: named(ACTIONS, action), tone: 'busy', aside: who, detail: note && <p>{why(note)}</p> };
    }),
  ];
  const moments: Moment[] = [
    { at: job.receivedAt, title: t('Received'), tone: 'plain' },
    ...past.sort((a, b) => a.at - b.at),
  ];
  if (job.nextAt !== null) moments.push({ at: job.nextAt, title: t('Next attempt'), tone: 'plain' });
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
