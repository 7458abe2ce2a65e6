import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { createGuard } from '../../src/guard/index.ts';
import { freePort, serveHttp } from '../support/http.ts';
import { TIER_3, TIER_4, TIER_5, canRunWatchdog, pretendHost, start, stop } from './host.ts';

const TOKEN = 'a-token-for-rounds';
const chainOf = (...tiers: string[]) =>
  `restore: true\ntiming: { calm: 2m }\ndegradation_order:\n${tiers.map((names, at) => `  - tier: ${5 - at}, services: [${names}]\n`).join('')}`;

/** A guard whose timer the test fires, and which listens on loopback. */
async function started(host, options = {}) {
  const port = await freePort();
  let tick;
  const after = (ms, task) => (ms === 7000 ? ((tick = task), () => {}) : host.clock.after(ms, task));
  const guard = await host.guard(
    { every: '7s', listen: port, token: TOKEN, ...options },
    { clock: { ...host.clock, after } },
  );
  await guard.start();
  await guard.round();
  const url = `http://127.0.0.1:${port}/guard`;
  return {
    guard,
    url,
    trigger: (token = TOKEN) =>
      fetch(`${url}/round`, { method: 'POST', headers: { authorization: `Bearer ${token}` } }),
    /** Says whether the timer began a round. */
    async tick() {
      const round = vi.spyOn(guard, 'round');
      tick();
      const began = round.mock.results[0]?.value;
      round.mockRestore();
      await began;
      host.advance(60_000);
      return Boolean(began);
    },
  };
}

describe('the policy', () => {
  test.for([
    ['a login page', { body: '<html>Sign in</html>' }, 'web page'],
    ['a redirect', { status: 303, headers: { location: '/user/login' } }, 'redirected'],
    ['a policy that stops SSH', { body: chainOf('sshd') }, 'never stopped'],
    ['an outage', { status: 502 }, 'HTTP 502'],
  ])('%s leaves the last good one in force after a restart, with one alert', async ([, broken, words]) => {
    const host = await pretendHost();
    let reply = { body: chainOf('sonarr') };
    const forgejo = await serveHttp(({ headers }) =>
      headers.authorization === 'token repo-token' ? reply : { status: 404 },
    );
    const options = {
      policy: `${forgejo.url}/api/v1/repos/ops/infra/raw/policy.yml?ref=main`,
      policyToken: 'repo-token',
    };
    await host.rounds(await host.guard(options), 1);
    reply = broken;
    host.set({ ram: 94 });
    await host.rounds(await host.guard(options), 2);
    await host.rounds(await host.guard(options), 2);
    expect(host.titles()).toEqual(['The guard keeps its last good policy', 'Stopped tier 5: sonarr']);
    expect(host.ntfy.messages[0].message).toContain(words);
  });

  test('without any, nothing is stopped and the health check fails', async () => {
    const host = await pretendHost({ policy: 'degradation_order: [' });
    const guard = await host.guard();
    await expect(guard.round()).rejects.toThrow('policy.yml:1');
    expect(worded(guard.health())).toMatchObject({ ok: false, reason: 'There is no valid policy.' });
  });
});

test('nothing is stopped unless a switch is configured', async () => {
  const host = await pretendHost();
  host.set({ ram: 99 });
  await host.rounds(await host.guard({ services: undefined }), 4);
  expect(host.proxmox.requests).toEqual([]);
});

test('a guard that finds none of its services says so once under pressure, and calls in the watchdog', async () => {
  const host = await pretendHost({ policy: chainOf('elsewhere') });
  const guard = await host.guard();
  await host.rounds(guard, 1);
  expect(guard.health().ok).toBe(true);
  host.set({ ram: 94 });
  await host.rounds(guard, 4);
  expect([guard.health().ok, host.titles()]).toEqual([false, ['The guard hands over to the watchdog']]);
  host.set({});
  await host.rounds(guard, 1);
  expect(guard.health().ok).toBe(true);
});

test('a dry run walks the chain without acting, alerting or saving', async () => {
  const host = await pretendHost();
  host.set({ ram: 94 });
  const guard = await host.guard({}, { dryRun: true });
  await host.rounds(guard, 5);
  expect(guard.status().stopped.map(({ service }) => service)).toEqual([...TIER_5, ...TIER_4, ...TIER_3]);
  expect([host.proxmox.actions, host.titles(), existsSync(join(host.dir, 'refloat-guard.json'))]).toEqual([
    [],
    [],
    false,
  ]);
});

test('flows are paused and resumed like any service', async () => {
  const host = await pretendHost({ policy: chainOf('flow:catalog', 'sonarr') });
  const paused = new Set();
  const flows = {
    names: () => ['catalog', 'sonarr'],
    pause: (name) => paused.add(name),
    resume: (name) => paused.delete(name),
    isPaused: (name) => paused.has(name),
  };
  const guard = await host.guard({ services: { ...host.options.services, flows: true } }, { flows });
  host.set({ ram: 94 });
  await host.rounds(guard, 3);
  expect([...paused]).toEqual(['catalog']);
  expect(host.ntfy.messages[1].message).toContain('sonarr did not stop: 2 services have this name (proxmox, flows)');
  host.set({});
  await host.rounds(guard, 3);
  expect([...paused]).toEqual([]);
});

test('each notifier gets a step once, through an outage, a lost reply and a restart', async () => {
  const host = await pretendHost({ policy: chainOf('sonarr') });
  host.set({ ram: 94 });
  host.ntfy.fault = 'lose reply';
  host.matrix.fault = 'down';
  await host.rounds(await host.guard(), 3);
  host.ntfy.fault = host.matrix.fault = undefined;
  await host.rounds(await host.guard(), 2);
  expect([host.ntfy.messages.length, host.matrix.messages.length]).toEqual([1, 1]);
});

test('alerts are in the configured language', async () => {
  const host = await pretendHost({ policy: chainOf('sonarr') });
  const config = { options: host.options, alerts: host.alerts, language: 'es' };
  const guard = await createGuard(config, { baseDir: host.dir, clock: host.clock });
  host.set({ ram: 94.5 });
  await host.rounds(guard, 2).finally(() => guard.stop());
  expect(host.ntfy.messages).toMatchObject([
    { title: 'Detenido el nivel 5: sonarr', message: expect.stringContaining('RAM está en 94,5%') },
  ]);
});

describe('its memory', () => {
  test('of release 0.1.0, which holds English, is gone on from', async () => {
    const host = await pretendHost({ policy: chainOf('sonarr'), guests: { sonarr: { status: 'stopped' } } });
    const alert = { id: 'guard-1', at: host.now, level: 'warning', title: 'Stopped tier 5: sonarr', message: 'RAM.' };
    const claim = { service: 'sonarr', place: 'proxmox', tier: 5, rank: 5, at: host.now, causes: ['ram'] };
    const stored = {
      stopped: [{ ...claim, isConfirmed: true }],
      history: [alert],
      outbox: [{ ...alert, sentTo: [], wasTried: false }],
    };
    host.write('refloat-guard.json', JSON.stringify(stored));
    await host.rounds(await host.guard(), 3);
    expect(host.titles()).toEqual(['Stopped tier 5: sonarr', 'Started tier 5: sonarr']);
  });

  test('holds a service that was still stopping when the guard ended', async () => {
    const host = await pretendHost({ policy: chainOf('sonarr') });
    const slow = await serveHttp((seen, response) => {
      if (seen.method !== 'POST') return host.proxmox.answer(seen, response);
      void guard.stop();
      return 'hang';
    });
    const guard = await host.guard({ services: { proxmox: { ...host.options.services.proxmox, url: slow.url } } });
    host.set({ ram: 94 });
    await expect(host.rounds(guard, 2)).rejects.toThrow('stopping');

    host.set({});
    const next = await host.guard();
    await host.rounds(next, 1);
    host.proxmox.named('sonarr').status = 'stopped';
    await host.rounds(next, 2);
    expect(host.titles()).toEqual(['Interrupted while about to stop tier 5: sonarr', 'Started tier 5: sonarr']);
  });

  test('lets go of a service that a person started, even if they stop it again', async () => {
    const host = await pretendHost({ policy: chainOf('sonarr') });
    const guard = await host.guard();
    host.set({ ram: 94 });
    await host.rounds(guard, 2);
    host.set({});
    for (const status of ['running', 'stopped']) {
      host.proxmox.named('sonarr').status = status;
      await host.rounds(guard, status === 'running' ? 1 : 4);
    }
    expect(host.proxmox.actions).toEqual(stop('sonarr'));
  });

  test('can be read by another process', async () => {
    const host = await pretendHost();
    const other = await host.guard();
    expect((await other.currentStatus()).findings).toMatchObject([{ code: 'guard-not-seen', severity: 'notice' }]);
    const guard = await host.guard();
    host.set({ ram: 94 });
    await host.rounds(guard, 2);
    expect(await other.currentStatus()).toEqual(guard.status());
    expect(guard.status().signals[0]).toMatchObject({ name: 'ram', value: 94, threshold: 90, restoreBelow: 80 });
    expect(guard.status().tiers[0].services[0]).toEqual({ name: 'qbittorrent', stoppedAt: expect.any(Number) });
    expect(readFileSync(join(host.dir, 'refloat-guard.json'), 'utf8')).not.toMatch(/token/);
  });

  test('a disk that takes no writes does not end the guarding', async () => {
    const host = await pretendHost({ policy: chainOf('sonarr') });
    mkdirSync(join(host.dir, 'refloat-guard.json.new'));
    const guard = await host.guard();
    host.set({ ram: 94 });
    await host.rounds(guard, 3);
    expect(host.titles()).toEqual(['The guard cannot save its state', 'Stopped tier 5: sonarr']);
  });

  test('a damaged file is set aside, with an alert', async () => {
    const host = await pretendHost();
    host.write('refloat-guard.json', '{"stopped": [');
    await host.rounds(await host.guard(), 2);
    expect(host.titles()).toEqual(['The guard lost its memory']);
    expect(readFileSync(join(host.dir, 'refloat-guard.json.damaged'), 'utf8')).toBe('{"stopped": [');
  });

  test("a live process's round is not joined by a second one, and a dead one's lock is taken", async () => {
    const host = await pretendHost();
    const guard = await host.guard();
    host.write('refloat-guard.json.lock', String(process.ppid));
    await expect(guard.round()).rejects.toThrow('Another guard');
    host.write('refloat-guard.json.lock', String(2 ** 30));
    expect((await guard.round()).health.ok).toBe(true);
  });
});

describe('its health check', () => {
  test('fails once rounds have stalled, and tells the reason only to the token', async () => {
    const host = await pretendHost();
    const { url } = await started(host);
    expect((await fetch(`${url}/health`)).status).toBe(200);
    host.advance(4 * 60_000);
    const stalled = await fetch(`${url}/health`);
    expect([stalled.status, await stalled.json()]).toEqual([503, { ok: false, pressure: false }]);
    const told = await fetch(`${url}/health`, { headers: { authorization: `Bearer ${TOKEN}` } });
    expect((await told.json()).reason).toBe('No round has run for 4m.');
  });

  test('answers again after a stop and a start', async () => {
    const { guard, trigger } = await started(await pretendHost());
    await guard.stop();
    await guard.start();
    expect((await (await trigger()).json()).health).toEqual({ ok: true, pressure: false });
  });

  test('fails while there are no readings, with one alert', async () => {
    const host = await pretendHost();
    const guard = await host.guard({ metrics: { prometheus: { url: `http://127.0.0.1:${await freePort()}` } } });
    await host.rounds(guard, 5);
    expect(worded(guard.health())).toMatchObject({ ok: false, reason: expect.stringContaining('RAM cannot be read') });
    expect(host.titles()).toEqual(['The guard has no readings']);
  });
});

test('n8n drives the rounds by token; once it is stopped the guard drives itself until n8n is back', async () => {
  const host = await pretendHost({ policy: chainOf('n8n, sonarr', 'kavita') });
  const { url, trigger, tick } = await started(host, { drivenBy: 'n8n' });
  host.set({ ram: 94 });
  expect([(await trigger('wrong')).status, (await fetch(`${url}/round`)).status, await tick()]).toEqual([
    401,
    405,
    false,
  ]);

  const titles = [];
  for (let round = 0; round < 4; round++, host.advance(60_000)) {
    titles.push(...(await (await trigger()).json()).alerts.map(({ title }) => title));
  }
  expect(titles).toEqual(['Stopped tier 5: sonarr', 'Stopped tier 4: kavita', 'Stopped tier 5: n8n']);
  host.set({});
  expect([await tick(), await tick(), await tick(), await tick()]).toEqual([true, true, true, false]);
  for (let round = 0; round < 2; round++, host.advance(60_000)) await trigger();
  expect(host.proxmox.actions.slice(3)).toEqual(start('n8n', 'kavita', 'sonarr'));
});

test('a single round that stops its own scheduler stays until that is back', async () => {
  const host = await pretendHost({
    policy: chainOf('n8n').replace('calm: 2m', 'calm: 10s, settle: 5s'),
    guests: { n8n: { frees: 40 } },
  });
  const guard = await host.guard({ drivenBy: 'n8n', every: '1s' });
  host.set({ ram: 94 });
  await host.rounds(guard, 2);
  await guard.standIn();
  expect(host.proxmox.actions).toEqual([...stop('n8n'), ...start('n8n')]);
});

describe.skipIf(!canRunWatchdog)('beside the watchdog', () => {
  test('the guard is stopped last, by the watchdog, and everything comes back', async () => {
    const host = await pretendHost({ policy: chainOf('refloat, sonarr', 'kavita'), guests: { refloat: {} } });
    let running = await started(host);
    const minutes = async (count) => {
      for (let minute = 0; minute < count; minute++) {
        const isUp = host.proxmox.named('refloat').status === 'running';
        if (isUp) await (running ??= await started(host)).guard.round();
        await host.watchdog(1, { REFLOAT_ORCHESTRATOR_URL: `${running?.url ?? 'http://127.0.0.1:1'}/health` });
        if (host.proxmox.named('refloat').status === 'stopped') running = void (await running?.guard.stop());
      }
    };
    host.set({ ram: 94 });
    await minutes(5);
    expect(host.proxmox.actions.splice(0)).toEqual(stop('sonarr', 'kavita', 'refloat'));
    host.set({});
    await minutes(7);
    expect(host.proxmox.actions).toEqual(start('refloat', 'kavita', 'sonarr'));
  });

  test('with the API down, the guard calls in the watchdog, and each starts only what it stopped', async () => {
    const host = await pretendHost({ policy: chainOf('sonarr', 'kavita') });
    const { guard, url } = await started(host);
    const both = async (count) => {
      for (let minute = 0; minute < count; minute++) {
        await guard.round();
        await host.watchdog(1, { REFLOAT_ORCHESTRATOR_URL: `${url}/health` });
      }
    };
    host.set({ ram: 94 });
    await both(2);
    host.proxmox.isApiDown = true;
    await both(2);
    expect(host.proxmox.actions.splice(0)).toEqual(stop('sonarr', 'kavita'));
    host.proxmox.isApiDown = false;
    host.set({});
    await both(4);
    expect(host.proxmox.actions.sort()).toEqual(start('kavita', 'sonarr'));
    const byWatchdog = host.ntfy.messages.filter(({ message }) => message.includes('Watchdog on'));
    expect(byWatchdog.map(({ title }) => title)).toEqual(['Stopped tier 4: kavita', 'Started tier 4: kavita']);
  });
});
