import { gunzipSync } from 'node:zlib';
import { serveHttp } from '../support/http.ts';

const MINUTE = 60_000;
const HOUR = 3_600_000;
const MB = 1024 * 1024;

/** A JSON push for one stream. Entries are `[ms, line]`. */
export function lokiPush(labels: object, entries: [number, string][]) {
  return JSON.stringify({ streams: [{ stream: labels, values: entries.map(([ms, line]) => [`${ms}000000`, line]) }] });
}

/** Loki's JSON push with its default rules on order, age, size and rate. `entries(labels)` is what it has stored. */
export async function fakeLoki({ now = Date.now, port = 0, rate = 4 * MB, burst = 6 * MB } = {}) {
  const streams = new Map<string, [number, string][]>();
  const allowance = { bytes: burst, at: 0 };

  function faultOf(stored, ms, line) {
    if (ms < now() - 7 * 24 * HOUR) return 'has timestamp too old';
    if (ms > now() + 10 * MINUTE) return 'has timestamp too new';
    if (line.length > 256 * 1024) return `Max entry size '262144' bytes exceeded`;
    return stored.some(([at]) => ms < at - HOUR) ? 'entry too far behind' : undefined;
  }

  const server = await serveHttp(({ url, headers, body }) => {
    if (url.pathname !== '/loki/api/v1/push') return { status: 404, body: '404 page not found' };
    const tenant = headers['x-scope-orgid'];
    if (!tenant) return { status: 401, body: 'no org id' };
    const pushed = JSON.parse(headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).streams;
    if (body.length > 4 * MB) {
      const sizes = `(${body.length} vs. ${4 * MB})`;
      return {
        status: 500,
        body: `rpc error: code = ResourceExhausted desc = grpc: received message larger than max ${sizes}`,
      };
    }
    const lines = pushed.flatMap(({ values }) => values.map(([, line]) => line));
    const bytes = lines.join('').length;
    allowance.bytes = Math.min(burst, allowance.bytes + ((now() - allowance.at) / 1000) * rate);
    allowance.at = now();
    if (bytes > allowance.bytes) {
      const limit = `for user ${tenant} (limit: ${rate} bytes/sec)`;
      const push = `'${lines.length}' lines totaling '${bytes}' bytes`;
      return { status: 429, body: `Ingestion rate limit exceeded ${limit} while attempting to ingest ${push}` };
    }
    allowance.bytes -= bytes;

    let refusal;
    for (const { stream, values } of pushed) {
      const id = JSON.stringify([tenant, stream]);
      const stored = streams.get(id) ?? [];
      streams.set(id, stored);
      for (const [nanoseconds, line] of values) {
        const ms = Number(BigInt(nanoseconds) / 1_000_000n);
        const fault = faultOf(stored, ms, line);
        refusal ??= fault;
        if (!fault && !stored.some(([at, text]) => at === ms && text === line)) stored.push([ms, line]);
      }
    }
    return refusal ? { status: 400, body: refusal } : { status: 204 };
  }, port);
  return { ...server, entries: (tenant, labels) => streams.get(JSON.stringify([tenant, labels])) ?? [] };
}
