import { type ReactNode, useEffect, useRef } from 'react';
import { sum, useStatus } from './data.ts';
import logo from './logo.svg';
import { href, useRoute } from './router.ts';
import { Boundary } from './ui/boundary.tsx';
import { Icon, type IconName } from './ui/icon.tsx';
import { Notice } from './ui/layout.tsx';
import { AccountMenu } from './ui/settings.tsx';
import { moment, named, number, t } from './words.ts';

const PLACES: [section: string, icon: IconName][] = [
  ['', 'pulse'],
  ['dead', 'tray'],
  ['reconcile', 'compare'],
  ['recover', 'buoy'],
  ['guard', 'shield'],
  ['relays', 'relay'],
];

export function Shell({ children }: { children: ReactNode }) {
  const { address, segments } = useRoute();
  const { data: status, error, dataUpdatedAt } = useStatus();
  const current = PLACES.find(([section]) => section === segments[0])?.[0] ?? '';
  const letters = sum(Object.values(status?.flows ?? {}), ({ openLetters }) => openLetters);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(address);

  // As after loading a page, the keyboard and a screen reader start again from the top.
  useEffect(() => {
    if (shown.current === address) return;
    shown.current = address;
    main.current?.focus({ preventScroll: true });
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
        <AccountMenu />
      </header>
      <main ref={main} key={address} tabIndex={-1}>
        {error && status && (
          <Notice tone="bad" title={error.message}>
            {t('console.stale', { time: moment(dataUpdatedAt, true) })}
          </Notice>
        )}
        <Boundary>{children}</Boundary>
      </main>
    </>
  );
}
