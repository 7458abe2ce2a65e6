import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { worded } from '../../src/core/sentences/index.ts';
import { checkGuard, simulateGuard } from '../../src/guard/index.ts';
import { serveHttp } from '../support/http.ts';
import { CHAIN, pretendHost } from './host.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const check = (host, options = {}, ports = {}) =>
  checkGuard(
    { options: { ...host.options, ...options }, alerts: host.alerts },
    { baseDir: host.dir, clock: host.clock, ...ports },
  ).then(worded);
const found = ({ findings }) => findings.map(({ severity, code, evidence }) => `${severity} ${code}: ${evidence}`);

test('a sound set-up has no findings, and checking changes nothing', async () => {
  const host = await pretendHost({ guests: { sonarr: { status: 'stopped' } } });
  const report = await check(host);
  expect(report.findings).toEqual([]);
  expect(report.chain[1]).toMatchObject({
    step: 1,
    service: 'sonarr',
    place: 'proxmox',
    state: 'stopped',
    watchdog: true,
  });
  expect(report.chain.at(-1)).toMatchObject({ step: 6, service: 'n8n', needsEmergency: true });
  expect([host.proxmox.actions, host.titles()]).toEqual([[], []]);
});

test("names what is missing, what the watchdog cannot stop, and the guard's own dependencies", async () => {
  const policy = 'degradation_order:\n- tier: 5, services: [sonar, flow:catalog, synapse, refloat]';
  const host = await pretendHost({ policy, guests: { synapse: {}, refloat: {} } });
  const flows = { names: () => ['catalog'], isPaused: () => false };
  expect(found(await check(host, { services: { ...host.options.services, flows: true } }, { flows }))).toEqual([
    "warning stops_own_dependency: The chain stops synapse, which seems to serve the guard's own alerts.",
    'critical missing_service: Not found at proxmox or flows: sonar.',
    'notice beyond_watchdog: The watchdog could not stop: flow:catalog.',
    'notice stops_itself: The guard runs in refloat, and leaves stopping that to the watchdog.',
  ]);
});

test('warns when the chain stops the metrics, and says what cannot be reached', async () => {
  const host = await pretendHost({ policy: 'degradation_order:\n- tier: 5, services: [victoria-metrics]' });
  const metrics = await serveHttp(() => ({ status: 503 }));
  host.proxmox.isApiDown = true;
  host.matrix.fault = 'down';
  expect(found(await check(host, { metrics: { prometheus: { url: metrics.url } } }))).toEqual([
    expect.stringMatching(/stops_own_dependency.*own metrics/),
    'critical unreachable: proxmox: Proxmox answered 596: Connection timed out',
    'critical unreachable: RAM cannot be read: HTTP 503',
    'critical unreachable: matrix: HTTP 502',
  ]);
});

test('names each signal that the watchdog cannot see', async () => {
  const url = (await serveHttp(() => ({ body: { data: { result: [0, '1'] } } }))).url;
  const queries = 'queries: { volts: v, battery: 100 - charge, temperature: t }\n';
  const limits = (more = '') => `thresholds: { volts: below 11.8, battery: 60${more} }`;
  const host = await pretendHost({ policy: CHAIN + queries + limits() });
  const report = await check(host, { metrics: { prometheus: { url } } });
  expect(report.signals.filter(({ watchdog }) => !watchdog).map(({ name }) => name)).toEqual(['battery', 'volts']);
  expect(found(report)).toEqual([
    expect.stringContaining('notice watchdog_measures_itself: The watchdog cannot run the query for temperature'),
    expect.stringContaining('warning unseen_by_watchdog: The watchdog cannot see battery'),
    expect.stringContaining('warning unseen_by_watchdog: The watchdog cannot see volts'),
  ]);

  host.write('policy.yml', CHAIN + queries + limits(', ram: off, cpu: off, disk: off, temperature: off'));
  const { chain } = await check(host, { metrics: { prometheus: { url } } });
  expect(new Set(chain.map(({ watchdog }) => watchdog))).toEqual(new Set([false]));
});

test('a battery that cannot be read is a fault, and half a last step is named', async () => {
  const host = await pretendHost({ policy: `${CHAIN}thresholds: { battery: 40 }` });
  host.set({ battery: NaN });
  expect(found(await check(host, { lastStep: 'true' }))).toEqual([
    'critical unknown_signal: battery cannot be read: This host has no battery.',
    'warning idle_last_step: guard.lastStep would never run.',
  ]);
  host.set({});
  host.write('policy.yml', `${CHAIN}thresholds: { battery: 40 }\nlast_step_thresholds: { battery: 10 }`);
  expect(found(await check(host))).toEqual([expect.stringContaining('notice no_last_step')]);
});

test('reads the power-on default of Shelly relays of both generations', async () => {
  const first = await serveHttp(({ url, headers }) => {
    if (url.pathname === '/shelly') return { body: { type: 'SHSW-1', auth: true } };
    if (headers.authorization !== `Basic ${btoa('admin:pump-pass')}`) return { status: 401 };
    return { body: { default_state: url.pathname === '/settings/relay/1' ? 'on' : 'off' } };
  });
  const second = await serveHttp(({ url, headers }) => {
    if (url.pathname === '/shelly') return { body: { gen: 3, auth_en: true } };
    const sent = Object.fromEntries(
      [...(headers.authorization ?? '').matchAll(/(\w+)="?([^",]*)/g)].map(([, ...pair]) => pair),
    );
    const request = sha256('GET:/rpc/Switch.GetConfig?id=0');
    if (
      sent.response === sha256(`${sha256('admin:shelly1:pump-pass')}:60dc:${sent.nc}:${sent.cnonce}:auth:${request}`)
    ) {
      return { body: { id: 0, initial_state: 'restore_last' } };
    }
    return {
      status: 401,
      headers: { 'www-authenticate': 'Digest qop="auth", realm="shelly1", nonce="60dc", algorithm=SHA-256' },
    };
  });
  const devices = `devices:\n- { name: Pump, shelly: "${first.url}", channel: 1 }\n- { name: Fan, shelly: "${second.url}" }`;
  const report = await check(await pretendHost({ policy: CHAIN + devices }), { shellyPassword: 'pump-pass' });
  expect(report.devices).toEqual([
    { name: 'Pump', powerOn: 'on' },
    { name: 'Fan', powerOn: 'restore_last' },
  ]);
  expect(found(report)).toEqual([expect.stringContaining('critical device_stays_off: Fan')]);
});

test('a simulation gives each step its time, and touches nothing', async () => {
  const host = await pretendHost({ policy: `${CHAIN}restore: true` });
  const simulate = (...series) => simulateGuard({ options: host.options }, { baseDir: host.dir }, series).then(worded);
  const { steps, stopped } = await simulate('ram=94@100s', 'ram=unknown,cpu=99@5m', 'ram=60@10m15s');
  expect(steps.map(({ at, title }) => `${at / 1000} ${title.split(':')[0]}`)).toEqual([
    '60 Stopped tier 5 (Efímeros)',
    '90 Stopped tier 4 (Degradables)',
    '1000 Started tier 4',
  ]);
  expect([stopped, host.proxmox.requests]).toEqual([['qbittorrent', 'sonarr', 'radarr'], []]);
  expect((await simulate('disk=96@30m')).steps).toEqual([]);
  expect((await simulate('disk=96..99@30m')).steps).toHaveLength(3);
  await expect(simulate('rma=94')).rejects.toMatchObject({ hint: 'Did you mean "ram"?' });
  await expect(simulate('ram=94,5')).rejects.toThrow('"5" is not a reading');
  await expect(simulate('ram=94@900d')).rejects.toThrow('may cover up to');
});
