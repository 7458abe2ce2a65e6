import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import Fastify from 'fastify';
import { Hono } from 'hono';
import { mount } from 'hono/mount';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { testApp } from '../support/app.ts';
import { SOURCE, eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { scratchDir } from '../support/scratch.ts';

async function listening(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (path, init) => fetch(`http://127.0.0.1:${server.address().port}${path}`, init);
}

describe('the intake mounts in', () => {
  const MOUNTS = {
    'node:http': (hooks) =>
      listening((request, response) => hooks.node(Object.assign(request, { url: request.url.slice(3) }), response)),
    Express: (hooks) => listening(express().use('/in', hooks.node).use(express.json())),
    async Fastify(hooks) {
      const fastify = Fastify().register(hooks.fastify, { prefix: '/in' });
      await fastify.ready();
      return listening(fastify.routing);
    },
    Hono: (hooks) => new Hono().all('/in/*', mount(hooks.fetch)).request,
  };
  const open = (runs) =>
    testApp({
      sources: { shop: { webhook: { provider: 'token', secret: 'shoptoken1' } } },
      flows: {
        orders: { from: 'shop', key: 'body.id', idempotency: 'none', handler: (order) => void runs.push(order) },
      },
    });
  const post = (token) => ({
    method: 'POST',
    body: '{"id":9007199254740993}',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
  });

  test.each(Object.keys(MOUNTS))('%s', async (name) => {
    const runs = [];
    const app = await open(runs);
    const request = await MOUNTS[name](app.hooks);
    const answers = [
      await request('/in/hooks/shop', post('shoptoken1')),
      await request('/in/hooks/shop', post('x')),
      await request('/in/hooks/nope', post('x')),
    ];
    await app.drain();
    expect([answers.map(({ status }) => status), runs]).toEqual([[200, 401, 404], [{ id: 9007199254740993n }]]);
  });

  test('and behind a body parser it answers 503 instead of hanging or guessing', async () => {
    const request = await listening(express().use(express.json(), (await open([])).hooks.node));
    expect((await request('/hooks/shop', post('shoptoken1'))).status).toBe(503);
  });
});

test("a handler's fetch, spans and steps show where its time went", async () => {
  const prices = await serveHttp(() => {});
  const handler = async (_, job) => {
    await (await fetch(prices.url)).text();
    await job.step('save', () => job.span('sql', () => {}));
  };
  const app = await testApp({ flows: { q: { key: 'body.id', idempotency: 'upsert', handler } } });
  await app.add('q', { id: 1 });
  await app.drain();
  expect(Object.keys((await app.job(1)).tries[0].spans).sort()).toEqual([
    `http:127.0.0.1:${prices.port}`,
    'span:sql',
    'step:save',
  ]);
});

test('a program that exits in the middle of a store call ends with its own exit code', async () => {
  const script = `
    const { createRefloat } = await import('${SOURCE}/index.ts');
    const app = await createRefloat({ flows: { q: { key: 'body.id', idempotency: 'key', handler() {} } } });
    const ids = (await app.addMany('q', Array.from({ length: 5000 }, (_, id) => ({ id })))).map(({ id }) => id);
    await app.engine.store.jobsById(ids);
    app.engine.store.jobsById(ids);
    setTimeout(() => process.exit(7), 8);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: scratchDir(), stdio: 'ignore' });
  expect(await once(child, 'exit')).toEqual([7, null]);
});

test('attempts are counted across a restart', async () => {
  const options = {
    store: join(scratchDir(), 'refloat.db'),
    flows: {
      q: {
        key: 'body.id',
        idempotency: 'upsert',
        retry: { attempts: 3 },
        handler: () => Promise.reject(new Error('500')),
      },
    },
  };
  const before = await testApp(options);
  await before.add('q', { id: 1 });
  await before.advance('15s');
  await before.stop();
  const after = await testApp(options, { clock: before.clock });
  await after.advance('1h');
  expect(await after.job(1)).toMatchObject({ state: 'dead', tries: [{ number: 1 }, { number: 2 }, { number: 3 }] });
});

test('stopping lets a quick job finish, and puts one that it cuts off in doubt without spending an attempt', async () => {
  const started = [];
  const handler = ({ id }, { signal }) =>
    new Promise((resolve, reject) => {
      started.push(id);
      if (id === 'quick') setTimeout(resolve, 30);
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  const options = {
    store: join(scratchDir(), 'refloat.db'),
    log: 'silent',
    flows: { q: { key: 'body.id', idempotency: 'upsert', concurrency: 2, retry: { attempts: 1 }, handler } },
  };
  const app = await createRefloat(options);
  await app.addMany('q', [{ id: 'quick' }, { id: 'slow' }, { id: 'slow too' }, { id: 'unstarted' }]);
  await app.start();
  await eventually(() => expect(started).toContain('slow'));
  await app.stop({ grace: '500ms' });

  const next = await createRefloat(options);
  onTestFinished(() => next.stop());
  const jobs = Object.fromEntries((await next.jobs({ flow: 'q' })).items.map((job) => [job.key, job]));
  expect(jobs).toMatchObject({
    quick: { state: 'done' },
    slow: { state: 'waiting', doubt: 'sent' },
    unstarted: { state: 'waiting', doubt: null, attempts: 0 },
  });
});

test(
  'a job that keeps killing its worker ends as a dead letter, and its neighbours do not',
  { timeout: 90_000 },
  async () => {
    const site = project({
      admin: false,
      flows: { q: { key: 'body.id', idempotency: 'upsert', retry: { attempts: 1 }, handler: './work.mjs#work' } },
    });
    site.write(
      'work.mjs',
      `export const work = ({ id }) => (id === 3 ? process.kill(process.pid, 'SIGKILL') : new Promise((done) => setTimeout(done, 5)));`,
    );
    site.write('jobs.csv', `id;name\n${[1, 2, 3, 4, 5, 6].map((id) => `${id};x`).join('\n')}`);
    expect(await site.json('add', 'q', 'jobs.csv')).toMatchObject({ added: 6 });
    for (let crash = 0; crash < 5; crash++) await site.start('serve').exited;
    await site.serve();
    await eventually(async () => expect((await site.json('status')).flows.q).toMatchObject({ done: 5, dead: 1 }));
    expect((await site.json('jobs', 'list', 'q', '--state', 'dead')).items).toMatchObject([
      { key: '3', cause: 'crashed' },
    ]);
  },
);

test('the command line works beside `serve` and without it, and `pause` is in force when it returns', async () => {
  const erp = await serveHttp(() => new Promise((resolve) => setTimeout(resolve, 5)));
  const site = project({
    destinations: { erp: { http: { url: erp.url }, idempotency: 'key', concurrency: 2 } },
    flows: { q: { to: 'erp', key: 'body.id' } },
  });
  const lines = Array.from({ length: 5000 }, (_, id) => `{"id":${id}}`);
  site.write('bad.jsonl', [...lines, '{"sku":"A"}'].join('\n'));
  site.write('good.jsonl', lines.join('\n'));
  expect(await site.run('add', 'q', 'bad.jsonl')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad.jsonl, line 5001: No key: body.id is missing/),
  });
  expect((await site.run('add', 'q', 'good.jsonl')).stdout).toBe('5,000 records read: 5000 added to q.\n');

  const server = await site.serve();
  await eventually(() => expect(erp.requests.length).toBeGreaterThan(20));
  expect((await site.run('pause', 'q', '--reason', 'stocktake')).code).toBe(0);
  const sent = erp.requests.length;
  expect((await site.run('status')).stdout).toMatch(/q has been paused .*stocktake/);
  expect((await site.run('jobs', 'show', '1')).stdout).toContain('{"id":0}');
  expect(await server.stop()).toBe(0);
  expect([erp.requests.length, (await site.json('status')).flows.q]).toMatchObject([
    sent,
    { done: sent, waiting: 5000 - sent },
  ]);
  expect(await site.run('pause', 'qq')).toMatchObject({
    code: 2,
    stderr: 'There is no flow "qq".\n  Did you mean "q"?\n',
  });
});
