import { describe, expect, test } from 'vitest';
import { erase } from '../../src/engine/upkeep/index.ts';
import { PermanentError, RetryAfterError, createRefloat } from '../../src/index.ts';
import { ManualClock } from '../../src/testing/index.ts';
import { THREADED, bothStores, testApp } from '../support/app.ts';
import { serveHttp } from '../support/http.ts';
import { DAY, WHO, range } from '../support/recovery.ts';

const order = (id, email = 'ana@example.com') => ({ id, email });

/** Contact, invoice, message. No destination refuses a repeat. */
function chain({ contacts = {}, invoices = {}, root = {}, crm = {} } = {}) {
  const world = { orders: [], contacts: [], invoices: [], mails: [], down: new Set(), refusing: new Set() };
  const writing = (name, more) => (payload) => {
    if (world.down.has(name)) throw new RetryAfterError('1s');
    if (world.refusing.has(name)) throw new PermanentError('Refused');
    const record = { ...payload, ...more(world[name].length + 1) };
    world[name].push(record);
    return record;
  };
  const finding = (name, field) => (key) => world[name].filter((record) => String(record[field]) === key);
  const options = {
    owner: 'Your Name',
    sources: { shop: { webhook: { provider: 'none' }, list: () => world.orders } },
    destinations: {
      crm: {
        handler: writing('contacts', (count) => ({ id: `CON${count}` })),
        idempotency: 'find',
        findFirst: true,
        find: finding('contacts', 'email'),
        ...crm,
      },
      books: {
        handler: writing('invoices', (count) => ({ number: `INV-${count}` })),
        idempotency: 'find',
        find: finding('invoices', 'order'),
      },
      mail: { handler: writing('mails', () => ({})), idempotency: 'find', find: finding('mails', 'order') },
    },
    flows: {
      notices: {
        from: 'shop',
        to: 'mail',
        key: 'body.id',
        after: 'invoices',
        transform: '{"order": body.id, "invoice": after.invoices.number}',
      },
      invoices: {
        from: 'shop',
        to: 'books',
        key: 'body.id',
        after: { contacts: 'body.email' },
        transform: '{"order": body.id, "contact": after.contacts.id}',
        ...invoices,
      },
      contacts: { from: 'shop', to: 'crm', key: 'body.email', transform: '{"email": body.email}', ...contacts },
    },
    ...root,
  };
  return Object.assign(world, { options });
}

const reasonsIn = async (app, flow) => (await app.jobs({ flow })).items.map(({ reason }) => reason);

describe.each(bothStores(THREADED))('a chain on $kind', ({ location }) => {
  async function started(changes = {}) {
    const t = chain(changes);
    const app = await testApp({ store: location(), ...t.options });
    const hook = async (orders, time = '1s') => {
      for (const each of orders) await app.post('shop', each);
      for (let turns = 0; turns < 3; turns++) await app.advance(time);
    };
    return Object.assign(t, { app, hook });
  }

  test('50 orders of one customer make one contact, and each link gets the result before it', async () => {
    const t = await started();
    await t.hook(range(50).map((id) => order(id)));
    expect(t.contacts).toEqual([{ email: 'ana@example.com', id: 'CON1' }]);
    expect(t.invoices.map(({ contact }) => contact)).toEqual(Array(50).fill('CON1'));
    const numbers = (records, field) => records.map((each) => `${each.order} ${each[field]}`).sort();
    expect(numbers(t.mails, 'invoice')).toEqual(numbers(t.invoices, 'number'));
    expect((await t.app.jobs({ flow: 'notices' })).items.map(({ attempts }) => attempts)).toEqual(Array(50).fill(1));
  });

  test('a contact that is there is found, and `result` gives it its shape', async () => {
    const t = await started({ crm: { result: '{"id": body.id & body.code}' } });
    t.contacts.push({ email: 'ana@example.com', code: 'OLD' });
    await t.hook([order(1)]);
    expect([t.contacts.length, t.invoices[0].contact]).toEqual([1, 'OLD']);
  });

  test('no message goes before its invoice, and a mail outage stalls no invoice', async () => {
    const t = await started();
    t.down.add('invoices').add('mails');
    await t.hook([order(1)], '20s');
    expect(await reasonsIn(t.app, 'notices')).toEqual(['It waits for 1 in invoices, which is not done yet.']);
    t.down.delete('invoices');
    await t.hook([order(2)], '1m');
    expect([t.invoices.length, t.mails.length]).toEqual([2, 0]);
    t.down.clear();
    await t.hook([], '1m');
    expect(t.mails).toHaveLength(2);
  });

  test('the rest wait for a dead first link past `hold`, and follow its replay', async () => {
    const t = await started();
    t.refusing.add('contacts');
    await t.hook([order(1)], '2d');
    expect(await reasonsIn(t.app, 'invoices')).toEqual([expect.stringContaining('which is a dead letter')]);
    t.refusing.clear();
    await t.app.recovery.replay({ flow: 'contacts' }, WHO);
    await t.hook([]);
    expect(t.mails).toEqual([{ order: 1, invoice: 'INV-1' }]);
  });

  test('a link that is discarded, filtered or never comes makes a letter that says so', async () => {
    const t = await started({ contacts: { filter: 'body.id != 2' } });
    t.refusing.add('contacts');
    await t.hook([order(1), order(2, 'ben@example.com')]);
    await t.app.recovery.discardLetters({ flow: 'contacts' }, { ...WHO, reason: 'A test' });
    await t.app.add('invoices', order(3, 'eva@example.com'));
    await t.hook([], '25h');
    const { items } = await t.app.recovery.letters({ flow: 'invoices' });
    expect(items.map(({ cause, reason }) => `${cause}: ${reason}`)).toEqual([
      'unmet: It runs after ana@example.com in contacts, which was discarded.',
      'unmet: It runs after ben@example.com in contacts, which was filtered out.',
      'unmet: It runs after eva@example.com in contacts, which never came.',
    ]);
  });

  test('a result that lacks all that is read of it sends nothing', async () => {
    const crm = { handler: () => ({ ok: true }), idempotency: 'key', findFirst: false, find: undefined };
    const t = await started({ crm });
    await t.hook([order(1)]);
    expect([t.invoices, await reasonsIn(t.app, 'invoices')]).toEqual([
      [],
      [expect.stringContaining('needs the result')],
    ]);
  });

  test('a link that could not be read is a dead letter to wait for', async () => {
    const t = await started();
    await t.hook([order(1, '')]);
    expect(await reasonsIn(t.app, 'notices')).toEqual([expect.stringContaining('which is a dead letter')]);
    await t.app.recovery.discardLetters({ flow: 'invoices' }, { ...WHO, reason: 'A test' });
    await t.hook([]);
    expect(await reasonsIn(t.app, 'notices')).toEqual([expect.stringContaining('which was discarded')]);
  });

  test('a resolved link has its record looked up', async () => {
    const t = await started();
    t.refusing.add('contacts');
    await t.hook([order(1)]);
    t.contacts.push({ email: 'ana@example.com', id: 'BY-HAND' });
    await t.app.recovery.resolveLetters({ flow: 'contacts' }, WHO);
    await t.hook([]);
    expect(t.invoices).toMatchObject([{ contact: 'BY-HAND' }]);
  });

  test('a result outlives its payload, and `erase` reaches it', async () => {
    const crm = { idempotency: 'key', findFirst: false, find: undefined };
    const t = await started({ crm, root: { retention: { payloads: '1d' } } });
    await t.hook([order(1)], '1d');
    expect((await t.app.jobs({ flow: 'contacts' })).items).toEqual([]);
    await t.hook([order(2)]);
    expect(t.invoices[1].contact).toBe('CON1');
    await erase(t.app.engine, { text: 'CON1' }, WHO);
    expect(await t.app.engine.store.linkStates('contacts', ['ana@example.com'])).toEqual([
      { key: 'ana@example.com', state: 'discarded' },
    ]);
  });

  test('waiting lasts through a restart, and ends if `after` is taken away', async () => {
    const t = chain();
    const clock = new ManualClock(Date.now());
    const options = { store: location(), ...t.options };
    const first = await testApp(options, { clock });
    await first.add('notices', order(1));
    await first.add('notices', order(2));
    await first.stop();
    const second = await testApp(options, { clock });
    await second.post('shop', order(1));
    for (let turns = 0; turns < 3; turns++) await second.advance('1s');
    expect(t.mails).toEqual([{ order: 1, invoice: 'INV-1' }]);
    await second.stop();
    const notices = { from: 'shop', to: 'mail', key: 'body.id' };
    const third = await testApp({ ...options, flows: { ...options.flows, notices } }, { clock });
    for (let turns = 0; turns < 3; turns++) await third.advance('5s');
    expect(t.mails).toHaveLength(2);
  });

  test('recovering the last link recovers the chain in its order', async () => {
    const t = await started();
    t.orders.push(...range(12).map((id) => order(id, `customer${id % 3}@example.com`)));
    const incident = await t.app.recovery.recover('notices', { ...WHO, from: t.app.clock.now() - DAY });
    expect([incident.stop, incident.closed]).toEqual([null, true]);
    expect([t.contacts.length, t.invoices.length, t.mails.length]).toEqual([3, 12, 12]);
  });

  test('replaying a later link first stops, and names the one to mend', async () => {
    const t = await started();
    t.orders.push(order(1));
    await t.app.recovery.reconcile('notices', WHO);
    const { stop } = await t.app.recovery.replay({ flow: 'notices' }, WHO);
    expect([stop.code, stop.advice]).toEqual(['waits-for-link', expect.stringContaining('recover invoices')]);
  });
});

test("an HTTP reply is the result, with its digits, and a handler's `job.after` gives it", async () => {
  const erp = await serveHttp(() => ({
    headers: { 'content-type': 'application/json' },
    body: '{"id":9007199254740993}',
  }));
  const got = [];
  const invoices = { to: 'erp', key: 'body.id' };
  const handler = (_, job) => void got.push(job.after(invoices).id, job.after('invoices').id);
  const app = await testApp({
    destinations: { erp: { http: { url: erp.url }, idempotency: 'key' } },
    flows: { invoices, notices: { key: 'body.id', after: 'invoices', idempotency: 'none', handler } },
  });
  await app.add('notices', { id: 1 });
  await app.add('invoices', { id: 1 });
  await expect.poll(async () => (await app.advance('1s'), got)).toEqual([9007199254740993n, 9007199254740993n]);
});

test.each([
  [
    { contacts: { after: 'notices' } },
    /wait for one another for ever: notices after invoices after contacts after notices/,
  ],
  [{ invoices: { after: 'contcts' } }, /no flow "contcts".*contacts/s],
  [{ invoices: { after: undefined } }, /does not run after "contacts"/],
  [{ invoices: { filter: 'after.contacts.id' } }, /Only `transform` sees `after`/],
  [{ crm: { find: undefined, idempotency: 'key' } }, /`findFirst` needs a way/],
])('a chain that cannot work is refused: %j', async (changes, message) => {
  await expect(createRefloat({ store: ':memory:', ...chain(changes).options })).rejects.toThrow(message);
});
