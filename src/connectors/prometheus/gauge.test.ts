import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createRole } from '../../../test/support/connector.ts';
import { freePort, serveHttp } from '../../../test/support/http.ts';
import { findProgram } from '../../../test/support/programs.ts';
import { scratchDir } from '../../../test/support/scratch.ts';
import { AbortableCall } from '../../io/call.ts';
import { hostQueries } from './queries.ts';

const call = new AbortableCall();
const PATIENTLY = { timeout: 25_000, interval: 100 };
const [victoria, exporter, prometheus] = ['victoria-metrics', 'prometheus-node-exporter', 'prometheus'].map((name) =>
  findProgram(name),
);

/** Starts a server on loopback, and gives its address once `path` answers. */
async function launch(program, listenFlag, args, path) {
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(program, [`${listenFlag}=${address}`, ...args], { stdio: 'ignore' });
  const ended = once(child, 'exit');
  onTestFinished(() => (child.kill('SIGKILL'), ended));
  await vi.waitFor(async () => expect((await fetch(`http://${address}${path}`)).ok).toBe(true), PATIENTLY);
  return `http://${address}`;
}

/** node_exporter over a made-up kernel: 6% of RAM available, 45% in ZFS cache, and one unconnected sensor. */
async function launchExporter(dir) {
  const arcstats = `6 1 0x01 2 0 0 0\nname type data\nc_min 4 ${1024 * 1024}\nsize 4 ${(1024 + 45_000) * 1024}\n`;
  const files = {
    'proc/meminfo': 'MemTotal: 100000 kB\nMemAvailable: 6000 kB\n',
    'proc/spl/kstat/zfs/arcstats': arcstats,
    'sys/class/hwmon/hwmon0/name': 'nct6775\n',
    'sys/class/hwmon/hwmon0/temp1_input': '115000\n',
    'sys/class/hwmon/hwmon1/name': 'coretemp\n',
    'sys/class/hwmon/hwmon1/temp1_input': '61000\n',
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const collectors = ['disable-defaults', 'meminfo', 'zfs', 'hwmon'].map((name) => `--collector.${name}`);
  return launch(
    exporter,
    '--web.listen-address',
    [...collectors, `--path.procfs=${dir}/proc`, `--path.sysfs=${dir}/sys`],
    '/metrics',
  );
}

test.skipIf(!victoria || !exporter)('reads node_exporter through VictoriaMetrics', async () => {
  const dir = scratchDir();
  const [url, node] = await Promise.all([
    launch(victoria, '-httpListenAddr', [`-storageDataPath=${dir}/data`], '/health'),
    launchExporter(dir),
  ]);
  const scraped = await (await fetch(`${node}/metrics`)).text();
  const now = Date.now();
  const put = (instance, agoMs, body) =>
    fetch(`${url}/api/v1/import/prometheus?extra_label=instance=${instance}&timestamp=${now - agoMs}`, {
      method: 'POST',
      body,
    });
  const ram = 'node_memory_MemTotal_bytes 100\nnode_memory_MemAvailable_bytes 4\n';
  const disks = [
    'size_bytes{mountpoint="/"} 200',
    'avail_bytes{mountpoint="/"} 50',
    'size_bytes{mountpoint="/usb"} 9',
    'avail_bytes{mountpoint="/usb"} 0',
  ];
  await put('ra', 5000, scraped + disks.map((line) => `node_filesystem_${line}\n`).join(''));
  for (const step of [0, 1, 2, 3]) {
    const modes = Object.entries({ user: 12, idle: 2, iowait: 1 });
    await put(
      'ra',
      50_000 - step * 15_000,
      modes.map(([mode, rate]) => `node_cpu_seconds_total{cpu="0",mode="${mode}"} ${1e6 + rate * step}\n`).join(''),
    );
  }
  const supplies = (status) => `node_power_supply_capacity{power_supply="BAT0"} 35
node_power_supply_info{power_supply="BAT0",status="${status}"} 1
node_power_supply_capacity{power_supply="mouse"} 1
node_power_supply_info{power_supply="mouse",scope="Device",status="Discharging"} 1\n`;
  await put('ra', 5000, supplies('Discharging'));
  for (const agoMs of [25_000, 15_000, 5000]) await put('ra', agoMs, 'ups_charge{note="a}b"} 30\n');
  await put('ra', 40_000, 'ups_size 100\n');
  await put('plain', 5000, ram + supplies('Charging'));
  await put('silent', 180_000, ram);

  const gaugeOf = (instance) => createRole('prometheus', 'gauge', { url, labels: instance && { instance } });
  const gauge = await gaugeOf('ra');
  await vi.waitFor(async () => {
    await fetch(`${url}/internal/force_flush`);
    const readings = await Promise.all(['ram', 'cpu', 'temperature', 'disk'].map((signal) => gauge.read(signal, call)));
    expect(readings.map(({ value }) => value)).toEqual([49, 80, 61, 75].map((value) => expect.closeTo(value)));
    // Never later than the sample, and for a rate the start of its window.
    expect(readings[0].at).toBeLessThanOrEqual(now - 4000);
    expect(readings[1].at).toBeLessThanOrEqual(now - 124_000);
    expect((await (await gaugeOf('plain')).read('ram', call)).value).toBeCloseTo(96);
    await expect((await gaugeOf('silent')).read('ram', call)).rejects.toThrow(/The newest sample is 3m.* old/);
    expect(await gauge.read('battery', call)).toMatchObject({ value: 35, isOnMains: false });
    expect(await (await gaugeOf('plain')).read('battery', call)).toMatchObject({ value: 35, isOnMains: true });

    // A query is as old as the series behind it that was sampled longest ago.
    const ageOf = async (query) => Math.round((now - (await gauge.query(query, call)).at) / 5000) * 5;
    const queries = ['100 - min by (instance) (ups_charge{note="a}b"})', 'sum(ups_charge) / sum(ups_size)'];
    expect(await Promise.all(queries.map(ageOf))).toEqual([5, 40]);
    expect(await gauge.sampling({ expression: queries[0] }, call)).toMatchObject({ everyMs: 10_000, windowMs: 0 });
    await expect(gauge.query('node_memory_MemTotal_bytes{instance="silent"}', call)).rejects.toThrow('newest sample');
  }, PATIENTLY);
  await expect((await gaugeOf('plain')).read('temperature', call)).rejects.toThrow('No series matches');
  await expect((await gaugeOf()).read('ram', call)).rejects.toThrow('3 series match');
  expect((await gauge.query('max_over_time(node_hwmon_temp_celsius[5m]) > 100', call)).value).toBe(115);
});

test.skipIf(!prometheus)('Prometheus accepts every query, and NaN or an error is no reading', async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, 'config.yml'), '{}');
  const args = [`--config.file=${dir}/config.yml`, `--storage.tsdb.path=${dir}/data`];
  const url = await launch(prometheus, '--web.listen-address', args, '/-/ready');
  const gauge = await createRole('prometheus', 'gauge', { url });
  for (const query of Object.values(hostQueries({ instance: 'a"b\\' }, ['/', '/mnt/a.b(c)'])).flatMap(Object.values)) {
    await expect(gauge.query(query, call)).rejects.toThrow('No series matches');
  }
  expect(await gauge.sampling({ signal: 'cpu' }, call)).toEqual({ everyMs: undefined, delayMs: 0, windowMs: 120_000 });
  expect((await gauge.query('6 * 7', call)).value).toBe(42);
  await expect(gauge.query('0 / 0', call)).rejects.toThrow('The value is NaN');
  await expect(gauge.query('vector(1) / 0', call)).rejects.toThrow('The value is +Inf');
  await expect(gauge.query('rate(', call)).rejects.toThrow('parse error');
});

test('a login page is no reading', async () => {
  const { url } = await serveHttp(() => ({ body: '<html>Sign in</html>' }));
  await expect((await createRole('prometheus', 'gauge', { url })).read('ram', call)).rejects.toThrow('not JSON');
});
