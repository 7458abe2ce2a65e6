// The relay beside vmagent on the same remote write requests, with one connection upstream each.
//   node bench/relay.mjs [rates] [memory] [--runs 3] [--samples 50,500,2000] [--only REGEXP]
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { freePort } from '../test/support/port.ts';
import { REMOTE_WRITE, startProgram, startVmagent } from '../test/support/telemetry.ts';
import { figure, markdownTable, median, timed, times, withSpread } from './support/figures.mjs';
import { CLI, NODE_FLAGS, peakMemory } from './support/product.mjs';
import { scratch } from './support/scratch.mjs';
import { answerAll, passAll, post, send } from './support/wire.mjs';

const MB = 1024 * 1024;
const SENDERS = 32;
const DISTINCT_REQUESTS = 20;
const SAMPLES_A_RUN = 3_000_000;
const MOST_REQUESTS_A_RUN = 10_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    samples: { type: 'string', default: '50,500,2000' },
    only: { type: 'string', default: '' },
  },
});

async function refloat({ port, dir, to }, merge) {
  const url = `http://127.0.0.1:${port}`;
  const config = {
    listen: `127.0.0.1:${port}`,
    admin: '127.0.0.1:0',
    relays: { bench: { to, maxSize: '4GB', merge } },
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
  const args = [...NODE_FLAGS, CLI, 'serve', '--config', join(dir, 'refloat.yml')];
  const program = await startProgram(process.execPath, args, `${url}/readyz`);
  const probe = () => execFile(process.execPath, [CLI, 'resume', 'relay.bench'], { cwd: dir });
  return { ...program, probe, url, path: '/relay/bench/api/v1/write' };
}

async function vmagent({ to, ...place }, samplesABlock) {
  const flags = ['-remoteWrite.flushInterval=100ms'];
  if (samplesABlock) flags.push(`-remoteWrite.maxRowsPerBlock=${samplesABlock}`);
  return { ...(await startVmagent('vmagent', { ...place, to: `${to}/api/v1/write`, flags })), path: '/api/v1/write' };
}

/** Each pair sends requests of about one size upstream: those that came in, or large ones. */
const CONTESTANTS = {
  Refloat: (place) => refloat(place),
  'vmagent, not regrouping': (place, samples) => vmagent(place, samples),
  'Refloat, merging': (place) => refloat(place, '256KB'),
  vmagent: (place) => vmagent(place),
};

/** Runs `work` with a fresh contestant whose back end is not yet listening. */
async function withContestant(name, samples, work) {
  const { dir, remove } = scratch();
  const port = await freePort();
  const backEndPort = await freePort();
  const contestant = await CONTESTANTS[name]({ port, dir, to: `http://127.0.0.1:${backEndPort}` }, samples);
  try {
    return await work({ ...contestant, backEndPort });
  } finally {
    await contestant.stop(NODE_FLAGS.length > 0 ? 'SIGTERM' : 'SIGKILL');
    remove();
  }
}

async function withVictoriaMetrics(work) {
  const { dir, remove } = scratch();
  const port = await freePort();
  const args = [`-httpListenAddr=127.0.0.1:${port}`, `-storageDataPath=${dir}`];
  const server = await startProgram('victoria-metrics', args, `http://127.0.0.1:${port}/health`);
  return work(port).finally(() => server.stop().then(remove));
}

/** A snappy block starts with it. vmagent regroups samples, but their unpacked size stays the same. */
function unpackedSize(body) {
  let size = 0;
  for (let at = 0; at === 0 || body[at - 1] & 0x80; at++) size += (body[at] & 0x7f) * 128 ** at;
  return size;
}

/**
 * The link is up until `isComplete(pieces)`, to a back end that does no work or to the one on `serverPort`.
 * Resolves with the seconds from its first answer, scaled up for the share that came before.
 */
async function link(port, isComplete, serverPort) {
  const { promise, resolve } = Promise.withResolvers();
  let startedAt = undefined;
  let answers = 0;
  const onAnswered = (_, pieces) => {
    startedAt ??= performance.now();
    answers++;
    if (isComplete(pieces)) resolve(((performance.now() - startedAt) / 1000) * (answers / (answers - 1)));
  };
  const server = await (serverPort
    ? passAll(port, serverPort, onAnswered)
    : answerAll(port, () => 'HTTP/1.1 204 No Content\r\n\r\n', onAnswered));
  return promise.finally(() => server.close());
}

/** Requests as vmagent itself packs them, from series like a node exporter's. */
function realRequests(samples) {
  const lines = Array.from({ length: samples * (DISTINCT_REQUESTS + 1) }, (_, at) => {
    const labels = `job="node",site="farm",instance="host-${Math.floor(at / 800)}:9100",device="sd${at % 7}",cpu="${at % 16}"`;
    return `node_metric_${at % 97}_seconds_total{${labels}} ${(Math.random() * 1e6).toFixed(2)} ${Date.now() + at}`;
  });
  const bodies = [];
  const collect = (pieces) => bodies.push(Buffer.concat(pieces)) === DISTINCT_REQUESTS;
  return withContestant('vmagent, not regrouping', samples, async ({ url, backEndPort }) => {
    const imported = fetch(`${url}/api/v1/import/prometheus`, { method: 'POST', body: lines.join('\n') });
    await Promise.all([link(backEndPort, collect), imported]);
    return bodies.slice(0, DISTINCT_REQUESTS);
  });
}

const repeated = (items, length) => times(length, (at) => items[at % items.length]);

/** What can be done to a contestant with `count` requests. Each gives requests a second. */
function exercises({ url, path, probe, backEndPort }, bodies, count) {
  const requests = repeated(
    bodies.map((body) => post(path, REMOTE_WRITE, body)),
    count,
  );
  const rateOf = async (work) => (1000 * count) / (await timed(work));
  const receive = (serverPort) => {
    let due = repeated(bodies, count).reduce((sum, body) => sum + unpackedSize(body), 0);
    return link(backEndPort, (pieces) => (due -= unpackedSize(Buffer.concat(pieces, 5))) <= 0, serverPort);
  };
  return {
    through: () => rateOf(() => Promise.all([receive(), send(url, requests, SENDERS)])),
    async outage(serverPort) {
      const inRate = await rateOf(() => send(url, requests, SENDERS));
      // vmagent acknowledges what it has yet to pack.
      await delay(300);
      // After a long fill, its next try could be a minute away.
      if (count / inRate > 5) probe?.();
      return { in: inRate, out: count / (await receive(serverPort)) };
    },
  };
}

const WAYS = {
  in: 'In, while offline',
  through: 'In and out at once',
  real: 'Catching up, into VictoriaMetrics',
  out: 'Catching up, into nothing',
};

async function rates(serverPort) {
  const names = Object.keys(CONTESTANTS).filter((name) => new RegExp(values.only, 'i').test(name));
  const rows = [];
  for (const samples of values.samples.split(',').map(Number)) {
    const bodies = await realRequests(samples);
    const measure = async (contestant) => {
      const { through, outage } = exercises(contestant, bodies, Math.min(MOST_REQUESTS_A_RUN, SAMPLES_A_RUN / samples));
      await through();
      return { through: await through(), ...(await outage()), real: (await outage(serverPort)).out };
    };
    const runs = {};
    for (let run = 0; run < Number(values.runs); run++)
      for (const name of names) (runs[name] ??= []).push(await withContestant(name, samples, measure));
    for (const [way, title] of Object.entries(WAYS)) {
      const of = (name) => runs[name]?.map((result) => result[way]);
      const ratio = (ours, theirs) =>
        of(ours) && of(theirs) ? (median(of(ours)) / median(of(theirs))).toFixed(2) : '';
      const [plain, unregrouped, merging, usual] = Object.keys(CONTESTANTS);
      rows.push([
        `${samples} (${figure(bodies[0].length / 1024)} KB)`,
        title,
        ...names.map((name) => withSpread(of(name))),
        ratio(plain, usual),
        ratio(plain, unregrouped),
        ratio(merging, usual),
      ]);
    }
  }
  const ratios = ['Over vmagent', 'Over not regrouping', 'Merging over vmagent'];
  return markdownTable(['Samples a request', 'Requests a second', ...names, ...ratios], rows);
}

async function memory() {
  const rows = [];
  for (const samples of values.samples.split(',').map(Number)) {
    const bodies = await realRequests(samples);
    const peakAt = (megabytes) =>
      withContestant('Refloat', samples, async (contestant) => {
        await exercises(contestant, bodies, Math.ceil((megabytes * MB) / bodies[0].length)).outage();
        return figure(peakMemory(contestant.pid));
      });
    rows.push([samples, await peakAt(100), await peakAt(1024)]);
  }
  return markdownTable(['Samples a request', 'Peak MB, 100 MB backlog', 'Peak MB, 1 GB backlog'], rows);
}

const PARTS = { rates: () => withVictoriaMetrics(rates), memory };
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) console.log(`${await PARTS[part]()}\n`);
