import { execFile } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { freePort } from '../support/http.ts';
import { CHAIN, TIER_5, WATCHDOG, pretendHost, stop } from './host.ts';
import { CLI } from '../support/cli.ts';

// A real process reads the real disk, which may be full.
const THRESHOLDS = 'thresholds: { cpu: off, disk: off }\n';
const AT_ONCE = `timing: { sustain: 0, settle: 0, calm: 0 }\n${THRESHOLDS}restore: true\n`;

function refloat(host, ...args) {
  let child;
  const ended = new Promise((resolve) => {
    const main = CLI;
    child = execFile(process.execPath, [main, ...args], { cwd: host.dir, env: { PATH: '' } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return Object.assign(ended, { child });
}

async function configured(policy = CHAIN + AT_ONCE, guard = {}, more = {}) {
  const host = await pretendHost({ policy, guests: { radarr: { frees: 9 } } });
  // A second round would stop the next tier, so none may come while a slow test is still looking at the first.
  host.write(
    'refloat.yml',
    stringify({ guard: { ...host.options, every: '5m', ...guard }, alerts: host.alerts, ...more }),
  );
  host.set({ ram: 94 });
  return host;
}

test('a policy alone can be simulated and checked', async () => {
  const host = await pretendHost({ policy: `${CHAIN}thresholds: { ram: off, cpu: off, temperature: off }` });
  host.write('bad.yml', CHAIN.replace('pinry', 'sshd'));
  const [simulated, checked, refused, absent] = await Promise.all([
    refloat(host, 'guard', 'simulate', '--policy', 'policy.yml', 'disk=96..99@75s'),
    refloat(host, 'guard', 'check', '--policy', 'policy.yml', '--json'),
    refloat(host, 'guard', 'check', '--policy', 'bad.yml'),
    refloat(host, 'guard', 'run', '--policy', 'nothing.yml', '--dry-run'),
  ]);
  expect(simulated.stdout).toContain('After 1m: Stopped tier 5 (Efímeros): qbittorrent, sonarr, radarr');
  expect([checked.code, JSON.parse(checked.stdout).findings]).toMatchObject([0, [{ code: 'no_switch' }]]);
  expect(refused).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('bad.yml:4: services: "sshd" is never stopped'),
  });
  expect(absent).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing.yml cannot be read') });
});

test('one round takes one step, and a dry one only shows it, without waiting', async () => {
  const host = await configured(CHAIN + THRESHOLDS, {}, { name: 'Corner Shop' });
  expect((await refloat(host, 'guard', 'run', '--once', '--dry-run')).stdout).toMatch(/Dry run[^]*Stopped tier 5/);
  expect(host.proxmox.actions).toEqual([]);
  host.write('policy.yml', CHAIN + AT_ONCE);
  const { code, stdout } = await refloat(host, 'guard', 'run', '--once', '--json');
  expect([code, JSON.parse(stdout).alerts.length, host.proxmox.actions]).toEqual([0, 1, stop(TIER_5)]);
  expect(host.titles()).toEqual([expect.stringMatching(/^Corner Shop: Stopped tier 5/)]);
});

test('runs without a store, answers its health check and ends on SIGTERM', async () => {
  const listen = await freePort();
  const host = await configured(undefined, { listen }, { store: '${UNSET_VARIABLE}' });
  const running = refloat(host, 'guard', 'run');
  const alerted = vi.waitFor(() => void expect(host.titles()).toHaveLength(1), { timeout: 20_000 });
  // A guard that ends first shows its output here.
  expect(await Promise.race([alerted, running])).toBeUndefined();
  expect(await (await fetch(`http://127.0.0.1:${listen}/guard/health`)).json()).toEqual({ ok: true, pressure: true });
  running.child.kill('SIGTERM');
  expect(await running).toMatchObject({ code: 0, stderr: expect.stringContaining('Stopped tier 5') });
});

test('pauses a flow in the store, and resumes it', async () => {
  const destinations = { shop: { http: { url: 'http://127.0.0.1:1' }, idempotency: 'upsert' } };
  const app = { owner: 'Your Name', destinations, flows: { catalog: { to: 'shop', key: 'body.id' } } };
  const host = await configured(
    `${AT_ONCE}degradation_order: [{ tier: 5, services: [catalog] }]`,
    { services: { flows: true } },
    app,
  );
  await refloat(host, 'guard', 'run', '--once');
  host.set({});
  await refloat(host, 'guard', 'run', '--once');
  expect(host.titles()).toEqual(['Stopped tier 5: catalog', 'Started tier 5: catalog']);
});

test('runs inside serve, with its routes on the same port as the webhooks', async () => {
  const listen = await freePort();
  const admin = await freePort();
  const host = await configured(undefined, {}, { owner: 'Your Name', listen, admin });
  const serving = refloat(host, 'serve');
  await vi.waitFor(async () => expect((await fetch(`http://127.0.0.1:${listen}/guard/health`)).status).toBe(200), {
    timeout: 20_000,
  });
  await vi.waitFor(() => expect(host.proxmox.actions).toEqual(stop(TIER_5)), { timeout: 20_000 });
  serving.child.kill('SIGTERM');
  expect((await serving).code).toBe(0);
});

test('a mistake in the settings names its line', async () => {
  const host = await pretendHost();
  host.write('refloat.yml', 'guard:\n  services:\n    dokcer: {}\n');
  expect(await refloat(host, 'guard', 'check')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/refloat.yml:3[^]*"docker"/),
  });
});

test("writes the watchdog's files with the addresses but no token, and keeps edited settings", async () => {
  const host = await configured(undefined, { policy: 'http://127.0.0.1:1/raw/policy.yml?ref=main&token=repo-secret' });
  const install = (...more) => refloat(host, 'guard', 'install-watchdog', '--out', 'out', ...more);
  const settings = join(host.dir, 'out/refloat-watchdog.env');
  await install();
  expect(readFileSync(join(host.dir, 'out/refloat-watchdog'))).toEqual(readFileSync(WATCHDOG));
  expect([statSync(settings).mode & 0o777, existsSync(join(host.dir, 'out/refloat-watchdog.timer'))]).toEqual([
    0o600,
    true,
  ]);
  expect(readFileSync(settings, 'utf8')).toContain("REFLOAT_POLICY='http://127.0.0.1:1/raw/policy.yml?ref=main'\n");
  expect(readFileSync(settings, 'utf8')).toContain(`\nREFLOAT_NTFY_URL='${host.alerts.ntfy.url}'\n`);
  expect(readFileSync(settings, 'utf8')).not.toMatch(/_token|-secret/);
  host.write('out/refloat-watchdog.env', 'mine');
  await install('--policy', 'policy.yml');
  expect(readFileSync(join(host.dir, 'out/degradation_policy.yml'), 'utf8')).toContain(CHAIN);
  expect(readFileSync(settings, 'utf8')).toBe('mine');
});

test("gives the watchdog the guard's real address, and says where that cannot work", async () => {
  const install = async (guard, more = {}) => {
    const host = await configured(undefined, guard, more);
    const run = () => refloat(host, 'guard', 'install-watchdog', '--out', 'out');
    const { stdout } = await run();
    return { host, run, stdout, settings: readFileSync(join(host.dir, 'out/refloat-watchdog.env'), 'utf8') };
  };
  const [own, anywhere, served] = await Promise.all([
    install({ listen: '192.0.2.7:9000', ups: 'rack@nas.example', metrics: { kernel: { disks: ['/', '/tank'] } } }),
    install({ listen: '0.0.0.0:9001' }),
    install({}, { listen: 9002 }),
  ]);
  expect(own.settings.match(/^REFLOAT_(ORCH|UPS|DISKS).*/gm)).toEqual([
    "REFLOAT_ORCHESTRATOR_URL='http://192.0.2.7:9000/guard/health'",
    "REFLOAT_DISKS='/ /tank'",
    "REFLOAT_UPS='rack@nas.example:3493'",
  ]);
  expect(anywhere.settings).toContain(`\nREFLOAT_ORCHESTRATOR_URL='http://${hostname()}:9001/guard/health'`);
  expect(served.settings).toContain("\nREFLOAT_ORCHESTRATOR_URL='http://127.0.0.1:9002/guard/health'");
  expect([own, served].map(({ stdout }) => stdout.includes('only its own machine'))).toEqual([false, true]);

  own.host.write('out/refloat-watchdog.env', own.settings.replace('192.0.2.7:9000', 'old.example:8472'));
  expect((await own.run()).stdout.match(/should have .*/g)).toEqual([
    "should have REFLOAT_ORCHESTRATOR_URL='http://192.0.2.7:9000/guard/health'.",
  ]);
});

test("leaves the credentials in a notifier's address out of the watchdog's settings", async () => {
  const host = await configured(
    CHAIN,
    {},
    { alerts: { ntfy: { url: 'http://me:hush@127.0.0.1:1/alerts?auth=hush' } } },
  );
  await refloat(host, 'guard', 'install-watchdog', '--out', 'out');
  const settings = readFileSync(join(host.dir, 'out/refloat-watchdog.env'), 'utf8');
  expect(settings).toContain("\nREFLOAT_NTFY_URL='http://127.0.0.1:1/alerts'\n");
});
