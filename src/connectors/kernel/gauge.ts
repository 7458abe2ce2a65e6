import { readFile, readdir, statfs } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { RefloatError } from '../../core/errors.ts';
import { role } from '../../core/ports/connector.ts';
import { CPU_CHIPS, IMPOSSIBLE_CELSIUS, ON_MAINS, type Gauge, type Reading } from '../../core/ports/host.ts';
import type { Call } from '../../core/ports/runtime.ts';
import { oneOrMany } from '../../core/schema.ts';
import { say } from '../../core/sentences/index.ts';
import { MINUTE } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';

const SHORTEST_CPU_WINDOW_MS = 500;
const LONGEST_CPU_WINDOW_MS = 6 * MINUTE;

const options = z.strictObject({
  proc: z.string().default('/proc'),
  sys: z.string().default('/sys'),
  disks: oneOrMany(z.string()).default(['/']),
});

// Sensors fail to read, and whole directories are absent on virtual machines.
const textOrNothing = (path: string) => readFile(path, 'utf8').catch(() => '');

async function entries(dir: string, name: RegExp): Promise<string[]> {
  const names = await readdir(dir).catch(() => []);
  return names.filter((each) => name.test(each)).map((each) => join(dir, each));
}

async function ramUsed(proc: string): Promise<number> {
  const meminfo = await readFile(join(proc, 'meminfo'), 'utf8');
  const arcstats = await textOrNothing(join(proc, 'spl/kstat/zfs/arcstats'));
  const kilobytes = (name: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(meminfo)?.[1]);
  const arc = (name: string) => Number(new RegExp(`^${name}\\s+\\d+\\s+(\\d+)`, 'm').exec(arcstats)?.[1] ?? 0) / 1024;
  // ZFS gives its cache back on demand, but the kernel does not count it as available.
  const available = kilobytes('MemAvailable') + Math.max(0, arc('size') - arc('c_min'));
  const share = available / kilobytes('MemTotal');
  if (!Number.isFinite(share)) throw new RefloatError('no_reading', say('guard.noMeminfo', { proc }));
  return Math.max(0, 100 * (1 - share));
}

async function hottest(files: string[]): Promise<number | undefined> {
  const degrees = (await Promise.all(files.map(textOrNothing))).map((text) => Number(text) / 1000);
  const believable = degrees.filter((value) => value > 0 && value < IMPOSSIBLE_CELSIUS);
  return believable.length > 0 ? Math.max(...believable) : undefined;
}

async function temperature(sys: string): Promise<number> {
  const ofCpu: string[] = [];
  const others: string[] = [];
  for (const chip of await entries(join(sys, 'class/hwmon'), /^hwmon/)) {
    const name = (await textOrNothing(join(chip, 'name'))).trim();
    (CPU_CHIPS.includes(name) ? ofCpu : others).push(...(await entries(chip, /^temp\d+_input$/)));
  }
  const zones = (await entries(join(sys, 'class/thermal'), /^thermal_zone/)).map((zone) => join(zone, 'temp'));
  const value = (await hottest(ofCpu)) ?? (await hottest(others)) ?? (await hottest(zones));
  if (value === undefined) throw new RefloatError('no_reading', say('guard.noSensor'));
  return value;
}

async function battery(sys: string): Promise<Omit<Reading, 'at'>> {
  const charges: number[] = [];
  const statuses: string[] = [];
  for (const supply of await entries(join(sys, 'class/power_supply'), /./)) {
    const field = async (name: string) => (await textOrNothing(join(supply, name))).trim();
    const capacity = await field('capacity');
    // A wireless mouse has a battery too.
    if (!/^\d+$/.test(capacity) || (await field('scope')) === 'Device' || (await field('present')) === '0') continue;
    charges.push(Number(capacity));
    statuses.push(await field('status'));
  }
  if (charges.length === 0) throw new RefloatError('no_reading', say('guard.noBattery'));
  return {
    value: charges.reduce((sum, each) => sum + each) / charges.length,
    isOnMains: !statuses.includes('Discharging') && statuses.some((status) => ON_MAINS.includes(status)),
  };
}

async function diskUsed(path: string): Promise<number> {
  const { bavail, blocks } = await statfs(path);
  return 100 * (1 - bavail / blocks);
}

export const gauge = role({
  options,
  create(given, { baseDir, clock }): Gauge {
    const proc = resolve(baseDir, given.proc);
    let last: { total: number; idle: number; at: number } | undefined;
    let lastAverage: Reading | undefined;

    async function ticks() {
      const stat = await readFile(join(proc, 'stat'), 'utf8');
      // The fields after the eighth repeat time that the first two hold already.
      const fields = stat.split(/\s+/, 9).slice(1).map(Number);
      const [, , , idle = NaN, iowait = 0] = fields;
      return { total: fields.reduce((sum, each) => sum + each, 0), idle: idle + iowait, at: clock.now() };
    }

    /** The average since the last reading. */
    async function cpuBusy(call: Call): Promise<Reading> {
      let from = last;
      if (from && lastAverage && Math.abs(clock.now() - from.at) < SHORTEST_CPU_WINDOW_MS) return lastAverage;
      lastAverage = undefined;
      if (!from || clock.now() - from.at > LONGEST_CPU_WINDOW_MS) {
        from = await ticks();
        await sleep(clock, SHORTEST_CPU_WINDOW_MS, call.signal);
      }
      last = await ticks();
      if (!(last.total > from.total)) throw new RefloatError('no_reading', say('guard.countersStill', { proc }));
      const value = 100 * (1 - (last.idle - from.idle) / (last.total - from.total));
      lastAverage = { value, at: from.at, isAverage: true };
      return lastAverage;
    }

    const instant = {
      ram: () => ramUsed(proc),
      temperature: () => temperature(resolve(baseDir, given.sys)),
      disk: async () => Math.max(...(await Promise.all(given.disks.map((disk) => diskUsed(resolve(baseDir, disk)))))),
    };

    return {
      async read(signal, call) {
        if (signal === 'cpu') return cpuBusy(call);
        if (signal === 'battery') return { at: clock.now(), ...(await battery(resolve(baseDir, given.sys))) };
        return { at: clock.now(), value: await instant[signal]() };
      },
    };
  },
});
