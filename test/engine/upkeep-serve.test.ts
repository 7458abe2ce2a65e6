import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, readdirSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRefloat } from '../../src/index.ts';
import { SOURCE, CLI, eventually, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { postgresAvailable, startPostgres } from '../support/postgres.ts';
import { findProgram } from '../support/programs.ts';
import { scratchDir } from '../support/scratch.ts';

const configFor = (url: string, flow = 'invoices') => ({
  sources: { shop: { webhook: { provider: 'none' } } },
  destinations: { erp: { http: { url }, idempotency: 'none' } },
  flows: { [flow]: { from: 'shop', to: 'erp', key: 'body.id' } },
});

async function post(listen: string, order: object) {
  const reply = await fetch(`${listen}/hooks/shop`, { method: 'POST', body: JSON.stringify(order) });
  await reply.arrayBuffer();
  return reply.status;
}

test('reloads under load drop and repeat nothing, and a bad file leaves the old config running', async () => {
  const erp = await serveHttp(() => {});
  const site = project(configFor(`${erp.url}/0`));
  const { listen, child, output } = await site.serve();
  const logged = (words: string) => (output.stdout + output.stderr).split(words).length - 1;
  const statuses: number[] = [];
  let sent = 0;
  let isLoading = true;
  const senders = Array.from({ length: 8 }, async () => {
    while (isLoading) statuses.push(await post(listen, { id: ++sent }));
  });
  onTestFinished(() => void (isLoading = false));

  for (const round of [1, 2, 3]) {
    site.configure(configFor(`${erp.url}/${round}`));
    child.kill('SIGHUP');
    await eventually(() => expect(logged('was reloaded')).toBe(round));
    await eventually(() => expect(erp.requests.at(-1).url.pathname).toBe(`/${round}`));
  }
  const bad = ['flows: [', { ...configFor(erp.url), destinations: {} }, { ...configFor(erp.url), store: 'other.db' }];
  for (const [at, config] of bad.entries()) {
    site.configure(config);
    child.kill('SIGHUP');
    await eventually(() => expect(logged('was refused')).toBe(at + 1));
  }
  isLoading = false;
  await Promise.all(senders);
  statuses.push(await post(listen, { id: ++sent }));

  expect(new Set(statuses)).toEqual(new Set([200]));
  await eventually(() => expect(new Set(erp.requests.map(({ text }) => text)).size).toBe(sent));
  expect(erp.requests.length).toBe(sent);
  expect(erp.requests.at(-1).url.pathname).toBe('/3');
});

test('a Ctrl-C that arrives twice lets a running job finish, and a later one ends the process at once', async () => {
  const answers = [];
  const erp = await serveHttp(() => new Promise((resolve) => answers.push(resolve)));
  const site = project(configFor(erp.url));
  async function interrupted(id) {
    const server = await site.serve();
    await post(server.listen, { id });
    await eventually(() => expect(answers).toHaveLength(id));
    server.child.kill('SIGINT');
    // Signals that are still waiting to be handled would count as one.
    await delay(20);
    server.child.kill('SIGINT');
    await delay(20);
    return server;
  }
  const patient = await interrupted(1);
  answers[0]({ status: 200 });
  expect((await patient.exited)[0]).toBe(0);

  const impatient = await interrupted(2);
  const pressing = setInterval(() => impatient.child.kill('SIGINT'), 100);
  expect((await impatient.exited.finally(() => clearInterval(pressing)))[0]).toBe(2);
  expect((await site.json('status')).flows.invoices).toMatchObject({ done: 1, running: 1 });
});

test('a store that is moved while it runs takes no more webhooks, and a log that is left behind is kept', async () => {
  const erp = await serveHttp(() => {});
  const site = project(configFor(erp.url));
  const move = (from, to) => renameSync(join(site.dir, from), join(site.dir, to));
  // Through a link, and from a copy that has no log yet.
  await site.run('pause', 'invoices');
  const store = new DatabaseSync(join(site.dir, 'refloat.db'));
  store.exec('pragma journal_mode = delete');
  store.close();
  symlinkSync('refloat.db', join(site.dir, 'link.db'));
  site.configure({ ...configFor(erp.url), store: 'link.db' });
  const { listen, child, output, stop } = await site.serve('--role', 'intake');
  const readiness = async () => (await fetch(`${listen}/readyz`)).status;
  expect(await post(listen, { id: 1 })).toBe(200);
  for (const [at, file] of ['refloat.db', 'refloat.db-wal', 'link.db'].entries()) {
    move(file, 'aside');
    await eventually(async () => expect(await readiness()).toBe(503));
    expect(await post(listen, { id: 2 })).toBe(503);
    child.kill('SIGHUP');
    await eventually(() => expect(output.stderr.match(/was moved or deleted.*was refused/g)).toHaveLength(at + 1));
    move('aside', file);
    expect([await readiness(), await post(listen, { id: file })]).toEqual([200, 200]);
  }

  await stop('SIGKILL');
  move('refloat.db', 'old.db');
  expect(await site.json('restore', 'old.db')).toMatchObject({ error: { hint: expect.stringContaining('-wal') } });
  move(
    readdirSync(site.dir).find((name) => name.endsWith('.kept')),
    'old.db-wal',
  );
  expect(await site.json('restore', 'old.db')).toMatchObject({ jobs: 4 });
  site.configure({ ...configFor(erp.url), destinations: {} });
  expect(await site.json('backup', 'despite-the-mistake.db')).toMatchObject({ jobs: 4 });
});

describe.runIf(findProgram('script'))('a server whose terminal closes', () => {
  const SERVE = `'${process.execPath}' '${CLI}' serve`;

  async function afterClosing(command) {
    const erp = await serveHttp(() => {});
    const site = project(configFor(erp.url));
    const terminal = spawn('script', ['-qec', command, '/dev/null'], { cwd: site.dir });
    onTestFinished(() => void terminal.kill());
    let screen = '';
    terminal.stdout.on('data', (chunk) => (screen += chunk));
    const pid = await eventually(() => Number(/kill -HUP (\d+)\s/.exec(screen)[1]));
    process.kill(pid, 'SIGHUP');
    await eventually(() => expect(screen).toContain('was reloaded'));
    terminal.kill('SIGKILL');
    await once(terminal, 'exit');
    return { site, pid };
  }

  test('stops', async () => {
    const { site } = await afterClosing(`exec ${SERVE}`);
    await eventually(async () => expect((await site.json('status')).workers).toEqual([]));
  });

  test('ends cleanly, if it outlives that', async () => {
    const { site, pid } = await afterClosing(`trap '' HUP; ${SERVE}; echo $? >code`);
    process.kill(pid, 'SIGTERM');
    await eventually(() => expect(readFileSync(join(site.dir, 'code'), 'utf8')).toBe('0\n'));
  });
});

test('the jobs of a renamed flow stay visible, and go out once it has its name back', async () => {
  const erp = await serveHttp(() => {});
  const site = project(configFor(erp.url));
  site.write('orders.jsonl', '{"id":501}\n');
  await site.run('add', 'invoices', 'orders.jsonl');
  site.configure(configFor(erp.url, 'billing'));
  const { child } = await site.serve();
  const [status, jobs] = await Promise.all([site.json('status'), site.json('jobs', 'list', 'invoices')]);
  expect(status.flows.invoices).toMatchObject({ waiting: 1, isConfigured: false });
  expect(jobs.items).toMatchObject([{ key: '501', state: 'waiting' }]);
  expect(erp.requests).toEqual([]);

  site.configure(configFor(erp.url));
  child.kill('SIGHUP');
  await eventually(() => expect(erp.requests.length).toBe(1));
});

test('backup, erase and restore from the command line, with every file for its owner only', async () => {
  const erp = await serveHttp(() => ({ status: 422 }));
  const site = project(configFor(erp.url));
  const server = await site.serve();
  await post(server.listen, { id: 1, email: 'ana@example.com' });
  await post(server.listen, { id: 2, email: 'eva@example.com' });
  expect(await site.json('backup', 'monday.db')).toMatchObject({ jobs: 2 });

  const asked = await site.run('erase', '--text', 'ana@example.com');
  expect(asked).toMatchObject({ code: 2, stderr: expect.stringContaining('Erase 1 job for good') });
  expect(await site.json('erase', '--text', 'ana@example.com', '--yes')).toMatchObject({ jobs: 1, unfinished: 1 });
  const files = readdirSync(site.dir).filter((name) => name !== 'refloat.yml');
  const holding = (text: string) => files.filter((name) => readFileSync(join(site.dir, name)).includes(text));
  expect(holding('ana@example.com')).toEqual(['monday.db']);
  expect(holding('eva@example.com')).toContain('refloat.db');
  expect(files).toEqual(expect.arrayContaining(['.env', 'refloat.db-wal', 'refloat.db-shm']));
  for (const name of files) expect(statSync(join(site.dir, name)).mode & 0o777, name).toBe(0o600);
  expect(await post(server.listen, { id: 3 })).toBe(200);

  site.configure({ ...configFor(erp.url), store: 'new.db' });
  const looks = await Promise.all([
    site.run('status'),
    site.run('doctor'),
    site.run('dead', 'list', 'invoices'),
    site.run('recover', 'invoices', '--plan'),
  ]);
  expect(looks).toMatchObject(Array(4).fill({ stderr: expect.stringContaining('There is no store') }));
  const refusals = await Promise.all([site.run('backup', 'empty.db'), site.run('erase', '--key', '1', '--yes')]);
  expect(refusals).toMatchObject(Array(2).fill({ code: 2, stderr: expect.stringContaining('no store at') }));
  expect((await site.run('restore', 'mistyped.db')).stderr).toContain('There is no file');
  expect(readdirSync(site.dir).filter((name) => /^(new|empty)/.test(name))).toEqual([]);
  expect((await site.run('restore', 'monday.db')).stdout).toContain('refloat recover invoices --from');
  expect((await site.json('status')).flows.invoices).toMatchObject({ accepted: 2, holds: [{ name: 'restore' }] });
});

test.runIf(process.getuid)('a store that this user may not write is refused with the file and the remedy', async () => {
  const dir = scratchDir();
  const store = join(dir, 'refloat.db');
  await (await createRefloat({ store })).stop();
  chmodSync(dir, 0o777);
  chmodSync(store, 0o444);
  // Root may write anything, and no other user may be able to read the code, so that is loaded first.
  const script = `const { SqliteDatabase } = await import('${SOURCE}/store/sqlite/database.ts');
    if (process.getuid() === 0) process.setuid(65534);
    try { new SqliteDatabase('${store}'); } catch (error) { console.log(error.message, error.hint); }`;
  const said = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  expect(said).toMatch(/permission denied, access '.*refloat\.db' Run Refloat as the user that owns/);
});

describe('a store from a newer release is refused untouched', () => {
  test('on SQLite, also as a backup', async () => {
    const site = project(configFor('http://127.0.0.1:1'));
    await site.run('pause', 'invoices');
    await site.run('backup', 'backup.db');
    for (const [name, ...command] of [
      ['backup.db', 'restore', 'backup.db'],
      ['refloat.db', 'serve'],
    ]) {
      const path = join(site.dir, name);
      const db = new DatabaseSync(path);
      db.exec('pragma user_version = 1000');
      db.close();
      const before = readFileSync(path);
      expect(await site.json(...command)).toMatchObject({ error: { code: 'store_too_new' } });
      expect(readFileSync(path).equals(before)).toBe(true);
    }
  });

  test.skipIf(!postgresAvailable)('on PostgreSQL', async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await (await createRefloat({ store: server.url })).stop();
    await server.query('update refloat.format set format = 1000');
    await server.query('alter database postgres set default_transaction_read_only = on');
    await expect(createRefloat({ store: server.url })).rejects.toMatchObject({ code: 'store_too_new' });
  });
});
