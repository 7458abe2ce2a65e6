import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { JOB_STATES, bodyOfClaim } from '../../src/core/job.ts';
import { toVersion } from '../../src/core/version.ts';
import { statusOf } from '../../src/engine/status.ts';
import { openStore } from '../../src/store/index.ts';
import { ManualClock } from '../../src/testing/clock.ts';
import { THREADED, bothStores } from '../support/app.ts';

const CONCURRENCY = 3;
const destination = (name, idempotency) => ({
  name,
  idempotency,
  canFind: false,
  keyLifetimeMs: 86_400_000,
  timeoutMs: 30_000,
  concurrency: CONCURRENCY,
  batchSize: 1,
  rate: null,
  holdMs: 7_200_000,
  deadlineMs: 60_000,
  pollEveryMs: 10_000,
  skipsUnchanged: false,
});
const policy = (name, mode, to) => ({
  name,
  mode,
  debounceMs: 0,
  retry: { attempts: 2, backoffMs: null },
  destination: to,
});
const POLICIES = [
  policy('risky', 'once', destination('erp', 'none')),
  policy('ordered', 'once', destination('shop', 'upsert')),
  policy('latest', 'latest', destination('shop', 'upsert')),
];
const FLOWS = POLICIES.map(({ name }) => name);
const ENDINGS = {
  done: undefined,
  accepted: { kind: 'accepted', receipt: 'r' },
  unavailable: { kind: 'unavailable', reason: 'down' },
  doubt: { kind: 'doubt', reason: 'timeout', stillWorking: true },
  invalid: { kind: 'invalid', reason: 'bad' },
  misconfigured: { kind: 'misconfigured', reason: '401' },
};

/** Two workers on one store, with what an outside observer would have seen. */
class World {
  readonly store;
  readonly clock;
  workers = [];
  lastId = 0;
  offered = { risky: 0, ordered: 0, latest: 0 };
  /** Keys under `none` that may have taken effect. */
  touched = new Set();
  lastOfGroup = new Map();
  sentVersion = new Map();
  newestVersion = new Map();

  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
  }

  async worker(at) {
    if (!this.workers[at]) {
      this.workers[at] = { id: ++this.lastId, turn: 0, claims: [] };
      await this.store.join(this.lastId, { flows: FLOWS, sources: [] });
    }
    return this.workers[at];
  }

  async add({ flow, keys, version, delayMs }) {
    const entries = keys.map((n) => {
      const entry = { flow, key: `k${n}`, body: JSON.stringify({ version }), delayMs };
      if (flow === 'latest') return { ...entry, key: `k${n % 4}`, version: toVersion(version) };
      return flow === 'ordered' ? { ...entry, body: '{}', group: `g${n % 3}` } : entry;
    });
    if (flow === 'latest')
      for (const { key } of entries) this.newestVersion.set(key, Math.max(version, this.newestVersion.get(key) ?? 0));
    this.offered[flow] += keys.length;
    await this.store.add(entries);
  }

  request(worker, to, endings, ahead) {
    const isHere = (claim) => (claim.flow === 'risky') === (to === 'erp');
    const ending = worker.claims.filter(isHere).slice(0, endings.length);
    worker.claims = worker.claims.filter((claim) => !ending.includes(claim));
    const results = ending.map((claim, at) => {
      // A poll ends a job only with the destination's own verdict, or by running out of time.
      const kind = claim.progress?.awaiting && /unavailable|misconfigured/.test(endings[at]) ? 'doubt' : endings[at];
      if (claim.flow === 'risky' && kind === 'invalid') this.touched.delete(claim.key);
      else if (claim.flow === 'risky' && /done|doubt|accepted/.test(kind)) this.touched.add(claim.key);
      const plainIn = kind === 'done' && !claim.progress && !claim.lane ? claim.flow : undefined;
      return {
        id: claim.id,
        lane: claim.lane ?? undefined,
        startedAt: this.clock.now(),
        ms: 1,
        ending: ENDINGS[kind],
        isProbe: claim.isProbe,
        plainIn,
      };
    });
    const held = worker.claims.filter(isHere).length;
    return {
      worker: worker.id,
      turn: ++worker.turn,
      isRepeat: false,
      destination: to,
      results,
      released: [],
      busy: held,
      held,
      heldRetries: 0,
      ahead,
      takesSuspect: true,
    };
  }

  async exchange({ at, to, endings, losesReply }) {
    const worker = await this.worker(at);
    const request = this.request(worker, to, endings, 0);
    if (losesReply) await this.store.exchange(request);
    const reply = await this.store.exchange({ ...request, isRepeat: losesReply });
    expect([reply.isAlive, reply.late]).toEqual([true, []]);
    for (const claim of reply.claims) this.claimed(worker, { ...claim, isProbe: reply.isProbe });
    const held = this.held().filter((claim) => (claim.flow === 'risky') === (to === 'erp'));
    expect(held.length).toBeLessThanOrEqual(CONCURRENCY);
    return reply.claims.length + request.results.length;
  }

  held() {
    return this.workers.flatMap((worker) => worker?.claims ?? []);
  }

  claimed(worker, claim) {
    const { id, flow, key, lane } = claim;
    expect(this.held().filter((other) => other.id === id || (lane && other.lane === lane))).toEqual([]);
    worker.claims.push(claim);
    if (claim.progress?.awaiting) return;
    if (flow === 'risky') expect(this.touched.has(key), `${key} was sent again in doubt`).toBe(false);
    if (flow === 'ordered') {
      expect(id).toBeGreaterThanOrEqual(this.lastOfGroup.get(lane) ?? 0);
      this.lastOfGroup.set(lane, id);
    }
    if (flow === 'latest') {
      const { version } = JSON.parse(bodyOfClaim(claim));
      expect(version).toBeGreaterThanOrEqual(this.sentVersion.get(key) ?? 0);
      this.sentVersion.set(key, version);
    }
  }

  /** The worker is given up for dead, and then turns out to have finished everything. */
  async crash({ at }) {
    const worker = await this.worker(at);
    this.workers[at] = undefined;
    expect(await this.store.retire(worker.id)).toBe(worker.claims.length);
    for (const to of ['erp', 'shop']) {
      const request = this.request(worker, to, Array(9).fill('done'), 0);
      expect(await this.store.exchange(request)).toMatchObject({
        claims: [],
        late: request.results.map(({ id }) => id),
      });
    }
  }

  async person({ flow, action }) {
    const filter = action === 'cancel' ? { state: 'waiting' } : { letter: 'pending' };
    const ids = (await this.store.listJobs({ flow, ...filter, limit: 3 })).items.map(({ id }) => id);
    if (action === 'replay') await this.store.revive({ ids, who: 'model' });
    else if (action !== 'cancel') await this.store.closeLetters({ ids, as: action, who: 'model' });
    else await this.store.cancel({ ids, who: 'model' });
    return ids.length;
  }

  async jump({ ms }) {
    this.clock.jump(ms);
    await Promise.all([this.store.expireHeld(), this.store.foldTallies()]);
  }

  /** The running totals against the rows themselves. */
  async checkNumbers() {
    const { flows } = statusOf(await this.store.snapshot(), {
      flows: new Map(FLOWS.map((flow) => [flow, ''])),
      sources: [],
    });
    for (const flow of FLOWS) {
      const rows = await Promise.all(JOB_STATES.map((state) => this.store.countJobs({ flow, state })));
      expect(JOB_STATES.map((state) => flows[flow][state])).toEqual(rows);
      expect(rows.reduce((sum, count) => sum + count, flows[flow].duplicates)).toBe(this.offered[flow]);
    }
    return flows;
  }

  /** With the destinations well again and someone minding the dead letters, nothing may be left behind. */
  async finish() {
    for (let quietRounds = 0; quietRounds < 3; quietRounds++) {
      let moved =
        (await this.person({ flow: 'ordered', action: 'replay' })) +
        (await this.person({ flow: 'latest', action: 'replay' }));
      this.clock.jump(120_000);
      await this.store.probeNow('erp');
      for (const at of [0, 1])
        for (const to of ['erp', 'shop'])
          moved += await this.exchange({ at, to, endings: Array(3).fill('done'), losesReply: false });
      if (moved > 0) quietRounds = -1;
      if (quietRounds === 0) this.clock.jump(7_200_000);
    }
    for (const counts of Object.values(await this.checkNumbers()))
      expect(counts).toMatchObject({ waiting: 0, running: 0, awaiting: 0 });
    for (const job of await this.store.jobsByKey('latest', [...this.newestVersion.keys()])) {
      if (!job.letter && job.state === 'done')
        expect(this.sentVersion.get(job.key)).toBe(this.newestVersion.get(job.key));
    }
  }
}

const step = (weight, name, fields) => ({ weight, arbitrary: fc.record({ name: fc.constant(name), ...fields }) });
const someFlow = fc.constantFrom(...FLOWS);
const steps = fc.array(
  fc.oneof(
    step(5, 'add', {
      flow: someFlow,
      keys: fc.array(fc.nat(25), { minLength: 1, maxLength: 5 }),
      version: fc.nat(30),
      delayMs: fc.constantFrom(undefined, undefined, 20_000),
    }),
    step(12, 'exchange', {
      at: fc.nat(1),
      to: fc.constantFrom('erp', 'shop', 'shop'),
      endings: fc.array(fc.constantFrom('done', 'done', 'done', ...Object.keys(ENDINGS)), { maxLength: 3 }),
      losesReply: fc.constantFrom(false, false, false, true),
    }),
    step(1, 'crash', { at: fc.nat(1) }),
    step(4, 'jump', { ms: fc.constantFrom(1000, 15_000, 61_000, 61_000, -30_000, 7_300_000) }),
    step(2, 'person', {
      flow: someFlow,
      action: fc.constantFrom('replay', 'replay', 'discarded', 'resolved', 'cancel'),
    }),
  ),
  { minLength: 120, maxLength: 160 },
);

describe.each(bothStores(THREADED, { pooled: true }))('$kind', ({ kind, location }) => {
  test('random adds, claims, crashes, clock jumps and replays keep every promise', { timeout: 120_000 }, async () => {
    const numRuns = Number(process.env.MODEL_RUNS ?? (kind === 'sqlite' ? 10 : 3));
    const property = fc.asyncProperty(steps, async (plan) => {
      const clock = new ManualClock(1_800_000_000_000);
      const store = await openStore({ location: location(), inline: false, clock, random: () => 0.5 });
      store.configure(POLICIES);
      const world = new World(store, clock);
      try {
        for (const [at, each] of plan.entries()) {
          await world[each.name](each);
          if (at % 40 === 39) await world.checkNumbers();
        }
        await world.finish();
      } finally {
        await store.close();
      }
    });
    await fc.assert(property, { seed: 20270104, numRuns, endOnFailure: true, includeErrorInReport: true });
  });
});
