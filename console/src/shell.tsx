import { type ReactNode, useEffect, useRef } from 'react';
import { flowsAndRelays, sum, useStatus } from './data.ts';
import logo from './logo.svg';
import { StaleContext, useFollowingCounts, useStaleness } from './present.ts';
import { href, useRoute } from './router.ts';
import { Boundary } from './ui/boundary.tsx';
import { Icon, type IconName } from './ui/icon.tsx';
import { AccountMenu } from './ui/settings.tsx';
import { duration, moment, named, number, t } from './words.ts';

const PLACES: [section: string, icon: IconName][] = [
  ['', 'pulse'],
  ['inbox', 'inbox'],
  ['dead', 'tray'],
  ['reconcile', 'compare'],
  ['recover', 'buoy'],
  ['guard', 'shield'],
  ['relays', 'relay'],
];

export function Shell({ children }: { children: ReactNode }) {
  const { address, segments } = useRoute();
  const status = useStatus().data;
  const staleness = useStaleness();
  useFollowingCounts();
  const place = segments[0] === 'workbench' ? 'inbox' : segments[0];
  const current = place === 'search' ? place : (PLACES.find(([section]) => section === place)?.[0] ?? '');
  const letters = sum(status ? flowsAndRelays(status) : [], ([, { openLetters }]) => openLetters);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(address);

  // As after loading a page, the keyboard and a screen reader start again from the top, unless the page has chosen a field.
  useEffect(() => {
    if (shown.current === address) return;
    shown.current = address;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [address]);

  return (
    <>
      <header className="top">
        <button className="skip" onClick={() => main.current?.focus()}>
          {t('console.skipToContent')}
        </button>
        <a className="brand" href={href('/')}>
          <img src={logo} alt="" width="26" height="26" />
          Refloat
        </a>
        <nav className="places" aria-label={t('console.sections')}>
          {PLACES.map(([section, icon]) => (
            <a key={section} href={href(`/${section}`)} aria-current={section === current ? 'page' : undefined}>
              <Icon name={icon} />
              <span>{named('section', section || 'overview')}</span>
              {section === 'dead' && letters > 0 && <b>{letters > 999 ? '999+' : number(letters)}</b>}
            </a>
          ))}
        </nav>
        <a className="button finder" href={href('/search')} aria-label={t('story.title')} title={t('story.title')}>
          <Icon name="search" />
        </a>
        <AccountMenu />
      </header>
      <div className="staleness" role="status">
        {staleness && (
          <p>
            <strong>{staleness.reason}</strong> {/* A screen reader would otherwise say it again every second. */}
            <span aria-live="off">
              {t('console.stale', {
                time: moment(staleness.readAt, true),
                age: duration(Math.ceil(staleness.ageMs / 1000) * 1000),
              })}
            </span>
          </p>
        )}
      </div>
      <main ref={main} key={address} tabIndex={-1} className={staleness && 'stale'}>
        <StaleContext value={Boolean(staleness)}>
          <Boundary>{children}</Boundary>
        </StaleContext>
      </main>
    </>
  );
}
