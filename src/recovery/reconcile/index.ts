import { RefloatError } from '../../core/errors.ts';
import type { Entry } from '../../core/job.ts';
import type { Window } from '../../core/ports/reader.ts';
import { say } from '../../core/sentences/index.ts';
import { MINUTE } from '../../core/units.ts';
import { KeyJoin } from '../../io/join/index.ts';
import type { FlowContext } from '../flow-context.ts';
import { problemOf } from '../problem.ts';
import { claimId, writeRecord } from '../records.ts';
import { canBeRead, whyNotListable } from '../settings.ts';
import { Classifier, type Filing } from './classify.ts';
import { type Reading, joinKey, readDestination, readSource } from './reading.ts';
import { DifferenceWriter, totalOf } from './runs.ts';
import { type Item, entryOf, keyValueOf, sourceItems } from './source-end.ts';
import { Comparer } from './comparer.ts';
import type { ReconcileOptions, Run } from './types.ts';

const REASONS = {
  missing: say('reason.missing'),
  mismatched: say('reason.mismatched'),
};

/** What one commit files. Missing records are often far apart, and a commit for each page would mostly wait. */
const FILING = { entries: 500, length: 4 * 1024 ** 2 };

/** The earliest moment that a reader can still list, with a little room for the time that a run takes to start. */
export const historyStart = (historyMs: number, now: number): number => now - historyMs + MINUTE;

function windowToRead({ flow }: FlowContext, { from, to }: Window, now: number): Window {
  const reader = flow.source?.reader;
  // Against a part of the destination, a whole source would seem to be mostly missing.
  if (reader && !reader.windowed) return {};
  return { from: from ?? (reader?.historyMs && historyStart(reader.historyMs, now)), to };
}

/** Gives how many dead letters it opened. An undecided record is stored as filtered, so that it can be replayed. */
async function file(reading: Reading, toFile: Map<string, Filing>, kept: Item[][] | undefined): Promise<number> {
  const { engine, flow, window, startedAt, signal } = reading;
  let filed = 0;
  if (toFile.size === 0) return filed;
  const entries: Entry[] = [];
  let length = 0;
  const submit = async () => {
    length = 0;
    if (entries.length === 0) return;
    filed += (await engine.submit(entries.splice(0))).filter(({ status }) => status === 'dead').length;
  };
  for await (const items of kept ?? sourceItems(reading, window, signal)) {
    for (const item of items) {
      const value = keyValueOf(flow, item);
      const key = joinKey(value instanceof Promise ? await value : value, item);
      const cause = toFile.get(key);
      const entry = cause && (await entryOf(flow, item, key));
      if (!entry) continue;
      if (cause === 'undecided' ? !entry.aside : entry.aside?.cause === 'filtered') continue;
      if (cause !== 'undecided') entry.aside ??= { cause, reason: REASONS[cause] };
      entries.push({ ...entry, arrivedAt: startedAt });
      length += entry.body.length;
      toFile.delete(key);
    }
    if (entries.length >= FILING.entries || length >= FILING.length) await submit();
    reading.onProgress?.({ stage: 'filing', records: filed + entries.length });
    if (toFile.size === 0) break;
  }
  await submit();
  return filed;
}

/** Compares a flow's two ends, files what the destination lacks, and stores the run. It never writes to either end. */
export async function reconcile(context: FlowContext, options: ReconcileOptions): Promise<Run> {
  const { engine, flow } = context;
  const { who, signal, onProgress } = options;
  const verified = canBeRead(flow);
  const sourceListed = flow.source?.reader !== undefined;
  const why = sourceListed ? whyNotListable(flow) : undefined;
  if (why)
    throw new RefloatError(
      'not_listable',
      say('reconcile.notListable', { flow: flow.name, setting: why.setting, why: why.message }),
    );

  const startedAt = await engine.store.now();
  const window = windowToRead(context, options, startedAt);
  const settings = verified ? context.settings : { ...context.settings, fields: [], hasAmount: false };
  const comparer = new Comparer({ ...settings, zone: engine.timezone });
  const reading: Reading = { engine, flow, settings, window, startedAt, comparer, signal, onProgress };
  const facts = {
    flow: flow.name,
    who,
    startedAt,
    window,
    verified,
    sourceListed,
    isDryRun: options.dryRun ?? false,
    filed: 0,
    inFlight: null,
  };
  let run = await claimId(engine, 'run', { flow: flow.name, at: startedAt }, (id) => ({
    id,
    ...facts,
    endedAt: startedAt,
    ...comparer.failure({ message: say('reconcile.unfinished'), hint: null }),
  }));

  const join = new KeyJoin();
  const writer = new DifferenceWriter(engine, run);
  try {
    const kept = await readSource(reading, join);
    await readDestination(reading, join);
    const classifier: Classifier = new Classifier(reading, async (differences) => {
      // What a person has accepted, perhaps after a dry run, must not be sent by the next replay.
      for (const key of await writer.write(differences)) classifier.toFile.delete(key);
    });
    await classifier.classify(join);
    comparer.requireFieldsSeen();
    const filed = options.dryRun ? 0 : await file(reading, classifier.toFile, kept);
    const { explained } = writer;
    run = { ...run, ...comparer.result(totalOf(explained)), explained, filed, inFlight: classifier.inFlight };
  } catch (error) {
    await writer.discard();
    if (signal?.aborted) {
      await engine.store.deleteRecords('run', [run.id]);
      throw signal.reason;
    }
    run = { ...run, ...comparer.failure(problemOf(engine, error)) };
  } finally {
    join.close();
  }
  run.endedAt = await engine.store.now();
  await writeRecord(engine, 'run', run.id, run);
  return run;
}
