import { paragraph, say, type Text } from '../../core/sentences/index.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { isUnfinished } from '../stored-jobs.ts';
import { withoutFound } from './canary.ts';
import type { Chosen } from './plan.ts';
import { needsIntake, readmit } from './readmit.ts';
import type { JobRead } from './reads.ts';
import type { Replay, ReplayOptions } from './types.ts';
import { holdsOn, takeBack, watch } from './watch.ts';

const MOST_FAILURES = 20;

/** What the batches of one replay share. */
export interface Replaying extends FlowContext {
  options: ReplayOptions;
  state: Replay;
  save(): Promise<void>;
  /** Whether a person has accepted the risk of a duplicate for a letter. */
  isAccepted(letter: Chosen): boolean;
}

export function countFailure({ state }: Replaying, { id, key }: Pick<JobSummary, 'id' | 'key'>, reason: Text): void {
  state.failed++;
  if (state.failures.length < MOST_FAILURES) state.failures.push({ id, key, reason });
}

/** Counts letters that someone else has dealt with since they were chosen. */
function countOvertaken(state: Replay, jobs: JobSummary[]): void {
  for (const { letter } of jobs) {
    if (letter === 'discarded') state.discarded = (state.discarded ?? 0) + 1;
    else state.alreadyThere++;
  }
}

async function reviveLetters(
  replaying: Replaying,
  letters: Chosen[],
  reads: Map<number, JobRead>,
  pass: boolean,
): Promise<number[]> {
  const { engine, options, state } = replaying;
  const { who, stepsDone, stepsAgain } = options;
  const isRisk = (letter: Chosen) => letter.needs !== 'send' && replaying.isAccepted(letter);
  // Asked for together, so that they share a commit and no newer one starts ahead of an older.
  const revivals = await Promise.all(
    [...Map.groupBy(letters, isRisk)].map(([isRiskAccepted, part]) => {
      const ids = part.map(({ id }) => id);
      const isNoted = isRiskAccepted && ids.some((id) => !reads.has(id) || reads.get(id)?.isUnclear);
      const note = isNoted ? paragraph(options.note, say('note.riskAccepted')) : options.note;
      const own = Object.fromEntries(ids.flatMap((id) => (reads.has(id) ? [[id, reads.get(id) as JobRead]] : [])));
      return engine.store.revive({ who, note, pass, ids, reads: own, isRiskAccepted, stepsDone, stepsAgain });
    }),
  );
  const answered = new Set(
    revivals.flatMap((each) => [...each.revived, ...each.found, ...each.inDoubt, ...each.superseded]),
  );
  for (const { found, superseded, inDoubt } of revivals) {
    state.alreadyThere += found.length + superseded.length;
    state.inDoubt += inDoubt.length;
  }
  const others = letters.filter(({ id }) => !answered.has(id)).map(({ id }) => id);
  if (others.length > 0) countOvertaken(state, await engine.store.jobsById(others));
  return revivals.flatMap(({ revived }) => revived);
}

/** Sends what never got a key of its own through intake again. */
async function readmitOne(
  replaying: Replaying,
  letter: Chosen,
  read: JobRead | undefined,
  pass: boolean,
): Promise<number[]> {
  const { options, state } = replaying;
  const isProved = letter.needs === 'send' || options.newKey !== undefined || (read && !read.isUnclear);
  if (read && read.records > 0) state.alreadyThere++;
  else if (!isProved && !replaying.isAccepted(letter)) state.inDoubt++;
  else {
    const outcome = await readmit(replaying, letter, {
      who: options.who,
      note: options.note,
      pass,
      newKey: options.newKey,
    });
    if ('refusal' in outcome) countFailure(replaying, letter, outcome.refusal);
    else if (outcome.ids.length > 0) return outcome.ids;
    else if (outcome.isFiltered) state.filtered = (state.filtered ?? 0) + 1;
    else countOvertaken(state, await replaying.engine.store.jobsById([letter.id]));
  }
  return [];
}

/** Counts what became of the queued jobs, as the store has it. Gives those that were delivered. */
async function countOutcomes(
  replaying: Replaying,
  jobs: JobSummary[],
  attemptsBefore: (id: number) => number,
): Promise<JobSummary[]> {
  const { state, options } = replaying;
  const done = jobs.filter((job) => job.state === 'done');
  const delivered = await withoutFound(replaying, done, attemptsBefore);
  state.delivered += delivered.length;
  state.alreadyThere += done.length - delivered.length;
  state.queued = jobs.filter(isUnfinished).length;
  countOvertaken(
    state,
    jobs.filter((job) => job.state === 'superseded' || job.letter === 'discarded'),
  );
  for (const job of jobs.filter(({ letter }) => letter === 'pending')) {
    const wasPutBack = options.signal?.aborted && job.attempts === attemptsBefore(job.id);
    if (wasPutBack) state.remaining++;
    else countFailure(replaying, job, job.reason ?? say('replay.interrupted'));
  }
  return delivered;
}

/** Puts letters back in the queue, as far as the ledger allows, and waits for them. */
export async function sendBatch(replaying: Replaying, batch: Chosen[], reads: Map<number, JobRead>) {
  const {
    engine: { store },
    options,
    state,
  } = replaying;
  const before = new Map((await store.jobsById(batch.map(({ id }) => id))).map(({ id, attempts }) => [id, attempts]));
  const attemptsBefore = (id: number) => before.get(id) ?? 0;
  const pass = (await holdsOn(replaying)).includes(INCIDENT_HOLD);
  options.signal?.throwIfAborted();
  const ids = await reviveLetters(
    replaying,
    batch.filter((letter) => !needsIntake(letter)),
    reads,
    pass,
  );
  for (const letter of batch.filter(needsIntake))
    ids.push(...(await readmitOne(replaying, letter, reads.get(letter.id), pass)));
  state.remaining -= batch.length;
  state.queued = ids.length;
  let jobs: JobSummary[] = [];
  if (ids.length === 0) return { jobs, delivered: jobs };

  try {
    await replaying.save();
    await watch(replaying, options, {
      ids,
      unfinished: async () => (jobs = await store.jobsById(ids)).filter(isUnfinished),
      isCanary: state.stage === 'canary',
      // One hiccup among successes gets its retry.
      hasFailed: ({ id, attempts }) =>
        attempts - attemptsBefore(id) >= (jobs.some((job) => job.state === 'done') ? 2 : 1),
    });
  } catch (error) {
    if (options.signal?.aborted) await takeBack(replaying, () => store.putBack(ids));
    await countOutcomes(replaying, await store.jobsById(ids), attemptsBefore);
    throw error;
  }
  return { jobs, delivered: await countOutcomes(replaying, jobs, attemptsBefore) };
}
