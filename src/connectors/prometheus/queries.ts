import { parser } from '@prometheus-io/lezer-promql';
import { CPU_CHIPS, IMPOSSIBLE_CELSIUS, ON_MAINS, type HostSignal } from '../../core/ports/host.ts';
import { parseDuration } from '../../core/units.ts';

export interface HostQuery {
  value: string;
  /** Seconds since the newest sample behind it. The time in a reply is only that of the query. */
  age: string;
  /** Gives a result while the battery is not carrying the host. */
  onMains?: string;
}

const anyOf = (texts: readonly string[]) =>
  JSON.stringify(texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'));

/** PromQL over node_exporter's series. Each query gives one result per host that `labels` match. */
export function hostQueries(labels: Record<string, string>, disks: string[]): Record<HostSignal, HostQuery> {
  const filters = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const series = (name: string, ...more: string[]) => `node_${name}{${[...filters, ...more].join(',')}}`;
  const highest = (values: string) => `max by (instance) (${values})`;
  const ageOf = (...selectors: string[]) =>
    selectors.map((selector) => `min by (instance) (time() - timestamp(${selector}))`).join(' or ');

  const available = series('memory_MemAvailable_bytes');
  const zfsCache = `clamp_min(${series('zfs_arc_size')} - ${series('zfs_arc_c_min')}, 0) or ${available} * 0`;
  const seconds = (...mode: string[]) => `sum by (instance) (rate(${series('cpu_seconds_total', ...mode)}[2m]))`;
  const sensors = series('hwmon_temp_celsius');
  const zones = series('thermal_zone_temp');
  const believable = (values: string) => `(${values} > 0 < ${IMPOSSIBLE_CELSIUS})`;
  const cpuChips = series('hwmon_chip_names', `chip_name=~${anyOf(CPU_CHIPS)}`);
  const mounted = `mountpoint=~${anyOf(disks)}`;
  const free = series('filesystem_avail_bytes', mounted);
  const charge = series('power_supply_capacity');
  const supplies = (filter: string) => series('power_supply_info', filter);

  return {
    ram: {
      value: highest(`clamp_min(100 * (1 - (${available} + (${zfsCache})) / ${series('memory_MemTotal_bytes')}), 0)`),
      age: ageOf(available),
    },
    cpu: {
      value: `100 * (1 - ${seconds('mode=~"idle|iowait"')} / ${seconds()})`,
      age: ageOf(series('cpu_seconds_total', 'mode="idle"')),
    },
    temperature: {
      value: [`${believable(sensors)} and on (instance, chip) ${cpuChips}`, believable(sensors), believable(zones)]
        .map(highest)
        .join(' or '),
      age: ageOf(sensors, zones),
    },
    disk: { value: highest(`100 * (1 - ${free} / ${series('filesystem_size_bytes', mounted)})`), age: ageOf(free) },
    battery: {
      value: `avg by (instance) (${charge} unless on (instance, power_supply) ${supplies('scope="Device"')})`,
      age: ageOf(charge),
      onMains: [`status=~${anyOf(ON_MAINS)}`, 'status="Discharging"']
        .map((status) => highest(supplies(`${status},scope!="Device"`)))
        .join(' unless '),
    },
  };
}

/** How far back an expression looks: its longest range, such as `[5m]`. */
export function windowOf(expression: string): number {
  const ranges = [...expression.matchAll(/\[(\w+)[:\]]/g)];
  return Math.max(0, ...ranges.map(([, range = '']) => parseDuration(range) ?? 0));
}

/** The series that an expression reads. Undefined if it is not plain PromQL, such as one in MetricsQL. */
export function selectorsOf(expression: string): string[] | undefined {
  const selectors = new Set<string>();
  const node = parser.parse(expression).cursor();
  while (node.next()) {
    if (node.type.isError) return undefined;
    if (node.name === 'VectorSelector') selectors.add(expression.slice(node.from, node.to));
  }
  return [...selectors];
}
