import { RefloatError } from '../../core/errors.ts';
import { inPages } from '../../core/pages.ts';
import { isDoubtFree } from '../../core/policy.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { allOpen } from '../reconcile/open-differences.ts';
import { writeRecord } from '../records.ts';
import { canBeRead } from '../settings.ts';
import { type Replaying, countFailure, sendBatch } from './batch.ts';
import { CANARY, checkCanary, isForItsData, requireSoundBatch, verify } from './canary.ts';
import { forgetLook, lastLook } from './looks.ts';
import { type Chosen, INTERRUPTED } from './plan.ts';
import { needsIntake } from './readmit.ts';
import { type JobRead, earliestEffect, readJobs } from './reads.ts';
import { type Trust, trustInReads } from './trust.ts';
import type { Replay, ReplayOptions } from './types.ts';
import { Stopped, checkFailed, holdsOn, requireDelivery } from './watch.ts';

const BATCH = { first: 100, largest: 3200 };
const QUICK_MS = 2 * SECOND;
const TRUSTED: Trust = { is: 'trusted' };

const needsLook = ({ needs }: Chosen) => needs === 'look';

/** Oldest first. Those that are dead for their data go last, and of them first those that no replay has tried. */
function inTurn(letters: Chosen[]): Chosen[] {
  const { sound = [], refused = [] } = Object.groupBy(letters, (letter) =>
    isForItsData(letter) ? 'refused' : 'sound',
  );
  const lastTried = ({ isRetried, at }: Chosen) => (isRetried ? at : 0);
  return [...sound, ...refused.sort((a, b) => lastTried(a) - lastTried(b))];
}

class Replayer {
  readonly #replaying: Replaying;
  /** Those that no batch has taken yet. */
  readonly #unsent: Set<Chosen>;
  /** A canary has been seen at the destination, by a read or by a person. */
  #isChecked: boolean;
  readonly #passedGroups = new Set<string>();
  #trust = TRUSTED;
  /** From one listing for all the letters, where the destination has no `find`. */
  #listed: Map<number, JobRead> | undefined;
  #batchSize = BATCH.first;
  readonly #delivered = new Set<number>();

  constructor(replaying: Replaying, letters: Chosen[], hasLooked: boolean) {
    this.#replaying = replaying;
    this.#unsent = new Set(letters);
    this.#isChecked = hasLooked && !canBeRead(replaying.flow);
  }

  async run(): Promise<void> {
    const replaying = this.#replaying;
    await requireDelivery(replaying, replaying.options);
    const letters = inTurn([...this.#unsent]);
    if (letters.some(needsLook)) await this.#weighReads();
    if (this.#trust.is !== 'trusted') {
      // Sending the others first can tell a broken read from an empty destination.
      await this.#sendAll(letters.filter((letter) => !needsLook(letter)));
      await this.#weighReads();
    }
    if (this.#trust.is === 'contradicted') {
      const reason = say('replay.emptyDestination', { answered: this.#trust.answered });
      throw new Stopped('empty-destination', reason, say('replay.emptyDestinationAdvice'));
    }
    await this.#sendAll(letters.filter((letter) => this.#unsent.has(letter)));
    await this.#confirmDifferences();
  }

  /** Undefined if the destination cannot be read, and a person has accepted the risk. */
  async #reading<T>(read: () => Promise<T>): Promise<T | undefined> {
    const { options } = this.#replaying;
    try {
      return await read();
    } catch (error) {
      options.signal?.throwIfAborted();
      if (options.acceptDuplicates) return undefined;
      throw checkFailed(this.#replaying, say('replay.doubtsUnchecked'), error);
    }
  }

  async #weighReads(): Promise<void> {
    const { acceptDuplicates, signal } = this.#replaying.options;
    if (!acceptDuplicates) this.#trust = (await this.#reading(() => trustInReads(this.#replaying, signal))) ?? TRUSTED;
  }

  async #read(letters: Chosen[]): Promise<Map<number, JobRead>> {
    const replaying = this.#replaying;
    const { flow, options } = replaying;
    const doubtful = options.newKey === undefined ? letters.filter(needsLook) : [];
    if (doubtful.length === 0) return new Map();
    const reads = await this.#reading(async () => {
      const from = flow.destination.reader && (await earliestEffect(replaying, doubtful));
      return readJobs(
        replaying,
        doubtful.map(({ id }) => id),
        { from, signal: options.signal },
      );
    });
    if (reads?.values().some(({ records }) => records > 0)) this.#trust = TRUSTED;
    return reads ?? new Map();
  }

  async #sendAll(letters: Chosen[]): Promise<void> {
    const { flow, options, engine } = this.#replaying;
    if (!flow.destination.finder) this.#listed = await this.#read(letters);
    const groups = Map.groupBy(letters, ({ group }) => group);
    let at = 0;
    for (let isFirst = true; ; isFirst = false) {
      while (at < letters.length && !this.#unsent.has(letters[at] as Chosen)) at++;
      const next = letters[at];
      if (!next) return;
      if (!isFirst && options.pauseMs) await sleep(engine.clock, options.pauseMs, options.signal, 'awaited');
      options.signal?.throwIfAborted();
      if (this.#passedGroups.has(next.group)) await this.#sendOrdinary(this.#batchFrom(letters, at));
      else await this.#sendCanary(groups.get(next.group) as Chosen[]);
      await this.#replaying.save();
    }
  }

  /** It ends before the first letter whose group has had no canary. */
  #batchFrom(letters: Chosen[], start: number): Chosen[] {
    const size = this.#replaying.options.batchSize ?? this.#batchSize;
    const batch: Chosen[] = [];
    for (let at = start; at < letters.length && batch.length < size; at++) {
      const letter = letters[at] as Chosen;
      if (!this.#passedGroups.has(letter.group)) break;
      if (this.#unsent.has(letter)) batch.push(letter);
    }
    return batch;
  }

  async #send(batch: Chosen[], stage: Replay['stage']) {
    const reads = this.#listed ?? (await this.#read(batch));
    for (const letter of batch) this.#unsent.delete(letter);
    this.#replaying.state.stage = stage;
    const sentAt = await this.#replaying.engine.store.now();
    const { jobs, delivered } = await sendBatch(this.#replaying, batch, reads);
    return { jobs, delivered, sentAt };
  }

  async #sendOrdinary(batch: Chosen[]): Promise<void> {
    const { engine, flow, options } = this.#replaying;
    const { jobs, delivered, sentAt } = await this.#send(batch, 'batches');
    for (const { id } of delivered) this.#delivered.add(id);
    requireSoundBatch(jobs, delivered, {});
    // Waiting for each batch can take longer than sending it. Doubling never stakes much more than has got through,
    // but only where no letter of a failing batch can end in a doubt that needs a read or a person.
    const wentWell = delivered.length === batch.length && (await engine.store.now()) - sentAt < QUICK_MS;
    const mayGrow = wentWell && !options.pauseMs && isDoubtFree(flow.destination.policy);
    this.#batchSize = mayGrow ? Math.min(BATCH.largest, this.#batchSize * 2) : BATCH.first;
  }

  /** Sends a group's first few. Under a read that has never shown a record, one goes alone until it is seen. */
  async #sendCanary(group: Chosen[]): Promise<void> {
    const unsent = () => group.values().filter((letter) => this.#unsent.has(letter));
    const tried: JobSummary[] = [];
    const passed: JobSummary[] = [];
    for (let next = unsent().next().value; next && tried.length < CANARY; next = unsent().next().value) {
      const isAlone = this.#trust.is !== 'trusted' && needsLook(next);
      const { jobs, delivered, sentAt } = await this.#send(
        unsent()
          .take(isAlone ? 1 : CANARY - tried.length)
          .toArray(),
        'canary',
      );
      tried.push(...jobs);
      passed.push(...delivered);
      const hasMore = !unsent().next().done;
      requireSoundBatch(tried, passed, {
        isCanary: true,
        fewest: hasMore || this.#unsent.size > 0 ? CANARY : Infinity,
      });
      if (delivered.length > 0) await this.#check(delivered, sentAt, isAlone || hasMore);
      if (!isAlone && passed.length > 0) break;
    }
    if (passed.length > 0) this.#passedGroups.add(group[0]?.group ?? '');
  }

  async #check(delivered: JobSummary[], sentAt: number, isNeeded: boolean): Promise<void> {
    const replaying = this.#replaying;
    const { state, options, flow } = replaying;
    if (this.#isChecked && !(isNeeded && canBeRead(flow))) {
      for (const { id } of delivered) this.#delivered.add(id);
      return;
    }
    const earlier = state.canary && state.canary.keys.length < CANARY ? state.canary.keys : [];
    const canary = { keys: [...earlier, ...delivered.map(({ key }) => key)], isVerified: false };
    state.canary = canary;
    const accepted = [...this.#unsent]
      .filter((letter) => letter.needs === 'ask' && replaying.isAccepted(letter))
      .map(({ id }) => id);
    const onFailure = this.#countUndone.bind(this);
    canary.isVerified = await checkCanary(
      replaying,
      { delivered, sentAt, remaining: state.remaining, accepted, onFailure },
      options,
    );
    if (!canBeRead(flow)) for (const { id } of delivered) this.#delivered.add(id);
    this.#isChecked = true;
    this.#trust = TRUSTED;
  }

  /** It was answered as done, and a read shows otherwise. */
  #countUndone(job: Pick<JobSummary, 'id' | 'key'>, reason: Text): void {
    this.#replaying.state.delivered--;
    countFailure(this.#replaying, job, reason);
  }

  /** A difference is closed by a read, and not by a send. An incident's last step reads for itself. */
  async #confirmDifferences(): Promise<void> {
    const replaying = this.#replaying;
    const { engine, flow, state, options } = replaying;
    if (this.#delivered.size === 0 || (await holdsOn(replaying)).includes(INCIDENT_HOLD)) return;
    const mended: Pick<JobSummary, 'id' | 'key'>[] = [];
    for await (const page of allOpen(engine, flow.name))
      for (const { key, job } of page) if (job !== null && this.#delivered.has(job)) mended.push({ id: job, key });
    if (!canBeRead(flow)) {
      for (const page of inPages(mended, 1000))
        await engine.store.markUnread(
          flow.name,
          page.map(({ key }) => key),
        );
    } else if (mended.length > 0) {
      state.stage = 'checking';
      await replaying.save();
      // If it cannot be read now, they stay open for the next reconciliation.
      const seen = await verify(replaying, mended, state.startedAt, options).catch(() =>
        options.signal?.throwIfAborted(),
      );
      for (const { job, reason } of seen?.failures ?? []) this.#countUndone(job, reason);
    }
  }
}

/** Sends letters down the normal path: for each group a canary that is checked at the destination, then batches. */
export async function replay(context: FlowContext, letters: Chosen[], options: ReplayOptions): Promise<Replay> {
  const { engine, flow } = context;
  if (options.newKey !== undefined && (letters.length !== 1 || !letters.every(needsIntake)))
    throw new RefloatError('invalid_replay', say('replay.newKeyForOne'), { hint: say('replay.newKeyForOneHint') });
  const now = await engine.store.now();
  const total = letters.length;
  const state: Replay = {
    flow: flow.name,
    who: options.who,
    startedAt: now,
    updatedAt: now,
    state: 'running',
    stage: 'checking',
    stop: null,
    total,
    delivered: 0,
    alreadyThere: 0,
    failed: 0,
    inDoubt: 0,
    queued: 0,
    remaining: total,
    canary: null,
    failures: [],
  };
  if (total === 0) return { ...state, state: 'finished' };

  const look = await lastLook(engine, flow.name);
  const acceptedBefore = new Set(look?.accepted);
  const replaying: Replaying = {
    ...context,
    options,
    state,
    isAccepted: ({ id, at }) =>
      options.acceptDuplicates === true || (acceptedBefore.has(id) && at <= (look?.askedAt ?? 0)),
    async save() {
      state.updatedAt = await engine.store.now();
      await writeRecord(engine, 'replay', flow.name, state);
      options.onProgress?.(state);
    },
  };
  await replaying.save();
  try {
    await new Replayer(replaying, letters, look !== undefined).run();
    state.state = 'finished';
    if (look && state.inDoubt === 0 && !(await holdsOn(context)).includes(INCIDENT_HOLD))
      await forgetLook(engine, flow.name);
  } catch (error) {
    state.state = 'stopped';
    state.stop = error instanceof Stopped ? error.stop : INTERRUPTED;
    if (!(error instanceof Stopped)) throw error;
  } finally {
    await replaying.save();
  }
  return state;
}
