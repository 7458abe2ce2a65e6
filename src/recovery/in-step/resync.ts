import { RefloatError } from '../../core/errors.ts';
import { inPages } from '../../core/pages.ts';
import { say } from '../../core/sentences/index.ts';
import { statesOf } from '../../engine/ledger/states.ts';
import { type FlowContext, requireSetUp } from '../flow-context.ts';
import { whyNotListable } from '../settings.ts';
import { isUnfinished } from '../stored-jobs.ts';
import { withdrawVanished } from './gone.ts';
import type { Resync, ResyncOptions } from './types.ts';
import { wholeSource } from './whole-source.ts';

/** Each is a commit of its own, so that a live change gets its turn between them. */
const PAGE = 500;

/** Queues every record of the source behind live changes, whether or not it has changed. */
export async function resync(context: FlowContext, { signal, onProgress }: ResyncOptions): Promise<Resync> {
  const { engine, flow } = context;
  const { name, source } = flow;
  if (flow.policy.mode !== 'latest')
    throw new RefloatError('cannot_resync', say('resync.onlyLatest', { flow: name }), {
      hint: say('resync.onlyLatestHint', { flow: name }),
    });
  const why = source?.reader && whyNotListable(flow);
  if (why)
    throw new RefloatError(
      'not_listable',
      say('reconcile.notListable', { flow: name, setting: why.setting, why: why.message }),
    );
  await requireSetUp(context);

  const beganAt = await engine.store.now();
  const state: Resync = { flow: name, read: 0, queued: 0, pruned: 0 };
  const listed = new Set<string>();
  for await (const entries of wholeSource(context, beganAt, signal)) {
    // What this resync has just stored must not be read again as what Refloat received.
    for (const page of inPages(source?.reader ? entries : entries.filter(({ key }) => !listed.has(key)), PAGE)) {
      for (const { key } of page) listed.add(key);
      const admissions = await engine.store.resend(page);
      engine.wake(name);
      const known = admissions.filter(({ status }) => status === 'duplicate').map(({ id }) => id);
      const onTheirWay = known.length > 0 ? (await engine.store.jobsById(known)).filter(isUnfinished) : [];
      state.read += page.length;
      state.queued += admissions.filter(({ status }) => status === 'added').length + onTheirWay.length;
      onProgress?.(state);
    }
  }
  if (source?.reader) await withdrawVanished(context, { beganAt, listed });
  else
    state.pruned = (await statesOf(context)).filter(
      ({ key, arrivedAt }) => !listed.has(key) && arrivedAt < beganAt,
    ).length;
  return state;
}
