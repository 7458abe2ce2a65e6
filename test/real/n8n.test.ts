import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { AbortableCall } from '../../src/io/call.ts';
import { createRole, delivery } from '../support/connector.ts';
import { freePort, serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';
import { startN8n } from './n8n-server.ts';
import { CLI } from '../support/cli.ts';

const TOKEN = 'n8n-test-token';
const PATIENTLY = { timeout: 120_000, interval: 250 };

const node = (name, type, typeVersion, parameters) => ({
  name,
  type: `n8n-nodes-base.${type}`,
  typeVersion,
  position: [0, 0],
  parameters,
});

/** The example as a user would have it: under its own path, with these nodes in place of "Replace me". */
function exampleWith(path, work) {
  const workflow = JSON.parse(readFileSync('examples/n8n/protected-webhook.json', 'utf8'));
  for (const each of workflow.nodes) if (each.webhookId) each.parameters.path = path;
  workflow.nodes = [...workflow.nodes.filter(({ name }) => name !== 'Replace me'), ...work];
  ['Your work starts here', ...work.map(({ name }) => name)].reduce((from, to) => {
    workflow.connections[from] = { main: [[{ node: to, type: 'main', index: 0 }]] };
    return to;
  });
  return { ...workflow, id: path, name: path };
}

let n8n;
let accounts;
/** Every call that a workflow made. */
const invoices = [];

beforeAll(async () => {
  accounts = createServer(async (request, response) => {
    const order = await json(request).catch(() => undefined);
    if (order) invoices.push({ id: order.id, idempotencyKey: request.headers['idempotency-key'] });
    response.writeHead(order?.status ?? 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(order?.answer ?? { ok: true }));
  });
  await once(accounts.listen(0, '127.0.0.1'), 'listening');
  const invoice = node('Invoice', 'httpRequest', 4.2, {
    method: 'POST',
    url: `http://127.0.0.1:${accounts.address().port}/invoices`,
    sendHeaders: true,
    headerParameters: { parameters: [{ name: 'Idempotency-Key', value: "={{ $json.headers['idempotency-key'] }}" }] },
    sendBody: true,
    specifyBody: 'json',
    jsonBody: '={{ JSON.stringify($json.body) }}',
  });
  const stop = node('Stop', 'stopAndError', 1, { errorMessage: '={{ $json.body.message }}' });
  const bare = { ...node('In', 'webhook', 2, { httpMethod: 'POST', path: 'bare' }), webhookId: 'bare' };
  n8n = await startN8n({
    workflows: [
      exampleWith('single', [invoice]),
      exampleWith('orders', [invoice]),
      exampleWith('stops', [stop]),
      { id: 'bare', name: 'bare', active: false, settings: {}, nodes: [bare], connections: {} },
    ],
    credentials: [
      {
        id: 'refloatToken',
        name: 'Refloat token',
        type: 'httpHeaderAuth',
        data: { name: 'Refloat-Token', value: TOKEN },
      },
    ],
  });
  // Webhooks are registered a moment after n8n says that it is ready.
  for (const path of ['single', 'orders', 'stops', 'bare']) {
    const statusOf = async () => (await fetch(`${n8n.url}/webhook/${path}`, { method: 'POST' })).status;
    await vi.waitFor(async () => expect(await statusOf()).not.toBe(404), PATIENTLY);
  }
});

afterAll(async () => {
  await n8n?.stop();
  accounts?.close();
});

const call = () => new AbortableCall();
const destinationAt = (path, options = {}, context = {}) =>
  createRole(
    'n8n',
    'destination',
    { url: `${n8n.url}/webhook/${path}`, token: TOKEN, table: true, ...options },
    context,
  );

/** Sends a job and asks after it until it has ended. */
async function finish(destination, job) {
  const accepted = await destination.deliver(job, call());
  expect(accepted).toMatchObject({ kind: 'accepted' });
  return vi.waitFor(async () => {
    const outcome = await destination.poll(job, accepted.receipt, call());
    expect(outcome).not.toMatchObject({ kind: 'accepted' });
    return outcome;
  }, PATIENTLY);
}

async function keysIn(destination, window) {
  const keys = [];
  for await (const { records } of destination.reader.read(window, call())) keys.push(...records.map(({ key }) => key));
  return keys;
}

test('the example records each key, whatever it is made of, and serves find and list', async () => {
  const destination = await destinationAt('single');
  await destination.checkConnection(call());
  const keys = ['501', '007', '0', '9007199254740993', 'ñ 50% &a=b/../日本', '={{ 1 + 1 }}', 'null', '{"a":1}'];
  const from = Date.now();
  for (const key of keys) {
    expect(await destination.finder.find(key, call())).toEqual([]);
    expect(await finish(destination, delivery(key, { id: key }))).toEqual({ kind: 'done' });
    expect(await destination.finder.find(key, call())).toMatchObject([{ key }]);
  }
  expect(await keysIn(destination, { from })).toEqual(keys);
  expect(await keysIn(destination, { to: from - 1 })).toEqual([]);
  expect(await keysIn(destination, { from: Date.now() + 1 })).toEqual([]);
  expect(await keysIn(await destinationAt('stops'), {})).toEqual([]);
});

test.each([
  ['no item', []],
  ['several items', [{ line: 1 }, { line: 2 }]],
])('work that ends with %s is done once', async (key, answer) => {
  const destination = await destinationAt('single');
  expect(await finish(destination, delivery(key, { id: key, answer }))).toEqual({ kind: 'done' });
  expect(await destination.finder.find(key, call())).toHaveLength(1);
});

test('an error in any item of the last node is a dead letter', async () => {
  const job = delivery('4', { id: 4, answer: [{ line: 1 }, { error: 'Line 2 has no price' }] });
  expect(await finish(await destinationAt('single'), job)).toEqual({ kind: 'invalid', reason: 'Line 2 has no price' });
});

test('a failed node is a dead letter with its message, and its key is not found', async () => {
  const stops = await destinationAt('stops');
  expect(await finish(stops, delivery('1', { message: 'No tax number' }))).toEqual({
    kind: 'invalid',
    reason: 'No tax number',
  });
  expect(await finish(stops, delivery('2', { message: 'Retry: busy' }))).toMatchObject({ kind: 'doubt' });
  expect(await stops.finder.find('1', call())).toEqual([]);
  const single = await destinationAt('single');
  expect(await finish(single, delivery('3', { id: 3, status: 422 }))).toMatchObject({ kind: 'invalid' });
});

test('the example calls back with the outcome', async () => {
  const refloat = await serveHttp(() => {});
  const send = async (path, key, body) =>
    (await destinationAt(path, {}, { callback: true })).deliver(
      delivery(key, body, { callbackUrl: `${refloat.url}/${key}` }),
      call(),
    );
  await send('single', 'good', { id: 'good' });
  await send('stops', 'bad', { message: 'No tax number' });
  await vi.waitFor(() => expect(refloat.requests).toHaveLength(2), PATIENTLY);
  expect(Object.fromEntries(refloat.requests.map(({ url, text }) => [url.pathname, JSON.parse(text)]))).toMatchObject({
    '/good': { status: 'done' },
    '/bad': { status: 'failed', reason: 'No tax number' },
  });
});

test("n8n's own answers are understood", async () => {
  const send = async (path, options, body = {}) =>
    (await destinationAt(path, { table: false, ...options })).deliver(delivery('1', body), call());
  expect(await send('bare', {})).toMatchObject({ kind: 'done', reply: '{"message":"Workflow was started"}' });
  expect(await send('bare', { table: true })).toMatchObject({ kind: 'doubt' });
  expect(await send('bare', { method: 'PUT' })).toMatchObject({ kind: 'misconfigured' });
  expect(await send('bare', {}, '{"broken":')).toMatchObject({ kind: 'invalid' });
  expect(await send('unpublished', {})).toMatchObject({ kind: 'unavailable' });
  expect(await send('single', { token: 'wrong-token' })).toMatchObject({ kind: 'misconfigured' });
  await expect((await destinationAt('bare')).checkConnection(call())).rejects.toThrow('does not answer GET');
});

test('killed and restarted during 300 webhooks, n8n ends up having completed all 300', async () => {
  const config = join(scratchDir(), 'refloat.yml');
  const address = `127.0.0.1:${await freePort()}`;
  writeFileSync(
    config,
    `owner: Your Name
listen: ${address}
admin: 127.0.0.1:${await freePort()}
publicUrl: http://${address}
sources:
  shop:
    webhook: { provider: token, secret: shop-secret }
destinations:
  n8n:
    n8n: { url: ${n8n.url}/webhook/orders, token: ${TOKEN}, table: true }
    callback: true
    deadline: 45s
flows:
  orders: { from: shop, to: n8n, key: body.id }
`,
  );
  const refloat = (...args) => [CLI, ...args, '--config', config];
  const server = spawn(process.execPath, refloat('serve'), { stdio: 'ignore' });
  onTestFinished(() => void server.kill('SIGKILL'));
  await vi.waitFor(async () => expect((await fetch(`http://${address}/readyz`)).ok).toBe(true), PATIENTLY);

  const ids = Array.from({ length: 300 }, (_, at) => `order-${at}`);
  const made = () => invoices.filter(({ id }) => ids.includes(id));
  async function post(id) {
    const headers = { authorization: 'Bearer shop-secret', 'content-type': 'application/json' };
    const reply = await fetch(`http://${address}/hooks/shop`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ id }),
    });
    expect(reply.status).toBe(200);
  }
  for (const id of ids.slice(0, 150)) await post(id);
  await vi.waitFor(() => expect(made().length).toBeGreaterThan(40), { ...PATIENTLY, interval: 5 });
  await n8n.kill();
  expect(made().length).toBeLessThan(150);
  for (const id of ids.slice(150, 225)) await post(id);
  n8n.launch();
  for (const id of ids.slice(225)) await post(id);

  const status = async () =>
    JSON.parse((await promisify(execFile)(process.execPath, refloat('status', '--json'))).stdout);
  const settled = async () => expect((await status()).flows.orders).toMatchObject({ done: 300, dead: 0 });
  await vi.waitFor(settled, { timeout: 400_000, interval: 2000 });

  expect((await keysIn(await destinationAt('orders'), {})).sort()).toEqual(ids.toSorted());
  // A run that the kill cut off starts again, under the same key: an API that honours it makes one invoice.
  const effects = new Map(made().map(({ idempotencyKey, id }) => [idempotencyKey, id]));
  expect([...effects.values()].sort()).toEqual(ids.toSorted());
  console.info(`${made().length - 300} runs were cut off after their call, and repeated it.`);
});
