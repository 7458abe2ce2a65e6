import { existsSync, readFileSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { backup, countErasable, erase, restore } from '../../src/engine/upkeep/index.ts';
import { PermanentError, createRefloat } from '../../src/index.ts';
import { bothStores, testApp } from '../support/app.ts';
import { eventually } from '../support/cli.ts';
import { scratchDir } from '../support/scratch.ts';

const who = 'Your Name';
const onDisk = (store) => (store.kind === 'sqlite' ? join(scratchDir(), 'refloat.db') : store.location());
const appAt = (store: string, options) => testApp({ store, ...options }, { now: new Date(), patienceMs: 50 });

async function restoreAt(store: string, options, file: string, move = false) {
  const app = await createRefloat({ store, log: 'silent', ...options });
  return restore(app.engine, file, { who, move }).finally(() => app.stop());
}

/** One flow to a destination that keeps a list of its effects, and that honours Idempotency-Key if it says so. */
function invoicing(idempotency: string, { canFind = idempotency === 'find' } = {}) {
  const effects: string[] = [];
  const headers = new Set<string>();
  const handler = (order, job) => {
    if (order.isBad) throw new PermanentError('No such customer');
    if (idempotency !== 'key' || !headers.has(job.idempotencyKey)) effects.push(job.key);
    headers.add(job.idempotencyKey);
  };
  const find = canFind ? (key: string) => effects.includes(key) : undefined;
  return { effects, options: { flows: { invoices: { key: 'body.id', idempotency, handler, find } } } };
}

const stores = bothStores();

describe.each(stores)('backup and restore on $kind', (store) => {
  /** Order 1 is done before the backup. Of those that wait, 2 is delivered after it and 3 never is. */
  async function loseTheStore({ options }) {
    const file = join(scratchDir(), 'backup.db');
    const old = await appAt(onDisk(store), options);
    await old.add('invoices', { id: 1 });
    await old.drain();
    await old.pause('invoices');
    await old.addMany('invoices', [{ id: 2 }, { id: 3 }]);
    await backup(old.engine, file);
    await old.cancel('invoices', 3);
    await old.resume('invoices');
    const later = await old.add('invoices', { id: 4 });
    await old.drain();
    await old.stop();
    const location = onDisk(store);
    const restored = await restoreAt(location, options, file);
    return { app: await appAt(location, options), restored, later, file, location };
  }

  test.each([
    ['find', true, ['1', '2', '4', '3'], 0],
    ['key', true, ['1', '2', '4', '3'], 0],
    ['key', false, ['1', '2', '4', '3'], 0],
    ['none', false, ['1', '2', '4'], 2],
  ])('nothing is repeated under %s (can find: %s)', async (idempotency, canFind, effects, dead) => {
    const far = invoicing(idempotency, { canFind });
    const { app, restored } = await loseTheStore(far);
    expect(restored).toMatchObject({ jobs: 3, inDoubt: 2, held: ['invoices'] });
    await app.engine.store.lift({ flow: 'invoices', name: 'person', who });
    await app.advance('1m');
    expect(await app.counts('invoices')).toMatchObject({ waiting: 2, done: 1, holds: [{ name: 'restore' }] });

    await app.resume('invoices');
    await app.advance('1m');
    expect(far.effects).toEqual(effects);
    expect(await app.counts('invoices')).toMatchObject({ waiting: 0, done: 3 - dead, dead });
  });

  test('an Idempotency-Key is trusted only for its lifetime from the backup', async () => {
    const far = invoicing('key');
    far.options.flows.invoices.keyLifetime = '1m';
    const { app } = await loseTheStore(far);
    await app.advance('2m');
    await app.resume('invoices');
    await app.drain();
    expect(await app.counts('invoices')).toMatchObject({ done: 1, dead: 2 });
  });

  test('nor is it trusted in a fresh backup of old data, such as a database restored from a dump', async () => {
    const far = invoicing('key');
    const file = join(scratchDir(), 'backup.db');
    const location = onDisk(store);
    const twoDaysAgo = new Date(Date.now() - 48 * 3_600_000);
    const old = await testApp({ store: onDisk(store), ...far.options }, { now: twoDaysAgo });
    await old.pause('invoices');
    await old.add('invoices', { id: 1 });
    await backup(old.engine, file);
    await restoreAt(location, far.options, file);
    const app = await appAt(location, far.options);
    await app.resume('invoices');
    await app.advance('1m');
    expect(far.effects).toEqual([]);
    expect(await app.counts('invoices')).toMatchObject({ dead: 1 });
  });

  test('known keys stay known, and new ids lie beyond those given out since the backup', async () => {
    const { app, later } = await loseTheStore(invoicing('find'));
    expect(await app.add('invoices', { id: 1 })).toMatchObject({ status: 'duplicate' });
    expect((await app.add('invoices', { id: 5 })).id).toBeGreaterThan(later.id + 100_000);
  });

  test('cron ticks since the backup are not run again', async () => {
    const ticks: string[] = [];
    const handler = ({ scheduledAt }) => void ticks.push(scheduledAt);
    const options = {
      flows: { report: { cron: { pattern: '* * * * *', missed: 'all' }, idempotency: 'none', handler } },
    };
    const file = join(scratchDir(), 'backup.db');
    const location = onDisk(store);
    const minute = Math.floor(Date.now() / 60_000) * 60_000;
    const old = await testApp({ store: onDisk(store), ...options }, { now: new Date(minute - 1000) });
    await old.drain();
    await backup(old.engine, file);
    await old.advance('2s');
    await old.stop();
    await restoreAt(location, options, file);
    const app = await testApp({ store: location, ...options }, { now: new Date(minute + 59_000) });
    await app.resume('report');
    await app.advance('2s');
    expect(ticks).toEqual([minute, minute + 60_000].map((tick) => new Date(tick).toISOString()));
  });

  test('a store that has to exist is never created', async () => {
    const location = onDisk(store);
    const open = () => createRefloat({ store: location }, { ifStoreMissing: 'refuse' });
    await expect(open()).rejects.toMatchObject({ code: 'no_store' });
    const told = [];
    const standIn = await createRefloat({ store: location }, { ifStoreMissing: ({ code }) => told.push(code) });
    expect([told, (await standIn.status()).flows]).toEqual([['no_store'], {}]);
    await standIn.stop();
    if (store.kind === 'sqlite') writeFileSync(location, '', { flag: 'wx' });
    await expect(open()).rejects.toMatchObject({ code: 'no_store' });
    await (await createRefloat({ store: location })).stop();
    await (await open()).stop();
  });

  test('a job that was running is free again, and its worker and leases are gone', async () => {
    const file = join(scratchDir(), 'backup.db');
    const hang = (_order, { signal }) => new Promise((_, reject) => signal.addEventListener('abort', reject));
    const options = { flows: { invoices: { key: 'body.id', idempotency: 'none', handler: hang } } };
    const old = await appAt(onDisk(store), options);
    await old.add('invoices', { id: 1 });
    await old.drain();
    await old.engine.store.takeLease('replay', 'old', 3_600_000);
    expect(await old.counts('invoices')).toMatchObject({ running: 1 });
    await backup(old.engine, file);

    const app = await createRefloat({ store: onDisk(store), ...options });
    await restore(app.engine, file, { who });
    expect(await app.status()).toMatchObject({ workers: [], flows: { invoices: { running: 0, waiting: 1 } } });
    expect(await app.job(1)).toMatchObject({ doubt: 'sent' });
    expect(await app.engine.store.takeLease('replay', 'new', 1000)).toBe(true);
    await app.stop();
  });

  test('a backup taken under load holds one moment', async () => {
    const { options } = invoicing('upsert');
    const file = join(scratchDir(), 'backup.db');
    const app = await createRefloat({ store: onDisk(store), log: 'silent', ...options });
    await app.start();
    let added = 0;
    let isLoading = true;
    const addSome = () =>
      app.addMany(
        'invoices',
        Array.from({ length: 200 }, () => ({ id: ++added })),
      );
    while (added < 6000) await addSome();
    const loading = (async () => {
      while (isLoading) await addSome();
    })();
    const { jobs } = await backup(app.engine, file).finally(() => (isLoading = false));
    await loading;
    await app.stop();

    const copy = await createRefloat({ store: onDisk(store), ...options });
    await restore(copy.engine, file, { who });
    const { accepted, waiting, done } = (await copy.status()).flows.invoices;
    await copy.stop();
    expect(jobs).toBeGreaterThanOrEqual(6000);
    expect([accepted, waiting + done]).toEqual([jobs, jobs]);
  });

  test('nothing is overwritten: no file, no store with jobs, no store in use', async () => {
    const far = invoicing('find');
    const { app, file, location } = await loseTheStore(far);
    const before = readFileSync(file);
    await expect(backup(app.engine, file)).rejects.toMatchObject({ code: 'file_exists' });
    await expect(restoreAt(location, far.options, file)).rejects.toMatchObject({ code: 'store_in_use' });
    await app.stop();
    await expect(restoreAt(location, far.options, file)).rejects.toMatchObject({ code: 'store_not_empty' });
    await expect(createRefloat({ store: file })).rejects.toThrow('is a backup');
    expect(readFileSync(file).equals(before)).toBe(true);
    expect(readdirSync(join(file, '..'))).toEqual(['backup.db']);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test('a file that is cut short, foreign or missing is refused, and the store stays empty', async () => {
    const far = invoicing('find');
    const { file } = await loseTheStore(far);
    const location = onDisk(store);
    const bad = join(scratchDir(), 'bad.db');
    await expect(restoreAt(location, far.options, bad)).rejects.toThrow('There is no file');
    expect(existsSync(bad)).toBe(false);
    for (const content of ['', 'id,total\n1,2\n'.repeat(100), readFileSync(file)]) {
      writeFileSync(bad, content);
      truncateSync(bad, Math.floor(content.length / 2));
      await expect(restoreAt(location, far.options, bad)).rejects.toMatchObject({ code: 'not_a_backup' });
    }
    expect(await restoreAt(location, far.options, file)).toMatchObject({ jobs: 3 });
  });

  test('a stopped SQLite store moves here with no doubt, and cannot be run or moved again', async () => {
    const far = invoicing('none');
    const file = join(scratchDir(), 'refloat.db');
    const old = await createRefloat({ store: file, log: 'silent', ...far.options });
    await old.start();
    await old.addMany('invoices', [{ id: 1 }, { id: 2, isBad: true }]);
    await eventually(async () => expect((await old.status()).flows.invoices).toMatchObject({ done: 1, dead: 1 }));
    await old.pause('invoices');
    await old.add('invoices', { id: 3 });
    const location = onDisk(store);
    await expect(restoreAt(location, far.options, file, true)).rejects.toMatchObject({ code: 'store_in_use' });
    await old.stop();

    expect(await restoreAt(location, far.options, file, true)).toMatchObject({ jobs: 3, inDoubt: 0, held: [] });
    const app = await appAt(location, far.options);
    await app.resume('invoices');
    expect(await app.addMany('invoices', [{ id: 1 }, { id: 4 }])).toMatchObject([{ id: 1 }, { status: 'added' }]);
    await app.drain();
    expect(far.effects).toEqual(['1', '3', '4']);
    expect(await app.counts('invoices')).toMatchObject({ done: 3, dead: 1, duplicates: 1, accepted: 5 });
    await expect(createRefloat({ store: file })).rejects.toThrow('has been moved');
    await expect(restoreAt(onDisk(store), far.options, file, true)).rejects.toThrow('is a backup');
  });
});

describe.each(stores)('erase on $kind', (store) => {
  const ANA = 'ana.peña@example.com';

  async function shopApp() {
    const location = onDisk(store);
    const sent: string[] = [];
    const handler = async ({ does }, job) => {
      if (does === 'step') await job.step('customer', () => ({ email: ANA }));
      if (does === 'fail') throw new PermanentError(`No account for ${ANA}`);
      if (does === 'hang') await new Promise((_, reject) => job.signal.addEventListener('abort', reject));
      sent.push(job.key);
    };
    const flow = { from: 'shop', key: 'body.id', idempotency: 'upsert', handler };
    const app = await appAt(location, {
      sources: { shop: { webhook: { provider: 'none' } } },
      flows: {
        invoices: { ...flow, order: 'body.group ? body.group : body.id' },
        receipts: { ...flow, filter: 'body.isPaid' },
      },
    });
    return { app, sent, location };
  }

  test('text is found wherever and however it is stored, and its bytes leave the file', async () => {
    const { app, location } = await shopApp();
    await app.post('shop', { id: 1, email: ANA, isPaid: true, padding: 'x'.repeat(50_000), again: ANA });
    await app.post('shop', '{"id":2,"note":"Write to\\nANA.PE\\u00d1A@example.com."}');
    await app.post('shop', `id=3&email=${encodeURIComponent(ANA)}`, {
      'content-type': 'application/x-www-form-urlencoded',
    });
    await app.post('shop', gzipSync(JSON.stringify({ id: 4, email: ANA })), { 'content-encoding': 'gzip' });
    await app.addMany('invoices', [
      { id: 5, does: 'step' },
      { id: 6, does: 'fail' },
      { id: 7, does: 'other' },
    ]);
    await app.add('invoices', { id: 7, email: ANA.normalize('NFD') });
    const others = await app.addMany('invoices', [
      { id: 8, email: `di${ANA}` },
      { id: 9, email: `eva.${ANA}` },
      { id: 10, email: `${ANA}.py` },
    ]);
    await app.drain();

    const expected = { jobs: 11, unfinished: 1, flows: { invoices: { jobs: 7 }, receipts: { jobs: 4 } } };
    expect(await countErasable(app.engine, { text: ANA })).toMatchObject(expected);
    expect(await erase(app.engine, { text: ANA }, { who })).toMatchObject(expected);
    expect(await countErasable(app.engine, { text: ANA })).toMatchObject({ jobs: 0 });
    for (const { id } of others) expect((await app.job(id)).body).toContain(ANA);
    expect(await app.counts('invoices')).toMatchObject({
      accepted: 11,
      done: 9,
      dead: 1,
      duplicates: 1,
      openLetters: 0,
      conflicts: 0,
    });
    expect(await app.add('invoices', { id: 1, email: ANA })).toMatchObject({ status: 'duplicate' });

    await erase(app.engine, { keys: [8, 9, '10'] }, { who });
    const copy = join(scratchDir(), 'backup.db');
    await backup(app.engine, copy);
    for (const file of store.kind === 'sqlite' ? [copy, location, `${location}-wal`] : [copy]) {
      expect(readFileSync(file).includes('@example.com'), file).toBe(false);
    }
  });

  test('jobs that wait, run or block their group are discarded, and the rest go on', async () => {
    const { app, sent } = await shopApp();
    await app.addMany('invoices', [
      { id: 1, group: 'a', does: 'fail' },
      { id: 2, group: 'a' },
      { id: 3, group: 'a' },
      { id: 4, group: 'b', does: 'hang' },
      { id: 5, group: 'b' },
    ]);
    await app.add('receipts', { id: 1, isPaid: true }, { delay: '1h' });
    await app.drain();
    const query = { keys: [1, 2, 4], flow: 'invoices' };
    expect(await erase(app.engine, query, { who })).toMatchObject({ jobs: 3, unfinished: 3 });
    await app.advance('2m');
    expect(sent.sort()).toEqual(['3', '5']);
    expect(await app.counts('invoices')).toMatchObject({ accepted: 5, done: 2, dead: 3, openLetters: 0, running: 0 });
    expect(await app.counts('receipts')).toMatchObject({ waiting: 1 });
    expect(await app.job(1)).toMatchObject({ key: '1', body: null, kept: 'erased', letter: 'discarded', tries: [] });
  });

  test('a reconciliation forgets the values that it compared', async () => {
    const records = (total: number) => [
      { id: 1, name: `Ana ${total}` },
      { id: 2, name: `Eva ${total}` },
    ];
    const app = await appAt(onDisk(store), {
      sources: { shop: { list: () => records(10) } },
      destinations: { erp: { idempotency: 'upsert', handler() {}, key: 'id', list: () => records(11) } },
      flows: { invoices: { from: 'shop', to: 'erp', key: 'body.id', reconcile: { compare: ['name'] } } },
    });
    const run = await app.recovery.reconcile('invoices', { who });
    const shown = async () => JSON.stringify(await app.recovery.differences(run.id));
    expect(await shown()).toMatch(/ana 10.*eva 10/i);
    await erase(app.engine, { keys: [1] }, { who });
    expect(await shown()).not.toMatch(/ana 1/i);
    expect(await shown()).toMatch(/eva 10/i);
    await erase(app.engine, { text: 'Eva' }, { who });
    expect(await shown()).not.toMatch(/eva 1/i);
  });

  test("a key that means different things in different flows needs its flow's name", async () => {
    const flow = { key: 'body.id', idempotency: 'upsert', handler() {} };
    const app = await appAt(onDisk(store), { flows: { orders: flow, customers: flow } });
    await app.add('orders', { id: 501, name: 'Ana' });
    const { id } = await app.add('customers', { id: 501, name: 'Eva' });
    await expect(erase(app.engine, { keys: [501] }, { who })).rejects.toMatchObject({ code: 'ambiguous_key' });
    expect(await erase(app.engine, { keys: [501], flow: 'orders' }, { who })).toMatchObject({ jobs: 1 });
    expect((await app.job(id)).body).toContain('Eva');

    const { app: shop } = await shopApp();
    await shop.post('shop', { id: 1, isPaid: true });
    expect(await erase(shop.engine, { keys: [1] }, { who })).toMatchObject({ jobs: 2 });
  });

  test('text is found in JSON that is inside a JSON string', async () => {
    const { app } = await shopApp();
    await app.add('invoices', { id: 1, message: '{"email":"ana.pe\\u00f1a@example.com"}' });
    await app.add('invoices', { id: 2, message: JSON.stringify({ note: `Write to\n${ANA}` }) });
    expect(await countErasable(app.engine, { text: ANA })).toMatchObject({ jobs: 2 });
  });

  test('a snapshot in use is reported and left whole, and one that left the config is erased, then dropped', async () => {
    const location = onDisk(store);
    const rows = [
      { id: 1, text: ANA },
      { id: 2, text: 'Eva' },
    ];
    const lookups = { customers: { preload: { read: () => rows, key: 'id' } } };
    const kept = async (app) => (await app.engine.store.listRecords('snapshot:customers')).map(({ data }) => data);
    const app = await appAt(location, { lookups });
    await app.drain();
    expect(await erase(app.engine, { text: ANA }, { who })).toMatchObject({ leftInLookups: { customers: 1 } });
    expect(await kept(app)).toEqual(rows);
    await app.stop();

    const afterDays = async (days: number) => {
      const later = await testApp({ store: location }, { now: new Date(Date.now() + days * 86_400_000) });
      await later.drain();
      return later;
    };
    const without = await afterDays(6);
    expect((await erase(without.engine, { text: ANA }, { who })).leftInLookups).toEqual({});
    expect(await kept(without)).toEqual([rows[1]]);
    expect(await kept(await afterDays(8))).toEqual([]);
  });

  test('it must be told what to erase', async () => {
    const { app } = await shopApp();
    for (const query of [{}, { keys: [' '] }, { text: ' a ' }]) {
      await expect(erase(app.engine, query, { who })).rejects.toMatchObject({ code: 'nothing_chosen' });
    }
  });
});
