import { describe, expect, test } from 'vitest';
import { bothStores, testApp } from '../support/app.ts';
import { freePort, serveHttp } from '../support/http.ts';

const orders = (count, from = 1) => Array.from({ length: count }, (_, at) => ({ id: from + at }));
const idOf = (seen) => JSON.parse(seen.text).id;

describe.each(bothStores())('delivery on $kind', ({ location }) => {
  /** `answer` sees the POSTs. Look-ups are answered from `invoices`, unless `lookUp` is set. */
  async function deliveringTo(answer, destination = {}, flow = {}) {
    const erp = { invoices: [], posts: [], lookUp: undefined };
    const server = await serveHttp((seen) => {
      if (seen.method === 'GET')
        return (
          erp.lookUp?.() ?? {
            body: erp.invoices.filter((id) => `${id}` === seen.url.searchParams.get('id')).map((id) => ({ id })),
          }
        );
      erp.posts.push({ id: idOf(seen), at: app.clock.elapsed(), key: seen.headers['idempotency-key'] });
      return answer(seen, erp);
    });
    const { connector = 'http', canFind, ...settings } = destination;
    const find = canFind && { key: 'id', find: { http: { url: `${server.url}?id={key}` } } };
    const app = await testApp(
      {
        store: location(),
        destinations: {
          erp: { [connector]: { url: `${server.url}/webhook/x` }, idempotency: 'key', ...find, ...settings },
        },
        flows: { orders: { to: 'erp', key: 'body.id', ...flow } },
      },
      { patienceMs: 400 },
    );
    const letters = async () => (await app.jobs({ flow: 'orders', letter: 'pending', limit: 1000 })).items;
    return { app, erp, letters, counts: () => app.counts('orders'), add: (list) => app.addMany('orders', list) };
  }
  const save = (seen, erp) => void erp.invoices.push(idOf(seen));

  test('saved but never answered: it waits one more timeout, is looked up, and is not sent again', async () => {
    const { app, erp, add, counts } = await deliveringTo((seen, erp) => (save(seen, erp), 'hang'), {
      idempotency: 'find',
      canFind: true,
    });
    await add(orders(1));
    await app.advance('59s');
    expect(await counts()).toMatchObject({ waiting: 1 });
    await app.advance('2s');
    expect(erp.invoices).toEqual([1]);
    expect((await app.job(1)).tries.map(({ outcome }) => outcome)).toEqual(['doubt', 'found']);
  });

  test('a failed look-up waits and spends nothing; an absent record is sent again', async () => {
    const { app, erp, add, counts } = await deliveringTo(
      (seen, erp) => (erp.posts.length === 1 ? { status: 500 } : save(seen, erp)),
      { idempotency: 'find', canFind: true },
      { retry: { attempts: 2 } },
    );
    await add(orders(1));
    for (const failure of [{ status: 404 }, { body: [{ id: 99 }] }, { body: '<html>' }]) {
      erp.lookUp = () => failure;
      await app.advance('3m');
      expect([erp.posts.length, (await counts()).waiting]).toEqual([1, 1]);
    }
    erp.lookUp = undefined;
    await app.advance('2m');
    expect(erp.invoices).toEqual([1]);
  });

  test('under `none` a job in doubt is never sent again unasked', async () => {
    const { app, erp, add, letters } = await deliveringTo(() => ({ status: 502 }), { idempotency: 'none' });
    await add(orders(1));
    await app.advance('1h');
    expect(await letters()).toMatchObject([{ cause: 'in-doubt', doubt: 'sent' }]);
    expect(await app.engine.store.revive({ ids: [1], who: 'test' })).toMatchObject({ revived: [], inDoubt: [1] });
    expect(erp.posts).toHaveLength(1);
  });

  test('the Idempotency-Key stays the same, and is not trusted past its lifetime', async () => {
    const { app, erp, add, letters } = await deliveringTo(
      () => ({ status: 500 }),
      { keyLifetime: '1h' },
      { retry: { backoff: ['1m', '2h'] } },
    );
    await add(orders(1));
    await app.advance('5h');
    expect(erp.posts.map(({ key }) => key)).toEqual([erp.posts[0].key, erp.posts[0].key]);
    expect(await letters()).toMatchObject([{ cause: 'in-doubt', reason: expect.stringContaining('expired') }]);
  });

  test("refusals do not use up the key's lifetime", async () => {
    const statuses = [503, 500, 200];
    const { app, add, counts } = await deliveringTo(
      () => ({ status: statuses.shift() }),
      {},
      { retry: { backoff: ['25h', '1m'] } },
    );
    await add(orders(1)).then(() => app.advance('26h'));
    expect(await counts()).toMatchObject({ done: 1 });
  });

  test('doubt lasts through a later refusal', async () => {
    const { app, add, letters } = await deliveringTo((_, erp) => ({ status: erp.posts.length === 1 ? 500 : 422 }));
    await add(orders(1));
    await app.advance('1m');
    expect(await letters()).toMatchObject([{ cause: 'invalid', doubt: 'sent', attempts: 2 }]);
  });

  test.each([
    [400, 'invalid'],
    [422, 'invalid'],
    [401, 'misconfigured'],
    [301, 'misconfigured'],
  ])('%i is a dead letter at once', async (status, cause) => {
    const { app, erp, add, letters } = await deliveringTo(() => ({ status }));
    await add(orders(1));
    await app.advance('1h');
    expect([erp.posts.length, await letters()]).toMatchObject([1, [{ cause, doubt: null }]]);
  });

  test('under `none`, a 303 may mean that it was handled, so no probe sends that job again', async () => {
    const { app, erp, add, letters } = await deliveringTo(() => ({ status: 303 }), {
      idempotency: 'none',
      concurrency: 1,
    });
    await add(orders(10));
    await app.advance('30m');
    expect(erp.posts.map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await letters()).toMatchObject(Array(6).fill({ cause: 'misconfigured', doubt: 'sent' }));
  });

  test('a secret that is echoed across the cut of a long reason is not kept in part', async () => {
    const server = await serveHttp((seen) => ({
      status: 400,
      body: `${'no '.repeat(93)}${seen.headers.authorization}`,
    }));
    const erp = { http: { url: server.url, auth: { bearer: 'topsecret0123456789abcdef' } }, idempotency: 'key' };
    const app = await testApp({
      store: location(),
      destinations: { erp },
      flows: { orders: { to: 'erp', key: 'body.id' } },
    });
    await app.add('orders', { id: 1 }).then(app.drain);
    expect(JSON.stringify(await app.job(1))).toMatch(/^(?!.*topsecret).*"state":"dead"/);
  });

  test('waits double from 10 s, and five attempts end in a dead letter', async () => {
    const { app, erp, add, letters } = await deliveringTo(() => ({ status: 500 }));
    await add(orders(1));
    await app.advance('1h');
    expect(erp.posts.map(({ at }) => at / 1000)).toEqual([0, 10, 30, 70, 150]);
    expect(await letters()).toMatchObject([{ cause: 'exhausted', attempts: 5 }]);
  });

  test.each([
    [503, 60],
    [429, 24 * 60],
  ])('Retry-After with a %i slows the whole destination, for %i minutes at most', async (status, minutes) => {
    const { app, erp, add } = await deliveringTo((_, erp) =>
      erp.posts.length === 1 ? { status, headers: { 'retry-after': '999999' } } : {},
    );
    await add(orders(1));
    await app.advance('1m');
    await add(orders(1, 2));
    await app.advance('25h');
    expect(erp.posts.map(({ at }) => at / 60_000)).toEqual([0, minutes, minutes]);
  });

  test.each([
    [1, 5],
    [1, 1],
    [500, 2],
  ])(
    'n8n "not registered" for ten minutes holds %i job(s) with %i attempt(s), then drains',
    async (count, attempts) => {
      const notRegistered = {
        status: 404,
        body: { code: 404, message: 'The requested webhook "POST x" is not registered.' },
      };
      let isUp = false;
      const { app, erp, add, counts } = await deliveringTo(
        (seen, erp) => (isUp ? save(seen, erp) : notRegistered),
        { connector: 'n8n', idempotency: 'none' },
        { retry: { attempts } },
      );
      await add(orders(count));
      await app.advance('10m');
      expect(await counts()).toMatchObject({ waiting: count, dead: 0, holds: [{ name: 'breaker' }] });
      expect(erp.posts.length).toBeLessThan(40);
      isUp = true;
      await app.advance('61s');
      expect(await counts()).toMatchObject({ done: count, holds: [] });
      expect(erp.invoices).toHaveLength(count);
    },
  );

  test("n8n's 200 while it starts up is retried", async () => {
    const starting = { body: 'n8n is starting up. Please wait', headers: { 'content-type': 'text/html' } };
    const { app, erp, add } = await deliveringTo((seen, erp) => (erp.posts.length === 1 ? starting : save(seen, erp)), {
      connector: 'n8n',
      idempotency: 'none',
    });
    await add(orders(1));
    await app.advance('11s');
    expect(erp.invoices).toEqual([1]);
  });

  test('a refused connection is no doubt, even under `none`', async () => {
    const port = await freePort();
    const app = await testApp({
      store: location(),
      destinations: { erp: { http: { url: `http://127.0.0.1:${port}` }, idempotency: 'none' } },
      flows: { orders: { to: 'erp', key: 'body.id' } },
    });
    await app.add('orders', { id: 1 });
    await app.advance('10m');
    const erp = await serveHttp(() => {}, port);
    await app.advance('61s');
    expect([erp.requests.length, (await app.counts('orders')).done]).toEqual([1, 1]);
  });

  test('a destination that never answers times out, and takes no slots from another', async () => {
    const silent = await serveHttp(() => 'hang');
    const quick = await serveHttp(() => {});
    const to = ({ url }) => ({ http: { url }, idempotency: 'key', concurrency: 2 });
    const app = await testApp(
      {
        store: location(),
        destinations: { silent: to(silent), quick: to(quick) },
        flows: { a: { to: 'silent', key: 'body.id' }, b: { to: 'quick', key: 'body.id' } },
      },
      { patienceMs: 400 },
    );
    await Promise.all([app.addMany('a', orders(50)), app.addMany('b', orders(50))]);
    await app.drain();
    expect([(await app.counts('b')).done, silent.requests.length]).toEqual([50, 2]);
    await app.advance('30s');
    expect((await app.job(1)).tries).toMatchObject([
      { outcome: 'doubt', reason: expect.stringContaining('Timed out after 30s') },
    ]);
  });

  test('60 jobs at 2 a second: never more in any second, and no dead letter', async () => {
    const { app, erp, add, counts } = await deliveringTo(() => {}, { rateLimit: '2/s' }, { retry: { attempts: 3 } });
    await add(orders(60));
    await app.advance('35s');
    expect(await counts()).toMatchObject({ done: 60 });
    expect(erp.posts.filter(({ at }, index) => index >= 2 && at - erp.posts[index - 2].at <= 1000)).toEqual([]);
  });

  test("60 jobs against the destination's own limit of 2 a second: no dead letter", async () => {
    const perSecond = {};
    const limited = (_, erp) => {
      const second = Math.floor(erp.posts.at(-1).at / 1000);
      return (perSecond[second] = (perSecond[second] ?? 0) + 1) > 2 ? { status: 429 } : {};
    };
    const { app, add, counts } = await deliveringTo(limited, {}, { retry: { attempts: 3 } });
    await add(orders(60));
    await app.advance('5m');
    expect(await counts()).toMatchObject({ done: 60, dead: 0 });
  });

  test('one job that always gets 503 among good ones uses up its attempts', async () => {
    const { app, add, letters } = await deliveringTo(
      (seen) => (idOf(seen) === 1 ? { status: 503 } : {}),
      {},
      { retry: { attempts: 3, backoff: ['10s'] } },
    );
    for (let id = 1; id < 10; id++) await add(orders(1, id)).then(() => app.advance('4s'));
    expect(await letters()).toMatchObject([{ key: '1', cause: 'exhausted', attempts: 3 }]);
  });

  test('an expired token with 5,000 jobs waiting costs a few dead letters and no attempts', async () => {
    const { app, erp, add, counts } = await deliveringTo(() => ({ status: 401 }), {}, { retry: { attempts: 1 } });
    await add(orders(5000));
    await app.advance('20m');
    expect(await counts()).toMatchObject({ dead: 4, waiting: 4996, holds: [{ name: 'breaker' }] });
    expect(erp.posts.length).toBeLessThan(50);
  });

  test('under `none`, a probe that ends in doubt stops the probing until a person resumes', async () => {
    let status = 503;
    const { app, add, counts } = await deliveringTo(() => ({ status }), { idempotency: 'none' });
    await add(orders(10));
    await app.drain();
    status = 500;
    await app.advance('1h');
    status = 200;
    await app.advance('1h');
    expect(await counts()).toMatchObject({ dead: 1, waiting: 9 });
    expect(await app.resume('orders')).toMatchObject({ isProbing: true });
    await app.advance('1s');
    expect(await counts()).toMatchObject({ dead: 1, done: 9 });
  });

  test('after `hold`, held jobs become dead letters; `hold: 0` turns the breaker off', async () => {
    const held = await deliveringTo(() => ({ status: 503 }), { hold: '10m' });
    await held.add(orders(4));
    await held.app.advance('9m');
    expect(await held.letters()).toEqual([]);
    await held.app.advance('2m');
    expect((await held.letters()).map(({ cause }) => cause)).toEqual(Array(4).fill('held'));

    const off = await deliveringTo(() => ({ status: 503 }), { hold: 0 }, { retry: { attempts: 2 } });
    await off.add(orders(4));
    await off.app.advance('1m');
    expect([off.erp.posts.length, (await off.letters()).length]).toEqual([8, 4]);
  });

  test('holds are named, stop delivery and not intake', async () => {
    const { app, erp, add } = await deliveringTo(() => {});
    await app.pause('orders');
    await app.engine.store.hold({ flow: 'orders', name: 'guard', who: 'guard', reason: null });
    expect((await add(orders(3))).map(({ isNew }) => isNew)).toEqual([true, true, true]);
    expect(await app.resume('orders')).toMatchObject({ lifted: ['person'], remaining: ['guard'] });
    await app.advance('1m');
    expect(erp.posts).toEqual([]);
    await app.engine.store.lift({ flow: 'orders', name: 'guard', who: 'guard' });
    await app.advance('1s');
    expect(erp.posts).toHaveLength(3);
  });

  test('nothing that a destination says keeps the outcome from being saved, and its echo of a secret is hidden', async () => {
    const noise = (seen) =>
      Buffer.concat([Buffer.from(`\0${seen.headers.authorization}`), Buffer.alloc(8_000_000, 0xed)]);
    const server = await serveHttp((seen) => ({
      status: 400,
      body: noise(seen),
      headers: { 'server-timing': `${'a'.repeat(5000)};dur=1e999` },
    }));
    const erp = { http: { url: server.url, auth: { bearer: 'topsecret99' } }, idempotency: 'key' };
    const app = await testApp({
      store: location(),
      destinations: { erp },
      flows: { orders: { to: 'erp', key: 'body.id' } },
    });
    await app.add('orders', { id: 1 });
    await app.drain();
    const job = JSON.stringify(await app.job(1));
    expect(job).toMatch(/"state":"dead".*\[secret\]/);
    expect([job.includes('topsecret99'), job.length < 20_000]).toEqual([false, true]);
  });

  test('a callback ends an accepted job, even before the reply; a missed deadline is doubt', async () => {
    const urls = {};
    const callBack = (id, report) =>
      app.hooks.fetch(new Request(urls[id], { method: 'POST', body: JSON.stringify(report) }));
    const accept = async (seen) => {
      urls[idOf(seen)] = seen.headers['refloat-callback'];
      if (idOf(seen) === 4) await callBack(4, { status: 'done' });
      return { status: 202 };
    };
    const { app, erp, add, counts, letters } = await deliveringTo(accept, {
      idempotency: 'none',
      callback: true,
      deadline: '10m',
    });
    await add(orders(4));
    await app.advance('9m');
    expect(await counts()).toMatchObject({ awaiting: 3, done: 1 });
    urls.forged = urls[1].replace('/callbacks/1.', '/callbacks/3.');
    expect((await callBack('forged', { status: 'done' })).status).toBe(404);
    expect((await callBack(1, { status: 'finished' })).status).toBe(400);
    await callBack(1, { status: 'done' });
    await callBack(2, { status: 'failed', reason: 'No VAT number' });
    await app.advance('2m');
    expect(await letters()).toMatchObject([
      { key: '3', cause: 'in-doubt' },
      { key: '2', reason: expect.stringContaining('No VAT number') },
    ]);
    await callBack(3, { status: 'done' });
    expect([await counts(), erp.posts.length]).toMatchObject([{ done: 3, dead: 1 }, 4]);
  });
});
