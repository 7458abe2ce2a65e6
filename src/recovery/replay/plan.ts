import { RefloatError } from '../../core/errors.ts';
import { say } from '../../core/sentences/index.ts';
import { DAY } from '../../core/units.ts';
import type { Engine } from '../../engine/model.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { JobFilter, JobSummary, LetterKind } from '../../store/ops/search.ts';
import type { FlowContext } from '../flow-context.ts';
import { jobFilterOf } from '../letters.ts';
import { isBusy } from '../presence.ts';
import { readRecord } from '../records.ts';
import { canBeRead } from '../settings.ts';
import { allJobs } from '../stored-jobs.ts';
import { isForItsData } from './canary.ts';
import { CANARY, mayBeListed, needsCheck } from './checks.ts';
import type { LetterFilter, Replay, ReplayPlan } from './types.ts';
import { holdsOn } from './watch.ts';

export const INTERRUPTED = {
  code: 'interrupted',
  reason: say('replay.interrupted'),
  advice: say('replay.interruptedAdvice'),
};

function replayable(engine: Engine, filter: LetterFilter): JobFilter {
  if (!['pending', 'filtered', 'conflict'].includes(filter.state ?? 'pending')) {
    throw new RefloatError('not_open', say('replay.onlyOpen'));
  }
  return jobFilterOf(engine, filter);
}

export async function selectLetters({ engine }: FlowContext, filter: LetterFilter): Promise<JobSummary[]> {
  const letters: JobSummary[] = [];
  for await (const jobs of allJobs(engine, replayable(engine, filter))) letters.push(...jobs);
  return letters;
}

export async function lastReplay(engine: Engine, flow: string): Promise<Replay | null> {
  const isLive = await isBusy(engine, flow);
  const last = await readRecord(engine, 'replay', flow);
  return last?.state === 'running' && !isLive ? { ...last, state: 'stopped', stop: INTERRUPTED } : (last ?? null);
}

/** Running it again after being told to look is the person's word that they did. */
export async function followsLook({ engine, flow }: FlowContext, now: number): Promise<boolean> {
  const last = await readRecord(engine, 'replay', flow.name);
  return last?.stop?.code === 'needs-look' && now - last.updatedAt < DAY;
}

export async function planReplay(context: FlowContext, filter: LetterFilter): Promise<ReplayPlan> {
  const { engine, flow } = context;
  const now = await engine.store.now();
  const canVerify = canBeRead(flow);
  const kinds = await engine.store.letterKinds(replayable(engine, filter));
  const countOf = (some: LetterKind[]) => some.reduce((sum, { count }) => sum + count, 0);
  const total = countOf(kinds);
  const doubtful = mayBeListed(flow, filter) ? total : countOf(kinds.filter((kind) => needsCheck(flow, kind, now)));
  const continues = await followsLook(context, now);
  const last = countOf(kinds.filter(isForItsData));
  return {
    flow: flow.name,
    total,
    canVerify,
    continues,
    canary: continues ? 0 : Math.min(CANARY, total - (canVerify ? 0 : doubtful), total - last || Infinity),
    last,
    toCheck: canVerify ? doubtful : 0,
    inDoubt: canVerify ? 0 : doubtful,
    heldBy: (await holdsOn(context)).filter((name) => name !== INCIDENT_HOLD),
  };
}
