import type { RelayStatus } from '../answers.ts';
import { RELAY_PREFIX, sum, useActivity, useVerdict } from '../data.ts';
import { useIsStale } from '../present.ts';
import { LIVE_MS, useApi } from '../reading.ts';
import { href, path } from '../router.ts';
import { Bar, Empty, Figures, Page, Section } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { duration, size, t } from '../words.ts';
import { FindingList } from './findings.tsx';
import { BacklogChart, FlowBadge, mainFigures } from './flow-parts.tsx';

const FIRST_RELAY = 'relays:\n  metrics:\n    to: http://victoria.lan:8428\n    maxSize: 2GB';
const NEARLY_FULL = 0.8;

function Relay({ name, status }: { name: string; status: RelayStatus }) {
  const { usedBytes, roomBytes, outageFitsMs, drainsInMs, dropped } = status;
  const flow = RELAY_PREFIX + name;
  const isStale = useIsStale();
  const activity = useActivity().data;
  const refused = sum(Object.values(status.refused), (count) => count);
  const share = usedBytes / (usedBytes + (roomBytes ?? Infinity));
  return (
    <article className="card stack">
      <div className="spread">
        <h2>
          <a href={href(path`/flows/${flow}`)}>{name}</a>
        </h2>
        <FlowBadge status={status} />
      </div>
      <div>
        <div className="spread">
          <span>{t('host.onDisk', { size: size(usedBytes) })}</span>
          {roomBytes !== null && <span className="muted">{t('host.free', { size: size(roomBytes) })}</span>}
        </div>
        <Bar share={share} tone={share > NEARLY_FULL ? 'bad' : 'busy'} />
      </div>
      <Figures
        items={[
          ...mainFigures(flow, status),
          { label: t('console.clearsIn'), value: isStale || drainsInMs === null ? '–' : duration(drainsInMs) },
          { label: t('host.roomFor'), value: outageFitsMs === null ? '–' : duration(outageFitsMs) },
          { label: t('host.dropped'), value: dropped, tone: dropped > 0 && 'bad' },
          { label: t('host.refused'), value: refused, tone: refused > 0 && 'warning' },
        ]}
      />
      {activity?.flows[flow] && (
        <BacklogChart title={t('console.lastTenMinutes')} activity={activity} of={activity.flows[flow]} isSmall />
      )}
    </article>
  );
}

export function RelaysPage() {
  const findings = useVerdict().data?.findings.filter(({ flow }) => flow?.startsWith(RELAY_PREFIX)) ?? [];
  return (
    <Page title={t('host.relays')} lead={t('host.relaysLead')}>
      {findings.length > 0 && (
        <Section title={t('console.needsAttention')}>
          <FindingList findings={findings} />
        </Section>
      )}
      <Loaded from={useApi<{ relays: Record<string, RelayStatus> }>('/relays', LIVE_MS)}>
        {({ relays }) =>
          Object.keys(relays).length === 0 ? (
            <Empty icon="relay" title={t('host.noRelays')} example={FIRST_RELAY}>
              {t('host.howToAddRelay')}
            </Empty>
          ) : (
            <div className="columns wide">
              {Object.entries(relays).map(([name, status]) => (
                <Relay key={name} name={name} status={status} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
