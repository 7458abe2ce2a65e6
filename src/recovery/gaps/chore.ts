import { stringifyJson } from '../../core/json.ts';
import { inWords } from '../../core/sentences/index.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../core/units.ts';
import { readAcknowledgements } from '../../engine/acknowledgements.ts';
import { applySetUp } from '../../engine/ledger/config-changes.ts';
import type { Chore, Engine } from '../../engine/model.ts';
import { withLease } from '../../engine/upkeep/chores.ts';
import type { FlowContext } from '../flow-context.ts';
import { historyStart } from '../reconcile/destination-end.ts';
import { reconcile } from '../reconcile/index.ts';
import { noteCoverage } from '../reconcile/schedule.ts';
import { whyNotListable } from '../settings.ts';
import { type Circumstances, type Gap, gapsOf, isOpen } from './fate.ts';
import { REFUSALS } from './outages.ts';
import { LOOK_BACK_MS, type Register, readRegisters } from './register.ts';

/** Who asks for the runs that close gaps. */
export const UNASKED = 'refloat';

const LOOK_EVERY_MS = 5 * SECOND;
/** A stranger can send wrong signatures all day, and each look reads a week of counts. */
const RESTS_MS = { afterLook: 30 * SECOND, afterRun: 30 * SECOND, longest: 15 * MINUTE };
const KEPT = { ms: 35 * DAY, most: 1000 };
/** A recovery compares the same window, in the order that it needs. And no run can be made while keys are changing. */
const WAITS_FOR_HOLDS = ['incident', 'restore', 'config'];

export function isReconciledUnasked({ flow }: FlowContext): boolean {
  return flow.source?.reader !== undefined && flow.reconcile !== false && !whyNotListable(flow);
}

async function save({ outages, stored, source }: Register, circumstances: Circumstances): Promise<void> {
  const { engine, now } = circumstances;
  const kept = outages
    .filter(({ isOngoing, isUnlikely, cause }) => !isOngoing && !(isUnlikely && cause === 'forged'))
    .filter((outage) => now - outage.mark < KEPT.ms || gapsOf(outage, circumstances).some(isOpen))
    .slice(-KEPT.most);
  if (stringifyJson(kept) !== (stored && stringifyJson(stored.data)))
    await engine.store.swapRecord('outages', source.name, stored?.revision ?? 0, kept);
}

/** Even a restart that was too short to be a finding is checked, where that costs only a read. */
function listableGaps({ outages, source }: Register, circumstances: Circumstances): Gap[] {
  const ended = source.reader ? outages.filter(({ isOngoing }) => !isOngoing) : [];
  return ended
    .flatMap((outage) =>
      gapsOf({ ...outage, isUnlikely: outage.isUnlikely && outage.cause === 'forged' }, circumstances),
    )
    .filter(({ verdict }) => verdict === 'listable');
}

/** Gives whether the run was complete. */
async function reconcileGaps(context: FlowContext, gaps: Gap[], firstAt: number, signal: AbortSignal) {
  const { engine, flow, settings } = context;
  if (!(await applySetUp(engine, flow))) return false;
  const start = Math.min(...gaps.map(({ from }) => from));
  const listedFrom = historyStart(flow.source?.reader?.historyMs ?? Infinity, await engine.store.now());
  // What came before Refloat first ran was never its work.
  const from = Math.max(start - settings.marginMs, Math.min(start, firstAt), listedFrom);
  const to = Math.max(...gaps.map((gap) => gap.to));
  const run = await reconcile(context, { from, to, who: UNASKED, signal });
  await noteCoverage(context, run);
  const { counts, filed, problem } = run;
  const facts = { flow: flow.name, ...counts, filed, reason: problem ? inWords(problem.message) : undefined };
  engine.log[problem ? 'warn' : 'info'](facts, 'Reconciled a gap');
  return run.complete;
}

/** Keeps each source's record of outages, and reconciles those that can be listed as soon as they have ended. */
export function gapChore(engine: Engine, contexts: FlowContext[]): Chore {
  const { store, clock } = engine;
  const rests = new Map<string, { until: number; ms: number }>();
  let seen = { signs: '', refused: '', at: -Infinity, isSettled: false };

  /** Cheap reads that change whenever there may be a new outage, so that an idle server does no more. */
  async function readSigns() {
    const names = [...engine.sources.keys()];
    const [totals, workers, hooks, polls] = await Promise.all([
      store.totals(),
      store.workers(),
      store.getRecords('hook', names),
      store.getRecords('poll', names),
    ]);
    const outages = [...hooks.map(({ data }) => data.outages), ...polls.map(({ data }) => data.gaps)];
    return {
      signs: stringifyJson([workers.map(({ id, startedAt }) => [id, startedAt]), outages]),
      refused: stringifyJson(names.map((name) => REFUSALS.map((cause) => totals[`source:${name}`]?.[cause]))),
    };
  }

  async function close(context: FlowContext, gaps: Gap[], signal: AbortSignal): Promise<boolean> {
    const { name } = context.flow;
    const rest = rests.get(name);
    if (rest && clock.elapsed() < rest.until) return false;
    if ((await store.holds()).some((hold) => hold.flow === name && WAITS_FOR_HOLDS.includes(hold.name))) return false;
    const [first] = await store.listRecords('uptime', { limit: 1 });
    const ran = await withLease(engine, { name: `gaps:${name}`, signal }, (held) =>
      reconcileGaps(context, gaps, first?.data.from ?? 0, held),
    );
    const ms = ran?.value === false && rest ? Math.min(RESTS_MS.longest, rest.ms * 2) : RESTS_MS.afterRun;
    rests.set(name, { until: clock.elapsed() + ms, ms });
    return ran?.value ?? false;
  }

  return {
    name: 'gaps',
    everyMs: LOOK_EVERY_MS,
    // A lease would make an idle server write to its disk each time.
    everywhere: true,
    async run(signal) {
      const { signs, refused } = await readSigns();
      const restedMs = clock.elapsed() - seen.at;
      const isWorthALook = !seen.isSettled || refused !== seen.refused;
      if (signs === seen.signs && restedMs < (isWorthALook ? RESTS_MS.afterLook : HOUR)) return false;

      const now = await store.now();
      const acknowledgements = await readAcknowledgements(store);
      let isSettled = true;
      let hasRun = false;
      for (const register of (await readRegisters(engine, now, now - LOOK_BACK_MS)).registers) {
        const circumstances = { engine, source: register.source, now, acknowledgements };
        await save(register, circumstances);
        const gaps = listableGaps(register, circumstances);
        for (const context of contexts.filter(isReconciledUnasked)) {
          const own = gaps.filter(({ flows }) => flows.includes(context.flow.name));
          if (own.length === 0) continue;
          isSettled = false;
          hasRun = (await close(context, own, signal)) || hasRun;
        }
      }
      // After a run it looks again at once, to record what that covered.
      seen = { signs, refused, at: hasRun ? -Infinity : clock.elapsed(), isSettled };
      return hasRun;
    },
  };
}
