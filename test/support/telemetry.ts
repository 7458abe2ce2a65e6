import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

// It does not import vitest, so that the benchmark can use it.

function varint(value: number | bigint) {
  const bytes = [];
  for (let rest = BigInt(value); ; rest >>= 7n) {
    bytes.push(Number(rest & 0x7fn) | (rest > 0x7fn ? 0x80 : 0));
    if (rest <= 0x7fn) return Buffer.from(bytes);
  }
}

/** One protobuf field: a whole number, or text or a message made of `parts`. */
export function field(number: number, ...parts) {
  if (typeof parts[0] === 'number') return Buffer.concat([varint(number << 3), varint(parts[0])]);
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([varint((number << 3) | 2), varint(content.length), content]);
}

/** A valid snappy block that compresses nothing. */
export function snappy(bytes: Buffer) {
  const literal = Buffer.from([63 << 2, 0, 0, 0, 0]);
  literal.writeUInt32LE(bytes.length - 1, 1);
  return Buffer.concat([varint(bytes.length), literal, bytes]);
}

export const REMOTE_WRITE = {
  'content-type': 'application/x-protobuf',
  'content-encoding': 'snappy',
  'x-prometheus-remote-write-version': '0.1.0',
};

function seriesOf(name: string, samples: [number, number][]) {
  const encoded = samples.map(([ms, value]) =>
    field(2, [0x09], new Uint8Array(Float64Array.of(value).buffer), field(2, ms)),
  );
  return field(1, field(1, field(1, '__name__'), field(2, name)), ...encoded);
}

/** A remote write 1.0 body for one series. Samples are `[ms, value]`. */
export const remoteWrite = (name: string, samples: [number, number][]) => snappy(seriesOf(name, samples));

/** A remote write 1.0 body with one sample in each of several series. */
export function scrape(ms: number, values: Record<string, number>) {
  const series = Object.entries(values).map(([name, value]) => seriesOf(name, [[ms, value]]));
  return snappy(Buffer.concat(series));
}

/** Starts a server program, and resolves once `readyUrl` answers. */
export async function startProgram(program: string, args: string[], readyUrl: string) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  let said = '';
  child.stderr.on('data', (chunk) => (said = (said + chunk).slice(-2000)));
  const stop = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    await exited;
  };
  for (const until = Date.now() + 30_000; !(await fetch(readyUrl).catch(() => undefined))?.ok; await delay(25)) {
    if (child.exitCode === null && Date.now() < until) continue;
    await stop();
    throw new Error(`${program} did not start: ${said}`);
  }
  return { pid: child.pid, stop };
}

/** vmagent with one connection to `to`. */
export async function startVmagent(program: string, { port, dir, to, flags = [] }) {
  const url = `http://127.0.0.1:${port}`;
  const args = [`-httpListenAddr=127.0.0.1:${port}`, `-remoteWrite.url=${to}`, `-remoteWrite.tmpDataPath=${dir}`];
  return { url, ...(await startProgram(program, [...args, '-remoteWrite.queues=1', ...flags], `${url}/health`)) };
}
