import { readFile } from 'node:fs/promises';
import { describe, expect, test, vi } from 'vitest';
import { CHAIN, TIER_2, TIER_3, TIER_4, TIER_5, canRunWatchdog, pretendHost, start, stop } from './host.ts';

// The pretend host's disk, as its `df` gives it to the watchdog.
vi.mock('node:fs/promises', async (original) => ({
  ...(await original()),
  statfs: async (dir) => ({ blocks: 1_000_000, bavail: Number(await readFile(`${dir}/free-blocks`, 'utf8')) }),
}));

const RESTORING = `${CHAIN}restore: true\n`;
const SHORT = 'degradation_order:\n  - tier: 5, services: [sonarr]\n  - tier: 4, services: [kavita]\nrestore: true\n';
const STOPPED_5 = 'Stopped tier 5 (Efímeros): qbittorrent, sonarr, radarr';
const STOPPED_4 = 'Stopped tier 4 (Degradables): jellyfin, kavita, audiobookshelf';
const STOPPED_3 = 'Stopped tier 3 (Productivos): searxng, pinry, freshrss';
const reversed = (...tiers) => tiers.flat().reverse();

/** Each phase is a load, how many minutes it lasts, and everything that must be done during it. */
const SCENARIOS = {
  'a calm host, one at the threshold, and a spike of one reading': {
    phases: [
      [{}, 2, []],
      [{ ram: 90 }, 2, []],
      [{ ram: 99 }, 0.5, []],
      [{}, 1, []],
    ],
    alerts: [],
  },
  'memory frees up 5 s after tier 5 stops': {
    guests: { radarr: { frees: 10 } },
    guardEveryMs: 3000,
    phases: [[{ ram: 94 }, 3, stop(TIER_5)]],
    alerts: [STOPPED_5],
  },
  'lasting pressure takes tiers 5 to 3, and without restore they stay down': {
    phases: [
      [{ ram: 94 }, 6, stop(TIER_5, TIER_4, TIER_3)],
      [{}, 12, []],
    ],
    alerts: [STOPPED_5, STOPPED_4, STOPPED_3],
  },
  'the same file saved on Windows, with comments': {
    policy: `\ufeff# Degradación\n${CHAIN.replaceAll(']', '] # sí, tier: 1, services: [caddy]')}`.replaceAll(
      '\n',
      '\r\n',
    ),
    guests: { kavita: { frees: 10 } },
    phases: [[{ ram: 94 }, 4, stop(TIER_5, TIER_4)]],
    alerts: [STOPPED_5, STOPPED_4],
  },
  'an emergency takes tier 2 one service at a time, and no further than needed': {
    guests: { immich: { frees: 3 } },
    phases: [[{ ram: 98 }, 8, stop(TIER_5, TIER_4, TIER_3, 'immich')]],
    alerts: [STOPPED_5, STOPPED_4, STOPPED_3, 'Stopped tier 2 (Importantes): immich'],
  },
  'the whole chain goes down, and comes back in reverse after the calm period': {
    policy: RESTORING,
    phases: [
      [{ ram: 99 }, 8, stop(TIER_5, TIER_4, TIER_3, TIER_2)],
      [{ ram: 85 }, 12, []],
      [{ ram: 70 }, 9, []],
      [{ ram: 70 }, 8, start(reversed(TIER_5, TIER_4, TIER_3, TIER_2))],
    ],
  },
  '6% of RAM available and 45% in ZFS cache': { phases: [[{ ram: 94, zfsCache: 45 }, 3, []]] },
  'a reading that is missing is neither pressure nor calm': {
    policy: SHORT,
    phases: [
      [{ ram: NaN }, 2, []],
      [{ ram: 94 }, 3, stop('sonarr', 'kavita')],
      [{ ram: NaN }, 12, []],
    ],
  },
  'a service that was already off by hand is not started': {
    policy: RESTORING,
    guests: { sonarr: { status: 'stopped' }, radarr: { frees: 30 } },
    phases: [
      [{ ram: 94 }, 3, stop('qbittorrent', 'radarr')],
      [{}, 12, start('radarr', 'qbittorrent')],
    ],
    alerts: ['Stopped tier 5 (Efímeros): qbittorrent, radarr', 'Started tier 5: radarr, qbittorrent'],
  },
  'CPU has to stay high for ten minutes': {
    policy: SHORT,
    phases: [
      [{ cpu: 99 }, 9, []],
      [{}, 2, []],
      [{ cpu: 99 }, 9, []],
      [{ cpu: 99 }, 6, stop('sonarr', 'kavita')],
    ],
  },
  'heat sheds, but never tier 2': { phases: [[{ temperature: 99 }, 6, stop(TIER_5, TIER_4, TIER_3)]] },
  'a battery sheds while it is low and carries the host, and restores once it has filled': {
    policy: `${SHORT}thresholds: { battery: below 40 }`,
    phases: [
      [{ battery: 40 }, 2, []],
      [{ battery: 20, isOnMains: true }, 2, []],
      [{ battery: 39 }, 3, stop('sonarr', 'kavita')],
      [{ battery: 45, isOnMains: true }, 12, []],
      [{ battery: 51, isOnMains: true }, 13, start('kavita', 'sonarr')],
    ],
  },
  'a battery that is nearly empty is an emergency': {
    policy: `${CHAIN}thresholds: { battery: 40 }\nemergency_thresholds: { battery: 20 }`,
    phases: [
      [{ battery: 20 }, 4, stop(TIER_5, TIER_4, TIER_3)],
      [{ battery: 19 }, 4, stop(TIER_2)],
    ],
  },
  'a full disk sheds only while it fills': {
    policy: SHORT,
    phases: [
      [{ disk: 96, diskGrowthPerMinute: 0.001 }, 12, []],
      [{ disk: 96, diskGrowthPerMinute: 0.15 }, 1.5, stop('sonarr')],
      [{ disk: 96.2 }, 6, []],
    ],
  },
  'a disk that is merely full does not hold up a restore': {
    policy: SHORT,
    guests: { sonarr: { frees: 30 } },
    phases: [
      [{ ram: 94, disk: 96 }, 3, stop('sonarr')],
      [{ disk: 96 }, 12, start('sonarr')],
    ],
  },
  'services that will not stop are reported and passed over': {
    policy: SHORT.replace('[sonarr]', '[sonarr, radarr, ghost, twin]'),
    guests: { sonarr: { locked: true }, radarr: { forbidden: true }, twin: {}, other: { name: 'Twin' } },
    phases: [[{ ram: 94 }, 6, stop('kavita')]],
    alerts: ['Could not stop tier 5: sonarr, radarr, twin', 'Stopped tier 4: kavita'],
  },
  'one that keeps coming back does not block the chain': {
    policy: SHORT,
    guests: { sonarr: { comesBack: true } },
    phases: [[{ ram: 94 }, 7, stop('sonarr', 'sonarr', 'kavita')]],
  },
  'high availability, warnings, a template and a paused machine': {
    policy: SHORT.replace('[sonarr]', '[sonarr, radarr, nextcloud]'),
    guests: {
      sonarr: { ha: true },
      radarr: { warns: true },
      nextcloud: { paused: true },
      t: { name: 'kavita', template: 1 },
    },
    phases: [[{ ram: 94 }, 4, stop('sonarr', 'radarr', 'kavita')]],
    alerts: ['Stopped tier 5: sonarr, radarr', 'Stopped tier 4: kavita'],
  },
  'a restore that brings the pressure back doubles the calm period': {
    policy: SHORT,
    guests: { sonarr: { frees: 30 } },
    phases: [
      [{ ram: 94 }, 3, stop('sonarr')],
      [{ ram: 94 }, 17, [...start('sonarr'), ...stop('sonarr')]],
      [{}, 12, []],
      [{}, 11, start('sonarr')],
    ],
  },
  'tiers go by number, letters too, and n8n goes last and returns first': {
    policy: 'restore: yes\ndegradation_order:\n- tier: C, services: [pinry]\n- tier: D, services: [n8n, kavita]\n',
    phases: [
      [{ ram: 94 }, 5, stop('kavita', 'pinry', 'n8n')],
      [{}, 14, start('n8n', 'pinry', 'kavita')],
    ],
  },
};

const DRIVERS = {
  /** A new guard for each phase, so that whatever matters has to survive a restart. */
  async guard(host, minutes, { guardEveryMs = 30_000 }) {
    const guard = await host.guard();
    for (const end = host.now + minutes * 60_000; host.now < end; host.advance(guardEveryMs)) await guard.round();
    await guard.stop();
  },
  /** Every minute at the start and the end of a phase. In between it skips runs, to keep this quick. */
  async watchdog(host, minutes) {
    const end = host.now + minutes * 60_000;
    for (let run = 0; host.now < end; run++) {
      const { code, stderr } = await host.watchdog();
      expect({ code, shellErrors: stderr.match(/.*: line \d+: .*/g) }).toEqual({ code: 0, shellErrors: null });
      if (run > 0) host.advance(Math.max(0, Math.min(4 * 60_000, end - host.now - 60_000)));
    }
  },
};

describe.for(Object.keys(DRIVERS))('the %s', (driver) => {
  test.skipIf(driver === 'watchdog' && !canRunWatchdog).for(Object.keys(SCENARIOS))('%s', async (name) => {
    const scenario = SCENARIOS[name];
    const host = await pretendHost(scenario);
    const done = [];
    for (const [load, minutes] of scenario.phases) {
      host.set(load);
      await DRIVERS[driver](host, minutes, scenario);
      done.push(host.proxmox.actions.splice(0));
    }

    expect(done).toEqual(scenario.phases.map(([, , actions]) => actions));
    expect(host.matrix.messages.map(({ body }) => body.split('\n')[0])).toEqual(host.titles());
    const ofSteps = host.titles().filter((title) => title !== 'The orchestrator is down');
    if (scenario.alerts) expect(ofSteps).toEqual(scenario.alerts);
  });
});
