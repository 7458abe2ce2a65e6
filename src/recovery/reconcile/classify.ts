import { say, type Text } from '../../core/sentences/index.ts';
import { type Joined, KeyJoin } from '../../io/join/index.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import { findAll } from '../reads.ts';
import { canBeRead } from '../settings.ts';
import { jobsOfKeys } from '../stored-jobs.ts';
import { isFailure } from './comparer.ts';
import { destinationRecords, listedAmong } from './destination-end.ts';
import { DROPPED, type Reading, joinKey, readAround } from './reading.ts';
import { keyValueOf } from './source-end.ts';
import type { Difference, Run } from './types.ts';

export type Filing = 'missing' | 'mismatched' | 'undecided';

const BATCH = 1000;
const UNFINISHED = ['waiting', 'running', 'awaiting'];

const isFiled = ({ cause }: JobSummary) => cause === 'missing' || cause === 'mismatched';
const keysOf = (groups: Joined[]) => groups.map(({ key }) => key);

/** Puts each key in its class. A key on which both ends agree costs nothing more; any other is looked into. */
export class Classifier {
  readonly #reading: Reading;
  readonly #save: (differences: Difference[]) => Promise<void>;
  readonly toFile = new Map<string, Filing>();
  inFlight: Run['inFlight'] = null;
  #suspects: Joined[] = [];
  #undecided: Joined[] = [];
  /** Done before the destination's part of the window began, by how far back they may lie. */
  readonly #older = new Map<string, Joined>();
  #olderSince = Infinity;
  readonly #strays = new KeyJoin();
  #hasStrays = false;

  constructor(reading: Reading, save: (differences: Difference[]) => Promise<void>) {
    this.#reading = reading;
    this.#save = save;
  }

  async classify(join: KeyJoin): Promise<void> {
    const { comparer, signal } = this.#reading;
    try {
      for await (const page of join.groups()) {
        signal?.throwIfAborted();
        for (const group of page) this.#sort(group);
        if (this.#suspects.length + this.#undecided.length >= BATCH) await this.#examine();
        await this.#save(comparer.take(BATCH));
      }
      await this.#examine();
      await this.#readBack();
      await this.#findUnexpected();
      await this.#save(comparer.take());
    } finally {
      this.#strays.close();
    }
  }

  #sort(group: Joined): void {
    const { comparer } = this.#reading;
    const { key, right } = group;
    if (group.left.length === 0) return this.#stray(group);
    if (group.left.some((value) => value.startsWith(DROPPED))) {
      const passing = group.left.filter((value) => !value.startsWith(DROPPED));
      if (passing.length === 0) {
        if (right.length === 0 && group.left.at(-1) !== DROPPED) this.#undecided.push(group);
        else comparer.counts.filtered++;
        return;
      }
      group.left = passing;
    }
    comparer.addAmounts('left', key, group.left.length > 1 ? group.left.slice(-1) : group.left);
    if (!this.#settle(group)) this.#suspects.push(group);
  }

  /** Counts the destination's records for a key. False if it has none, or one that differs. */
  #settle(group: Joined): boolean {
    const { key, right } = group;
    const { comparer } = this.#reading;
    comparer.addAmounts('right', key, right);
    if (right.length > 1) comparer.differ('duplicated', group, say('difference.copies', { records: right.length }));
    else if (right.length === 1 && comparer.differingFields(group).length === 0) comparer.counts.matched++;
    else return false;
    return true;
  }

  /** Settles keys on records that a second look found. Gives those that are still in question. */
  async #settleOn(groups: Joined[], found: Map<string, unknown[]>): Promise<Joined[]> {
    const open: Joined[] = [];
    for (const group of groups) {
      const records = found.get(group.key);
      if (records) {
        group.right = await Promise.all(records.map(async (record) => this.#reading.comparer.pack('right', record)));
        this.#reading.comparer.read.destination += records.length;
      }
      if (!records || !this.#settle(group)) open.push(group);
    }
    return open;
  }

  /** Counts the keys that Refloat's own record accounts for, and gives the others with their jobs. */
  async #unaccounted(groups: Joined[]): Promise<[Joined, JobSummary | undefined][]> {
    const { flow, comparer, startedAt } = this.#reading;
    const jobs = await jobsOfKeys(this.#reading, keysOf(groups));
    const rest: [Joined, JobSummary | undefined][] = [];
    for (const group of groups) {
      const job = jobs.get(group.key);
      const wasTried = job && job.at >= startedAt && job.attempts > 0 && !(job.state === 'dead' && isFiled(job));
      if (job?.kept === 'erased' || job?.letter === 'discarded') comparer.counts.discarded++;
      else if (job?.state === 'done' && !canBeRead(flow)) comparer.counts.matched++;
      else if (job && (UNFINISHED.includes(job.state) || (wasTried && canBeRead(flow)))) {
        comparer.counts.inFlight++;
        const { from = Infinity, to = 0 } = this.inFlight ?? {};
        this.inFlight = { from: Math.min(from, job.receivedAt), to: Math.max(to, job.receivedAt) };
      } else rest.push([group, job]);
    }
    return rest;
  }

  async #examine(): Promise<void> {
    const { engine, flow, comparer, window, settings, signal } = this.#reading;
    const { destination } = flow;
    const undecided = this.#undecided.splice(0);
    const taken = await jobsOfKeys(this.#reading, keysOf(undecided));
    for (const group of undecided) {
      const fields = group.left.at(-1)?.slice(DROPPED.length) ?? '';
      if (taken.has(group.key)) comparer.counts.filtered++;
      else this.#differ('undecided', group, say('difference.emptyField', { fields }));
    }

    let open = await this.#unaccounted(this.#suspects.splice(0));
    if (destination.finder) {
      const groups = open.map(([group]) => group);
      const found = await findAll(
        engine,
        destination,
        keysOf(groups.filter(({ right }) => right.length === 0)),
        signal,
      );
      open = await this.#unaccounted(await this.#settleOn(groups, found));
    }
    for (const [group, job] of open) {
      // A letter is resolved when its effect exists already, and that can be of any age.
      const since = job?.letter === 'resolved' ? -Infinity : (job?.receivedAt ?? Infinity);
      const mayBeOlder = job?.state === 'done' && since < (window.from ?? -Infinity) && group.right.length === 0;
      if (mayBeOlder && !destination.finder && destination.reader?.windowed) {
        this.#older.set(group.key, group);
        this.#olderSince = Math.min(this.#olderSince, since - settings.marginMs);
      } else this.#condemn(group, job);
    }
    this.#reading.onProgress?.({ stage: 'comparing', records: Object.values(comparer.counts).reduce((a, b) => a + b) });
  }

  /** An old record that was edited in the window has its effect before it. */
  async #readBack(): Promise<void> {
    if (this.#older.size === 0) return;
    const from = Number.isFinite(this.#olderSince) ? this.#olderSince : undefined;
    const found = await listedAmong(
      this.#reading,
      this.#older,
      { from, to: this.#reading.window.from },
      this.#reading.signal,
    );
    const open = await this.#settleOn([...this.#older.values()], found);
    for (const [group, job] of await this.#unaccounted(open)) this.#condemn(group, job);
  }

  #condemn(group: Joined, job: JobSummary | undefined): void {
    const { flow, comparer } = this.#reading;
    const isOpen = job?.letter === 'pending';
    if (group.right.length > 0) {
      comparer.mismatch(group);
      if (flow.policy.mode === 'latest' && !isOpen && !isFailure(group.left.at(-1)))
        this.toFile.set(group.key, 'mismatched');
    } else if (!job) {
      this.#differ('missing', group, say('difference.neverArrived'));
    } else if (job.letter === 'resolved') {
      const explanation = { who: 'a person', reason: say('difference.resolvedAs', { job: job.id }), at: job.at };
      comparer.differ('missing', group, say('difference.resolved', { job: job.id }), { explanation });
    } else if (isOpen) {
      comparer.differ('missing', group, say('difference.deadLetter', { job: job.id, reason: job.reason ?? '' }));
    } else {
      this.#differ('missing', group, say('difference.notStored', { job: job.id }));
    }
  }

  #differ(kind: Filing, group: Joined, detail: Text): void {
    this.#reading.comparer.differ(kind, group, detail);
    this.toFile.set(group.key, kind);
  }

  #stray({ key, right }: Joined): void {
    const { flow, window } = this.#reading;
    // Such a list cannot tell which of its records belong to the window.
    if (!flow.destination.reader?.windowed && (window.from !== undefined || window.to !== undefined)) return;
    for (const value of right) this.#strays.add('left', key, value);
    this.#hasStrays = true;
  }

  /** Records need no time field, so the destination itself is asked which strays lie well inside the window. */
  async #findUnexpected(): Promise<void> {
    const { flow, comparer, window, settings, signal } = this.#reading;
    const inner = {
      from: window.from && window.from + settings.marginMs,
      to: window.to && window.to - settings.marginMs,
    };
    const isWhole = window.from === undefined && window.to === undefined;
    if (!this.#hasStrays || (inner.from ?? -Infinity) > (inner.to ?? Infinity)) return;
    if (!isWhole) {
      for await (const { keys } of destinationRecords(this.#reading, inner, signal)) {
        for (const key of keys) this.#strays.add('right', key);
      }
    }
    const unexpected = ({ key, left: right }: Joined) => {
      comparer.addAmounts('right', key, right);
      comparer.differ('unexpected', { key, left: [], right }, say('difference.unexpected', { records: right.length }));
    };
    const received = new Map<string, Joined>();
    for await (const page of this.#strays.groups()) {
      const inside = page.filter(({ left, right }) => left.length > 0 && (isWhole || right.length > 0));
      const jobs = await jobsOfKeys(this.#reading, keysOf(inside));
      for (const group of inside) {
        const job = jobs.get(group.key);
        // Late work of another window, or work that arrived while the source was being read.
        const isOthers =
          job &&
          (job.receivedAt >= this.#reading.startedAt ||
            (!isWhole && (isFiled(job) || job.receivedAt < (window.from ?? 0))));
        if (isOthers || (job && !flow.source?.reader)) continue;
        if (job && !isWhole) received.set(group.key, group);
        else unexpected(group);
      }
      await this.#save(comparer.take(BATCH));
    }
    if (received.size === 0) return;
    for await (const items of readAround(this.#reading)) {
      for (const item of items) received.delete(joinKey(await keyValueOf(flow, item), item));
    }
    received.forEach(unexpected);
  }
}
