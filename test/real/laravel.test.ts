// The Artisan command of examples/laravel, under Debian's php-cli, php-curl, php-sqlite3 and php-laravel-framework.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createRefloat, type Duration } from '../../src/index.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';

const FIXTURE = join(import.meta.dirname, '../fixtures/laravel');
const LARAVEL_AUTOLOAD = process.env.LARAVEL_AUTOLOAD ?? '/usr/share/php/Illuminate/autoload.php';
const TOKEN = 'a-token-for-the-workers';
const PATIENCE = { timeout: 30_000, interval: 100 };

async function setUp(deadline: Duration = '1m') {
  const dir = scratchDir();
  cpSync(join(FIXTURE, 'config'), join(dir, 'config'), { recursive: true });
  mkdirSync(join(dir, 'bootstrap/cache'), { recursive: true });
  writeFileSync(join(dir, 'notes'), '');
  using shop = new DatabaseSync(join(dir, 'shop.db'));
  shop.exec(
    `create table products (id integer primary key, sku text); insert into products values (1, 'MUG'), (2, 'TEE')`,
  );

  const app = await createRefloat({
    store: join(dir, 'refloat.db'),
    listen: '127.0.0.1:0',
    admin: false,
    log: 'silent',
    destinations: { workers: { pull: { token: TOKEN }, idempotency: 'none', deadline } },
    flows: { products: { to: 'workers', key: 'hash' }, orphans: { to: 'workers', key: 'hash' } },
  });
  onTestFinished(() => app.stop());
  const { hooks } = await app.serve({ background: false });

  function work(flags: string[], token = TOKEN) {
    const env = { ...process.env, LARAVEL_AUTOLOAD, REFLOAT_URL: hooks, REFLOAT_WORKER_TOKEN: token };
    const child = spawn('php', [join(FIXTURE, 'artisan'), 'refloat:work', 'workers', ...flags], { cwd: dir, env });
    onTestFinished(() => void child.kill('SIGKILL'));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
    return { child, ended: once(child, 'close').then(([code]) => ({ code, output })) };
  }
  const notes = () => readFileSync(join(dir, 'notes'), 'utf8').split('\n').filter(Boolean);
  const add = async (body, flow: 'products' | 'orphans' = 'products') => {
    const { id } = await app.add(flow, body);
    return () => app.job(id);
  };
  const hasBegun = () => vi.waitFor(() => expect(notes()).toEqual(['MUG began 1']), PATIENCE);
  return { work, notes, add, hasBegun };
}

describe.skipIf(!findProgram('php') || !existsSync(LARAVEL_AUTOLOAD))('php artisan refloat:work', () => {
  test.for([
    ['sync', { state: 'done' }, ['MUG began 1', 'MUG synced']],
    ['throttle', { state: 'done' }, ['MUG began 2', 'MUG synced']],
    ['release', { state: 'waiting', reason: expect.stringMatching(/put it off for (1h|59m)/) }, ['MUG began 1']],
    [
      'fail',
      { cause: 'invalid', reason: expect.stringContaining('No price') },
      ['MUG began 1', 'MUG failed: No price'],
    ],
    ['throw', { cause: 'in-doubt', reason: expect.stringContaining('The channel hung up') }, ['MUG began 1']],
  ] as const)('a job that does "%s"', async ([does, expected, noted]) => {
    const { work, notes, add } = await setUp();
    const job = await add({ product: 1, does });
    expect(await work(['--stop-when-empty']).ended).toMatchObject({ code: 0 });
    expect(await job()).toMatchObject(expected);
    expect(notes()).toEqual(noted);
  });

  test('a body that does not fit is a dead letter that says why, and the worker goes on', async () => {
    const { work, notes, add } = await setUp();
    const reasons = new Map([
      [await add({ product: 9 }), 'There is no App\\Product 9'],
      [await add({ sku: 'MUG' }), 'no field "product"'],
      [await add({ product: 1, does: [] }), 'must be of type string'],
      [await add({ product: 1 }, 'orphans'), 'no class for the flow orphans'],
    ]);
    await add({ product: 2 });
    await work(['--stop-when-empty']).ended;
    for (const [job, reason] of reasons)
      expect(await job()).toMatchObject({ cause: 'invalid', reason: expect.stringContaining(reason) });
    expect(notes()).toEqual(['TEE began 1', 'TEE synced']);
  });

  test('a job outlasts its deadline while it runs, and is finished on SIGTERM', async () => {
    const { work, add, hasBegun } = await setUp('3s');
    const job = await add({ product: 1, does: 'linger' });
    const { child, ended } = work([]);
    await hasBegun();
    child.kill('SIGTERM');
    expect(await ended).toMatchObject({ code: 0 });
    expect(await job()).toMatchObject({ state: 'done', tries: [{ outcome: 'done' }] });
  });

  test('a worker that is killed leaves its job in doubt', async () => {
    const { work, add, hasBegun } = await setUp('3s');
    const job = await add({ product: 1, does: 'hang' });
    const { child, ended } = work([]);
    await hasBegun();
    child.kill('SIGKILL');
    await ended;
    await vi.waitFor(async () => expect(await job()).toMatchObject({ cause: 'in-doubt' }), PATIENCE);
  });

  test("a job's $timeout ends the worker", async () => {
    const { work, add } = await setUp();
    const job = await add({ product: 1, does: 'hang', timeout: 1 });
    expect(await work([]).ended).toMatchObject({ code: 1 });
    expect(await job()).toMatchObject({ cause: 'in-doubt', reason: expect.stringContaining('timeout of 1 s') });
  });

  test('a wrong token ends the worker with the reason', async () => {
    const { work } = await setUp();
    expect(await work([], 'another-token').ended).toEqual({ code: 1, output: expect.stringContaining('answered 401') });
  });
});
