import { CPU_CHIPS, type HostSignal, IMPOSSIBLE_CELSIUS } from '../../core/ports/host.ts';
import { parseDuration } from '../../core/units.ts';

export interface HostQuery {
  value: string;
  /** Seconds since the newest sample behind it. The time in a reply is only that of the query. */
  age: string;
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
  };
}

/** How far back an expression looks: its longest range, such as `[5m]`. */
export function windowOf(expression: string): number {
  const ranges = [...expression.matchAll(/\[(\w+)[:\]]/g)];
  return Math.max(0, ...ranges.map(([, range = '']) => parseDuration(range) ?? 0));
}
