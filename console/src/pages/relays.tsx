import type { RelayStatus } from '../../../src/relay/status.ts';
import { useApi } from '../api.ts';
import { LIVE_MS, RELAY_PREFIX, sum, useActivity, useFindings } from '../data.ts';
import { href, path } from '../router.ts';
import { Bar, Empty, Figures, Page, Section } from '../ui/layout.tsx';
import { Loaded } from '../ui/loading.tsx';
import { duration, size, t } from '../words/index.ts';
import { FindingList } from './findings.tsx';
import { BacklogChart, FlowBadge, mainFigures } from './flow-parts.tsx';

const FIRST_RELAY = 'relays:\n  metrics:\n    to: http://victoria.lan:8428\n    maxSize: 2GB';
const NEARLY_FULL = 0.8;

function Relay({ name, status }: { name: string; status: RelayStatus }) {
  const { usedBytes, roomBytes, outageFitsMs, drainsInMs, dropped } = status;
  const flow = RELAY_PREFIX + name;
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
          <span>{t('{size} on disk', { size: size(usedBytes) })}</span>
          {roomBytes !== null && <span className="muted">{t('{size} free', { size: size(roomBytes) })}</span>}
        </div>
        <Bar share={share} tone={share > NEARLY_FULL ? 'bad' : 'busy'} />
      </div>
      <Figures
        items={[
          ...mainFigures(flow, status),
          { label: t('Clears in'), value: drainsInMs === null ? '–' : duration(drainsInMs) },
          { label: t('Room for'), value: outageFitsMs === null ? '–' : duration(outageFitsMs) },
          { label: t('Dropped'), value: dropped, tone: dropped > 0 && 'bad' },
          { label: t('Refused'), value: refused, tone: refused > 0 && 'warning' },
        ]}
      />
      {activity?.flows[flow] && (
        <BacklogChart title={t('Last 10 minutes')} activity={activity} of={activity.flows[flow]} isSmall />
      )}
    </article>
  );
}

export function RelaysPage() {
  const findings = useFindings().data?.findings.filter(({ flow }) => flow?.startsWith(RELAY_PREFIX)) ?? [];
  return (
    <Page title={t('Relays')} lead={t('Metrics and logs wait here, in batches, while their back end is out of reach.')}>
      {findings.length > 0 && (
        <Section title={t('Needs attention')}>
          <FindingList findings={findings} />
        </Section>
      )}
      <Loaded from={useApi<{ relays: Record<string, RelayStatus> }>('/relays', LIVE_MS)}>
        {({ relays }) =>
          Object.keys(relays).length === 0 ? (
            <Empty icon="relay" title={t('No relays are set up')} example={FIRST_RELAY}>
              {t('Name a back end in refloat.yml, and point your agent at /relay/NAME:')}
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
