import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { checkSetup } from '../../src/index.ts';
import { fakeLoki, lokiPush } from '../fakes/loki.ts';
import { eventually, project } from '../support/cli.ts';
import { freePort, serveHttp } from '../support/http.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';
import { REMOTE_WRITE, remoteWrite, scrape, startProgram, startVmagent } from '../support/telemetry.ts';
import { relayApp } from './support.ts';

const [VICTORIA, VMAGENT, PROMETHEUS] = ['victoria-metrics', 'vmagent', 'prometheus'].map((name) => findProgram(name));
const MINUTE = 60_000;

const post = async (url, body, headers = {}) => (await fetch(url, { method: 'POST', body, headers })).status;

async function stoppedWithTest(starting) {
  const program = await starting;
  onTestFinished(() => program.stop());
  return program;
}

/** A VictoriaMetrics that is not yet started. */
async function victoria() {
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const args = [`-httpListenAddr=${address}`, `-storageDataPath=${scratchDir()}`];
  /** As `[ms, value]`. A batch that was in flight at a kill is sent again, so equal samples count once. */
  async function samples(name) {
    await fetch(`${url}/internal/force_flush`);
    const lines = (await (await fetch(`${url}/api/v1/export?match[]=${name}`)).text()).split('\n').filter(Boolean);
    const all = lines.map(JSON.parse).flatMap(({ timestamps, values }) => timestamps.map((ms, at) => [ms, values[at]]));
    // A scrape that failed leaves a stale marker, which has no value.
    const real = all.filter(([, value]) => typeof value === 'number');
    return [...new Set(real.map(String))].map((pair) => pair.split(',').map(Number)).sort(([a], [b]) => a - b);
  }
  return { url, samples, start: () => stoppedWithTest(startProgram(VICTORIA, args, `${url}/health`)) };
}

/** `refloat serve` on a port that stays the same when it is killed and started again. */
async function edge(relays) {
  const listen = `127.0.0.1:${await freePort()}`;
  const site = project({ listen, admin: false, relays });
  let server = await site.serve();
  return {
    ...site,
    url: `http://${listen}/relay`,
    status: async () => (await site.json('status')).relays,
    /** Cuts short the wait for the next probe, which may have grown to a minute. */
    probe: () => Promise.all(Object.keys(relays).map((name) => site.run('resume', `relay.${name}`))),
    async powerCut() {
      await server.stop('SIGKILL');
      server = await site.serve();
    },
  };
}

/** Has a Prometheus scrape `target` ten times a second and write to `to`. */
const scraping = (target, to) => ({
  scrape_configs: [{ job_name: 'farm', scrape_interval: '100ms', static_configs: [{ targets: [target] }] }],
  remote_write: [{ url: to, queue_config: { batch_send_deadline: '100ms', max_backoff: '100ms', max_shards: 1 } }],
});

async function prometheus(config, ...flags) {
  const dir = scratchDir();
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  writeFileSync(join(dir, 'config.yml'), JSON.stringify(config));
  const args = [`--config.file=${dir}/config.yml`, `--storage.tsdb.path=${dir}`, `--web.listen-address=${address}`];
  await stoppedWithTest(startProgram(PROMETHEUS, [...args, ...flags], `${url}/-/ready`));
  async function samples(name) {
    const { data } = await (await fetch(`${url}/api/v1/query?query=${name}[1h]`)).json();
    return (data.result[0]?.values ?? []).map(([seconds, value]) => [Math.round(seconds * 1000), Number(value)]);
  }
  return { url, samples };
}

test.skipIf(!VICTORIA || !VMAGENT || !PROMETHEUS).each([undefined, false])(
  'vmagent and Prometheus lose no sample while VictoriaMetrics is stopped and the relay is killed twice (merge: %s)',
  { timeout: 90_000 },
  async (merge) => {
    const backEnd = await victoria();
    const relay = await edge({ metrics: { to: backEnd.url, maxSize: '2GB', merge } });
    const to = `${relay.url}/metrics/api/v1/write`;
    const flags = ['-remoteWrite.flushInterval=50ms'];
    const agent = await stoppedWithTest(
      startVmagent(VMAGENT, { port: await freePort(), dir: scratchDir(), to, flags }),
    );

    // Each scrape by Prometheus also hands vmagent a sample, so both are sending at every moment.
    const pushed = [];
    let isCollecting = true;
    const exporter = await serveHttp(async () => {
      if (!isCollecting) return { status: 503 };
      const sample = [Date.now(), pushed.length];
      pushed.push(sample);
      await post(`${agent.url}/api/v1/import/prometheus`, `hive_kg ${sample[1]} ${sample[0]}\n`);
      return { body: `soil_moisture ${sample[1]}\n` };
    });
    const { samples: scraped } = await prometheus(scraping(`127.0.0.1:${exporter.port}`, to));
    const first = await backEnd.start();
    await eventually(async () => expect((await relay.status()).metrics.done).toBeGreaterThan(4));
    await first.stop('SIGTERM');

    for (let kills = 0; kills < 2; kills++) {
      const { accepted } = (await relay.status()).metrics;
      await eventually(async () => expect((await relay.status()).metrics.accepted).toBeGreaterThan(accepted + 4));
      await relay.powerCut();
    }
    expect((await relay.status()).metrics.waiting).toBeGreaterThan(8);
    isCollecting = false;
    await backEnd.start();
    await relay.probe();
    await eventually(async () => {
      expect(await backEnd.samples('hive_kg')).toEqual(pushed);
      const stored = await backEnd.samples('soil_moisture');
      expect(stored).toEqual(await scraped('soil_moisture'));
      expect(stored.length).toBeGreaterThan(8);
    }, 70_000);
    expect((await relay.status()).metrics.dead).toBe(0);
  },
);

test.skipIf(!VICTORIA)(
  'four hours of metrics and logs outlast two power cuts, and arrive with their own times',
  { timeout: 90_000 },
  async () => {
    const backEnd = await victoria();
    const port = await freePort();
    const relay = await edge({ metrics: { to: backEnd.url }, logs: { to: `http://127.0.0.1:${port}` } });
    // So that the live minute at the end is not in the future, which a query would leave out.
    const start = Date.now() - 241 * MINUTE;
    const samples = [];
    const entries = [];
    const logHeaders = { 'content-type': 'application/json', 'content-encoding': 'gzip', 'x-scope-orgid': 'farm' };
    async function collect(minute) {
      const fresh = [0, 1, 2, 3].map((at) => [start + minute * MINUTE + at * 15_000, minute * 4 + at]);
      const lines = fresh.map(([ms, value]) => [ms, `pump cycle ${value}`]);
      samples.push(...fresh);
      entries.push(...lines);
      const influx = fresh.map(([ms, value]) => `hive kg=${value} ${ms}`).join('\n');
      const answers = await Promise.all([
        post(`${relay.url}/metrics/api/v1/write`, remoteWrite('soil_moisture', fresh), REMOTE_WRITE),
        post(`${relay.url}/metrics/write?precision=ms`, influx),
        post(`${relay.url}/logs/loki/api/v1/push`, gzipSync(lokiPush({ job: 'pump' }, lines)), logHeaders),
      ]);
      expect(answers).toEqual([204, 204, 204]);
    }
    for (let minute = 0; minute < 240; minute++) {
      if (minute === 80 || minute === 160) await relay.powerCut();
      await collect(minute);
    }
    const before = Date.now();
    await post(`${relay.url}/metrics/write`, 'tank litres=900');
    const after = Date.now();
    expect((await relay.run('status')).stdout).toMatch(/outage that fits\nmetrics +481 +0 +0 +[\d.]+ KB of 1 GB/);

    const loki = await fakeLoki({ port });
    await backEnd.start();
    // Sent first, this would put the whole backlog too far behind for Loki.
    await collect(240);
    await relay.probe();
    // VictoriaMetrics remembers for a while that a series was absent, so it is not asked too soon.
    await eventually(async () =>
      expect(await relay.status()).toMatchObject({ metrics: { done: 483 }, logs: { done: 241 } }),
    );
    await eventually(async () => {
      expect(loki.entries('farm', { job: 'pump' })).toEqual(entries);
      expect(await backEnd.samples('soil_moisture')).toEqual(samples);
      expect(await backEnd.samples('hive_kg')).toEqual(samples);
      expect(await backEnd.samples('tank_litres')).toEqual([
        [expect.toSatisfy((ms) => ms >= before && ms <= after), 900],
      ]);
    }, 70_000);
  },
);

test(
  'a kill in the middle of writing and sending loses nothing that was acknowledged',
  { timeout: 60_000 },
  async () => {
    const backEnd = await serveHttp(() => ({ status: 204 }));
    const relay = await edge({ metrics: { to: backEnd.url } });
    const acknowledged = new Map();
    let isSending = true;
    const senders = Array.from({ length: 8 }, async (_, sender) => {
      for (let count = 0; isSending; count++) {
        const body = Buffer.concat([Buffer.from([sender, count >> 8, count]), randomBytes(20_000)]);
        const status = await post(`${relay.url}/metrics/api/v1/write`, body, REMOTE_WRITE).catch(() => undefined);
        if (status === 204) acknowledged.set(body.readUIntBE(0, 3), body);
        else await eventually(() => fetch(relay.url));
      }
    });
    for (const count of [150, 300, 450]) {
      await eventually(() => expect(acknowledged.size).toBeGreaterThan(count));
      if (count < 450) await relay.powerCut();
    }
    isSending = false;
    await Promise.all(senders);
    await eventually(async () => expect((await relay.status()).metrics).toMatchObject({ waiting: 0, running: 0 }));

    // A repeat keeps the place of its first arrival.
    const received = new Map(backEnd.requests.map(({ body }) => [body.readUIntBE(0, 3), body]));
    expect([...acknowledged].filter(([id, body]) => !received.get(id)?.equals(body))).toEqual([]);
    for (let sender = 0; sender < 8; sender++) {
      const own = [...received.keys()].filter((id) => id >> 16 === sender);
      expect(own).toEqual(own.toSorted((a, b) => a - b));
    }
  },
);

test.skipIf(!PROMETHEUS)(
  'a sample that Prometheus will not keep is a dead letter, also in a joined backlog',
  async () => {
    const { url, samples } = await prometheus({}, '--web.enable-remote-write-receiver');
    const { app, write, status } = await relayApp({ to: url });
    await app.pause('relay.edge');
    const start = Date.now() - 10 * MINUTE;
    const good = Array.from({ length: 40 }, (_, at) => [start + at * 1000, at]);
    const behind = [start + 4500, -1];
    const otherValue = [good[29][0], -1];
    for (const [ms, value] of good.toSpliced(30, 0, otherValue).toSpliced(20, 0, good[19]).toSpliced(10, 0, behind))
      await write(scrape(ms, { soil: value, hive: value }));
    await app.resume('relay.edge');
    expect(await status()).toMatchObject({ done: 41, openLetters: 2 });
    expect(await samples('soil')).toEqual(good);
    const { items } = await app.jobs({ flow: 'relay.edge', state: 'dead' });
    expect(items.map(({ reason }) => reason)).toEqual([
      'HTTP 400: duplicate sample for timestamp',
      'HTTP 400: out of order sample',
    ]);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(Number(/requests_total{code="204",handler="\/api\/v1\/write"} (\d+)/.exec(metrics)[1])).toBeLessThan(20);
  },
);

test.skipIf(!VICTORIA)('`check --connect` tries each back end with its credentials, and stores nothing', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const login = ['-httpAuth.username=edge', '-httpAuth.password=the-password'];
  const args = [`-httpListenAddr=${address}`, `-storageDataPath=${scratchDir()}`, ...login];
  await stoppedWithTest(startProgram(VICTORIA, args, `http://${address}/health`));
  const relay = (password, path = '') => ({ to: `http://edge:${password}@${address}${path}` });
  const loki = await fakeLoki();
  const proxy = await serveHttp(() => ({ status: 502 }));
  const relays = {
    good: relay('the-password'),
    logs: { to: loki.url },
    locked: relay('a-wrong-password'),
    astray: relay('the-password', '/elsewhere'),
    away: { to: proxy.url },
  };
  const { ok, connections } = await checkSetup({ store: ':memory:', relays }, {}, { connect: true });
  expect([ok, ...connections.slice(1, 6)]).toEqual([
    false,
    { name: 'relays.good', ok: true },
    { name: 'relays.logs', ok: true },
    { name: 'relays.locked', ok: false, problem: expect.stringContaining('401') },
    { name: 'relays.astray', ok: false, problem: expect.stringContaining('none of the write paths') },
    { name: 'relays.away', ok: false, problem: expect.stringContaining('502') },
  ]);
  const headers = { authorization: `Basic ${btoa('edge:the-password')}` };
  const count = await (await fetch(`http://${address}/api/v1/series/count`, { headers })).json();
  expect(count.data).toEqual([0]);
});
