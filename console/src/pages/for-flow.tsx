import type { ReactNode } from 'react';
import type { FlowStatus } from '../answers.ts';
import { flowsAndRelays, useStatus } from '../data.ts';
import { href, path } from '../router.ts';
import { Empty, Page, Redirect, Tabs } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { number, t } from '../words.ts';
import { NotFound } from './not-found.tsx';

const MOST_TABS = 4;
const FIRST_FLOW = 'flows:\n  invoices:\n    from: shop\n    to: invoicing\n    key: body.id';

export function NoFlows() {
  return (
    <Empty icon="pulse" title={t('console.noFlows')} example={FIRST_FLOW}>
      {t('console.whatAFlowIs')}
    </Empty>
  );
}

function FlowChoice({ section, flow, flows }: { section: string; flow: string; flows: [string, FlowStatus][] }) {
  const items = flows.map(([name, { openLetters }]) => ({
    text: section === 'dead' && openLetters > 0 ? `${name} · ${number(openLetters)}` : name,
    href: href(path`/${section}/${name}`),
    isCurrent: name === flow,
  }));
  if (items.length <= MOST_TABS) return <Tabs label={t('console.flow')} items={items} />;
  const current = items.find(({ isCurrent }) => isCurrent)?.href;
  return (
    <select aria-label={t('console.flow')} value={current} onChange={({ target }) => location.assign(target.value)}>
      {items.map((item) => (
        <option key={item.href} value={item.href}>
          {item.text}
        </option>
      ))}
    </select>
  );
}

interface ForFlowProps {
  section: string;
  flow: string | undefined;
  title: string;
  lead: string;
  children: (flow: string, status: FlowStatus) => ReactNode;
}

/** A section that shows one flow at a time. With none named, it goes to the one most in need. */
export function ForFlow({ section, flow, title, lead, children }: ForFlowProps) {
  const need = ({ holds, openLetters }: FlowStatus) =>
    section === 'recover' && holds.some(({ name }) => name === 'incident') ? Number.MAX_SAFE_INTEGER : openLetters;
  return (
    <Loaded from={useStatus()}>
      {(status) => {
        const flows =
          section === 'dead'
            ? flowsAndRelays(status).filter(([name, each]) => name in status.flows || name === flow || each.dead > 0)
            : Object.entries(status.flows).filter(([, each]) => each.isConfigured);
        const [neediest] = flows.toSorted(([, a], [, b]) => need(b) - need(a));
        if (!neediest)
          return (
            <Page title={title} lead={lead}>
              <NoFlows />
            </Page>
          );
        if (flow === undefined) return <Redirect to={href(path`/${section}/${neediest[0]}`)} />;
        const shown = flows.find(([name]) => name === flow);
        if (!shown) return <NotFound />;
        return (
          <Page title={title} lead={lead} actions={<FlowChoice section={section} flow={flow} flows={flows} />}>
            {children(...shown)}
          </Page>
        );
      }}
    </Loaded>
  );
}
