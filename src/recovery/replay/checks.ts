import { wayToSend } from '../../core/doubt.ts';
import type { Entry } from '../../core/job.ts';
import { inWords, say } from '../../core/sentences/index.ts';
import { instantOf } from '../../core/time.ts';
import { SECOND } from '../../core/units.ts';
import { entriesFor } from '../../engine/intake/entries.ts';
import type { Flow } from '../../engine/model.ts';
import { sleep, systemClock } from '../../io/clock.ts';
import type { JobSummary } from '../../store/ops/search.ts';
import type { FlowContext } from '../flow-context.ts';
import { findAll } from '../reads.ts';
import { listedAmong, listsAnything } from '../reconcile/destination-end.ts';
import { historyStart } from '../reconcile/index.ts';
import { packSent } from '../reconcile/reading.ts';
import { eventsOfJobs } from '../reconcile/source-end.ts';
import { Comparer } from '../reconcile/comparer.ts';
import { readRecord, writeRecord } from '../records.ts';
import { allJobs } from '../stored-jobs.ts';

declare module '../../store/ops/records.ts' {
  interface RecordKinds {
    'absent-canary': Absent;
  }
}

export const CANARY = 5;

const MOST_ABSENT = 100;

/** The latest jobs that a canary sent and then did not find. One that has been tried since is no longer among them. */
type Absent = Pick<JobSummary, 'id' | 'attempts'>[];

const absentCanaries = async ({ engine, flow }: FlowContext) =>
  (await readRecord(engine, 'absent-canary', flow.name)) ?? [];

/** A destination may take a moment to show what it has accepted. */
export const CANARY_WAITS_MS = [0, 0.25 * SECOND, SECOND, 2 * SECOND];

/** Whether it is in a doubt that delivery would not settle by itself. */
export function needsCheck(
  { destination }: Flow,
  { doubt, firstSentAt }: Pick<JobSummary, 'doubt' | 'firstSentAt'>,
  now: number,
): boolean {
  return (
    wayToSend({ doubt: doubt ?? undefined, firstSentAt: firstSentAt ?? undefined }, destination.policy, now) === 'ask'
  );
}

/** Reconciling stores what the filter drops over an empty field, and such a record may be old and have its effect. */
export function mayBeListed({ source, destination }: Flow, { state }: { state?: string | undefined }): boolean {
  return state === 'filtered' && source?.reader !== undefined && destination.policy.idempotency !== 'upsert';
}

/** The earliest moment at which any of them can have taken effect. Undefined where that is not known. */
async function earliestEffect(context: FlowContext, letters: JobSummary[]): Promise<number | undefined> {
  const { engine, flow, settings } = context;
  let earliest = letters.reduce((first, { receivedAt }) => Math.min(first, receivedAt), Infinity);
  // Even what Refloat sent may be listed under its order's date, so its arrival is the bound only where it must be.
  const older =
    flow.destination.reader?.historyMs === undefined ? letters : letters.filter(({ doubt }) => doubt !== 'sent');
  if (older.length > 0 && !settings.created) return undefined;
  for (let at = 0; at < older.length; at += 200) {
    for (const { scope } of await eventsOfJobs(engine, older.slice(at, at + 200))) {
      const created = instantOf(await settings.created?.(scope), engine.timezone);
      if (created === undefined) return undefined;
      earliest = Math.min(earliest, created);
    }
  }
  return earliest - settings.marginMs;
}

/**
 * The letters in doubt, if a `list` is all there is to check them by, and it lists nothing
 * though the destination has `answered` some jobs of that time as done.
 */
export async function unprovedByList(context: FlowContext, letters: JobSummary[], now: number, signal?: AbortSignal) {
  const { engine, flow } = context;
  const none = { letters: [], answered: 0 };
  const doubtful = letters.filter((job) => needsCheck(flow, job, now) || mayBeListed(flow, job));
  if (doubtful.length === 0 || flow.destination.finder || !flow.destination.reader) return none;
  const from = await earliestEffect(context, doubtful);
  if (await listsAnything(context, { from }, signal)) return none;
  const isOfThatTime = ({ receivedAt }: JobSummary) => receivedAt >= (from ?? -Infinity);
  // From the whole flow and any time, since a failed canary leaves the letters that were chosen, and was their oldest.
  const absent = await absentCanaries(context);
  const wasCanary = (job: JobSummary) => absent.some(({ id, attempts }) => id === job.id && attempts === job.attempts);
  const refiled: JobSummary[] = [];
  for await (const jobs of allJobs(engine, { flow: flow.name, state: 'dead', causes: ['missing'] }))
    refiled.push(...jobs.filter((job) => job.attempts > 0 && (wasCanary(job) || isOfThatTime(job))));
  const answered = refiled.length + (await engine.store.countJobs({ flow: flow.name, state: 'done', from }));
  const inCanary = Math.min(CANARY, refiled.filter(wasCanary).length);
  if (answered > inCanary) return { letters: doubtful, answered };
  // Only one canary is unlisted. A person was told so and has run this again, and one more shows whether it is mended.
  return answered > 0
    ? { letters: doubtful.filter((job) => job.attempts > 0 || job.doubt === 'sent'), answered }
    : none;
}

/** The keys that the destination has, by look-up or by reading it back to the records' creation. */
export async function keysAtDestination(
  context: FlowContext,
  letters: JobSummary[],
  signal?: AbortSignal,
): Promise<Set<string>> {
  const { engine, flow } = context;
  const { destination } = flow;
  // The far side may still be working on a try that timed out.
  const lastTry = letters.reduce(
    (last, { at, cause, doubt }) => (cause === 'missing' || !doubt ? last : Math.max(last, at)),
    0,
  );
  const quietMs = lastTry + destination.policy.timeoutMs - (await engine.store.now());
  if (quietMs > 0) await sleep(engine.clock, quietMs, signal);

  const keys = letters.map(({ key }) => key);
  const found = destination.finder
    ? await findAll(engine, destination, keys, signal)
    : await listedAmong(context, new Set(keys), { from: await earliestEffect(context, letters) }, signal);
  return new Set(keys.filter((key) => found.get(key)?.length));
}

/** How many records the destination has for each of these keys, which were delivered since `sentAt`. */
export async function countAtDestination(context: FlowContext, keys: string[], sentAt: number, signal?: AbortSignal) {
  const { engine, flow, settings } = context;
  const counts = new Map(keys.map((key) => [key, 0]));
  for (const [round, waitMs] of CANARY_WAITS_MS.entries()) {
    const unseen = keys.filter((key) => counts.get(key) === 0);
    if (unseen.length === 0) break;
    await sleep(systemClock, waitMs, signal);
    // The second read is of everything, since a record may be listed under its order's date.
    const from =
      round % 2 === 1 && flow.destination.reader?.historyMs === undefined ? undefined : sentAt - settings.marginMs;
    const found = flow.destination.finder
      ? await findAll(engine, flow.destination, unseen, signal)
      : await listedAmong(context, new Set(unseen), { from }, signal);
    for (const [key, records] of found) counts.set(key, records.length);
  }
  return counts;
}

/** Whether the destination shows the values of any of these jobs. It had their keys before, so those prove nothing. */
export async function showsValues(context: FlowContext, jobs: JobSummary[], signal?: AbortSignal): Promise<boolean> {
  const { engine, flow, settings } = context;
  const comparer = new Comparer({ ...settings, zone: engine.timezone });
  const sent = new Map<string, string>();
  for (const event of await eventsOfJobs(engine, jobs))
    sent.set(event.key as string, await packSent({ engine, flow, comparer, signal }, event));
  for (const waitMs of CANARY_WAITS_MS) {
    await sleep(systemClock, waitMs, signal);
    const from =
      flow.destination.reader?.historyMs && historyStart(flow.destination.reader.historyMs, engine.clock.now());
    const found = flow.destination.finder
      ? await findAll(engine, flow.destination, [...sent.keys()], signal)
      : await listedAmong(context, sent, { from }, signal);
    for (const [key, [record]] of found) {
      const group = { key, left: [sent.get(key) ?? ''], right: [await comparer.pack('right', record)] };
      if (comparer.differingFields(group).length === 0) return true;
    }
  }
  return false;
}

/** Turns done jobs that the destination lacks into dead letters again. */
export async function reopen(context: FlowContext, jobs: JobSummary[]): Promise<void> {
  const { engine, flow } = context;
  const absent = [...(await absentCanaries(context)), ...jobs.map(({ id, attempts }) => ({ id, attempts }))];
  await writeRecord(engine, 'absent-canary', flow.name, absent.slice(-MOST_ABSENT));
  const aside = { cause: 'missing', reason: inWords(say('replay.notStored')) } as const;
  const arrivedAt = (await engine.store.now()) + 1;
  const entries: Entry[] = [];
  for (const event of await eventsOfJobs(engine, jobs)) entries.push(...(await entriesFor(flow, event)));
  await engine.submit(entries.map((entry) => ({ ...entry, origin: 'list', arrivedAt, aside })));
}

/** Leaves out jobs that ended because a look-up found them: they show nothing about whether sending works. */
export async function withoutFound(
  { engine, flow }: FlowContext,
  done: JobSummary[],
  letters: Map<number, JobSummary>,
) {
  const lookedUp = flow.destination.finder ? done.filter(({ id }) => letters.get(id)?.doubt).map(({ id }) => id) : [];
  const found = new Set(lookedUp.length > 0 ? await engine.store.endedAsFound(lookedUp) : []);
  return done.filter(({ id }) => !found.has(id));
}
