import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import {
  TIER_2,
  TIER_3,
  TIER_4,
  TIER_5,
  WATCHDOG,
  canRunWatchdog,
  pretendHost,
  runWatchdog,
  start,
  stop,
} from './host.ts';

const run = promisify(execFile);
const policy = 'restore: true\ndegradation_order:\n  - tier: 5, label: "Efímeros", services: [sonarr, nextcloud]\n';
const NO_WAITS = { REFLOAT_SETTLE_SECONDS: '0' };

test.skipIf(!findProgram('shellcheck'))('ShellCheck has no complaint', async () => {
  expect((await run('shellcheck', [WATCHDOG])).stdout).toBe('');
});

test.skipIf(!findProgram('systemd-analyze'))('systemd-analyze has no complaint', async () => {
  const units = readdirSync(dirname(WATCHDOG)).filter((file) => /\.(service|timer|slice)$/.test(file));
  const { stderr } = await run('systemd-analyze', ['verify', ...units.map((unit) => join(dirname(WATCHDOG), unit))]);
  expect([units.length, stderr.match(/.*refloat.watchdog.*/g)]).toEqual([3, null]);
});

describe.skipIf(!canRunWatchdog)('the watchdog', () => {
  test('sheds nothing while the orchestrator is up, nor on one failed check', async () => {
    const host = await pretendHost({ policy });
    host.set({ ram: 99 });
    for (const isUp of [true, true, false, true]) {
      host.isOrchestratorUp = isUp;
      await host.watchdog();
    }
    expect([host.proxmox.requests, host.titles()]).toEqual([[], []]);
  });

  test('gives one alert for each outage of the orchestrator on a calm host', async () => {
    const host = await pretendHost({ policy });
    for (const isUp of [false, false, false, true, false, false]) {
      host.isOrchestratorUp = isUp;
      await host.watchdog();
    }
    expect([host.proxmox.actions, host.titles()]).toEqual([[], Array(2).fill('The orchestrator is down')]);
  });

  test('with Forgejo and the API both down, walks the whole chain in its second run with pct and qm', async () => {
    const host = await pretendHost();
    const text = readFileSync(host.env.REFLOAT_POLICY);
    const forgejo = await serveHttp(({ headers }) =>
      headers.authorization === 'token t0ken' ? { body: text } : { status: 404 },
    );
    const env = {
      ...NO_WAITS,
      REFLOAT_POLICY: `${forgejo.url}/raw/policy.yml?ref=main`,
      REFLOAT_POLICY_TOKEN: 't0ken',
    };
    host.isOrchestratorUp = true;
    await host.watchdog(1, env);
    await forgejo.close();
    Object.assign(host, { isOrchestratorUp: false }).proxmox.isApiDown = true;
    host.set({ ram: 99 });
    await host.watchdog(2, env);
    expect(host.proxmox.actions).toEqual(stop(TIER_5, TIER_4, TIER_3, TIER_2));
    expect(host.titles().filter((title) => !title.startsWith('Stopped'))).toEqual([
      'The watchdog keeps its last good policy',
    ]);
  });

  test('with no API set uses pct, and restores though the orchestrator is back, unless that sees pressure', async () => {
    const host = await pretendHost({ policy, guests: { sonarr: { frees: 40 } } });
    const env = { ...NO_WAITS, REFLOAT_PROXMOX_URL: '' };
    host.set({ ram: 94 });
    await host.watchdog(2, env);
    let pressure = true;
    const guard = await serveHttp(() => ({ body: { ok: true, pressure } }));
    await host.watchdog(1, { ...env, REFLOAT_ORCHESTRATOR_URL: guard.url });
    expect(host.proxmox.actions.splice(0)).toEqual(stop('sonarr', 'nextcloud'));
    pressure = false;
    await host.watchdog(1, { ...env, REFLOAT_ORCHESTRATOR_URL: guard.url });
    expect(host.proxmox.actions).toEqual(start('nextcloud', 'sonarr'));
  });

  test('a dry run prints its readings and every step, and changes nothing', async () => {
    const limits = 'thresholds: { battery: 40 }\nlast_step_thresholds: { battery: 10 }\n';
    const host = await pretendHost({ policy: `${policy}  - tier: 2, services: [immich]\n${limits}` });
    const env = { ...host.env, REFLOAT_LAST_STEP: `: >${host.dir}/ran` };
    expect((await runWatchdog(env, ['--dry-run'])).stdout).toMatch(/battery: 100\nNo step to take.\n$/);
    host.isOrchestratorUp = true;
    host.set({ battery: 9 });
    expect(await runWatchdog(env, ['--dry-run'])).toEqual({
      code: 0,
      stderr: expect.stringContaining('Nothing is left to stop.'),
      stdout: [
        'ram: 50\ncpu: 10\ntemperature: 40\ndisk: 50\nbattery: 9',
        'The orchestrator is up, so a real run would stop nothing. Were it down:',
        'Would stop tier 5 (Efímeros): sonarr nextcloud',
        'Would stop tier 2: immich',
        'Would run REFLOAT_LAST_STEP.\n',
      ].join('\n'),
    });
    const written = readdirSync(host.dir).filter((name) => /ran|state|refloat/.test(name));
    expect([host.proxmox.actions, host.titles(), written]).toEqual([[], [], []]);
  });

  test('leaves the guests of other nodes alone', async () => {
    const host = await pretendHost({ policy, guests: { sonarr: { node: 'other' } } });
    host.set({ ram: 94 });
    await host.watchdog(2, { REFLOAT_PROXMOX_NODE: 'ra' });
    expect(host.proxmox.actions).toEqual(stop('nextcloud'));
  });

  test('keeps its last good policy when a login page takes its place, and has none without one', async () => {
    const host = await pretendHost({ policy });
    await host.watchdog();
    host.write('policy.yml', '<html>Sign in</html>');
    host.set({ ram: 94 });
    await host.watchdog(3);
    expect(host.proxmox.actions).toEqual(stop('sonarr', 'nextcloud'));
    expect(host.titles().filter((title) => title.includes('policy'))).toHaveLength(1);

    rmSync(host.env.REFLOAT_STATE_DIR, { recursive: true });
    expect(await host.watchdog(2)).toMatchObject({ code: 2, stderr: expect.stringContaining('web page') });
    expect(host.titles().filter((title) => title === 'The watchdog has no policy')).toHaveLength(1);
  });

  test('treats the policy as text, and sends it on unharmed', async () => {
    const host = await pretendHost();
    const label = `$(:>${host.dir}/ran) \`:>${host.dir}/ran\` a[$(:>${host.dir}/ran)] "q" \\ & %s *`;
    host.write('policy.yml', `never_degrade: ['${label}']\n${policy.replace('"Efímeros"', () => `'${label}'`)}`);
    host.set({ ram: 94 });
    await host.watchdog(2);
    expect(existsSync(join(host.dir, 'ran'))).toBe(false);
    expect(host.titles()[0]).toContain(label.slice(0, 200));
    expect(host.matrix.messages[0].body).toContain(host.titles()[0]);
  });

  test('puts no token on a command line or in its log', async () => {
    const host = await pretendHost({ policy });
    rmSync(join(host.dir, 'bin/curl'));
    host.script('curl', `echo "$*" >>${host.dir}/arguments; exec ${findProgram('curl')} "$@"`);
    host.set({ ram: 94 });
    const { stderr } = await host.watchdog(2);
    expect([host.ntfy.messages.length, host.matrix.messages.length, host.proxmox.actions.length]).toEqual([1, 1, 2]);
    expect(readFileSync(join(host.dir, 'arguments'), 'utf8') + stderr).not.toMatch(/token/i);
  });

  test('gets each alert through once, after an outage or a lost reply', async () => {
    const host = await pretendHost({ policy });
    host.set({ ram: 94 });
    host.ntfy.fault = 'lose reply';
    host.matrix.fault = 'down';
    await host.watchdog(2);
    host.ntfy.fault = host.matrix.fault = undefined;
    await host.watchdog(2);
    expect([host.ntfy.messages.length, host.matrix.messages.length]).toEqual([1, 1]);
  });

  test('while its disk cannot be written, alerts once and forgets nothing that it stopped', async () => {
    const host = await pretendHost({ policy });
    const obstacle = join(host.env.REFLOAT_STATE_DIR, 'state.new');
    mkdirSync(obstacle, { recursive: true });
    await host.watchdog(2, { REFLOAT_POLICY: join(host.dir, 'absent.yml') });
    host.set({ ram: 94 });
    await host.watchdog(3);
    rmSync(obstacle, { recursive: true });
    host.set({});
    await host.watchdog(2, NO_WAITS);
    expect(host.titles()).toEqual([
      'The watchdog has no policy',
      'The orchestrator is down',
      'Stopped tier 5 (Efímeros): sonarr, nextcloud',
      'Started tier 5: nextcloud, sonarr',
    ]);
  });

  test('still sheds when it can write its state nowhere', async () => {
    const host = await pretendHost({ policy });
    mkdirSync(join(host.env.REFLOAT_STATE_DIR, 'state.new'), { recursive: true });
    host.set({ ram: 94 });
    await host.watchdog(1, { XDG_RUNTIME_DIR: join(host.dir, 'absent') });
    expect(host.titles()).toEqual(['Stopped tier 5 (Efímeros): sonarr, nextcloud']);
  });

  test('a hung run keeps others out; once it is killed, what it stopped still comes back', async () => {
    const host = await pretendHost({ policy });
    const env = { ...NO_WAITS, REFLOAT_PROXMOX_URL: '' };
    host.set({ ram: 94 });
    await host.watchdog(1, env);
    let hang;
    const isHung = new Promise((resolve) => (hang = resolve));
    const gate = await serveHttp(() => (hang(), 'hang'));
    const qm = readFileSync(join(host.dir, 'bin/qm'), 'utf8');
    host.script('qm', `[ $1 = shutdown ] && exec curl -s ${gate.url}\n${qm}`);
    const hung = spawn(join(host.dir, 'bin/bash'), [WATCHDOG], {
      env: { ...host.env, ...env },
      detached: true,
      stdio: 'ignore',
    });
    onTestFinished(() => void hung.kill('SIGKILL'));
    await isHung;
    expect((await host.watchdog(1, env)).stderr).toContain('Another run');
    process.kill(-hung.pid, 'SIGKILL');
    await once(hung, 'exit');

    host.set({});
    await host.watchdog(1, env);
    expect(host.proxmox.actions).toEqual([...stop('sonarr'), ...start('sonarr')]);
    expect(host.titles()).toEqual([
      'Interrupted while about to stop tier 5 (Efímeros): sonarr nextcloud',
      'Started tier 5: sonarr',
    ]);
  });
});
