import { isSentence } from '../../core/sentences/index.ts';
import { DAY } from '../../core/units.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { listsAnything } from '../reconcile/destination-end.ts';
import { lookFor } from '../reconcile/look.ts';
import { allJobs } from '../stored-jobs.ts';
import { wholeHistory } from './reads.ts';

/**
 * A read that is broken looks like a destination that holds nothing. It is `trusted` once it has shown any record.
 * Until then it is `untried`, or `contradicted` by jobs that the destination has `answered` as done.
 */
export type Trust = { is: 'trusted' | 'untried' } | { is: 'contradicted'; answered: number };

const SAMPLE = 3;

const wasUnseenCanary = ({ reason }: JobSummary) => isSentence(reason) && reason.$sentence === 'replay.notStored';

async function countRefiled({ engine, flow }: FlowContext, counts: (job: JobSummary) => boolean): Promise<number> {
  let count = 0;
  for await (const jobs of allJobs(engine, { flow: flow.name, state: 'dead', causes: ['missing'] }))
    count += jobs.filter(counts).length;
  return count;
}

async function findsAnything(context: FlowContext, signal: AbortSignal | undefined): Promise<boolean> {
  const { store } = context.engine;
  const flow = context.flow.name;
  if (await store.wasEverSeen(flow)) return true;
  const { items } = await store.listJobs({ flow, state: 'done', limit: SAMPLE });
  const sightings = await lookFor(
    context,
    items.map(({ key }) => ({ key, countsFrom: 0 })),
    { from: undefined, signal },
  );
  return sightings.values().some(({ records }) => records.length > 0);
}

async function showsAnything(context: FlowContext, signal: AbortSignal | undefined): Promise<boolean> {
  // Most destinations have a recent record, which spares reading them from the start.
  const recent = { from: context.engine.clock.now() - DAY };
  return (
    (await listsAnything(context, recent, signal)) || listsAnything(context, { from: wholeHistory(context) }, signal)
  );
}

/** Whether the destination's "not there" can be believed. */
export async function trustInReads(context: FlowContext, signal: AbortSignal | undefined): Promise<Trust> {
  const { engine, flow } = context;
  const { finder, reader } = flow.destination;
  // Two ways of reading are unlikely to be broken alike, and a canary is looked for in both.
  if (finder && reader) return { is: 'trusted' };
  if (await (finder ? findsAnything(context, signal) : showsAnything(context, signal))) return { is: 'trusted' };
  // A `find` is asked for a few keys, which may really be lost. A whole list that is empty is far less likely.
  const answered = finder
    ? await countRefiled(context, wasUnseenCanary)
    : (await countRefiled(context, ({ attempts }) => attempts > 0)) +
      (await engine.store.countJobs({ flow: flow.name, state: 'done', from: wholeHistory(context) }));
  return answered > 0 ? { is: 'contradicted', answered } : { is: 'untried' };
}
