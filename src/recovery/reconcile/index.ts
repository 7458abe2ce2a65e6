import { RefloatError } from '../../core/errors.ts';
import type { Window } from '../../core/ports/reader.ts';
import { say } from '../../core/sentences/index.ts';
import { KeyJoin } from '../../io/join/index.ts';
import { requireSetUp, type FlowContext } from '../flow-context.ts';
import { problemOf } from '../problem.ts';
import { claimId, writeRecord } from '../records.ts';
import { canBeRead, whyNotListable } from '../settings.ts';
import { Classifier } from './classify.ts';
import { historyStart } from './destination-end.ts';
import { file } from './filing.ts';
import { readDestination } from './listing.ts';
import { OpenKeys } from './open-differences.ts';
import { readSource } from './read-source.ts';
import { type Reading } from './reading.ts';
import { DifferenceWriter, totalOf } from './runs.ts';
import { Comparer } from './comparer.ts';
import type { ReconcileOptions, Run } from './types.ts';

const MOST_MOVED = 100_000;

function windowToRead({ flow }: FlowContext, asked: Window, now: number): Window {
  const reader = flow.source?.reader;
  // Against a part of the destination, a whole source would seem to be mostly missing.
  if (reader && !reader.windowed) return {};
  // A state can be changed at the destination long after it last changed at the source.
  const { from, to } = flow.policy.mode === 'latest' ? ({} as Window) : asked;
  return { from: from ?? (reader?.historyMs && historyStart(reader.historyMs, now)), to };
}

async function movedKeys({ engine, flow }: FlowContext): Promise<Map<string, string>> {
  const prefix = `${flow.name}/`;
  const records = await engine.store.listRecords('moved', { prefix, limit: MOST_MOVED });
  const moved = new Map(records.map(({ id, data }) => [id.slice(prefix.length), data]));
  // A key may have been corrected twice.
  for (const [key, next] of moved) moved.set(key, moved.get(next) ?? next);
  return moved;
}

/** Reads both ends and classes every key. Unless it is a dry run, the ledger is told what was seen. */
async function compare(reading: Reading, run: Run, isScheduled: boolean): Promise<Run> {
  const { engine, flow, comparer } = reading;
  const writer = new DifferenceWriter(engine, run);
  const join = new KeyJoin();
  try {
    const kept = await readSource(reading, join);
    const [listedAt, holds] = await Promise.all([engine.store.now(), engine.store.holds()]);
    await readDestination(reading, join);
    const classifier: Classifier = new Classifier(reading, {
      listedAt,
      isHeld: holds.some((hold) => hold.flow === flow.name),
      async save(differences) {
        // What a person has accepted, perhaps after a dry run, must not be sent by the next replay.
        for (const key of await writer.write(differences)) classifier.toFile.delete(key);
      },
    });
    await classifier.classify(join);
    comparer.requireFieldsSeen();
    const filed = run.isDryRun ? 0 : await file(reading, classifier.toFile, kept);
    if (!run.isDryRun) await reading.open.record(engine, run, classifier.keysInFlight, isScheduled);
    const { explained } = writer;
    return { ...run, ...comparer.result(totalOf(explained)), explained, filed, inFlight: classifier.inFlight };
  } catch (error) {
    await writer.discard();
    throw error;
  } finally {
    join.close();
  }
}

/** Compares a flow's two ends, files what the destination lacks, and stores the run. It never writes to either end. */
export async function reconcile(context: FlowContext, options: ReconcileOptions): Promise<Run> {
  const { engine, flow } = context;
  const { who, signal, onProgress, dryRun = false, isScheduled = false, withOpen = false } = options;
  const verified = canBeRead(flow);
  const sourceListed = flow.source?.reader !== undefined;
  const why = sourceListed ? whyNotListable(flow) : undefined;
  if (why)
    throw new RefloatError(
      'not_listable',
      say('reconcile.notListable', { flow: flow.name, setting: why.setting, why: why.message }),
    );

  if (!dryRun) await requireSetUp(context);

  const startedAt = await engine.store.now();
  const window = windowToRead(context, options, startedAt);
  const settings = verified ? context.settings : { ...context.settings, fields: [], hasAmount: false };
  const comparer = new Comparer({ ...settings, zone: engine.timezone });
  const moved = await movedKeys(context);
  const reading: Reading = {
    engine,
    flow,
    settings,
    window,
    startedAt,
    comparer,
    who,
    dryRun,
    signal,
    onProgress,
    open: await OpenKeys.load(engine, flow.name, { ...window, to: window.to ?? startedAt }, isScheduled || withOpen),
    moved,
    listedAs: new Map(moved.values().map((key) => [key, new Set()])),
    nowDropped: new Set(),
    wholeKeys: new Map(),
    scopes: new Map(),
    taken: new Map(),
  };
  const facts = {
    flow: flow.name,
    who,
    startedAt,
    window,
    verified,
    sourceListed,
    isDryRun: dryRun,
    filed: 0,
    inFlight: null,
  };
  let run = await claimId(engine, 'run', { flow: flow.name, at: startedAt }, (id) => ({
    id,
    ...facts,
    endedAt: startedAt,
    ...comparer.failure({ message: say('reconcile.unfinished'), hint: null }),
  }));

  try {
    run = await compare(reading, run, isScheduled);
  } catch (error) {
    if (signal?.aborted) {
      await engine.store.deleteRecords('run', [run.id]);
      throw signal.reason;
    }
    run = { ...run, ...comparer.failure(problemOf(engine, error)) };
  }
  run.endedAt = await engine.store.now();
  await writeRecord(engine, 'run', run.id, run);
  return run;
}
