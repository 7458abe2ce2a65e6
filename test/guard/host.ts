import { execFile } from 'node:child_process';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createGuard } from '../../src/guard/index.ts';
import { systemClock } from '../../src/io/clock.ts';
import { fakeMatrix } from '../fakes/matrix.ts';
import { fakeNtfy } from '../fakes/ntfy.ts';
import { PROXMOX_TOKEN, fakeProxmox } from '../fakes/proxmox.ts';
import { serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';

/** As operators write it. It is not YAML. */
export const CHAIN = `degradation_order:
  - tier: 5, label: "Efímeros", services: [qbittorrent, sonarr, radarr]
  - tier: 4, label: "Degradables", services: [jellyfin, kavita, audiobookshelf]
  - tier: 3, label: "Productivos", services: [searxng, pinry, freshrss]
  - tier: 2, label: "Importantes", services: [immich, nextcloud, n8n]
`;
export const [TIER_5, TIER_4, TIER_3, TIER_2] = [...CHAIN.matchAll(/\[(.*)\]/g)].map(([, names]) => names.split(', '));
export const stop = (...names) => names.flat().map((name) => `stop ${name}`);
export const start = (...names) => names.flat().map((name) => `start ${name}`);

export const WATCHDOG = join(import.meta.dirname, '../../watchdog/refloat-watchdog');
const TOOLS = Object.fromEntries(
  ['bash', 'curl', 'flock', 'mkdir', 'mv', 'sync', 'timeout'].map((name) => [
    name,
    process.platform === 'linux' && findProgram(name),
  ]),
);
export const canRunWatchdog = Object.values(TOOLS).every(Boolean);

/** The watchdog with nothing in its environment but `env`. */
export function runWatchdog(env: Record<string, string>, args: string[] = []) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    execFile(TOOLS.bash, [WATCHDOG, ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

const CALM = {
  ram: 50,
  cpu: 10,
  temperature: 40,
  disk: 50,
  zfsCache: 0,
  diskGrowthPerMinute: 0,
  battery: 100,
  isOnMains: false,
};
const MEMORY_LAG_MS = 5000;

/**
 * A Proxmox host made of scratch files and fakes, with its own clock, for the guard and the watchdog alike.
 * `guests` changes or adds guests by name. One with `frees` gives that much RAM back five seconds after it stops.
 */
export async function pretendHost({ policy = CHAIN, guests = {} } = {}) {
  const dir = scratchDir();
  const names = new Set([...TIER_5, ...TIER_4, ...TIER_3, ...TIER_2, 'caddy', 'pi-hole', ...Object.keys(guests)]);
  const all = [...names].map((name) => ({ name, type: name === 'nextcloud' ? 'qemu' : 'lxc', ...guests[name] }));
  const proxmox = await fakeProxmox(all, (guest) => (guest.changedAt = host.now));
  const ntfy = await fakeNtfy({ token: 'tk_ntfy_token' });
  const matrix = await fakeMatrix();
  const ticks = { busy: 1000, idle: 1000 };

  function write(path: string, content: string | Buffer, mode = 0o644) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    // Time can pass while the guard is reading, and it must never find a file half written.
    writeFileSync(join(dir, 'next'), content, { mode });
    renameSync(join(dir, 'next'), join(dir, path));
  }

  function advance(ms: number) {
    const { load } = host;
    host.now += ms;
    load.disk += (load.diskGrowthPerMinute * ms) / 60_000;
    ticks.busy += Math.round((ms * load.cpu) / 100);
    ticks.idle += Math.round((ms * (100 - load.cpu)) / 100);
    const gone = proxmox.guests.filter(
      (guest) => guest.status === 'stopped' && host.now >= guest.changedAt + MEMORY_LAG_MS,
    );
    const ram = gone.reduce((left, guest) => left - (guest.frees ?? 0), load.ram);
    const available = Number.isNaN(ram) ? '' : `MemAvailable:   ${Math.round((100 - ram) * 160_000)} kB\n`;
    write('proc/meminfo', `MemTotal:       16000000 kB\nMemFree:          100000 kB\n${available}`);
    const arc = `c_min 4 ${2 ** 28}\nsize 4 ${2 ** 28 + load.zfsCache * 160_000 * 1024}\nl2_size 4 0\n`;
    write('proc/spl/kstat/zfs/arcstats', `name type data\n${arc}`);
    write('proc/stat', `cpu  ${ticks.busy} 0 0 ${ticks.idle} 0 0 0 0 ${ticks.busy} 0\ncpu0 1 0 0 1 0 0 0 0 0 0\n`);
    write('sys/class/hwmon/hwmon1/temp1_input', `${load.temperature * 1000}\n`);
    write('sys/class/power_supply/BAT0/capacity', `${Math.round(load.battery)}\n`);
    write('sys/class/power_supply/BAT0/status', load.isOnMains ? 'Charging\n' : 'Discharging\n');
    write('free-blocks', `${Math.round((100 - load.disk) * 10_000)}\n`);
    write('clock', `${Math.floor(host.now / 1000)}\n`);
  }

  const timeKeeper = await serveHttp(({ url }) => advance(Number(url.pathname.slice(1)) * 1000));
  const script = (name: string, body: string) => write(`bin/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  script('date', `read now <${dir}/clock; echo $now`);
  script('sleep', `exec curl -s ${timeKeeper.url}/$1`);
  script('df', `read free <${dir}/free-blocks; echo 1K-blocks Avail; echo 1000000 $free`);
  for (const name of ['pct', 'qm']) {
    script(
      name,
      `said=$(curl -s ${proxmox.url}/tool/${name}/$1/$2); echo "$said"; case $said in failed*) exit 255;; esac`,
    );
  }
  for (const [name, path] of Object.entries(TOOLS)) if (path) symlinkSync(path, join(dir, 'bin', name));
  write('sys/class/hwmon/hwmon0/name', 'nct6775\n');
  write('sys/class/hwmon/hwmon0/temp3_input', '115000\n');
  write('sys/class/hwmon/hwmon1/name', 'coretemp\n');
  write('sys/class/power_supply/AC/online', '0\n');
  write('sys/class/power_supply/mouse/scope', 'Device\n');
  write('sys/class/power_supply/mouse/capacity', '1\n');
  write('policy.yml', policy);

  const clock = {
    now: () => host.now,
    elapsed: () => host.now,
    /** Short waits pass at once. */
    after: (ms, task) => (ms > 1000 ? systemClock.after(ms, task) : systemClock.after(0, () => task(advance(ms)))),
  };
  const options = {
    policy: 'policy.yml',
    metrics: { kernel: { proc: 'proc', sys: 'sys', disks: '.' } },
    services: { proxmox: { url: proxmox.url, token: PROXMOX_TOKEN } },
    self: 'refloat',
  };
  const alerts = {
    ntfy: { url: `${ntfy.url}/ops`, token: 'tk_ntfy_token' },
    matrix: { url: matrix.url, room: matrix.room, token: matrix.token },
  };
  const orchestrator = await serveHttp(() => ({ status: host.isOrchestratorUp ? 200 : 503 }));
  const env = {
    PATH: join(dir, 'bin'),
    REFLOAT_POLICY: join(dir, 'policy.yml'),
    REFLOAT_ORCHESTRATOR_URL: orchestrator.url,
    REFLOAT_STATE_DIR: join(dir, 'state'),
    XDG_RUNTIME_DIR: dir,
    REFLOAT_PROC: join(dir, 'proc'),
    REFLOAT_SYS: join(dir, 'sys'),
    REFLOAT_PROXMOX_URL: proxmox.url,
    REFLOAT_PROXMOX_TOKEN: PROXMOX_TOKEN,
    REFLOAT_NTFY_URL: alerts.ntfy.url,
    REFLOAT_NTFY_TOKEN: alerts.ntfy.token,
    REFLOAT_MATRIX_URL: matrix.url,
    REFLOAT_MATRIX_ROOM: matrix.room,
    REFLOAT_MATRIX_TOKEN: matrix.token,
  };

  const host = {
    dir,
    proxmox,
    ntfy,
    matrix,
    options,
    alerts,
    env,
    clock,
    write,
    script,
    advance,
    now: Date.UTC(2027, 0, 1),
    load: { ...CALM },
    isOrchestratorUp: false,
    titles: () => ntfy.messages.map((message) => message.title),
    /** What is left out is calm. */
    set(load) {
      host.load = { ...CALM, ...load };
      advance(0);
    },
    async guard(changes = {}, ports = {}) {
      const guard = await createGuard(
        { options: { ...options, ...changes }, alerts },
        { baseDir: dir, clock, ...ports },
      );
      onTestFinished(() => guard.stop());
      return guard;
    },
    /** A round a minute. */
    async rounds(guard, count: number) {
      for (let round = 0; round < count; round++) await guard.round().finally(() => advance(60_000));
    },
    /** A run a minute. Gives the last one's result. */
    async watchdog(count = 1, changes = {}) {
      let result;
      for (let run = 0; run < count; run++)
        result = await runWatchdog({ ...env, ...changes }).finally(() => advance(60_000));
      return result;
    },
  };
  advance(0);
  return host;
}
