import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { pretendHost } from '../guard/host.ts';
import { CLI } from '../support/cli.ts';
import { freePort } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';

const victoria = findProgram('victoria-metrics');
const SERVICES = ['qbittorrent', 'sonarr', 'radarr', 'jellyfin', 'kavita'];
const policy = `queries: { battery: 'min(ups_charge{ups="rack"})' }
thresholds: { ram: off, cpu: off, temperature: off, disk: off, battery: below 40 }
last_step_thresholds: { battery: below 35 }
timing: { sustain: 5s, settle: 5s }
degradation_order:
${SERVICES.map((name, at) => `  - tier: ${7 - at}, services: [${name}]\n`).join('')}`;

function launch(program, args, cwd) {
  const child = spawn(program, args, { cwd, stdio: 'ignore' });
  const ended = once(child, 'exit');
  onTestFinished(() => (child.kill('SIGKILL'), ended));
}

test.skipIf(!victoria)('a power cut on the real clock takes what `simulate` gave', { timeout: 200_000 }, async () => {
  const host = await pretendHost({ policy });
  const address = `127.0.0.1:${await freePort()}`;
  const metrics = { prometheus: { url: `http://${address}` } };
  host.write('refloat.yml', stringify({ guard: { ...host.options, metrics, every: '2s', lastStep: ': >shut-down' } }));
  launch(victoria, [`-httpListenAddr=${address}`, '-storageDataPath=samples'], host.dir);
  let charge = 100;
  const push = () =>
    fetch(`http://${address}/api/v1/import/prometheus`, { method: 'POST', body: `ups_charge{ups="rack"} ${charge}\n` });
  await vi.waitFor(push, { timeout: 20_000 });
  const pushing = setInterval(push, 1000);
  onTestFinished(() => clearInterval(pushing));
  launch(process.execPath, [CLI, 'guard', 'run'], host.dir);
  // VictoriaMetrics takes some seconds to show a new series.
  await sleep(15_000);

  const simulate = [CLI, 'guard', 'simulate', 'battery=30@10m', '--json'];
  const { steps, notes } = JSON.parse(
    (await promisify(execFile)(process.execPath, simulate, { cwd: host.dir })).stdout,
  );
  const cutAt = Date.now();
  charge = 30;
  const mark = join(host.dir, 'shut-down');
  await vi.waitFor(() => expect(existsSync(mark)).toBe(true), { timeout: 150_000, interval: 500 });
  const tookMs = statSync(mark).mtimeMs - cutAt;
  console.log({ simulatedMs: steps.at(-1).at, tookMs, notes });
  expect(host.proxmox.actions).toHaveLength(SERVICES.length);
  expect(Math.abs(tookMs / steps.at(-1).at - 1)).toBeLessThan(0.2);
});
