import { RefloatError } from '../../core/errors.ts';
import { toKey } from '../../core/key.ts';
import { say } from '../../core/sentences/index.ts';
import type { Engine } from '../../engine/model.ts';
import { newestRecords } from '../records.ts';
import { type Signature, requireReason } from '../signature.ts';
import {
  type Explained,
  allDifferences,
  countExplained,
  essenceOf,
  explanationId,
  isSameDetail,
  loadRun,
  totalOf,
} from './runs.ts';
import type { Difference, DifferenceKind, Explanation, Run } from './types.ts';

const RECOUNTED_RUNS = 20;

/** Counts again if someone else wrote meanwhile, since they may have explained more. */
async function recount(engine: Engine, id: string): Promise<void> {
  for (let isSaved = false; !isSaved;) {
    const [record] = await engine.store.getRecords('run', [id]);
    if (!record) return;
    const explained: Explained = {};
    let found = 0;
    for await (const page of allDifferences(engine, record.data)) {
      countExplained(page, explained);
      found += page.length;
    }
    const run = { ...record.data, explained, unexplained: found - totalOf(explained) };
    isSaved = found === 0 || (await engine.store.swapRecord('run', id, record.revision, run));
  }
}

/** Gives those that nobody else has explained first. */
async function saveExplanations({ store }: Engine, flow: string, differences: Difference[], explanation: Explanation) {
  const records = await store.getRecords(
    'explanation',
    differences.map((each) => explanationId(flow, each)),
  );
  const earlier = new Map(records.map((record) => [record.id, record]));
  const saved = await Promise.all(
    differences.map(async (each) => {
      const id = explanationId(flow, each);
      const detail = essenceOf(each);
      const record = earlier.get(id);
      if (record && isSameDetail(record.data.detail, detail)) return false;
      return store.swapRecord('explanation', id, record?.revision ?? 0, { ...explanation, detail });
    }),
  );
  return differences.filter((_, at) => saved[at]);
}

/** What would mend an accepted difference must not be sent, so its dead letter or waiting job ends with the same reason. */
async function withdrawJobs(
  { store, flows }: Engine,
  run: Run,
  differences: Difference[],
  { who, reason: note }: Signature,
) {
  const kinds = new Map(
    differences.filter(({ kind }) => kind === 'missing' || kind === 'mismatched').map(({ key, kind }) => [key, kind]),
  );
  const jobs = await store.jobsByKey(run.flow, [...kinds.keys()]);
  // A newer state is news, and no mending of this difference.
  const mending = jobs.filter(
    ({ receivedAt }) => flows.get(run.flow)?.policy.mode !== 'latest' || receivedAt <= run.endedAt,
  );
  await store.putBack(mending.filter(({ letter }) => letter === 'replayed').map(({ id }) => id));
  await store.cancel({ ids: mending.map(({ id }) => id), who, note });
  const underWay = (await store.jobsById(mending.map(({ id }) => id))).find(
    ({ state }) => state === 'running' || state === 'awaiting',
  );
  if (underWay) throw new RefloatError('busy', say('reconcile.beingSent', { key: underWay.key }));
  const isThere = (key: string) => kinds.get(key) === 'mismatched' && flows.get(run.flow)?.policy.mode === 'once';
  const repairs = mending.filter(({ key, cause }) => isThere(key) && cause === 'mismatched');
  await store.closeLetters({ ids: repairs.map(({ id }) => id), as: 'found', who, note });
  await store.closeLetters({
    ids: mending.filter(({ key }) => !isThere(key)).map(({ id }) => id),
    as: 'discarded',
    who,
    note,
  });
}

/** Saying the same again is harmless, but another's explanation must not seem to have been replaced. */
async function requireOwnExplanation(engine: Engine, run: Run, key: string, by: Signature): Promise<void> {
  for await (const page of allDifferences(engine, run)) {
    const { who, reason } = page.find((each) => each.key === key)?.explanation ?? by;
    if (who !== by.who || reason !== by.reason)
      throw new RefloatError('changed_meanwhile', say('reconcile.explainedAlready', { who, key, reason }));
  }
}

/** Accepts some of a run's differences, for later runs too. Gives how many. */
export async function explain(
  engine: Engine,
  id: string,
  { kind, keys }: { kind?: DifferenceKind | undefined; keys?: string[] | undefined },
  by: Signature,
): Promise<number> {
  const { store } = engine;
  requireReason(by, say('deed.explaining'));
  if (!kind && !keys) throw new RefloatError('nothing_chosen', say('reconcile.nothingChosen'));
  const run = await loadRun(engine, id);
  const chosen = keys && new Set(keys.map(toKey));
  const explanation: Explanation = { who: by.who, reason: by.reason, at: await store.now() };
  let explained = 0;
  let first: string | undefined;
  for await (const page of allDifferences(engine, run, kind)) {
    const named = page.filter(({ key }) => chosen?.has(key) ?? true);
    const open = named.filter((each) => !each.explanation);
    first ??= named[0]?.key;
    if (open.length === 0) continue;
    await withdrawJobs(engine, run, open, by);
    explained += (await saveExplanations(engine, run.flow, open, explanation)).length;
    // A later run may have found that a key differs in another way, which is not explained by this.
    const essences = new Map(open.map((each) => [each.key, each]));
    const isExplained = (now: Difference) => {
      const then = essences.get(now.key) as Difference;
      return now.kind === then.kind && (now.kind === 'missing' || isSameDetail(essenceOf(now), essenceOf(then)));
    };
    const current = (await store.getOpenDifferences(run.flow, [...essences.keys()])) as Difference[];
    await store.closeDifferences(
      run.flow,
      current.filter(isExplained).map(({ key }) => key),
    );
  }
  if (explained === 0 && first !== undefined) await requireOwnExplanation(engine, run, first, by);
  // Other runs found the same differences, and an explanation holds for those too.
  const recent = await newestRecords(engine, 'run', run.flow, RECOUNTED_RUNS);
  for (const each of [run, ...recent.filter((other) => other.id !== id && other.unexplained > 0)])
    await recount(engine, each.id);
  return explained;
}
