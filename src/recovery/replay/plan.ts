import { RefloatError } from '../../core/errors.ts';
import type { Progress } from '../../core/job.ts';
import { decide } from '../../core/ledger.ts';
import { say } from '../../core/sentences/index.ts';
import type { Engine, Flow } from '../../engine/model.ts';
import { INCIDENT_HOLD } from '../../store/ops/claim.ts';
import type { JobFilter, LetterKind } from '../../store/ops/search.ts';
import type { JobSummary } from '../../store/ops/summaries.ts';
import type { FlowContext } from '../flow-context.ts';
import { chosenBy } from '../letters.ts';
import { isBusy } from '../presence.ts';
import { readRecord } from '../records.ts';
import { canBeRead } from '../settings.ts';
import { allJobs } from '../stored-jobs.ts';
import { CANARY, isForItsData } from './canary.ts';
import { lastLook } from './looks.ts';
import { recounted } from './recount.ts';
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
  return chosenBy(engine, filter);
}

/** As little as a replay needs of a letter before its turn comes, since there may be very many. */
export interface Chosen extends Pick<JobSummary, 'id' | 'key' | 'state' | 'cause' | 'doubt' | 'receivedAt' | 'at'> {
  /** Letters of one group died for the same reason, and share a canary. */
  group: string;
  /** What the ledger wants before it is sent: nothing, a read of the destination, or a person's word. */
  needs: 'send' | 'look' | 'ask';
  /** An earlier replay has tried it. */
  isRetried: boolean;
}

/** Reconciling stores what the filter drops over an empty field, and such a record may be old and have its effect. */
function progressOf({ source }: Flow, state: string | undefined, progress: Progress): Progress {
  return state === 'filtered' && source?.reader ? { doubt: 'filed' } : progress;
}

function needsOf(flow: Flow, progress: Progress, cause: Chosen['cause'], now: number): Chosen['needs'] {
  const { to } = decide({ progress, isRefused: cause === 'invalid', isAttended: true }, flow.policy, now);
  return to === 'look' || to === 'ask' ? to : 'send';
}

export async function selectLetters({ engine, flow }: FlowContext, filter: LetterFilter): Promise<Chosen[]> {
  const now = await engine.store.now();
  const letters: Chosen[] = [];
  const groups = new Map<string, string>();
  for await (const jobs of allJobs(engine, replayable(engine, filter))) {
    for (const entry of await engine.store.ledgerById(jobs.map(({ id }) => id))) {
      const { id, key, state, cause, doubt, receivedAt, at, progress } = entry;
      const name = entry.group ?? state;
      const needs = needsOf(flow, progressOf(flow, state, progress), cause, now);
      letters.push({
        id,
        key,
        state,
        cause,
        doubt,
        receivedAt,
        at,
        group: groups.getOrInsert(name, name),
        needs,
        isRetried: progress.replayed === true,
      });
    }
  }
  return letters;
}

export async function lastReplay(engine: Engine, flow: string): Promise<Replay | null> {
  const isLive = await isBusy(engine, flow);
  const last = await readRecord(engine, 'replay', flow);
  if (!last || last.state === 'finished' || (last.state === 'running' && isLive)) return last ?? null;
  return recounted(engine, { ...last, state: 'stopped', stop: last.stop ?? INTERRUPTED }, last.startedAt);
}

export async function planReplay(context: FlowContext, filter: LetterFilter): Promise<ReplayPlan> {
  const { engine, flow } = context;
  const now = await engine.store.now();
  const canVerify = canBeRead(flow);
  const kinds = await engine.store.letterKinds(replayable(engine, filter));
  const countOf = (some: LetterKind[]) => some.reduce((sum, { count }) => sum + count, 0);
  const total = countOf(kinds);
  const needing = (need: Chosen['needs']) =>
    countOf(
      kinds.filter(
        ({ cause, progress }) => needsOf(flow, progressOf(flow, filter.state, progress), cause, now) === need,
      ),
    );
  const inDoubt = needing('ask');
  const continues = (await lastLook(engine, flow.name)) !== undefined;
  const last = countOf(kinds.filter(isForItsData));
  return {
    flow: flow.name,
    total,
    canVerify,
    continues,
    canary: continues ? 0 : Math.min(CANARY, total - inDoubt, total - last || Infinity),
    last,
    toCheck: needing('look'),
    inDoubt,
    heldBy: (await holdsOn(context)).filter((name) => name !== INCIDENT_HOLD),
  };
}
