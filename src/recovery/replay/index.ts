import { RefloatError } from '../../core/errors.ts';
import { isDoubtFree } from '../../core/policy.ts';
import { say, type Text } from '../../core/sentences/index.ts';
import { SECOND } from '../../core/units.ts';
import { sleep } from '../../io/clock.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import type { FlowContext } from '../flow-context.ts';
import { writeRecord } from '../records.ts';
import { canBeRead } from '../settings.ts';
import { checkCanary, isForItsData, requireSoundBatch } from './canary.ts';
import { CANARY, keysAtDestination, mayBeListed, needsCheck, unprovedByList, withoutFound } from './checks.ts';
import { INTERRUPTED, followsLook } from './plan.ts';
import { needsIntake, readmit } from './readmit.ts';
import type { Replay, ReplayOptions } from './types.ts';
import { Stopped, checkFailed, holdsOn, isUnfinished, requireDelivery, watch } from './watch.ts';

const BATCH = { first: 100, largest: 3200 };
const QUICK_MS = 2 * SECOND;
const MOST_FAILURES = 20;
const UNCHECKED = say('replay.doubtsUnchecked');

const idsOf = (jobs: JobSummary[]) => jobs.map(({ id }) => id);

class Replayer {
  readonly #context: FlowContext;
  readonly #options: ReplayOptions;
  readonly state: Replay;
  /** Letters whose doubt is over: the destination lacks them, or a person has taken the risk. */
  readonly #cleared = new Set<number>();
  #note: string | undefined;
  #hasPassedCanary = false;
  #batchSize = BATCH.first;

  constructor(context: FlowContext, options: ReplayOptions, state: Replay) {
    this.#context = context;
    this.#options = options;
    this.state = state;
    this.#note = options.note;
  }

  async save(): Promise<void> {
    const { engine, flow } = this.#context;
    const { state } = this;
    state.updatedAt = await engine.store.now();
    await writeRecord(engine, 'replay', flow.name, state);
    this.#options.onProgress?.(state);
  }

  async run(letters: JobSummary[], hasLooked: boolean): Promise<void> {
    await requireDelivery(this.#context, this.#options);
    this.#hasPassedCanary = hasLooked;
    // A broken list looks like a destination that has lost everything. Sending the others first can tell them apart.
    const unlisted = new Set((await this.#unlisted(letters)).letters);
    await this.#sendAll(letters.filter((letter) => !unlisted.has(letter)));
    const { answered } = await this.#unlisted([...unlisted]);
    if (answered > 0) {
      throw new Stopped(
        'empty-destination',
        say('replay.emptyDestination', { answered }),
        say('replay.emptyDestinationAdvice'),
      );
    }
    await this.#sendAll([...unlisted]);
  }

  async #unlisted(letters: JobSummary[]): Promise<{ letters: JobSummary[]; answered: number }> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    return unprovedByList(context, options.acceptDuplicates ? [] : letters, state.startedAt, options.signal).catch(
      (error: unknown) => {
        options.signal?.throwIfAborted();
        throw checkFailed(context, UNCHECKED, error);
      },
    );
  }

  async #sendAll(letters: JobSummary[]): Promise<void> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    const sendable = await this.#settleDoubts(letters);
    let isFirst = true;
    for (const part of [sendable.filter((letter) => !isForItsData(letter)), sendable.filter(isForItsData)]) {
      for (let at = 0; at < part.length; isFirst = false) {
        if (!isFirst && options.pauseMs) await sleep(context.engine.clock, options.pauseMs, options.signal);
        options.signal?.throwIfAborted();
        state.stage = this.#hasPassedCanary ? 'batches' : 'canary';
        const batch = part.slice(at, (at += this.#hasPassedCanary ? (options.batchSize ?? this.#batchSize) : CANARY));
        const sentAt = await context.engine.store.now();
        const delivered = await this.#send(batch);
        if (this.#hasPassedCanary && !options.pauseMs)
          this.#resize(delivered.length === batch.length && (await context.engine.store.now()) - sentAt < QUICK_MS);
        if (!this.#hasPassedCanary && delivered.length > 0) {
          await this.#checkCanary(
            delivered,
            sentAt,
            batch.every(({ cause }) => cause === 'mismatched'),
          );
          this.#hasPassedCanary = true;
        }
        await this.save();
      }
    }
  }

  /** Waiting for each batch can take longer than sending it. Doubling never stakes much more than has got through. */
  #resize(wentWell: boolean): void {
    // Elsewhere each letter of a failing batch may end in a doubt that needs a look-up or a person.
    const mayGrow = wentWell && isDoubtFree(this.#context.flow.destination.policy);
    this.#batchSize = mayGrow ? Math.min(BATCH.largest, this.#batchSize * 2) : BATCH.first;
  }

  /** Gives the letters that may be sent. */
  async #settleDoubts(letters: JobSummary[]): Promise<JobSummary[]> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    const { engine, flow } = context;
    const doubtful = letters.filter(
      (letter) =>
        needsCheck(flow, letter, state.startedAt) || (options.newKey === undefined && mayBeListed(flow, letter)),
    );
    if (doubtful.length === 0) return letters;
    let present: Set<string> | undefined;
    if (canBeRead(flow)) {
      present = await keysAtDestination(context, doubtful, options.signal).catch((error: unknown) => {
        options.signal?.throwIfAborted();
        if (options.acceptDuplicates) return undefined;
        throw checkFailed(context, UNCHECKED, error);
      });
    }
    if (!present && options.acceptDuplicates)
      this.#note = [options.note, 'Accepted the risk of a duplicate.'].join(' ').trim();
    const found = doubtful.filter(({ key }) => present?.has(key));
    await engine.store.closeLetters({
      ids: idsOf(found),
      as: 'resolved',
      who: options.who,
      note: 'Found at the destination.',
    });
    const left = new Set(idsOf(present || options.acceptDuplicates ? found : doubtful));
    for (const { id } of doubtful) if (!left.has(id)) this.#cleared.add(id);
    state.alreadyThere += found.length;
    state.inDoubt += left.size - found.length;
    state.remaining -= left.size;
    return letters.filter(({ id }) => !left.has(id));
  }

  #fail({ id, key }: JobSummary, reason: Text): void {
    this.state.failed++;
    if (this.state.failures.length < MOST_FAILURES) this.state.failures.push({ id, key, reason });
  }

  /** Puts a batch back in the queue, and gives the ids of its jobs. */
  async #enqueue(batch: JobSummary[]): Promise<number[]> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    const signed = { who: options.who, note: this.#note, pass: (await holdsOn(context)).includes(INCIDENT_HOLD) };
    const ids: number[] = [];
    const letters = idsOf(batch.filter((job) => !needsIntake(job)));
    // Asked for together, so that they share a commit and no newer one starts ahead of an older.
    const revivals = await Promise.all(
      [true, false].map((clearDoubt) =>
        context.engine.store.revive({
          ...signed,
          clearDoubt,
          ids: letters.filter((id) => this.#cleared.has(id) === clearDoubt),
        }),
      ),
    );
    for (const { revived, inDoubt } of revivals) {
      ids.push(...revived);
      state.inDoubt += inDoubt.length;
    }
    state.alreadyThere +=
      letters.length - revivals.reduce((sum, each) => sum + each.revived.length + each.inDoubt.length, 0);
    for (const job of batch.filter(needsIntake)) {
      const outcome = await readmit(context, job, { ...signed, newKey: options.newKey });
      if ('refusal' in outcome) this.#fail(job, outcome.refusal);
      else if (outcome.ids.length === 0) state.alreadyThere++;
      else ids.push(...outcome.ids);
    }
    state.remaining -= batch.length;
    state.queued = ids.length;
    return ids;
  }

  /** Gives the jobs that were delivered. Throws if the batch failed. */
  async #send(batch: JobSummary[]): Promise<JobSummary[]> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    const { store } = context.engine;
    const before = new Map(batch.map((letter) => [letter.id, letter]));
    const ids = await this.#enqueue(batch);
    await this.save();
    let jobs: JobSummary[] = [];
    let delivered: JobSummary[];
    try {
      await watch(context, options, {
        ids,
        unfinished: async () => (jobs = await store.jobsById(ids)).filter(isUnfinished),
        isCanary: state.stage === 'canary',
        // One hiccup among successes gets its retry.
        hasFailed: ({ id, attempts }) =>
          attempts - (before.get(id)?.attempts ?? 0) >= (jobs.some((job) => job.state === 'done') ? 2 : 1),
      });
    } finally {
      for (const job of jobs) if (job.state === 'dead') this.#fail(job, job.reason ?? '');
      state.queued = jobs.filter(isUnfinished).length;
      const done = jobs.filter((job) => job.state === 'done');
      delivered = await withoutFound(context, done, before);
      state.alreadyThere += done.length - delivered.length + jobs.filter((job) => job.state === 'superseded').length;
      state.delivered += delivered.length;
    }

    // That letters are refused once more says nothing about the destination, and they never fail a canary.
    const isLast = batch.some(isForItsData);
    const telling = isLast ? jobs.filter((job) => !isForItsData(job)) : jobs;
    requireSoundBatch(telling, delivered, state.stage === 'canary' && !isLast);
    return delivered;
  }

  async #checkCanary(delivered: JobSummary[], sentAt: number, wereMismatched: boolean): Promise<void> {
    const context = this.#context;
    const options = this.#options;
    const state = this.state;
    const canary = { keys: delivered.map(({ key }) => key), isVerified: false };
    state.canary = canary;
    const onAbsent = (job: JobSummary) => {
      state.delivered--;
      this.#fail(job, say('replay.notStored'));
    };
    const sent = { delivered, sentAt, wereMismatched, remaining: state.remaining, onAbsent };
    canary.isVerified = await checkCanary(context, sent, options.signal);
  }
}

/** Sends letters down the normal path, oldest first: a canary that is checked at the destination, then batches. */
export async function replay(context: FlowContext, letters: JobSummary[], options: ReplayOptions): Promise<Replay> {
  const { engine, flow } = context;
  if (options.newKey !== undefined && (letters.length !== 1 || !letters.every(needsIntake))) {
    throw new RefloatError('invalid_replay', say('replay.newKeyForOne'), {
      hint: say('replay.newKeyForOneHint'),
    });
  }
  const now = await engine.store.now();
  const hasLooked = await followsLook(context, now);
  const total = letters.length;
  const replayer = new Replayer(context, options, {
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
  });
  const { state } = replayer;
  if (total === 0) return { ...state, state: 'finished' };
  await replayer.save();
  try {
    await replayer.run(letters, hasLooked);
    state.state = 'finished';
  } catch (error) {
    state.state = 'stopped';
    state.stop = error instanceof Stopped ? error.stop : INTERRUPTED;
    if (!(error instanceof Stopped)) throw error;
  } finally {
    await replayer.save();
  }
  return state;
}
