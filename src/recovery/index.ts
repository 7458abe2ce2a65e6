import { RefloatError } from '../core/errors.ts';
import { checkFlowName, unknownFlow } from '../engine/flows.ts';
import type { Chore, Engine } from '../engine/model.ts';
import { advice, findings } from './findings.ts';
import { askSenders, hookChore } from './hooks.ts';
import { abandon, recover } from './incident/index.ts';
import { openIncident, propose } from './incident/proposal.ts';
import { report } from './incident/report.ts';
import { runbook } from './incident/wording.ts';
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
import { exclusively, isBusy } from './presence.ts';
import { reconcile } from './reconcile/index.ts';
import { explain, exportDifferences, listDifferences, loadRun } from './reconcile/runs.ts';
import { noteCoverage, pruneChore, scheduleChore } from './reconcile/schedule.ts';
import { replay } from './replay/index.ts';
import { lastReplay, planReplay, selectLetters } from './replay/plan.ts';
import { canBeRead, pollSettings, reconcileSettings } from './settings.ts';
import { type Subject, pageOfRecords, readRecord, requireReason } from './subject.ts';
import type { Incident, Recovery, Run } from './types.ts';

export type * from './types.ts';

function choresOf(engine: Engine, subjects: Subject[]): Chore[] {
  const chores = [pruneChore(engine)];
  for (const subject of subjects)
    if (subject.settings.everyMs) chores.push(scheduleChore(subject, subject.settings.everyMs));
  for (const source of engine.sources.values()) {
    const polling = pollSettings(engine, source);
    if (polling && source.reader) chores.push(pollChore(engine, source, source.reader, polling));
    if (source.sender && source.reader?.hook) chores.push(hookChore(engine, source));
  }
  return chores;
}

/** Checks the flows' `reconcile` and the sources' `poll`. It connects to nothing. */
export async function createRecovery(engine: Engine): Promise<Recovery> {
  const subjects = [...engine.flows.values()].map((flow) => ({ engine, flow, settings: reconcileSettings(flow) }));
  const subjectOf = (name: string): Subject => {
    const flow = engine.flows.get(name);
    if (!flow) throw unknownFlow(name, engine.flows.keys());
    // Relays join the flows later, and have dead letters too.
    return subjects.find((each) => each.flow === flow) ?? { engine, flow, settings: reconcileSettings(flow) };
  };
  const incident = async (id: string) => {
    const found = await readRecord<Incident>(engine, 'incident', id);
    if (!found) throw new RefloatError('unknown_incident', `There is no incident "${id}".`);
    return found;
  };

  return Promise.resolve<Recovery>({
    letters: (query) => listLetters(engine, query),
    countLetters: (filter) => countLetters(engine, filter),
    groupLetters: (filter) => groupLetters(engine, filter),
    exportLetters: (filter, format, options) => exportLetters(engine, filter, format, options?.concealSecrets),
    editLetter: (id, body, { who, reason }) => editLetter(engine, id, body, who, reason),
    resolveLetters: (filter, { who, reason, atMost }) =>
      closeLetters(engine, filter, { as: 'resolved', who, note: reason, atMost }),
    async discardLetters(filter, by) {
      requireReason(by, 'Discarding');
      return closeLetters(engine, filter, { as: 'discarded', who: by.who, note: by.reason, atMost: by.atMost });
    },

    planReplay: async (filter) => planReplay(subjectOf(filter.flow), filter),
    async replay(filter, options) {
      const subject = subjectOf(filter.flow);
      return exclusively(engine, filter.flow, options.signal, async (signal) => {
        const letters = await selectLetters(subject, filter);
        requireAtMost(options.atMost, letters.length);
        return replay(subject, letters, { ...options, signal });
      });
    },
    lastReplay: (flow) => lastReplay(engine, flow),

    async reconcile(flow, options) {
      const subject = subjectOf(flow);
      if (!subject.flow.source?.reader && !canBeRead(subject.flow)) {
        throw new RefloatError('cannot_reconcile', `Neither end of ${flow} can be read.`, {
          hint: 'Add `list` to its source, and `list` or `find` to its destination.',
        });
      }
      const run = await reconcile(subject, options);
      await noteCoverage(subject, run);
      return run;
    },
    runs: async (flow, paging = {}) => pageOfRecords<Run>(engine, 'run', [subjectOf(flow).flow.name], paging),
    run: (id) => loadRun(engine, id),
    differences: async (id, query) => listDifferences(engine, await loadRun(engine, id), query),
    exportDifferences: (id) => exportDifferences(engine, id),
    explain: (id, which, by) => explain(engine, id, which, by),

    losses: (window) => losses(engine, window),
    askSenders: () => askSenders(engine),

    runbook: (flow) => runbook(subjectOf(flow)),
    propose: async (flow, signal) => propose(subjectOf(flow), signal),
    async recover(flow, options) {
      const subject = subjectOf(flow);
      return exclusively(engine, flow, options.signal, (signal) => recover(subject, { ...options, signal }));
    },
    async abandon(flow, by) {
      const subject = subjectOf(flow);
      return exclusively(engine, flow, undefined, () => abandon(subject, by));
    },
    async incidents({ flow, open, ...paging } = {}) {
      if (flow !== undefined) await checkFlowName(engine, flow);
      const flows = flow === undefined ? subjects.map((each) => each.flow.name) : [flow];
      if (!open) return pageOfRecords<Incident>(engine, 'incident', flows, paging);
      const found = await Promise.all(flows.map((name) => openIncident(engine, name)));
      return { items: found.flatMap((each) => each ?? []).sort((a, b) => b.openedAt - a.openedAt), next: null };
    },
    incident,
    report: async (id, format, language) => report(engine, await incident(id), { format, language }),
    isBusy: (flow) => isBusy(engine, flow),

    chores: choresOf(engine, subjects),
    findings: () => findings(engine, subjects),
    advice: () => advice(engine, subjects),
  });
}
