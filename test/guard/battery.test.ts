import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { checkGuard } from '../../src/guard/index.ts';
import { fakeNut } from '../fakes/nut.ts';
import { freePort } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import { canRunWatchdog, pretendHost, runWatchdog, stop } from './host.ts';

const policy = `thresholds: { battery: below 40 }
last_step_thresholds: { battery: below 10 }
degradation_order:
  - tier: 5, services: [sonarr]
  - tier: 2, services: [immich]
`;
const timesRun = ({ dir }) => (existsSync(join(dir, 'ran')) ? readFileSync(join(dir, 'ran'), 'utf8').length : 0);

/** Each plays some minutes with a last step. The guard is restarted every time. */
const DRIVERS = {
  guard: async (host, minutes, lastStep) => host.rounds(await host.guard({ lastStep }), minutes),
  watchdog: (host, minutes, lastStep) => host.watchdog(minutes, { REFLOAT_LAST_STEP: lastStep }),
};

describe.for(Object.keys(DRIVERS))("the %s's last step", (driver) => {
  const play = DRIVERS[driver];
  const check = test.skipIf(driver === 'watchdog' && !canRunWatchdog);

  check('follows the whole chain and its alert, once for each power cut', async () => {
    const host = await pretendHost({ policy });
    const command = `printf x >>${host.dir}/ran`;
    let runsAtAlert;
    vi.spyOn(host.ntfy.messages, 'push').mockImplementation(function (message) {
      if (message.title.includes('last step')) runsAtAlert ??= timesRun(host);
      return Array.prototype.push.call(this, message);
    });
    host.set({ battery: 10 });
    await play(host, 3, command);
    expect([host.proxmox.actions, timesRun(host)]).toEqual([stop('sonarr'), 0]);
    host.set({ battery: 9 });
    await play(host, 3, command);
    await play(host, 2, command);
    expect([host.proxmox.actions, timesRun(host), runsAtAlert]).toEqual([stop('sonarr', 'immich'), 1, 0]);

    host.set({ battery: 5, isOnMains: true });
    await play(host, 3, command);
    expect(timesRun(host)).toBe(1);
    host.set({ battery: 5 });
    await play(host, 2, command);
    expect(timesRun(host)).toBe(2);
  });

  check('is tried once more if it fails, and says why', async () => {
    const host = await pretendHost({ policy });
    host.set({ battery: 9 });
    await play(host, 7, `printf x >>${host.dir}/ran; echo Not allowed >&2; exit 3`);
    const failures = host.ntfy.messages.filter(({ title }) => title === 'The last step failed');
    expect([timesRun(host), failures.length]).toEqual([2, 2]);
    expect(failures[0].message).toMatch(/ended with 3.*Not allowed/);
  });

  check('never comes of a battery that cannot be read, which gets one alert', async () => {
    const host = await pretendHost({ policy });
    host.set({ battery: NaN });
    await play(host, 4, `printf x >>${host.dir}/ran`);
    expect([host.proxmox.actions, timesRun(host)]).toEqual([[], 0]);
    expect(host.titles().filter((title) => title.includes('battery'))).toEqual([
      `The ${driver} cannot read the battery`,
    ]);
  });
});

test('a guard with no command calls in the watchdog for the last step, and a dry run runs none', async () => {
  const host = await pretendHost({ policy });
  host.set({ battery: 9 });
  const dry = await host.guard({ lastStep: `printf x >>${host.dir}/ran` }, { dryRun: true });
  await host.rounds(dry, 4);
  expect([worded(dry.status().history.at(-1).title), timesRun(host)]).toEqual(['The guard takes its last step', 0]);
  const guard = await host.guard();
  await host.rounds(guard, 4);
  expect(worded(guard.health())).toMatchObject({ ok: false, reason: expect.stringContaining('names no command') });
});

const upsc = findProgram('upsc');

test.skipIf(!upsc || !canRunWatchdog)('both read a UPS from NUT alike', async () => {
  const host = await pretendHost({ policy });
  const { port, variables } = await fakeNut('rack', {
    'battery.charge.low': '9',
    'battery.charge': '35.5',
    'ups.status': 'OB DISCHRG',
  });
  symlinkSync(upsc, join(host.dir, 'bin/upsc'));

  const byGuard = async (ups = `rack@127.0.0.1:${port}`) => {
    const { signals } = await checkGuard(
      { options: { ...host.options, ups } },
      { baseDir: host.dir, clock: host.clock },
    );
    return worded(signals.at(-1));
  };
  const byWatchdog = async () =>
    (await runWatchdog({ ...host.env, REFLOAT_UPS: `rack@127.0.0.1:${port}` }, ['--dry-run'])).stdout;
  expect(await byGuard()).toMatchObject({ value: 35.5, isOnMains: false });
  expect(await byWatchdog()).toContain('battery: 35.5\nWould stop tier 5: sonarr');
  variables['ups.status'] = 'OL CHRG';
  expect(await byGuard()).toMatchObject({ value: 35.5, isOnMains: true });
  expect(await byWatchdog()).toContain('battery: 35.5\nThe host is on mains.\nNo step');
  expect((await byGuard(`other@127.0.0.1:${port}`)).problem).toBe('NUT answered for other: ERR UNKNOWN-UPS');
  expect((await byGuard(`rack@127.0.0.1:${await freePort()}`)).problem).toContain('ECONNREFUSED');
});
