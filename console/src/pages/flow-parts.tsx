import type { Activity, FlowActivity, FlowStatus } from '../answers.ts';
import { useIsStale } from '../present.ts';
import { href, path } from '../router.ts';
import { Chart } from '../ui/chart.tsx';
import { Badge, type Figure } from '../ui/layout.tsx';
import { duration, named, rate, t } from '../words.ts';

export const backlogOf = ({ waiting, running, awaiting }: FlowStatus) => waiting + running + awaiting;

export function FlowBadge({ status }: { status: FlowStatus }) {
  const [hold] = status.holds;
  if (useIsStale()) return <Badge>{t('overview.cannotTellRightNow')}</Badge>;
  if (!status.isConfigured) return <Badge tone="warning">{t('flows.notInConfig')}</Badge>;
  if (hold) return <Badge tone={hold.name === 'breaker' ? 'bad' : 'warning'}>{named('hold', hold.name)}</Badge>;
  if (status.workers === 0) return <Badge tone="bad">{t('flows.noWorker')}</Badge>;
  if (status.outPerSecond > 0) return <Badge tone="good">{t('flows.delivering')}</Badge>;
  return <Badge>{backlogOf(status) > 0 ? t('flows.waiting') : t('flows.idle')}</Badge>;
}

export function mainFigures(flow: string, status: FlowStatus): Figure[] {
  const { openLetters, oldestAgeMs, outPerSecond } = status;
  return [
    { label: t('flows.backlog'), value: backlogOf(status) },
    { label: t('flows.rate'), value: rate(outPerSecond) },
    { label: t('flows.oldest'), value: oldestAgeMs === null ? '–' : duration(oldestAgeMs) },
    {
      label: t('console.deadLetters'),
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
        { label: t('flows.in'), tone: 'plain', values: perMinute(of.received) },
        { label: t('flows.out'), tone: 'busy', values: perMinute(of.delivered) },
        { label: t('console.failed'), tone: 'bad', values: onlyAroundEvents(perMinute(of.failed)) },
      ]}
    />
  );
}

export function BacklogChart({ activity, of, ...chart }: ChartProps) {
  return (
    <Chart
      {...chart}
      times={activity.times}
      lines={[{ label: t('flows.backlog'), tone: 'warning', values: of.backlog }]}
    />
  );
}
