import { RefloatError } from '../core/errors.ts';
import { say } from '../core/sentences/index.ts';
import { checkFlowName, unknownFlow } from '../engine/flows.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { advice, confirmation, findings } from './findings.ts';
import { requireSetUp, type FlowContext } from './flow-context.ts';
import { gapChore } from './gaps/chore.ts';
import { askSenders, hookChore } from './hooks.ts';
import { sweepChore, withdrawAgreed } from './in-step/gone.ts';
import { repairChore } from './in-step/repair.ts';
import { resync } from './in-step/resync.ts';
import { abandon, asItStands, recover } from './incident/index.ts';
import { leftInIncident, openIncidents, propose } from './incident/proposal.ts';
import { report } from './incident/report.ts';
import { runbook } from './incident/runbook.ts';
import { laterStatesChore } from './later-states.ts';
import {
  closeLetters,
  countLetters,
  editLetter,
  exportLetters,
  groupLetters,
  listLetters,
  requireAtMost,
} from './letters.ts';
import { losses } from './losses.ts';
import { pollChore } from './poll.ts';
import { exclusively, isBusy, stopRunner } from './presence.ts';
import { explain } from './reconcile/explain.ts';
import { reconcile } from './reconcile/index.ts';
import { exportDifferences, listDifferences, loadRun } from './reconcile/runs.ts';
import { noteCoverage, pruneChore, scheduleChore } from './reconcile/schedule.ts';
import { pageOfRecords, readRecord } from './records.ts';
import { replay } from './replay/index.ts';
import { lastReplay, planReplay, selectLetters } from './replay/plan.ts';
import { canBeRead, pollSettings, reconcileSettings } from './settings.ts';
import { requireReason } from './signature.ts';
import type { Recovery } from './types.ts';

export type * from './types.ts';

function choresOf(engine: Engine, contexts: FlowContext[]): Chore[] {
  const chores = [pruneChore(engine), laterStatesChore(contexts)];
  if (engine.sources.size > 0) chores.push(gapChore(engine, contexts));
  for (const context of contexts)
    if (context.settings.everyMs) chores.push(scheduleChore(context, context.settings.everyMs));
  for (const context of contexts) {
    if (context.settings.repairs) chores.push(repairChore(context));
    if (context.flow.whenGone) chores.push(sweepChore(context, context.flow.whenGone.everyMs));
  }
  for (const source of engine.sources.values()) {
    const polling = pollSettings(engine, source);
    // Without a flow, a poll would move its cursor past records that nothing took.
    const hasFlow = contexts.some(({ flow }) => flow.source === source);
    if (polling && source.reader && hasFlow) chores.push(pollChore(engine, source, source.reader, polling));
    if (source.sender && source.reader?.hook) chores.push(hookChore(engine, source));
  }
  return chores;
}

/** Checks the flows' `reconcile` and the sources' `poll`. It connects to nothing. */
export async function createRecovery(engine: Engine): Promise<Recovery> {
  const contexts = [...engine.flows.values()].map((flow) => ({
    engine,
    flow,
    settings: reconcileSettings(flow, engine.timezone),
  }));
  const contextOf = (name: string): FlowContext => {
    const flow = engine.flows.get(name);
    if (!flow) throw unknownFlow(name, engine.flows.keys());
    // Relays join the flows later, and have dead letters too.
    return (
      contexts.find((each) => each.flow === flow) ?? {
        engine,
        flow,
        settings: reconcileSettings(flow, engine.timezone),
      }
    );
  };
  const incident = async (id: string) => {
    const found = await readRecord(engine, 'incident', id);
    if (!found) throw new RefloatError('unknown_incident', say('incident.unknown', { id }));
    return asItStands(engine, found);
  };

  return Promise.resolve<Recovery>({
    letters: (query) => listLetters(engine, query),
    countLetters: (filter) => countLetters(engine, filter),
    groupLetters: (filter) => groupLetters(engine, filter),
    exportLetters: (filter, format, options) => exportLetters(engine, filter, format, options?.concealSecrets),
    editLetter: (id, body, by) => editLetter(engine, id, body, by),
    resolveLetters: (filter, { who, reason, atMost }) =>
      closeLetters(engine, filter, { as: 'resolved', who, note: reason, atMost }),
    async discardLetters(filter, by) {
      requireReason(by, say('deed.discarding'));
      return closeLetters(engine, filter, { as: 'discarded', who: by.who, note: by.reason, atMost: by.atMost });
    },

    planReplay: async (filter) => planReplay(contextOf(filter.flow), filter),
    async replay(filter, options) {
      const context = contextOf(filter.flow);
      return exclusively(engine, filter.flow, options.signal, async (signal) => {
        await requireSetUp(context);
        const letters = await selectLetters(context, filter);
        requireAtMost(options.atMost, letters.length);
        return replay(context, letters, { ...options, signal });
      });
    },
    lastReplay: (flow) => lastReplay(engine, flow),

    async reconcile(flow, options) {
      const context = contextOf(flow);
      if (!context.flow.source?.reader && !canBeRead(context.flow)) {
        throw new RefloatError('cannot_reconcile', say('reconcile.unreadable', { flow }), {
          hint: say('reconcile.unreadableHint'),
        });
      }
      const run = await reconcile(context, options);
      await noteCoverage(context, run);
      return run;
    },
    runs: async (flow, paging = {}) => pageOfRecords(engine, 'run', [contextOf(flow).flow.name], paging),
    run: (id) => loadRun(engine, id),
    differences: async (id, query) => listDifferences(engine, await loadRun(engine, id), query),
    exportDifferences: (id) => exportDifferences(engine, id),
    explain: (id, which, by) => explain(engine, id, which, by),

    resync: async (flow, options = {}) => resync(contextOf(flow), options),
    withdraw: async (flow, { atMost, signal }) => withdrawAgreed(contextOf(flow), atMost, signal),

    losses: (window) => losses(engine, window),
    askSenders: () => askSenders(engine),

    runbook: (flow, language = engine.language) => runbook(contextOf(flow), language),
    propose: async (flow, signal) => propose(contextOf(flow), signal),
    async recover(flow, options) {
      const context = contextOf(flow);
      return exclusively(engine, flow, options.signal, (signal) => recover(context, { ...options, signal }));
    },
    abandon: (flow, by) => exclusively(engine, flow, undefined, () => abandon(engine, flow, by)),
    stop: (flow, { who }) => stopRunner(engine, flow, who),
    async incidents({ flow, open, ...paging } = {}) {
      const all = [...contexts.map((each) => each.flow.name), ...(await leftInIncident(engine))];
      if (flow !== undefined && !all.includes(flow)) await checkFlowName(engine, flow);
      const flows = flow === undefined ? all : [flow];
      const { items, next } = open
        ? { items: await openIncidents(engine, flows), next: null }
        : await pageOfRecords(engine, 'incident', flows, paging);
      return { items: await Promise.all(items.map((each) => asItStands(engine, each))), next };
    },
    incident,
    report: async (id, format, language = engine.language, theme) =>
      report(engine, await incident(id), { format, language, theme }),
    isBusy: (flow) => isBusy(engine, flow),

    chores: choresOf(engine, contexts),
    findings: () => findings(engine, contexts),
    confirmation: (flows) =>
      confirmation(
        engine,
        contexts.filter(({ flow }) => flows.includes(flow.name)),
      ),
    advice: () => advice(engine, contexts),
  });
}
