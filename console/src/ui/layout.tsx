import { type ReactNode, useEffect } from 'react';
import { formatTime, moment, number, period, t } from '../words.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warning' | 'bad' | 'busy' | 'plain';

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Refloat`), [title]);
}

interface Titled {
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page(props: Titled & { lead?: ReactNode; badge?: ReactNode; back?: [label: string, href: string] }) {
  const { title, lead, badge, back, actions, children } = props;
  useTitle(title);
  return (
    <>
      <div className="page-head">
        {back && (
          <a className="back" href={back[1]}>
            <Icon name="back" />
            {back[0]}
          </a>
        )}
        <div className="spread">
          <div>
            <div className="cluster">
              <h1>{title}</h1>
              {badge}
            </div>
            {lead && <p className="muted lead">{lead}</p>}
          </div>
          {actions && <div className="cluster">{actions}</div>}
        </div>
      </div>
      {children}
    </>
  );
}

export function Section({ title, actions, children }: Titled) {
  return (
    <section className="stack">
      <div className="spread">
        <h2>{title}</h2>
        {actions && <div className="cluster">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = 'warning', title, actions, children }: Titled & { tone?: Tone }) {
  return (
    <div className={`notice spread ${tone}`} role="status">
      <div>
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="cluster">{actions}</div>}
    </div>
  );
}

/** What stands in for a list with nothing in it: what would be here, and how to get it. */
export function Empty({ icon, title, example, actions, children }: Titled & { icon: IconName; example?: string }) {
  return (
    <div className="card empty">
      <span className="disc">
        <Icon name={icon} />
      </span>
      <strong>{title}</strong>
      <p className="muted">{children}</p>
      {example && <pre>{example}</pre>}
      {actions}
    </div>
  );
}

export interface Figure {
  label: string;
  value: string | number;
  tone?: Tone | false;
  href?: string;
}

export function Figures({ items }: { items: Figure[] }) {
  return (
    <dl className="figures">
      {items.map(({ label, value, tone, href }) => {
        const text = typeof value === 'number' ? number(value) : value;
        return (
          <div key={label}>
            <dt>{label}</dt>
            <dd className={tone || undefined}>{href ? <a href={href}>{text}</a> : text}</dd>
          </div>
        );
      })}
    </dl>
  );
}

/** Rows with nothing to say are left out. */
export function Facts({ items }: { items: [label: string, value: ReactNode][] }) {
  const known = items.filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Tabs({ label, items }: { label: string; items: { text: string; href: string; isCurrent: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {items.map(({ text, href, isCurrent }) => (
        <a key={href} href={href} aria-current={isCurrent || undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** A picture of a number that is also written beside it. `marks` are shares too. */
export function Bar({ share, tone = 'busy', marks = [] }: { share: number; tone?: Tone; marks?: number[] }) {
  const length = (part: number) => `${Math.max(0, Math.min(1, part || 0)) * 100}%`;
  return (
    <div className={`bar ${tone}`} aria-hidden="true">
      <span style={{ width: length(share) }} />
      {marks.map((mark) => (
        <i key={mark} style={{ left: length(mark) }} />
      ))}
    </div>
  );
}

export function Time({ at, seconds }: { at: number; seconds?: boolean }) {
  return (
    <time dateTime={new Date(at).toISOString()} title={formatTime(at, { dateStyle: 'full', timeStyle: 'long' })}>
      {moment(at, seconds)}
    </time>
  );
}

const MARKED = /`([^`]+)`|(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))/;

/** The server's own words, with its `commands` marked and its times in the reader's zone. */
export function Prose({ children }: { children: string }) {
  const parts = children
    .replace(/: (refloat [^`]+)$/, ': `$1`')
    .replace(/^([\d :+Z-]{20,}?) {2}/, '$1 · ')

    .split(MARKED)
    .map((part: string | undefined, at) => {
      if (part === undefined || at % 3 === 0) return part;
      if (at % 3 === 1) return <code key={at}>{part}</code>;
      const instant = Date.parse(part.replace(' ', 'T'));
      return Number.isNaN(instant) ? part : <Time key={at} at={instant} />;
    });
  return <span>{parts}</span>;
}

export function Redirect({ to }: { to: string }) {
  useEffect(() => location.replace(to), [to]);
  return null;
}

export function Span({ window: { from, to } }: { window: { from?: number | undefined; to?: number | undefined } }) {
  if (from === undefined)
    return to === undefined ? t('reconcile.everything') : t('console.until', { time: moment(to) });
  return to === undefined ? t('flows.since', { time: moment(from) }) : period(from, to);
}
