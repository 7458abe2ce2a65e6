import type { Inbox } from '../../answers.ts';
import { useFlows } from '../../data.ts';
import { LIVE_MS, useApi } from '../../reading.ts';
import { href, path, useRoute } from '../../router.ts';
import { Empty, Page, Redirect, Tabs } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/loading.tsx';
import { t } from '../../words.ts';
import { Drafting } from './drafting.tsx';
import { InboxView } from './inbox.tsx';

const FIRST_SOURCE = "sources:\n  shop:\n    webhook: { provider: token, secret: '${SHOP_SECRET}' }";

function InboxOf({ source }: { source: string }) {
  return (
    <Loaded from={useApi<Inbox>(path`/sources/${source}/inbox`, LIVE_MS)}>
      {(inbox) => <InboxView inbox={inbox} />}
    </Loaded>
  );
}

/** Each source's inbox. With none named, it goes to the first. */
export function InboxPage({ source }: { source: string | undefined }) {
  const [flow] = useFlows().data?.items ?? [];
  return (
    <Loaded from={useApi<{ items: string[] }>('/sources')}>
      {({ items }) => {
        const hrefOf = (name: string) => href(path`/inbox/${name}`);
        if (source === undefined && items[0] !== undefined) return <Redirect to={hrefOf(items[0])} />;
        const tabs = items.map((name) => ({ text: name, href: hrefOf(name), isCurrent: name === source }));
        const tryFlow = flow && (
          <a className="button" href={href('/workbench', { flow: flow.name })}>
            {t('workbench.open')}
          </a>
        );
        return (
          <Page
            title={t('inbox.title')}
            lead={t('inbox.lead')}
            actions={tabs.length > 0 && <Tabs label={t('inbox.source')} items={tabs} />}
          >
            {source === undefined ? (
              <Empty icon="inbox" title={t('inbox.noSources')} example={FIRST_SOURCE} actions={tryFlow}>
                {t('inbox.whatASourceIs')}
              </Empty>
            ) : (
              <InboxOf source={source} />
            )}
          </Page>
        );
      }}
    </Loaded>
  );
}

export function WorkbenchPage() {
  const { flow, source } = useRoute().query;
  if (flow === undefined && source === undefined) return <Redirect to={href('/inbox')} />;
  return <Drafting key={`${flow} ${source}`} />;
}
