import type { FlowStatus } from '../../../src/engine/status.ts';
import type { Activity, FlowActivity } from '../../../src/server/admin/activity.ts';
import { href, path } from '../router.ts';
import { Chart } from '../ui/chart.tsx';
import { Badge, type Figure } from '../ui/layout.tsx';
import { duration, named, rate, t } from '../words/index.ts';
import { HOLDS } from '../words/names.ts';

export const backlogOf = ({ waiting, running, awaiting }: FlowStatus) => waiting + running + awaiting;

export function FlowBadge({ status }: { status: FlowStatus }) {
  const [hold] = status.holds;
  if (!status.isConfigured) return <Badge tone="warning">{t('Not in the config')}</Badge>;
  if (hold) return <Badge tone={hold.name === 'breaker' ? 'bad' : 'warning'}>{named(HOLDS, hold.name)}</Badge>;
  if (status.workers === 0) return <Badge tone="bad">{t('No worker')}</Badge>;
  if (status.outPerSecond > 0) return <Badge tone="good">{t('Delivering')}</Badge>;
  return <Badge>{backlogOf(status) > 0 ? t('Waiting') : t('Idle')}</Badge>;
}

export function mainFigures(flow: string, status: FlowStatus): Figure[] {
  const { openLetters, oldestAgeMs, outPerSecond } = status;
  return [
    { label: t('Backlog'), value: backlogOf(status) },
    { label: t('Rate'), value: rate(outPerSecond) },
    { label: t('Oldest'), value: oldestAgeMs === null ? '–' : duration(oldestAgeMs) },
    {
      label: t('Dead letters'),
      value: openLetters,
      ...(openLetters > 0 && { tone: 'bad', href: href(path`/dead/${flow}`) }),
    },
  ];
}

/** A red line along the bottom of a healthy chart would look like trouble. */
const onlyAroundEvents = (values: number[]) =>
  values.map((value, at) => (value || values[at - 1] || values[at + 1] ? value : null));

interface ChartProps {
  title: string;
  activity: Activity;
  of: FlowActivity;
  isSmall?: boolean;
}

export function TrafficChart({ activity: { times, stepMs }, of, ...chart }: ChartProps) {
  // The last step has only begun, and would always look like a drop.
  const perMinute = (counts: number[]) => counts.slice(0, -1).map((count) => (count * 60_000) / stepMs);
  return (
    <Chart
      {...chart}
      times={times.slice(0, -1)}
      lines={[
        { label: t('In'), tone: 'plain', values: perMinute(of.received) },
        { label: t('Out'), tone: 'busy', values: perMinute(of.delivered) },
        { label: t('Failed'), tone: 'bad', values: onlyAroundEvents(perMinute(of.failed)) },
      ]}
    />
  );
}

export function BacklogChart({ activity, of, ...chart }: ChartProps) {
  return (
    <Chart {...chart} times={activity.times} lines={[{ label: t('Backlog'), tone: 'warning', values: of.backlog }]} />
  );
}
