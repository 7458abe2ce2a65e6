import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { seeded } from './random.ts';

/** One flow for each kind of idempotency. `stock` is in `latest` mode. */
export const IDEMPOTENCY = { invoices: 'find', payments: 'key', emails: 'none', stock: 'upsert' };
export const TIMEOUT_MS = 1500;
export const CONCURRENCY = { invoices: 16, payments: 16, emails: 16, stock: 2 };

const WRITE_TRICKS = {
  failsAfterWriting: 0.003,
  resetsAfterWriting: 0.003,
  resetsBeforeWriting: 0.003,
  hidesFailureIn200: 0.003,
  turnsAway: 0.003,
  hangsAfterWriting: 0.001,
  hangsWithoutWriting: 0.001,
  writesAfterTheTimeout: 0.001,
  writesAfterTheLookUp: 0.0003,
  throttles: 0.0002,
};
const LOOK_UP_TRICKS = { lookUpFails: 0.05, lookUpSays404: 0.05, lookUpGivesAnotherKey: 0.05, lookUpHangs: 0.01 };

export interface Write {
  worker: string;
  version: number | undefined;
  arrivedAt: number;
  landedAt: number;
}

/** Everything that happened to one key. Times are `performance.now()`. */
export interface History {
  writes: Write[];
  /** How often a look-up was told, truly, that the key is absent. */
  absences: number;
}

/** The far side of every flow. It keeps every write, so that the run can end by counting here. */
export async function startDestination(seed: number, listSource: (flow: string) => object[]) {
  const random = seeded(seed, 'destination');
  const books = Object.fromEntries(Object.keys(IDEMPOTENCY).map((flow) => [flow, new Map<string, History>()]));
  const idempotencyKeys = new Set<string>();
  const state = {
    isHonest: false,
    isDown: false,
    onStock: undefined as ((worker: string) => void) | undefined,
    /** Gives extra headers for the answer to a write that succeeded, or to a look-up that found nothing. */
    headersFor: undefined as ((flow: string, key: string, to: 'write' | 'lookUp') => object | undefined) | undefined,
    dropsNextInvoice: false,
    canBeVeryLate: true,
    lateWrites: 0,
    tricks: {} as Record<string, number>,
  };

  function historyOf(flow: string, key: string) {
    if (!books[flow].has(key)) books[flow].set(key, { writes: [], absences: 0 });
    return books[flow].get(key);
  }

  function trickAmong(chances) {
    const trick = state.isHonest ? undefined : random.among(chances);
    if (trick) state.tricks[trick] = (state.tricks[trick] ?? 0) + 1;
    return trick;
  }

  function take(flow: string, { id, version }, request, answer) {
    const { 'x-worker': worker, 'idempotency-key': idempotencyKey } = request.headers;
    const arrivedAt = performance.now();
    const write = () => {
      if (flow === 'payments' && idempotencyKeys.has(idempotencyKey)) return;
      if (flow === 'payments') idempotencyKeys.add(idempotencyKey);
      historyOf(flow, id).writes.push({ worker, version, arrivedAt, landedAt: performance.now() });
    };
    const writeIn = (ms: number) => {
      state.lateWrites++;
      setTimeout(() => (write(), state.lateWrites--), ms);
    };
    if (flow === 'stock') state.onStock?.(worker);
    if (flow === 'invoices' && state.dropsNextInvoice) {
      state.dropsNextInvoice = false;
      return request.socket.resetAndDestroy();
    }
    const trick = trickAmong(WRITE_TRICKS);
    if (trick === 'throttles') return answer(429, {}, { 'retry-after': '1' });
    if (trick === 'turnsAway') return answer(503, {});
    if (trick === 'hidesFailureIn200') return answer(200, { ok: false });
    if (trick === 'resetsBeforeWriting') return request.socket.resetAndDestroy();
    if (trick === 'hangsWithoutWriting') return;
    if (trick === 'writesAfterTheTimeout') return writeIn(TIMEOUT_MS * 1.2);
    if (trick === 'writesAfterTheLookUp' && flow !== 'stock' && state.canBeVeryLate) return writeIn(TIMEOUT_MS * 4);
    write();
    if (trick === 'resetsAfterWriting') return request.socket.resetAndDestroy();
    if (trick === 'hangsAfterWriting') return;
    const headers = trick ? undefined : state.headersFor?.(flow, id, 'write');
    // A moment passes between a write and its answer, in which a kill leaves the job in doubt.
    setTimeout(answer, random.between(0, 8), trick === 'failsAfterWriting' ? 500 : 200, { ok: true }, headers);
  }

  function lookUp(flow: string, id: string, answer) {
    const trick = trickAmong(LOOK_UP_TRICKS);
    if (trick === 'lookUpHangs') return;
    if (trick === 'lookUpGivesAnotherKey') return answer(200, { items: [{ id: 'another' }] });
    if (trick) return answer(trick === 'lookUpFails' ? 500 : 404, {});
    const history = historyOf(flow, id);
    if (history.writes.length > 0) return answer(200, { items: history.writes.map(() => ({ id })) });
    history.absences++;
    answer(200, { items: [] }, state.headersFor?.(flow, id, 'lookUp'));
  }

  const list = (flow: string) =>
    [...books[flow]].flatMap(([id, { writes }]) =>
      writes.slice(flow === 'stock' ? -1 : 0).map(({ version }) => ({ id, version })),
    );

  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const answer = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const [, action, flow, key] = request.url.split('?')[0].split('/');
    if (action === 'source') return answer(200, { items: listSource(flow) });
    if (action === 'list') return answer(200, { items: list(flow) });
    if (state.isDown) return answer(503, {});
    if (action === 'find') return lookUp(flow, key, answer);
    const event = await json(request).catch(() => undefined);
    if (event) take(flow, event, request, answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}`,
    books,
    close: () => server.close().closeAllConnections(),
  });
}
