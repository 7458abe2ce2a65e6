import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { PermanentError, RetryAfterError, flow } from '../../src/index.ts';
import { THREADED, bothStores, testApp } from '../support/app.ts';

function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}
const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

describe.each(bothStores(THREADED))('the queue on $kind', ({ location }) => {
  /** `runs` lists the payloads in the order in which the handler was called. */
  async function queue(options = {}, test = {}) {
    const runs = [];
    const { handler = () => {}, store = location(), ...rest } = options;
    const work = rest.batchHandler ? {} : { handler: (payload, job) => (runs.push(payload), handler(payload, job)) };
    const app = await testApp(
      { store, flows: { q: flow({ key: (payload) => payload.id, idempotency: 'upsert', ...work, ...rest }) } },
      { patienceMs: 150, ...test },
    );
    return { app, runs, add: (payload, more) => app.add('q', payload, more), counts: () => app.counts('q') };
  }

  test('add and addMany say which were new, and a bad payload adds nothing', async () => {
    const { app, add, counts } = await queue();
    expect(await add({ id: 1 })).toEqual({ id: 1, key: '1', status: 'added', isNew: true });
    const added = await app.addMany('q', [{ id: 1 }, { id: 2 }, { id: 2 }, { id: 2, more: 1 }]);
    expect(added.map(({ status }) => status)).toEqual(['duplicate', 'added', 'duplicate', 'conflict']);
    await expect(app.addMany('q', [{ id: 3 }, {}])).rejects.toThrow(/Payload 1: No key/);
    await expect(app.add('qq', {})).rejects.toMatchObject({ code: 'unknown_flow', hint: 'Did you mean "q"?' });
    expect(await counts()).toMatchObject({ accepted: 5, duplicates: 3 });
  });

  test.each([
    ['Zod', z.object({ id: z.number(), name: z.string().trim() })],
    ['Valibot', v.object({ id: v.number(), name: v.pipe(v.string(), v.trim()) })],
  ])('a %s schema refuses at add, and shapes what the handler gets', async (_, schema) => {
    const { app, add, runs } = await queue({ schema });
    await expect(add({ id: 1, name: 5 })).rejects.toThrow(/name: /);
    await add({ id: 1, name: ' Mug ' });
    await app.drain();
    expect(runs).toEqual([{ id: 1, name: 'Mug' }]);
  });

  test('a handler fails as permanent, as "retry after", or in doubt', async () => {
    const handler = ({ id }, { attempt }) => {
      if (id === 'bad') throw new PermanentError('No VAT number');
      if (id === 'busy' && attempt === 1) throw new RetryAfterError('7m');
      if (id === 'broken') throw null;
    };
    const { app, add, counts } = await queue({ handler, idempotency: 'none' });
    for (const id of ['bad', 'broken', 'busy']) await add({ id }).then(app.drain);
    await app.advance('419s');
    expect((await app.jobs({ flow: 'q' })).items).toMatchObject([
      { state: 'waiting' },
      { cause: 'in-doubt' },
      { cause: 'invalid', reason: 'No VAT number' },
    ]);
    await app.advance('1s');
    expect(await counts()).toMatchObject({ done: 1 });
  });

  test('a Date passes a filter, and a transform that hangs gives its slot back', async () => {
    const transform = (payload) => (payload.id === 1 ? new Promise(() => {}) : payload.id);
    const { app, runs } = await queue({ concurrency: 1, filter: ({ paidAt }) => paidAt, transform });
    await app.addMany(
      'q',
      [1, 2].map((id) => ({ id, paidAt: new Date() })),
    );
    await app.advance('31s');
    expect(runs).toEqual([2]);
  });

  test('priorities, delays and cancel', async () => {
    const { app, add, runs } = await queue({ concurrency: 1 });
    await app.pause('q');
    await add({ id: 'plain' });
    await add({ id: 'low' }, { priority: -1 });
    await add({ id: 'urgent' }, { priority: 5 });
    await add({ id: 'later' }, { delay: '1h', priority: 9 });
    await add({ id: 'unwanted' }, { at: new Date('2027-01-04T10:30:00Z') });
    await app.resume('q');
    await app.advance('10m');
    expect([await app.cancel('q', 'unwanted'), await app.cancel('q', 'plain')]).toEqual([true, false]);
    await app.advance('1h');
    expect((await add({ id: 'unwanted' })).isNew).toBe(true);
    await app.drain();
    expect(runs.map(({ id }) => id)).toEqual(['urgent', 'plain', 'low', 'later', 'unwanted']);
  });

  test('while fresh jobs wait, retries get half the slots at most', async () => {
    const running = [];
    const handler = ({ id }, job) => {
      if (id < 0 && job.attempt === 1) throw new Error('once');
      running.push(id);
      return untilAborted(job.signal);
    };
    const { app } = await queue({ handler, concurrency: 4, hold: 0 });
    await app.addMany(
      'q',
      [-1, -2, -3, -4].map((id) => ({ id })),
    );
    await app.drain();
    await app.pause('q');
    await app.addMany(
      'q',
      [1, 2, 3, 4].map((id) => ({ id })),
    );
    await app.advance('15s');
    await app.resume('q');
    await app.drain();
    expect(running.toSorted()).toEqual([-1, -2, 1, 2]);
  });

  test.each([1, 4])('under a rate limit and concurrency %i, retries and fresh jobs take turns', async (concurrency) => {
    const sent = [];
    const handler = ({ id }, job) => {
      if (id < 0 && job.attempt === 1) throw new Error('once');
      sent.push(id);
    };
    const { app } = await queue({ handler, concurrency, hold: 0, rateLimit: '10/s', retry: { backoff: ['5s'] } });
    const orders = (sign) => Array.from({ length: 30 }, (_, at) => ({ id: sign * (at + 1) }));
    await app.addMany('q', orders(-1));
    await app.advance('3700ms');
    await app.pause('q');
    await app.addMany('q', orders(1));
    await app.advance('7s');
    sent.length = 0;
    await app.resume('q');
    await app.advance('3s');
    expect(sent.slice(0, 20).map(Math.sign)).toEqual(Array(10).fill([-1, 1]).flat());
  });

  test.each(['10/s', '10000/s'])('at %s, a flow with retries does not starve its neighbour', async (rateLimit) => {
    const sent = [];
    const handler = ({ kind }, job) => {
      if (kind === 'retry' && job.attempt === 1) throw new Error('once');
      sent.push(kind);
    };
    const toShared = { to: 'shared', key: 'body.id', retry: { backoff: ['20s'] } };
    const app = await testApp(
      {
        store: location(),
        destinations: { shared: { handler, concurrency: 1, idempotency: 'upsert', hold: 0, rateLimit } },
        flows: { a: toShared, b: toShared },
      },
      { patienceMs: 150 },
    );
    const jobs = (kind) => Array.from({ length: 20 }, (_, at) => ({ id: kind + at, kind }));
    await app.addMany('a', jobs('retry'));
    await app.advance('3s');
    for (const name of ['a', 'b']) {
      await app.pause(name);
      await app.addMany(name, jobs(name));
    }
    await app.advance('30s');
    await Promise.all([app.resume('a'), app.resume('b')]);
    await app.advance('3s');
    expect(new Set(sent.slice(0, 16))).toEqual(new Set(['retry', 'a', 'b']));
  });

  test('a search cannot spell out a secret in a reason that was stored before it was known', async () => {
    const { app, add } = await queue({ handler: () => Promise.reject(new PermanentError('Refused hunter2 today')) });
    await add({ id: 1, note: 'not unter way' });
    await app.advance('1s');
    const count = (text) => app.engine.store.countJobs({ flow: 'q', state: 'dead', text, secrets: ['hunter2'] });
    expect(await Promise.all(['Refused h', '2 today', 'REFUSED ', 'unter'].map(count))).toEqual([0, 0, 1, 1]);
  });

  test('a job that takes several times the lease runs once', async () => {
    const end = gate();
    const store = location();
    const { app, add, runs, counts } = await queue({ store, handler: () => end, timeout: '10m' });
    await add({ id: 1 }).then(app.drain);
    const rival = await queue({ store, timeout: '10m' }, { clock: app.clock });
    for (let second = 0; second < 40; second += 2) await app.advance('2s').then(rival.app.drain);
    end.open();
    await app.drain();
    expect([runs.length, rival.runs.length, (await counts()).done]).toEqual([1, 0, 1]);
  });

  test('a handler that returns because it was aborted is not done', async () => {
    const { app, add } = await queue({
      handler: (_, job) => untilAborted(job.signal).catch(() => {}),
      idempotency: 'none',
    });
    await add({ id: 1 }).then(() => app.advance('31s'));
    expect(await app.job(1)).toMatchObject({ cause: 'in-doubt' });
  });

  test('a handler that ignores its signal is a dead letter, and is never run beside itself', async () => {
    const end = gate();
    const { app, add, runs } = await queue({ handler: () => end });
    const replay = () => app.engine.store.revive({ ids: [1], who: 'test' }).then(() => app.advance('1m'));
    await add({ id: 1 });
    await app.advance('5m');
    await replay();
    expect([runs.length, await app.job(1)]).toMatchObject([1, { cause: 'stuck', letter: 'pending' }]);
    end.open();
    await replay();
    expect([runs.length, (await app.job(1)).state]).toEqual([2, 'done']);
  });

  describe('latest', () => {
    test('an older version is superseded, and a replay cannot bring it back', async () => {
      const handler = ({ at }) => (at.includes('09:') ? Promise.reject(new PermanentError('no')) : undefined);
      const { app, add, runs, counts } = await queue({ handler, mode: 'latest', version: 'body.at' });
      for (const time of ['09:00:00Z', '10:05:00Z', '11:00:00+01:00'])
        await add({ id: 1, at: `2027-01-04T${time}` }).then(app.drain);
      expect((await app.engine.store.revive({ ids: [1, 3], who: 'test' })).revived).toEqual([]);
      expect(runs.map(({ at }) => at.slice(11, 16))).toEqual(['09:00', '10:05']);
      expect(await counts()).toMatchObject({ done: 1, superseded: 2, dead: 0 });
    });

    test('8 and 7 arrive while 9 is being sent: one more run, with 7', async () => {
      const end = gate();
      const { app, add, runs } = await queue({ handler: () => end, mode: 'latest' });
      for (const stock of [9, 8, 7]) await add({ id: 1, stock }).then(app.drain);
      expect(runs).toHaveLength(1);
      end.open();
      await app.drain();
      expect(runs.map(({ stock }) => stock)).toEqual([9, 7]);
    });

    test('after a timeout the newer version waits one more, and the old one is not retried', async () => {
      const { app, add, runs, counts } = await queue({
        handler: ({ stock }, job) => stock === 9 && untilAborted(job.signal),
        mode: 'latest',
      });
      for (const stock of [9, 8]) await add({ id: 1, stock }).then(app.drain);
      await app.advance('40s');
      await add({ id: 1, stock: 7 });
      await app.advance('19s');
      expect(runs).toHaveLength(1);
      await app.advance('10m');
      expect([runs.map(({ stock }) => stock), await counts()]).toMatchObject([[9, 7], { done: 1, superseded: 2 }]);
    });

    test('cancelling a newer version lets no older one in', async () => {
      const { app, add, runs } = await queue({ mode: 'latest', version: 'body.v' });
      await add({ id: 1, v: 10 }).then(app.drain);
      await add({ id: 1, v: 11 }, { delay: '1h' });
      await app.cancel('q', 1);
      for (const v of [5, 11]) await add({ id: 1, v }).then(app.drain);
      expect(runs.map(({ v }) => v)).toEqual([10, 11]);
    });

    test('debounce waits for quiet, but not for ever', async () => {
      const { app, add, runs } = await queue({ mode: 'latest', debounce: '5s' });
      for (let stock = 0; stock < 20; stock++) await add({ id: 1, stock }).then(() => app.advance('4s'));
      await app.advance('1s');
      expect(runs.map(({ stock }) => stock)).toEqual([12, 19]);
    });

    test('a thousand versions of one key in one commit leave the newest', async () => {
      const { app, runs } = await queue({ mode: 'latest', version: 'body.v' });
      await app.addMany(
        'q',
        Array.from({ length: 1000 }, (_, at) => ({ id: 1, v: (at * 37) % 1000 })),
      );
      await app.drain();
      expect(runs).toEqual([{ id: 1, v: 999 }]);
    });
  });

  describe('order', () => {
    const jobs = ['A1', 'A2', 'B1', 'A3', 'B2'].map((id) => ({ id, group: id[0] }));
    const ids = (runs, group) => runs.map(({ id }) => id).filter((id) => id[0] === group);

    test('a group that waits to retry keeps its order and holds up no other', async () => {
      const { app, runs } = await queue({
        order: 'body.group',
        handler: ({ id }, job) => id === 'A1' && job.attempt === 1 && Promise.reject(new Error('once')),
      });
      await app.addMany('q', jobs);
      await app.drain();
      expect([ids(runs, 'A'), ids(runs, 'B')]).toEqual([['A1'], ['B1', 'B2']]);
      await app.advance('10s');
      expect(ids(runs, 'A')).toEqual(['A1', 'A1', 'A2', 'A3']);
    });

    test.each([
      [
        'discarded',
        (app) => app.engine.store.closeLetters({ ids: [1], as: 'discarded', who: 'test' }),
        ['A1', 'A2', 'A3'],
      ],
      ['replayed', (app) => app.engine.store.revive({ ids: [1], who: 'test' }), ['A1', 'A1', 'A2', 'A3']],
      ['replaced', (app) => app.add('q', { ...jobs[0], fixed: true }), ['A1', 'A1', 'A2', 'A3']],
    ])('a dead letter blocks its group until it is %s', async (_, dealWith, expected) => {
      const handler = ({ id, fixed }, job) =>
        id === 'A1' && !fixed && job.attempt === 1 && Promise.reject(new PermanentError('no'));
      const { app, runs } = await queue({ order: 'body.group', handler });
      await app.addMany('q', jobs);
      await app.advance('1h');
      expect(await app.engine.store.blockedGroups()).toMatchObject([{ group: 'A', letter: 1, waiting: 2 }]);
      await dealWith(app);
      await app.advance('1s');
      expect(ids(runs, 'A')).toEqual(expected);
    });
  });

  describe('steps', () => {
    test('a finished step is not run again on retry or replay', async () => {
      const calls = [];
      const handler = async (_, job) => {
        const invoice = await job.step('invoice', () => (calls.push('invoice'), { number: 9007199254740993n }));
        await job.step(`${'n'.repeat(199)}🧾`, () => void calls.push('nothing'));
        if (job.attempt < 3) throw job.attempt === 1 ? new Error('crash') : new PermanentError('no');
        await job.step('mark', () => calls.push(invoice.number));
      };
      const { app, add } = await queue({ handler });
      await add({ id: 1 });
      await app.advance('1m');
      await app.engine.store.revive({ ids: [1], who: 'test' });
      await app.advance('1s');
      expect(calls).toEqual(['invoice', 'nothing', 9007199254740993n]);
    });

    test('steps that begin together each get their own key, and none for a job that is not the worker’s', async () => {
      const { app, add } = await queue({ handler: (_, job) => untilAborted(job.signal) });
      await Promise.all([add({ id: 1 }), add({ id: 2 })]).then(() => app.advance('1s'));
      const { store } = app.engine;
      const [{ id: worker }] = await store.workers();
      const begin = (job, name, key, by = worker) => store.beginStep({ job, worker: by, name, key });
      await begin(2, 'a', 'first');
      const starts = [
        begin(1, 'a', '1a'),
        begin(1, 'b', '1b', worker + 1),
        begin(2, 'a', 'again'),
        begin(3, 'a', '3a'),
      ];
      expect(await Promise.all(starts)).toEqual(['1a', undefined, 'first', undefined]);
      const ends = [
        [1, '[1]'],
        [2, null],
        [1, '[2]'],
      ];
      await Promise.all(ends.map(([job, result]) => store.endStep({ job, name: 'a', result })));
      expect(await Promise.all([1, 2, 3].map((job) => store.steps(job)))).toMatchObject([
        [{ name: 'a', result: '[1]' }],
        [],
        [],
      ]);
    });

    test.each([
      ['is looked up', { find: () => 'INV-1' }, { state: 'done' }, 1],
      ['runs again if absent', { find: () => undefined }, { state: 'done' }, 2],
      ['is left to a person', { idempotency: 'none' }, { cause: 'in-doubt', doubt: 'sent' }, 1],
    ])('a step that was cut off %s', async (_, options, end, times) => {
      let created = 0;
      const { app, add } = await queue({
        handler: (_, job) => job.step('invoice', () => ++created === 1 && untilAborted(job.signal), options),
      });
      await add({ id: 1 });
      await app.advance('5m');
      expect([await app.job(1), created]).toMatchObject([end, times]);
    });

    test('a step keeps its idempotency key until it finishes, and one whose result is not JSON runs once', async () => {
      const keys = [];
      const work = ({ idempotencyKey }) => {
        if (keys.push(idempotencyKey) < 3) throw new Error('timeout');
        return globalThis;
      };
      const { app, add } = await queue({
        handler: (_, job) => job.step('charge', work),
        idempotency: 'find',
        find: () => false,
      });
      await add({ id: 1 }).then(() => app.advance('1h'));
      expect([keys, (await app.job(1)).reason]).toEqual([
        Array(3).fill(keys[0]),
        expect.stringContaining('is not JSON'),
      ]);
    });

    test("finding a flow's record neither skips its remaining steps in silence nor runs it again", async () => {
      const calls = [];
      const handler = async (_, job) => {
        await job.step('invoice', () => calls.push('invoice'));
        if (job.attempt === 1) throw new Error('crash');
        await job.step('mark', () => calls.push('mark'));
      };
      const { app, add } = await queue({ handler, idempotency: 'find', find: () => true });
      await add({ id: 1 });
      await app.advance('1m');
      expect([calls, await app.job(1)]).toMatchObject([['invoice'], { cause: 'in-doubt' }]);
    });
  });

  describe('batches', () => {
    const hundred = Array.from({ length: 100 }, (_, id) => ({ id }));

    test('each item has its own outcome', async () => {
      const sizes = [];
      const batchHandler = (items) => (
        sizes.push(items.length),
        items.map(({ payload }) => payload.id === 7 && new PermanentError('no'))
      );
      const { app, counts } = await queue({ batch: 40, batchHandler });
      await app.addMany('q', hundred);
      await app.drain();
      expect([sizes, await counts()]).toMatchObject([[40, 40, 20], { done: 99, dead: 1 }]);
    });

    test('a long backlog goes in full batches, however far ahead it is claimed', async () => {
      const sizes = [];
      const { app } = await queue({
        batch: 70,
        concurrency: 1,
        batchHandler: (items) => void sizes.push(items.length),
      });
      await app.addMany(
        'q',
        Array.from({ length: 1400 }, (_, id) => ({ id })),
      );
      await app.drain();
      expect(sizes).toEqual(Array(20).fill(70));
    });

    test('rejections among the items fail their jobs, settled or not', async () => {
      const each = (items) =>
        items.map(async ({ payload }) => payload.id % 2 && Promise.reject(new PermanentError('no')));
      for (const batchHandler of [each, (items) => Promise.allSettled(each(items))]) {
        const { app, counts } = await queue({ batch: 100, batchHandler });
        await app.addMany('q', hundred).then(app.drain);
        expect(await counts()).toMatchObject({ done: 50, dead: 50 });
      }
    });

    test('under `none`, a batch that fails part-way is in doubt and is not run again', async () => {
      let calls = 0;
      const { app } = await queue({
        batch: 4,
        idempotency: 'none',
        batchHandler: () => Promise.reject(new PermanentError(`call ${++calls}`)),
      });
      await app.addMany('q', hundred.slice(0, 4)).then(() => app.advance('1h'));
      expect([calls, (await app.jobs({ flow: 'q' })).items]).toMatchObject([1, Array(4).fill({ cause: 'in-doubt' })]);
    });

    test('one bad item in an all-or-nothing batch is isolated', async () => {
      const stored = [];
      let calls = 0;
      const batchHandler = (items) => {
        calls++;
        if (items.some(({ payload }) => payload.id === 42)) throw new PermanentError('one of them');
        stored.push(...items.map(({ payload }) => payload.id));
      };
      const { app } = await queue({ batch: 100, batchHandler, idempotency: 'none', allOrNothing: true });
      await app.addMany('q', hundred);
      await app.drain();
      expect((await app.jobs({ flow: 'q', state: 'dead' })).items).toMatchObject([{ key: '42' }]);
      expect([stored.length, new Set(stored).size, calls <= 15]).toEqual([99, 99, true]);
    });
  });

  test('an accepted job is polled with its receipt, through failed polls, and is not sent again', async () => {
    const polls = [];
    const poll = (receipt) => (polls.push(receipt) === 2 ? Promise.reject(new Error('down')) : polls.length === 4);
    const { app, add, runs, counts } = await queue({ handler: (_, job) => job.accepted('task-9'), poll });
    await add({ id: 1 });
    await app.advance('39s');
    expect(await counts()).toMatchObject({ awaiting: 1 });
    await app.advance('1s');
    expect([runs.length, polls, await app.job(1)]).toMatchObject([
      1,
      Array(4).fill('task-9'),
      { state: 'done', attempts: 1 },
    ]);
  });

  test.each([
    ['30 2 * * *', '2027-03-27T23:00:00Z', '23h', 1],
    ['30 2 * * *', '2027-10-30T22:00:00Z', '25h', 1],
    ['*/15 * * * *', '2027-10-30T22:00:00Z', '25h', 100],
    ['*/15 * * * *', '2027-03-27T23:00:00Z', '23h', 92],
  ])('in Madrid, %s from %s for %s runs %i time(s)', async (pattern, now, day, times) => {
    const { app, runs } = await queue({ key: undefined, cron: { pattern, timezone: 'Europe/Madrid' } }, { now });
    await app.advance(day);
    expect(runs).toHaveLength(times);
  });

  test.each([
    ['last', ['15:00']],
    ['all', ['11:00', '12:00', '13:00', '14:00', '15:00']],
    ['skip', []],
  ])('missed ticks: %s', async (missed, expected) => {
    const { app, runs } = await queue({ key: undefined, concurrency: 1, cron: { pattern: '0 * * * *', missed } });
    await app.drain();
    app.clock.jump(4.5 * 3_600_000);
    await app.advance('1h');
    expect(runs.map(({ scheduledAt }) => scheduledAt.slice(11, 16))).toEqual(expected);
  });
});
