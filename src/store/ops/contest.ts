import { inherit, isFiling, rule } from '../../core/admission.ts';
import { hashOfStored } from '../../core/content-hash.ts';
import type { Progress } from '../../core/job.ts';
import { say } from '../../core/sentences/index.ts';
import { isStoredWithdrawal } from '../../core/withdrawal.ts';
import { QUEUE, type QueueRow, SHELF, type ShelfRow } from '../tables.ts';
import { Contention, type Tx } from '../tx.ts';
import {
  asideRow,
  asideVariant,
  countDuplicate,
  filedProgress,
  insertJobs,
  queueRow,
  type Arrival,
} from './arrival.ts';
import { type StoredHolder, lockHolders } from './holders.ts';
import type { Lanes } from './lanes.ts';
import { deadLetter, shelfReason, supersededBy } from './rows.ts';

/** Works out in memory what a batch of known keys changes, so that a busy key still costs one set of writes. */
class Contest {
  readonly #tx: Tx;
  readonly #lanes: Lanes;
  readonly #stored = new Map<number, Arrival>();
  readonly #conflicts = new Map<Arrival, number>();
  readonly #queued = new Map<number, QueueRow>();
  readonly #shelved = new Map<number, ShelfRow>();
  readonly #replaced: number[] = [];
  readonly #dequeued: number[] = [];
  readonly #heirs: [old: number, heir: number][] = [];

  constructor(tx: Tx, lanes: Lanes) {
    this.#tx = tx;
    this.#lanes = lanes;
  }

  /** Returns the key's holder afterwards. */
  decide(arrival: Arrival, holder: StoredHolder): StoredHolder {
    const tx = this.#tx;
    const { entry, policy } = arrival;
    const digest = hashOfStored(entry.body, entry.headers);
    const ruling = rule(entry, digest, holder, policy, tx.now);
    switch (arrival.overtakenBy && ruling !== 'duplicate' ? 'stale' : ruling) {
      case 'replace':
        return this.#replace(arrival, digest, holder);
      case 'reopen':
        return this.#reopen(arrival, holder);
      case 'stale':
        tx.count(entry.flow, 'accepted');
        this.#stored.set(arrival.id, Object.assign(arrival, { variant: arrival.id, status: 'superseded' }));
        this.#shelved.set(
          arrival.id,
          supersededBy(tx, { id: arrival.id, flow: entry.flow }, arrival.overtakenBy ?? holder.id),
        );
        return holder;
      case 'conflict':
        arrival.variant = asideVariant('conflict', entry);
        this.#stored.set(arrival.id, arrival);
        this.#conflicts.set(arrival, holder.id);
        return holder;
      case 'duplicate':
        Object.assign(arrival, { id: holder.id, status: 'duplicate' });
        countDuplicate(tx, entry);
        return holder;
    }
  }

  /** A finished job may have been found and never run, so a step that is not on record may have run all the same. */
  #afterDone({ formerKey }: StoredHolder): Progress {
    return { sentAs: formerKey, redoBefore: this.#tx.now, hasUnknownSteps: true };
  }

  #reopen(arrival: Arrival, holder: StoredHolder): StoredHolder {
    const { flow, aside } = arrival.entry;
    const cause = aside?.cause === 'mismatched' ? 'mismatched' : 'missing';
    const progress = filedProgress(arrival, { ...holder.progress, ...this.#afterDone(holder) }, this.#tx.now);
    this.#tx.count(flow, 'done', -1);
    this.#shelved.set(holder.id, deadLetter(this.#tx, { id: holder.id, flow }, cause, aside?.reason ?? '', progress));
    Object.assign(arrival, { id: holder.id, status: 'dead' });
    return { ...holder, state: 'dead', openCause: cause, progress };
  }

  #replace(arrival: Arrival, digest: string, old: StoredHolder): StoredHolder {
    const tx = this.#tx;
    const { id, policy, lane } = arrival;
    // A change with no version must not let an older one in after it.
    const version = arrival.entry.version ?? old.version;
    const entry = (arrival.entry = {
      ...arrival.entry,
      version,
      isLoad: arrival.entry.isLoad && digest === old.digest,
    });
    const { flow, aside } = entry;
    const sameBatch = this.#stored.get(old.id);
    if (sameBatch) sameBatch.variant = old.id;
    else this.#replaced.push(old.id);

    const isSuperseded = old.state === 'waiting' || old.openCause !== null;
    if (isSuperseded) {
      if (old.openCause) tx.count(flow, 'dead', -1);
      else if (!this.#queued.delete(old.id)) this.#dequeued.push(old.id);
      this.#shelved.set(old.id, supersededBy(tx, { id: old.id, flow }, id));
      // In a shared lane it goes to the back, since another flow's older version may be waiting there.
      this.#lanes.leave(old.lane, old.id, old.lane === lane && !policy.sharers ? id : null);
    }
    const hasRun = old.state === 'done' || (old.state === 'dead' && old.progress.tries);
    if (policy.mode === 'once' && hasRun) this.#heirs.push([old.id, id]);

    const progress = isSuperseded || old.isCancelled ? inherit(old.progress, policy, tx.now) : {};
    const isGone = isStoredWithdrawal(entry.headers);
    if (old.isGone && !isGone) progress.isBack = true;
    const queued = aside
      ? undefined
      : queueRow(arrival, tx.now, progress, old.state === 'waiting' ? old.queued?.since : undefined);
    if (queued) this.#queued.set(id, queued);
    const earlier = policy.mode === 'once' ? this.#afterDone(old) : { isBack: progress.isBack };
    if (aside) this.#shelved.set(id, asideRow(tx, arrival, aside, earlier));
    tx.count(flow, 'accepted');
    arrival.status = aside ? 'dead' : 'added';
    this.#stored.set(id, arrival);

    const arrivedAt = entry.arrivedAt ?? tx.now;
    const standing = { state: aside ? 'dead' : 'waiting', openCause: isFiling(entry) ? 'missing' : null } as const;
    const flags = { isCancelled: false, isErased: false, isRemembered: false, hasPayload: true, isGone };
    return { id, lane, queued, ...standing, ...flags, digest, version: entry.version, arrivedAt, triedAt: 0, progress };
  }

  async write(): Promise<void> {
    const tx = this.#tx;
    if (this.#replaced.length > 0) await tx.run('update jobs set variant = id where id = any(?)', this.#replaced);
    if (this.#dequeued.length > 0) await tx.run('delete from queue where id = any(?)', this.#dequeued);

    const repeats = await insertJobs(tx, [...this.#stored.values()]);
    for (const [arrival, holderId] of this.#conflicts) {
      const { flow } = arrival.entry;
      if (repeats.has(arrival)) {
        countDuplicate(tx, arrival.entry);
      } else {
        countDuplicate(tx, { ...arrival.entry, origin: undefined });
        const reason = shelfReason(say('reason.conflict', { job: holderId }));
        this.#shelved.set(arrival.id, { id: arrival.id, flow, status: 'conflict', at: tx.now, ...reason });
      }
      Object.assign(arrival, { id: holderId, status: repeats.has(arrival) ? 'duplicate' : 'conflict' });
    }
    await tx.insert(QUEUE, [...this.#queued.values()]);
    await tx.insert(SHELF, [...this.#shelved.values()], 'replace');

    // What the old job's steps did stays done.
    for (const [old, heir] of this.#heirs) await tx.run('update steps set job = ? where job = ?', heir, old);
  }
}

/** Rules on arrivals whose keys are already held. */
export async function contest(tx: Tx, arrivals: Arrival[], lanes: Lanes): Promise<void> {
  for (const [flow, ofFlow] of Map.groupBy(arrivals, ({ entry }) => entry.flow)) {
    const holders = await lockHolders(tx, flow, [...new Set(ofFlow.map(({ entry }) => entry.key))]);
    await lanes.include([...holders.values()].map(({ lane }) => lane));
    const round = new Contest(tx, lanes);
    for (const arrival of ofFlow) {
      const holder = holders.get(arrival.entry.key);
      if (!holder) throw new Contention();
      holders.set(arrival.entry.key, round.decide(arrival, holder));
    }
    await round.write();
  }
}
