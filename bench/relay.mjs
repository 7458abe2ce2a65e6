// The relay beside vmagent on the same remote write requests, and beside VictoriaMetrics with nothing before it.
//   node bench/relay.mjs [catch-up] [through] [link] [memory] [--runs 3] [--samples 50,500,2000] [--only REGEXP]
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { joinBlocks, unpackedSize } from '../src/relay/snappy.ts';
import { freePort } from '../test/support/port.ts';
import { REMOTE_WRITE, startProgram, startVmagent } from '../test/support/telemetry.ts';
import { figure, markdownTable, median, timed, times, withSpread } from './support/figures.mjs';
import { CLI, NODE_FLAGS, peakMemory } from './support/product.mjs';
import { remoteWrites } from './support/remote-writes.mjs';
import { scratch } from './support/scratch.mjs';
import { slowLink } from './support/slow-link.mjs';
import { answerAll, passAll, post, send } from './support/wire.mjs';

const MB = 1024 * 1024;
const WRITE_PATH = '/api/v1/write';
const SENDERS = 32;
const SAMPLES_A_RUN = 1_000_000;
const LINKS = [
  { name: '100 ms', roundTripMs: 100, samplesInAll: 500_000 },
  { name: '100 ms, 5 Mbit/s', roundTripMs: 100, bitsPerSecond: 5e6, samplesInAll: 100_000 },
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    samples: { type: 'string', default: '50,500,2000' },
    only: { type: 'string', default: '' },
  },
});

const SIZES = values.samples.split(',').map(Number);

async function refloat({ port, dir, to }) {
  const url = `http://127.0.0.1:${port}`;
  const config = {
    listen: `127.0.0.1:${port}`,
    admin: '127.0.0.1:0',
    relays: { bench: { to, maxSize: '4GB' } },
  };
  writeFileSync(join(dir, 'refloat.yml'), JSON.stringify(config));
  const args = [...NODE_FLAGS, CLI, 'serve', '--config', join(dir, 'refloat.yml')];
  const program = await startProgram(process.execPath, args, `${url}/readyz`);
  const probe = () => execFile(process.execPath, [CLI, 'resume', 'relay.bench'], { cwd: dir });
  return { ...program, probe, url, path: '/relay/bench/api/v1/write' };
}

async function vmagent({ to, ...place }) {
  const flags = ['-remoteWrite.flushInterval=100ms'];
  return { ...(await startVmagent('vmagent', { ...place, to: to + WRITE_PATH, flags })), path: WRITE_PATH };
}

const CONTESTANTS = { Refloat: refloat, vmagent };
const NAMES = Object.keys(CONTESTANTS).filter((name) => new RegExp(values.only, 'i').test(name));

/** Runs `work` with a fresh contestant whose back end is not yet listening. */
async function withContestant(name, work) {
  const { dir, remove } = scratch();
  const port = await freePort();
  const backEndPort = await freePort();
  const contestant = await CONTESTANTS[name]({ port, dir, to: `http://127.0.0.1:${backEndPort}` });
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

/**
 * Listens on `port` until `bodies` have come, for a back end that does no work or for the one on `serverPort`. Resolves
 * with the time of the last answer, and that of the first connection. Regrouping leaves the unpacked size the same.
 */
async function receive(port, bodies, serverPort) {
  const { promise, resolve } = Promise.withResolvers();
  let due = bodies.reduce((sum, body) => sum + unpackedSize(body), 0);
  const onAnswered = (_, pieces) => {
    due -= unpackedSize(Buffer.concat(pieces, 5));
    if (due <= 0) resolve(performance.now());
  };
  const server = await (serverPort
    ? passAll(port, serverPort, onAnswered)
    : answerAll(port, () => 'HTTP/1.1 204 No Content\r\n\r\n', onAnswered));
  const endedAt = await promise;
  server.close();
  return { startedAt: server.firstConnectedAt(), endedAt };
}

const requestsOf = (path, bodies) => bodies.map((body) => post(path, REMOTE_WRITE, body));

/** Hands a contestant `requests` while its back end is away, and says how long that took. */
async function fill({ url, probe }, requests) {
  const ms = await timed(() => send(url, requests, SENDERS));
  // vmagent acknowledges what it has yet to pack.
  await delay(300);
  // After a long fill, its next try could be a minute away.
  if (ms > 5000) probe?.();
  return ms;
}

async function catchUpTimes(contestant, bodies, serverPort) {
  const { path, backEndPort } = contestant;
  await timeThrough(contestant, bodies.slice(0, bodies.length / 4));
  const offline = await fill(contestant, requestsOf(path, bodies));
  const { startedAt, endedAt } = await receive(backEndPort, bodies, serverPort);
  return { 'Catching up, into VictoriaMetrics': endedAt - startedAt, 'In, while offline': offline };
}

function timeThrough({ url, path, backEndPort }, bodies, serverPort) {
  const requests = requestsOf(path, bodies);
  return timed(() => Promise.all([receive(backEndPort, bodies, serverPort), send(url, requests, SENDERS)]));
}

async function throughTimes(contestant, bodies, serverPort) {
  await timeThrough(contestant, bodies.slice(0, bodies.length / 4));
  return {
    'In and out at once, into nothing': await timeThrough(contestant, bodies),
    'In and out at once, into VictoriaMetrics': await timeThrough(contestant, bodies, serverPort),
  };
}

/** Requests of the size that VictoriaMetrics takes fastest, made beforehand and sent one at a time. */
function timeOfBackEnd(bodies, serverPort) {
  const each = Math.floor(MB / 4 / bodies[0].length);
  const joined = times(Math.ceil(bodies.length / each), (at) => joinBlocks(bodies.slice(at * each, (at + 1) * each)));
  const requests = requestsOf(WRITE_PATH, joined);
  return timed(() => send(`http://127.0.0.1:${serverPort}`, requests, 1));
}

async function rates(timesOf, serverPort) {
  const rows = [];
  for (const samples of SIZES) {
    const bodies = remoteWrites(samples, SAMPLES_A_RUN / samples);
    const rateOf = (ms) => (1000 * bodies.length) / ms;
    // So that nobody pays for making the series.
    await timeOfBackEnd(bodies, serverPort);
    const limits = [];
    const runs = {};
    for (let run = 0; run < Number(values.runs); run++) {
      limits.push(rateOf(await timeOfBackEnd(bodies, serverPort)));
      for (const name of NAMES)
        (runs[name] ??= []).push(await withContestant(name, (contestant) => timesOf(contestant, bodies, serverPort)));
    }
    for (const way of Object.keys(runs[NAMES[0]][0])) {
      const of = (name) => runs[name].map((result) => rateOf(result[way]));
      rows.push([
        `${samples} (${figure(bodies[0].length / 1024)} KB)`,
        way,
        ...NAMES.map((name) => withSpread(of(name))),
        NAMES.length > 1 ? (median(of('Refloat')) / median(of('vmagent'))).toFixed(2) : '',
        way.endsWith('VictoriaMetrics') ? withSpread(limits) : '',
      ]);
    }
  }
  return markdownTable(
    ['Samples a request', 'Requests a second', ...NAMES, 'Over vmagent', "The back end's limit"],
    rows,
  );
}

async function catchUpOver(link, contestant, bodies, serverPort) {
  await fill(contestant, requestsOf(contestant.path, bodies));
  const farPort = await freePort();
  const receiving = receive(farPort, bodies, serverPort);
  const { seen, close } = await slowLink(contestant.backEndPort, farPort, link);
  const { endedAt } = await receiving.finally(close);
  return { seconds: (endedAt - seen.startedAt) / 1000, megabytes: seen.bytes / MB };
}

async function links(serverPort) {
  const rows = [];
  for (const link of LINKS) {
    for (const samples of SIZES) {
      const bodies = remoteWrites(samples, link.samplesInAll / samples);
      const measure = (name) => withContestant(name, (contestant) => catchUpOver(link, contestant, bodies, serverPort));
      const ours = await measure('Refloat');
      const theirs = await measure('vmagent');
      const figures = [ours.seconds, theirs.seconds, theirs.seconds / ours.seconds, ours.megabytes, theirs.megabytes];
      rows.push([link.name, ...[link.samplesInAll, samples, ...figures].map(figure)]);
    }
  }
  const head = [
    'Link',
    'Samples',
    'A request',
    'Refloat, s',
    'vmagent, s',
    'Times as fast',
    'Refloat, MB',
    'vmagent, MB',
  ];
  return markdownTable(head, rows);
}

async function memory() {
  const rows = [];
  for (const samples of SIZES) {
    const some = remoteWrites(samples, SAMPLES_A_RUN / samples);
    const peakAt = (megabytes) =>
      withContestant('Refloat', async (contestant) => {
        const requests = requestsOf(contestant.path, some);
        const repeated = (items) =>
          times(Math.ceil((megabytes * MB) / some[0].length), (at) => items[at % items.length]);
        await fill(contestant, repeated(requests));
        await receive(contestant.backEndPort, repeated(some));
        return figure(peakMemory(contestant.pid));
      });
    rows.push([samples, await peakAt(100), await peakAt(1024)]);
  }
  return markdownTable(['Samples a request', 'Peak MB, 100 MB backlog', 'Peak MB, 1 GB backlog'], rows);
}

const PARTS = {
  'catch-up': () => withVictoriaMetrics((port) => rates(catchUpTimes, port)),
  through: () => withVictoriaMetrics((port) => rates(throughTimes, port)),
  link: () => withVictoriaMetrics(links),
  memory,
};
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) console.log(`${await PARTS[part]()}\n`);
