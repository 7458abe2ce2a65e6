import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { createRefloat } from '../../src/index.ts';
import { startApi } from '../support/api.ts';
import { serveHttp } from '../support/http.ts';
import { pretendHost } from './host.ts';

const ORDER = 'degradation_order:\n  - tier: 5, services: [sonarr]\n  - tier: 4, services: [kavita]\n';
const policy = `restore: true\ntiming: { calm: 2m }\n${ORDER}`;
const LOCKED = { sonarr: { locked: true }, kavita: { locked: true } };

/** A guard at work, and what a process that runs no round sees of it. */
async function watched(given) {
  const host = await pretendHost({ policy, ...given });
  const [guard, other] = [await host.guard(), await host.guard()];
  const status = async () => worded(await other.currentStatus());
  async function after(minutes, load) {
    host.set(load);
    await host.rounds(guard, minutes);
    return Object.fromEntries((await status()).findings.map((each) => [each.code, each]));
  }
  return { host, guard, status, after };
}

test('with every stop failing it is helpless until the pressure ends, and calls in the watchdog', async () => {
  const { guard, after } = await watched({ guests: LOCKED });
  expect(await after(1, { ram: 99 })).toEqual({});
  expect((await after(1, { ram: 99 }))['guard-stop-failed'].evidence).toMatch(/sonarr did not stop.*locked/);
  expect((await after(2, { ram: 99 }))['guard-helpless']).toMatchObject({
    severity: 'critical',
    evidence: 'RAM is at 99%, past 90%. Nothing is left to stop but what would not stop: sonarr, kavita.',
    advice: 'Stop sonarr, kavita by hand.',
  });
  expect(guard.health().ok).toBe(false);
  // Through the tries that it makes after half an hour.
  for (let minute = 0; minute < 32; minute++) expect(await after(1, { ram: 99 })).toHaveProperty('guard-helpless');
  expect([await after(1, {}), guard.health().ok]).toEqual([{}, true]);
});

test('a service that is then stopped by hand is no longer asked for', async () => {
  const { host, after } = await watched({ guests: LOCKED });
  await after(4, { ram: 99 });
  host.proxmox.named('sonarr').status = 'stopped';
  expect((await after(1, { ram: 99 }))['guard-helpless'].advice).toBe('Stop kavita by hand.');
});

test('with nothing left to stop it is helpless, and says so once if no step did', async () => {
  const { host, after } = await watched({ guests: { sonarr: { status: 'stopped' }, kavita: { status: 'stopped' } } });
  expect((await after(2, { ram: 94 }))['guard-helpless'].severity).toBe('warning');
  expect((await after(2, { ram: 99 }))['guard-helpless']).toMatchObject({
    severity: 'critical',
    advice: expect.stringContaining('stop or restart it by hand'),
  });
  expect(host.titles()).toEqual(['The guard has nothing left to stop']);
});

test('stopped services say what they wait for, and no time that has passed is promised', async () => {
  const { host, status, after } = await watched({});
  const waitsFor = async (minutes, load) => (await after(minutes, load))['guard-stopped'].advice;
  await after(3, { ram: 94 });
  expect(await waitsFor(1, { ram: 85 })).toBe('Restoring begins after 2m with RAM below 80%.');
  expect(await waitsFor(1, {})).toContain('The host is calm');
  expect((await status()).restoreAt).toBe(host.now + 60_000);

  host.proxmox.named('sonarr').locked = host.proxmox.named('kavita').locked = true;
  const failed = await after(4, {});
  expect([failed['guard-stopped'].advice, failed['guard-start-failed'].evidence, (await status()).restoreAt]).toEqual([
    'The guard could not start them. Start them by hand.',
    expect.stringContaining('sonarr did not start'),
    null,
  ]);
  host.write('policy.yml', ORDER);
  expect(await waitsFor(1, {})).toContain('no "restore: true"');
  host.proxmox.named('sonarr').status = host.proxmox.named('kavita').status = 'running';
  expect(await after(1, {})).toEqual({});
});

test('a guard that has ended, or whose state cannot be read, is not taken to be well', async () => {
  const { host, after } = await watched({});
  await after(1, {});
  host.advance(4 * 60_000);
  expect(Object.keys(await after(0, {}))).toEqual(['guard-stalled']);
  host.write('refloat-guard.json', '{');
  expect(Object.keys(await after(0, {}))).toEqual(['guard-unreadable']);
});

test('a process that runs no round answers the health check for the one that does', async () => {
  const { host, after } = await watched({});
  const other = await host.guard();
  const { url } = await serveHttp((seen, response) => {
    other.handle({ url: seen.url.pathname, headers: {}, resume() {} }, response);
    return 'hang';
  });
  expect((await fetch(`${url}/guard/health`)).status).toBe(503);
  await after(1, {});
  expect((await fetch(`${url}/guard/health`)).status).toBe(200);
});

test('the doctor and the API report a helpless guard, in its own process and in another', async () => {
  const host = await pretendHost({
    policy: `thresholds: { cpu: off }\ntiming: { sustain: 0, settle: 0 }\n${ORDER}`,
    guests: LOCKED,
  });
  host.set({ ram: 99 });
  const { app, get } = await startApi({ guard: host.options }, host.dir);
  for (let round = 0; round < 3; round++) await app.guard.round();
  const options = { owner: 'Your Name', store: join(host.dir, 'other.db'), log: 'silent', guard: host.options };
  const other = await createRefloat(options, { baseDir: host.dir });
  onTestFinished(() => other.stop());

  const helpless = { code: 'guard-helpless', severity: 'critical', advice: 'Stop sonarr, kavita by hand.' };
  expect((await app.doctor.examine())[0]).toMatchObject(helpless);
  expect((await other.doctor.examine())[0]).toMatchObject(helpless);
  expect(await get('/api/doctor')).toMatchObject({ level: 'critical', next: { detail: helpless.advice } });
  expect((await get('/api/guard')).guard.failures).toMatchObject([{ service: 'sonarr' }, { service: 'kavita' }]);
});
