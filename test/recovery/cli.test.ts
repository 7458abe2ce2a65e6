import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/index.ts';
import { SOURCE, project } from '../support/cli.ts';
import { serveHttp } from '../support/http.ts';
import { range } from '../support/recovery.ts';

const WINDOW = ['--from', '2h', '--to', 'now'];

/** A shop whose webhooks never came, and an API that makes an invoice of every request. */
async function outage(orders) {
  const world = { invoices: [], seen: (() => {}) as (kind: string) => unknown };
  const api = await serveHttp(async ({ method, url, text }) => {
    const order = url.searchParams.get('order');
    if (method === 'POST') world.invoices.push({ order_id: JSON.parse(text).id });
    await world.seen(method === 'POST' ? 'write' : order ? 'find' : url.pathname);
    if (url.pathname === '/orders') return { body: { orders: range(orders).map((id) => ({ id })) } };
    return { body: { invoices: world.invoices.filter(({ order_id }) => !order || String(order_id) === order) } };
  });
  const listed = (path, items) => ({ http: { url: `${api.url}${path}`, items } });
  const cli = project({
    owner: 'Your Name',
    sources: { shop: { webhook: { provider: 'none' }, list: listed('/orders?from={from}&to={to}', 'orders') } },
    destinations: {
      invoicing: {
        http: { url: `${api.url}/invoices` },
        timeout: '1s',
        idempotency: 'find',
        key: 'order_id',
        find: listed('/invoices?order={key}', 'invoices'),
        list: listed('/invoices?from={from}&to={to}', 'invoices'),
      },
    },
    flows: { invoices: { from: 'shop', to: 'invoicing', key: 'body.id', retry: { backoff: ['100ms'] } } },
  });
  return Object.assign(world, {
    cli,
    invoiced: () => world.invoices.map(({ order_id }) => order_id).sort((a, b) => a - b),
  });
}

const built = (file) => JSON.stringify(pathToFileURL(join(SOURCE, file)));

/** Steps 1 to 3 call nobody, so the process kills itself: after the step's work, before that is on record. */
const dyingIn = (step) => `
  import { openConfig } from ${built('config/open.ts')};
  import { readConfig } from ${built('config/read.ts')};
  const { engine, recovery } = await openConfig(readConfig('refloat.yml'));
  const put = engine.store.putRecords.bind(engine.store);
  engine.store.putRecords = (kind, records) => {
    if (kind === 'incident' && records[0].data.steps[${step - 1}].state === 'done') process.kill(process.pid, 'SIGKILL');
    return put(kind, records);
  };
  await recovery.recover('invoices', { who: 'tester', from: Date.now() - 3_600_000 });`;

test(
  'recover, killed at each step and run again, leaves every order at the destination once',
  { timeout: 90_000 },
  async () => {
    const t = await outage(30);
    const { cli } = t;
    const args = ['recover', 'invoices', ...WINDOW, '--yes'];
    const killedIn = [];
    async function killWhen(arm) {
      const { child, exited } = cli.start(...args);
      // The request that is being answered waits, so the process is still in that step when it dies.
      const kill = () => (child.kill('SIGKILL'), exited);
      t.seen = () => {};
      arm(kill, child);
      await exited;
      await noteStep();
    }
    async function noteStep() {
      const store = await openStore({ location: join(cli.dir, 'refloat.db'), inline: true });
      const [{ data }, ...others] = await store.listRecords('incident');
      await store.close();
      expect([data.state, others]).toEqual(['open', []]);
      killedIn.push(data.steps.find(({ state }) => state !== 'done').number);
    }
    for (const step of [1, 2, 3]) {
      await once(spawn(process.execPath, ['--input-type=module', '-e', dyingIn(step)], { cwd: cli.dir }), 'close');
      await noteStep();
    }
    await killWhen((kill) => (t.seen = (kind) => kind === 'find' && kill()));
    await killWhen((kill) => (t.seen = (kind) => kind === 'write' && kill()));
    await killWhen((kill) => (t.seen = (kind) => kind === 'write' && t.invoices.length >= 20 && kill()));
    await killWhen((kill, child) => {
      let isCounting = false;
      child.stdout.on('data', (text) => (isCounting ||= String(text).includes('✓ 5')) && kill());
    });
    expect(killedIn).toEqual([1, 2, 3, 4, 5, 5, 6]);

    t.seen = () => {};
    const { code, stdout } = await cli.run(...args, '--json');
    const { closed, reports, replay } = JSON.parse(stdout);
    expect([code, closed, t.invoiced()]).toEqual([0, true, range(30)]);
    expect([replay.total, replay.delivered + replay.alreadyThere]).toEqual([30, 30]);
    expect(readFileSync(reports[0], 'utf8')).toContain('Closed on counts at the destination: 30 matched');
    expect((await cli.json('status')).flows.invoices).toMatchObject({ done: 30, dead: 0, holds: [] });
  },
);

test('reconcile, dead list and dead replay work with no server, and exit by what they found', async () => {
  const { cli, invoiced } = await outage(7);
  const found = await cli.run('reconcile', 'invoices', ...WINDOW, '--csv', 'out.csv');
  expect(found).toMatchObject({ code: 1, stdout: expect.stringContaining('Filed 7 dead letters') });
  expect(readFileSync(join(cli.dir, 'out.csv'), 'utf8')).toContain('missing,7,It never reached Refloat.');
  const [{ items }, unasked] = await Promise.all([
    cli.json('dead', 'list', 'invoices'),
    cli.run('dead', 'replay', 'invoices'),
  ]);
  expect(items).toMatchObject(range(7).map((id) => ({ key: String(id), state: 'pending' })));
  expect(unasked).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(await cli.json('dead', 'discard', 'invoices', String(items[6].id), '--reason', 'A test.')).toEqual({
    discarded: 1,
  });
  expect((await cli.run('dead', 'replay', 'invoices', '--yes')).code).toBe(0);
  expect(invoiced()).toEqual(range(6));
  const { code, stdout } = await cli.run('reconcile', 'invoices', ...WINDOW, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { complete: true, counts: { matched: 6, discarded: 1 } }]);
});

test('two exported files are compared with no config', async () => {
  const cli = project();
  cli.write('shop.csv', 'Order ID,Total\n1,10.50\n2,20.00\n3,5.00\n9007199254740993,1.00\n');
  cli.write(
    'erp.jsonl',
    ['{"order":"1","amount":10.5}', '{"order":2,"amount":21}', '{"order":9007199254740992,"amount":1}'].join('\n'),
  );
  const compare = (...flags) => cli.run('reconcile', 'shop.csv', 'erp.jsonl', ...flags);
  const key = ['--key', 'Order ID=order'];
  const [done, keyless, mistyped] = await Promise.all([
    compare(...key, '--amount', 'total=amount', '--json'),
    compare(),
    compare(...key, '--compare', 'Totl=amount'),
  ]);
  expect([done.code, JSON.parse(done.stdout)]).toMatchObject([
    1,
    {
      counts: { matched: 1, mismatched: 1, missing: 2, unexpected: 1 },
      totals: { source: '36.50', destination: '32.50', difference: '4.00' },
    },
  ]);
  expect(keyless).toMatchObject({ code: 2, stderr: expect.stringMatching(/shop\.csv, line 2[^]*Order ID, Total/) });
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "Total"') });
});

test('the demo plays the bad day, and its counts agree', { timeout: 60_000 }, async () => {
  const { code, stdout } = await project().run('demo', '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { agree: true, orders: 114, invoices: 114, missing: 0, duplicated: 0 },
  ]);
});
